//! Turns a builder, as far as source shows it, into the facts about its graph.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use ruff_python_ast::helpers::map_subscript;
use ruff_python_ast::{Expr, Stmt};

use super::input::{self, Input};
use super::interpreter::Interpreter;
use super::paths::each_path;
use super::routes::path_map;
use super::values::{Arguments, Builder, Function, Known, Node};
use crate::graph::behaviour::Doer;
use crate::graph::declared::DeclaredType;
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
        // Any node may read or write a key that only another's schema declares.
        let inputs: BTreeMap<&str, Input> =
            builder.nodes.iter().map(|node| (node.name.as_str(), outliner.input_of(node, builder))).collect();
        for node in &builder.nodes {
            outliner.read_node(node, &inputs[node.name.as_str()], builder);
        }
        for router in &builder.routers {
            let function = outliner.callable(&router.route, builder.at.module);
            let own = function.as_ref().and_then(|function| outliner.input_schema(function)).map(Input::from);
            let of_its_node = || inputs.get(router.source.as_str()).cloned().or(builder.state.clone().map(Input::from));
            outliner.read_router(
                &router.source,
                function.as_ref().ok_or(&router.route),
                &own.or_else(of_its_node).unwrap_or_default(),
                &path_map(&router.path_map),
                &python.place(router.at),
            );
        }
        outliner
    }

    fn input_of(&mut self, node: &Node<'p>, builder: &Builder<'p>) -> Input {
        if let Some(schema) = &node.input {
            self.add_schema(schema.as_ref());
        }
        let annotated =
            self.callable(&node.action, builder.at.module).and_then(|function| self.input_schema(&function));
        node.input.clone().flatten().or(annotated).or(builder.state.clone()).map(Input::from).unwrap_or_default()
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
            if self.fields.contains_key(field.key) {
                continue;
            }
            let (project, annotation) = (&self.python.project, field.declaration.value_type);
            self.containers.extend(input::is_container(project, annotation).then(|| field.key.into()));
            self.facts.types.insert(
                field.key.into(),
                DeclaredType {
                    sorts: input::sorts(project, annotation),
                    holds_messages: input::names_a_message(project, annotation),
                    ..DeclaredType::default()
                },
            );
            self.fields.insert(field.key, field.clone());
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
        let conversation = self.fields.keys().copied().filter(|key| *key == "messages");
        self.facts.keeps_threads = builder.has_checkpointer;
        self.facts.is_validated = builder.state.as_ref().is_some_and(|it| it.is_model);
        self.facts.inputs = declared.chain(conversation).map(String::from).collect();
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
                self.facts.topology.vertices[index].pauses = builder.pauses;
            }
        }
        for (sources, target, at) in &builder.edges {
            let sources: Option<Vec<usize>> = sources.iter().map(|name| self.index(name)).collect();
            let (Some(sources), Some(target)) = (sources, self.index(target)) else { continue };
            self.facts.topology.connect(sources, target, Some(self.python.place(*at)));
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
    pub fn paths(
        &self,
        function: &Function<'p>,
        by: &Doer,
        mut seen: impl FnMut(&mut Interpreter<'p>, Known<'p>),
    ) -> bool {
        let (are_all, stuck) = self.paths_around(function, by, &Rc::default(), &mut seen);
        if stuck.is_empty() {
            return are_all;
        }
        // A helper that never returns is most likely misread, and what follows its call has not been seen yet.
        let (are_all, stuck) = self.paths_around(function, by, &Rc::new(stuck), &mut seen);
        are_all && stuck.is_empty()
    }

    /// Also returns the bodies of the helpers that never returned.
    fn paths_around(
        &self,
        function: &Function<'p>,
        by: &Doer,
        unfollowed: &Rc<HashSet<*const Stmt>>,
        seen: &mut impl FnMut(&mut Interpreter<'p>, Known<'p>),
    ) -> (bool, HashSet<*const Stmt>) {
        let mut helpers = HashMap::new();
        let are_all = each_path(&self.python.project, function.module, false, |it| {
            it.unfollowed = unfollowed.clone();
            let state = Known::Dict(it.state.clone());
            // LangGraph passes these by name, so their defaults do not count.
            let named = ["config", "runtime", "store", "writer"].map(|name| (name.into(), Known::Opaque)).into();
            let arguments = if let Doer::Tool(_) = by {
                it.tool_arguments(function)
            } else {
                Arguments { positional: vec![state], named }
            };
            let returned = it.try_invoke(function, arguments).filter(|_| !it.has_raised);
            for (&helper, &has_returned) in &it.helpers {
                *helpers.entry(helper).or_insert(false) |= has_returned;
            }
            match returned {
                // Dicts cannot be added up, so of all that a generator yields LangGraph keeps the last.
                Some(Known::Yields(all)) => seen(it, all.borrow().items.last().cloned().unwrap_or_default()),
                Some(returned) => seen(it, returned),
                None => {}
            }
        });
        (are_all, helpers.into_iter().filter(|(_, has_returned)| !has_returned).map(|(body, _)| body).collect())
    }
}
