//! A conversation that providers reject, since its tool calls and their results do not pair up.

use super::case::Case;
use crate::graph::behaviour::{Prompt, Turn};
use crate::graph::log::{Step, Task};
use crate::graph::topology::ENTRY;
use crate::model::finding::Finding;
use crate::model::messages::is_removal;
use crate::model::phrases::listed_up_to;
use crate::model::rule::{Page, Rule, Severity};
use crate::model::span::Location;
use crate::model::value::Value;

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

const MAX_LISTED: usize = 12;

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

/// If the state's own history is broken: the first write since it was whole that is more than a model's reply.
fn culprit(earlier: &[Step]) -> Option<&Location> {
    let last_whole = earlier.iter().rposition(|step| fault(&step.history).is_none());
    let tasks = earlier[last_whole.map_or(0, |it| it + 1)..].iter().flat_map(|step| &step.tasks);
    let is_suspect = |it: &Value| is_removal(it) || it.get("tool_call_id").is_some();
    let mut writes = tasks.filter(|it| it.node != ENTRY).flat_map(|it| &it.behaviour.writes);
    writes.find(|it| it.overwrites || it.value.any(&is_suspect)).map(|it| &it.location)
}

fn finding(case: &Case<'_>, earlier: &[Step], task: &Task, prompt: &Prompt, fault: &str) -> Finding {
    let word = |turn: &Turn| match turn {
        Turn::Calls(ids) if ids.len() > 1 => format!("{} calls", ids.len()),
        Turn::Calls(_) => "call".into(),
        Turn::Result(_) => "result".into(),
        Turn::Other => "message".into(),
    };
    let location = culprit(earlier).or(prompt.location.as_ref()).unwrap_or(case.location_of(task.node));
    let sent: Vec<String> = prompt.turns.iter().map(word).collect();
    Finding::new(&PAGE, &prompt.sender, location, format!("`{}` sends the model {fault}", prompt.sender))
        .with_node(case.node_of(task), location)
        .with_fact("it sends", listed_up_to(MAX_LISTED, &sent))
}
