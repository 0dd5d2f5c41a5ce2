//! Applies the graph rules to steps that really happened, live or recorded.

use serde::Deserialize;
use serde_json::json;

use super::masking::{Mask, differing_parts, without_message_ids};
use super::{ChannelKind, RunningGraph};
use crate::graph::schedule::Orders;
use crate::graph::superstep::{self, Access, TaskFacts, finding, reorder};
use crate::language::host::{Dialect, Reply};
use crate::model::error::Result;
use crate::model::finding::{Evidence, Finding};
use crate::model::fuzz_report::OrderTrait;
use crate::model::outcome::{FailureKind, Outcome};
use crate::model::reducer_report::Mildness;
use crate::model::rule::Rule;
use crate::model::value::Value;

/// How many steps a finding lists, of all those that show it.
const MAX_LISTED: usize = 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Step {
    pub checkpoint: String,
    /// Each task's name, and the key of each of its writes.
    pub tasks: Vec<(String, Vec<String>)>,
    /// The committed state, if there is one and it was asked for.
    pub state: Vec<Value>,
    /// Each broken invariant's index, and the value that broke it.
    broken: Vec<(usize, Value)>,
    refolded: Vec<Mismatch>,
}

#[derive(Deserialize)]
struct Mismatch {
    key: String,
    today: Reply<Value>,
    /// Empty if the step never committed.
    stored: Vec<Value>,
}

#[derive(Deserialize)]
struct Refolded {
    /// By the order's index, those that differ from task order, after task order itself.
    outcomes: Vec<(usize, Reply<Value>)>,
    writes: Vec<Value>,
    reordered: bool,
    mutates: bool,
}

/// What the steps so far have shown.
#[derive(Default)]
pub(super) struct Evaluation {
    /// The first finding of each kind, the first steps that show it, and how many do.
    found: Vec<(Finding, Vec<String>, usize)>,
    pub task_order: Vec<OrderTrait>,
    pub is_contested: bool,
    /// Keys whose reducer changed its arguments.
    pub changed_in_place: Vec<String>,
}

impl Evaluation {
    fn add(&mut self, finding: Finding, step: &str) {
        let position =
            self.found.iter().position(|(known, ..)| (known.rule, &known.subject) == (finding.rule, &finding.subject));
        let position = position.unwrap_or_else(|| {
            self.found.push((finding, Vec::new(), 0));
            self.found.len() - 1
        });
        let (_, steps, count) = &mut self.found[position];
        steps.extend((*count < MAX_LISTED).then(|| step.into()));
        *count += 1;
    }

    pub fn has(&self, rule: Rule) -> bool {
        self.found.iter().any(|(finding, ..)| finding.rule == rule)
    }

    /// `label` introduces the list of steps.
    pub fn findings(&mut self, label: &str) -> Vec<Finding> {
        let listed = self.found.drain(..).map(|(mut finding, steps, count)| {
            let more = if count > steps.len() { format!(" and {} more", count - steps.len()) } else { String::new() };
            if let Evidence::Facts { facts } = &mut finding.witness {
                facts.push((label.into(), steps.join(", ") + &more));
            }
            finding
        });
        listed.collect()
    }
}

