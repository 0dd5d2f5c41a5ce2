//! The methods of `StateGraph`.

use ruff_python_ast::helpers::{any_over_body, map_subscript};
use ruff_python_ast::{Expr, ExprCall, Stmt};
use ruff_text_size::Ranged;

use super::interpreter::Interpreter;
use super::values::{Arguments, Builder, Known, Node, Output, Router, Shared, shared};
use crate::language::host::START;
use crate::language::python::source::{At, Module, Project, Schema, dotted};

const EDITS: [&str; 7] = [
    "add_node",
    "add_sequence",
    "add_edge",
    "add_conditional_edges",
    "set_entry_point",
    "set_conditional_entry_point",
    "set_finish_point",
];

/// Whether `code` itself makes, edits or compiles a graph.
pub(in crate::language::python) fn builds<'p>(project: &'p Project, module: &'p Module, code: &[Stmt]) -> bool {
    let is_a_call_that_builds = |expr: &Expr| {
        let Expr::Call(call) = expr else { return false };
        let callee = map_subscript(&call.func);
        let is_edit = callee.as_attribute_expr().is_some_and(|it| &it.attr == "compile" || EDITS.contains(&&*it.attr));
        let symbol = || dotted(callee).map(|path| project.resolve_path(module, call.start(), &path));
        is_edit || symbol().is_some_and(|it| it.external() == Some(("langgraph", "StateGraph")))
    };
    any_over_body(code, &is_a_call_that_builds)
}

impl<'p> Interpreter<'p> {
    pub fn new_builder(&mut self, call: &'p ExprCall, at: &'p Expr) -> Known<'p> {
        let state = call.arguments.find_argument_value("state_schema", 0);
        let builder = shared(Builder {
            at: self.module.at(at),
            state: state.and_then(|it| self.project.schema(self.module.at(it))),
            input: self.schema_keyword(call, ["input_schema", "input"]),
            output: self.schema_keyword(call, ["output_schema", "output"]),
            has_checkpointer: false,
            pauses: false,
            nodes: Vec::new(),
            edges: Vec::new(),
            routers: Vec::new(),
            skipped: Vec::new(),
        });
        self.builders.push(builder.clone());
        Known::Builder(builder)
    }

    /// The schema given under either of `names`. `Some(None)` is one that could not be read.
    fn schema_keyword(&self, call: &'p ExprCall, names: [&str; 2]) -> Option<Option<Schema<'p>>> {
        let keyword = names.into_iter().find_map(|name| call.arguments.find_keyword(name))?;
        Some(self.project.schema(self.module.at(&keyword.value)))
    }

    /// A compiled graph is the builder that it came from, so calls can be chained.
    pub fn build(
        &mut self,
        builder: &Shared<Builder<'p>>,
        method: &str,
        arguments: &Arguments<'p>,
        call: &'p ExprCall,
        at: &'p Expr,
    ) -> Known<'p> {
        let is_edit = EDITS.contains(&method);
        match method {
            "invoke" | "ainvoke" => return output_of(Known::Builder(builder.clone()), arguments),
            "compile" => {
                let mut graph = builder.borrow_mut();
                graph.has_checkpointer |= self.may_be_on(arguments.get(0, "checkpointer"));
                graph.pauses |=
                    ["interrupt_before", "interrupt_after"].iter().any(|it| self.may_be_on(arguments.named(it)));
            }
            "with_config" | "validate" => {}
            _ if is_edit && self.is_building() => {
                let at = self.module.at(at);
                let mut graph = builder.borrow_mut();
                let followed = self.edit(&mut graph, method, arguments, call, at);
                if followed.is_none() {
                    graph.skipped.push(at);
                }
            }
            _ => return Known::Opaque,
        }
        Known::Builder(builder.clone())
    }

    /// Applies one of `EDITS`. `None` means that a node's name is not known.
    fn edit(
        &self,
        graph: &mut Builder<'p>,
        method: &str,
        arguments: &Arguments<'p>,
        call: &'p ExprCall,
        at: At<'p, Expr>,
    ) -> Option<()> {
        let argument = |position, name| arguments.get(position, name).cloned().unwrap_or_default();
        let router = |source: &str, first: usize| Router {
            source: source.into(),
            route: argument(first, "path"),
            path_map: arguments.get(first + 1, "path_map").cloned().unwrap_or(Known::NONE),
            at,
        };
        match method {
            "add_node" => {
                let input = self.schema_keyword(call, ["input_schema", "input"]);
                let deferred = self.may_be_on(arguments.named("defer"));
                let (name, action) = named_action(argument(0, "node"), arguments.get(1, "action"))?;
                graph.nodes.push(Node { name, action, deferred, input, at });
            }
            "add_sequence" => {
                let steps = sequence_steps(&argument(0, "nodes"))?;
                for ((from, _), (to, _)) in steps.iter().zip(steps.iter().skip(1)) {
                    graph.edges.push((vec![from.clone()], to.clone(), at));
                }
                for (name, action) in steps {
                    graph.nodes.push(Node { name, action, deferred: false, input: None, at });
                }
            }
            "add_edge" => {
                let sources = edge_sources(&argument(0, "start_key"))?;
                graph.edges.push((sources, argument(1, "end_key").text()?.into(), at));
            }
            "set_entry_point" => graph.edges.push((vec![START.into()], argument(0, "key").text()?.into(), at)),
            "add_conditional_edges" => graph.routers.push(router(argument(0, "source").text()?, 1)),
            "set_conditional_entry_point" => graph.routers.push(router(START, 0)),
            _ => {}
        }
        Some(())
    }

    /// Whether an option is given, and is not known to be false.
    fn may_be_on(&self, option: Option<&Known<'p>>) -> bool {
        option.is_some_and(|it| self.settled(it) != Some(false))
    }
}

pub(super) fn output_of<'p>(graph: Known<'p>, arguments: &Arguments<'p>) -> Known<'p> {
    let Some(Known::Dict(given)) = arguments.get(0, "input") else { return Known::Opaque };
    Known::OutputOf(Output { graph: graph.into(), given: shared(given.borrow().clone()), key: None })
}

/// One name, or the several of a join.
fn edge_sources(from: &Known<'_>) -> Option<Vec<String>> {
    if let Some(name) = from.text() {
        return Some(vec![name.into()]);
    }
    let names = from.elements();
    if names.is_open {
        return None;
    }
    names.items.iter().map(|it| it.text().map(String::from)).collect()
}

/// Each step is an action, or a pair of a name and an action.
fn sequence_steps<'p>(nodes: &Known<'p>) -> Option<Vec<(String, Known<'p>)>> {
    let steps = nodes.elements();
    if steps.is_open {
        return None;
    }
    let step = |it: &Known<'p>| match it {
        Known::List(pair) => named_action(pair.borrow().items.first()?.clone(), pair.borrow().items.get(1)),
        _ => named_action(it.clone(), None),
    };
    steps.items.iter().map(step).collect()
}

/// A node that is given no name takes its function's.
fn named_action<'p>(first: Known<'p>, second: Option<&Known<'p>>) -> Option<(String, Known<'p>)> {
    match (&first, second) {
        (_, Some(action)) => Some((first.text()?.into(), action.clone())),
        (Known::Function(function), None) => Some((function.name.into(), first)),
        (_, None) => first.built("ToolNode").map(|_| ("tools".into(), first.clone())),
    }
}
