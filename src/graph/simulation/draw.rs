//! Draws ordinary values. Odd ones would only stop a node, and its failure is no finding.

use std::collections::BTreeSet;

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::model::messages::{MESSAGE_PREFIX, holds_messages, message};
use crate::model::shape::{Field, Shape};
use crate::model::value::{SeqKind, Value};
use crate::reducer::generate::Random;

pub(super) const WORDS: [&str; 12] =
    ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath", "inlet", "juniper", "knoll", "larch"];
/// Two items are the fewest that can meet in a step.
const LENGTHS: [usize; 6] = [2, 2, 2, 3, 1, 2];
const FRACTIONS: [f64; 4] = [0.1, 0.5, 0.95, 1.0];
/// Optional parts end here, so that a type which contains itself stays small.
const MAX_DEPTH: usize = 5;

pub(super) struct Drawer<'a> {
    pub random: &'a mut Random,
    /// What the code compares with.
    pub literals: &'a [Value],
    pub prefers_literals: bool,
    /// Keys that were looked up in vain, which every loose map gets.
    pub missed_keys: &'a BTreeSet<String>,
    /// Set once a value of no known type was drawn.
    pub has_guessed: &'a mut bool,
}

impl Drawer<'_> {
    pub fn value(&mut self, shape: &Shape) -> Value {
        self.part(shape, 0)
    }

    pub fn word(&mut self) -> Value {
        WORDS[self.random.random_range(0..WORDS.len())].into()
    }

    pub fn text(&mut self) -> Value {
        // An id is often a number in a text.
        let is_number = self.random.random_ratio(1, 5);
        let other = if is_number { self.random.random_range(1..=3).to_string().as_str().into() } else { self.word() };
        self.literal(|it| it.as_str().is_some()).unwrap_or(other)
    }

    /// One of the literals that pass `test`, half of the time unless they are preferred.
    fn literal(&mut self, test: impl Fn(&Value) -> bool) -> Option<Value> {
        let fitting: Vec<&Value> = self.literals.iter().filter(|it| test(it)).collect();
        if self.prefers_literals || self.random.random() { fitting.choose(self.random).copied().cloned() } else { None }
    }

    /// A literal is usually a threshold, so its neighbours are drawn too.
    fn number(&mut self, step: f64) -> Option<f64> {
        let threshold = match self.literal(|it| it.magnitude().is_some())? {
            Value::Int(number) => number as f64,
            other => other.magnitude()?,
        };
        Some(threshold + step * f64::from(self.random.random_range(-1..=1)))
    }

    fn part(&mut self, shape: &Shape, depth: usize) -> Value {
        match shape {
            _ if holds_messages(shape) => self.conversation(),
            Shape::Any => {
                *self.has_guessed = true;
                self.text()
            }
            Shape::Str => self.text(),
            Shape::Exactly(value) => value.clone(),
            Shape::Bool => self.random.random::<bool>().into(),
            Shape::Int(min, max) => {
                let number = self.number(1.0).map_or_else(|| self.random.random_range(1..=3), |it| it as i128);
                Value::Int(number.max(0).min(*max).max(*min))
            }
            Shape::Float(min, max) => {
                let usual = FRACTIONS[self.random.random_range(0..FRACTIONS.len())];
                self.number(0.05).unwrap_or(usual).min(*max).max(*min).into()
            }
            Shape::Formatted(format) => format.nth(self.random.random_range(0..4)),
            Shape::Seq(kind, item) => {
                let length = self.length(item, depth);
                Value::seq(*kind, (0..length).map(|_| self.part(item, depth + 1)).collect())
            }
            Shape::Tuple(parts) => {
                Value::Seq(SeqKind::Tuple, parts.iter().map(|it| self.part(it, depth + 1)).collect())
            }
            Shape::Map(keys, values) if !self.missed_keys.is_empty() && keys.admits(&"".into()) && depth < 2 => {
                let missed_keys = self.missed_keys;
                let entry = |key: &String| match key.as_str() {
                    "messages" => (key.as_str().into(), self.conversation()),
                    _ => (key.as_str().into(), self.part(values, depth + 1)),
                };
                Value::Map(missed_keys.iter().map(entry).collect())
            }
            Shape::Map(keys, values) => {
                let length = self.length(values, depth).min(1);
                Value::Map((0..length).map(|_| (self.part(keys, depth + 1), self.part(values, depth + 1))).collect())
            }
            Shape::Record(fields) => self.record(fields, depth),
            Shape::Object(class, _) if class.starts_with(MESSAGE_PREFIX) => {
                message("HumanMessage", [("content", self.text())])
            }
            Shape::Object(class, body) => Value::Object(class.clone(), Box::new(self.part(body, depth))),
            Shape::Union(parts) => {
                let weight = |it: &Shape| if *it == Shape::NONE { 1 } else { 4 * u8::from(it.is_inhabited()) };
                parts.choose_weighted(self.random, weight).map_or(Value::None, |it| self.part(it, depth))
            }
            Shape::Guess(inner) | Shape::Rare(inner) => self.part(inner, depth),
        }
    }

    fn conversation(&mut self) -> Value {
        Value::list([message("HumanMessage", [("content", self.text())])])
    }

    fn length(&mut self, item: &Shape, depth: usize) -> usize {
        let length = LENGTHS[self.random.random_range(0..LENGTHS.len())];
        if !item.is_inhabited() || depth >= MAX_DEPTH || self.random.random_ratio(1, 10) { 0 } else { length }
    }

    fn record(&mut self, fields: &[Field], depth: usize) -> Value {
        let mut entries = Vec::new();
        for field in fields {
            let is_wanted = depth < MAX_DEPTH && field.shape.is_inhabited() && self.random.random_ratio(3, 4);
            if field.required || is_wanted {
                entries.push((Value::Str(field.name.clone()), self.part(&field.shape, depth + 1)));
            }
        }
        Value::Map(entries)
    }
}