impl RunningGraph<'_> {
    /// `steps` are those of the thread that the worker holds. With a `mask` they are recorded ones.
    pub(super) fn evaluate(
        &mut self,
        steps: Vec<Step>,
        orders: Orders,
        mut mask: Option<&mut Mask>,
        evaluation: &mut Evaluation,
    ) -> Result<()> {
        let is_recorded = mask.is_some();
        let mut shown = |outcome: Outcome| match &mut mask {
            Some(mask) => mask.outcome(outcome),
            None => outcome,
        };
        for (index, step) in steps.into_iter().enumerate() {
            let label = if is_recorded { step.checkpoint.clone() } else { index.to_string() };
            let tasks: Vec<TaskFacts> = step.tasks.iter().map(|(name, keys)| self.task_facts(name, keys)).collect();
            for mut writers in superstep::contested(&tasks) {
                evaluation.is_contested = true;
                let key = writers[0].1.key.clone();
                match self.facts.channels.get(&key) {
                    Some(ChannelKind::Plain) => {
                        evaluation.add(superstep::write_conflict(writers[0], writers[1], true), &label)
                    }
                    Some(ChannelKind::Reduced) => {
                        writers.dedup_by(|a, b| std::ptr::eq(a.0, b.0));
                        let refolded = self.refold(index, &key, writers.len(), orders)?;
                        evaluation.changed_in_place.extend(
                            (refolded.mutates && !evaluation.changed_in_place.contains(&key)).then(|| key.clone()),
                        );
                        let outcomes: Vec<(usize, Outcome)> =
                            refolded.outcomes.into_iter().map(|(order, it)| (order, self.outcome(it))).collect();
                        let mut indexes = 0..;
                        let reordering = reorder(writers.len(), orders, |_| {
                            let index = indexes.next();
                            outcomes
                                .iter()
                                .find(|(order, _)| Some(*order) == index)
                                .or(outcomes.first())
                                .map(|(_, it)| it.clone())
                        });
                        let only = reordering
                            .as_ref()
                            .map(|it| it.only)
                            .or(refolded.reordered.then_some(Some(Mildness::ListOrder)));
                        let is_new = evaluation.task_order.iter().all(|known| known.channel != key);
                        evaluation.task_order.extend(only.filter(|_| is_new).map(|only| OrderTrait {
                            step: index,
                            channel: key.clone(),
                            only,
                        }));
                        if let Some(mut reordering) = reordering.filter(|it| it.only.is_none()) {
                            reordering.outcomes = differing_parts(reordering.outcomes).map(&mut shown);
                            let writes: Vec<Value> = refolded
                                .writes
                                .into_iter()
                                .filter_map(|it| shown(Outcome::Returned(it)).value().cloned())
                                .collect();
                            superstep::order_dependent(&writers, &writes, &reordering)
                                .into_iter()
                                .for_each(|it| evaluation.add(it, &label));
                        }
                    }
                    _ => {}
                }
            }
            for (invariant, state) in step.broken {
                let (name, key) = &self.invariants[invariant];
                let names: Vec<&str> = tasks.iter().map(|task| task.name.as_str()).collect();
                let message = format!(
                    "the invariant `{name}` is broken after the step of {}",
                    crate::model::report::listed(&names)
                );
                let facts = vec![(key.clone().unwrap_or("state".into()), shown(Outcome::Returned(state)).to_string())];
                evaluation.add(
                    finding(Rule::RequiredLaw, key.as_ref().unwrap_or(name), &self.location, message, facts),
                    &label,
                );
            }
            for Mismatch { key, today, stored } in step.refolded {
                let writer =
                    tasks.iter().find_map(|task| Some((task, task.writes.iter().find(|write| write.key == key)?)));
                let Some((task, Access { location, .. })) = writer else { continue };
                match (
                    self.outcome(today),
                    stored.into_iter().next().map(|it| Outcome::Returned(without_message_ids(&it))),
                ) {
                    (today, None) if today.failed_as(FailureKind::Crash) => {
                        let message =
                            format!("the reducer of `{key}` fails on what `{}` wrote: it {}", task.name, shown(today));
                        evaluation.add(finding(Rule::Crashes, &key, location, message, Vec::new()), &label);
                    }
                    (today, Some(stored))
                        if is_recorded && today.value().zip(stored.value()).is_none_or(|(a, b)| !a.is_same_as(b)) =>
                    {
                        let [stored, today] = differing_parts([stored, today]).map(&mut shown);
                        let message = format!("today's reducer of `{key}` does not give the value that was stored");
                        let facts = vec![("stored".into(), stored.to_string()), ("today".into(), today.to_string())];
                        evaluation.add(finding(Rule::NotReproduced, &key, &self.location, message, facts), &label);
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn task_facts(&self, name: &str, keys: &[String]) -> TaskFacts {
        let node = self.facts.nodes.get(name).or_else(|| self.facts.nodes.get(name.rsplit_once('#')?.0));
        let writes = keys.iter().map(|key| Access::certain(key, node.unwrap_or(&self.location))).collect();
        TaskFacts { name: name.into(), writes, router_reads: Vec::new() }
    }

    fn outcome(&self, reply: Reply<Value>) -> Outcome {
        match self.dialect.outcome(reply) {
            Outcome::Returned(value) => Outcome::Returned(without_message_ids(&value)),
            failed => failed,
        }
    }

    fn refold(&mut self, step: usize, key: &str, writers: usize, orders: Orders) -> Result<Refolded> {
        let order = |index| {
            let mut order = Vec::new();
            orders.fill(writers, index, &mut order);
            order
        };
        let request =
            json!({ "step": step, "key": key, "orders": (0..orders.count(writers)).map(order).collect::<Vec<_>>() });
        self.remote.call("history.refold", request).map_err(|fault| self.cannot("have its writes refolded", fault))
    }
}
