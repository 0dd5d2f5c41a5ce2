//! What a state or an update may look like, whichever language declared it.

#[cfg(test)]
pub(crate) mod arbitrary;
mod display;
mod format;
mod json_schema;

use std::collections::BTreeSet;

use serde::Deserialize;
use smol_str::SmolStr;

pub(crate) use format::Format;

use crate::model::value::{SeqKind, Value};

/// A set of values.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shape {
    /// Nothing is known, so any value generated for it is a guess.
    Any,
    Exactly(Value),
    Bool,
    /// Between two bounds, both included.
    Int(i128, i128),
    /// The same. With no tighter bounds than its type has, it may also be infinite or NaN.
    Float(f64, f64),
    Str,
    /// A text that must be written in a certain way.
    #[serde(skip)]
    Formatted(Format),
    Seq(SeqKind, Box<Shape>),
    Tuple(Vec<Shape>),
    Map(Box<Shape>, Box<Shape>),
    Record(Vec<Field>),
    Object(SmolStr, Box<Shape>),
    /// With no alternatives it holds no value, which is how recursive types end.
    Union(Vec<Shape>),
    /// Inferred from a reducer's body rather than declared.
    Guess(Box<Shape>),
    /// An alternative that would crowd out ordinary inputs if it were always on offer.
    Rare(Box<Shape>),
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub(crate) struct Field {
    pub name: SmolStr,
    pub shape: Shape,
    pub required: bool,
}

impl Field {
    pub fn new(name: &str, shape: Shape, required: bool) -> Self {
        Self { name: name.into(), shape, required }
    }
}

impl Shape {
    pub const NONE: Shape = Shape::Exactly(Value::None);
    pub const NEVER: Shape = Shape::Union(Vec::new());
    pub const INT: Shape = Shape::Int(i64::MIN as i128, i64::MAX as i128);
    pub const FLOAT: Shape = Shape::Float(f64::MIN, f64::MAX);
    pub const SINGLE_FLOAT: Shape = Shape::Float(f32::MIN as f64, f32::MAX as f64);

    pub fn list(item: Shape) -> Shape {
        Shape::Seq(SeqKind::List, Box::new(item))
    }

    /// Texts as keys, and anything as values.
    pub fn open_map() -> Shape {
        Shape::Map(Box::new(Shape::Str), Box::new(Shape::Any))
    }

    /// A flat union without repeats.
    pub fn union(alternatives: impl IntoIterator<Item = Shape>) -> Shape {
        let mut flat = Vec::new();
        for alternative in alternatives {
            let parts = if let Shape::Union(parts) = alternative { parts } else { vec![alternative] };
            for part in parts {
                if !flat.contains(&part) {
                    flat.push(part);
                }
            }
        }
        if flat.len() == 1 { flat.remove(0) } else { Shape::Union(flat) }
    }

    /// The shapes that this one chooses between, without their `Guess` and `Rare` marks.
    pub fn alternatives(&self) -> Vec<&Shape> {
        match self {
            Shape::Union(parts) => parts.iter().flat_map(Shape::alternatives).collect(),
            Shape::Guess(inner) | Shape::Rare(inner) => inner.alternatives(),
            plain => vec![plain],
        }
    }

    pub fn admits(&self, value: &Value) -> bool {
        self.fits(value, true)
    }

    /// Whether `value` is of the declared type, with no part of it guessed.
    pub fn declares(&self, value: &Value) -> bool {
        self.fits(value, false)
    }

