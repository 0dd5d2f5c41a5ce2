//! A node that changes the state which it was only meant to read.

use super::case::Case;
use crate::graph::behaviour::Change;
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::MutatesSnapshot,
    severity: Severity::Error,
    when: "A node changes a channel's value in place.",
    consequence: "The value is shared with parallel tasks and with checkpoints that are being saved, so the change \
        bypasses the reducer and lands in the order that tasks finish.",
    fix: "Copy the value before changing it, and return the change as an update.",
    other_fixes: &[],
    exempt: "Setting a key on the node's own copy of the state dict.",
    example: r#"
 class State(TypedDict):
     bays: list[str]

 def park(state: State):
-    state["bays"].pop()
+    return {"bays": state["bays"][:-1]}

 builder = StateGraph(State)
 builder.add_node("open", lambda state: {"bays": ["A", "B"]}).add_edge(START, "open")
 builder.add_node(park).add_edge("open", "park")
 graph = builder.compile()"#,
};

pub(super) fn trigger(case: &mut Case<'_>) {
    for (step, _, task) in case.log.tasks() {
        for Change { key, location, code } in &task.behaviour.changes {
            let node = case.node_of(task);
            let message = format!("node `{node}` changes `{key}` in place");
            let mut finding = Finding::about_key(&PAGE, key, location, message).with_node(node, location);
            if let Some(code) = code {
                // What the node calls its state is no part of the fault.
                let from_the_key_on = code.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
                finding = finding.with_code(from_the_key_on).with_fact(node, code);
            }
            case.report(&case.log.steps[step], finding);
        }
    }
}
