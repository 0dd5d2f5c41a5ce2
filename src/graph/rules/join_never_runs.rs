//! A join that waits for a branch which was never started.

use std::collections::BTreeSet;

use super::case::Case;
use crate::graph::behaviour::Move;
use crate::graph::facts::{Facts, reachable};
use crate::graph::log::{LogKind, Step};
use crate::graph::topology::{ENTRY, Join};
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::JoinNeverRuns,
    severity: Severity::Warning,
    when: "A join of the form `add_edge([a, b], node)` waits for a branch that a router skipped.",
    consequence: "The run ends without the node and all that follows it, and LangGraph raises nothing.",
    fix: "Give the node a plain edge from each branch and add it with `defer=True`, or route to every branch.",
    other_fixes: &[],
    exempt: "A route that skips all the branches, or that reaches the node by another edge.",
    example: r#"
 class State(TypedDict):
     is_gift: bool

 builder = StateGraph(State)
 builder.add_node("pack", lambda state: {}).add_node("wrap", lambda state: {})
 builder.add_conditional_edges(START, lambda state: ["pack", "wrap"] if state.get("is_gift") else ["pack"])
-builder.add_node("ship", lambda state: {}).add_edge(["pack", "wrap"], "ship")
+builder.add_node("ship", lambda state: {}, defer=True).add_edge("pack", "ship").add_edge("wrap", "ship")
 graph = builder.compile()"#,
};

pub(super) fn trigger(case: &mut Case<'_>) {
    for join in &case.facts.topology.joins {
        let skipped = match case.log.kind {
            LogKind::Possible => on_some_route(case, join),
            LogKind::Run => in_a_turn(case, join),
            // A thread may only be paused.
            LogKind::Stored => None,
        };
        if let Some((step, arrived, missing)) = skipped {
            case.report(step, finding(case, join, arrived, missing));
        }
    }
}

/// A step, a source of the join that arrives, and one that does not.
type Skipped<'a> = Option<(&'a Step, usize, usize)>;

fn in_a_turn<'a>(case: &Case<'a>, join: &Join) -> Skipped<'a> {
    let mut turns: Vec<&[Step]> =
        case.log.steps.chunk_by(|_, next| next.tasks.iter().all(|it| it.node != ENTRY)).collect();
    if case.log.stop.is_some() {
        turns.pop();
    }
    turns.into_iter().find_map(|steps| {
        let has = |step: &Step, node: usize| step.tasks.iter().any(|task| task.node == node);
        let last_run = steps.iter().rposition(|step| has(step, join.target));
        let since = &steps[last_run.map_or(0, |it| it + 1)..];
        let has_run = |node: usize| since.iter().any(|step| has(step, node));
        // After the join has run, a source may come again for the sake of its other edges.
        let counts = |source: usize| last_run.is_none() || case.facts.successors(source) == [join.target];
        let arrived = join.sources.iter().copied().find(|&source| has_run(source) && counts(source))?;
        let missing = join.sources.iter().copied().find(|&source| !has_run(source))?;
        Some((steps.last()?, arrived, missing))
    })
}

fn on_some_route<'a>(case: &Case<'a>, join: &Join) -> Skipped<'a> {
    let facts = case.facts;
    if facts.has_unknown_routes() {
        return None;
    }
    for (step, _, task) in case.log.tasks() {
        for (choice, options) in task.behaviour.choices.iter().enumerate() {
            for option in options.iter().filter(|it| options.len() > 1 && !it.is_assumed) {
                if let Some((arrived, missing)) = if_always_taken(facts, join, (task.node, choice), option) {
                    return Some((&case.log.steps[step], arrived, missing));
                }
            }
        }
    }
    None
}

/// If one choice always made the move `option`: a source that would surely arrive, and one that could not.
fn if_always_taken(
    facts: &Facts,
    join: &Join,
    (node, choice): (usize, usize),
    option: &Move,
) -> Option<(usize, usize)> {
    let mut fixed = facts.clone();
    fixed.node_mut(node).choices[choice] = vec![option.clone()];
    // The join is left out, so its target is only reached if there is another way.
    fixed.topology.joins.retain(|it| (&it.sources, it.target) != (&join.sources, join.target));
    let possible = reachable(ENTRY, |from| fixed.successors(from));
    let missing = join.sources.iter().copied().find(|it| !possible.contains(it))?;
    let sure: BTreeSet<usize> =
        [ENTRY, node].into_iter().flat_map(|it| reachable(it, |from| fixed.sure_successors(from))).collect();
    let arrived = join.sources.iter().copied().find(|it| *it == node || sure.contains(it))?;
    // In a loop, the choice is made again and may then go the other way.
    let is_made_again = reachable(node, |from| fixed.successors(from)).contains(&node);
    let is_reached = node == ENTRY || possible.contains(&node);
    (is_reached && !is_made_again && !possible.contains(&join.target)).then_some((arrived, missing))
}

fn finding(case: &Case<'_>, join: &Join, arrived: usize, missing: usize) -> Finding {
    let [name, there, absent] = [join.target, arrived, missing].map(|it| case.facts.node_name(it));
    let message =
        format!("`{name}` never runs on a route that has `{there}` and skips `{absent}`, since it waits for both");
    let sources: Vec<&str> = join.sources.iter().map(|&it| case.facts.node_name(it)).collect();
    let at = case.edge(missing, join.target);
    Finding::new(&PAGE, name, at, message)
        .with_node(name, at)
        .with_fact("it waits for", sources.join(", "))
        .with_fact("skipped", absent)
}
