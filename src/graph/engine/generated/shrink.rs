//! Takes a graph apart, piece by piece, for as long as it still shows a difference.

use super::spec::{NodeSpec, Spec, Target};
use crate::graph::engine::START;
use crate::model::value::Value;

/// `shows` is given graphs that may not compile, and must say no to those.
pub(crate) fn shrink(mut spec: Spec, shows: &mut dyn FnMut(&Spec) -> bool) -> Spec {
    while let Some(smaller) = simpler_graphs(&spec).into_iter().find(|it| *it != spec && shows(it)) {
        spec = smaller;
    }
    spec
}

/// Each has less in it than `spec`, or an edge moved to START. The boldest come first.
fn simpler_graphs(spec: &Spec) -> Vec<Spec> {
    let mut found: Vec<Spec> = spec.family().into_iter().skip(1).cloned().collect();
    let mut edit = |change: &dyn Fn(&mut Spec)| {
        found.push(spec.clone());
        found.last_mut().map(change);
    };
    spec.nodes.keys().for_each(|name| edit(&|it| remove_node(it, name)));
    // LangGraph treats a state with no keys in a way of its own.
    spec.channels.keys().filter(|_| spec.channels.len() > 1).for_each(|key| edit(&|it| remove_channel(it, key)));
    for (index, router) in spec.routers.iter().enumerate() {
        edit(&|it| drop(it.routers.remove(index)));
        for branch in &router.branches {
            edit(&|it| {
                it.routers.remove(index);
                it.edges.extend(branch.iter().map(|target| (router.after.clone(), target.node().into())));
            });
            edit(&|it| it.routers[index].branches = vec![branch.clone()]);
            edit(&|it| it.routers[index].branches.iter_mut().for_each(|targets| drop(targets.pop_if(|_| true))));
        }
    }
    for (index, (_, target)) in spec.joins.iter().enumerate() {
        edit(&|it| {
            it.joins.remove(index);
            it.edges.push((START.into(), target.clone()));
        });
    }
    for index in 0..spec.edges.len() {
        edit(&|it| drop(it.edges.remove(index)));
        edit(&|it| it.edges[index].0 = START.into());
    }
    edit(&|it| it.input.clear());
    edit(&|it| it.input_keys = None);
    edit(&|it| it.output_keys = None);
    edit(&|it| it.recursion_limit = None);
    spec.channels.keys().for_each(|key| edit(&|it| it.channels.entry(key.clone()).or_default().unset = false));
    for (name, node) in &spec.nodes {
        simpler_nodes(node)
            .into_iter()
            .for_each(|simpler| edit(&|it| drop(it.nodes.insert(name.clone(), simpler.clone()))));
    }
    found
}

fn simpler_nodes(node: &NodeSpec) -> Vec<NodeSpec> {
    let mut found = Vec::new();
    let mut edit = |change: &dyn Fn(&mut NodeSpec)| {
        found.push(node.clone());
        found.last_mut().map(change);
    };
    edit(&|it| it.reads.clear());
    edit(&|it| it.goto.clear());
    edit(&|it| it.interrupt = false);
    edit(&|it| it.fails = false);
    edit(&|it| it.defer = false);
    for (index, write) in node.writes.iter().enumerate() {
        edit(&|it| drop(it.writes.remove(index)));
        edit(&|it| it.writes[index].overwrite = false);
        for value in write.choices.iter().cloned().chain(write.choices.iter().flat_map(without_one_part)) {
            edit(&|it| it.writes[index].choices = vec![value.clone()]);
        }
    }
    for child in node.subgraph.iter().flat_map(|child| simpler_graphs(child)) {
        edit(&|it| it.subgraph = Some(Box::new(child.clone())));
    }
    found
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
    let sources = spec.edges.iter_mut().map(|edge| &mut edge.0).chain(spec.routers.iter_mut().map(|it| &mut it.after));
    sources.filter(|source| *source == name).for_each(|source| *source = START.into());
    let targets =
        spec.routers.iter_mut().flat_map(|it| &mut it.branches).chain(spec.nodes.values_mut().map(|it| &mut it.goto));
    targets.for_each(|targets: &mut Vec<Target>| targets.retain(|target| target.node() != name));
}

fn remove_channel(spec: &mut Spec, key: &str) {
    spec.channels.remove(key);
    spec.input.remove(key);
    spec.routers.iter_mut().for_each(|router| drop(router.reads.take_if(|read| read == key)));
    spec.input_keys.iter_mut().chain(&mut spec.output_keys).for_each(|keys| keys.retain(|other| other != key));
    [&mut spec.input_keys, &mut spec.output_keys]
        .into_iter()
        .for_each(|keys| drop(keys.take_if(|keys| keys.is_empty())));
    for node in spec.nodes.values_mut() {
        node.reads.retain(|other| other != key);
        node.writes.retain(|write| write.key != key);
    }
}
