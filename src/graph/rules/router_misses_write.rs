//! A router that decides before a sibling's write is visible.

use super::case::Case;
use crate::graph::behaviour::{Read, Write};
use crate::graph::log::Task;
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::RouterMissesWrite,
    severity: Severity::Warning,
    when: "A router reads a key that a sibling writes in the same step.",
    consequence: "The router sees the state from before the step, plus its own node's writes, so it decides on a \
        stale value.",
    fix: "Put the router after a node that joins the branches.",
    other_fixes: &[],
    exempt: "A router that reads the last item of what its own node has just written, and one that idles until the sibling has run.",
    example: r#"
 class State(TypedDict):
     frost: bool

 builder = StateGraph(State)
 builder.add_node("forecast", lambda state: {"frost": True}).add_edge(START, "forecast")
-builder.add_node("water", lambda state: {}).add_edge(START, "water")
+builder.add_node("water", lambda state: {}).add_edge("forecast", "water")
 builder.add_node("cover", lambda state: {})
 builder.add_conditional_edges("water", lambda state: "cover" if state.get("frost") else END)
 graph = builder.compile()"#,
};

pub(super) fn trigger(case: &mut Case<'_>) {
    for step in case.log.steps.iter().filter(|step| step.tasks.len() > 1) {
        if step.tasks.iter().all(|task| task.behaviour.router_reads.is_empty()) {
            continue;
        }
        let writers = step.writers();
        for task in &step.tasks {
            for read in task.behaviour.router_reads.iter().filter(|read| case.facts.channels.contains_key(&read.key)) {
                if read.is_of_last_item && task.behaviour.writes_to(&read.key).any(Write::is_news) {
                    continue;
                }
                let all = writers.get(read.key.as_str()).into_iter().flatten().map(|&other| &step.tasks[other]);
                let missed = all.filter(|other| other.identity() != task.identity()).find_map(|sibling| {
                    let write = sibling.behaviour.writes_to(&read.key).find(|it| it.is_news() && overlaps(it, read))?;
                    (!waits_for(case, task, sibling)).then_some((sibling, write))
                });
                if let Some((sibling, write)) = missed {
                    case.report(step, finding(case, (task, read), (sibling, write)));
                }
            }
        }
    }
}

/// A gate idles now, and the sibling starts it again.
fn waits_for(case: &Case<'_>, task: &Task, sibling: &Task) -> bool {
    case.is_a_gate(task.node) && case.source_predecessors().ancestors(task.node).contains(&sibling.node)
}

fn overlaps(write: &Write, read: &Read) -> bool {
    write.members.is_empty() || read.members.is_empty() || write.members.iter().any(|it| read.members.contains(it))
}

fn finding(case: &Case<'_>, (task, read): (&Task, &Read), (sibling, write): (&Task, &Write)) -> Finding {
    let (key, name, other) = (&read.key, task.name(case.facts), sibling.name(case.facts));
    let message =
        format!("the router after `{name}` reads `{key}`, but cannot see what `{other}` writes there in the same step");
    Finding::about_key(&PAGE, key, &read.location, message)
        .with_node(case.node_of(task), &read.location)
        .with_node(case.node_of(sibling), &write.location)
        .with_fact(format!("router of {name}"), format!("reads it at {}", read.location))
        .with_fact(other, format!("writes it at {}", write.location))
}
