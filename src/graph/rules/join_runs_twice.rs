//! A node that runs beside another which is bound to trigger it again, by a different edge.

use std::collections::HashMap;

use super::case::Case;
use crate::graph::facts::{Facts, reachable};
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::JoinRunsTwice,
    severity: Severity::Warning,
    when: "Branches of unequal length trigger one node in two steps. A branch may hold a loop, or come from a second \
        router of one node.",
    consequence: "The node runs twice, the first time on half the results.",
    fix: "Join with a list, as in `add_edge([a, b], node)`, or add the node with `defer=True`.",
    other_fixes: &[],
    exempt: "Loops, branches that exclude each other, and a node that waits until the state shows that all have arrived.",
    example: r#"
 class State(TypedDict):
     total: int

 builder = StateGraph(State)
 for name in ["labour", "parts", "freight", "invoice"]:
     builder.add_node(name, lambda state: {})
 builder.add_edge(START, "labour").add_edge(START, "parts").add_edge("parts", "freight")
-builder.add_edge("labour", "invoice").add_edge("freight", "invoice")
+builder.add_edge(["labour", "freight"], "invoice")
 graph = builder.compile()"#,
};

pub(super) fn trigger(case: &mut Case<'_>) {
    let (mut bound_for, mut findings) = (HashMap::new(), HashMap::new());
    for step in &case.log.steps {
        for task in step.tasks.iter().filter(|task| task.send.is_none()) {
            for sibling in step.tasks.iter().filter(|sibling| sibling.node != task.node) {
                let bound = bound_for.entry(task.node).or_insert_with(|| bound_to_reach(case.facts, task.node));
                if !bound[sibling.node] {
                    continue;
                }
                let pair = (task.node, sibling.node);
                if let Some(finding) = findings.entry(pair).or_insert_with(|| second_run(case, pair.0, pair.1)) {
                    case.report(step, finding.clone());
                }
            }
        }
    }
}

/// For each node, whether no run goes from it to the graph's end without `target`.
fn bound_to_reach(facts: &Facts, target: usize) -> Vec<bool> {
    let mut is_bound = vec![true; facts.nodes.len()];
    loop {
        let can_end = |&node: &usize| {
            let mut choices = facts.nodes[node].choices.iter().filter(|options| !options.is_empty());
            facts.topology.vertices[node].edges.iter().all(|&next| !is_bound[next])
                && choices.all(|options| options.iter().any(|it| it.targets().all(|next| !is_bound[next])))
        };
        let freed: Vec<usize> =
            (0..is_bound.len()).filter(|&node| node != target && is_bound[node]).filter(can_end).collect();
        if freed.is_empty() {
            return is_bound;
        }
        freed.into_iter().for_each(|node| is_bound[node] = false);
    }
}

fn second_run(case: &Case<'_>, node: usize, sibling: usize) -> Option<Finding> {
    let facts = case.facts;
    let mut branch = reachable(sibling, |from| if from == node { Vec::new() } else { facts.successors(from) });
    branch.insert(sibling);
    branch.remove(&node);
    // If the node leads back to its sibling, the two are parts of one loop.
    if reachable(node, |from| facts.sure_successors(from)).contains(&sibling) || case.is_a_gate(node) {
        return None;
    }
    let sources = || case.predecessors.of(node).iter().copied().filter(|&source| source != node);
    let [name, beside] = [node, sibling].map(|it| facts.node_name(it));
    let (late, message) = match sources().find(|&it| branch.contains(&it) && forks_apart(case, it, node, sibling)) {
        Some(fork) => {
            let source = facts.node_name(fork);
            (
                fork,
                format!(
                    "`{name}` runs twice: two edges or routers leave `{source}`, so it also runs beside `{beside}`"
                ),
            )
        }
        None => {
            // One that triggers both starts a new round of a loop.
            let starts_both = |source: usize| {
                facts.nodes[source]
                    .choices
                    .iter()
                    .flatten()
                    .any(|it| it.nodes.contains(&node) && it.nodes.contains(&sibling))
                    || [node, sibling].iter().all(|it| facts.topology.vertices[source].edges.contains(it))
            };
            let late = sources().find(|&source| branch.contains(&source) && !starts_both(source))?;
            let early = sources().find(|source| !branch.contains(source))?;
            let [first, second] = [early, late].map(|it| facts.node_name(it));
            (
                late,
                format!(
                    "`{name}` runs twice: once after `{first}`, and again after `{second}`, whose branch is longer"
                ),
            )
        }
    };
    let second = facts.node_name(late);
    let finding = Finding::new(&PAGE, name, case.edge(late, node), message)
        .with_node(name, case.location_of(node))
        .with_node(second, case.location_of(late))
        .with_span(beside, case.location_of(sibling))
        .with_fact("first run", format!("in the same step as `{beside}`"))
        .with_fact("second run", format!("after `{second}`"));
    Some(finding)
}

/// Whether a choice of `source` leads to `sibling` without `node`, which an edge or another choice triggers anyway.
fn forks_apart(case: &Case<'_>, source: usize, node: usize, sibling: usize) -> bool {
    let mut moves = case.facts.nodes[source].choices.iter().flatten();
    moves.any(|it| it.nodes.contains(&sibling) && !it.nodes.contains(&node))
        && case.facts.sure_successors(source).contains(&node)
}
