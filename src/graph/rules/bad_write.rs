//! A write that leaves a channel holding what it is not meant to hold.

use std::collections::HashSet;

use super::case::Case;
use crate::graph::behaviour::Write;
use crate::graph::declared::{DeclaredType, Sort};
use crate::graph::facts::ChannelKind;
use crate::graph::log::{Step, Task};
use crate::graph::sketch::Hole;
use crate::graph::topology::ENTRY;
use crate::model::finding::Finding;
use crate::model::messages::{is_overwrite, is_removal};
use crate::model::rule::{Page, Rule, Severity};
use crate::model::value::Value;

pub(super) const PAGE: Page = Page {
    rule: Rule::BadWrite,
    severity: Severity::Warning,
    when: "A write leaves a channel holding what its declared type rules out, such as a text for a list, or stores a \
        RemoveMessage or an Overwrite as data. It is an error if a node always returns what is no update at all.",
    consequence: "LangGraph checks no write, so the fault shows in a later node or in the output, and a removal removes \
        nothing.",
    fix: "Write a value of the declared type, or correct the type. A marker needs a reducer that knows it.",
    other_fixes: &[],
    exempt: "A mismatch with no effect, such as an int for a float, a tuple for a list, or None where nothing validates \
        the state. Nor does a value count that came from a stand-in.",
    example: r#"
 class State(TypedDict):
-    notes: Annotated[list[AnyMessage], operator.add]
+    notes: Annotated[list[AnyMessage], add_messages]

 builder = StateGraph(State)
 builder.add_node("hint", lambda state: {"notes": [AIMessage("Look left.", id="1")]}).add_edge(START, "hint")
 builder.add_node("test", lambda state: {"notes": [RemoveMessage(id="1")]}).add_edge("hint", "test")
 graph = builder.compile()"#,
};

pub(super) fn trigger(case: &mut Case<'_>) {
    let facts = case.facts;
    // The keys that may hold something made up. A generated input is, wherever its type is loose.
    let mut made_up: HashSet<&str> = HashSet::new();
    // Once a channel holds the wrong thing, later writes only pass it on.
    let mut spoilt: HashSet<&str> = HashSet::new();
    for (step, position, task) in case.log.tasks() {
        let step = &case.log.steps[step];
        let reads_one = task.behaviour.reads.as_ref().map_or(!made_up.is_empty() && task.node != ENTRY, |reads| {
            reads.iter().any(|it| made_up.contains(it.key.as_str()))
        });
        if let Some(class) = task.behaviour.refused.as_ref().filter(|_| !task.behaviour.has_a_stand_in && !reads_one) {
            case.report(step, refusal(case, task, class));
        }
        for (index, write) in task.behaviour.writes.iter().enumerate() {
            let key = write.key.as_str();
            let is_loose_input = task.node == ENTRY && facts.types.get(key).is_none_or(|it| it.is_loose);
            if case.log.is_observed() && (task.behaviour.has_a_stand_in || reads_one || is_loose_input) {
                made_up.insert(key);
            }
            let Some(held) = left_by(case, step, [position, index], write) else { continue };
            // Parsing a generated text gives a number, where a real one would give more.
            let may_be_parsed = case.log.is_observed() && held.magnitude().is_some();
            let by_type = || {
                misfit(held, facts.types.get(key)?, facts.is_validated)
                    .filter(|_| !made_up.contains(key) && !may_be_parsed)
            };
            let Some(what) = marker(case, write, held).or_else(by_type) else { continue };
            let is_first = !case.log.is_observed() || spoilt.insert(key);
            if is_first && task.node != ENTRY && !write.is_incidental {
                case.report(step, finding(case, task, write, held, &what));
            }
        }
    }
}

/// What the channel holds after `write`, if that is known.
fn left_by<'a>(case: &Case<'_>, step: &'a Step, place: [usize; 2], write: &'a Write) -> Option<&'a Value> {
    if case.facts.is_kind(&write.key, ChannelKind::Plain) {
        return Some(&write.value);
    }
    let holding = step.holdings.iter().find(|it| it.key == write.key && it.after.is_none_or(|it| it == place))?;
    // Of several writers, the one at fault has what is at fault.
    let mut writes = step.tasks.iter().flat_map(|task| task.behaviour.writes_to(&write.key));
    let has_it = |it: &Write| it.value.any(&|part| is_removal(part) || is_overwrite(part));
    (holding.after.is_some() || has_it(write) || !writes.any(has_it)).then_some(&holding.value)
}

fn marker(case: &Case<'_>, write: &Write, held: &Value) -> Option<String> {
    let is_plain = case.facts.is_kind(&write.key, ChannelKind::Plain);
    if is_overwrite(held) || (is_plain && write.overwrites) {
        return Some("an Overwrite as data, since no reducer unwraps it".into());
    }
    let has_a_removal = is_removal(held) || held.items().is_some_and(|items| items.iter().any(is_removal));
    (has_a_removal || (is_plain && write.removes_messages))
        .then(|| "a RemoveMessage as data, which removes nothing".into())
}

fn misfit(value: &Value, declared: &DeclaredType, is_validated: bool) -> Option<String> {
    let is_ruled_out = |sort: Sort, allowed: &[Sort], is_item: bool| {
        !allowed.is_empty() && allowed.iter().all(|&it| !passes_for(sort, it, is_item, is_validated))
    };
    let sort = Sort::of(value)?;
    if is_ruled_out(sort, &declared.sorts, false) {
        return Some(format!("{sort}, where its type says {}", declared.sorts[0]));
    }
    let mut items = value.items()?.iter().filter_map(Sort::of);
    let item = items.find(|&it| is_ruled_out(it, &declared.item_sorts, true))?;
    Some(format!("{item} as an item, where its type says {}", declared.item_sorts[0]))
}

/// Whether code that expects `declared` usually does as well with `sort`.
fn passes_for(sort: Sort, declared: Sort, is_item: bool, is_validated: bool) -> bool {
    match (sort, declared) {
        _ if sort == declared => true,
        // Validation makes a number, a date or a model of these.
        (Sort::Text, Sort::Number) => is_validated,
        (Sort::Map | Sort::Text | Sort::Number, Sort::Object) => true,
        // A message may be written as a pair.
        (Sort::List, Sort::Object) => is_item,
        (Sort::Nothing, _) | (Sort::Number, Sort::Text) | (Sort::Object, Sort::Map) => !is_validated,
        (Sort::Object, Sort::Text) => is_item && !is_validated,
        _ => false,
    }
}

fn finding(case: &Case<'_>, task: &Task, write: &Write, held: &Value, what: &str) -> Finding {
    let Write { key, location, by, .. } = write;
    let message = format!("{} leaves `{key}` holding {what}", case.doer(task, by));
    let finding = Finding::about_key(&PAGE, key, location, message).with_node(case.node_of(task), location);
    match held.any(&|part| Hole::of(part).is_some()) {
        true => finding.with_fact("written at", location.to_string()),
        false => finding.with_fact("it holds", case.brief(held)),
    }
}

fn refusal(case: &Case<'_>, task: &Task, class: &str) -> Finding {
    let (node, at) = (case.node_of(task), case.location_of(task.node));
    let message = format!("node `{node}` returns a `{class}`, where LangGraph takes a dict, a Command or None");
    let finding = Finding::new(&PAGE, node, at, message).with_node(node, at);
    Finding { severity: Severity::Error, ..finding.with_fact("LangGraph raises", "InvalidUpdateError") }
}
