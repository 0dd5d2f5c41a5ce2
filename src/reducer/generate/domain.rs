//! What a channel may be given.

use std::collections::BTreeSet;
use std::sync::Arc;

use smol_str::SmolStr;

use super::random::Random;
use crate::model::shape::Shape;
use crate::model::value::Value;

/// The values that one channel can see.
#[derive(Clone)]
pub(crate) struct Domain {
    pub start: Start,
    pub states: Inputs,
    pub updates: Inputs,
    /// Strings and numbers that the reducer is known to care about.
    pub literals: Vec<Value>,
    /// Updates that the user wants among the inputs.
    pub samples: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Start {
    Value(Value),
    /// The empty value of a type that was inferred.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    Guessed(Value),
    /// The channel holds nothing, so its first write becomes the state.
    Unset,
    /// Any value of the state's type.
    Drawn,
}

#[derive(Clone)]
pub(crate) struct Inputs {
    pub shape: Shape,
    /// Takes over drawing and shrinking from `shape`.
    pub source: Option<Arc<dyn Source>>,
}

/// A generator that the user supplied. It shrinks its own values, so witnesses stay in its range.
pub(crate) trait Source: Send + Sync {
    fn draw(&self, random: &mut Random, count: usize, size: usize) -> Vec<Value>;

    /// Offers ever simpler forms of `value`. `keep` says whether each still shows the fault.
    fn shrink(&self, value: &Value, keep: &mut dyn FnMut(Value) -> bool);
}

impl Start {
    pub fn fixed(&self) -> Option<&Value> {
        match self {
            Start::Value(value) | Start::Guessed(value) => Some(value),
            Start::Unset | Start::Drawn => None,
        }
    }
}

impl From<Shape> for Inputs {
    fn from(shape: Shape) -> Self {
        Self { shape, source: None }
    }
}

impl Domain {
    /// Strings with a fixed meaning, such as field names and tags. Any other string is just data.
    pub fn vocabulary(&self) -> BTreeSet<SmolStr> {
        let mut words: BTreeSet<SmolStr> = self.literals.iter().filter_map(Value::as_str).map(Into::into).collect();
        self.states.shape.add_words(&mut words);
        self.updates.shape.add_words(&mut words);
        words
    }
}
