//! Makes graphs that use every feature of the engine.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::spec::{ChannelSpec, NodeSpec, RouterSpec, Spec, Target, WriteSpec};
use crate::graph::engine::START;
use crate::model::messages::is_message;
use crate::model::value::{SeqKind, Value};
use crate::reducer::generate::{DEFAULT_CASES, Plan, Random};
use crate::reducer::native::Folder;
use crate::reducer::native::registry::Entry;

/// Names whose order by code point is not the one that people expect.
const NAMES: [&str; 12] = ["10", "9", "B", "_x", "a", "node10", "node2", "z", "é", "中", "\u{ff5e}", "\u{1f600}"];
const KEYS: [&str; 4] = ["k", "m", "p", "q"];
const MAX_VALUE_PARTS: usize = 24;

/// A pure reducer, with values to write to it.
pub(super) struct Stock {
    pub name: String,
    folder: Arc<dyn Folder>,
    updates: Vec<Value>,
    /// Updates that it refuses on an empty state, which are used sparingly.
    risky: Vec<Value>,
    states: Vec<Value>,
}

impl Stock {
    /// Keeps the updates that give the same result twice.
    pub fn of(entry: &dyn Entry, seed: u64) -> Option<Self> {
        let (subject, folder) = (entry.subject().ok()?, entry.folder());
        let start = folder.start().filter(|_| !folder.is_aliased())?;
        let plan = Plan::new(&subject.profile().domain, seed, DEFAULT_CASES);
        let mut stock =
            Self { name: folder.name().into(), folder, updates: Vec::new(), risky: Vec::new(), states: Vec::new() };
        for value in
            (0..24).flat_map(|round| plan.round(round, &[]).0.updates).filter(|it| it.size() <= MAX_VALUE_PARTS)
        {
            let Ok(update) = stock.folder.update_from(&value) else { continue };
            // Python cannot keep a list or a dict in a set.
            let is_unhashable = value
                .any(&|part| matches!(part, Value::Seq(SeqKind::Set, items) if items.iter().any(|it| it.size() > 1)));
            // A message without an id gets a fresh one, perhaps only in a later step.
            let lacks_an_id = value.any(&|part| is_message(part) && part.get("id") == Some(&Value::None));
            match [(); 2].map(|()| stock.folder.fold(&start, &[&update])) {
                _ if is_unhashable || lacks_an_id => {}
                [Ok(first), Ok(second)] if first == second => {
                    stock.updates.push(value);
                    stock.states.push(first.value());
                }
                [Err(_), Err(_)] if !value.any(&|part| *part == Value::None) => stock.risky.push(value),
                _ => {}
            }
        }
        (!stock.updates.is_empty()).then_some(stock)
    }
}

struct Maker<'a> {
    random: &'a mut Random,
    stocks: &'a [Stock],
    /// A stored `Overwrite` wrapper would be echoed as a real one, which no report could explain.
    has_subgraphs: bool,
}

pub(super) fn graph(random: &mut Random, stocks: &[Stock]) -> Spec {
    let has_subgraphs = random.random_ratio(1, 5);
    Maker { random, stocks, has_subgraphs }.graph(None)
}

impl<'a> Maker<'a> {
    fn chance(&mut self, one_in: u32) -> bool {
        self.random.random_ratio(1, one_in)
    }

    fn pick(&mut self, names: &[String]) -> String {
        names[self.random.random_range(0..names.len())].clone()
    }

    fn some(&mut self, names: &[String], at_least: usize) -> Vec<String> {
        let count = self.random.random_range(at_least.min(names.len())..=names.len().min(3));
        names.sample(self.random, count).cloned().collect()
    }

