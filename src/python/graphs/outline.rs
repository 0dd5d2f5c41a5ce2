//! What each node of a graph writes, and where it can lead.

use std::collections::BTreeMap;

use ruff_python_ast::Expr;

use super::builder::START;
use super::interpreter::{Interpreter, each_path};
use super::values::{Arguments, Builder, Condition, Dict, Function, Known, Node, Router, shared};
use crate::python::runtime::Python;
use crate::python::source::{At, Channel, Field, Schema};
use crate::report::Gap;
use crate::scenario::Location;
use crate::superstep::Access;
use crate::topology::{ENTRY, Join, Topology};
use crate::value::Value;

const MAX_NESTING: usize = 4;
const SKETCH_DEPTH: usize = 4;

/// A graph as far as source shows it.
pub(super) struct Outline<'p> {
    pub location: Location,
    pub channels: BTreeMap<&'p str, Field<'p>>,
    /// Whether every channel is known, so that any other key is unknown to LangGraph too.
    pub knows_every_key: bool,
    /// Keys that may hold something before any node has written them.
    pub supplied: Vec<&'p str>,
    pub topology: Topology,
    /// One for each vertex.
    pub nodes: Vec<Behaviour>,
    pub gaps: Vec<Gap>,
}

#[derive(Default)]
pub(super) struct Behaviour {
    pub writes: Vec<Written>,
    pub router_reads: Vec<Access>,
    /// The node's own `goto` and each of its routers make one choice each, among these.
    pub choices: Vec<Vec<Move>>,
    /// Channels that it changes in place, and the expression that does so.
    pub mutations: Vec<(Access, String)>,
}

/// One key that a node writes, on one of its paths.
#[derive(Clone)]
pub(super) struct Written {
    pub access: Access,
    pub conditions: Vec<Condition>,
    pub sketch: Value,
    pub echo: Option<Echo>,
    pub removes_messages: bool,
    /// The key is only there because the whole state is written back.
    pub is_incidental: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Echo {
    Unchanged,
    /// With something added to it.
    Extended,
    /// Less some messages.
    Reduced,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Move {
    pub nodes: Vec<usize>,
    /// Each target of a `Send`. One that is sent to an unknown number of times is here twice.
    pub sends: Vec<usize>,
    pub conditions: Vec<Condition>,
}

pub(super) struct Outliner<'p, 'b> {
    python: &'p Python<'p>,
    builder: &'b Builder<'p>,
    outline: Outline<'p>,
    nesting: usize,
}

impl<'p> Python<'p> {
    pub(super) fn place(&self, at: At<'_, Expr>) -> Location {
        self.workspace.location(&at.module.path, at.line())
    }

    pub(super) fn outline(&'p self, builder: &Builder<'p>, nesting: usize) -> Outline<'p> {
        let (channels, supplied, topology, nodes, gaps) = Default::default();
        let knows_every_key = builder.state.is_some() && builder.skipped.is_empty();
        let outline =
            Outline { location: self.place(builder.at), channels, knows_every_key, supplied, topology, nodes, gaps };
        let mut outliner = Outliner { python: self, builder, outline, nesting };
        outliner.wire();
        builder.nodes.iter().for_each(|node| outliner.read_node(node));
        builder.routers.iter().for_each(|router| outliner.read_router(router));
        outliner.outline
    }
}

impl<'p> Outliner<'p, '_> {
    fn gap(&mut self, at: At<'p, Expr>, reason: String) {
        self.outline.gaps.push(Gap { location: self.python.place(at), reason, hides_reducers: false });
    }

    /// Of several declarations of a key, the first wins.
    fn add_schema(&mut self, schema: Option<&Schema<'p>>) {
        self.outline.knows_every_key &= schema.is_some_and(|it| it.is_complete);
        for field in schema.iter().flat_map(|it| &it.fields) {
            self.outline.channels.entry(field.key).or_insert_with(|| field.clone());
        }
    }

    fn index(&self, name: &str) -> Option<usize> {
        if name == START { Some(ENTRY) } else { self.outline.topology.find(name).filter(|&index| index != ENTRY) }
    }

