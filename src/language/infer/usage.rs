//! What a body does with a value and with each part of it.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use crate::model::shape::Shape;
use crate::model::value::{SeqKind, Value};

/// Parts nested deeper than this are not told apart.
const MAX_DEPTH: usize = 6;

/// An argument of the reducer, or a part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Node(usize);

/// What a use says about a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    List,
    Set,
    Tuple,
    Map,
    Str,
    Int,
    Float,
    Bool,
    None,
    /// Looped over or measured.
    Iterable,
    /// Combined with another value by an operator, or returned as the new state.
    Joined,
    /// Put into a collection as one item.
    Placed,
}

impl Kind {
    /// The kind of a shape that says nothing more than its kind.
    pub(super) fn of_plain(shape: &Shape) -> Option<Kind> {
        Some(match shape {
            Shape::Seq(SeqKind::List, _) => Kind::List,
            Shape::Seq(SeqKind::Set, _) => Kind::Set,
            Shape::Seq(SeqKind::Tuple, _) => Kind::Tuple,
            Shape::Map(..) => Kind::Map,
            Shape::Str => Kind::Str,
            Shape::Int(..) => Kind::Int,
            Shape::Float(..) => Kind::Float,
            Shape::Bool => Kind::Bool,
            Shape::Exactly(Value::None) => Kind::None,
            _ => return None,
        })
    }
}

#[derive(Clone, Default)]
pub(crate) struct Usage {
    depth: usize,
    /// What it is taken to be.
    pub used_as: BTreeSet<Kind>,
    /// What it is checked to be, which means that it may be something else too.
    pub tested_as: BTreeSet<Kind>,
    /// Classes that it is checked or declared to be.
    pub classes: Vec<Shape>,
    /// Values that it is compared with, or that would get through a parser.
    pub literals: Vec<Value>,
    /// The body asserts a narrower type, so not all that is declared can really occur.
    pub is_narrowed: bool,
    /// Keys and attributes that the body copes without.
    pub optional: BTreeSet<SmolStr>,
    keys: Vec<(SmolStr, Node)>,
    attributes: Vec<(SmolStr, Node)>,
    /// What a loop over it yields: a list's items or a map's keys.
    item: Option<Node>,
    /// What a computed key or index finds in it.
    value: Option<Node>,
    positions: Vec<Node>,
}

#[derive(Default)]
pub(crate) struct Usages(Vec<Usage>);

/// A reducer's body, as far as it could be followed.
pub(crate) struct Body {
    pub usages: Usages,
    pub state: Node,
    pub update: Node,
    pub literals: Vec<Value>,
}

impl Default for Body {
    fn default() -> Self {
        let mut usages = Usages::default();
        Self { state: usages.root(), update: usages.root(), usages, literals: Vec::new() }
    }
}

pub(super) type Members = Vec<(SmolStr, Vec<Node>)>;

/// Recording.
impl Usages {
    pub fn root(&mut self) -> Node {
        self.0.push(Usage::default());
        Node(self.0.len() - 1)
    }

    pub fn at(&mut self, node: Node) -> &mut Usage {
        &mut self.0[node.0]
    }

    fn child(&mut self, parent: Node, known: Option<Node>, attach: impl FnOnce(&mut Usage, Node)) -> Node {
        if let Some(known) = known {
            return known;
        }
        let depth = self.0[parent.0].depth + 1;
        let child = self.root();
        self.at(child).depth = depth;
        if depth <= MAX_DEPTH {
            attach(self.at(parent), child);
        }
        child
    }

    pub fn key(&mut self, node: Node, name: &str) -> Node {
        let known = self.0[node.0].keys.iter().find(|(key, _)| key == name).map(|(_, child)| *child);
        self.child(node, known, |usage, child| usage.keys.push((name.into(), child)))
    }

    pub fn attribute(&mut self, node: Node, name: &str) -> Node {
        let known = self.0[node.0].attributes.iter().find(|(key, _)| key == name).map(|(_, child)| *child);
        self.child(node, known, |usage, child| usage.attributes.push((name.into(), child)))
    }

    pub fn item(&mut self, node: Node) -> Node {
        self.child(node, self.0[node.0].item, |usage, child| usage.item = Some(child))
    }

