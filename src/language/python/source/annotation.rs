//! What LangGraph makes of a field's annotation.

use ruff_python_ast::{Expr, Operator, Parameters, Stmt, StmtReturn};

use ruff_python_stdlib::sys::is_known_standard_library;

use super::bindings::suites;
use super::module::At;
use super::names::{Symbol, dotted};
use super::project::Project;
use crate::project::Misfit;

/// Aliases nested deeper than this are circular.
const MAX_NESTING: usize = 12;
/// Functions of the standard library that `inspect.signature` cannot read.
const WITHOUT_SIGNATURE: [&str; 2] = ["max", "min"];

#[derive(Clone)]
pub(crate) struct Declaration<'p> {
    /// The type without its `Annotated`.
    pub value_type: At<'p, Expr>,
    pub channel: Channel<'p>,
}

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
enum Note<'p> {
    /// With the number of its positional parameters, where that is known.
    Callable(Option<usize>),
    /// Something from a library or from run time that may or may not be callable.
    Doubtful,
    Channel(Channel<'p>),
    Inert,
}

impl Project {
    pub(super) fn declaration<'p>(&'p self, annotation: At<'p, Expr>) -> Declaration<'p> {
        let (value_type, notes) = self.flatten(annotation, MAX_NESTING);
        let kinds: Vec<Note<'p>> = notes.iter().map(|&note| self.note(note)).collect();
        let lost = |reducer, why, certain| Channel::Lost { reducer, why, certain };
        let channel = kinds.iter().find_map(|kind| if let Note::Channel(it) = kind { Some(it.clone()) } else { None });
        let misplaced = || notes.iter().zip(&kinds).find(|(_, kind)| matches!(kind, Note::Callable(Some(2))));
        let channel = channel.unwrap_or_else(|| match (notes.last(), kinds.last()) {
            (Some(&last), Some(Note::Callable(count))) => match (self.resolve(last), count) {
                (symbol, _)
                    if symbol
                        .external()
                        .is_some_and(|(package, name)| package == "builtins" && WITHOUT_SIGNATURE.contains(&name)) =>
                {
                    lost(last, Misfit::NoSignature, false)
                }
                (Symbol::Function(function), _) if function.is_async => lost(last, Misfit::Async("coroutine"), false),
                (_, Some(count)) if *count != 2 => lost(last, Misfit::Parameters(*count), false),
                _ => Channel::Reduced { reducer: last, batch: false, certain: count.is_some() },
            },
            (Some(&last), Some(Note::Doubtful)) => Channel::Reduced { reducer: last, batch: false, certain: false },
            _ => match (misplaced(), notes.iter().find(|&&note| self.names_a_reducer(note))) {
                (Some((&reducer, _)), _) => lost(
                    reducer,
                    Misfit::Hidden("is not the last item of `Annotated`, so LangGraph ignores it".into()),
                    true,
                ),
                (_, Some(&text)) => {
                    lost(text, Misfit::Hidden("is a string, not a function, so LangGraph ignores it".into()), false)
                }
                _ => self.buried(value_type, MAX_NESTING).unwrap_or(Channel::Plain),
            },
        });
        let may_hide_a_reducer = matches!(channel, Channel::Plain) && !self.is_transparent(value_type, MAX_NESTING);
        Declaration { value_type, channel: if may_hide_a_reducer { Channel::Other } else { channel } }
    }

