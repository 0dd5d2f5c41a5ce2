//! How alike two values are, and where they first differ.

use super::{SeqKind, Value};
use crate::model::language::Language;

/// How far apart two numbers may be, and still differ only by rounding.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    /// A share of the smaller one, or of 1.
    pub relative: f64,
    pub absolute: f64,
    /// Integers are floats too, as in JavaScript, and large enough to have been rounded.
    pub rounds_integers: bool,
}

impl Tolerance {
    /// Sums taken in another order drift by far less than this.
    pub const USUAL: Self = Self { relative: 1e-9, absolute: 0.0, rounds_integers: false };

    fn joins(self, a: &Value, b: &Value) -> Option<bool> {
        let (a, b) = match (a, b) {
            (Value::Float(a), Value::Float(b)) => (a.0, b.0),
            (Value::Int(a), Value::Float(b)) | (Value::Float(b), Value::Int(a)) => (*a as f64, b.0),
            (&Value::Int(a), &Value::Int(b)) if self.rounds_integers => (a as f64, b as f64),
            _ => return None,
        };
        let allowed = self.absolute.max(self.relative * a.abs().min(b.abs()).max(1.0));
        Some(a.total_cmp(&b).is_eq() || ((a - b).is_finite() && (a - b).abs() <= allowed))
    }
}

/// How close two values come to being equal, closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    /// Equal, apart from the order of map keys.
    Same,
    Rounding,
    ListOrder,
    Different,
}

impl Value {
    pub(crate) fn likeness(&self, other: &Value) -> Likeness {
        self.likeness_within(other, Tolerance::USUAL)
    }

    pub(crate) fn likeness_within(&self, other: &Value, tolerance: Tolerance) -> Likeness {
        if self == other {
            return Likeness::Same;
        }
        let (left, right) = (self.sorted(false), other.sorted(false));
        if left == right {
            Likeness::Same
        } else if left.is_close_to(&right, tolerance) {
            Likeness::Rounding
        } else if left.sorted(true).is_close_to(&right.sorted(true), tolerance) {
            Likeness::ListOrder
        } else {
            Likeness::Different
        }
    }

    pub(crate) fn is_same_as(&self, other: &Value) -> bool {
        self == other || self.sorted(false) == other.sorted(false)
    }

    fn sorted(&self, lists_too: bool) -> Value {
        self.rewritten(&mut |mut part| {
            match &mut part {
                Value::Map(entries) => entries.sort_unstable(),
                Value::Seq(_, items) if lists_too => items.sort_unstable(),
                _ => {}
            }
            part
        })
    }

    fn is_close_to(&self, other: &Value, tolerance: Tolerance) -> bool {
        if self.has_outline_of(other) {
            return self.children().zip(other.children()).all(|(a, b)| a.is_close_to(b, tolerance));
        }
        tolerance.joins(self, other).unwrap_or_else(|| self == other)
    }

    /// Whether the two are the same kind of container with as many parts.
    pub(crate) fn has_outline_of(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Seq(a, left), Value::Seq(b, right)) => a == b && left.len() == right.len(),
            (Value::Map(left), Value::Map(right)) => left.len() == right.len(),
            (Value::Object(a, _), Value::Object(b, _)) => a == b,
            _ => false,
        }
    }

    /// A phrase that says where `self` and `other` first differ.
    pub(crate) fn difference(&self, other: &Value, language: Language) -> String {
        let mut path = String::new();
        let contrast = contrast(self, other, language, &mut path);
        if path.is_empty() { contrast } else { format!("at {path}: {contrast}") }
    }
}

fn contrast(left: &Value, right: &Value, language: Language, path: &mut String) -> String {
    match (left, right) {
        _ if left.opaque_text().is_some() => format!("{} against {}", left.brief(), right.brief()),
        (Value::Object(a, left), Value::Object(b, right)) if a == b => contrast(left, right, language, path),
        (Value::Seq(a, xs), Value::Seq(b, ys)) if a == b && xs.len() != ys.len() => {
            let noun = if xs.len() == 1 { "item" } else { "items" };
            format!("{} {noun} against {}", xs.len(), ys.len())
        }
        (Value::Seq(a, xs), Value::Seq(b, ys)) if a == b && *a != SeqKind::Set => {
            match xs.iter().zip(ys).position(|(x, y)| x != y) {
                Some(index) => {
                    path.push_str(&format!("[{index}]"));
                    contrast(&xs[index], &ys[index], language, path)
                }
                None => "no visible difference".into(),
            }
        }
        (Value::Map(xs), Value::Map(ys)) => {
            let mut keys = xs.iter().chain(ys).map(|(key, _)| key);
            let Some(key) = keys.find(|key| lookup(xs, key) != lookup(ys, key)) else {
                return "the order of the keys".into();
            };
            path.push_str(&format!("[{key}]"));
            match (lookup(xs, key), lookup(ys, key)) {
                (Some(x), Some(y)) => contrast(x, y, language, path),
                (x, y) => {
                    let show = |side: Option<&Value>| side.map_or("nothing".into(), |it| it.brief_in(language));
                    format!("{} against {}", show(x), show(y))
                }
            }
        }
        _ => format!("{} against {}", left.brief_in(language), right.brief_in(language)),
    }
}

fn lookup<'a>(entries: &'a [(Value, Value)], wanted: &Value) -> Option<&'a Value> {
    entries.iter().find(|(key, _)| key == wanted).map(|(_, value)| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json(text: &str) -> Value {
        serde_json::from_str(text).unwrap()
    }

    #[test]
    fn likeness_tells_order_and_rounding_from_content() {
        for (left, right, expected) in [
            (r#"{"a":1,"b":2}"#, r#"{"b":2,"a":1}"#, Likeness::Same),
            (r#"{"$float":"NaN"}"#, r#"{"$float":"NaN"}"#, Likeness::Same),
            ("[0.6]", "[0.6000000000000001]", Likeness::Rounding),
            ("[0.6]", "[0.61]", Likeness::Different),
            (r#"{"$float":"inf"}"#, "1.0", Likeness::Different),
            ("[[1,2]]", "[[2,1]]", Likeness::ListOrder),
            ("[1,2]", "[1,2,2]", Likeness::Different),
        ] {
            assert_eq!(json(left).likeness(&json(right)), expected, "{left} and {right}");
        }
    }

    #[test]
    fn a_difference_names_its_path() {
        let difference = json(r#"{"a":[{"n":1}]}"#).difference(&json(r#"{"a":[{"n":true}]}"#), Language::Python);
        assert_eq!(difference, r#"at ["a"][0]["n"]: 1 against True"#);
        assert_eq!(
            json("{}").difference(&json(r#"{"k":null}"#), Language::JavaScript),
            r#"at ["k"]: nothing against null"#
        );
    }
}
