//! A graph as far as source shows it: its channels, its wiring and its nodes' behaviour.

use std::collections::BTreeMap;

use ruff_python_ast::Expr;

use super::builder::START;
use super::interpreter::{Interpreter, each_path};
use super::values::{Arguments, Builder, Condition, Dict, Function, Known, shared};
use crate::graph::superstep::Access;
use crate::graph::topology::{ENTRY, Join, Topology};
use crate::language::python::runtime::Python;
use crate::language::python::source::{At, Field, Schema};
use crate::model::report::Gap;
use crate::model::span::Location;
use crate::model::value::Value;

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
    pub python: &'p Python<'p>,
    pub builder: &'b Builder<'p>,
    pub outline: Outline<'p>,
    pub nesting: usize,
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
    pub fn gap(&mut self, at: At<'p, Expr>, reason: String) {
        self.outline.gaps.push(Gap { location: self.python.place(at), reason, hides_reducers: false });
    }

    /// Of several declarations of a key, the first wins.
    pub fn add_schema(&mut self, schema: Option<&Schema<'p>>) {
        self.outline.knows_every_key &= schema.is_some_and(|it| it.is_complete);
        for field in schema.iter().flat_map(|it| &it.fields) {
            self.outline.channels.entry(field.key).or_insert_with(|| field.clone());
        }
    }

    pub fn index(&self, name: &str) -> Option<usize> {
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

    pub fn callable(&self, action: &Known<'p>) -> Option<Function<'p>> {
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
    pub fn input_schema(&mut self, function: &Function<'p>) -> Option<Schema<'p>> {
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
    pub fn paths(&self, function: &Function<'p>, mut seen: impl FnMut(&mut Interpreter<'p>, Known<'p>)) {
        each_path(&self.python.project, function.module, false, |it| {
            let state = Known::Dict(shared(Dict::state()));
            // LangGraph passes these by name, so their defaults do not count.
            let named = ["config", "runtime", "store", "writer"].map(|name| (name.into(), Known::Opaque)).into();
            match it.try_invoke(function, Arguments { positional: vec![state], named }) {
                // Dicts cannot be added up, so of all that a generator yields LangGraph keeps the last.
                Some(Known::Yields(all)) => seen(it, all.borrow().items.last().cloned().unwrap_or_default()),
                Some(returned) => seen(it, returned),
                None => {}
            }
        });
    }
}
