//! What "simpler" means: fewer parts, and then plainer leaves from left to right.

use std::collections::HashSet;

use crate::model::value::Value;

const PLAIN_STRINGS: [&str; 5] = ["a", "b", "c", "d", "e"];
const PLAIN_INTS: [i128; 5] = [0, 1, -1, 2, 3];
/// An integer is also tried without a half of it, a quarter, and so on, which closes in on a threshold.
const MAX_HALVINGS: u32 = 7;

/// A float is also tried with up to this many digits.
const MAX_DIGITS: usize = 4;
/// Each letter of a shorter text is tried by itself.
const MAX_LETTERS_TRIED: usize = 24;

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
        Value::Int(number) => (Kind::Int, number.unsigned_abs().saturating_mul(2) | u128::from(*number < 0), ""),
        // Fewer digits first, and then the smaller magnitude.
        Value::Float(number) => {
            // NaN and infinity are short, but they are what a reader takes for the cause.
            let digits = if number.0.is_finite() { number.0.to_string().len() as u128 } else { u32::MAX.into() };
            (Kind::Float, digits << u64::BITS | u128::from(number.0.abs().to_bits()), "")
        }
        // The empty string is short, but a reader takes it for the cause.
        Value::Str(text) if PLAIN_STRINGS.contains(&text.as_str()) => (Kind::Str, 0, text),
        Value::Str(text) => {
            let odd = text.chars().filter(|&letter| letter != 'a').count() as u128;
            (Kind::Str, (1 + text.len() as u128) << u32::BITS | odd, text)
        }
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
            let powers = (2..number.unsigned_abs().checked_ilog10().unwrap_or(0))
                .map(|digits| 10_i128.pow(digits) * number.signum());
            let power_of_two = number.unsigned_abs().checked_ilog2().map(|bits| number.signum() << bits);
            PLAIN_INTS
                .into_iter()
                .chain(powers)
                .chain(power_of_two)
                .chain(steps)
                .chain([next_towards_zero])
                .map(Value::Int)
                .collect()
        }
        Value::Float(number) => {
            let rounded = (0..MAX_DIGITS).filter_map(|digits| format!("{:.digits$e}", number.0).parse().ok());
            [0.0, 1.0, -1.0, number.0.trunc(), 0.1, 0.2, 0.3].into_iter().chain(rounded).map(Value::from).collect()
        }
        Value::Str(text) => PLAIN_STRINGS.map(Value::from).into_iter().chain(plainer_texts(text)).collect(),
        _ => Vec::new(),
    };
    candidates.retain(|candidate| plainness(candidate) < plainness(leaf));
    let mut seen = HashSet::new();
    candidates.retain(|candidate| seen.insert(candidate.clone()));
    candidates
}

/// `text` with its letters all alike, and then with ever shorter runs of them left out or made plain.
fn plainer_texts(text: &str) -> Vec<Value> {
    let letters: Vec<char> = text.chars().collect();
    let mut texts = vec![Value::from("a".repeat(letters.len()).as_str())];
    let runs = std::iter::successors(Some(letters.len() / 2), |run| Some(run / 2)).take_while(|&run| run > 0);
    for run in runs {
        for from in (0..letters.len()).step_by(run).take(MAX_LETTERS_TRIED) {
            let (before, after) = (&letters[..from], &letters[(from + run).min(letters.len())..]);
            for plain in [0, letters.len() - before.len() - after.len()] {
                let text: String = before
                    .iter()
                    .copied()
                    .chain(std::iter::repeat_n('a', plain))
                    .chain(after.iter().copied())
                    .collect();
                texts.push(text.as_str().into());
            }
        }
    }
    texts
}
