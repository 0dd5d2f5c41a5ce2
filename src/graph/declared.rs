//! A channel's declared type, as coarsely as it takes to tell a value that code written for it would trip over.

use serde::{Deserialize, Serialize};

use super::sketch::Hole;
use crate::model::messages::{holds_messages, is_message};
use crate::model::shape::Shape;
use crate::model::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
pub(crate) enum Sort {
    #[strum(to_string = "None")]
    Nothing,
    #[strum(to_string = "a number")]
    Number,
    #[strum(to_string = "a text")]
    Text,
    #[strum(to_string = "a sequence")]
    List,
    #[strum(to_string = "a dict")]
    Map,
    #[strum(to_string = "an object")]
    Object,
}

/// An empty list of sorts allows any.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct DeclaredType {
    pub sorts: Vec<Sort>,
    /// Of the items, if it is a list.
    pub item_sorts: Vec<Sort>,
    /// Some part of it may be anything.
    pub is_loose: bool,
    pub holds_messages: bool,
}

impl Sort {
    /// `None` for a value that is not known, or that may pass for several.
    pub fn of(value: &Value) -> Option<Sort> {
        match value {
            _ if Hole::of(value).is_some() => None,
            Value::None => Some(Sort::Nothing),
            Value::Bool(_) | Value::Int(_) | Value::Float(_) => Some(Sort::Number),
            Value::Str(_) => Some(Sort::Text),
            Value::Seq(..) => Some(Sort::List),
            Value::Map(_) => Some(Sort::Map),
            // Another class may be a subclass of anything.
            Value::Object(..) | Value::Constant(_) => is_message(value).then_some(Sort::Object),
        }
    }

    fn of_shape(shape: &Shape) -> Option<Sort> {
        match shape {
            Shape::Exactly(value) => Sort::of(value),
            Shape::Bool | Shape::Int(..) | Shape::Float(..) => Some(Sort::Number),
            Shape::Str => Some(Sort::Text),
            Shape::Seq(..) | Shape::Tuple(_) => Some(Sort::List),
            Shape::Map(..) | Shape::Record(_) => Some(Sort::Map),
            Shape::Object(_, body) if matches!(**body, Shape::Record(_) | Shape::Any) => Some(Sort::Object),
            _ => None,
        }
    }
}

fn sorts<'a>(alternatives: impl IntoIterator<Item = &'a Shape>) -> Vec<Sort> {
    let all: Vec<Sort> = alternatives.into_iter().map(Sort::of_shape).collect::<Option<_>>().unwrap_or_default();
    // A type that could not be described leaves only the `None` of its `Optional`.
    if all.iter().all(|&it| it == Sort::Nothing) { Vec::new() } else { all }
}

impl From<&Shape> for DeclaredType {
    fn from(shape: &Shape) -> Self {
        let items = shape.alternatives().into_iter().flat_map(|it| match it {
            Shape::Seq(_, item) => item.alternatives(),
            Shape::Tuple(_) => vec![&Shape::Any],
            _ => Vec::new(),
        });
        Self {
            sorts: sorts(shape.alternatives()),
            item_sorts: sorts(items),
            is_loose: shape.any(|it| *it == Shape::Any),
            holds_messages: holds_messages(shape),
        }
    }
}

impl DeclaredType {
    /// Nothing can change such a value in place.
    pub fn is_immutable(&self) -> bool {
        !self.sorts.is_empty() && self.sorts.iter().all(|it| matches!(it, Sort::Nothing | Sort::Number | Sort::Text))
    }
}