    fn wire(&mut self) {
        let builder = self.builder;
        self.add_schema(builder.state.as_ref());
        builder.input.iter().chain(&builder.output).for_each(|schema| self.add_schema(schema.as_ref()));
        let declared = builder.input.iter().flatten().flat_map(|it| &it.fields).map(|it| it.key);
        let kept = self.outline.channels.keys().copied().filter(|key| builder.has_checkpointer || *key == "messages");
        self.outline.supplied = declared.chain(kept).collect();
        builder
            .skipped
            .iter()
            .for_each(|&at| self.gap(at, "this call names a node that is only known at run time".into()));

        self.outline.nodes.push(Behaviour::default());
        for node in &builder.nodes {
            if self.outline.topology.find(&node.name).is_none() {
                let index = self.outline.topology.add(&node.name, self.python.place(node.at));
                self.outline.topology.vertices[index].deferred = node.deferred;
                self.outline.nodes.push(Behaviour::default());
            }
        }
        for (sources, target, _) in &builder.edges {
            let sources: Option<Vec<usize>> = sources.iter().map(|name| self.index(name)).collect();
            match sources.zip(self.index(target)) {
                Some((sources, target)) if sources.len() == 1 => {
                    self.outline.topology.vertices[sources[0]].edges.push(target)
                }
                Some((sources, target)) if !sources.is_empty() => {
                    self.outline.topology.joins.push(Join { sources, target })
                }
                _ => {}
            }
        }
    }

