//! A node that changes the state which it was only meant to read.

use std::collections::HashSet;

use super::case::Case;
use crate::graph::behaviour::{Change, Doer, Write};
use crate::graph::facts::ChannelKind;
use crate::graph::log::{Echo, Task};
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::MutatesSnapshot,
    severity: Severity::Error,
    when: "A node changes a channel's value in place, or a node or a router sets a key on its state and does not \
        return it. It is an error if a parallel task can see the change or a reducer then duplicates it, and a warning if \
        the change is never written.",
    consequence: "The value is shared with parallel tasks and with checkpoints that are being saved, so the change \
        bypasses the reducer and lands in the order that tasks finish. A key that is only set is lost.",
    fix: "Leave the value as it is, and return an update: only what is new if the key has a reducer, and else a changed \
        copy.",
    other_fixes: &[],
    exempt: "A node that runs by itself and returns the changed value, or that sets a key only to read it again.",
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
        let step = &case.log.steps[step];
        for change @ Change { key, by, .. } in &task.behaviour.changes {
            let is_echo = |it: &Echo| it.task == position && task.behaviour.writes[it.write].key == *key;
            let does_harm = in_parallel.contains(&task.node) || step.echoes.iter().any(is_echo);
            let keeps_the_change = |it: &Write| {
                it.by == *by
                    && (it.write_back.is_some() || it.has_given_items || !case.facts.is_kind(key, ChannelKind::Reduced))
            };
            if does_harm || !task.behaviour.writes_to(key).any(keeps_the_change) {
                let message = format!("{} changes `{key}` in place", case.doer(task, by));
                case.report(step, finding(case, task, change, message).warning_unless(does_harm));
            }
        }
        for change @ Change { key, by, .. } in &task.behaviour.unreturned {
            let why = if *by == Doer::Router { "a router cannot write" } else { "does not return it" };
            let message = format!("{} sets `{key}` on its own copy of the state, and {why}", case.doer(task, by));
            case.report(step, finding(case, task, change, message).warning_unless(false));
        }
    }
}

fn finding(case: &Case<'_>, task: &Task, Change { key, location, code, .. }: &Change, message: String) -> Finding {
    let node = case.node_of(task);
    let finding = Finding::about_key(&PAGE, key, location, message).with_node(node, location);
    let Some(code) = code else { return finding };
    // What the node calls its state is no part of the fault.
    let from_the_key_on = code.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
    finding.with_code(from_the_key_on).with_fact(node, code)
}
