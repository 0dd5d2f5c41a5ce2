//! A node that changes the state which it was only meant to read.

use std::collections::HashSet;

use super::case::Case;
use crate::graph::behaviour::{Change, Write};
use crate::graph::facts::ChannelKind;
use crate::graph::log::Echo;
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::MutatesSnapshot,
    severity: Severity::Error,
    when: "A node changes a channel's value in place. It is an error if a parallel task can see the change or a \
        reducer then duplicates it, and a warning if the change is never written.",
    consequence: "The value is shared with parallel tasks and with checkpoints that are being saved, so the change \
        bypasses the reducer and lands in the order that tasks finish.",
    fix: "Copy the value before changing it, and return the change as an update.",
    other_fixes: &[],
    exempt: "Setting a key on the node's own copy of the state dict, and a node that runs by itself and returns the \
        changed value.",
    example: r#"
 class State(TypedDict):
     bays: list[str]

 def park(state: State):
-    state["bays"].pop()
+    return {"bays": state["bays"][:-1]}

 builder = StateGraph(State)
 builder.add_node("open", lambda state: {"bays": ["A", "B"]}).add_edge(START, "open")
 builder.add_node(park).add_edge("open", "park")
 builder.add_node("count", lambda state: {}).add_edge("open", "count")
 graph = builder.compile()"#,
};

pub(super) fn trigger(case: &mut Case<'_>) {
    let wide = case.log.steps.iter().filter(|step| step.tasks.len() > 1);
    let in_parallel: HashSet<usize> = wide.flat_map(|step| &step.tasks).map(|task| task.node).collect();
    for (step, position, task) in case.log.tasks() {
        for Change { key, location, code } in &task.behaviour.changes {
            let is_echo = |it: &Echo| it.task == position && task.behaviour.writes[it.write].key == *key;
            let does_harm = in_parallel.contains(&task.node) || case.log.steps[step].echoes.iter().any(is_echo);
            let keeps_the_change =
                |it: &Write| it.write_back.is_some() || !case.facts.is_kind(key, ChannelKind::Reduced);
            if !does_harm && task.behaviour.writes_to(key).any(keeps_the_change) {
                continue;
            }
            let node = case.node_of(task);
            let message = format!("node `{node}` changes `{key}` in place");
            let mut finding = Finding::about_key(&PAGE, key, location, message).with_node(node, location);
            if let Some(code) = code {
                // What the node calls its state is no part of the fault.
                let from_the_key_on = code.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
                finding = finding.with_code(from_the_key_on).with_fact(node, code);
            }
            case.report(&case.log.steps[step], finding.warning_unless(does_harm));
        }
    }
}
