//! A loop whose way out tests a key that never gets there.

use super::case::Case;
use super::loops::{self, Loop};
use crate::graph::behaviour::{Behaviour, Write, WriteBack};
use crate::graph::condition::{Condition, Test};
use crate::graph::facts::ChannelKind;
use crate::graph::log::Step;
use crate::graph::sketch::Hole;
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};
use crate::model::span::Location;
use crate::model::value::Value;

pub(super) const PAGE: Page = Page {
    rule: Rule::StuckLoop,
    severity: Severity::Warning,
    when: "A loop's cap or exit tests a key that never moves towards it: no node of the loop writes it, it is only set on \
        a copy of the state, each round resets it, it is NaN, or its reducer ignores the write that should clear it.",
    consequence: "The loop turns until something else ends it or LangGraph raises GraphRecursionError, by default after \
        thousands of steps.",
    fix: "Return the new value from a node of the loop. To clear a key that has a reducer, write `Overwrite([])`.",
    other_fixes: &[],
    exempt: "A loop that only a model or a service ends, and one that pauses for its caller to edit the state.",
    example: r#"
 class State(TypedDict):
     tries: int

 def dial(state: State):
-    return {}
+    return {"tries": state.get("tries", 0) + 1}

 builder = StateGraph(State)
 builder.add_node(dial).add_edge(START, "dial")
 builder.add_conditional_edges("dial", lambda state: END if state.get("tries", 0) >= 3 else "dial")
 graph = builder.compile()"#,
};

/// A key that stands still, why, and the line to change if it is not that of the test.
struct Stuck<'a> {
    key: &'a str,
    why: &'static str,
    at: Option<(usize, &'a Location)>,
}

const NOT_WRITTEN: &str = "no node of the loop writes";
const NOT_CLEARED: &str = "is never cleared, since its reducer ignores an empty write";

pub(super) fn trigger(case: &mut Case<'_>) {
    let is_edited = |node: usize| case.facts.topology.vertices[node].pauses;
    if case.log.is_observed() {
        let round = loops::last_round(case)
            .filter(|it| !it.iter().flat_map(|step| &step.tasks).any(|task| is_edited(task.node)));
        if let Some((step, node, stuck)) = round.and_then(|round| in_a_run(case, round)) {
            case.report(step, finding(case, node, &stuck));
        }
        return;
    }
    let mut possible = loops::possible(case);
    possible.retain(|it| !it.members.iter().any(|&node| is_edited(node)));
    for cycle in possible {
        if let Some(stuck) =
            stuck_cap(case, &cycle).or_else(|| never_cleared(case, &cycle)).or_else(|| only_exit(case, &cycle))
        {
            case.report(cycle.step, finding(case, cycle.node, &stuck));
        }
    }
}

/// The conditions under which the loop goes on, and without which it surely ends.
fn guards<'a>(cycle: &Loop<'a>) -> impl Iterator<Item = &'a Condition> {
    let is_the_only_stay = cycle.stays == 1;
    let ends_it = move |it: &&Condition| {
        is_the_only_stay || cycle.exits.iter().any(|exit| exit.conditions.contains(&it.denied()))
    };
    cycle.stay.conditions.iter().filter(ends_it)
}

fn stuck_cap<'a>(case: &Case<'a>, cycle: &Loop<'a>) -> Option<Stuck<'a>> {
    guards(cycle).find_map(|Condition { key, test, holds }| {
        let (counter, bound) = match (test, holds) {
            (Test::Below { bound, .. }, true) => (key, bound.as_ref()),
            (Test::Below { bound: Some(bound), .. }, false) => (bound, Some(key)),
            (Test::Equals(Value::Int(1..)), false) => (key, None),
            _ => return None,
        };
        bound
            .is_none_or(|it| !is_written(case, cycle, it))
            .then(|| unwritten(case, cycle, counter).or_else(|| reset(case, cycle, counter)))?
    })
}

