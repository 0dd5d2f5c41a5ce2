//! Finds out whether a reducer can afford large numbers. One that counts up to its update, or makes that many items,
//! would never return, and a Rust reducer cannot be interrupted.

use std::time::{Duration, Instant};

use crate::model::outcome::FailureKind;
use crate::model::shape::Shape;
use crate::reducer::generate::{MODEST, Plan, Reach};
use crate::reducer::probe::Prober;

/// Each size is this many times the last, so the first that is too dear is still affordable.
const STRIDE: i128 = 8;
/// Any work that grows with a number has shown by then.
const LARGEST: i128 = 1 << 37;
/// Far more than a machine's load adds to a call, when that happens on every try.
const ALLOWANCE: Duration = Duration::from_millis(60);
const TRIES: usize = 3;
/// How many times the cost of small numbers is no sign of growth.
const SLACK: u32 = 4;
const PARTS_ALLOWED: usize = 2_000;

pub(super) fn reach(prober: Prober<'_>, plan: &Plan<'_>) -> Reach {
    let updates = &prober.profile().domain.updates;
    let may_be_large = |shape: &Shape| match shape {
        Shape::Int(min, max) => *min < -MODEST || *max > MODEST,
        other => matches!(other, Shape::Float(..) | Shape::Any),
    };
    if updates.source.is_some() || !updates.shape.any(may_be_large) {
        return Reach::Full;
    }
    // The time that it takes, and the size of the state that it leaves.
    let cost = |size| {
        let (scenario, started) = (plan.with_numbers_of(size), Instant::now());
        let called = prober.call(&scenario);
        let parts = called.as_ref().map_or(0, |(state, _)| state.size());
        let is_fatal = called.is_some_and(|(_, side)| side.outcome.failed_as(FailureKind::Fatal));
        (if is_fatal { Duration::MAX } else { started.elapsed() }, parts)
    };
    let (usual_time, usual_parts) = cost(MODEST / STRIDE);
    let is_dear = |size| {
        let (time, parts) = cost(size);
        time > usual_time.saturating_mul(SLACK).saturating_add(ALLOWANCE)
            || parts > usual_parts * SLACK as usize + PARTS_ALLOWED
    };
    let mut sizes = std::iter::successors(Some(MODEST), |size| Some(size * STRIDE)).take_while(|&size| size <= LARGEST);
    let grows = usual_time == Duration::MAX || sizes.any(|size| (0..TRIES).all(|_| is_dear(size)));
    if grows { Reach::Modest } else { Reach::Full }
}
