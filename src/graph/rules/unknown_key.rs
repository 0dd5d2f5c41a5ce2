//! A write that LangGraph drops.

use std::collections::HashSet;

use super::case::Case;
use crate::graph::behaviour::{Doer, Write};
use crate::graph::facts::ChannelKind;
use crate::graph::log::Task;
use crate::graph::sketch::Hole;
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};
use crate::model::suggestion::{is_a_slip, suggestion};

pub(super) const PAGE: Page = Page {
    rule: Rule::UnknownKey,
    severity: Severity::Warning,
    when: "A node, a tool or a hook writes a key that no channel has.",
    consequence: "LangGraph drops the write without a word.",
    fix: "Correct the spelling, or add the key to the state.",
    other_fixes: &[],
    exempt: "A subgraph's private keys, and a key that only the node's own router reads.",
    example: r#"
 class State(TypedDict):
     allergens: list[str]

 builder = StateGraph(State)
-builder.add_node("satay", lambda state: {"allergen": ["peanut"]}).add_edge(START, "satay")
+builder.add_node("satay", lambda state: {"allergens": ["peanut"]}).add_edge(START, "satay")
 graph = builder.compile()"#,
};

/// How LangGraph's own keys start, such as `__interrupt__`.
const RESERVED_PREFIX: &str = "__";

pub(super) fn trigger(case: &mut Case<'_>) {
    let (facts, log) = (case.facts, case.log);
    if !facts.knows_every_key {
        return;
    }
    let reads = log.tasks().into_iter().flat_map(|(.., task)| task.behaviour.reads.iter().flatten());
    let asked_for: HashSet<&String> = reads.map(|read| &read.key).collect();
    for (step, _, task) in log.tasks() {
        for write in &task.behaviour.writes {
            let is_known = facts.channels.contains_key(&write.key) || write.key.starts_with(RESERVED_PREFIX);
            // A router is shown the dict that its node returned, unknown keys and all. No node ever is.
            let reaches_a_router = task.behaviour.router_reads.iter().any(|read| read.key == write.key);
            if !is_known && (!reaches_a_router || asked_for.contains(&write.key)) {
                case.report(&log.steps[step], finding(case, task, write));
            }
        }
    }
}

fn finding(case: &Case<'_>, task: &Task, Write { key, location, by, .. }: &Write) -> Finding {
    let mut advice =
        suggestion(key, case.facts.channels.keys().filter(|other| is_safe_to_mean(case, task, key, other)));
    if advice.is_empty() && has_a_rival(case, task, key, key) {
        advice = " It can be written twice in one step, so it needs a channel with a reducer.".into();
    }
    let message = format!("{} writes `{key}`, which no channel has.{advice}", case.doer(task, by));
    let channels: Vec<&str> = case.facts.channels.keys().map(String::as_str).collect();
    Finding::about_key(&PAGE, key, location, message)
        .with_node(case.node_of(task), location)
        .with_fact("graph", case.facts.location.to_string())
        .with_fact("channels", channels.join(", "))
}

/// Whether writing `other` in the place of `key` would be a slip mended, and no new fault.
fn is_safe_to_mean(case: &Case<'_>, task: &Task, key: &str, other: &str) -> bool {
    let own = || case.accounts(task.node).flat_map(|it| it.writes_to(other));
    let reads_it = case.accounts(task.node).flat_map(|it| it.reads.iter().flatten()).any(|it| it.key == other);
    let may_echo = reads_it && task.behaviour.writes_to(key).any(|it| Hole::of(&it.value).is_some());
    is_a_slip(key, other)
        && own().all(|it| it.is_incidental || !it.is_certain)
        && match case.facts.channels[other] {
            ChannelKind::Plain => !has_a_rival(case, task, key, other),
            ChannelKind::Reduced => !may_echo,
            ChannelKind::Other => false,
        }
}

/// Whether a task beside one of this node writes `key` or `other`. So may a second call of a tool.
fn has_a_rival(case: &Case<'_>, task: &Task, key: &str, other: &str) -> bool {
    let writes = |it: &&Task| it.behaviour.writes.iter().any(|write| write.key == key || write.key == other);
    let mut steps = case.log.steps.iter().filter(|step| step.tasks.iter().any(|it| it.node == task.node));
    task.behaviour.writes_to(key).any(|it| matches!(it.by, Doer::Tool(_)))
        || steps.any(|step| step.tasks.iter().filter(writes).count() > 1)
}
