//! Turns a builder, as far as source shows it, into the facts about its graph.

use std::collections::{BTreeMap, BTreeSet};

use ruff_python_ast::Expr;
use ruff_python_ast::helpers::map_subscript;

use super::interpreter::{Interpreter, each_path};
use super::routes::path_map;
use super::values::{Arguments, Builder, Dict, Function, Known, shared};
use crate::graph::behaviour::Read;
use crate::graph::facts::{BlindSpot, ChannelKind, Facts, Hidden};
use crate::graph::topology::{ENTRY, Topology};
use crate::language::host::START;
use crate::language::python::runtime::Python;
use crate::language::python::source::{At, Channel, Field, Module, Schema};
use crate::model::language::Language;
use crate::model::span::Location;

pub(super) struct Outliner<'p> {
    pub python: &'p Python<'p>,
    pub facts: Facts,
    /// The declaration of each channel.
    pub fields: BTreeMap<&'p str, Field<'p>>,
    /// The keys whose values `+=` changes in place.
    pub containers: BTreeSet<String>,
    /// How many graphs this one is inside.
    pub nesting: usize,
}

impl<'p> Python<'p> {
    pub(super) fn place(&self, at: At<'_, Expr>) -> Location {
        self.workspace.location(&at.module.path, at.line())
    }
}

/// The keys that a node is given.
#[derive(Default)]
pub(super) struct Input {
    pub keys: Vec<String>,
    /// It gets the channels' own values. Pydantic validates a node's input, which copies its lists and dicts.
    pub is_shared: bool,
}

impl From<Schema<'_>> for Input {
    fn from(schema: Schema<'_>) -> Self {
        Self { keys: schema.fields.iter().map(|it| it.key.into()).collect(), is_shared: !schema.is_model }
    }
}

impl<'p> Outliner<'p> {
    pub fn new(python: &'p Python<'p>, facts: Facts, nesting: usize) -> Self {
        Self { python, facts, fields: BTreeMap::new(), containers: BTreeSet::new(), nesting }
    }

    pub fn read(python: &'p Python<'p>, builder: &Builder<'p>, nesting: usize) -> Self {
        let name = python.workspace.relative(&builder.at.module.path);
        let facts = Facts::new(&name, &python.place(builder.at), Language::Python, Topology::default());
        let mut outliner = Outliner::new(python, facts, nesting);
        outliner.read_schemas(builder);
        outliner.wire(builder);
        for node in &builder.nodes {
            outliner.read_node(node, builder);
        }
        for router in &builder.routers {
            let function = outliner.callable(&router.route, builder.at.module);
            if let Some(function) = &function {
                outliner.input_schema(function);
            }
            outliner.read_router(
                &router.source,
                function.as_ref().ok_or(&router.route),
                &path_map(&router.path_map),
                &python.place(router.at),
            );
        }
        outliner
    }

    pub fn give_up(&mut self, hides: Hidden, at: &Location, reason: String) {
        self.facts.blind_spots.push(BlindSpot { hides, location: at.clone(), reason });
    }

    /// Of several declarations of a key, the first wins.
    pub fn add_schema(&mut self, schema: Option<&Schema<'p>>) {
        self.facts.knows_every_key &= schema.is_some_and(|it| it.is_complete);
        for field in schema.iter().flat_map(|it| &it.fields) {
            let kind = match field.declaration.channel {
                Channel::Plain => ChannelKind::Plain,
                Channel::Reduced { .. } => ChannelKind::Reduced,
                Channel::Lost { .. } | Channel::Other => ChannelKind::Other,
            };
            self.facts.channels.entry(field.key.into()).or_insert(kind);
            if !self.fields.contains_key(field.key) && self.is_container(field.declaration.value_type) {
                self.containers.insert(field.key.into());
            }
            self.fields.entry(field.key).or_insert_with(|| field.clone());
        }
    }

