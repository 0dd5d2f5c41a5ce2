//! Tells a fault from what NaN, infinity and the ends of a type do to any arithmetic.

use crate::model::language::Language;
use crate::model::law::Claim;
use crate::model::outcome::{Failure, FailureKind};
use crate::model::scenario::Scenario;
use crate::model::shape::Shape;
use crate::model::value::{Tolerance, Value};
use crate::model::witness::{Mildness, Witness};
use crate::reducer::generate::MODEST;
use crate::reducer::subject::Profile;

/// Beyond this, adding a small number to a float soon changes nothing. Its inverse is as small as is ordinary.
const HUGE_FLOAT: f64 = 1e14;
/// Libraries turn down times, sizes and counts that do not fit in 32 bits.
const HUGE_INT: f64 = i32::MAX as f64;
/// Multiplying a few of these overflows 64 bits, which is no fault of the multiplication.
const LARGE_FACTOR: f64 = 1e6;
/// A JavaScript number may have been rounded on its way if it gets this large.
const NEARLY_INEXACT: f64 = (1_u64 << 50) as f64;

/// `witness`, marked as mild if it takes such a number. Nothing is left of a law's witness where one side overflowed.
pub(crate) fn weigh(profile: &Profile, witness: Witness) -> Option<Witness> {
    let failure = witness.sides.iter().find_map(|side| side.outcome.failure());
    let is_crash = witness.claim == Claim::NoCrash;
    let is_out_of_range = failure.is_some_and(|failure| is_out_of_range(profile, &witness, failure));
    if is_out_of_range && !is_crash {
        return None;
    }
    let is_at_the_edge = if is_crash { is_out_of_range } else { has_extreme_float(profile, &witness.scenario) };
    let is_graver = matches!(witness.only, None | Some(Mildness::Rounding));
    Some(if is_at_the_edge && is_graver { Witness { only: Some(Mildness::Edge), ..witness } } else { witness })
}

fn is_out_of_range(profile: &Profile, witness: &Witness, failure: &Failure) -> bool {
    let scenario = &witness.scenario;
    if profile.is_compiled() {
        // Everyday counts overflow 32 bits, and Rust makes its users handle NaN, so those are faults.
        let is_wide = |shape: &Shape| matches!(shape, Shape::Int(_, max) if *max > u32::MAX.into());
        let has_wide_ints = [&profile.domain.states, &profile.domain.updates].iter().any(|it| it.shape.any(is_wide));
        let is_large = |number: &Value| matches!(number, Value::Int(_)) && number.magnitude() >= Some(LARGE_FACTOR);
        let has_large = was_drawn(profile, scenario, &is_large)
            || (profile.domain.updates.source.is_none() && witness.state.any(&is_large));
        return has_wide_ints && has_large && (failure.kind == FailureKind::Refusal || is_overflow(failure));
    }
    let limit = if failure.kind == FailureKind::Fatal { MODEST as f64 } else { HUGE_INT };
    let is_huge = |number: &Value| number.magnitude() > Some(limit.max(2.0 * largest(&profile.domain.literals)));
    failure.class == "OverflowError" || was_drawn(profile, scenario, &is_huge) || has_extreme_float(profile, scenario)
}

/// The compiler's own checks all panic in these words.
fn is_overflow(failure: &Failure) -> bool {
    failure.message.strip_prefix("attempt to ").is_some_and(|rest| rest.ends_with(" with overflow"))
}

/// Whether any number of `scenario` is one of those that only broad rounds draw on purpose.
pub(crate) fn is_extreme(profile: &Profile, scenario: &Scenario) -> bool {
    was_drawn(profile, scenario, &|number| number.magnitude() > Some(HUGE_INT)) || has_extreme_float(profile, scenario)
}

fn has_extreme_float(profile: &Profile, scenario: &Scenario) -> bool {
    was_drawn(profile, scenario, &|number| match number {
        Value::Float(number) => number.0 != 0.0 && !(1.0 / HUGE_FLOAT..HUGE_FLOAT).contains(&number.0.abs()),
        Value::Int(_) => profile.language == Language::JavaScript && number.magnitude() >= Some(HUGE_FLOAT),
        _ => false,
    })
}

/// What the user supplied is in range by their word.
fn was_drawn(profile: &Profile, scenario: &Scenario, test: &impl Fn(&Value) -> bool) -> bool {
    let domain = &profile.domain;
    let first_write = domain.start.fixed().is_none() && domain.states.source.is_none() && scenario.start.any(test);
    let is_ours = |write: &&Value| !domain.samples.contains(write);
    domain.updates.source.is_none() && (first_write || scenario.writes().filter(is_ours).any(|write| write.any(test)))
}

fn largest<'a>(values: impl IntoIterator<Item = &'a Value>) -> f64 {
    let mut largest = 0.0_f64;
    for value in values {
        value.walk(&mut |part| largest = largest.max(part.magnitude().filter(|it| it.is_finite()).unwrap_or(0.0)));
    }
    largest
}

/// Rounding grows with the numbers that went into a result, also where they cancel.
pub(super) fn tolerance(profile: &Profile, scenario: &Scenario, result: &Value) -> Tolerance {
    let scale = largest(scenario.values());
    if profile.domain.states.shape.any(|shape| *shape == Shape::SINGLE_FLOAT) {
        return Tolerance { relative: 1e-5, absolute: scale * 1e-6, rounds_integers: false };
    }
    let is_inexact = profile.language == Language::JavaScript && scale.max(largest([result])) >= NEARLY_INEXACT;
    Tolerance { absolute: scale * 1e-13, rounds_integers: is_inexact, ..Tolerance::USUAL }
}
