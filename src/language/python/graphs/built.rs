//! Reads the nodes and routers of a built graph, starting from the real functions and what they close over.

use std::collections::BTreeMap;
use std::rc::Rc;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprLambda, Stmt, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::input::Input;
use super::outline::Outliner;
use super::values::{Body, Function, Known, Scope, shared};
use crate::graph::behaviour::{Doer, Move};
use crate::graph::facts::{ChannelKind, Facts, Hidden};
use crate::language::host::protocol::build::{NodeDescription, Object, RouterDescription};
use crate::language::host::{BuiltGraph, START};
use crate::language::python::runtime::Python;
use crate::language::python::source::{Module, Symbol};
use crate::model::span::Location;

impl<'p> Python<'p> {
    pub(in crate::language::python) fn facts_of_built(&'p self, graph: &BuiltGraph<'_>) -> Facts {
        let mut outliner = Outliner::new(self, graph.facts.clone(), 0);
        for (key, channel) in &graph.description.channels {
            if channel.is_container {
                outliner.containers.insert(key.clone());
            }
            // Only a run can say what a channel without a reducer makes of several writes.
            if channel.kind == ChannelKind::Reduced && !channel.has_reducer {
                outliner.facts.channels.insert(key.clone(), ChannelKind::Other);
            }
        }
        for (name, node) in &graph.description.nodes {
            let at = outliner.shown(node.added_at.as_ref());
            if name != START {
                outliner.read_built_node(name, node, graph.description.input_keys.is_some(), &at);
            }
            node.routers.iter().for_each(|router| outliner.read_built_router(name, router));
        }
        outliner.facts
    }
}

impl<'p> Outliner<'p> {
    fn shown(&self, place: Option<&Location>) -> Location {
        place.map_or(self.facts.location.clone(), |it| self.python.workspace.location(it.file.as_ref(), it.line))
    }

    fn read_built_node(&mut self, name: &str, node: &NodeDescription, has_keys: bool, at: &Location) {
        let Some(index) = self.index(name) else { return };
        self.facts.topology.vertices[index].location = at.clone();
        let input = Input::from(&node.input);
        if let Some(tools) = node.tools.as_ref().filter(|_| has_keys) {
            let tools: Vec<_> = tools.iter().map(|(name, code)| (name.clone(), self.function_of(code))).collect();
            *self.facts.node_mut(index) = self.read_tools(name, &tools, &input, at);
            return;
        }
        // A state that is one value has no keys to follow.
        let function = self.function_of(&node.code).filter(|_| has_keys);
        let Some(function) = function else {
            self.give_up(Hidden::Node(name.into()), at, format!("the code of node `{name}` could not be followed"));
            let declared = node.destinations.iter().filter_map(|it| self.index(it)).map(Move::assumed);
            self.facts.node_mut(index).choices = vec![declared.collect()];
            return;
        };
        *self.facts.node_mut(index) = self.read_function(name, Doer::Node, &function, &input, &node.destinations, at);
    }

    fn read_built_router(&mut self, source: &str, router: &RouterDescription) {
        let function = self.function_of(&router.code);
        let end = |(key, node): &(Object, String)| {
            (self.known(key).constant().cloned().unwrap_or_default(), Known::string(node))
        };
        let path_map = router.ends.as_ref().map(|ends| ends.iter().map(end).collect());
        // A library's router is not the user's to mend, so a gap in it is not listed.
        let known_spots = self.facts.blind_spots.len();
        let at = self.shown(router.added_at.as_ref());
        self.read_router(source, function.as_ref().ok_or(&Known::Opaque), &(&router.input).into(), &path_map, &at);
        if !router.is_users {
            self.facts.blind_spots.truncate(known_spots);
        }
    }

