//! A read of a key that the reader is never given.

use super::case::Case;
use crate::graph::behaviour::{Doer, Read};
use crate::graph::log::Task;
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};
use crate::model::suggestion::{is_a_slip, suggestion};

pub(super) const PAGE: Page = Page {
    rule: Rule::UnknownRead,
    severity: Severity::Warning,
    when: "A node, a router, a tool or a hook reads a key that no channel has, or that its own input schema or every Send to it \
        leaves out.",
    consequence: "The read raises, or always gives its default, even if the caller or a node sets the key.",
    fix: "Correct the spelling, add the key to the state, or annotate the function with a schema that has it.",
    other_fixes: &[],
    exempt: "A key that a Send supplies or that a router gets from its own node, code that also serves a graph with the \
        key, and a key that a node first tests for a value, unless it is a near spelling or decides a route.",
    example: r#"
 class Question(TypedDict):
     dish: str

 class State(Question):
     guests: int
     portions: int

-def scale(state: Question):
+def scale(state: State):
     return {"portions": state.get("guests", 1)}

 builder = StateGraph(State)
 builder.add_node(scale).add_edge(START, "scale")
 graph = builder.compile()"#,
};

pub(super) fn trigger(case: &mut Case<'_>) {
    if !case.facts.knows_every_key {
        return;
    }
    for (step, _, task) in case.log.tasks() {
        for read in task.behaviour.all_reads().filter(|read| read.is_withheld && !read.is_out_of_reach) {
            if !may_be_supplied(case, task, read) && !is_optional(case, task, read) {
                case.report(&case.log.steps[step], finding(case, task, read, &why_withheld(case, &read.key)));
            }
        }
        if case.log.is_observed() {
            continue;
        }
        let Some(sent) = sent_keys(case, task.node) else { continue };
        for read in case.facts.nodes[task.node].reads.iter().flatten() {
            if read.is_of_the_input && read.by == Doer::Node && !sent.contains(&&read.key) {
                case.report(&case.log.steps[step], finding(case, task, read, "which no `Send` to it supplies."));
            }
        }
    }
}

/// The keys that some `Send` gives the node, if only `Send`s start it and all their keys are known.
fn sent_keys<'a>(case: &Case<'a>, node: usize) -> Option<Vec<&'a String>> {
    let facts = case.facts;
    let moves = || facts.nodes.iter().flat_map(|it| it.choices.iter().flatten());
    let may_get_the_state = moves().any(|it| it.nodes.contains(&node))
        || facts.topology.vertices.iter().any(|it| it.edges.contains(&node))
        || facts.topology.joins.iter().any(|it| it.target == node)
        || facts.has_unknown_routes();
    let arguments = moves().flat_map(|it| &it.arguments).filter(|(target, _)| *target == node);
    let all: Vec<&Vec<String>> = arguments.map(|(_, keys)| keys.as_ref()).collect::<Option<_>>()?;
    (!may_get_the_state && !all.is_empty()).then(|| all.into_iter().flatten().collect())
}

/// Whether the code only tries the key, as for other callers, and has another way to get what it needs.
fn is_optional(case: &Case<'_>, task: &Task, Read { key, .. }: &Read) -> bool {
    let reads = || case.accounts(task.node).flat_map(|it| it.all_reads());
    let moves = case.accounts(task.node).flat_map(|it| it.choices.iter().flatten());
    let decides_a_route = moves.flat_map(|it| &it.conditions).any(|it| it.key == *key);
    match case.facts.channels.keys().find(|other| is_a_slip(key, other)) {
        _ if case.facts.channels.contains_key(key) => false,
        // Of two spellings, it tries both.
        Some(other) => reads().any(|it| it.key == *other && it.is_a_probe),
        None => !decides_a_route && reads().any(|it| it.key == *key && it.is_a_probe),
    }
}

fn may_be_supplied(case: &Case<'_>, task: &Task, read: &Read) -> bool {
    let is_source = !case.log.is_observed();
    if read.by == Doer::Router {
        // It is shown all that its node returned.
        let is_returned = case.accounts(task.node).any(|it| it.writes_to(&read.key).next().is_some());
        return is_returned || case.source_hides(task.node);
    }
    // A route that was not followed may be a `Send`.
    let leads_surely = |&source: &usize| {
        let mut moves = case.facts.nodes[source].choices.iter().flatten();
        case.facts.topology.vertices[source].edges.contains(&task.node)
            || case.facts.topology.joins.iter().any(|join| join.target == task.node)
            || moves.any(|it| !it.may_send && it.nodes.contains(&task.node))
    };
    let is_given_the_state =
        !is_source || read.by != Doer::Node || case.predecessors.of(task.node).iter().any(leads_surely);
    !is_given_the_state || (read.by == Doer::Node && case.is_sent_to(task.node))
}

fn why_withheld(case: &Case<'_>, key: &str) -> String {
    let channels = &case.facts.channels;
    if channels.contains_key(key) {
        return "which the state has, but the schema of its input leaves out.".into();
    }
    format!("which no channel has.{}", suggestion(key, channels.keys().filter(|it| is_a_slip(key, it))))
}

fn finding(case: &Case<'_>, task: &Task, Read { key, location, by, .. }: &Read, why: &str) -> Finding {
    Finding::about_key(&PAGE, key, location, format!("{} reads `{key}`, {why}", case.doer(task, by)))
        .with_node(case.node_of(task), location)
        .with_fact("graph", case.facts.location.to_string())
}
