//! What is known of a graph apart from any one run: its channels, its wiring, its nodes, and the gaps in those.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::behaviour::{Behaviour, Write};
use super::condition::Condition;
use super::declared::DeclaredType;
use super::topology::Topology;
use crate::model::language::Language;
use crate::model::report::Gap;
use crate::model::span::Location;

/// The one channel of a state that has no keys.
pub(crate) const ROOT_KEY: &str = "__root__";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Facts {
    /// As the user would name it.
    pub name: String,
    pub location: Location,
    pub language: Language,
    pub channels: BTreeMap<String, ChannelKind>,
    /// The keys whose declared reducer LangGraph does not use.
    pub lost_reducers: Vec<String>,
    /// Those whose reducer does not get the first write.
    pub unset_at_first: Vec<String>,
    /// Of those channels whose type is known.
    pub types: BTreeMap<String, DeclaredType>,
    /// Each node's input is checked against those types.
    pub is_validated: bool,
    /// It has a checkpointer, so a thread has more than one turn.
    pub keeps_threads: bool,
    /// A condition that wires it was answered by a stand-in, or otherwise than when it was built.
    pub is_wired_by_guess: bool,
    /// Whether every channel is known, so that any other key is unknown to LangGraph too.
    pub knows_every_key: bool,
    /// The keys that a caller is known to give.
    pub inputs: Vec<String>,
    /// The names of the invariants that its runs are held to.
    pub invariants: Vec<String>,
    pub topology: Topology,
    /// One for each vertex of the topology. In a graph that was built and not read, it is what a run showed.
    pub nodes: Vec<Arc<Behaviour>>,
    /// The tools whose every path was read.
    pub read_tools: BTreeSet<String>,
    pub blind_spots: Vec<BlindSpot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ChannelKind {
    /// It takes one write per step.
    Plain,
    Reduced,
    /// Any other kind, one whose reducer is reported as lost, or one that could not be told.
    Other,
}

/// Something that could not be followed, and what that hides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BlindSpot {
    pub hides: Hidden,
    pub location: Location,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Hidden {
    /// What the node of this name does.
    Node(String),
    /// What becomes of writes to this key.
    Key(String),
    /// Which nodes run together.
    Routes,
    /// Whole nodes, or whole steps.
    Anything,
}

/// For each node, those that may trigger it.
pub(crate) struct Predecessors(Vec<BTreeSet<usize>>);

impl Predecessors {
    pub fn of(&self, node: usize) -> &BTreeSet<usize> {
        &self.0[node]
    }

    /// The nodes that can run before `node`.
    pub fn ancestors(&self, node: usize) -> BTreeSet<usize> {
        reachable(node, |later| self.0[later].iter().copied())
    }
}

impl BlindSpot {
    pub fn gap(&self) -> Gap {
        Gap { location: self.location.clone(), reason: self.reason.clone(), hides_reducers: false }
    }
}

impl Facts {
    /// A graph with these nodes, of which nothing is known yet.
    pub fn new(name: &str, location: &Location, language: Language, topology: Topology) -> Self {
        Self {
            name: name.into(),
            location: location.clone(),
            language,
            channels: BTreeMap::new(),
            lost_reducers: Vec::new(),
            unset_at_first: Vec::new(),
            types: BTreeMap::new(),
            is_validated: false,
            keeps_threads: false,
            is_wired_by_guess: false,
            knows_every_key: true,
            inputs: Vec::new(),
            invariants: Vec::new(),
            nodes: vec![Arc::default(); topology.vertices.len()],
            topology,
            read_tools: BTreeSet::new(),
            blind_spots: Vec::new(),
        }
    }

    pub fn add_node(&mut self, name: &str, location: Location) -> usize {
        self.nodes.push(Arc::default());
        self.topology.add(name, location)
    }

    pub fn node_mut(&mut self, node: usize) -> &mut Behaviour {
        Arc::make_mut(&mut self.nodes[node])
    }

    pub fn node_name(&self, node: usize) -> &str {
        &self.topology.vertices[node].name
    }

    pub fn is_kind(&self, key: &str, kind: ChannelKind) -> bool {
        self.channels.get(key) == Some(&kind)
    }

    /// Whether `key` may hold something before any node of a run has written it.
    pub fn is_supplied(&self, key: &str) -> bool {
        self.keeps_threads || self.inputs.iter().any(|it| it == key)
    }

    /// Whether some of what the node does could not be followed.
    pub fn is_hidden(&self, node: usize) -> bool {
        self.blind_spots.iter().any(|it| matches!(&it.hides, Hidden::Node(name) if name == self.node_name(node)))
    }

    /// Whether a run may take a route that is not among the known ones.
    pub fn has_unknown_routes(&self) -> bool {
        self.blind_spots.iter().any(|it| matches!(it.hides, Hidden::Routes | Hidden::Anything))
    }

    /// Whether the node counts what earlier ones wrote, and does nothing and goes nowhere until all have.
    pub fn is_a_gate(&self, node: usize, predecessors: &Predecessors) -> bool {
        let own = &self.nodes[node];
        let mut choices = own.choices.iter().filter(|options| !options.is_empty());
        let may_idle = predecessors.of(node).len() > 1
            && own.writes.iter().all(|it| !it.is_certain || it.is_incidental)
            && self.topology.vertices[node].edges.is_empty()
            && choices.all(|options| options.iter().any(|it| it.targets().all(|next| next == node)));
        let writers = || -> BTreeSet<usize> {
            let earlier = predecessors.ancestors(node);
            own.all_reads()
                .flat_map(|read| self.writes_by(earlier.clone(), &read.key))
                .map(|(writer, _)| writer)
                .filter(|&it| it != node)
                .collect()
        };
        let has_a_guard = !own.writes.is_empty() && own.writes.iter().all(|it| !it.conditions.is_empty());
        may_idle && writers().len() > usize::from(!has_a_guard)
    }

    pub fn is_sent_to(&self, node: usize) -> bool {
        self.nodes.iter().flat_map(|it| it.choices.iter().flatten()).any(|it| it.sends.contains(&node))
    }

    /// The nodes that `node` may trigger.
    pub fn successors(&self, node: usize) -> Vec<usize> {
        let joined = self.topology.joins.iter().filter(|join| join.sources.contains(&node)).map(|join| join.target);
        let routed = self.nodes[node].choices.iter().flatten().flat_map(|option| option.targets());
        self.topology.vertices[node].edges.iter().copied().chain(routed).chain(joined).collect()
    }

    /// The nodes that `node` triggers whatever it chooses.
    pub fn sure_successors(&self, node: usize) -> Vec<usize> {
        let mut found = self.topology.vertices[node].edges.clone();
        for options in &self.nodes[node].choices {
            let Some((first, others)) = options.split_first() else { continue };
            found.extend(first.targets().filter(|&target| others.iter().all(|it| it.targets().any(|to| to == target))));
        }
        found
    }

    pub fn predecessors(&self) -> Predecessors {
        let mut all = vec![BTreeSet::new(); self.nodes.len()];
        for node in 0..self.nodes.len() {
            for next in self.successors(node) {
                all[next].insert(node);
            }
        }
        Predecessors(all)
    }

    /// Whether `source` can trigger `node` on a state that meets `conditions`.
    pub fn can_lead(&self, source: usize, node: usize, conditions: &[Condition]) -> bool {
        let mut moves = self.nodes[source].choices.iter().flatten().filter(|it| it.nodes.contains(&node));
        self.topology.vertices[source].edges.contains(&node)
            || self.topology.joins.iter().any(|join| join.target == node)
            || moves.any(|it| Condition::are_compatible(&it.conditions, conditions))
    }

    /// What `nodes` mean to write to `key`, each write with its node.
    pub fn writes_by<'a>(&'a self, nodes: BTreeSet<usize>, key: &'a str) -> impl Iterator<Item = (usize, &'a Write)> {
        let writes = nodes.into_iter().flat_map(move |node| self.nodes[node].writes_to(key).map(move |it| (node, it)));
        writes.filter(|(_, write)| !write.is_incidental)
    }
}

/// All the nodes that `next` leads to from `from`, in one or more moves.
pub(crate) fn reachable<I: IntoIterator<Item = usize>>(from: usize, next: impl Fn(usize) -> I) -> BTreeSet<usize> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![from]);
    while let Some(node) = pending.pop() {
        for neighbour in next(node) {
            if found.insert(neighbour) {
                pending.push(neighbour);
            }
        }
    }
    found
}
