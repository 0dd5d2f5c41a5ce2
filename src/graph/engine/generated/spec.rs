//! A graph as data: what a graph file holds, what the fuzzer generates, and what it shrinks.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::value::Value;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares a struct in which every field is optional, and is left out when it has its default.
macro_rules! sparse {
    ($(#[$about:meta])* struct $name:ident { $($(#[$note:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$about])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub(crate) struct $name {
            $($(#[$note])* #[serde(skip_serializing_if = "is_default")] pub $field: $type,)*
        }
    };
}

sparse! {
    struct Spec {
        channels: BTreeMap<String, ChannelSpec>,
        nodes: BTreeMap<String, NodeSpec>,
        edges: Vec<(String, String)>,
        /// Each is its sources and its target.
        joins: Vec<(Vec<String>, String)>,
        routers: Vec<RouterSpec>,
        input: BTreeMap<String, Value>,
        input_keys: Option<Vec<String>>,
        output_keys: Option<Vec<String>>,
        recursion_limit: Option<usize>,
    }
}

sparse! {
    struct ChannelSpec {
        reducer: Option<String>,
        unset: bool,
    }
}

sparse! {
    struct NodeSpec {
        /// What these channels hold decides which of a write's choices is written.
        reads: Vec<String>,
        writes: Vec<WriteSpec>,
        goto: Vec<Target>,
        interrupt: bool,
        fails: bool,
        defer: bool,
        subgraph: Option<Box<Spec>>,
    }
}

sparse! {
    struct WriteSpec {
        key: String,
        /// Short for a single choice.
        value: Option<Value>,
        choices: Vec<Value>,
        overwrite: bool,
    }
}

sparse! {
    struct RouterSpec {
        after: String,
        reads: Option<String>,
        /// With this, the first branch is taken when the channel equals it, and the second when not.
        equals: Option<Value>,
        branches: Vec<Vec<Target>>,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a node's name, or a table with `send` and `argument`")]
pub(crate) enum Target {
    Node(String),
    Send { send: String, argument: i64 },
}

impl Target {
    pub fn node(&self) -> &str {
        let (Target::Node(node) | Target::Send { send: node, .. }) = self;
        node
    }
}

impl WriteSpec {
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.value.iter().chain(&self.choices)
    }
}

impl Spec {
    /// Whether the channel may come to hold an `Overwrite` that nothing unwrapped.
    pub fn stores_a_wrapper(&self, key: &str) -> bool {
        self.channels[key].unset
            && self.nodes.values().flat_map(|node| &node.writes).any(|it| it.overwrite && it.key == key)
    }

    /// This graph and all its subgraphs.
    pub fn family(&self) -> Vec<&Spec> {
        let children = self.nodes.values().filter_map(|node| node.subgraph.as_deref());
        [self].into_iter().chain(children.flat_map(Spec::family)).collect()
    }
}

/// A small number that depends on all of `value`, including the order of lists. Nodes and routers decide by it.
pub(super) fn digest(value: &Value) -> usize {
    const MODULUS: i128 = 1_000_003;
    let sum: i128 = match value {
        Value::Int(number) => *number,
        Value::Str(text) => text.chars().map(|letter| i128::from(u32::from(letter))).sum(),
        Value::Seq(crate::model::value::SeqKind::List, items) => {
            items.iter().zip(1..).map(|(item, weight)| weight * (1 + digest(item) as i128)).sum()
        }
        _ => value.children().map(|child| digest(child) as i128).sum(),
    };
    sum.rem_euclid(MODULUS) as usize
}
