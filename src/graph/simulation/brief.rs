//! What is known of a built graph before it runs, from which its runs are made up.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::graph::facts::Facts;
use crate::model::shape::Shape;
use crate::model::value::Value;

pub(crate) struct Brief {
    /// The real channels and wiring, with what the source of each node shows.
    pub facts: Facts,
    /// Of each channel that a caller or a node can write.
    pub shapes: BTreeMap<String, Shape>,
    pub input: Shape,
    /// Whether the input is made of the state's keys.
    pub has_keys: bool,
    /// An input that the user's own code gives it.
    pub sample: Option<Value>,
    pub context: Option<Shape>,
    /// Its nodes, and then the user's tools and hooks.
    pub parts: Vec<Part>,
    /// Those of the routers that come before any node.
    pub first_hints: Hints,
    /// The text of the modules that it was built from.
    pub source: Vec<std::sync::Arc<str>>,
}

/// Something that counts as a node.
#[derive(Default)]
pub(crate) struct Part {
    pub name: String,
    pub hints: Hints,
    /// What a node takes, if that is not the state.
    pub argument: Option<Shape>,
    /// Each value by which its routers lead to a node, with that node.
    pub routes: Vec<(Value, String)>,
    /// The call that runs a tool, or one that a node of tools would answer.
    pub call: Option<Call>,
}

pub(crate) struct Call {
    pub node: String,
    pub tool: String,
    pub arguments: Shape,
}

/// What some code compares with and looks up.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Hints {
    pub literals: Vec<Value>,
    pub keys: Vec<String>,
}

impl Brief {
    pub fn part(&self, name: &str) -> Option<&Part> {
        self.parts.iter().find(|part| part.name == name)
    }

    /// Whether every path through the source of this node or tool was followed.
    pub fn is_read(&self, name: &str) -> bool {
        match self.facts.topology.find(name) {
            Some(node) => self.facts.nodes[node].reads.is_some() && !self.facts.is_hidden(node),
            None => self.facts.read_tools.contains(name),
        }
    }

    pub fn hints(&self) -> impl Iterator<Item = &Hints> {
        self.parts.iter().map(|part| &part.hints).chain([&self.first_hints])
    }

    pub fn is_written(&self, key: &str) -> bool {
        self.facts.nodes.iter().any(|node| node.writes_to(key).any(|write| !write.is_incidental))
    }

    /// Whether a node writes it back only as a part of the whole state.
    pub fn is_passed_on(&self, key: &str) -> bool {
        self.facts.nodes.iter().any(|node| node.writes_to(key).any(|write| write.is_incidental))
    }

    /// The keys that code looks up inside a channel's value.
    pub fn members_of<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a String> {
        self.facts
            .nodes
            .iter()
            .flat_map(|node| node.all_reads())
            .filter(move |it| it.key == key)
            .flat_map(|it| &it.members)
    }

    pub fn is_looked_up(&self, key: &str) -> bool {
        let reads = self.facts.nodes.iter().flat_map(|node| node.all_reads());
        reads.map(|read| &read.key).chain(self.hints().flat_map(|hints| &hints.keys)).any(|it| it == key)
    }
}
