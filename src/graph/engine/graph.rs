//! Channels, nodes and edges.

use std::marker::PhantomData;
use std::sync::Arc;

use super::barrier::{Channel, PendingWrite, Values};
use super::task::{Key, Task};
use crate::graph::topology::{Join, Topology};
use crate::model::span::Location;
use crate::model::value::Value;
use crate::reducer::native::{Data, Datum, Folder, Reducer};

/// Where a graph's first edges and routers start.
pub const START: &str = "START";
/// An edge to here leads nowhere.
pub const END: &str = "END";
/// LangGraph's default for Python is 10,007, which would make an endless graph slow to fuzz.
const RECURSION_LIMIT: usize = 25;

pub(super) type Code = Arc<dyn Fn(&mut Task<'_>) + Send + Sync>;

#[derive(Clone)]
pub(super) enum Action {
    /// Writes the graph's input.
    Entry,
    Run(Code),
    Subgraph(Arc<Graph>),
}

#[derive(Clone)]
pub(super) struct Node {
    pub action: Action,
    pub routers: Vec<Code>,
}

/// A state graph of Rust reducers and closures.
///
/// ```
/// use reducer_lab::fuzz::{Graph, START};
///
/// let mut graph = Graph::new("two answers");
/// let best = graph.channel("best", &reducer_lab::builtin::max());
/// graph.node("fast", move |task| task.write(best, 41)).edge(START, "fast");
/// graph.node("careful", move |task| task.write(best, 42)).edge(START, "careful");
/// graph.fuzz().assert_holds();
/// ```
///
/// Its methods panic when a name is unknown or taken.
#[derive(Clone)]
pub struct Graph {
    pub(crate) name: String,
    pub(crate) location: Location,
    pub(crate) channels: Vec<Channel>,
    pub(crate) topology: Topology,
    pub(crate) input: Vec<PendingWrite>,
    pub(super) nodes: Vec<Node>,
    pub(crate) recursion_limit: usize,
}

impl Graph {
    /// An empty graph. The name is for reports.
    #[track_caller]
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            location: std::panic::Location::caller().into(),
            channels: Vec::new(),
            topology: Topology::default(),
            input: Vec::new(),
            nodes: vec![Node { action: Action::Entry, routers: Vec::new() }],
            recursion_limit: RECURSION_LIMIT,
        }
    }

    /// Adds a channel that starts from the reducer's start value.
    #[track_caller]
    pub fn channel<S: Data, U: Data>(&mut self, name: &str, reducer: &Reducer<S, U>) -> Key<S, U> {
        Key(self.add_channel(name, Some(reducer.folder()), false), PhantomData)
    }

    /// Adds a channel that starts unset, so that its first write skips the reducer.
    #[track_caller]
    pub fn unset_channel<S: Data, U: Data>(&mut self, name: &str, reducer: &Reducer<S, U>) -> Key<S, U> {
        Key(self.add_channel(name, Some(reducer.folder()), true), PhantomData)
    }

    /// Adds a channel without a reducer, which takes one write per step.
    #[track_caller]
    pub fn plain_channel<T: Data>(&mut self, name: &str) -> Key<T> {
        Key(self.add_channel(name, None, true), PhantomData)
    }

    /// Adds a node.
    #[track_caller]
    pub fn node(&mut self, name: &str, run: impl Fn(&mut Task<'_>) + Send + Sync + 'static) -> &mut Self {
        self.add_node(name, Action::Run(Arc::new(run)))
    }

    /// Adds a node that runs `graph`. Channels are matched by name, and its whole output is written back.
    #[track_caller]
    pub fn subgraph(&mut self, name: &str, graph: Graph) -> &mut Self {
        self.add_node(name, Action::Subgraph(Arc::new(graph)))
    }

    /// Triggers `to` whenever `from` has run.
    #[track_caller]
    pub fn edge(&mut self, from: &str, to: &str) -> &mut Self {
        let (from, to) = (self.index(from), if to == END { None } else { Some(self.index(to)) });
        self.topology.vertices[from].edges.extend(to);
        self
    }

    /// Triggers `to` once all of `from` have run.
    #[track_caller]
    pub fn join(&mut self, from: &[&str], to: &str) -> &mut Self {
        let mut sources = Vec::new();
        for name in from {
            sources.push(self.index(name));
        }
        let target = self.index(to);
        self.topology.joins.push(Join { sources, target });
        self
    }

    /// Adds a conditional edge: `route` runs after each task of `from`, and calls `goto` or `send`.
    #[track_caller]
    pub fn router(&mut self, from: &str, route: impl Fn(&mut Task<'_>) + Send + Sync + 'static) -> &mut Self {
        let from = self.index(from);
        self.nodes[from].routers.push(Arc::new(route));
        self
    }

    /// Makes `node` wait until nothing else is triggered.
    #[track_caller]
    pub fn defer(&mut self, node: &str) -> &mut Self {
        let node = self.index(node);
        self.topology.vertices[node].deferred = true;
        self
    }

    /// Adds a write to the graph's input.
    pub fn input<S, U: Data>(&mut self, key: Key<S, U>, update: U) -> &mut Self {
        self.input.push(PendingWrite { channel: key.0, value: Datum::new(update), overwrites: false });
        self
    }

    /// Sets the input schema. Input for any other channel is dropped.
    #[track_caller]
    pub fn input_keys(&mut self, names: &[&str]) -> &mut Self {
        self.expect_channels(names);
        self.channels.iter_mut().for_each(|channel| channel.is_input = names.contains(&channel.name.as_str()));
        self
    }

    /// Sets the output schema, which is all that a parent graph gets back.
    #[track_caller]
    pub fn output_keys(&mut self, names: &[&str]) -> &mut Self {
        self.expect_channels(names);
        self.channels.iter_mut().for_each(|channel| channel.is_output = names.contains(&channel.name.as_str()));
        self
    }

    /// Sets how many steps a run may take. It is 25 by default.
    pub fn recursion_limit(&mut self, limit: usize) -> &mut Self {
        self.recursion_limit = limit;
        self
    }

    #[track_caller]
    pub(crate) fn add_channel(&mut self, name: &str, reducer: Option<Arc<dyn Folder>>, unset: bool) -> usize {
        assert!(self.find_channel(name).is_none(), "the graph already has a channel named `{name}`");
        // A batch channel always starts from its empty value.
        let start = reducer.as_ref().and_then(|it| if unset && !it.is_batch() { None } else { it.start() });
        self.channels.push(Channel { name: name.into(), reducer, start, is_input: true, is_output: true });
        self.channels.len() - 1
    }

    /// The channels that are set.
    pub(crate) fn state(&self, values: &Values) -> Value {
        let set = self.channels.iter().zip(values);
        Value::record(set.filter_map(|(channel, value)| Some((channel.name.as_str(), value.as_ref()?.value()))))
    }

    pub(crate) fn find_channel(&self, name: &str) -> Option<usize> {
        self.channels.iter().position(|channel| channel.name == name)
    }

    #[track_caller]
    fn expect_channels(&self, names: &[&str]) {
        for name in names {
            assert!(self.find_channel(name).is_some(), "the graph has no channel named `{name}` yet");
        }
    }

    #[track_caller]
    fn add_node(&mut self, name: &str, action: Action) -> &mut Self {
        assert!(name != END && self.topology.find(name).is_none(), "the graph already has a node named `{name}`");
        self.topology.add(name, std::panic::Location::caller().into());
        self.nodes.push(Node { action, routers: Vec::new() });
        self
    }

    #[track_caller]
    fn index(&self, name: &str) -> usize {
        let Some(index) = self.topology.find(name) else { panic!("the graph has no node named `{name}` yet") };
        index
    }
}
