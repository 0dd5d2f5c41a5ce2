//! Makes graphs that use every feature of the engine.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::dice::Dice;
use super::spec::{ChannelSpec, NodeSpec, Spec, WriteSpec};
use super::wiring::wire;
use crate::model::messages::is_message;
use crate::model::value::{SeqKind, Value};
use crate::reducer::generate::{DEFAULT_CASES, Plan, Random};
use crate::reducer::native::Folder;
use crate::reducer::native::registry::Entry;

/// Names whose order by code point is not the one that people expect.
const NAMES: [&str; 12] = ["10", "9", "B", "_x", "a", "node10", "node2", "z", "é", "中", "\u{ff5e}", "\u{1f600}"];
const KEYS: [&str; 4] = ["k", "m", "p", "q"];
/// What is written to a channel without a reducer.
const PLAIN_VALUES: Range<i64> = 0..9;
/// The rounds of a plan that a stock is taken from, which are enough for a varied one.
const STOCK_ROUNDS: usize = 24;

// Graphs and their values stay small, so that every order can be run and a difference can be read.
const MAX_VALUE_PARTS: usize = 24;
const MIN_NODES: usize = 2;
const MAX_NODES: usize = 8;
const MAX_SUBGRAPH_NODES: usize = 3;
const MAX_WRITES_PER_NODE: u32 = 3;
const MAX_CHOICES_PER_WRITE: u32 = 3;

// The odds of each feature. Those that end a run are the rarest, so that most runs get far.
const HAS_SUBGRAPHS_ONE_IN: u32 = 5;
const SUBGRAPH_NODE_ONE_IN: u32 = 3;
const DEFERRED_ONE_IN: u32 = 16;
const LIMITS_KEYS_ONE_IN: u32 = 6;
const NO_REDUCER_ONE_IN: u32 = 6;
const UNSET_ONE_IN: u32 = 6;
const RISKY_UPDATE_ONE_IN: u32 = 12;
const CONFLICT_ONE_IN: u32 = 8;
const OVERWRITE_ONE_IN: u32 = 16;
const STORED_OVERWRITE_ONE_IN: u32 = 60;
const INTERRUPTS_ONE_IN: u32 = 24;
const FAILS_ONE_IN: u32 = 70;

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
        let subject = entry.subject().ok()?;
        let folder = entry.folder()?;
        let start = folder.start()?;
        if folder.is_aliased() {
            return None;
        }
        let plan = Plan::new(&subject.profile().domain, seed, DEFAULT_CASES);
        let mut stock =
            Self { name: folder.name().into(), folder, updates: Vec::new(), risky: Vec::new(), states: Vec::new() };
        let drawn = (0..STOCK_ROUNDS).flat_map(|round| plan.round(round, &[]).0.updates);
        for value in drawn.filter(|it| it.size() <= MAX_VALUE_PARTS) {
            let Ok(update) = stock.folder.update_from(&value) else { continue };
            let first = stock.folder.fold(&start, &[&update]);
            let second = stock.folder.fold(&start, &[&update]);
            if value.any(&is_unhashable_set) || value.any(&is_message_without_id) {
                continue;
            }
            match (first, second) {
                (Ok(first), Ok(second)) if first == second => {
                    stock.updates.push(value);
                    stock.states.push(first.value());
                }
                (Err(_), Err(_)) if !value.any(&|part| *part == Value::None) => stock.risky.push(value),
                _ => {}
            }
        }
        if stock.updates.is_empty() { None } else { Some(stock) }
    }
}

/// Python cannot keep a list or a dict in a set.
fn is_unhashable_set(value: &Value) -> bool {
    matches!(value, Value::Seq(SeqKind::Set, items) if items.iter().any(|item| item.size() > 1))
}

/// It gets a fresh id, perhaps only in a later step.
fn is_message_without_id(value: &Value) -> bool {
    is_message(value) && value.get("id") == Some(&Value::None)
}

pub(super) fn graph(random: &mut Random, stocks: &[Stock]) -> Spec {
    let has_subgraphs = random.one_in(HAS_SUBGRAPHS_ONE_IN);
    Generator { random, stocks, has_subgraphs }.graph(None)
}

struct Generator<'a> {
    random: &'a mut Random,
    stocks: &'a [Stock],
    has_subgraphs: bool,
}

