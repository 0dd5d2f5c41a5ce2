//! Which tasks can share a step, found by following every route that the source shows.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::sync::Arc;

use super::behaviour::{Behaviour, Move};
use super::facts::Facts;
use super::log::{LogKind, RunLog, Step, Task};
use super::topology::{ENTRY, Frontier};

/// Routers multiply, so the search gives up beyond these.
const MAX_STATES: usize = 4_000;
const MAX_CHOICES_PER_STEP: usize = 256;
/// Two tasks of one node are enough to show any clash between them.
const MAX_SENDS_PER_NODE: usize = 2;

pub(super) struct Routes {
    /// A node that no known route reaches has a step to itself, since it may still run.
    pub log: RunLog,
    pub unreached: Vec<usize>,
    /// Whether the search got to the end.
    pub is_complete: bool,
}

/// The nodes that edges trigger, and the targets of `Send`s.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Due {
    nodes: Vec<usize>,
    sends: Vec<usize>,
}

impl Due {
    fn all(&self) -> impl Iterator<Item = usize> {
        self.nodes.iter().chain(&self.sends).copied()
    }
}

pub(super) fn follow(facts: &Facts) -> Routes {
    let (reached, is_complete) = search(facts);
    let running: HashSet<usize> = reached.iter().flat_map(Due::all).collect();
    let unreached: Vec<usize> = (0..facts.nodes.len()).filter(|node| !running.contains(node)).collect();
    let alone = unreached.iter().map(|&node| Due { nodes: vec![node], sends: Vec::new() });

    let when_sent: Vec<_> = facts.nodes.iter().map(|node| Arc::new(node.when_sent())).collect();
    let step = |Due { nodes, sends }| {
        let triggered = nodes.into_iter().map(|node| Task { node, send: None, behaviour: facts.nodes[node].clone() });
        let sent = sends.into_iter().enumerate();
        let sent = sent.map(|(index, node)| Task { node, send: Some(index), behaviour: when_sent[node].clone() });
        Step { tasks: triggered.chain(sent).collect(), ..Step::default() }
    };
    let log = RunLog::new(LogKind::Possible, reached.into_iter().chain(alone).map(step).collect());
    Routes { log, unreached, is_complete }
}

fn search(facts: &Facts) -> (BTreeSet<Due>, bool) {
    let first = (Due { nodes: vec![ENTRY], sends: Vec::new() }, facts.topology.frontier());
    let mut seen: HashSet<(Due, Frontier)> = HashSet::from([first.clone()]);
    let mut pending = VecDeque::from([first]);
    let mut is_complete = true;
    while let Some((due, mut frontier)) = pending.pop_front() {
        due.all().for_each(|node| frontier.leave(&facts.topology, node));
        let (combinations, are_all) = combined_moves(facts, &due);
        is_complete &= are_all;
        for combination in combinations {
            if seen.len() >= MAX_STATES {
                is_complete = false;
                break;
            }
            let state = after(facts, frontier.clone(), combination);
            if seen.insert(state.clone()) {
                pending.push_back(state);
            }
        }
    }
    (seen.into_iter().map(|(due, _)| due).collect(), is_complete)
}

/// Each way in which the tasks of a step can choose together, and whether those are all.
fn combined_moves(facts: &Facts, due: &Due) -> (Vec<Move>, bool) {
    let mut combinations = vec![Move::default()];
    let mut are_all = true;
    for options in due.all().flat_map(|node| &facts.nodes[node].choices).filter(|options| !options.is_empty()) {
        combinations =
            combinations.iter().flat_map(|chosen| options.iter().filter_map(|option| chosen.and(option))).collect();
        are_all &= combinations.len() <= MAX_CHOICES_PER_STEP;
        combinations.truncate(MAX_CHOICES_PER_STEP);
    }
    (combinations, are_all)
}

fn after(facts: &Facts, mut frontier: Frontier, Move { nodes, mut sends, .. }: Move) -> (Due, Frontier) {
    sends.sort_unstable();
    let per_node = sends.chunk_by(|a, b| a == b);
    let sends = per_node.flat_map(|same| same.iter().take(MAX_SENDS_PER_NODE).copied()).collect();
    nodes.into_iter().for_each(|node| frontier.trigger(node));
    let nodes = frontier.advance(&facts.topology).collect();
    (Due { nodes, sends }, frontier)
}

/// Gives each node all that its tasks were seen to do, since a built graph does not show that.
pub(super) fn learn(facts: &mut Facts, log: &RunLog) {
    let mut seen: Vec<Vec<&Behaviour>> = vec![Vec::new(); facts.nodes.len()];
    for (.., task) in log.tasks() {
        seen[task.node].push(&task.behaviour);
    }
    for (node, tasks) in seen.iter().enumerate() {
        *facts.node_mut(node) = Behaviour::of_all(tasks);
    }
}