/// Every test that could end the loop is of keys that stand still.
fn only_exit<'a>(case: &Case<'a>, cycle: &Loop<'a>) -> Option<Stuck<'a>> {
    let behaviour = |&node: &usize| &*case.facts.nodes[node];
    // A node that does nothing is a place for the caller to pause at, and edit the state.
    let is_a_placeholder =
        |it: &Behaviour| it.writes.is_empty() && it.unreturned.is_empty() && it.reads.iter().flatten().count() == 0;
    let choices = cycle.members.iter().map(behaviour).flat_map(|it| &it.choices).filter(|options| options.len() > 1);
    let is_settled = !cycle.stay.is_by_chance && cycle.exits.iter().all(|it| !it.is_by_chance) && cycle.stays == 1;
    if !is_settled || choices.count() > 1 || cycle.members.iter().map(behaviour).any(is_a_placeholder) {
        return None;
    }
    let own = behaviour(&cycle.node);
    let reads = if own.choices[0].len() > 1 { own.reads.as_ref()? } else { &own.router_reads };
    let all: Vec<Stuck<'a>> = reads.iter().map(|read| unwritten(case, cycle, &read.key)).collect::<Option<_>>()?;
    all.into_iter().min_by_key(|it| it.at.is_none())
}

fn is_written(case: &Case<'_>, cycle: &Loop<'_>, key: &str) -> bool {
    let facts = case.facts;
    let is_plain = facts.is_kind(key, ChannelKind::Plain);
    let may_move = |&node: &usize| {
        let own = &facts.nodes[node];
        facts.is_hidden(node)
            || own.writes_to(key).any(|it| !is_plain || it.write_back != Some(WriteBack::Unchanged))
            || own.changes.iter().any(|it| it.key == key)
    };
    !(is_plain || facts.is_kind(key, ChannelKind::Reduced)) || cycle.running.iter().any(may_move)
}

fn unwritten<'a>(case: &Case<'a>, cycle: &Loop<'a>, key: &'a str) -> Option<Stuck<'a>> {
    let facts = case.facts;
    let is_lent = cycle.running.iter().any(|&node| facts.nodes[node].lent.contains(key));
    if is_written(case, cycle, key) || (is_lent && !facts.types.get(key).is_some_and(|it| it.is_immutable())) {
        return None;
    }
    let lost = |&node: &usize| Some((node, &facts.nodes[node].unreturned.iter().find(|it| it.key == key)?.location));
    let at = cycle.members.iter().find_map(lost);
    Some(Stuck { key, why: if at.is_some() { "is only set on a copy of the state" } else { NOT_WRITTEN }, at })
}

/// Every round passes a node that sets the key to a constant, and the others only count on from there.
fn reset<'a>(case: &Case<'a>, cycle: &Loop<'a>, key: &'a str) -> Option<Stuck<'a>> {
    let facts = case.facts;
    let is_fixed =
        |it: &Write| it.is_certain && it.write_back.is_none() && matches!(it.value, Value::Int(_) | Value::Seq(..));
    cycle.members.iter().filter(|_| facts.is_kind(key, ChannelKind::Plain)).find_map(|&node| {
        let mut own = facts.nodes[node].writes_to(key);
        let first = own.next().filter(|&it| is_fixed(it))?;
        let is_a_count = matches!(first.value, Value::Int(_));
        let only_counts = |&other: &usize| {
            let its = &facts.nodes[other];
            !facts.is_hidden(other)
                && its.changes.iter().all(|it| it.key != key)
                && (other == node
                    || its.writes_to(key).all(|it| it.is_incidental || (is_a_count && it.write_back.is_some())))
        };
        let is_stuck = own.all(|it| it.value == first.value)
            && cycle.always_passes(facts, node)
            && cycle.running.iter().all(only_counts);
        is_stuck.then_some(Stuck { key, why: "is set afresh in every round", at: Some((node, &first.location)) })
    })
}

fn never_cleared<'a>(case: &Case<'a>, cycle: &Loop<'a>) -> Option<Stuck<'a>> {
    let facts = case.facts;
    guards(cycle).filter(|it| it.test == Test::Truthy && it.holds).find_map(|Condition { key, .. }| {
        // Such a test only keeps an empty list from being indexed.
        let is_a_precaution = facts.nodes[cycle.node].all_reads().any(|it| it.key == *key && it.is_of_last_item);
        let may_clear = |it: &Write| {
            it.overwrites
                || it.removes_messages
                || !(Hole::of(&it.value).is_some() || it.value.items().is_some() || it.value.entries().is_some())
        };
        let may_be_cleared = |&node: &usize| {
            facts.is_hidden(node)
                || facts.nodes[node].writes_to(key).any(may_clear)
                || facts.nodes[node].changes.iter().any(|it| it.key == *key)
        };
        if is_a_precaution || cycle.running.iter().any(may_be_cleared) {
            return None;
        }
        let at = case.log.steps.iter().find_map(|step| {
            let [task, write] = step.holdings.iter().find(|it| it.key == *key && !it.value.is_blank())?.after?;
            let (node, write) = (step.tasks[task].node, &step.tasks[task].behaviour.writes[write]);
            (cycle.members.contains(&node) && write.value.is_blank()).then_some((node, &write.location))
        })?;
        Some(Stuck { key, why: NOT_CLEARED, at: Some(at) })
    })
}

