//! Turns a graph's data into a graph that runs, or says exactly what is wrong with it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::spec::{NodeSpec, RouterSpec, Spec, Target, WriteSpec, digest};
use crate::graph::engine::{END, Graph, PendingWrite, START, Task};
use crate::model::suggestion::suggestion;
use crate::model::value::Value;
use crate::reducer::native::registry::Registry;
use crate::reducer::native::{Datum, Folder};

/// LangGraph's own default for Python.
const MAX_RECURSION_LIMIT: usize = 10_007;

/// The reducers that channels may name.
pub(crate) struct Reducers(BTreeMap<String, Arc<dyn Folder>>);

#[derive(Debug)]
pub(crate) struct Mistake {
    /// The keys and positions that lead to it.
    pub path: Vec<String>,
    pub message: String,
}

type Compiled<T> = Result<T, Mistake>;

trait Within {
    fn within(self, path: &[&dyn ToString]) -> Self;
}

impl<T> Within for Compiled<T> {
    fn within(self, path: &[&dyn ToString]) -> Self {
        self.map_err(|it| Mistake { path: path.iter().map(|step| step.to_string()).chain(it.path).collect(), ..it })
    }
}

fn mistake<T>(message: String) -> Compiled<T> {
    Err(Mistake { path: Vec::new(), message })
}

fn unknown<'a, T>(kind: &str, name: &str, known: impl Iterator<Item = &'a String>) -> Compiled<T> {
    mistake(format!("there is no {kind} named `{name}`.{}", suggestion(name, known)))
}

impl Reducers {
    /// Of two reducers with one name, that of the later registry counts.
    pub fn of(registries: &[&Registry]) -> Self {
        let entries = registries.iter().flat_map(|registry| &registry.entries);
        Self(entries.filter_map(|entry| Some((entry.about().name.clone(), entry.folder()?))).collect())
    }

    fn find(&self, name: &str) -> Compiled<Arc<dyn Folder>> {
        self.0.get(name).cloned().map_or_else(|| unknown("reducer", name, self.0.keys()), Ok)
    }
}

impl Spec {
    pub fn compile(&self, name: &str, reducers: &Reducers) -> Compiled<Graph> {
        let mut graph = Graph::new(name);
        for (name, channel) in &self.channels {
            let reducer = channel.reducer.as_ref().map(|it| reducers.find(it)).transpose();
            graph.add_channel(name, reducer.within(&[&"channels", name, &"reducer"])?, channel.unset);
        }
        for (name, node) in &self.nodes {
            self.add_node(&mut graph, name, node, reducers).within(&[&"nodes", name])?;
        }
        self.wire(&mut graph)?;
        self.set_up_the_call(&mut graph)?;
        let mut sources = self.edges.iter().map(|edge| &edge.0).chain(self.routers.iter().map(|it| &it.after));
        if !sources.any(|from| from == START) {
            return mistake("no edge or router starts from START".into()).within(&[&"edges"]);
        }
        Ok(graph)
    }

    fn wire(&self, graph: &mut Graph) -> Compiled<()> {
        for (index, (from, to)) in self.edges.iter().enumerate() {
            self.source(from).and_then(|()| self.target(to)).within(&[&"edges", &index])?;
            graph.edge(from, to);
        }
        for (index, (from, to)) in self.joins.iter().enumerate() {
            if from.is_empty() {
                return mistake("a join needs a source".into()).within(&[&"joins", &index]);
            }
            from.iter().chain([to]).try_for_each(|name| self.node(name)).within(&[&"joins", &index])?;
            graph.join(&from.iter().map(String::as_str).collect::<Vec<_>>(), to);
        }
        for (index, router) in self.routers.iter().enumerate() {
            self.add_router(graph, router).within(&[&"routers", &index])?;
        }
        Ok(())
    }

    /// The input, the schemas and the recursion limit.
    fn set_up_the_call(&self, graph: &mut Graph) -> Compiled<()> {
        for (key, value) in &self.input {
            let write = self.write(graph, key, value, false).within(&[&"input", key])?;
            graph.input.push(write);
        }
        if let Some(keys) = self.schema(&self.input_keys).within(&[&"input-keys"])? {
            graph.input_keys(&keys);
        }
        if let Some(keys) = self.schema(&self.output_keys).within(&[&"output-keys"])? {
            graph.output_keys(&keys);
        }
        if let Some(limit) = self.recursion_limit {
            if !(1..=MAX_RECURSION_LIMIT).contains(&limit) {
                return mistake(format!("the limit must be from 1 to {MAX_RECURSION_LIMIT}"))
                    .within(&[&"recursion-limit"]);
            }
            graph.recursion_limit(limit);
        }
        Ok(())
    }

    fn channel(&self, name: &str) -> Compiled<usize> {
        self.channels
            .keys()
            .position(|known| known == name)
            .map_or_else(|| unknown("channel", name, self.channels.keys()), Ok)
    }

