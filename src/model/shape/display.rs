//! Shapes in the notation of Python's type hints.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};

use super::Shape;
use crate::model::value::{SeqKind, Value};

impl Display for Shape {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let each = |parts: &[Shape]| parts.iter().map(Shape::to_string).collect::<Vec<_>>();
        match self {
            Shape::Any => out.write_str("Any"),
            Shape::Exactly(value) => write!(out, "{value}"),
            Shape::Bool => out.write_str("bool"),
            Shape::Int(..) => out.write_str("int"),
            Shape::Float(..) => out.write_str("float"),
            Shape::Str => out.write_str("str"),
            Shape::Seq(SeqKind::List, item) => write!(out, "list[{item}]"),
            Shape::Seq(SeqKind::Set, item) => write!(out, "set[{item}]"),
            Shape::Seq(SeqKind::Tuple, item) => write!(out, "tuple[{item}, ...]"),
            Shape::Tuple(parts) => write!(out, "tuple[{}]", each(parts).join(", ")),
            Shape::Map(keys, values) => write!(out, "dict[{keys}, {values}]"),
            Shape::Record(fields) => {
                let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
                write!(out, "{{{}}}", names.join(", "))
            }
            Shape::Object(class, _) => out.write_str(Value::short_name(class)),
            Shape::Union(parts) => {
                // What only the body hints at, and is seldom drawn, would bury the declared type.
                let is_aside = |part: &Shape| matches!(part, Shape::Rare(inner) if matches!(**inner, Shape::Guess(_)));
                let mut seen = HashSet::new();
                let shown = parts.iter().filter(|part| !is_aside(part) && part.is_inhabited());
                let names: Vec<_> = shown.map(Shape::to_string).filter(|name| seen.insert(name.clone())).collect();
                out.write_str(&names.join(" | "))
            }
            Shape::Guess(inner) | Shape::Rare(inner) => inner.fmt(out),
        }
    }
}