    fn function_of(&self, object: &Object) -> Option<Function<'p>> {
        match self.known(object) {
            Known::Function(function) => Some(Function::clone(&function)),
            instance @ Known::Instance(class, _) => self.callable(&instance, class.module),
            _ => None,
        }
    }

    fn known(&self, object: &Object) -> Known<'p> {
        match object {
            Object::Opaque => Known::Opaque,
            Object::Constant(value) => Known::Constant(value.clone()),
            Object::List(items) => Known::list(items.iter().map(|it| self.known(it)).collect(), false),
            Object::Graph(appended) => Known::Compiled(appended.as_slice().into()),
            Object::Partial(function, positional, named) => {
                let Some(mut function) = self.function_of(function) else { return Known::Opaque };
                function.given.positional.extend(positional.iter().map(|it| self.known(it)));
                function.given.named.extend(named.iter().map(|(name, it)| (name.clone(), self.known(it))));
                Known::Function(Rc::new(function))
            }
            Object::Function { location, name, column, names } => {
                self.closure(location, name, *column, names).unwrap_or_default()
            }
            Object::Instance { file, class, attributes } => {
                let Ok(module) = self.python.project.module(file) else { return Known::Opaque };
                match self.python.project.resolve_path(module, module.end(), &[class]) {
                    Symbol::Class(class) => Known::Instance(class, shared(self.scope(module, attributes))),
                    _ => Known::Opaque,
                }
            }
        }
    }

    /// A name that the module never spells is of no use to its code.
    fn scope(&self, module: &'p Module, names: &BTreeMap<String, Object>) -> Scope<'p> {
        let spelt = |name: &str| module.text.find(name).map(|start| &module.text[start..start + name.len()]);
        let names = names.iter().filter_map(|(name, it)| Some((spelt(name)?, self.known(it))));
        Scope { names: names.collect(), parent: None }
    }

    fn closure(
        &self,
        at: &Location,
        name: &str,
        column: Option<usize>,
        names: &BTreeMap<String, Object>,
    ) -> Option<Known<'p>> {
        let module = self.python.project.module(at.file.as_ref()).ok()?;
        let mut finder = Finder { module, line: at.line, functions: Vec::new(), lambdas: Vec::new() };
        finder.visit_body(module.statements_on(at.line));
        let starts_before = |it: &&ExprLambda| column.is_some_and(|column| module.column(it.start()) <= column);
        let (name, parameters, returns, body) = match (finder.functions.first(), &finder.lambdas[..]) {
            (Some(it), _) if it.name.as_str() == name => {
                (it.name.as_str(), Some(&*it.parameters), it.returns.as_deref(), Body::Block(&it.body))
            }
            (_, lambdas) => {
                let lambda = if let [only] = lambdas { *only } else { lambdas.iter().copied().rfind(starts_before)? };
                ("<lambda>", lambda.parameters.as_deref(), None, Body::Lambda(&lambda.body))
            }
        };
        let scope = self.scope(module, names);
        let own = parameters.into_iter().flatten().map(|it| it.name().as_str());
        let defaults = own.filter_map(|name| Some((name, scope.names.get(name)?.clone()))).collect();
        let closure = Some(shared(scope));
        Some(Known::Function(Rc::new(Function {
            name,
            module,
            parameters,
            returns,
            body,
            closure,
            defaults,
            given: Default::default(),
        })))
    }
}

/// Finds the functions that start on one line.
struct Finder<'p> {
    module: &'p Module,
    line: u32,
    functions: Vec<&'p StmtFunctionDef>,
    lambdas: Vec<&'p ExprLambda>,
}

impl<'p> Visitor<'p> for Finder<'p> {
    fn visit_stmt(&mut self, statement: &'p Stmt) {
        self.functions.extend(statement.as_function_def_stmt().filter(|it| self.module.line(it.start()) == self.line));
        visitor::walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expr: &'p Expr) {
        self.lambdas.extend(expr.as_lambda_expr().filter(|it| self.module.line(it.start()) == self.line));
        visitor::walk_expr(self, expr);
    }
}
