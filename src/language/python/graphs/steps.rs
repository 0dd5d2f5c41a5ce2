//! Which tasks can share a step, found by following every route.

use std::collections::{BTreeSet, HashSet, VecDeque};

use super::outline::{Move, Outline};
use super::values::Condition;
use crate::graph::topology::{ENTRY, Frontier};

const MAX_STATES: usize = 4_000;
const MAX_CHOICES_PER_STEP: usize = 256;
/// Two tasks of one node are enough to show any clash between them.
const MAX_SENDS_PER_NODE: usize = 2;

/// The nodes that edges trigger, and the targets of `Send`s.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Step {
    pub nodes: Vec<usize>,
    pub sends: Vec<usize>,
}

impl Step {
    pub fn tasks(&self) -> impl Iterator<Item = usize> {
        self.nodes.iter().chain(&self.sends).copied()
    }
}

impl Outline<'_> {
    /// Every step that some route reaches, and whether the search got to the end.
    pub fn steps(&self) -> (BTreeSet<Step>, bool) {
        let first = (Step { nodes: vec![ENTRY], sends: Vec::new() }, self.topology.frontier());
        let mut seen: HashSet<(Step, Frontier)> = HashSet::from([first.clone()]);
        let (mut pending, mut is_complete) = (VecDeque::from([first]), true);
        while let Some((step, mut frontier)) = pending.pop_front() {
            step.tasks().for_each(|node| frontier.leave(&self.topology, node));
            let mut combinations = vec![Move::default()];
            for options in step.tasks().flat_map(|node| &self.nodes[node].choices).filter(|options| !options.is_empty())
            {
                combinations = combinations
                    .iter()
                    .flat_map(|chosen| options.iter().filter_map(|option| chosen.and(option)))
                    .collect();
                is_complete &= combinations.len() <= MAX_CHOICES_PER_STEP;
                combinations.truncate(MAX_CHOICES_PER_STEP);
            }
            for Move { nodes: triggered, mut sends, .. } in combinations {
                sends.sort_unstable();
                let sends: Vec<usize> = sends
                    .chunk_by(|a, b| a == b)
                    .flat_map(|same| same.iter().take(MAX_SENDS_PER_NODE).copied())
                    .collect();
                let mut next = frontier.clone();
                triggered.into_iter().for_each(|node| next.trigger(node));
                let nodes = next.advance(&self.topology).collect();
                let state = (Step { nodes, sends }, next);
                is_complete &= seen.len() < MAX_STATES;
                if seen.len() < MAX_STATES && seen.insert(state.clone()) {
                    pending.push_back(state);
                }
            }
        }
        (seen.into_iter().map(|(step, _)| step).collect(), is_complete)
    }

    /// The nodes that `node` may trigger. With `for_sure`, only those that it always does.
    pub fn successors(&self, node: usize, for_sure: bool) -> Vec<usize> {
        let joined =
            self.topology.joins.iter().filter(|join| !for_sure && join.sources.contains(&node)).map(|join| join.target);
        let moves = self.nodes[node].choices.iter().filter(|options| !for_sure || options.len() == 1).flatten();
        let routed = moves.flat_map(|it| it.nodes.iter().chain(&it.sends));
        self.topology.vertices[node].edges.iter().chain(routed).copied().chain(joined).collect()
    }

    /// Whether `source` can trigger `node` on a state that meets `conditions`.
    pub fn can_lead(&self, source: usize, node: usize, conditions: &[Condition]) -> bool {
        let mut moves = self.nodes[source].choices.iter().flatten().filter(|it| it.nodes.contains(&node));
        self.topology.vertices[source].edges.contains(&node)
            || self.topology.joins.iter().any(|join| join.target == node)
            || moves.any(|it| Condition::are_compatible(&it.conditions, conditions))
    }

    /// For each node, those that may trigger it.
    pub fn predecessors(&self) -> Vec<BTreeSet<usize>> {
        let mut all = vec![BTreeSet::new(); self.nodes.len()];
        for node in 0..self.nodes.len() {
            self.successors(node, false).into_iter().for_each(|next| all[next].extend([node]));
        }
        all
    }

    /// All that can follow `from`, without going on through any of `avoided`.
    pub fn reachable(&self, from: usize, for_sure: bool, avoided: &[usize]) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![from]);
        while let Some(node) = pending.pop() {
            pending.extend(
                self.successors(node, for_sure)
                    .into_iter()
                    .filter(|next| found.insert(*next) && !avoided.contains(next)),
            );
        }
        found
    }
}

impl Move {
    /// Both moves at once, unless their conditions exclude each other.
    fn and(&self, other: &Move) -> Option<Move> {
        Condition::are_compatible(&self.conditions, &other.conditions).then(|| Move {
            nodes: [&self.nodes[..], &other.nodes].concat(),
            sends: [&self.sends[..], &other.sends].concat(),
            conditions: [&self.conditions[..], &other.conditions].concat(),
        })
    }
}
