//! The loops of a graph: those that its source allows, and the one that a run never left.

use std::collections::BTreeSet;

use super::case::Case;
use crate::graph::behaviour::Move;
use crate::graph::facts::{Facts, reachable};
use crate::graph::log::{Step, Stop};

/// A run is in a loop once it has made the same round this often.
const ROUNDS: usize = 3;

/// A choice that can lead back to its own node.
pub(super) struct Loop<'a> {
    pub step: &'a Step,
    pub node: usize,
    pub stay: &'a Move,
    /// How many moves of its choice come back.
    pub stays: usize,
    /// The moves of the same choice that never come back.
    pub exits: Vec<&'a Move>,
    pub members: BTreeSet<usize>,
    /// The members, and all that may run beside them.
    pub running: BTreeSet<usize>,
}

impl Loop<'_> {
    /// Whether no round, and no inner loop, avoids `member`.
    pub fn always_passes(&self, facts: &Facts, member: usize) -> bool {
        let next = |from: usize| {
            facts.successors(from).into_iter().filter(move |it| *it != member && self.members.contains(it))
        };
        self.members.iter().all(|&node| node == member || !reachable(node, next).contains(&node))
    }
}

pub(super) fn possible<'a>(case: &Case<'a>) -> Vec<Loop<'a>> {
    let facts = case.facts;
    let has_unknown_routes = facts.has_unknown_routes();
    let mut found = Vec::new();
    for (step, _, task) in case.log.tasks() {
        let (node, before) = (task.node, case.predecessors.ancestors(task.node));
        for options in task.behaviour.choices.iter().filter(|_| before.contains(&node)) {
            let (stays, exits): (Vec<&Move>, Vec<&Move>) =
                options.iter().partition(|it| it.targets().any(|next| before.contains(&next)));
            for &stay in stays.iter().filter(|_| !exits.is_empty()) {
                let next = |from| if from == node { stay.targets().collect() } else { facts.successors(from) };
                let members = &reachable(node, next) & &before;
                let steps = case
                    .log
                    .steps
                    .iter()
                    .filter(|it| has_unknown_routes || it.tasks.iter().any(|task| members.contains(&task.node)));
                let running = steps.flat_map(|it| &it.tasks).map(|it| it.node).collect();
                found.push(Loop {
                    step: &case.log.steps[step],
                    node,
                    stay,
                    stays: stays.len(),
                    exits: exits.clone(),
                    members,
                    running,
                });
            }
        }
    }
    found
}

/// The steps that a run was repeating, write for write, when it was stopped.
pub(super) fn last_round<'a>(case: &Case<'a>) -> Option<&'a [Step]> {
    let (Some(Stop::OutOfSteps(_)), steps) = (&case.log.stop, &case.log.steps) else { return None };
    let outline = |step: &'a Step| {
        let writes = step.tasks.iter().flat_map(|task| &task.behaviour.writes).map(|it| (&it.key, &it.value));
        (step.tasks.iter().map(|task| task.node).collect::<Vec<_>>(), writes.collect::<Vec<_>>())
    };
    let outlines: Vec<_> = steps.iter().rev().map(outline).collect();
    let repeats = |&length: &usize| (length..length * ROUNDS).all(|index| outlines[index] == outlines[index - length]);
    (1..=steps.len() / ROUNDS).find(repeats).map(|length| &steps[steps.len() - length..])
}
