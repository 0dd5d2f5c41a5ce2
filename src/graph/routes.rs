//! Which tasks can share a step, found by following every route that the source shows.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::sync::Arc;

use super::behaviour::{Behaviour, Move};
use super::condition::{Condition, Test};
use super::facts::{ChannelKind, Facts};
use super::log::{LogKind, RunLog, Step, Task};
use super::topology::{ENTRY, Frontier, Topology};

/// Routers multiply, so the search gives up beyond these.
const MAX_STATES: usize = 4_000;
const MAX_CHOICES_PER_STEP: usize = 256;
const MAX_SETTLED_TESTS: usize = 8;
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

/// The pairs of nodes that can share a step, the lesser first. A node that is sent to twice is paired with itself.
pub(super) fn meetings(facts: &Facts) -> HashSet<[usize; 2]> {
    let mut pairs = HashSet::new();
    for due in search(facts).0 {
        let nodes: Vec<usize> = due.all().collect();
        for (position, &one) in nodes.iter().enumerate() {
            pairs.extend(nodes[..position].iter().map(|&other| [one.min(other), one.max(other)]));
        }
    }
    pairs
}

/// What is due, what is half triggered, and what the route has taken to be true, by position among the settled tests.
type State = (Due, Frontier, BTreeSet<usize>);

fn search(facts: &Facts) -> (BTreeSet<Due>, bool) {
    let (topology, settled) = (with_gates_waiting(facts), settled_tests(facts));
    let first = (Due { nodes: vec![ENTRY], sends: Vec::new() }, topology.frontier(), BTreeSet::new());
    let mut seen: HashSet<State> = HashSet::from([first.clone()]);
    let mut pending = VecDeque::from([first]);
    let mut is_complete = true;
    while let Some((due, mut frontier, taken)) = pending.pop_front() {
        due.all().for_each(|node| frontier.leave(&topology, node));
        let (combinations, are_all) =
            combined_moves(facts, &due, taken.iter().map(|&it| settled[it].clone()).collect());
        is_complete &= are_all;
        for combination in combinations {
            if seen.len() >= MAX_STATES {
                is_complete = false;
                break;
            }
            let taken = (0..settled.len()).filter(|&it| combination.conditions.contains(settled[it])).collect();
            let (due, frontier) = after(&topology, frontier.clone(), combination);
            let state = (due, frontier, taken);
            if seen.insert(state.clone()) {
                pending.push_back(state);
            }
        }
    }
    (seen.into_iter().map(|(due, ..)| due).collect(), is_complete)
}

/// A gate lets the run go on once, as a deferred node does.
fn with_gates_waiting(facts: &Facts) -> Topology {
    let (mut topology, predecessors) = (facts.topology.clone(), facts.predecessors());
    for (node, vertex) in topology.vertices.iter_mut().enumerate() {
        vertex.deferred |= !facts.successors(node).is_empty() && facts.is_a_gate(node, &predecessors);
    }
    topology
}

/// The tests of keys that no node writes and several choices look at. They come out the same all through a run.
fn settled_tests(facts: &Facts) -> Vec<&Condition> {
    let choices: Vec<Vec<&Condition>> = facts
        .nodes
        .iter()
        .flat_map(|node| &node.choices)
        .map(|options| options.iter().flat_map(|it| &it.conditions).collect())
        .collect();
    let is_settled = |key: &str| {
        facts.writes_by((0..facts.nodes.len()).collect(), key).next().is_none()
            && facts.is_kind(key, ChannelKind::Plain)
            && (0..facts.nodes.len())
                .all(|node| !facts.is_hidden(node) && facts.nodes[node].changes.iter().all(|it| it.key != key))
            && choices.iter().filter(|tests| tests.iter().any(|it| it.key == key)).count() > 1
    };
    let mut settled = Vec::new();
    for &condition in choices.iter().flatten() {
        let has_own_bound = matches!(condition.test, Test::Below { bound: Some(_), .. });
        if settled.len() < MAX_SETTLED_TESTS
            && !settled.contains(&condition)
            && !has_own_bound
            && is_settled(&condition.key)
        {
            settled.push(condition);
        }
    }
    settled
}

/// Each way in which the tasks of a step can choose together, and whether those are all.
fn combined_moves(facts: &Facts, due: &Due, conditions: Vec<Condition>) -> (Vec<Move>, bool) {
    let mut combinations = vec![Move { conditions, ..Move::default() }];
    let mut are_all = true;
    for options in due.all().flat_map(|node| &facts.nodes[node].choices).filter(|options| !options.is_empty()) {
        combinations =
            combinations.iter().flat_map(|chosen| options.iter().filter_map(|option| chosen.and(option))).collect();
        are_all &= combinations.len() <= MAX_CHOICES_PER_STEP;
        combinations.truncate(MAX_CHOICES_PER_STEP);
    }
    (combinations, are_all)
}

fn after(topology: &Topology, mut frontier: Frontier, Move { nodes, mut sends, .. }: Move) -> (Due, Frontier) {
    sends.sort_unstable();
    let per_node = sends.chunk_by(|a, b| a == b);
    let sends = per_node.flat_map(|same| same.iter().take(MAX_SENDS_PER_NODE).copied()).collect();
    nodes.into_iter().for_each(|node| frontier.trigger(node));
    let nodes = frontier.advance(topology).collect();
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