    fn stock(&self, channel: &ChannelSpec) -> Option<&'a Stock> {
        self.stocks.iter().find(|stock| Some(&stock.name) == channel.reducer.as_ref())
    }

    fn graph(&mut self, parent: Option<&Spec>) -> Spec {
        let mut spec = Spec { channels: self.channels(parent), ..Spec::default() };
        let keys: Vec<String> = spec.channels.keys().cloned().collect();
        let count = self.random.random_range(2..=if parent.is_some() { 3 } else { 8 });
        let names: Vec<String> = NAMES.sample(self.random, count).map(ToString::to_string).collect();
        for name in &names {
            let node = if parent.is_none() && self.has_subgraphs && self.chance(3) {
                NodeSpec { subgraph: Some(Box::new(self.graph(Some(&spec)))), ..NodeSpec::default() }
            } else {
                self.node(&spec, &keys)
            };
            spec.nodes.insert(name.clone(), NodeSpec { defer: self.chance(16), ..node });
        }
        self.wire(&mut spec, &names, &keys);
        if parent.is_none() {
            for key in self.some(&keys, 0) {
                let value = self.update(&spec.channels[&key]);
                spec.input.insert(key, value);
            }
        }
        spec.input_keys = self.chance(6).then(|| self.some(&keys, 1));
        spec.output_keys = self.chance(6).then(|| self.some(&keys, 1));
        spec
    }

    fn channels(&mut self, parent: Option<&Spec>) -> BTreeMap<String, ChannelSpec> {
        let count = self.random.random_range(1..=KEYS.len());
        let keys: Vec<String> = KEYS.sample(self.random, count).map(ToString::to_string).collect();
        let channel = |key: String| {
            let stock = self.stocks.choose(self.random).filter(|_| !self.random.random_ratio(1, 6));
            let own = ChannelSpec {
                reducer: stock.map(|it| it.name.clone()),
                unset: stock.is_some_and(|it| !it.folder.is_batch()) && self.chance(6),
            };
            let inherited = parent.and_then(|parent| parent.channels.get(&key)).cloned();
            (key, inherited.unwrap_or(own))
        };
        keys.into_iter().map(channel).collect()
    }

    fn update(&mut self, channel: &ChannelSpec) -> Value {
        let Some(stock) = self.stock(channel) else { return self.random.random_range(0..9_i64).into() };
        let pool = if !stock.risky.is_empty() && self.chance(12) { &stock.risky } else { &stock.updates };
        pool.choose(self.random).cloned().unwrap_or_default()
    }

    fn node(&mut self, spec: &Spec, keys: &[String]) -> NodeSpec {
        let mut writes = Vec::new();
        for _ in 0..self.random.random_range(1..=3) {
            let key = self.pick(keys);
            let channel = &spec.channels[&key];
            // Most graphs should get past their first conflict.
            let is_taken =
                || spec.nodes.values().flat_map(|node| &node.writes).chain(&writes).any(|it: &WriteSpec| it.key == key);
            if channel.reducer.is_none() && is_taken() && !self.chance(8) {
                continue;
            }
            let stores_wrapper = channel.reducer.is_none() || channel.unset;
            let overwrite =
                self.chance(if stores_wrapper { 60 } else { 16 }) && !(stores_wrapper && self.has_subgraphs);
            let choices =
                (0..self.random.random_range(1..=3)).map(|_| match self.stock(channel).filter(|_| overwrite) {
                    Some(stock) => stock.states.choose(self.random).cloned().unwrap_or_default(),
                    None => self.update(channel),
                });
            writes.push(WriteSpec { key, value: None, choices: choices.collect(), overwrite });
        }
        NodeSpec {
            reads: self.some(keys, 0),
            writes,
            interrupt: self.chance(24),
            fails: self.chance(70),
            ..NodeSpec::default()
        }
    }

    /// Edges lead forward in `names`, apart from a router's loop, so the number of tasks stays small.
    fn wire(&mut self, spec: &mut Spec, names: &[String], keys: &[String]) {
        let sources: Vec<String> = [START.to_string()].into_iter().chain(names.iter().cloned()).collect();
        for (position, name) in names.iter().enumerate() {
            let earlier = &sources[..=position];
            let from = if self.chance(2) { START.into() } else { self.pick(earlier) };
            match self.random.random_range(0..8) {
                0 if position >= 2 => spec.joins.push((self.some(&earlier[1..], 2), name.clone())),
                1 => spec.edges.extend([(from, name.clone()), (self.pick(earlier), name.clone())]),
                _ => spec.edges.push((from, name.clone())),
            }
        }
        spec.edges.sort();
        spec.edges.dedup();
        let mut senders_left = 2;
        for (position, from) in sources.iter().enumerate() {
            let loops = position > 0 && self.chance(5);
            let reachable = if loops { names } else { &names[position.min(names.len())..] };
            let may_send = senders_left > 0 && !loops && self.chance(3);
            for _ in 0..if self.chance(3) { 1 + usize::from(self.chance(6)) } else { 0 } {
                let branches =
                    (0..self.random.random_range(1..=3)).map(|_| self.targets(spec, reachable, may_send)).collect();
                spec.routers.push(RouterSpec {
                    after: from.clone(),
                    reads: Some(self.pick(keys)),
                    equals: None,
                    branches,
                });
                senders_left -= i32::from(may_send);
                spec.recursion_limit = spec.recursion_limit.or(loops.then(|| self.random.random_range(2..=6)));
            }
            if spec.nodes.get(from).is_some_and(|node| node.subgraph.is_none()) && self.chance(10) {
                let goto = self.targets(spec, &names[position..], may_send && senders_left > 0);
                senders_left -= i32::from(may_send);
                spec.nodes.entry(from.clone()).or_default().goto = goto;
            }
        }
        spec.recursion_limit = spec.recursion_limit.or(Some(8));
    }

    fn targets(&mut self, spec: &Spec, names: &[String], may_send: bool) -> Vec<Target> {
        let mut targets: Vec<Target> = self.some(names, 0).into_iter().take(2).map(Target::Node).collect();
        if let Some(receiver) =
            names.iter().filter(|name| may_send && spec.nodes[*name].subgraph.is_none()).choose(self.random)
        {
            // Past ten, the order of indexes differs from the order of their digits.
            let count = if self.chance(25) { 12 } else { self.random.random_range(1..=3) };
            targets.extend((0..count).map(|argument| Target::Send { send: receiver.clone(), argument }));
        }
        targets
    }
}
