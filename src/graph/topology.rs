//! A graph's fixed wiring, and which nodes it triggers next. The engine and the source reader share it.

use serde::{Deserialize, Serialize};

use crate::model::span::Location;

/// The index of the hidden node that writes a graph's input.
pub(crate) const ENTRY: usize = 0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Topology {
    pub vertices: Vec<Vertex>,
    pub joins: Vec<Join>,
    /// Where edges and joins were added: each source, its target, and the line.
    places: Vec<(usize, usize, Location)>,
    /// Indexes in order of name, which is task order.
    by_name: Vec<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Vertex {
    pub name: String,
    /// Where it was added.
    pub location: Location,
    pub edges: Vec<usize>,
    /// It waits until nothing else is triggered.
    pub deferred: bool,
    /// The graph stops before or after it, and its caller may then edit the state.
    pub pauses: bool,
    pub is_a_subgraph: bool,
}

/// Triggers its target once all its sources have finished.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Join {
    pub sources: Vec<usize>,
    pub target: usize,
}

/// What is triggered or half triggered between two steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Frontier {
    triggered: Vec<bool>,
    /// For each join, which of its sources have finished.
    arrived: Vec<Vec<bool>>,
}

impl Default for Topology {
    fn default() -> Self {
        Self {
            vertices: vec![Vertex { name: "START".into(), ..Vertex::default() }],
            joins: Vec::new(),
            places: Vec::new(),
            by_name: vec![ENTRY],
        }
    }
}

impl Topology {
    /// Adds an edge from one source, or a join of several.
    #[cfg(feature = "cli")]
    pub fn connect(&mut self, sources: Vec<usize>, target: usize, at: Option<Location>) {
        self.places.extend(sources.iter().filter_map(|&source| Some((source, target, at.clone()?))));
        match sources[..] {
            [] => {}
            [source] => self.vertices[source].edges.push(target),
            _ => self.joins.push(Join { sources, target }),
        }
    }

    /// The line of an edge or a join, or else of its target.
    pub fn place_of_edge(&self, source: usize, target: usize) -> &Location {
        let known = self.places.iter().find(|(from, to, _)| (*from, *to) == (source, target));
        known.map_or(&self.vertices[target].location, |(.., at)| at)
    }

    pub fn add(&mut self, name: &str, location: Location) -> usize {
        let index = self.vertices.len();
        let rank = self.by_name.partition_point(|&other| self.vertices[other].name.as_str() < name);
        self.by_name.insert(rank, index);
        self.vertices.push(Vertex { name: name.into(), location, ..Vertex::default() });
        index
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let rank = self.by_name.binary_search_by(|&other| self.vertices[other].name.as_str().cmp(name));
        rank.ok().map(|rank| self.by_name[rank])
    }

    pub fn frontier(&self) -> Frontier {
        let arrived = self.joins.iter().map(|join| vec![false; join.sources.len()]).collect();
        Frontier { triggered: vec![false; self.vertices.len()], arrived }
    }
}

impl Frontier {
    pub fn trigger(&mut self, node: usize) {
        self.triggered[node] = true;
    }

    /// Follows the fixed edges of a node that has finished.
    #[inline]
    pub fn leave(&mut self, topology: &Topology, node: usize) {
        for &target in &topology.vertices[node].edges {
            self.trigger(target);
        }
        for (join, arrived) in topology.joins.iter().zip(&mut self.arrived) {
            for (&source, has_arrived) in join.sources.iter().zip(arrived) {
                *has_arrived |= source == node;
            }
        }
    }

    /// Takes the nodes of the next step, in task order. `Send` tasks come after them.
    pub fn advance<'a>(&'a mut self, topology: &'a Topology) -> impl Iterator<Item = usize> + 'a {
        let is_complete = |arrived: &[bool]| arrived.iter().all(|&it| it);
        for (join, arrived) in topology.joins.iter().zip(&self.arrived) {
            self.triggered[join.target] |= is_complete(arrived);
        }
        let is_prompt = move |node: usize| !topology.vertices[node].deferred;
        // A `Send` triggers no channel, so a deferred node does not wait for it.
        let is_busy = (0..self.triggered.len()).any(|node| self.triggered[node] && is_prompt(node));
        let is_due = move |node: usize| !is_busy || is_prompt(node);
        for (join, arrived) in topology.joins.iter().zip(&mut self.arrived) {
            if is_due(join.target) && is_complete(arrived) {
                arrived.fill(false);
            }
        }
        topology.by_name.iter().copied().filter(move |&node| is_due(node) && std::mem::take(&mut self.triggered[node]))
    }
}