impl<'a> Generator<'a> {
    fn graph(&mut self, parent: Option<&Spec>) -> Spec {
        let is_root = parent.is_none();
        let mut spec = Spec { channels: self.channels(parent), ..Spec::default() };
        let keys: Vec<String> = spec.channels.keys().cloned().collect();
        let most_nodes = if is_root { MAX_NODES } else { MAX_SUBGRAPH_NODES };
        let count = self.random.random_range(MIN_NODES..=most_nodes);
        let names: Vec<String> = NAMES.sample(self.random, count).map(ToString::to_string).collect();
        for name in &names {
            let is_subgraph = is_root && self.has_subgraphs && self.random.one_in(SUBGRAPH_NODE_ONE_IN);
            let mut node = if is_subgraph { self.subgraph_node(&spec) } else { self.plain_node(&spec, &keys) };
            node.defer = self.random.one_in(DEFERRED_ONE_IN);
            spec.nodes.insert(name.clone(), node);
        }
        wire(self.random, &mut spec, &names, &keys);
        if is_root {
            for key in self.random.pick_some(&keys, 0) {
                let value = self.update(&spec.channels[&key]);
                spec.input.insert(key, value);
            }
        }
        if self.random.one_in(LIMITS_KEYS_ONE_IN) {
            spec.input_keys = Some(self.random.pick_some(&keys, 1));
        }
        if self.random.one_in(LIMITS_KEYS_ONE_IN) {
            spec.output_keys = Some(self.random.pick_some(&keys, 1));
        }
        spec
    }

    /// A key that the parent has too gets the parent's channel.
    fn channels(&mut self, parent: Option<&Spec>) -> BTreeMap<String, ChannelSpec> {
        let count = self.random.random_range(1..=KEYS.len());
        let mut channels = BTreeMap::new();
        for &key in KEYS.sample(self.random, count) {
            let own = self.channel();
            let inherited = parent.and_then(|parent| parent.channels.get(key)).cloned();
            channels.insert(key.into(), inherited.unwrap_or(own));
        }
        channels
    }

    fn channel(&mut self) -> ChannelSpec {
        let Some(stock) = self.stocks.choose(self.random) else { return ChannelSpec::default() };
        if self.random.one_in(NO_REDUCER_ONE_IN) {
            return ChannelSpec::default();
        }
        let unset = !stock.folder.is_batch() && self.random.one_in(UNSET_ONE_IN);
        ChannelSpec { reducer: Some(stock.name.clone()), unset }
    }

    fn subgraph_node(&mut self, parent: &Spec) -> NodeSpec {
        NodeSpec { subgraph: Some(Box::new(self.graph(Some(parent)))), ..NodeSpec::default() }
    }

    fn plain_node(&mut self, spec: &Spec, keys: &[String]) -> NodeSpec {
        let mut writes: Vec<WriteSpec> = Vec::new();
        for _ in 0..self.random.random_range(1..=MAX_WRITES_PER_NODE) {
            let key = self.random.pick(keys);
            let channel = &spec.channels[&key];
            let mut earlier_writes = spec.nodes.values().flat_map(|node| &node.writes).chain(&writes);
            let may_conflict = channel.reducer.is_none() && earlier_writes.any(|write| write.key == key);
            // Most graphs should get past their first conflict.
            if may_conflict && !self.random.one_in(CONFLICT_ONE_IN) {
                continue;
            }
            writes.push(self.write(key, channel));
        }
        NodeSpec {
            reads: self.random.pick_some(keys, 0),
            writes,
            interrupt: self.random.one_in(INTERRUPTS_ONE_IN),
            fails: self.random.one_in(FAILS_ONE_IN),
            ..NodeSpec::default()
        }
    }

    fn write(&mut self, key: String, channel: &ChannelSpec) -> WriteSpec {
        let stores_wrapper = channel.reducer.is_none() || channel.unset;
        // A subgraph would echo a stored `Overwrite` wrapper as a real one, which no report could explain.
        let would_be_echoed = stores_wrapper && self.has_subgraphs;
        let odds = if stores_wrapper { STORED_OVERWRITE_ONE_IN } else { OVERWRITE_ONE_IN };
        let overwrite = self.random.one_in(odds) && !would_be_echoed;
        let mut choices = Vec::new();
        for _ in 0..self.random.random_range(1..=MAX_CHOICES_PER_WRITE) {
            choices.push(if overwrite { self.state(channel) } else { self.update(channel) });
        }
        WriteSpec { key, value: None, choices, overwrite }
    }

    fn state(&mut self, channel: &ChannelSpec) -> Value {
        let Some(stock) = self.stock(channel) else { return self.plain_value() };
        stock.states.choose(self.random).cloned().unwrap_or_default()
    }

    fn update(&mut self, channel: &ChannelSpec) -> Value {
        let Some(stock) = self.stock(channel) else { return self.plain_value() };
        let is_risky = !stock.risky.is_empty() && self.random.one_in(RISKY_UPDATE_ONE_IN);
        let pool = if is_risky { &stock.risky } else { &stock.updates };
        pool.choose(self.random).cloned().unwrap_or_default()
    }

    fn plain_value(&mut self) -> Value {
        self.random.random_range(PLAIN_VALUES).into()
    }

    fn stock(&self, channel: &ChannelSpec) -> Option<&'a Stock> {
        self.stocks.iter().find(|stock| Some(&stock.name) == channel.reducer.as_ref())
    }
}