    fn schema<'a>(&self, keys: &'a Option<Vec<String>>) -> Compiled<Option<Vec<&'a str>>> {
        keys.as_ref().map(|keys| keys.iter().map(|key| self.channel(key).map(|_| key.as_str())).collect()).transpose()
    }

    fn node(&self, name: &str) -> Compiled<()> {
        if self.nodes.contains_key(name) { Ok(()) } else { unknown("node", name, self.nodes.keys()) }
    }

    fn source(&self, name: &str) -> Compiled<()> {
        if name == START { Ok(()) } else { self.node(name) }
    }

    fn target(&self, name: &str) -> Compiled<()> {
        if name == END { Ok(()) } else { self.node(name) }
    }

    fn write(&self, graph: &Graph, key: &str, value: &Value, overwrites: bool) -> Compiled<PendingWrite> {
        let channel = self.channel(key)?;
        let Some(reducer) = &graph.channels[channel].reducer else {
            return Ok(PendingWrite { channel, value: Datum::new(value.clone()), overwrites });
        };
        match if overwrites { reducer.state_from(value) } else { reducer.update_from(value) } {
            Ok(value) => Ok(PendingWrite { channel, value, overwrites }),
            Err(why) => mistake(format!("`{}` cannot take {}: {why}", reducer.name(), value.brief())),
        }
    }

    fn choices(&self, graph: &Graph, write: &WriteSpec) -> Compiled<Vec<PendingWrite>> {
        let choices = write
            .values()
            .map(|value| self.write(graph, &write.key, value, write.overwrite))
            .collect::<Compiled<Vec<_>>>()?;
        if choices.is_empty() { mistake("a write needs a `value` or `choices`".into()) } else { Ok(choices) }
    }

    fn add_node(&self, graph: &mut Graph, name: &str, node: &NodeSpec, reducers: &Reducers) -> Compiled<()> {
        if [START, END].contains(&name) {
            return mistake(format!("a node cannot be named {name}"));
        }
        if let Some(child) = &node.subgraph {
            if *node != (NodeSpec { subgraph: node.subgraph.clone(), defer: node.defer, ..NodeSpec::default() }) {
                return mistake("a node with a subgraph can do nothing else".into());
            }
            graph.subgraph(name, child.compile(name, reducers).within(&[&"subgraph"])?);
        } else {
            let reads =
                node.reads.iter().map(|key| self.channel(key)).collect::<Compiled<Vec<_>>>().within(&[&"reads"])?;
            let writes =
                node.writes.iter().enumerate().map(|(index, it)| self.choices(graph, it).within(&[&"writes", &index]));
            let writes = writes.collect::<Compiled<Vec<_>>>()?;
            node.goto.iter().try_for_each(|it| self.target(it.node())).within(&[&"goto"])?;
            let NodeSpec { goto, interrupt, fails, .. } = node.clone();
            graph.node(name, move |task| {
                if interrupt && task.interrupt() {
                    return;
                }
                // A `Send` task gets its argument in place of the state.
                let sent = task.sent().map(|argument| digest(&argument.value()));
                let seen = sent.unwrap_or_else(|| reads.iter().map(|&channel| read_digest(task, channel)).sum());
                writes.iter().for_each(|choices| task.push(choices[seen % choices.len()].clone()));
                follow(task, &goto);
                if fails {
                    task.fail("as it was told to");
                }
            });
        }
        if node.defer {
            graph.defer(name);
        }
        Ok(())
    }

    fn add_router(&self, graph: &mut Graph, router: &RouterSpec) -> Compiled<()> {
        self.source(&router.after).within(&[&"after"])?;
        router.branches.iter().flatten().try_for_each(|it| self.target(it.node())).within(&[&"branches"])?;
        let reads = router.reads.as_ref().map(|key| self.channel(key)).transpose().within(&[&"reads"])?;
        let RouterSpec { equals, branches, .. } = router.clone();
        if branches.is_empty() || (equals.is_some() && (reads.is_none() || branches.len() != 2)) {
            return mistake(
                "a router needs `branches`, and with `equals` it needs `reads` and exactly two of them".into(),
            );
        }
        graph.router(&router.after, move |task| {
            let choice = match (reads, &equals) {
                (Some(channel), Some(wanted)) => {
                    usize::from(!task.read_channel(channel).is_some_and(|it| it.value().is_same_as(wanted)))
                }
                (Some(channel), None) => read_digest(task, channel),
                (None, _) => 0,
            };
            follow(task, &branches[choice % branches.len()]);
        });
        Ok(())
    }
}

fn read_digest(task: &mut Task<'_>, channel: usize) -> usize {
    task.read_channel(channel).map_or(1, |datum| digest(&datum.value()))
}

fn follow(task: &mut Task<'_>, targets: &[Target]) {
    for target in targets {
        match target {
            Target::Node(node) => task.goto(node),
            Target::Send { send, argument } => task.send(send, *argument),
        }
    }
}
