//! A node that runs beside another which is bound to trigger it again, by a different edge.

use super::case::Case;
use crate::graph::facts::reachable;
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::JoinRunsTwice,
    severity: Severity::Warning,
    when: "Branches of unequal length trigger one node in two steps.",
    consequence: "The node runs twice, the first time on half the results.",
    fix: "Join with a list, as in `add_edge([a, b], node)`, or add the node with `defer=True`.",
    other_fixes: &[],
    exempt: "Loops, and branches that exclude each other.",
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
    for step in &case.log.steps {
        for task in &step.tasks {
            let sources = case.predecessors.of(task.node).iter().filter(|&&source| source != task.node);
            if task.send.is_some() || sources.count() < 2 {
                continue;
            }
            for sibling in step.tasks.iter().filter(|sibling| sibling.node != task.node) {
                if let Some(finding) = second_run(case, task.node, sibling.node) {
                    case.report(step, finding);
                }
            }
        }
    }
}

fn second_run(case: &Case<'_>, node: usize, sibling: usize) -> Option<Finding> {
    let facts = case.facts;
    let mut branch = reachable(sibling, |from| if from == node { Vec::new() } else { facts.sure_successors(from) });
    branch.insert(sibling);
    let sources = || case.predecessors.of(node).iter().copied().filter(|&source| source != node);
    let late = sources().find(|source| branch.contains(source) && facts.sure_successors(*source).contains(&node))?;
    let early = sources().find(|source| !branch.contains(source))?;
    // If the node leads back to its sibling, the two are parts of one loop.
    if reachable(node, |from| facts.sure_successors(from)).contains(&sibling) {
        return None;
    }

    let [name, first, second, beside] = [node, early, late, sibling].map(|it| facts.node_name(it));
    let message =
        format!("`{name}` runs twice: once after `{first}`, and again after `{second}`, whose branch is longer");
    let finding = Finding::new(&PAGE, name, case.location_of(node), message)
        .with_node(name, case.location_of(node))
        .with_node(second, case.location_of(late))
        .with_fact("first run", format!("in the same step as `{beside}`"))
        .with_fact("second run", format!("after `{second}`"));
    Some(finding)
}
