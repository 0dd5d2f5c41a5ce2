//! A write of only what is new, to a channel that replaces all it held.

use std::collections::HashMap;

use super::case::Case;
use crate::graph::behaviour::{Behaviour, Write, WriteBack};
use crate::graph::condition::{Condition, Test};
use crate::graph::facts::{ChannelKind, ROOT_KEY, reachable};
use crate::graph::log::Task;
use crate::graph::topology::ENTRY;
use crate::model::finding::Finding;
use crate::model::messages::{is_any_message, is_instruction};
use crate::model::rule::{Page, Rule, Severity};
use crate::model::value::Value;

pub(super) const PAGE: Page = Page {
    rule: Rule::MissingReducer,
    severity: Severity::Warning,
    when: "A node writes only its new messages to a key with no reducer, and a later node or turn reads the whole \
        conversation. Or the state is a plain dict, and a node leaves out a key that a later one looks up.",
    consequence: "The write takes the place of all that was there, so the earlier messages or the other keys are lost.",
    fix: "Return the old value with the new. Or declare the key in a schema, with add_messages if it is a conversation.",
    other_fixes: &[],
    exempt: "A write that opens the conversation, starts it anew with a system message, or depends on its length, and a \
        list that its writer does not read and no node extends.",
    example: r#"
 class State(TypedDict):
-    chat: list[AnyMessage]
+    chat: Annotated[list[AnyMessage], add_messages]
     turns: int

 def answer(state: State):
     return {"chat": [FakeListChatModel(responses=["Until dusk."]).invoke(state["chat"])]}

 builder = StateGraph(State)
 builder.add_node("ask", lambda state: {"chat": [HumanMessage("Is the pass open?")]}).add_edge(START, "ask")
 builder.add_node(answer).add_edge("ask", "answer")
 builder.add_node("count", lambda state: {"turns": len(state["chat"])}).add_edge("answer", "count")
 graph = builder.compile()"#,
};

pub(super) fn trigger(case: &mut Case<'_>) {
    replaced_conversations(case);
    dropped_keys(case);
}

fn replaced_conversations(case: &mut Case<'_>) {
    let mut held: HashMap<&str, &[Value]> = HashMap::new();
    for (step, _, task) in case.log.tasks() {
        for write in task.behaviour.writes.iter().filter(|it| case.facts.is_kind(&it.key, ChannelKind::Plain)) {
            let key = write.key.as_str();
            let Some(items) = write.value.as_list() else { continue };
            let loses_some = match held.insert(key, items) {
                _ if !case.log.is_observed() => true,
                old => old.is_some_and(|old| !old.is_empty() && old.iter().all(|it| !items.contains(it))),
            };
            if loses_some
                && is_only_new(case, task, write, items)
                && goes_on(case, task, key)
                && is_wanted(case, task, key)
            {
                let writer = case.doer(task, &write.by);
                let message = format!("{writer} writes only its new messages to `{key}`, which has no reducer");
                case.report(&case.log.steps[step], finding(case, task, key, write, message));
            }
        }
    }
}

fn is_only_new(case: &Case<'_>, task: &Task, write: &Write, items: &[Value]) -> bool {
    let is_declared = case.facts.types.get(&write.key).is_some_and(|it| it.holds_messages);
    let starts_anew = items.is_empty() || write.instructs || items.iter().any(is_instruction);
    // Source may show that the same line keeps some on another path.
    let same_line =
        case.accounts(task.node).flat_map(|it| it.writes_to(&write.key)).filter(|it| it.location == write.location);
    let keeps_some = same_line.chain([write]).any(|it| it.write_back.is_some() || it.has_given_items);
    (is_declared || items.iter().all(is_any_message)) && !starts_anew && !keeps_some
}

/// Whether the task takes part in a conversation, and neither opens it nor sums it up.
fn goes_on(case: &Case<'_>, task: &Task, key: &str) -> bool {
    let is_of_its_length = |it: &Condition| {
        it.key == key
            && (matches!(it.test, Test::Below { .. }) || (matches!(it.test, Test::Truthy | Test::IsSet) && !it.holds))
    };
    let writes = case.accounts(task.node).flat_map(|it| it.writes_to(key));
    let moves = case.all_accounts().flat_map(|it| it.choices.iter().flatten());
    let mut conditions = writes
        .flat_map(|it| &it.conditions)
        .chain(moves.filter(|it| it.nodes.contains(&task.node)).flat_map(|it| &it.conditions));
    let reads_it = case.accounts(task.node).any(|it| it.reads.iter().flatten().any(|it| it.key == key));
    let extends_it = |it: &Behaviour| it.writes_to(key).any(|it| it.write_back == Some(WriteBack::Extended));
    let mut earlier = case.predecessors.ancestors(task.node).into_iter();
    let is_under_way = reads_it || earlier.any(|node| case.accounts(node).any(extends_it));
    task.node != ENTRY && is_under_way && !conditions.any(is_of_its_length)
}

/// Whether something later reads more than the last message, which only source shows.
fn is_wanted(case: &Case<'_>, task: &Task, key: &str) -> bool {
    let source = case.source;
    let later = match source.keeps_threads {
        true => (0..source.nodes.len()).collect(),
        false if task.node >= source.nodes.len() => return false,
        false => reachable(task.node, |node| source.successors(node)),
    };
    later.into_iter().flat_map(|node| source.nodes[node].all_reads()).any(|it| it.key == key && !it.is_of_last_item)
}

/// Only a run shows the entries of a state that has no keys.
fn dropped_keys(case: &mut Case<'_>) {
    // A generated input may have keys that no caller gives, so each entry has whether some node knows it.
    let mut held: HashMap<&str, (&Value, bool)> = HashMap::new();
    let mut dropped: HashMap<&str, (usize, &Task, &Write)> = HashMap::new();
    for (step, _, task) in case.log.tasks() {
        for read in &task.behaviour.missed {
            let Some(&(step, writer, write)) = dropped.get(read.key.as_str()) else { continue };
            let (name, key) = (case.node_of(writer), &read.key);
            let message = format!("node `{name}` leaves out `{key}`, and its result replaces the whole state");
            let finding = finding(case, writer, ROOT_KEY, write, message)
                .with_fact(case.node_of(task), format!("looks it up at {}", read.location));
            case.report(&case.log.steps[step], finding);
        }
        let Some(write) = task.behaviour.writes_to(ROOT_KEY).next() else { continue };
        let entries = write.value.entries().unwrap_or_default().iter();
        let entries = entries.filter_map(|(key, value)| Some((key.as_str()?, value)));
        let is_known = |key: &str, value: &Value| {
            let is_read = task.behaviour.reads.iter().flatten().any(|it| it.key == key);
            task.node != ENTRY && (is_read || held.get(key).is_none_or(|old| old.1 || old.0 != value))
        };
        let now: HashMap<_, _> = entries.map(|(key, value)| (key, (value, is_known(key, value)))).collect();
        let lost = held.iter().filter(|(key, (value, _))| !now.contains_key(*key) && is_known(key, value));
        dropped.extend(lost.map(|(&key, _)| (key, (step, task, write))));
        dropped.retain(|key, _| task.node != ENTRY && !now.contains_key(key));
        held = now;
    }
}

fn finding(case: &Case<'_>, task: &Task, key: &str, Write { location, .. }: &Write, message: String) -> Finding {
    Finding::about_key(&PAGE, key, location, message).with_node(case.node_of(task), location)
}