/// `round` would go on for ever, unless something outside the state or a channel that grows has a say.
fn in_a_run<'a>(case: &Case<'a>, round: &'a [Step]) -> Option<(&'a Step, usize, Stuck<'a>)> {
    let tasks = || round.iter().flat_map(|step| &step.tasks);
    let writes = || tasks().flat_map(|task| task.behaviour.writes.iter().map(|write| (task.node, write)));
    let is_read =
        |key: &str| tasks().any(|it| it.behaviour.reads.is_none() || it.behaviour.all_reads().any(|it| it.key == key));
    let grows =
        |it: &Write| !case.facts.is_kind(&it.key, ChannelKind::Plain) && !it.value.is_blank() && is_read(&it.key);
    let is_open = |it: &Behaviour| {
        it.has_asked
            || it.has_a_stand_in
            || !it.changes.is_empty()
            || it.all_reads().any(|it| case.facts.is_kind(&it.key, ChannelKind::Other))
    };
    if tasks().any(|it| is_open(&it.behaviour)) || writes().any(|(_, it)| grows(it)) {
        return None;
    }
    let stuck = |key: &'a str| {
        let is_nan = |it: &Write| it.value.magnitude().is_some_and(f64::is_nan);
        let is_kept = |step: &Step| step.holdings.iter().any(|it| it.key == key && !it.value.is_blank());
        match writes().find(|(_, it)| it.key == key && it.write_back != Some(WriteBack::Unchanged) && !it.is_incidental)
        {
            Some((node, it)) if is_nan(it) => Some(Stuck { key, why: "is NaN", at: Some((node, &it.location)) }),
            Some((node, it)) if it.value.is_blank() && round.iter().any(is_kept) => {
                Some(Stuck { key, why: NOT_CLEARED, at: Some((node, &it.location)) })
            }
            Some(_) => None,
            // A key that no node writes may only be a setting, which source tells from a cap if it was followed.
            None => {
                let moves = tasks().flat_map(|it| case.accounts(it.node)).flat_map(|it| it.choices.iter().flatten());
                let is_a_cap = moves
                    .flat_map(|it| &it.conditions)
                    .any(|it| it.key == key && matches!(it.test, Test::Below { .. }));
                let may_be_the_exit = is_a_cap || tasks().any(|it| case.source_hides(it.node));
                (may_be_the_exit && case.facts.channels.contains_key(key)).then_some(Stuck {
                    key,
                    why: NOT_WRITTEN,
                    at: None,
                })
            }
        }
    };
    let tested = round.iter().flat_map(|step| {
        step.tasks
            .iter()
            .flat_map(move |task| task.behaviour.router_reads.iter().map(move |read| (step, task.node, read)))
    });
    tested.filter_map(|(step, node, read)| Some((step, node, stuck(&read.key)?))).min_by_key(|(.., it)| it.at.is_none())
}

fn finding(case: &Case<'_>, node: usize, &Stuck { key, why, at }: &Stuck<'_>) -> Finding {
    let (name, own) = (case.facts.node_name(node), &case.facts.nodes[node]);
    let read = own.router_reads.iter().chain(own.reads.iter().flatten()).find(|it| it.key == key);
    let test = read.map_or(case.location_of(node), |it| &it.location);
    let message = format!("the loop through `{name}` waits for `{key}`, which {why}");
    let mut finding =
        Finding::about_key(&PAGE, key, at.map_or(test, |(_, place)| place), message).with_node(name, test);
    if let Some((writer, place)) = at {
        finding = finding.with_node(case.facts.node_name(writer), place);
    }
    finding.with_fact("tested at", test.to_string())
}
