//! A node that runs beside the one whose result it needs.

use std::collections::HashSet;

use super::case::Case;
use crate::graph::behaviour::{Doer, Read, Write};
use crate::graph::log::Task;
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::NodeMissesWrite,
    severity: Severity::Warning,
    when: "A node reads a key that a sibling writes in the same step, and that no node before it writes.",
    consequence: "Tasks of a step all see the state from before it, so the node never gets that value.",
    fix: "Run the reader after the writer, with an edge or a join from it.",
    other_fixes: &[],
    exempt: "A key that the reader also writes or the writer also reads, and one that the graph's input schema \
        names or an earlier turn may have left.",
    example: r#"
 class State(TypedDict):
     tide: str
     plan: str

 builder = StateGraph(State)
 builder.add_node("measure", lambda state: {"tide": "low"}).add_edge(START, "measure")
 builder.add_node("advise", lambda state: {"plan": f"Sail at {state.get('tide')} tide."})
-builder.add_edge(START, "advise")
+builder.add_edge("measure", "advise")
 graph = builder.compile()"#,
};

/// A run takes one route, so it cannot show that no earlier node writes the key.
pub(super) fn trigger(case: &mut Case<'_>) {
    if case.log.is_observed() || case.facts.has_unknown_routes() {
        return;
    }
    let mut judged = HashSet::new();
    for step in case.log.steps.iter().filter(|step| step.tasks.len() > 1) {
        let writers = step.writers();
        for task in &step.tasks {
            for read in task.behaviour.reads.iter().flatten().filter(|it| it.by == Doer::Node) {
                let siblings = writers.get(read.key.as_str()).into_iter().flatten().map(|&other| &step.tasks[other]);
                let Some((sibling, write)) = siblings.filter_map(|it| Some((it, made_by(it, read)?))).next() else {
                    continue;
                };
                if judged.insert((task.node, &read.key)) && !may_be_there(case, task, &read.key) {
                    case.report(step, finding(case, (task, read), (sibling, write)));
                }
            }
        }
    }
}

/// A writer that reads the key too only revises what the caller gave.
fn made_by<'a>(task: &'a Task, read: &'a Read) -> Option<&'a Write> {
    let revises_it = task.behaviour.reads.iter().flatten().any(|it| it.key == read.key);
    task.behaviour.writes_to(&read.key).find(|it| !revises_it && it.is_news() && !it.value.is_blank())
}

fn may_be_there(case: &Case<'_>, task: &Task, key: &str) -> bool {
    let (facts, mut earlier) = (case.facts, case.predecessors.ancestors(task.node));
    earlier.insert(task.node);
    !facts.channels.contains_key(key)
        || facts.is_supplied(key)
        || earlier.iter().any(|&node| facts.is_hidden(node))
        || facts.writes_by(earlier, key).any(|(_, write)| !write.value.is_blank())
}

fn finding(case: &Case<'_>, (task, read): (&Task, &Read), (sibling, write): (&Task, &Write)) -> Finding {
    let (key, name, other) = (&read.key, case.node_of(task), case.node_of(sibling));
    let message = format!("`{name}` reads `{key}`, but runs in the same step as `{other}`, which writes it");
    Finding::about_key(&PAGE, key, &read.location, message)
        .with_node(name, &read.location)
        .with_node(other, &write.location)
        .with_fact(other, format!("writes it at {}", write.location))
}
