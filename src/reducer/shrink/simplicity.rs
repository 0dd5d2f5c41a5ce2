//! What "simpler" means: fewer parts, and then plainer leaves from left to right.

use std::collections::HashSet;

use crate::model::value::Value;

const PLAIN_STRINGS: [&str; 5] = ["a", "b", "c", "d", "e"];
const PLAIN_INTS: [i128; 5] = [0, 1, -1, 2, 3];
/// An integer is also tried without a half of it, a quarter, and so on, which closes in on a threshold.
const MAX_HALVINGS: u32 = 7;

/// The kinds of part, plainest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Bool,
    Int,
    Float,
    Str,
    Constant,
    Seq,
    Map,
    Object,
    /// It is short, but a reader takes it for the cause.
    None,
}

/// Parts compare by their kind, then by a size, and then by their text.
type Plainness<'a> = (Kind, u128, &'a str);

/// Sorts simplest first. Each accepted step lowers it, so shrinking ends.
pub(super) fn rank<'a>(values: impl Iterator<Item = &'a Value>) -> (usize, Vec<Plainness<'a>>) {
    let mut parts = Vec::new();
    for value in values {
        value.walk(&mut |part| parts.push(plainness(part)));
    }
    (parts.len(), parts)
}

fn plainness(part: &Value) -> Plainness<'_> {
    match part {
        Value::Bool(flag) => (Kind::Bool, u128::from(*flag), ""),
        // In the order 0, 1, -1, 2, -2.
        Value::Int(number) => (Kind::Int, number.unsigned_abs() * 2 + u128::from(*number < 0), ""),
        // Fewer digits first, and then the smaller magnitude.
        Value::Float(number) => {
            let digits = number.0.to_string().len() as u128;
            (Kind::Float, digits << u64::BITS | u128::from(number.0.abs().to_bits()), "")
        }
        // The empty string is short, but a reader takes it for the cause.
        Value::Str(text) if PLAIN_STRINGS.contains(&text.as_str()) => (Kind::Str, 0, text),
        Value::Str(text) => (Kind::Str, 1 + text.len() as u128, text),
        Value::Constant(name) => (Kind::Constant, 0, name),
        Value::Seq(_, items) => (Kind::Seq, items.len() as u128, ""),
        Value::Map(entries) => (Kind::Map, entries.len() as u128, ""),
        Value::Object(class, _) => (Kind::Object, 0, class),
        Value::None => (Kind::None, 0, ""),
    }
}

/// Plainer values of the same type as `leaf`, plainest first.
pub(super) fn plainer_leaves(leaf: &Value) -> Vec<Value> {
    let mut candidates: Vec<Value> = match leaf {
        Value::Bool(_) => vec![false.into()],
        Value::Int(number) => {
            let steps = (1..=MAX_HALVINGS).map(|halvings| number - number / (1 << halvings));
            let next_towards_zero = number - number.signum();
            PLAIN_INTS.into_iter().chain(steps).chain([next_towards_zero]).map(Value::Int).collect()
        }
        Value::Float(number) => [0.0, 1.0, -1.0, number.0.trunc(), 0.1, 0.2, 0.3].map(Value::from).into(),
        Value::Str(_) => PLAIN_STRINGS.map(Value::from).into(),
        _ => Vec::new(),
    };
    candidates.retain(|candidate| plainness(candidate) < plainness(leaf));
    let mut seen = HashSet::new();
    candidates.retain(|candidate| seen.insert(candidate.clone()));
    candidates
}
