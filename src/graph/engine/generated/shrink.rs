//! Takes a graph apart, piece by piece, for as long as it still shows a difference.

use super::spec::{NodeSpec, Spec};
use crate::graph::engine::START;
use crate::model::value::Value;

/// `shows` is given graphs that may not compile, and must say no to those.
pub(crate) fn shrink(mut spec: Spec, shows: &mut dyn FnMut(&Spec) -> bool) -> Spec {
    'shrinking: loop {
        for simpler in simpler_graphs(&spec) {
            if simpler != spec && shows(&simpler) {
                spec = simpler;
                continue 'shrinking;
            }
        }
        return spec;
    }
}

/// Copies of an original, each with one change.
struct Edits<'a, T> {
    original: &'a T,
    copies: Vec<T>,
}

impl<T: Clone> Edits<'_, T> {
    /// What `change` returns, such as a part that it removed, is discarded.
    fn add<R>(&mut self, change: impl FnOnce(&mut T) -> R) {
        let mut copy = self.original.clone();
        change(&mut copy);
        self.copies.push(copy);
    }
}

/// Each has less in it than `spec`, or an edge moved to START. The boldest come first.
fn simpler_graphs(spec: &Spec) -> Vec<Spec> {
    let subgraphs = spec.family().into_iter().skip(1).cloned().collect();
    let mut edits = Edits { original: spec, copies: subgraphs };
    for name in spec.nodes.keys() {
        edits.add(|it| remove_node(it, name));
    }
    // LangGraph treats a state with no keys in a way of its own.
    if spec.channels.len() > 1 {
        for key in spec.channels.keys() {
            edits.add(|it| remove_channel(it, key));
        }
    }
    simplify_routers(&mut edits);
    simplify_edges(&mut edits);
    edits.add(|it| it.input.clear());
    edits.add(|it| it.input_keys = None);
    edits.add(|it| it.output_keys = None);
    edits.add(|it| it.recursion_limit = None);
    for key in spec.channels.keys() {
        edits.add(|it| it.channels.entry(key.clone()).or_default().unset = false);
    }
    for (name, node) in &spec.nodes {
        for simpler in simpler_nodes(node) {
            edits.add(|it| it.nodes.insert(name.clone(), simpler));
        }
    }
    edits.copies
}

fn simplify_routers(edits: &mut Edits<'_, Spec>) {
    for (index, router) in edits.original.routers.iter().enumerate() {
        edits.add(|it| it.routers.remove(index));
        for branch in &router.branches {
            edits.add(|it| {
                it.routers.remove(index);
                it.edges.extend(branch.iter().map(|target| (router.after.clone(), target.node().into())));
            });
            edits.add(|it| it.routers[index].branches = vec![branch.clone()]);
            edits.add(|it| {
                for targets in &mut it.routers[index].branches {
                    targets.pop();
                }
            });
        }
    }
}

fn simplify_edges(edits: &mut Edits<'_, Spec>) {
    for (index, (_, target)) in edits.original.joins.iter().enumerate() {
        edits.add(|it| {
            it.joins.remove(index);
            it.edges.push((START.into(), target.clone()));
        });
    }
    for index in 0..edits.original.edges.len() {
        edits.add(|it| it.edges.remove(index));
        edits.add(|it| it.edges[index].0 = START.into());
    }
}

fn simpler_nodes(node: &NodeSpec) -> Vec<NodeSpec> {
    let mut edits = Edits { original: node, copies: Vec::new() };
    edits.add(|it| it.reads.clear());
    edits.add(|it| it.goto.clear());
    edits.add(|it| it.interrupt = false);
    edits.add(|it| it.fails = false);
    edits.add(|it| it.defer = false);
    for (index, write) in node.writes.iter().enumerate() {
        edits.add(|it| it.writes.remove(index));
        edits.add(|it| it.writes[index].overwrite = false);
        let smaller_choices = write.choices.iter().flat_map(without_one_part);
        for value in write.choices.iter().cloned().chain(smaller_choices) {
            edits.add(|it| it.writes[index].choices = vec![value]);
        }
    }
    if let Some(subgraph) = &node.subgraph {
        for simpler in simpler_graphs(subgraph) {
            edits.add(|it| it.subgraph = Some(Box::new(simpler)));
        }
    }
    edits.copies
}

fn without_one_part(value: &Value) -> Vec<Value> {
    fn without<T: Clone>(parts: &[T]) -> impl Iterator<Item = Vec<T>> {
        (0..parts.len()).map(|index| [&parts[..index], &parts[index + 1..]].concat())
    }
    match value {
        Value::Seq(kind, items) => without(items).map(|items| Value::Seq(*kind, items)).collect(),
        Value::Map(entries) => without(entries).map(Value::Map).collect(),
        _ => Vec::new(),
    }
}

/// What the node led to now follows START, so that it still runs.
fn remove_node(spec: &mut Spec, name: &str) {
    spec.nodes.remove(name);
    spec.edges.retain(|(_, to)| to != name);
    spec.joins.retain(|(from, to)| to != name && from.iter().all(|source| source != name));
    for (from, _) in &mut spec.edges {
        if from == name {
            *from = START.into();
        }
    }
    for router in &mut spec.routers {
        if router.after == name {
            router.after = START.into();
        }
        for targets in &mut router.branches {
            targets.retain(|target| target.node() != name);
        }
    }
    for node in spec.nodes.values_mut() {
        node.goto.retain(|target| target.node() != name);
    }
}

fn remove_channel(spec: &mut Spec, key: &str) {
    spec.channels.remove(key);
    spec.input.remove(key);
    for router in &mut spec.routers {
        if router.reads.as_deref() == Some(key) {
            router.reads = None;
        }
    }
    for listed in [&mut spec.input_keys, &mut spec.output_keys] {
        let Some(keys) = listed else { continue };
        keys.retain(|other| other != key);
        if keys.is_empty() {
            *listed = None;
        }
    }
    for node in spec.nodes.values_mut() {
        node.reads.retain(|other| other != key);
        node.writes.retain(|write| write.key != key);
    }
}