    fn is_container(&self, annotation: At<'p, Expr>) -> bool {
        const CONTAINERS: [&str; 14] = [
            "list",
            "List",
            "dict",
            "Dict",
            "set",
            "Set",
            "deque",
            "Deque",
            "Sequence",
            "MutableSequence",
            "MutableMapping",
            "Counter",
            "defaultdict",
            "DefaultDict",
        ];
        if let Expr::BinOp(union) = annotation.node {
            return self.is_container(annotation.with(&union.left));
        }
        let symbol = self.python.project.resolve(annotation.with(map_subscript(annotation.node)));
        match (symbol.external(), annotation.node) {
            (Some(("typing", "Optional")), Expr::Subscript(it)) => self.is_container(annotation.with(&it.slice)),
            (Some(("builtins" | "typing" | "collections", name)), _) => CONTAINERS.contains(&name),
            _ => false,
        }
    }

    pub fn index(&self, name: &str) -> Option<usize> {
        if name == START { Some(ENTRY) } else { self.facts.topology.find(name).filter(|&index| index != ENTRY) }
    }

    fn read_schemas(&mut self, builder: &Builder<'p>) {
        self.add_schema(builder.state.as_ref());
        for schema in builder.input.iter().chain(&builder.output) {
            self.add_schema(schema.as_ref());
        }
        let declared = builder.input.iter().flatten().flat_map(|it| &it.fields).map(|it| it.key);
        let kept = self.fields.keys().copied().filter(|key| builder.has_checkpointer || *key == "messages");
        self.facts.supplied = declared.chain(kept).map(String::from).collect();
    }

    fn wire(&mut self, builder: &Builder<'p>) {
        for &at in &builder.skipped {
            self.give_up(
                Hidden::Anything,
                &self.python.place(at),
                "this call names a node that is only known at run time".into(),
            );
        }
        for node in &builder.nodes {
            if self.facts.topology.find(&node.name).is_none() {
                let index = self.facts.add_node(&node.name, self.python.place(node.at));
                self.facts.topology.vertices[index].deferred = node.deferred;
            }
        }
        for (sources, target, _) in &builder.edges {
            let sources: Option<Vec<usize>> = sources.iter().map(|name| self.index(name)).collect();
            let (Some(sources), Some(target)) = (sources, self.index(target)) else { continue };
            self.facts.topology.connect(sources, target);
        }
    }

    pub fn callable(&self, action: &Known<'p>, module: &'p Module) -> Option<Function<'p>> {
        let mut found = None;
        each_path(&self.python.project, module, false, |it| {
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
        let is_loose = matches!(
            self.python.project.resolve(annotation.with(map_subscript(annotation.node))).external(),
            Some(("builtins" | "typing" | "collections", _))
        );
        if !is_loose {
            self.add_schema(schema.as_ref());
        }
        schema
    }

    /// Calls `seen` with what `function` returns on each path that does not raise. Returns whether those were all.
    pub fn paths(&self, function: &Function<'p>, mut seen: impl FnMut(&mut Interpreter<'p>, Known<'p>)) -> bool {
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
        })
    }

    /// Adds what one path read to `reads`, which has one entry for each key: its plainest and earliest read.
    pub fn note_reads(&self, path: &Interpreter<'p>, reads: &mut Vec<Read>) {
        for seen in &path.reads {
            let mut read = Read {
                is_of_last_item: seen.is_of_last_item,
                members: seen.members.clone(),
                ..Read::whole(&seen.key, &self.python.place(seen.at))
            };
            let Some(known) = reads.iter_mut().find(|known| known.key == read.key) else {
                reads.push(read);
                continue;
            };
            if (read.is_of_last_item, &read.location) < (known.is_of_last_item, &known.location) {
                std::mem::swap(known, &mut read);
            }
            read.members.retain(|member| !known.members.contains(member));
            known.members.extend(read.members);
        }
    }
}
