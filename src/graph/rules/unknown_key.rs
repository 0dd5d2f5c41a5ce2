//! A write that LangGraph drops.

use std::collections::HashSet;

use super::case::Case;
use crate::graph::behaviour::Write;
use crate::graph::log::Task;
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};
use crate::model::suggestion::suggestion;

pub(super) const PAGE: Page = Page {
    rule: Rule::UnknownKey,
    severity: Severity::Warning,
    when: "A node writes a key that no channel has.",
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

fn finding(case: &Case<'_>, task: &Task, Write { key, location, .. }: &Write) -> Finding {
    let (node, channels) = (case.node_of(task), case.facts.channels.keys());
    let message = format!("node `{node}` writes `{key}`, which no channel has.{}", suggestion(key, channels.clone()));
    Finding::about_key(&PAGE, key, location, message)
        .with_node(node, location)
        .with_fact("graph", case.facts.location.to_string())
        .with_fact("channels", channels.map(String::as_str).collect::<Vec<_>>().join(", "))
}
