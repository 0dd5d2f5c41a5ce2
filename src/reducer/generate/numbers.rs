//! The numbers of a broad round. Each round keeps to one theme, so that its numbers are comparable.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::random::{Random, one_in, pick};
use crate::model::value::Value;

/// Enough that two draws are seldom equal.
const COUNT: usize = 48;
/// The rest follow the theme.
const NEIGHBOUR_ONE_IN: u32 = 4;
const STEPS: [i128; 8] = [1, -1, 1, -1, 2, -2, 3, 10];
const CLUSTER_RADII: [i128; 3] = [4, 12, 150];
/// Exact fractions, decimal ones, and some that hide behind a rounding.
const DIVISORS: [f64; 7] = [1.0, 2.0, 10.0, 10.0, 100.0, 100.0, 1_000.0];
const NUDGES: [f64; 6] = [1e-12, 1e-9, -1e-7, 1e-4, 0.004, 0.5];
const EDGE_FLOATS: [f64; 10] =
    [f64::NAN, f64::NAN, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, f64::MIN, f64::MIN_POSITIVE, -0.0, 1e17];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Theme {
    /// From the first to the second, evenly.
    Between(i128, i128),
    /// Up to a few times one of the reducer's own constants.
    LikeLiteral,
    /// Close to one another, far from zero.
    Cluster,
    /// As likely to have ten digits as one.
    AnyMagnitude,
    /// Next to a power of two or of ten, or to a limit that people choose.
    Round,
    /// Small ones, which the drawing mixes with the ends of each type.
    Edges,
}

pub(super) const THEMES: [Theme; 16] = [
    Theme::Between(-10, 10),
    Theme::Between(0, 120),
    Theme::LikeLiteral,
    Theme::AnyMagnitude,
    Theme::Between(-100, 100),
    Theme::Edges,
    Theme::Between(0, 1_200),
    Theme::Cluster,
    Theme::Between(0, 30),
    Theme::Round,
    Theme::LikeLiteral,
    Theme::Between(-1_000, 1_000),
    Theme::Between(-40, 40),
    Theme::Edges,
    Theme::Between(0, 100_000),
    Theme::Cluster,
];

pub(super) struct Numbers<'a> {
    random: &'a mut Random,
    theme: Theme,
    literals: Vec<f64>,
    /// What a cluster lies around, or what the numbers are a few times.
    anchor: i128,
    radius: i128,
}

impl<'a> Numbers<'a> {
    pub fn new(random: &'a mut Random, theme: Theme, literals: &[Value]) -> Self {
        let number = |literal: &Value| match literal {
            Value::Int(number) => Some(*number as f64),
            Value::Float(number) => Some(number.0),
            _ => None,
        };
        let literals: Vec<f64> = literals.iter().filter_map(number).filter(|it| it.abs() < i64::MAX as f64).collect();
        let follows_a_literal = theme == Theme::LikeLiteral || one_in(random, 2);
        let own = if follows_a_literal { literals.choose(random) } else { None };
        let anchor = match (own, theme) {
            (Some(literal), _) => *literal as i128,
            (None, Theme::LikeLiteral) => random.random_range(5..200),
            (None, _) if one_in(random, 2) => round_number(random),
            (None, _) => any_magnitude(random),
        };
        Self { radius: pick(random, &CLUSTER_RADII), random, theme, literals, anchor }
    }

    pub fn ints(&mut self) -> Vec<i128> {
        let mut ints = vec![self.themed()];
        while ints.len() < COUNT {
            let is_neighbour = one_in(self.random, NEIGHBOUR_ONE_IN);
            ints.push(if is_neighbour { self.neighbour(&ints) } else { self.themed() });
        }
        ints
    }

