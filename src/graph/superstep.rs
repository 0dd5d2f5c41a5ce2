//! The rules about tasks that share a step. Source, live runs, recordings and the engine all describe
//! their steps in these terms, so each rule is written once.

use crate::graph::schedule::Orders;
use crate::model::finding::{Evidence, Finding};
use crate::model::outcome::Outcome;
use crate::model::reducer_report::Mildness;
use crate::model::rule::{Rule, Severity};
use crate::model::span::Location;
use crate::model::value::{Likeness, Value};

/// What one task does in a step.
#[derive(Clone, Debug, Default)]
pub(crate) struct TaskFacts {
    pub name: String,
    pub writes: Vec<Access>,
    /// What the routers after it read.
    pub router_reads: Vec<Access>,
}

/// A use of one key.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub key: String,
    pub location: Location,
    /// Whether it happens on every path through the node.
    pub is_certain: bool,
    /// A read of the last item only, which may be meant for the task's own write.
    pub is_of_last_item: bool,
    /// The keys inside the value that it is limited to, if any are known.
    pub members: Vec<String>,
}

impl Access {
    pub fn certain(key: &str, location: &Location) -> Self {
        Self {
            key: key.into(),
            location: location.clone(),
            is_certain: true,
            is_of_last_item: false,
            members: Vec::new(),
        }
    }

    fn overlaps(&self, other: &Access) -> bool {
        let is_whole = self.members.is_empty() || other.members.is_empty();
        self.key == other.key && (is_whole || self.members.iter().any(|member| other.members.contains(member)))
    }
}

pub(crate) fn finding(
    rule: Rule,
    subject: &str,
    location: &Location,
    message: String,
    facts: Vec<(String, String)>,
) -> Finding {
    Finding::new(rule, subject, location.clone(), message, Evidence::Facts { facts })
}

/// A task and one of its writes.
pub(crate) type Writer<'a> = (&'a TaskFacts, &'a Access);

/// The keys that more than one write goes to, each with its writers in task order.
pub(crate) fn contested(tasks: &[TaskFacts]) -> Vec<Vec<Writer<'_>>> {
    let mut writers: Vec<Writer<'_>> =
        tasks.iter().flat_map(|task| task.writes.iter().map(move |write| (task, write))).collect();
    writers.sort_by_key(|(_, write)| &write.key);
    writers.chunk_by(|a, b| a.1.key == b.1.key).filter(|writers| writers.len() > 1).map(<[_]>::to_vec).collect()
}

/// Two writers of a key that has no reducer. `always_together` says whether they meet on every route.
pub(crate) fn write_conflict(first: Writer<'_>, second: Writer<'_>, always_together: bool) -> Finding {
    let is_certain = always_together && first.1.is_certain && second.1.is_certain;
    let (key, verb) = (&first.1.key, if is_certain { "both write" } else { "can both write" });
    let message =
        format!("`{}` and `{}` {verb} `{key}` in one step, and it has no reducer", first.0.name, second.0.name);
    let mut facts: Vec<_> =
        [first, second].map(|(task, write)| (task.name.clone(), format!("writes it at {}", write.location))).into();
    facts.push((
        "LangGraph raises".into(),
        format!("InvalidUpdateError: At key '{key}': Can receive only one value per step."),
    ));
    let severity = if is_certain { Severity::Error } else { Severity::Warning };
    Finding { severity, ..finding(Rule::WriteConflict, key, &second.1.location, message, facts) }
}

pub(crate) fn routers_that_miss_a_write(tasks: &[TaskFacts]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (position, task) in tasks.iter().enumerate() {
        let wants_own_write =
            |read: &&Access| read.is_of_last_item && task.writes.iter().any(|write| write.key == read.key);
        for read in task.router_reads.iter().filter(|read| !wants_own_write(read)) {
            let siblings = tasks.iter().enumerate().filter(|(other, _)| *other != position);
            let mut writers =
                siblings.filter_map(|(_, it)| Some((it, it.writes.iter().find(|write| write.overlaps(read))?)));
            if let Some((sibling, write)) = writers.next() {
                let message = format!(
                    "the router after `{}` reads `{}`, but cannot see what `{}` writes there in the same step",
                    task.name, read.key, sibling.name
                );
                let facts = vec![
                    (format!("router of {}", task.name), format!("reads it at {}", read.location)),
                    (sibling.name.clone(), format!("writes it at {}", write.location)),
                ];
                findings.push(finding(Rule::RouterMissesWrite, &read.key, &read.location, message, facts));
            }
        }
    }
    findings
}