    fn fits(&self, value: &Value, guessing: bool) -> bool {
        match (self, value) {
            (Shape::Any, _) => guessing,
            (Shape::Guess(inner), _) => guessing && inner.fits(value, guessing),
            (Shape::Rare(inner), _) => inner.fits(value, guessing),
            (Shape::Union(parts), _) => parts.iter().any(|part| part.fits(value, guessing)),
            (Shape::Exactly(expected), _) => expected == value,
            (Shape::Bool, Value::Bool(_)) | (Shape::Str | Shape::Formatted(_), Value::Str(_)) => true,
            (Shape::Int(min, max), Value::Int(number)) => (min..=max).contains(&number),
            (Shape::Float(min, max), Value::Float(number)) => {
                (*min..=*max).contains(&number.0) || (!number.0.is_finite() && self.is_any_float())
            }
            (Shape::Seq(kind, item), Value::Seq(actual, items)) => {
                kind == actual && items.iter().all(|it| item.fits(it, guessing))
            }
            (Shape::Tuple(parts), Value::Seq(SeqKind::Tuple, items)) => {
                parts.len() == items.len() && parts.iter().zip(items).all(|(part, it)| part.fits(it, guessing))
            }
            (Shape::Map(keys, values), Value::Map(entries)) => {
                entries.iter().all(|(key, value)| keys.fits(key, guessing) && values.fits(value, guessing))
            }
            (Shape::Record(fields), Value::Map(entries)) => {
                let field_fits = |field: &Field| match value.get(&field.name) {
                    Some(part) => field.shape.fits(part, guessing),
                    None => !field.required,
                };
                entries.iter().all(|(key, _)| field_for(fields, key).is_some()) && fields.iter().all(field_fits)
            }
            (Shape::Object(class, shape), Value::Object(actual, body)) => class == actual && shape.fits(body, guessing),
            _ => false,
        }
    }

    pub fn is_any_float(&self) -> bool {
        *self == Shape::FLOAT || *self == Shape::SINGLE_FLOAT
    }

