//! Literals in source, as values.

use ruff_python_ast::{Expr, Number, UnaryOp};

use crate::model::value::{SeqKind, Value};

/// The value of `expr`, if it is made of literals alone.
pub(crate) fn constant(expr: &Expr) -> Option<Value> {
    let all = |kind, parts: &[Expr]| Some(Value::seq(kind, parts.iter().map(constant).collect::<Option<_>>()?));
    match expr {
        Expr::NoneLiteral(_) => Some(Value::None),
        Expr::BooleanLiteral(it) => Some(it.value.into()),
        Expr::StringLiteral(it) => Some(it.value.to_str().into()),
        Expr::NumberLiteral(it) => match &it.value {
            Number::Int(number) => number.as_i64().map(Value::from),
            Number::Float(number) => Some((*number).into()),
            Number::Complex { .. } => None,
        },
        Expr::UnaryOp(it) if it.op == UnaryOp::USub => match constant(&it.operand)? {
            Value::Int(number) => Some(Value::Int(-number)),
            Value::Float(number) => Some((-number.0).into()),
            _ => None,
        },
        Expr::List(it) => all(SeqKind::List, &it.elts),
        Expr::Tuple(it) => all(SeqKind::Tuple, &it.elts),
        Expr::Set(it) => all(SeqKind::Set, &it.elts),
        Expr::Dict(it) => it
            .items
            .iter()
            .map(|it| Some((constant(it.key.as_ref()?)?, constant(&it.value)?)))
            .collect::<Option<_>>()
            .map(Value::Map),
        _ => None,
    }
}
