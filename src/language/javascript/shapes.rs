//! The shapes of the types that JavaScript, TypeScript and LangChain provide, and ways to combine them.

use crate::language::infer::messages::{any_message, message, removal};
use crate::model::shape::{Field, Format, Shape};
use crate::model::value::{SeqKind, Value};

pub(super) const UNDEFINED: Shape = Shape::Exactly(Value::UNDEFINED);

/// The integers that a JavaScript number holds exactly.
pub(super) const SAFE_INT: Shape = Shape::Int(1 - (1 << 53), (1 << 53) - 1);

pub(super) fn number() -> Shape {
    Shape::union([SAFE_INT, Shape::Rare(Box::new(Shape::FLOAT))])
}

pub(super) fn date() -> Shape {
    Shape::Object("Date".into(), Box::new(Shape::Formatted(Format::Instant)))
}

/// An object's keys are strings, whatever its type says.
pub(super) fn dictionary(keys: Shape, values: Shape) -> Shape {
    let mut fields = Vec::new();
    for key in keys.alternatives() {
        match key {
            Shape::Exactly(Value::Str(name)) => fields.push(Field::new(name, values.clone(), true)),
            _ => return Shape::Map(Box::new(Shape::Str), Box::new(values)),
        }
    }
    Shape::Record(fields)
}

pub(super) fn map(keys: Shape, values: Shape) -> Shape {
    Shape::Object("Map".into(), Box::new(Shape::Map(Box::new(keys), Box::new(values))))
}

/// Changes each field of a record, or of the records in a union. `None` removes the field.
pub(super) fn with_fields(shape: &Shape, change: &dyn Fn(&Field) -> Option<Field>) -> Shape {
    match shape {
        Shape::Record(fields) => Shape::Record(fields.iter().filter_map(change).collect()),
        Shape::Union(parts) => Shape::union(parts.iter().map(|part| with_fields(part, change))),
        other => other.clone(),
    }
}

/// Both at once. Of two fields with one name, the later counts.
pub(super) fn intersection(first: Shape, second: Shape) -> Shape {
    match (first, second) {
        (Shape::Record(mut fields), Shape::Record(more)) => {
            fields.retain(|field| more.iter().all(|other| other.name != field.name));
            Shape::Record([fields, more].concat())
        }
        (Shape::Union(parts), other) | (other, Shape::Union(parts)) => {
            Shape::union(parts.into_iter().map(|part| intersection(part, other.clone())))
        }
        // What an unknown part adds is missing from every value.
        (Shape::Any, Shape::Any) => Shape::Any,
        (Shape::Any, known) | (known, Shape::Any) => Shape::Guess(Box::new(known)),
        (first, _) => first,
    }
}

/// A type that needs no import. `arguments` are its type arguments.
pub(super) fn built_in(name: &str, arguments: &[Shape]) -> Option<Shape> {
    let [first, second] = [0, 1].map(|index| arguments.get(index).cloned().unwrap_or(Shape::Any));
    Some(match name {
        "Array" | "ReadonlyArray" => Shape::list(first),
        "Set" | "ReadonlySet" => Shape::Seq(SeqKind::Set, Box::new(first)),
        "Map" | "ReadonlyMap" => map(first, second),
        "Record" => dictionary(first, second),
        "Date" => date(),
        "Readonly" => first,
        "Partial" | "Required" => {
            with_fields(&first, &|field| Some(Field { required: name == "Required", ..field.clone() }))
        }
        "Pick" | "Omit" => with_fields(&first, &|field| {
            let is_named = second.admits(&Value::Str(field.name.clone()));
            let is_kept = if name == "Pick" { is_named } else { !is_named };
            is_kept.then(|| field.clone())
        }),
        "NonNullable" => {
            let is_nothing = |shape: &Shape| matches!(shape, Shape::Exactly(value) if value.is_nothing());
            Shape::union(first.alternatives().into_iter().filter(|it| !is_nothing(it)).cloned())
        }
        _ => return None,
    })
}

pub(super) fn langchain_type(name: &str) -> Option<Shape> {
    let message_like = || Shape::union([any_message(), Shape::Rare(Box::new(Shape::union([removal(), Shape::Str])))]);
    Some(match name {
        "BaseMessage" => any_message(),
        "BaseMessageLike" => message_like(),
        "Messages" => Shape::union([Shape::list(message_like()), message_like()]),
        "AIMessage" | "HumanMessage" | "SystemMessage" | "ToolMessage" | "RemoveMessage" => message(name),
        "Document" | "DocumentInterface" => Shape::Record(vec![
            Field::new("pageContent", Shape::Str, true),
            Field::new("metadata", dictionary(Shape::Str, Shape::Any), true),
            Field::new("id", Shape::Str, false),
        ]),
        _ => return None,
    })
}
