//! Library types whose annotations do not say what a realistic value is.

use crate::language::infer::messages::{any_message, message};
use crate::model::messages::MESSAGE_PREFIX;
use crate::model::shape::{Field, Format, Shape};
use crate::model::value::Value;

pub(super) const TIMESTAMPS: [&str; 3] = ["2024-01-01T00:00:00", "2024-01-01T12:00:00", "2024-03-01T00:00:00"];

fn one_of(texts: &[&str]) -> Shape {
    Shape::union(texts.iter().map(|&text| Shape::Exactly(text.into())))
}

/// Gives a body to each object that the worker left without one.
pub(super) fn expand(shape: &Shape) -> Shape {
    let Shape::Object(class, body) = shape else { return shape.with_parts(&mut expand) };
    let body = match class.as_str() {
        _ if class.starts_with(MESSAGE_PREFIX) && **body == Shape::Any => return message(Value::short_name(class)),
        "langchain_core.documents.base:Document" => return document(),
        "datetime:datetime" => Shape::Formatted(Format::LocalTimestamp),
        "datetime:date" => Shape::Formatted(Format::Date),
        "datetime:time" => Shape::Formatted(Format::Time),
        "datetime:timedelta" => Shape::Float(-1e6, 1e6),
        "decimal:Decimal" => Shape::Formatted(Format::Decimal),
        "uuid:UUID" => Shape::Formatted(Format::Uuid),
        _ if class.ends_with(":PosixPath") => one_of(&["a", "b", "a/b.txt"]),
        _ => expand(body),
    };
    Shape::Object(class.clone(), Box::new(body))
}

fn document() -> Shape {
    let fields = [
        Field::new("page_content", Shape::Str, true),
        Field::new("metadata", Shape::open_map(), false),
        Field::new("id", Shape::Str, false),
    ];
    Shape::Object("langchain_core.documents.base:Document".into(), Box::new(Shape::Record(fields.into())))
}

/// An object with these attributes: a LangChain one if they are typical of it, and a bare one in any case.
pub(super) fn object_with(attributes: Vec<Field>) -> Vec<Shape> {
    let has = |names: &[&str]| attributes.iter().any(|field| names.contains(&field.name.as_str()));
    let typical = match (has(&["content", "tool_calls", "tool_call_id"]), has(&["page_content"])) {
        (_, true) => Some(document()),
        (true, _) => Some(any_message()),
        _ => None,
    };
    [Shape::Object("types:SimpleNamespace".into(), Box::new(Shape::Record(attributes)))]
        .into_iter()
        .chain(typical)
        .collect()
}
