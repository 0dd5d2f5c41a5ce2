//! How much it matters that two folds of the same writes differ.

use crate::model::outcome::Outcome;
use crate::model::value::{Likeness, Value};

/// `a` and `b` are what `writes` give in two orders.
pub(super) fn likeness(a: &Outcome, b: &Outcome, writes: &[Value]) -> Likeness {
    match (a.value(), b.value()) {
        (None, None) => Likeness::Same,
        (Some(a), Some(b)) => match a.likeness(b) {
            Likeness::Different if is_anagram(a, b) && !writes.contains(a) => Likeness::ListOrder,
            likeness => likeness,
        },
        _ => Likeness::Different,
    }
}

/// Joined strings that hold the same pieces in another order have lost nothing.
fn is_anagram(a: &Value, b: &Value) -> bool {
    let letters = |text: &str| {
        let mut bytes = text.as_bytes().to_vec();
        bytes.sort_unstable();
        bytes
    };
    a.as_str().zip(b.as_str()).is_some_and(|(a, b)| letters(a) == letters(b))
}
