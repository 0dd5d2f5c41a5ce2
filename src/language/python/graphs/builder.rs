//! The methods of `StateGraph`.

use ruff_python_ast::{Expr, ExprCall};

use super::interpreter::Interpreter;
use super::values::{Arguments, Builder, Known, Node, Output, Router, Shared, shared};

pub(super) const START: &str = "__start__";

impl<'p> Interpreter<'p> {
    pub fn new_builder(&mut self, call: &'p ExprCall, at: &'p Expr) -> Known<'p> {
        let schema = |argument: Option<&'p Expr>| argument.map(|it| self.project.schema(self.module.at(it)));
        let keyword =
            |names: [&str; 2]| names.into_iter().find_map(|name| call.arguments.find_keyword(name)).map(|it| &it.value);
        let (nodes, edges, routers, skipped) = Default::default();
        let builder = shared(Builder {
            at: self.module.at(at),
            state: schema(call.arguments.find_argument_value("state_schema", 0)).flatten(),
            input: schema(keyword(["input_schema", "input"])),
            output: schema(keyword(["output_schema", "output"])),
            has_checkpointer: false,
            nodes,
            edges,
            routers,
            skipped,
        });
        self.builders.push(builder.clone());
        Known::Builder(builder)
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
        match method {
            "invoke" | "ainvoke" => {
                let Some(Known::Dict(given)) = arguments.get(0, "input") else { return Known::Opaque };
                return Known::OutputOf(Output {
                    graph: builder.clone(),
                    given: shared(given.borrow().clone()),
                    key: None,
                });
            }
            "compile" | "with_config" | "validate" => {}
            _ if !self.is_building() || !(method.starts_with("add_") || method.starts_with("set_")) => {
                return Known::Opaque;
            }
            _ => {}
        }
        let (at, start) = (self.module.at(at), Known::Constant(START.into()));
        let argument = |position, name| arguments.get(position, name).cloned().unwrap_or_default();
        let mut graph = builder.borrow_mut();
        let followed = match method {
            "add_node" => {
                let input = ["input_schema", "input"].into_iter().find_map(|name| call.arguments.find_keyword(name));
                let input = input.map(|it| self.project.schema(self.module.at(&it.value)));
                let deferred = arguments.named("defer").is_some_and(|it| self.settled(it) != Some(false));
                named_action(argument(0, "node"), arguments.get(1, "action"))
                    .map(|(name, action)| graph.nodes.push(Node { name, action, deferred, input, at }))
            }
            "add_sequence" => {
                let steps = argument(0, "nodes").elements();
                let step = |it: &Known<'p>| match it {
                    Known::List(pair) => named_action(pair.borrow().items.first()?.clone(), pair.borrow().items.get(1)),
                    _ => named_action(it.clone(), None),
                };
                steps.items.iter().map(step).collect::<Option<Vec<_>>>().filter(|_| !steps.is_open).map(|steps| {
                    graph.edges.extend(steps.windows(2).map(|pair| (vec![pair[0].0.clone()], pair[1].0.clone(), at)));
                    graph.nodes.extend(steps.into_iter().map(|(name, action)| Node {
                        name,
                        action,
                        deferred: false,
                        input: None,
                        at,
                    }));
                })
            }
            "add_edge" | "set_entry_point" => {
                let (from, to) = if method == "add_edge" {
                    (argument(0, "start_key"), argument(1, "end_key"))
                } else {
                    (start, argument(0, "key"))
                };
                let sources = match from.text() {
                    Some(name) => Some(vec![name.into()]),
                    None => Some(from.elements())
                        .filter(|it| !it.is_open)
                        .and_then(|it| it.items.iter().map(|it| it.text().map(String::from)).collect()),
                };
                sources.zip(to.text()).map(|(sources, to)| graph.edges.push((sources, to.into(), at)))
            }
            "add_conditional_edges" | "set_conditional_entry_point" => {
                let (source, first) =
                    if method == "add_conditional_edges" { (argument(0, "source"), 1) } else { (start, 0) };
                let (route, path_map) =
                    (argument(first, "path"), arguments.get(first + 1, "path_map").cloned().unwrap_or(Known::NONE));
                source.text().map(|source| graph.routers.push(Router { source: source.into(), route, path_map, at }))
            }
            _ => {
                graph.has_checkpointer |= method == "compile"
                    && arguments.get(0, "checkpointer").is_some_and(|it| self.settled(it) != Some(false));
                Some(())
            }
        };
        graph.skipped.extend(followed.is_none().then_some(at));
        Known::Builder(builder.clone())
    }
}

/// A node that is given no name takes its function's.
fn named_action<'p>(first: Known<'p>, second: Option<&Known<'p>>) -> Option<(String, Known<'p>)> {
    match (&first, second) {
        (_, Some(action)) => Some((first.text()?.into(), action.clone())),
        (Known::Function(function), None) => Some((function.name.into(), first)),
        (_, None) => first.built("ToolNode").map(|_| ("tools".into(), first.clone())),
    }
}