/// Two orders of the same writes that leave a channel with different values.
#[derive(Clone)]
pub(crate) struct Reordering {
    pub orders: [Vec<usize>; 2],
    pub outcomes: [Outcome; 2],
    pub only: Option<Mildness>,
}

/// Folds `count` writes in other orders, and returns the gravest difference from task order.
pub(crate) fn reorder(
    count: usize,
    orders: Orders,
    mut fold: impl FnMut(&[usize]) -> Option<Outcome>,
) -> Option<Reordering> {
    let original: Vec<usize> = (0..count).collect();
    let committed = fold(&original)?;
    let (mut order, mut gravest) = (Vec::new(), None::<Reordering>);
    for index in 1..orders.count(count) {
        orders.fill(count, index, &mut order);
        let outcome = fold(&order)?;
        let only = match committed.value().zip(outcome.value()).map(|(a, b)| (a.likeness(b), is_anagram(a, b))) {
            Some((Likeness::Same, _)) => continue,
            None if committed.value().is_none() && outcome.value().is_none() => continue,
            Some((Likeness::Rounding, _)) => Some(Mildness::Rounding),
            Some((Likeness::ListOrder, _) | (_, true)) => Some(Mildness::ListOrder),
            _ => None,
        };
        if only.is_none() || gravest.as_ref().is_none_or(|known| known.only < only) {
            gravest = Some(Reordering {
                orders: [original.clone(), order.clone()],
                outcomes: [committed.clone(), outcome],
                only,
            });
        }
        if only.is_none() {
            break;
        }
    }
    gravest
}

/// Joined strings that hold the same pieces in another order have lost nothing.
fn is_anagram(a: &Value, b: &Value) -> bool {
    let letters = |text: &str| {
        let mut bytes = text.as_bytes().to_vec();
        bytes.sort_unstable();
        bytes
    };
    a.as_str().zip(b.as_str()).is_some_and(|(a, b)| letters(a) == letters(b))
}

/// A finding, unless the orders differ too mildly. `values` are what each of `writers` wrote.
pub(crate) fn order_dependent(writers: &[Writer<'_>], values: &[Value], reordering: &Reordering) -> Option<Finding> {
    let Reordering { orders, outcomes, only: None } = reordering else { return None };
    let moved = orders[0].iter().zip(&orders[1]).rfind(|(a, b)| a != b)?;
    let (first, second) = (writers[*moved.0.min(moved.1)], writers[*moved.0.max(moved.1)]);
    let key = &first.1.key;
    let message = format!(
        "`{}` and `{}` write `{key}` in one step, and which value survives depends on their names or Send order",
        first.0.name, second.0.name
    );
    let mut facts: Vec<_> = writers
        .iter()
        .zip(values)
        .take(6)
        .map(|((task, _), value)| (format!("{} writes", task.name), value.brief()))
        .collect();
    for (order, outcome) in orders.iter().zip(outcomes) {
        let names: Vec<&str> = order.iter().take(6).map(|&index| writers[index].0.name.as_str()).collect();
        facts.push((
            format!("in the order {}{}", names.join(", "), if order.len() > 6 { ", …" } else { "" }),
            outcome.to_string(),
        ));
    }
    Some(finding(Rule::OrderDependent, key, &second.1.location, message, facts))
}

/// Keeps the gravest finding of each rule about each key or node in one place.
pub(crate) fn distinct(mut findings: Vec<Finding>) -> Vec<Finding> {
    let per_place =
        |rule| matches!(rule, Rule::UnknownKey | Rule::MutatesSnapshot | Rule::Echo | Rule::RouterMissesWrite);
    findings.sort_by_key(|finding| finding.severity);
    let mut seen = std::collections::HashSet::new();
    findings.retain(|it| seen.insert((it.rule, it.subject.clone(), per_place(it.rule).then(|| it.location.clone()))));
    findings
}