    fn callable(&self, action: &Known<'p>) -> Option<Function<'p>> {
        let mut found = None;
        each_path(&self.python.project, self.builder.at.module, false, |it| {
            found = match (action, it.attribute(action, "__call__", None)) {
                (Known::Function(function), _) => Some(Function::clone(function)),
                (_, Known::Function(method)) => Some(Function::clone(&method)),
                _ => None,
            };
        });
        found
    }

    /// The annotation of a function's state parameter limits what it sees, and may add channels.
    fn input_schema(&mut self, function: &Function<'p>) -> Option<Schema<'p>> {
        let parameter = function.parameters?.iter_non_variadic_params().nth(function.given.positional.len())?;
        let annotation = function.module.at(parameter.annotation()?);
        let schema = self.python.project.schema(annotation);
        let is_loose = ["dict", "Dict", "Any", "Mapping"].iter().any(|it| annotation.text().starts_with(it));
        if !is_loose {
            self.add_schema(schema.as_ref());
        }
        schema
    }

    /// Calls `seen` with what `function` returns on each path that does not raise.
    fn paths(&self, function: &Function<'p>, mut seen: impl FnMut(&mut Interpreter<'p>, Known<'p>)) {
        each_path(&self.python.project, function.module, false, |it| {
            let state = Known::Dict(shared(Dict { is_state: true, ..Dict::default() }));
            // LangGraph passes these by name, so their defaults do not count.
            let named = ["config", "runtime", "store", "writer"].map(|name| (name.into(), Known::Opaque)).into();
            if let Some(returned) = it.try_invoke(function, Arguments { positional: vec![state], named }) {
                seen(it, returned);
            }
        });
    }

    fn read_node(&mut self, node: &Node<'p>) {
        let Some(index) = self.index(&node.name) else { return };
        node.input.iter().for_each(|schema| self.add_schema(schema.as_ref()));
        let at = self.python.place(node.at);
        if let Known::Builder(child) = &node.action {
            let child = child.borrow().clone();
            return self.outline.nodes[index].writes = self.subgraph_writes(&child, &at);
        }
        if node.action.built("ToolNode").is_some() {
            let written = plain_write(Access::certain("messages", &at), &Known::Opaque, &[]);
            return self.outline.nodes[index]
                .writes
                .extend(self.outline.channels.contains_key("messages").then_some(written));
        }
        let Some(function) = self.callable(&node.action) else {
            return self.gap(node.at, format!("the code of node `{}` could not be followed", node.name));
        };
        let input = node.input.clone().flatten().or(self.input_schema(&function)).or(self.builder.state.clone());
        let (mut paths, mut moves, mut mutations, mut is_whole) = (Vec::new(), Vec::new(), Vec::new(), true);
        self.paths(&function, |it, returned| {
            let at = it.last_return.map_or(at.clone(), |at| self.python.place(at));
            let mut writes = Vec::new();
            let mut goto = Vec::new();
            let parts = if matches!(returned, Known::List(_)) { returned.elements().items } else { vec![returned] };
            for part in parts {
                let command = part.built("Command");
                if command.is_none_or(|command| command.named("graph").is_none()) {
                    goto.extend(command.and_then(|it| it.named("goto")).cloned());
                    let update = command.map_or(Some(&part), |it| it.named("update"));
                    is_whole &= update
                        .is_none_or(|update| self.update(update, input.as_ref(), &at, &it.conditions, &mut writes));
                }
            }
            let targets = goto.iter().fold(Known::list(Vec::new(), false).elements(), |mut all, one| {
                all.extend(as_targets(one));
                all
            });
            moves.extend(
                self.moves(
                    &Known::List(shared(targets)),
                    &Known::NONE,
                    function.returns.map(|it| function.module.at(it)),
                    &it.conditions,
                )
                .unwrap_or_default(),
            );
            mutations.append(&mut it.mutations);
            paths.push(writes);
        });
        if !is_whole {
            self.gap(node.at, format!("not all that node `{}` returns could be followed", node.name));
        }

        let is_on_every_path = |key: &str| {
            paths.iter().all(|writes| writes.iter().any(|it: &Written| it.access.key == key && it.access.is_certain))
        };
        let mut writes: Vec<Written> = Vec::new();
        for written in paths.iter().flatten() {
            let is_known = |it: &Written| {
                (&it.access.location, &it.access.key, &it.sketch, &it.conditions)
                    == (&written.access.location, &written.access.key, &written.sketch, &written.conditions)
            };
            if !writes.iter().any(is_known) {
                writes.push(Written {
                    access: Access { is_certain: is_on_every_path(&written.access.key), ..written.access.clone() },
                    ..written.clone()
                });
            }
        }
        // Pydantic validates a node's input, which copies its lists and dicts.
        let sees_the_channels = input.as_ref().is_some_and(|schema| !schema.is_model);
        mutations.retain(|it| {
            sees_the_channels
                && self
                    .outline
                    .channels
                    .get(it.part.key.as_str())
                    .is_some_and(|field| !it.needs_a_container || (it.part.is_whole && is_container(field)))
        });
        mutations.sort_by_key(|it| it.at.line());
        let mutations = mutations
            .iter()
            .map(|it| (Access::certain(&it.part.key, &self.python.place(it.at)), it.at.text().into()))
            .collect();
        let behaviour = &mut self.outline.nodes[index];
        (behaviour.writes, behaviour.mutations) = (writes, mutations);
        behaviour.choices.push(distinct_moves(moves));
    }

    /// Adds what `update` writes, and says whether that is all.
    fn update(
        &self,
        update: &Known<'p>,
        input: Option<&Schema<'p>>,
        at: &Location,
        conditions: &[Condition],
        writes: &mut Vec<Written>,
    ) -> bool {
        let dict = match update {
            Known::Dict(dict) => dict.borrow(),
            Known::OutputOf(child) => {
                writes.extend(self.subgraph_writes(&child.borrow(), at));
                return true;
            }
            other => return other.constant() == Some(&Value::None),
        };
        for entry in &dict.entries {
            let access = entry.key.as_str().map(|key| Access::certain(key, &self.python.place(entry.at)));
            writes.extend(access.map(|access| plain_write(access, &entry.value, conditions)));
        }
        // What an unknown update overrides is not known, so nothing can be said to be written back.
        for field in input.iter().filter(|_| dict.is_state && !dict.is_open).flat_map(|it| &it.fields) {
            if dict.entries.iter().all(|entry| entry.key.as_str() != Some(field.key)) {
                writes.push(echoed(field.key, at, Echo::Unchanged, conditions));
            }
        }
        !dict.is_open
    }

    fn subgraph_writes(&self, child: &Builder<'p>, at: &Location) -> Vec<Written> {
        let schema = |given: &Option<Option<Schema<'p>>>| given.clone().unwrap_or(child.state.clone());
        let (Some(input), Some(output), true) =
            (schema(&child.input), schema(&child.output), self.nesting < MAX_NESTING)
        else {
            return Vec::new();
        };
        let inner = self.python.outline(child, self.nesting + 1);
        let write = |field: &Field<'p>| {
            let own: Vec<&Written> = inner
                .nodes
                .iter()
                .flat_map(|it| &it.writes)
                .filter(|it| it.access.key == field.key && !it.is_incidental)
                .collect();
            let is_passed_in = input.fields.iter().any(|it| it.key == field.key);
            let is_reduced = inner
                .channels
                .get(field.key)
                .is_some_and(|it| matches!(it.declaration.channel, Channel::Reduced { .. }));
            let echo = match own.as_slice() {
                _ if !is_passed_in => None,
                // A node that could not be followed may have replaced it.
                [] => (is_reduced || inner.gaps.is_empty()).then_some(Echo::Unchanged),
                _ if own.iter().any(|it| it.removes_messages) => Some(Echo::Reduced),
                _ => (is_reduced || own.iter().all(|it| it.echo.is_some())).then_some(Echo::Extended),
            };
            let access =
                Access { is_certain: own.iter().any(|it| it.access.is_certain), ..Access::certain(field.key, at) };
            match own.as_slice() {
                [] => echo.map(|echo| echoed(field.key, at, echo, &[])),
                _ => Some(Written { echo, ..plain_write(access, &Known::Opaque, &[]) }),
            }
        };
        output.fields.iter().filter(|field| self.outline.channels.contains_key(field.key)).filter_map(write).collect()
    }

    fn read_router(&mut self, router: &Router<'p>) {
        let Some(index) = self.index(&router.source) else { return };
        let (mut moves, mut reads) = (Some(Vec::new()), Vec::new());
        match self.callable(&router.route) {
            Some(function) => {
                self.input_schema(&function);
                self.paths(&function, |it, mut returned| {
                    if let (Known::Test(_), Some(at)) = (&returned, it.last_return) {
                        returned = Known::Constant(it.truth(&returned, at.node).into());
                    }
                    let more = self.moves(
                        &returned,
                        &router.path_map,
                        function.returns.map(|it| function.module.at(it)),
                        &it.conditions,
                    );
                    moves = moves.take().zip(more).map(|(known, more)| [known, more].concat());
                    reads.extend(it.reads.iter().map(|(key, at, is_of_last_item)| Access {
                        is_of_last_item: *is_of_last_item,
                        ..Access::certain(key, &self.python.place(*at))
                    }));
                });
            }
            None => {
                let is_tools_condition =
                    matches!(&router.route, Known::Library(path) if path.ends_with("tools_condition"));
                let usual = Known::list(["tools", "__end__"].map(|name| Known::Constant(name.into())).into(), false);
                let path_map =
                    if is_tools_condition && router.path_map.constant().is_some() { &usual } else { &router.path_map };
                moves = self.moves(&Known::Opaque, path_map, None, &[]);
            }
        }
        if moves.is_none() {
            self.gap(router.at, format!("where the router after `{}` leads could not be followed", router.source));
        }
        reads.sort_by(|a, b| (&a.key, a.is_of_last_item, &a.location).cmp(&(&b.key, b.is_of_last_item, &b.location)));
        reads.dedup_by(|a, b| a.key == b.key);
        self.outline.nodes[index].router_reads.extend(reads);
        self.outline.nodes[index].choices.push(distinct_moves(moves.unwrap_or_default()));
    }

    /// Where `returned` leads. An unknown name may be any one of those in `path_map` or in the return annotation.
    fn moves(
        &self,
        returned: &Known<'p>,
        path_map: &Known<'p>,
        annotation: Option<At<'p, Expr>>,
        conditions: &[Condition],
    ) -> Option<Vec<Move>> {
        let mapped: Vec<(Value, Known<'p>)> = match path_map {
            Known::Dict(dict) => dict.borrow().entries.iter().map(|it| (it.key.clone(), it.value.clone())).collect(),
            other => other.elements().items.into_iter().filter_map(|it| Some((it.constant()?.clone(), it))).collect(),
        };
        let targets = as_targets(returned);
        let (mut known, mut is_complete) = (Move { conditions: conditions.into(), ..Move::default() }, true);
        for target in &targets.items {
            match (target.built("Send"), target.constant()) {
                (Some(send), _) => {
                    let node = send.get(0, "node").and_then(Known::text).and_then(|name| self.index(name));
                    is_complete &= node.is_some();
                    known.sends.extend(node.into_iter().cycle().take(1 + usize::from(targets.is_open)));
                }
                (_, Some(name)) if mapped.is_empty() && path_map.constant().is_some() => {
                    known.nodes.extend(name.as_str().and_then(|it| self.index(it)))
                }
                (_, Some(name)) => match mapped.iter().find(|(key, _)| key == name).and_then(|(_, node)| node.text()) {
                    Some(node) => known.nodes.extend(self.index(node)),
                    None => is_complete = false,
                },
                _ => is_complete = false,
            }
        }
        if is_complete {
            return Some(vec![known]);
        }
        let annotated = annotation
            .into_iter()
            .flat_map(|it| it.text().split(['"', '\'']).skip(1).step_by(2))
            .filter(|_| mapped.is_empty());
        let names: Vec<&str> = mapped.iter().filter_map(|(_, node)| node.text()).chain(annotated).collect();
        let one_of = |name: &&str| Move {
            nodes: self.index(name).into_iter().collect(),
            conditions: conditions.into(),
            ..Move::default()
        };
        (!names.is_empty()).then(|| names.iter().map(one_of).collect())
    }
}

fn as_targets<'p>(returned: &Known<'p>) -> super::values::List<'p> {
    if matches!(returned, Known::List(_)) {
        returned.elements()
    } else {
        Known::list(vec![returned.clone()], false).elements()
    }
}

