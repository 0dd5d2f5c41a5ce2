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
            Shape::Str | Shape::Formatted(_) => out.write_str("str"),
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
            Shape::Union(parts) => out.write_str(&alternative_names(parts).join(" | ")),
            Shape::Guess(inner) | Shape::Rare(inner) => inner.fmt(out),
        }
    }
}

fn alternative_names(alternatives: &[Shape]) -> Vec<String> {
    let mut names = Vec::new();
    let mut seen = HashSet::new();
    for alternative in alternatives {
        // What only the body hints at, and is seldom drawn, would bury the declared type.
        let is_aside = matches!(alternative, Shape::Rare(inner) if matches!(**inner, Shape::Guess(_)));
        if is_aside || !alternative.is_inhabited() {
            continue;
        }
        let name = alternative.to_string();
        if seen.insert(name.clone()) {
            names.push(name);
        }
    }
    names
}
