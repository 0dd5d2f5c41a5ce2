//! The plain values that a place takes.

use strum::VariantArray;

use super::Learner;
use super::place::Place;
use crate::model::shape::{Format, Shape};
use crate::model::value::Value;

/// A text that no format or enum has.
pub(super) const MARKER: &str = "? ?";
/// A type that checks its range still takes one of these.
const SEEDS: [i128; 8] = [0, 1, -1, 10, 100, 1_000, 2_024, 10_000];
const WIDTHS: [u32; 9] = [7, 8, 15, 16, 31, 32, 63, 64, 127];
/// A format counts once this many of its examples are taken, since one may fit another format by chance.
const EXAMPLES_PER_FORMAT: u64 = 4;
const FRACTION: f64 = 0.5;

/// Hardly any type takes both.
pub(super) fn probes() -> [Value; 2] {
    [MARKER.into(), true.into()]
}

impl Learner<'_> {
    /// A value of each plain kind that `place` takes.
    pub(super) fn scalars<'a>(&'a self, place: &'a Place) -> impl Iterator<Item = Value> {
        let first_taken = move |candidates: Vec<Value>| candidates.into_iter().find(|it| self.takes(place, it));
        let kinds = [vec![Value::None], vec![false.into()], SEEDS.map(Value::Int).into(), vec![FRACTION.into()]];
        kinds.into_iter().filter_map(first_taken).chain(std::iter::once_with(|| self.text(place)).flatten())
    }

    fn text(&self, place: &Place) -> Option<Value> {
        if self.takes(place, &MARKER.into()) {
            return Some(MARKER.into());
        }
        // An enum's variants are found by their names.
        if !self.offer(place, &MARKER.into()).variants().is_empty() {
            return None;
        }
        let of_samples = || self.sample_texts.iter().find(|it| self.takes(place, it)).cloned();
        self.format(place).map(|format| format.nth(0)).or_else(of_samples)
    }

    fn format(&self, place: &Place) -> Option<Format> {
        let fits = |format: &Format| (0..EXAMPLES_PER_FORMAT).all(|n| self.takes(place, &format.nth(n)));
        Format::VARIANTS.iter().copied().find(fits)
    }

    /// All the values of `example`'s kind that `place` takes.
    pub(super) fn scalar_shape(&self, place: &Place, example: &Value) -> Shape {
        match example {
            Value::Bool(_) => Shape::Bool,
            // A float takes integers too.
            Value::Int(_) if matches!(self.echo_of(place, example), Some(Value::Float(_))) => Shape::NEVER,
            Value::Int(seed) => Shape::Int(self.bound(place, *seed, -1), self.bound(place, *seed, 1)),
            Value::Float(_) => match self.echo_of(place, &f64::MAX.into()) {
                Some(Value::Float(kept)) if kept.0.is_infinite() => Shape::SINGLE_FLOAT,
                _ => Shape::FLOAT,
            },
            Value::Str(text) if text == MARKER => Shape::Str,
            Value::Str(_) => self.format(place).map_or_else(|| self.texts_of_samples(place), Shape::Formatted),
            _ => Shape::NONE,
        }
    }

    fn texts_of_samples(&self, place: &Place) -> Shape {
        self.gaps.borrow_mut().part.get_or_insert_with(|| place.path());
        Shape::union(self.sample_texts.iter().filter(|it| self.takes(place, it)).cloned().map(Shape::Exactly))
    }

    /// The last integer that is taken on the way from `seed` in the direction of `sign`. Most end with their width.
    fn bound(&self, place: &Place, seed: i128, sign: i128) -> i128 {
        let is_taken = |number| self.takes(place, &Value::Int(number));
        let edge = |bits: u32| if sign > 0 { i128::MAX >> (127 - bits) } else { i128::MIN >> (127 - bits) };
        let mut inside = seed;
        for edge in WIDTHS.map(edge).into_iter().filter(|edge| edge.cmp(&seed) == sign.cmp(&0)) {
            if is_taken(edge) {
                inside = edge;
                continue;
            }
            let mut outside = if is_taken(inside + sign) { edge } else { inside + sign };
            while inside.abs_diff(outside) > 1 {
                let middle = inside.midpoint(outside);
                *if is_taken(middle) { &mut inside } else { &mut outside } = middle;
            }
            break;
        }
        inside
    }
}
