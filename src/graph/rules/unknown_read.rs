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
    when: "A node, a router or a tool reads a key that no channel has, or that its own input schema leaves out.",
    consequence: "The read raises, or always gives its default, even if the caller or a node sets the key.",
    fix: "Correct the spelling, add the key to the state, or annotate the function with a schema that has it.",
    other_fixes: &[],
    exempt: "A key that a Send supplies or that a router gets from its own node, and code that also serves a graph with \
        the key.",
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
        for read in task.behaviour.all_reads().filter(|read| read.is_withheld) {
            if !may_be_supplied(case, task, read) {
                case.report(&case.log.steps[step], finding(case, task, read));
            }
        }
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
            || moves.any(|it| !it.is_assumed && it.nodes.contains(&task.node))
    };
    let is_given_the_state =
        !is_source || read.by != Doer::Node || case.predecessors.of(task.node).iter().any(leads_surely);
    !is_given_the_state || (read.by == Doer::Node && case.is_sent_to(task.node))
}

fn finding(case: &Case<'_>, task: &Task, Read { key, location, by, .. }: &Read) -> Finding {
    let channels = &case.facts.channels;
    let why = match channels.contains_key(key) {
        true => "which the state has, but the schema of its input leaves out.".into(),
        false => format!("which no channel has.{}", suggestion(key, channels.keys().filter(|it| is_a_slip(key, it)))),
    };
    Finding::about_key(&PAGE, key, location, format!("{} reads `{key}`, {why}", case.doer(task, by)))
        .with_node(case.node_of(task), location)
        .with_fact("graph", case.facts.location.to_string())
}
