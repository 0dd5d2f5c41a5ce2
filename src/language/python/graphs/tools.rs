//! The tools of a `ToolNode`, which reach the state through injected arguments and write it through `Command`s.

use ruff_python_ast::helpers::{map_callable, map_subscript};
use ruff_python_ast::{Expr, Parameters};

use super::input::{Input, libraries_in};
use super::interpreter::Interpreter;
use super::outline::Outliner;
use super::routes::distinct_moves;
use super::values::{Arguments, Dict, Function, Known, shared};
use crate::graph::behaviour::{Behaviour, Doer, Move, Write};
use crate::graph::facts::Hidden;
use crate::graph::sketch::Hole;
use crate::language::python::source::{At, Project, Symbol};
use crate::model::span::Location;

impl<'p> Outliner<'p> {
    /// Each of `tools` has its function, if that can be followed.
    pub fn read_tools(
        &mut self,
        node: &str,
        tools: &[(String, Option<Function<'p>>)],
        input: &Input,
        at: &Location,
    ) -> Behaviour {
        let answers =
            self.facts.channels.contains_key("messages").then(|| Write::certain("messages", at, Hole::Unknown.into()));
        let mut all =
            Behaviour { reads: Some(Vec::new()), writes: answers.into_iter().collect(), ..Behaviour::default() };
        let mut moves = vec![Move::default()];
        for (name, function) in tools {
            let Some(function) = function else {
                self.give_up(Hidden::Node(node.into()), at, format!("the code of tool `{name}` could not be followed"));
                continue;
            };
            let known_spots = self.facts.blind_spots.len();
            let own = self.read_function(node, Doer::Tool(name.clone()), function, input, &[], at);
            if self.facts.blind_spots.len() == known_spots {
                self.facts.read_tools.insert(name.clone());
            }
            // The model decides whether it is called.
            all.writes.extend(own.writes.into_iter().map(|write| Write { is_certain: false, ..write }));
            all.reads.get_or_insert_default().extend(own.reads.into_iter().flatten());
            all.changes.extend(own.changes);
            all.unreturned.extend(own.unreturned);
            all.lent.extend(own.lent);
            moves.extend(own.choices.into_iter().flatten().map(|it| Move { is_by_chance: true, ..it }));
        }
        Behaviour { choices: vec![distinct_moves(moves)], ..all }
    }
}

impl<'p> Interpreter<'p> {
    /// The model gives all but the injected ones, so no default counts.
    pub fn tool_arguments(&mut self, tool: &Function<'p>) -> Arguments<'p> {
        let parameters = tool.parameters.into_iter().flat_map(Parameters::iter_non_variadic_params);
        let mut named = Vec::new();
        for parameter in parameters.skip(tool.given.positional.len()) {
            let injected = parameter.annotation().and_then(|it| self.injected(tool.module.at(it), true));
            named.push((parameter.name().to_string(), injected.unwrap_or_default()));
        }
        named.retain(|(name, _)| tool.given.named(name).is_none());
        Arguments { positional: Vec::new(), named }
    }

    fn injected(&mut self, annotation: At<'p, Expr>, follows_alias: bool) -> Option<Known<'p>> {
        let (project, state) = (self.project, self.state.clone());
        let symbol = |expr: &'p Expr| project.resolve(annotation.with(expr));
        match symbol(map_subscript(annotation.node)) {
            Symbol::Value(alias) | Symbol::TypeAlias(alias) if follows_alias => return self.injected(alias, false),
            head if matches!(head.external(), Some((_, "ToolRuntime"))) => {
                let mut runtime = Dict { is_open: true, ..Dict::default() };
                runtime.set(&Known::string("state"), Known::Dict(state), annotation);
                return Some(Known::Dict(shared(runtime)));
            }
            _ => {}
        }
        let mut notes = annotation.node.as_subscript_expr()?.slice.as_tuple_expr()?.iter();
        let marker = notes.find(|it| matches!(symbol(map_callable(it)).external(), Some((_, "InjectedState"))))?;
        let Some(field) = marker.as_call_expr().and_then(|call| call.arguments.find_argument_value("field", 0)) else {
            return Some(Known::Dict(state));
        };
        let key = field.as_string_literal_expr()?.value.to_str();
        Some(self.inside(annotation.module, self.scope.clone(), |it| it.read(key, &state.borrow(), field)))
    }
}

/// A tool's `Command` must answer its call, so the tool says that it returns one, or asks for the call's id.
pub(super) fn may_return_a_command<'p>(project: &'p Project, tool: &Function<'p>) -> bool {
    let names = |annotation: &'p Expr, wanted: &[&str]| {
        let paths = libraries_in(project, tool.module.at(annotation));
        paths.iter().filter_map(|path| path.rsplit('.').next()).any(|name| wanted.contains(&name))
    };
    let mut annotations = tool.parameters.into_iter().flatten().filter_map(|it| it.annotation());
    match tool.returns {
        Some(returned) => names(returned, &["Command"]),
        None => annotations.any(|it| names(it, &["InjectedToolCallId", "ToolRuntime"])),
    }
}