/// Paths that lead to the same place are one move, under the conditions that they share.
fn distinct_moves(moves: Vec<Move>) -> Vec<Move> {
    let mut distinct: Vec<Move> = Vec::new();
    for new in moves {
        match distinct.iter_mut().find(|known| (&known.nodes, &known.sends) == (&new.nodes, &new.sends)) {
            Some(known) => known.conditions.retain(|condition| new.conditions.contains(condition)),
            None => distinct.push(new),
        }
    }
    distinct
}

fn plain_write(access: Access, value: &Known<'_>, conditions: &[Condition]) -> Written {
    let is_unchanged = matches!(value, Known::Part(_));
    let echo = value
        .carries()
        .filter(|key| *key == access.key)
        .map(|_| if is_unchanged { Echo::Unchanged } else { Echo::Extended });
    // An Overwrite wins wherever it sorts, so it clashes with nothing.
    let sketch =
        if value.built("Overwrite").is_some() { Value::Constant("=".into()) } else { value.sketch(SKETCH_DEPTH) };
    Written {
        access,
        conditions: conditions.into(),
        sketch,
        echo,
        removes_messages: value.removes_messages(),
        is_incidental: false,
    }
}

/// A key that is written back only if it is set.
fn echoed(key: &str, at: &Location, echo: Echo, conditions: &[Condition]) -> Written {
    let access = Access { is_certain: false, ..Access::certain(key, at) };
    Written {
        sketch: Value::Constant(format!("={key}").into()),
        echo: Some(echo),
        is_incidental: true,
        ..plain_write(access, &Known::Opaque, conditions)
    }
}

fn is_container(field: &Field<'_>) -> bool {
    let declared = field
        .declaration
        .value_type
        .text()
        .trim_start_matches("Optional[")
        .trim_start_matches("typing.")
        .to_lowercase();
    ["list", "dict", "set", "deque", "sequence", "mutable", "counter", "defaultdict"]
        .iter()
        .any(|name| declared.starts_with(name))
}
