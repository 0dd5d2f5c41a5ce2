//! What "simpler" means: fewer parts, and then plainer leaves from left to right.

use std::collections::HashSet;

use crate::model::value::Value;

const PLAIN_STRINGS: [&str; 5] = ["a", "b", "c", "d", "e"];

/// Sorts simplest first. Each accepted step lowers it, so shrinking ends.
pub(super) fn rank<'a>(values: impl Iterator<Item = &'a Value>) -> (usize, Vec<(u8, u128, &'a str)>) {
    let mut parts = Vec::new();
    values.for_each(|value| value.walk(&mut |part| parts.push(plainness(part))));
    (parts.len(), parts)
}

fn plainness(part: &Value) -> (u8, u128, &str) {
    match part {
        Value::Bool(flag) => (0, u128::from(*flag), ""),
        Value::Int(number) => (1, number.unsigned_abs() * 2 + u128::from(*number < 0), ""),
        Value::Float(number) => {
            let digits = number.0.to_string().len() as u128;
            (2, digits << 64 | u128::from(number.0.abs().to_bits()), "")
        }
        // The empty string is short, but a reader takes it for the cause.
        Value::Str(text) if PLAIN_STRINGS.contains(&text.as_str()) => (3, 0, text),
        Value::Str(text) => (3, 1 + text.len() as u128, text),
        Value::Constant(name) => (4, 0, name),
        Value::Seq(_, items) => (5, items.len() as u128, ""),
        Value::Map(entries) => (6, entries.len() as u128, ""),
        Value::Object(class, _) => (7, 0, class),
        // Likewise.
        Value::None => (8, 0, ""),
    }
}

/// Plainer values of the same type as `leaf`, plainest first.
pub(super) fn plainer_leaves(leaf: &Value) -> Vec<Value> {
    let mut candidates: Vec<Value> = match leaf {
        Value::Bool(_) => vec![false.into()],
        Value::Int(number) => {
            let steps = (1..8).map(|halvings| number - number / (1 << halvings));
            [0, 1, -1, 2, 3].into_iter().chain(steps).chain([number - number.signum()]).map(Value::Int).collect()
        }
        Value::Float(number) => [0.0, 1.0, -1.0, number.0.trunc(), 0.1, 0.2, 0.3].map(Value::from).into(),
        Value::Str(_) => PLAIN_STRINGS.map(Value::from).into(),
        _ => Vec::new(),
    };
    let mut seen = HashSet::new();
    candidates.retain(|candidate| plainness(candidate) < plainness(leaf) && seen.insert(candidate.clone()));
    candidates
}
