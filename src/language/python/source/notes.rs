//! What each item of an `Annotated` is: a reducer, a channel, or neither.

use ruff_python_ast::helpers::map_subscript;
use ruff_python_ast::{Expr, Parameters, Stmt, StmtFunctionDef};

use super::bindings::suites;
use super::module::At;
use super::names::{Symbol, dotted};
use super::project::Project;
use crate::reducer::declaration::Misfit;

/// A state and an update.
pub(super) const REDUCER_PARAMETERS: usize = 2;
/// Functions of the standard library that `inspect.signature` cannot read.
pub(super) const WITHOUT_SIGNATURE: [&str; 2] = ["max", "min"];

#[derive(Clone)]
pub(crate) enum Channel<'p> {
    /// One write per step.
    Plain,
    /// `certain` is false for a library's callable, which may be there for another purpose.
    Reduced { reducer: At<'p, Expr>, batch: bool, certain: bool },
    /// A reducer is named, but LangGraph will not use it.
    Lost { reducer: At<'p, Expr>, why: Misfit, certain: bool },
    /// Another kind of channel, a managed value, or something that source alone cannot tell.
    Other,
}

/// What an item of `Annotated` is.
pub(super) enum Note<'p> {
    /// With the number of its positional parameters, where that is known.
    Callable(Option<usize>),
    /// Something from a library or from run time that may or may not be callable.
    Doubtful,
    Channel(Channel<'p>),
    Inert,
}

impl Note<'_> {
    pub fn fits_a_reducer(&self) -> bool {
        matches!(self, Note::Callable(Some(REDUCER_PARAMETERS)))
    }
}

impl Project {
    pub(super) fn note<'p>(&'p self, note: At<'p, Expr>) -> Note<'p> {
        let symbol = self.resolve(note);
        match (&symbol, symbol.external()) {
            (Symbol::Function(function), _) => Note::Callable(self.open_parameters(note, *function)),
            (Symbol::Value(value), _) => self.value_note(*value),
            (Symbol::Class(class), _) if class.bases().iter().any(|it| class.with(it).text().contains("Channel")) => {
                Note::Channel(Channel::Other)
            }
            (_, Some(("operator", _) | (_, "add_messages"))) => Note::Callable(Some(REDUCER_PARAMETERS)),
            (_, Some(("builtins", name))) if WITHOUT_SIGNATURE.contains(&name) => Note::Callable(None),
            (_, Some(("langgraph", name))) if name.starts_with(char::is_uppercase) => Note::Channel(Channel::Other),
            (_, Some((_, name))) if name.starts_with(char::is_uppercase) => Note::Inert,
            (Symbol::External(_) | Symbol::Unknown, _) => Note::Doubtful,
            _ => Note::Inert,
        }
    }

    /// The number of positional parameters of `function`, when it is reached through `note`.
    fn open_parameters<'p>(&'p self, note: At<'p, Expr>, function: At<'p, StmtFunctionDef>) -> Option<usize> {
        let is_static = function.has_decorator("staticmethod");
        let is_through_class = match note.node {
            Expr::Attribute(it) => matches!(self.resolve(note.with(&it.value)), Symbol::Class(_)),
            _ => false,
        };
        let is_decorated = !function.decorator_list.is_empty();
        let is_bound = self.is_method(function) && !is_static && (is_decorated || !is_through_class);
        let count = positional(&function.parameters);
        if is_bound {
            return Some(count.saturating_sub(1));
        }
        // A decorator may change the signature.
        if is_decorated && count != REDUCER_PARAMETERS { None } else { Some(count) }
    }

    fn value_note<'p>(&'p self, value: At<'p, Expr>) -> Note<'p> {
        let call = match value.node {
            Expr::Lambda(lambda) => return Note::Callable(Some(lambda.parameters.as_deref().map_or(0, positional))),
            Expr::Call(call) => call,
            Expr::If(_) | Expr::Attribute(_) | Expr::Subscript(_) => return Note::Doubtful,
            _ => return Note::Inert,
        };
        let callee = self.resolve(value.with(map_subscript(&call.func)));
        let channel = |name, position, batch| match call.arguments.find_argument_value(name, position) {
            Some(reducer) => Note::Channel(Channel::Reduced { reducer: value.with(reducer), batch, certain: true }),
            None => Note::Channel(Channel::Other),
        };
        match (&callee, callee.external()) {
            (_, Some(("langgraph", "DeltaChannel"))) => channel("reducer", 0, true),
            (_, Some(("langgraph", "BinaryOperatorAggregate"))) => channel("operator", 1, false),
            (_, Some(("functools", "partial") | (_, "add_messages"))) => Note::Callable(None),
            (_, Some(("langgraph", _))) => Note::Channel(Channel::Other),
            (Symbol::Function(factory), _) if makes_a_function(&factory.body) => Note::Callable(None),
            (Symbol::Function(factory), _) if factory.text().contains("Channel(") => Note::Channel(Channel::Other),
            (Symbol::Class(class), _) => match self.attribute(*class, "__call__") {
                Symbol::Function(method) => Note::Callable(Some(positional(&method.parameters).saturating_sub(1))),
                _ if class.bases().is_empty() => Note::Inert,
                _ => self.note(value.with(&call.func)),
            },
            (_, Some((_, name))) if name.starts_with(char::is_uppercase) => Note::Inert,
            (_, Some(("pydantic" | "dataclasses" | "builtins", _))) => Note::Inert,
            _ => Note::Doubtful,
        }
    }

    fn is_method(&self, function: At<'_, StmtFunctionDef>) -> bool {
        let around = function.module.statements_around(function.name.range.start());
        around.iter().rev().nth(1).is_some_and(|parent| parent.is_class_def_stmt())
    }
}

pub(crate) fn positional(parameters: &Parameters) -> usize {
    parameters.posonlyargs.len() + parameters.args.len()
}

fn makes_a_function(body: &[Stmt]) -> bool {
    body.iter().any(|statement| match statement {
        Stmt::FunctionDef(_) => true,
        Stmt::Return(it) => it.value.as_deref().is_some_and(|value| match value {
            Expr::Call(call) => dotted(&call.func).is_some_and(|path| path.ends_with(&["partial"])),
            other => other.is_lambda_expr(),
        }),
        other => suites(other).into_iter().any(makes_a_function),
    })
}

impl At<'_, StmtFunctionDef> {
    pub fn has_decorator(&self, name: &str) -> bool {
        self.decorator_list.iter().any(|it| self.with(it).text().ends_with(name))
    }
}
