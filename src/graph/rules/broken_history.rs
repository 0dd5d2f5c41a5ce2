//! A conversation that providers reject, since its tool calls and their results do not pair up.

use super::case::Case;
use crate::graph::behaviour::{Doer, Prompt, Turn};
use crate::graph::log::{Step, Task};
use crate::graph::topology::ENTRY;
use crate::model::finding::Finding;
use crate::model::messages::is_message;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::BrokenHistory,
    severity: Severity::Error,
    when: "A model is sent a tool call that its result does not follow, or a result without its call. It is a warning \
        when it needs some route or reply.",
    consequence: "Providers reject the request. With a checkpointer, they may reject every later turn of the thread too.",
    fix: "Answer every call with one ToolMessage before any other message, and trim a history only between whole \
        exchanges.",
    other_fixes: &[],
    exempt: "A history that the input broke, and a second turn of a graph that has no checkpointer.",
    example: r#"
 def look_up(state: MessagesState):
     call = {"name": "tide", "args": {}, "id": "1"}
     return {"messages": [AIMessage("", tool_calls=[call]), ToolMessage("low", tool_call_id="1")]}

 def answer(state: MessagesState):
-    recent = state["messages"][-1:]
+    recent = state["messages"][-2:]
     return {"messages": [FakeListChatModel(responses=["Low."]).invoke(recent)]}

 builder = StateGraph(MessagesState)
 builder.add_sequence([look_up, answer]).add_edge(START, "look_up")
 graph = builder.compile()"#,
};

/// Only the first counts, since a real run would end there.
pub(super) fn trigger(case: &mut Case<'_>) {
    let steps = &case.log.steps;
    for (index, step) in steps.iter().enumerate() {
        if index > 0 && !case.facts.keeps_threads && step.tasks.iter().any(|task| task.node == ENTRY) {
            return;
        }
        for task in &step.tasks {
            if let Some((prompt, fault)) = task.behaviour.prompts.iter().find_map(|it| Some((it, fault(&it.turns)?))) {
                return case.report(step, finding(case, &steps[..index], task, prompt, fault));
            }
        }
    }
}

fn fault(turns: &[Turn]) -> Option<&'static str> {
    let mut open: Vec<&String> = Vec::new();
    for turn in turns.iter().chain([&Turn::Other]) {
        match turn {
            Turn::Result(id) => match open.iter().position(|it| *it == id) {
                Some(position) => drop(open.remove(position)),
                None => return Some("a tool's result without its call"),
            },
            _ if !open.is_empty() => return Some("a tool call that its result does not follow"),
            Turn::Calls(ids) => open.extend(ids),
            Turn::Other => {}
        }
    }
    None
}

fn finding(case: &Case<'_>, earlier: &[Step], task: &Task, prompt: &Prompt, fault: &str) -> Finding {
    let word = |turn: &Turn| match turn {
        Turn::Calls(ids) if ids.len() > 1 => format!("{} calls", ids.len()),
        Turn::Calls(_) => "call".into(),
        Turn::Result(_) => "result".into(),
        Turn::Other => "message".into(),
    };
    // A library sends the history as it finds it, so the user's code that last wrote it is the place to look.
    let tasks = earlier.iter().rev().flat_map(|step| &step.tasks).filter(|it| it.node != ENTRY);
    let mut writes = tasks.flat_map(|it| &it.behaviour.writes).filter(|it| it.value.any(&is_message));
    let last_write = writes.find(|it| it.by != Doer::Node || it.location != case.facts.location).map(|it| &it.location);
    let location = prompt.location.as_ref().or(last_write).unwrap_or(case.location_of(task.node));
    Finding::new(&PAGE, &prompt.sender, location, format!("`{}` sends the model {fault}", prompt.sender))
        .with_node(case.node_of(task), location)
        .with_fact("it sends", prompt.turns.iter().map(word).collect::<Vec<_>>().join(", "))
}
