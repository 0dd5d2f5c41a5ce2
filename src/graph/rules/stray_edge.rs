//! A static edge that its node's `goto` was meant to replace.

use super::case::Case;
use crate::graph::facts::Facts;
use crate::graph::log::Task;
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::StrayEdge,
    severity: Severity::Warning,
    when: "A node returns a Command whose goto names another node, or END, and the node also has a static edge. It is \
        an error when it leads to one.",
    consequence: "A goto adds to the edges and replaces none, so both targets run, side by side.",
    fix: "Remove the edge, and name its target in a goto on each path that should lead there.",
    other_fixes: &[],
    exempt: "A goto that names the edge's own target or only sends, and an edge to a node that only looks on.",
    example: r#"
 class State(TypedDict):
     is_approved: bool

 def review(state: State):
     return Command(goto="publish" if state.get("is_approved") else "discard")

 builder = StateGraph(State)
 builder.add_node(review).add_node("publish", lambda state: {}).add_node("discard", lambda state: {})
-builder.add_edge(START, "review").add_edge("review", "publish")
+builder.add_edge(START, "review")
 graph = builder.compile()"#,
};

/// A run does not show whether an edge or a `goto` triggered a node.
pub(super) fn trigger(case: &mut Case<'_>) {
    let facts = case.facts;
    for (step, _, task) in case.log.tasks().into_iter().filter(|_| !case.log.is_observed()) {
        let edges = &facts.topology.vertices[task.node].edges;
        let mut gotos = task.behaviour.choices.iter().take(1).flatten().filter(|it| !it.is_assumed);
        let elsewhere = gotos.find_map(|goto| match goto.nodes.iter().find(|it| !edges.contains(it)) {
            Some(&other) => Some(facts.node_name(other)),
            None => goto.ends.then_some("END"),
        });
        let (Some(&edge), Some(by_goto)) = (edges.iter().find(|&&it| !only_looks_on(facts, task, it)), elsewhere)
        else {
            continue;
        };
        let (name, by_edge, at) = (case.node_of(task), facts.node_name(edge), case.edge(task.node, edge));
        let message = format!(
            "`{name}` returns a Command with goto `{by_goto}`, and also has a static edge to `{by_edge}`, so both targets run"
        );
        let finding = Finding::new(&PAGE, name, at, message)
            .with_node(name, at)
            .with_fact("edge", format!("`{name}` to `{by_edge}`"));
        case.report(&case.log.steps[step], finding);
    }
}

/// A node that writes nothing and leads nowhere, such as a log, is meant to run on every path unless a `goto` names it.
fn only_looks_on(facts: &Facts, task: &Task, target: usize) -> bool {
    let is_chosen = task.behaviour.choices.iter().flatten().any(|it| it.nodes.contains(&target));
    !is_chosen && facts.nodes[target].writes.is_empty() && facts.successors(target).is_empty()
}