    pub fn floats(&mut self) -> Vec<f64> {
        let divisor = if self.theme == Theme::LikeLiteral { 1.0 } else { pick(self.random, &DIVISORS) };
        let has_all_digits = one_in(self.random, 3);
        let mut floats: Vec<f64> = Vec::new();
        for int in self.ints() {
            let fraction = if has_all_digits { self.random.random() } else { 0.0 };
            let known = if one_in(self.random, 3) { &self.literals } else { &floats };
            let near = known.choose(self.random).copied();
            floats.push(match (self.theme, near) {
                (Theme::Edges, _) if one_in(self.random, 2) => pick(self.random, &EDGE_FLOATS),
                (Theme::AnyMagnitude, _) if one_in(self.random, 2) => 1.0 / (int as f64 + 0.5),
                (Theme::LikeLiteral, _) if !self.literals.is_empty() => {
                    pick(self.random, &self.literals) * self.random.random_range(-1.0..3.0)
                }
                (_, Some(near)) if one_in(self.random, 2 * NEIGHBOUR_ONE_IN) => near + pick(self.random, &NUDGES),
                _ => (int as f64 + fraction) / divisor,
            });
        }
        floats
    }

    fn themed(&mut self) -> i128 {
        let random = &mut *self.random;
        match self.theme {
            Theme::Between(low, high) => random.random_range(low..=high),
            Theme::LikeLiteral => {
                let size = self.anchor.abs() + 4;
                random.random_range(-size..=2 * size) * if self.anchor < 0 { -1 } else { 1 }
            }
            Theme::Cluster => self.anchor + random.random_range(-self.radius..=self.radius),
            Theme::AnyMagnitude => any_magnitude(random),
            Theme::Round => round_number(random) + random.random_range(-1..=1),
            Theme::Edges => random.random_range(-5..=5),
        }
    }

    /// Related to an earlier number or to a constant, as a threshold or a margin would need.
    fn neighbour(&mut self, earlier: &[i128]) -> i128 {
        let (known, step) = (pick(self.random, earlier), pick(self.random, &STEPS));
        let literal = self.literals.choose(self.random).map(|&literal| literal as i128);
        match (self.random.random_range(0..6), literal) {
            (0, _) => -known,
            (1 | 2, Some(literal)) => literal + self.random.random_range(-1..=1),
            (3, Some(literal)) => known + literal * step.signum() + self.random.random_range(-1..=1),
            _ => known + step,
        }
    }
}

/// Mostly positive, as counts, sizes and times are.
fn signed(random: &mut Random, number: i128) -> i128 {
    if one_in(random, 4) { -number } else { number }
}

fn any_magnitude(random: &mut Random) -> i128 {
    let bits = random.random_range(3..i64::BITS);
    let number = random.random_range(1 << (bits - 1)..1 << bits);
    signed(random, number)
}

fn round_number(random: &mut Random) -> i128 {
    let number = match random.random_range(0..4) {
        0 => 10_i128.pow(random.random_range(1..=12)),
        1 => 1 << pick(random, &[7, 8, 15, 16, 24, 31, 32, 53]),
        2 => pick(random, &[2, 3, 5]) * 10_i128.pow(random.random_range(1..=4)),
        _ => pick(random, &[60, 100, 360, 1_000, 1_024, 3_600, 86_400]),
    };
    signed(random, number)
}

/// `number`, or one from `min` to `max` that stands for it.
pub(super) fn int_within(number: i128, min: i128, max: i128) -> i128 {
    match [number, -number].into_iter().find(|it| (min..=max).contains(it)) {
        Some(fitting) => fitting,
        None => min.wrapping_add_unsigned(number.unsigned_abs() % max.abs_diff(min).saturating_add(1)),
    }
}

pub(super) fn float_within(number: f64, min: f64, max: f64) -> f64 {
    let wrapped = min + number.abs() % (max - min);
    [number, -number, wrapped].into_iter().find(|it| (min..=max).contains(it)).unwrap_or(number.max(min).min(max))
}

/// An end of the range, the middle, or anywhere in it.
pub(super) fn edge_of(random: &mut Random, min: i128, max: i128) -> i128 {
    let inwards = random.random_range(0..3);
    match random.random_range(0..6) {
        0 => min.saturating_add(inwards),
        1 | 2 => max.saturating_sub(inwards),
        3 => max / 2 + inwards,
        _ => random.random_range(min..=max),
    }
    .clamp(min, max)
}
