//! How much of each graph an analysis saw. That decides whether the absence of a finding means anything.

use super::behaviour::Behaviour;
use super::facts::{ChannelKind, Facts, Hidden};
use super::log::RunLog;
use super::sketch::Hole;
use crate::model::report::Report;
use crate::model::rule::Rule;

/// A report, and what the graph rules had before them when they made it.
pub(crate) struct Analysis {
    pub report: Report,
    pub graphs: Vec<Coverage>,
}

pub(crate) struct Coverage {
    pub facts: Facts,
    /// The nodes that did not run, or that only something hidden may lead to.
    pub unvisited: Vec<usize>,
}

/// Whether a fault would have been found.
#[derive(Debug, PartialEq)]
pub(crate) enum Sight {
    Examined,
    /// Its place is surely not there any more.
    Gone(String),
    /// It may still be there, for this reason.
    Obscured(String),
}

impl Analysis {
    pub fn merged(seed: u64, parts: impl IntoIterator<Item = Analysis>) -> Self {
        let (reports, graphs): (Vec<_>, Vec<_>) = parts.into_iter().map(|part| (part.report, part.graphs)).unzip();
        Self { report: Report::merged(seed, reports), graphs: graphs.into_iter().flatten().collect() }
    }
}

impl From<Report> for Analysis {
    fn from(report: Report) -> Self {
        Self { report, graphs: Vec::new() }
    }
}

impl Coverage {
    /// Nothing has run yet.
    pub fn none(facts: Facts) -> Self {
        Self { unvisited: (0..facts.nodes.len()).collect(), facts }
    }

    pub fn visit(&mut self, log: &RunLog) {
        let mut has_run = vec![false; self.facts.nodes.len()];
        for (.., task) in log.tasks() {
            // A stored thread may have a node that the graph lacks.
            if let Some(slot) = has_run.get_mut(task.node) {
                *slot = true;
            }
        }
        self.unvisited.retain(|&node| !has_run[node]);
    }

    /// Why a fault of `nodes` about `key` could have been missed. With no nodes named, it may be any node's.
    fn doubt(&self, rule: Rule, nodes: &[String], key: Option<&str>) -> Option<String> {
        let facts = &self.facts;
        let hides_it = |hidden: &Hidden| match hidden {
            Hidden::Node(node) => nodes.is_empty() || nodes.contains(node),
            Hidden::Key(hidden) => key.is_none_or(|key| key == hidden),
            Hidden::Routes => nodes.len() != 1,
            Hidden::Anything => true,
        };
        if let Some(spot) = facts.blind_spots.iter().find(|spot| hides_it(&spot.hides)) {
            return Some(spot.reason.clone());
        }
        let mut unvisited = self.unvisited.iter().map(|&node| facts.node_name(node));
        if let Some(node) = unvisited.find(|name| nodes.iter().any(|node| node == name)) {
            return Some(format!("node `{node}` was not reached"));
        }
        let key = key?;
        let mut suspects = (0..facts.nodes.len())
            .filter(|&it| nodes.is_empty() || nodes.iter().any(|node| node == facts.node_name(it)));
        if let Some(node) = suspects.find(|&node| may_have_moved_outside(rule, &facts.nodes[node], key)) {
            return Some(format!("node `{}` hands `{key}` to code that was not read", facts.node_name(node)));
        }
        match facts.channels.get(key) {
            None if !facts.knows_every_key => Some("not all of the graph's keys are known".into()),
            Some(ChannelKind::Other) => Some(format!("the rules do not follow the channel of `{key}`")),
            _ => None,
        }
    }
}

/// Unread code may change what it is lent, or hand it back to be written.
fn may_have_moved_outside(rule: Rule, node: &Behaviour, key: &str) -> bool {
    let writes_the_unknown = || node.writes_to(key).any(|write| Hole::of(&write.value).is_some());
    node.lent.contains(key) && (rule == Rule::MutatesSnapshot || (rule == Rule::Echo && writes_the_unknown()))
}

/// Whether a fault of `nodes` about `key`, which was once in one of `graphs`, would have been found again.
pub(crate) fn sight(graphs: &[&Coverage], rule: Rule, nodes: &[String], key: Option<&str>) -> Sight {
    let has = |graph: &Coverage, node: &String| graph.facts.topology.find(node).is_some();
    let holders: Vec<&&Coverage> = graphs.iter().filter(|graph| nodes.iter().all(|node| has(graph, node))).collect();
    if !holders.is_empty() {
        return holders.iter().find_map(|graph| graph.doubt(rule, nodes, key)).map_or(Sight::Examined, Sight::Obscured);
    }
    let mut spots = graphs.iter().flat_map(|graph| &graph.facts.blind_spots);
    if let Some(spot) = spots.find(|spot| spot.hides == Hidden::Anything) {
        return Sight::Obscured(spot.reason.clone());
    }
    Sight::Gone(match nodes.iter().find(|node| !graphs.iter().any(|graph| has(graph, node))) {
        Some(node) => format!("no graph has a node `{node}` any more"),
        None => "its graph is no longer there".into(),
    })
}