    /// Whether this shape or any inside it passes `test`.
    pub fn any(&self, test: impl Fn(&Shape) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |part| found |= test(part));
        found
    }

    /// Adds the texts that its values have in fixed places, such as field names and tags.
    pub fn add_words(&self, words: &mut BTreeSet<SmolStr>) {
        self.walk(&mut |shape| match shape {
            Shape::Exactly(value) => value.walk(&mut |part| words.extend(part.as_str().map(SmolStr::from))),
            Shape::Record(fields) => {
                words.extend(fields.iter().filter(|it| it.shape.is_inhabited()).map(|it| it.name.clone()))
            }
            _ => {}
        });
    }

    /// Whether any value has this shape.
    pub fn is_inhabited(&self) -> bool {
        match self {
            Shape::Union(parts) => parts.iter().any(Shape::is_inhabited),
            Shape::Tuple(parts) => parts.iter().all(Shape::is_inhabited),
            Shape::Record(fields) => fields.iter().all(|field| !field.required || field.shape.is_inhabited()),
            Shape::Object(_, inner) | Shape::Guess(inner) | Shape::Rare(inner) => inner.is_inhabited(),
            _ => true,
        }
    }

    /// The plainest value of this shape: zeros and empty collections throughout.
    pub fn simplest(&self) -> Option<Value> {
        Some(match self {
            Shape::Any | Shape::Str => "".into(),
            Shape::Exactly(value) => value.clone(),
            Shape::Bool => false.into(),
            Shape::Int(min, max) => Value::Int(0.max(*min).min(*max)),
            Shape::Formatted(format) => format.nth(0),
            Shape::Float(min, max) => 0.0_f64.max(*min).min(*max).into(),
            Shape::Seq(kind, _) => Value::Seq(*kind, Vec::new()),
            Shape::Tuple(parts) => {
                Value::Seq(SeqKind::Tuple, parts.iter().map(Shape::simplest).collect::<Option<_>>()?)
            }
            Shape::Map(..) => Value::Map(Vec::new()),
            Shape::Record(fields) => {
                let required = fields.iter().filter(|field| field.required);
                let entries = required.map(|field| Some((Value::Str(field.name.clone()), field.shape.simplest()?)));
                Value::Map(entries.collect::<Option<_>>()?)
            }
            Shape::Object(class, body) => Value::Object(class.clone(), Box::new(body.simplest()?)),
            Shape::Union(parts) => return parts.iter().find_map(Shape::simplest),
            Shape::Guess(inner) | Shape::Rare(inner) => return inner.simplest(),
        })
    }

    pub fn alternative_for(&self, value: &Value) -> Option<&Shape> {
        self.alternatives().into_iter().find(|alternative| alternative.admits(value))
    }

    /// The shape of each of `value`'s children.
    pub fn children(&self, value: &Value) -> Vec<&Shape> {
        self.alternative_for(value).unwrap_or(&Shape::Any).parts_for(value)
    }

    /// As [`Self::children`], for a shape that is no choice between others, whether or not `value` fits it.
    pub fn parts_for(&self, value: &Value) -> Vec<&Shape> {
        const NEVER: &Shape = &Shape::NEVER;
        let count = value.children().count();
        match (self, value) {
            (Shape::Seq(_, inner) | Shape::Object(_, inner), _) => vec![inner; count],
            (Shape::Tuple(parts), _) => parts.iter().collect(),
            (Shape::Map(keys, values), _) => [&**keys, values].into_iter().cycle().take(count).collect(),
            (Shape::Record(fields), Value::Map(entries)) => {
                // A field's name is fixed, so no other value may take its place.
                let shape_for = |key: &Value| field_for(fields, key).map_or(NEVER, |field| &field.shape);
                entries.iter().flat_map(|(key, _)| [NEVER, shape_for(key)]).collect()
            }
            _ => vec![&Shape::Any; count],
        }
    }

    /// Calls `visit` on this shape and on every shape inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Shape)) {
        visit(self);
        match self {
            Shape::Seq(_, inner) | Shape::Object(_, inner) | Shape::Guess(inner) | Shape::Rare(inner) => {
                inner.walk(visit);
            }
            Shape::Tuple(parts) | Shape::Union(parts) => {
                for part in parts {
                    part.walk(visit);
                }
            }
            Shape::Map(keys, values) => {
                keys.walk(visit);
                values.walk(visit);
            }
            Shape::Record(fields) => {
                for field in fields {
                    field.shape.walk(visit);
                }
            }
            _ => {}
        }
    }

    /// A copy with each direct part replaced.
    #[cfg(feature = "cli")]
    pub fn with_parts(&self, replace: &mut dyn FnMut(&Shape) -> Shape) -> Shape {
        match self {
            Shape::Seq(kind, item) => Shape::Seq(*kind, Box::new(replace(item))),
            Shape::Tuple(parts) => Shape::Tuple(parts.iter().map(replace).collect()),
            Shape::Map(keys, values) => Shape::Map(Box::new(replace(keys)), Box::new(replace(values))),
            Shape::Record(fields) => {
                Shape::Record(fields.iter().map(|it| Field::new(&it.name, replace(&it.shape), it.required)).collect())
            }
            Shape::Object(class, body) => Shape::Object(class.clone(), Box::new(replace(body))),
            Shape::Union(parts) => Shape::union(parts.iter().map(replace)),
            Shape::Guess(inner) => Shape::Guess(Box::new(replace(inner))),
            Shape::Rare(inner) => Shape::Rare(Box::new(replace(inner))),
            leaf => leaf.clone(),
        }
    }
}

fn field_for<'a>(fields: &'a [Field], key: &Value) -> Option<&'a Field> {
    fields.iter().find(|field| key.as_str() == Some(&field.name))
}

/// Whether a field's name suggests that it identifies an item, or refers to one.
pub(crate) fn is_identifier(field: &str) -> bool {
    let field = field.strip_suffix('s').unwrap_or(field);
    ["id", "key", "uuid", "ref", "target", "remove", "delete"].contains(&field)
        || ["_id", "Id", "_key"].iter().any(|suffix| field.ends_with(suffix))
}
