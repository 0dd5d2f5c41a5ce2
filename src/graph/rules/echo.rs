//! A write of what the channel already holds, which its reducer does not absorb.

use std::collections::BTreeSet;

use super::case::Case;
use crate::graph::behaviour::{Write, WriteBack};
use crate::graph::facts::{BlindSpot, Hidden};
use crate::graph::log::{Echo, Task};
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};
use crate::model::value::Value;

pub(super) const PAGE: Page = Page {
    rule: Rule::Echo,
    severity: Severity::Error,
    when: "A subgraph, or a node that returns the state it read, writes a value back, and reducing it again \
        changes the state. It is a warning when a run only shows that the values match, when only some of the items are \
        written back, and when a list is written back trimmed or with items in front, which add_messages ignores.",
    consequence: "What was already in the channel is added once more, or a removal is undone.",
    fix: "Return only what is new. Keep the key out of a subgraph's input or output schema, or call the subgraph \
        from a node that returns only the added items.",
    other_fixes: &[],
    exempt: "Reducers that absorb the echo, as add_messages does when nothing is removed.",
    example: r#"
 class State(TypedDict):
     scans: Annotated[list[str], operator.add]

 class Nothing(TypedDict):
     pass

-customs = StateGraph(State)
+customs = StateGraph(State, input_schema=Nothing)
 customs.add_node("clear", lambda state: {"scans": ["cleared"]}).add_edge(START, "clear")
 builder = StateGraph(State)
 builder.add_node("collect", lambda state: {"scans": ["collected"]}).add_edge(START, "collect")
 builder.add_node("customs", customs.compile()).add_edge("collect", "customs")
 graph = builder.compile()"#,
};

pub(super) fn trigger(case: &mut Case<'_>) {
    for step in &case.log.steps {
        for echo in &step.echoes {
            let task = &step.tasks[echo.task];
            let write = &task.behaviour.writes[echo.write];
            if !case.log.is_observed() && !can_start(case, task, write) {
                continue;
            }
            if case.log.is_observed() || can_be_filled(case, task, &write.key) {
                case.report(step, finding(case, task, write, echo));
            } else if let Some(spot) = unread_writer(case, task, write) {
                case.undecided.push(spot);
            }
        }
    }
}

/// Whether some route leads to the task on a state in which it makes `write`. One that no known route leads to may.
fn can_start(case: &Case<'_>, task: &Task, write: &Write) -> bool {
    let sources = case.predecessors.of(task.node);
    sources.is_empty() || sources.iter().any(|&source| case.facts.can_lead(source, task.node, &write.conditions))
}

/// Whether `key` can hold something by the time that `task` runs.
fn can_be_filled(case: &Case<'_>, task: &Task, key: &str) -> bool {
    case.facts.is_supplied(key) || case.facts.writes_by(case.predecessors.ancestors(task.node), key).next().is_some()
}

/// A key that no code names may be one that no caller fills either.
fn is_in_use(case: &Case<'_>, key: &str) -> bool {
    let mut all = (1..case.facts.nodes.len()).flat_map(|node| case.accounts(node));
    case.facts.is_supplied(key)
        || all.any(|it| it.writes_to(key).any(|it| !it.is_incidental) || it.all_reads().any(|it| it.key == key))
}

/// An earlier node that could not be read may have filled the channel.
fn unread_writer(case: &Case<'_>, task: &Task, write: &Write) -> Option<BlindSpot> {
    let unread = case.predecessors.ancestors(task.node).into_iter().find(|&node| case.facts.is_hidden(node))?;
    let unread = case.facts.node_name(unread);
    let (node, key) = (case.node_of(task), &write.key);
    let reason = format!("`{node}` writes `{key}` back, which is an echo if `{unread}` has put something there");
    Some(BlindSpot { hides: Hidden::Key(key.clone()), location: write.location.clone(), reason })
}

fn finding(case: &Case<'_>, task: &Task, write: &Write, echo: &Echo) -> Finding {
    let (node, key) = (case.node_of(task), &write.key);
    let items = echo.result.value().and_then(Value::items).unwrap_or_default();
    let has_repeats = BTreeSet::from_iter(items).len() < items.len();
    let is_ignored = write.write_back == Some(WriteBack::Rearranged) && !has_repeats;
    let is_certain = write.write_back.is_some();
    let verb = if is_certain { "writes back" } else { "seems to write back" };
    let writer = case.writer(task, &write.by);
    let message = format!("`{writer}` {verb} what `{key}` already holds, and its reducer does not absorb that");
    let ignored = format!(
        "`{writer}` writes `{key}` back shortened or with items in front, and its reducer keeps the old ones where they \
         are. To replace the list, write `Overwrite(items)`"
    );
    let message = if is_ignored { ignored } else { message };
    Finding::about_key(&PAGE, key, &write.location, message)
        .with_node(node, &write.location)
        .with_fact("the channel holds", case.brief(&echo.held))
        .with_fact("written back", case.brief(&echo.written))
        .with_fact("reduced to", echo.result.phrase(case.facts.language))
        .warning_unless(is_certain && !is_ignored && is_in_use(case, key))
}