    pub fn value(&mut self, node: Node) -> Node {
        self.child(node, self.0[node.0].value, |usage, child| usage.value = Some(child))
    }

    /// Positions must be asked for in order.
    pub fn position(&mut self, node: Node, index: usize) -> Node {
        self.child(node, self.0[node.0].positions.get(index).copied(), |usage, child| usage.positions.push(child))
    }

    /// A node with the contents of `state` and none of its own uses. Keys count as contents
    /// unless `updates` have their own, which makes them commands rather than pieces of state.
    pub(super) fn contents_of(&mut self, state: Node, updates: &[Node]) -> Node {
        let Usage { item, value, mut keys, attributes, .. } = self.0[state.0].clone();
        if !self.keys(updates).is_empty() {
            keys.clear();
        }
        let optional = keys.iter().map(|(name, _)| name.clone()).collect();
        let contents = self.root();
        *self.at(contents) = Usage { item, value, keys, attributes, optional, ..Usage::default() };
        contents
    }
}

/// Reading. A value may be known through several nodes, so each question is put to a group.
impl Usages {
    pub(super) fn each<'a>(&'a self, nodes: &'a [Node]) -> impl Iterator<Item = &'a Usage> {
        nodes.iter().map(|node| &self.0[node.0])
    }

    pub(super) fn is(&self, nodes: &[Node], kind: Kind) -> bool {
        self.each(nodes).any(|usage| usage.used_as.contains(&kind))
    }

    pub(super) fn is_tested(&self, nodes: &[Node]) -> bool {
        self.each(nodes)
            .any(|usage| usage.tested_as.iter().any(|kind| *kind != Kind::None) || !usage.classes.is_empty())
    }

    pub(super) fn has_evidence(&self, nodes: &[Node]) -> bool {
        let is_telling = |kind: &Kind| !matches!(kind, Kind::Joined | Kind::Placed);
        let has_parts = |usage: &Usage| usage.keys.len() + usage.attributes.len() + usage.positions.len() > 0;
        let is_evidence =
            |usage: &Usage| usage.used_as.iter().any(is_telling) || !usage.literals.is_empty() || has_parts(usage);
        self.is_tested(nodes) || self.each(nodes).any(is_evidence)
    }

    pub(super) fn literals(&self, nodes: &[Node]) -> BTreeSet<Value> {
        self.each(nodes).flat_map(|usage| usage.literals.iter().cloned()).collect()
    }

    pub(super) fn is_optional(&self, nodes: &[Node], name: &str) -> bool {
        let mentions = |usage: &&Usage| usage.keys.iter().chain(&usage.attributes).any(|(key, _)| key == name);
        self.each(nodes).filter(mentions).all(|usage| usage.optional.contains(name))
    }

    pub(super) fn keys(&self, nodes: &[Node]) -> Members {
        group(self.each(nodes).flat_map(|usage| &usage.keys))
    }

    pub(super) fn attributes(&self, nodes: &[Node]) -> Members {
        group(self.each(nodes).flat_map(|usage| &usage.attributes))
    }

    pub(super) fn items(&self, nodes: &[Node]) -> Vec<Node> {
        self.each(nodes).filter_map(|usage| usage.item).collect()
    }

    pub(super) fn values(&self, nodes: &[Node]) -> Vec<Node> {
        self.each(nodes).filter_map(|usage| usage.value).collect()
    }

    /// A list's items, however they were reached.
    pub(super) fn elements(&self, nodes: &[Node]) -> Vec<Node> {
        [self.items(nodes), self.values(nodes)].concat()
    }

    pub(super) fn positions(&self, nodes: &[Node]) -> Vec<Vec<Node>> {
        let count = self.each(nodes).map(|usage| usage.positions.len()).max().unwrap_or(0);
        (0..count)
            .map(|index| self.each(nodes).filter_map(|usage| usage.positions.get(index).copied()).collect())
            .collect()
    }
}

fn group<'a>(members: impl Iterator<Item = &'a (SmolStr, Node)>) -> Members {
    let mut groups = Members::new();
    for (name, node) in members {
        match groups.iter_mut().find(|(known, _)| known == name) {
            Some((_, nodes)) => nodes.push(*node),
            None => groups.push((name.clone(), vec![*node])),
        }
    }
    groups
}