    /// Whether `annotation` is surely no alias of an `Annotated` that source does not show.
    fn is_transparent<'p>(&'p self, annotation: At<'p, Expr>, depth: usize) -> bool {
        let symbol =
            self.resolve(annotation.node.as_subscript_expr().map_or(annotation, |it| annotation.with(&it.value)));
        match (&symbol, symbol.external()) {
            (_, Some((package, _))) => {
                package == "builtins"
                    || package == "langchain_core"
                    || package == "pydantic"
                    || is_known_standard_library(12, package)
            }
            (Symbol::Value(value), _) if value.is_subscript_expr() => {
                depth > 0 && self.is_transparent(*value, depth - 1)
            }
            (Symbol::Value(value), _) => !value.is_call_expr() && !value.is_if_expr(),
            (Symbol::Unknown, _) => false,
            _ => true,
        }
    }

    /// The type inside `annotation`, and the items of every `Annotated` around it.
    fn flatten<'p>(&'p self, annotation: At<'p, Expr>, depth: usize) -> (At<'p, Expr>, Vec<At<'p, Expr>>) {
        let annotation = self.unquoted(annotation);
        let (head, arguments) = match annotation.node {
            Expr::Subscript(it) => (annotation.with(&*it.value), arguments(&it.slice)),
            _ => (annotation, &[][..]),
        };
        let symbol = self.resolve(head);
        match (symbol.external(), &symbol, arguments) {
            _ if depth == 0 => {}
            (Some(("typing", "Annotated")), _, [inner, notes @ ..]) => {
                let (value_type, mut all) = self.flatten(annotation.with(inner), depth - 1);
                all.extend(notes.iter().map(|note| annotation.with(note)));
                return (value_type, all);
            }
            (Some(("typing", "Required" | "NotRequired")), _, [inner]) => {
                return self.flatten(annotation.with(inner), depth - 1);
            }
            // A function that builds the annotation from nothing is as good as an alias.
            (_, Symbol::Value(At { module, node: Expr::Call(call) }), []) if call.arguments.is_empty() => {
                if let Symbol::Function(factory) = self.resolve(module.at(&call.func))
                    && let Some(Stmt::Return(StmtReturn { value: Some(made), .. })) = factory.node.body.last()
                {
                    return self.flatten(factory.with(made), depth - 1);
                }
            }
            (_, Symbol::Value(alias), _) if dotted(head.node).is_some() => {
                let (value_type, notes) = self.flatten(*alias, depth - 1);
                // `Alias[int]`, where the alias is `Annotated[T, f]`.
                let is_variable = matches!(self.resolve(value_type), Symbol::Value(it) if it.is_call_expr());
                match arguments {
                    _ if notes.is_empty() => {}
                    [argument] if is_variable => return (annotation.with(argument), notes),
                    _ => return (value_type, notes),
                }
            }
            _ => {}
        }
        (annotation, Vec::new())
    }

    /// A reducer inside another type, where LangGraph does not look.
    fn buried<'p>(&'p self, outer: At<'p, Expr>, depth: usize) -> Option<Channel<'p>> {
        let (wrapper, parts): (&str, Vec<At<'p, Expr>>) = match (outer.node, self.resolve(outer)) {
            (Expr::Subscript(it), _) => {
                let wrapper = outer.with(&*it.value).text();
                let parts = arguments(&it.slice).iter().filter(|_| !wrapper.ends_with("Literal"));
                (wrapper, parts.map(|part| outer.with(part)).collect())
            }
            (Expr::BinOp(it), _) if it.op == Operator::BitOr => {
                ("|", vec![outer.with(&it.left), outer.with(&it.right)])
            }
            (_, Symbol::TypeAlias(value)) => ("type", vec![value]),
            (Expr::Name(_) | Expr::Attribute(_), Symbol::Value(alias)) => {
                return self.buried(alias, depth.checked_sub(1)?);
            }
            _ => return None,
        };
        parts.into_iter().find_map(|part| {
            let (inner, notes) = self.flatten(part, depth);
            match notes.into_iter().find(|&note| {
                matches!(self.note(note), Note::Callable(Some(2)) | Note::Channel(Channel::Reduced { .. }))
            }) {
                Some(reducer) => {
                    let why = format!("is inside `{wrapper}`, and LangGraph only looks at the outermost `Annotated`");
                    Some(Channel::Lost { reducer, why: Misfit::Hidden(why), certain: true })
                }
                None => self.buried(inner, depth.checked_sub(1)?),
            }
        })
    }

    fn names_a_reducer<'p>(&'p self, note: At<'p, Expr>) -> bool {
        let Some(text) = note.node.as_string_literal_expr().map(|it| it.value.to_str()) else { return false };
        let quoted = self.unquoted(note);
        ["add_messages", "operator.add"].contains(&text)
            || (!quoted.is_string_literal_expr() && matches!(self.note(quoted), Note::Callable(Some(2))))
    }

    fn note<'p>(&'p self, note: At<'p, Expr>) -> Note<'p> {
        let symbol = self.resolve(note);
        match (&symbol, symbol.external()) {
            (Symbol::Function(function), _) => {
                let is_bound = self.is_method(*function)
                    && !function.decorator_list.iter().any(|it| function.with(it).text().ends_with("staticmethod"));
                let is_unbound = matches!(note.node, Expr::Attribute(it) if matches!(self.resolve(note.with(&it.value)), Symbol::Class(_)));
                let is_plain = function.decorator_list.is_empty();
                match positional(&function.parameters) {
                    count if is_bound && !(is_unbound && is_plain) => Note::Callable(Some(count.saturating_sub(1))),
                    // A decorator may change the signature.
                    count => Note::Callable(Some(count).filter(|count| is_plain || *count == 2)),
                }
            }
            (Symbol::Value(value), _) => self.value_note(*value),
            (Symbol::Class(class), _) if class.bases().iter().any(|it| class.with(it).text().contains("Channel")) => {
                Note::Channel(Channel::Other)
            }
            (_, Some(("operator", _) | (_, "add_messages"))) => Note::Callable(Some(2)),
            (_, Some(("builtins", name))) if WITHOUT_SIGNATURE.contains(&name) => Note::Callable(None),
            (_, Some(("langgraph", name))) if name.starts_with(char::is_uppercase) => Note::Channel(Channel::Other),
            (_, Some((_, name))) if name.starts_with(char::is_uppercase) => Note::Inert,
            (Symbol::External(_) | Symbol::Unknown, _) => Note::Doubtful,
            _ => Note::Inert,
        }
    }

    fn value_note<'p>(&'p self, value: At<'p, Expr>) -> Note<'p> {
        let call = match value.node {
            Expr::Lambda(lambda) => return Note::Callable(Some(lambda.parameters.as_deref().map_or(0, positional))),
            Expr::Call(call) => call,
            Expr::If(_) | Expr::Attribute(_) | Expr::Subscript(_) => return Note::Doubtful,
            _ => return Note::Inert,
        };
        let callee = self.resolve(value.with(call.func.as_subscript_expr().map_or(&*call.func, |it| &it.value)));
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

    fn is_method(&self, function: At<'_, ruff_python_ast::StmtFunctionDef>) -> bool {
        let around = function.module.statements_around(function.name.range.start());
        around.iter().rev().nth(1).is_some_and(|parent| parent.is_class_def_stmt())
    }
}

fn arguments(slice: &Expr) -> &[Expr] {
    slice.as_tuple_expr().map_or(std::slice::from_ref(slice), |tuple| &tuple.elts)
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
