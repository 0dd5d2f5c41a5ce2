//! Connects a generated graph's nodes with edges, joins, routers and gotos.
//!
//! Edges lead forward in the list of nodes, apart from a router's loop, so the number of tasks stays small.

use std::ops::RangeInclusive;

use rand::RngExt;
use rand::seq::IteratorRandom;

use super::dice::Dice;
use super::spec::{RouterSpec, Spec, Target};
use crate::graph::engine::START;
use crate::reducer::generate::Random;

// The odds of each feature. Most nodes have plain edges, and many follow START, so that they run side by side.
const FOLLOWS_START_ONE_IN: u32 = 2;
/// The sides of the die that decides what leads to a node: one for a join, one for two edges, the rest for one edge.
const ENTRY_SIDES: u32 = 8;
const ROUTER_ONE_IN: u32 = 3;
const SECOND_ROUTER_ONE_IN: u32 = 6;
const LOOP_ONE_IN: u32 = 5;
const SENDER_ONE_IN: u32 = 3;
const MANY_SENDS_ONE_IN: u32 = 25;
const GOTO_ONE_IN: u32 = 10;

// Each of these multiplies the tasks of a step, whose orders have to be explored.
const MAX_SENDERS: i32 = 2;
const MAX_BRANCHES: u32 = 3;
const MAX_NODES_PER_BRANCH: usize = 2;
const USUAL_SENDS: RangeInclusive<i64> = 1..=3;
/// Past ten, the order of indexes differs from the order of their digits.
const MANY_SENDS: i64 = 12;

const MIN_JOIN_SOURCES: usize = 2;
/// Low, since a loop may never end by itself.
const LOOP_RECURSION_LIMITS: RangeInclusive<usize> = 2..=6;
const USUAL_RECURSION_LIMIT: usize = 8;

/// `names` are the nodes of `spec`, in the order that edges follow, and `keys` are its channels.
pub(super) fn wire(random: &mut Random, spec: &mut Spec, names: &[String], keys: &[String]) {
    let sources = [&[START.to_string()], names].concat();
    let mut wiring = Wiring { random, spec, names, keys, senders_left: MAX_SENDERS };
    for (position, name) in names.iter().enumerate() {
        wiring.lead_to(name, &sources[..=position]);
    }
    wiring.spec.edges.sort();
    wiring.spec.edges.dedup();
    for (position, source) in sources.iter().enumerate() {
        wiring.branch_from(source, &names[position..]);
    }
    spec.recursion_limit.get_or_insert(USUAL_RECURSION_LIMIT);
}

struct Wiring<'a> {
    random: &'a mut Random,
    spec: &'a mut Spec,
    names: &'a [String],
    keys: &'a [String],
    /// A node's second router may take it below zero.
    senders_left: i32,
}

impl Wiring<'_> {
    /// `earlier` is START and then the nodes before `name`.
    fn lead_to(&mut self, name: &str, earlier: &[String]) {
        let earlier_nodes = &earlier[1..];
        let from = if self.random.one_in(FOLLOWS_START_ONE_IN) { START.into() } else { self.random.pick(earlier) };
        match self.random.random_range(0..ENTRY_SIDES) {
            0 if earlier_nodes.len() >= MIN_JOIN_SOURCES => {
                let sources = self.random.pick_some(earlier_nodes, MIN_JOIN_SOURCES);
                self.spec.joins.push((sources, name.into()));
            }
            1 => {
                self.spec.edges.push((from, name.into()));
                self.spec.edges.push((self.random.pick(earlier), name.into()));
            }
            _ => self.spec.edges.push((from, name.into())),
        }
    }

    /// Perhaps gives `source` routers and a goto. `later` are the nodes after it.
    fn branch_from(&mut self, source: &str, later: &[String]) {
        let loops = source != START && self.random.one_in(LOOP_ONE_IN);
        let may_send = self.senders_left > 0 && !loops && self.random.one_in(SENDER_ONE_IN);
        let reachable = if loops { self.names } else { later };
        for _ in 0..self.router_count() {
            self.add_router(source, reachable, may_send);
            if may_send {
                self.senders_left -= 1;
            }
            if loops {
                let limit = self.random.random_range(LOOP_RECURSION_LIMITS);
                self.spec.recursion_limit.get_or_insert(limit);
            }
        }
        if self.is_plain_node(source) && self.random.one_in(GOTO_ONE_IN) {
            let goto = self.targets(later, may_send && self.senders_left > 0);
            self.spec.nodes.entry(source.into()).or_default().goto = goto;
            if may_send {
                self.senders_left -= 1;
            }
        }
    }

    fn router_count(&mut self) -> usize {
        if !self.random.one_in(ROUTER_ONE_IN) {
            return 0;
        }
        if self.random.one_in(SECOND_ROUTER_ONE_IN) { 2 } else { 1 }
    }

    fn add_router(&mut self, after: &str, reachable: &[String], may_send: bool) {
        let count = self.random.random_range(1..=MAX_BRANCHES);
        let branches = (0..count).map(|_| self.targets(reachable, may_send)).collect();
        let reads = Some(self.random.pick(self.keys));
        self.spec.routers.push(RouterSpec { after: after.into(), reads, equals: None, branches });
    }

    fn targets(&mut self, reachable: &[String], may_send: bool) -> Vec<Target> {
        let nodes = self.random.pick_some(reachable, 0);
        let mut targets: Vec<Target> = nodes.into_iter().take(MAX_NODES_PER_BRANCH).map(Target::Node).collect();
        if may_send {
            targets.extend(self.sends(reachable));
        }
        targets
    }

    fn sends(&mut self, reachable: &[String]) -> Vec<Target> {
        let receivers = reachable.iter().filter(|name| self.spec.nodes[*name].subgraph.is_none());
        let Some(receiver) = receivers.choose(self.random) else { return Vec::new() };
        let count =
            if self.random.one_in(MANY_SENDS_ONE_IN) { MANY_SENDS } else { self.random.random_range(USUAL_SENDS) };
        (0..count).map(|argument| Target::Send { send: receiver.clone(), argument }).collect()
    }

    /// Neither START nor a subgraph.
    fn is_plain_node(&self, name: &str) -> bool {
        self.spec.nodes.get(name).is_some_and(|node| node.subgraph.is_none())
    }
}
