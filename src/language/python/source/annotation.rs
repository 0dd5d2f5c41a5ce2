//! What LangGraph makes of a field's annotation.

use ruff_python_ast::helpers::map_subscript;
use ruff_python_ast::{Expr, ExprCall, Operator, Stmt, StmtReturn};

use super::module::At;
use super::names::{Symbol, dotted};
use super::notes::{Channel, Note, REDUCER_PARAMETERS, WITHOUT_SIGNATURE};
use super::project::{Project, is_standard};
use crate::reducer::declaration::Misfit;

/// Aliases nested deeper than this are circular.
const MAX_NESTING: usize = 12;
/// Packages that export no alias of an `Annotated` with a reducer.
const WITHOUT_REDUCERS: [&str; 3] = ["builtins", "langchain_core", "pydantic"];

#[derive(Clone)]
pub(crate) struct Declaration<'p> {
    /// The type without its `Annotated`.
    pub value_type: At<'p, Expr>,
    pub channel: Channel<'p>,
}

impl Project {
    pub(super) fn declaration<'p>(&'p self, annotation: At<'p, Expr>) -> Declaration<'p> {
        let (value_type, notes) = self.flatten(annotation, MAX_NESTING);
        let channel = match self.noted_channel(&notes).or_else(|| self.buried(value_type, MAX_NESTING)) {
            Some(channel) => channel,
            None if self.is_transparent(value_type, MAX_NESTING) => Channel::Plain,
            None => Channel::Other,
        };
        Declaration { value_type, channel }
    }

    /// The channel that the items of `Annotated` ask for, if any.
    fn noted_channel<'p>(&'p self, notes: &[At<'p, Expr>]) -> Option<Channel<'p>> {
        let kinds: Vec<Note<'p>> = notes.iter().map(|&note| self.note(note)).collect();
        for kind in &kinds {
            if let Note::Channel(channel) = kind {
                return Some(channel.clone());
            }
        }
        let last = *notes.last()?;
        match kinds.last()? {
            Note::Callable(parameters) => Some(self.channel_reduced_by(last, *parameters)),
            Note::Doubtful => Some(Channel::Reduced { reducer: last, batch: false, certain: false }),
            _ => self.ignored_reducer(notes, &kinds),
        }
    }

    fn channel_reduced_by<'p>(&'p self, reducer: At<'p, Expr>, parameters: Option<usize>) -> Channel<'p> {
        let lost = |why| Channel::Lost { reducer, why, certain: false };
        let symbol = self.resolve(reducer);
        if matches!(symbol.external(), Some(("builtins", name)) if WITHOUT_SIGNATURE.contains(&name)) {
            return lost(Misfit::NoSignature);
        }
        if matches!(symbol, Symbol::Function(function) if function.is_async) {
            return lost(Misfit::Async);
        }
        match parameters {
            Some(count) if count != REDUCER_PARAMETERS => lost(Misfit::Parameters(count)),
            _ => Channel::Reduced { reducer, batch: false, certain: parameters.is_some() },
        }
    }

    /// A reducer among `notes` that is in the wrong place, or in quotes.
    fn ignored_reducer<'p>(&'p self, notes: &[At<'p, Expr>], kinds: &[Note<'p>]) -> Option<Channel<'p>> {
        let quoted = notes.iter().find(|&&note| self.names_a_reducer(note));
        if let Some(index) = kinds.iter().position(Note::fits_a_reducer) {
            let why = Misfit::Hidden("is not the last item of `Annotated`, so LangGraph ignores it".into());
            return Some(Channel::Lost { reducer: notes[index], why, certain: true });
        }
        let why = Misfit::Hidden("is a string, not a function, so LangGraph ignores it".into());
        Some(Channel::Lost { reducer: *quoted?, why, certain: false })
    }

    /// Whether `annotation` is surely no alias of an `Annotated` that source does not show.
    fn is_transparent<'p>(&'p self, annotation: At<'p, Expr>, depth: usize) -> bool {
        let symbol = self.resolve(annotation.with(map_subscript(annotation.node)));
        match (&symbol, symbol.external()) {
            (_, Some((package, _))) => WITHOUT_REDUCERS.contains(&package) || is_standard(package),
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
                if let Some(made) = self.returned_by(module.at(call)) {
                    return self.flatten(made, depth - 1);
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

    /// What the last statement of the called function returns.
    fn returned_by<'p>(&'p self, call: At<'p, ExprCall>) -> Option<At<'p, Expr>> {
        let Symbol::Function(function) = self.resolve(call.with(&call.node.func)) else { return None };
        let Stmt::Return(StmtReturn { value: Some(value), .. }) = function.node.body.last()? else { return None };
        Some(function.with(value))
    }

    /// A reducer inside another type, where LangGraph does not look.
    fn buried<'p>(&'p self, outer: At<'p, Expr>, depth: usize) -> Option<Channel<'p>> {
        let (wrapper, parts): (&str, Vec<At<'p, Expr>>) = match (outer.node, self.resolve(outer)) {
            (Expr::Subscript(it), _) => {
                let wrapper = outer.with(&*it.value).text();
                if wrapper.ends_with("Literal") {
                    return None;
                }
                (wrapper, arguments(&it.slice).iter().map(|part| outer.with(part)).collect())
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
        let is_reducer =
            |note: Note<'p>| note.fits_a_reducer() || matches!(note, Note::Channel(Channel::Reduced { .. }));
        parts.into_iter().find_map(|part| {
            let (inner, notes) = self.flatten(part, depth);
            let Some(reducer) = notes.into_iter().find(|&note| is_reducer(self.note(note))) else {
                return self.buried(inner, depth.checked_sub(1)?);
            };
            let why = format!("is inside `{wrapper}`, and LangGraph only looks at the outermost `Annotated`");
            Some(Channel::Lost { reducer, why: Misfit::Hidden(why), certain: true })
        })
    }

    fn names_a_reducer<'p>(&'p self, note: At<'p, Expr>) -> bool {
        let Some(text) = note.node.as_string_literal_expr().map(|it| it.value.to_str()) else { return false };
        let quoted = self.unquoted(note);
        ["add_messages", "operator.add"].contains(&text)
            || (!quoted.is_string_literal_expr() && self.note(quoted).fits_a_reducer())
    }
}

fn arguments(slice: &Expr) -> &[Expr] {
    slice.as_tuple_expr().map_or(std::slice::from_ref(slice), |tuple| &tuple.elts)
}
