//! Runs a stored witness on today's reducer.

use crate::model::answers::Replayed;
use crate::model::law::Claim;
use crate::model::outcome::{Failure, FailureKind};
use crate::model::scenario::Scenario;
use crate::model::value::Value;
use crate::model::witness::Witness;
use crate::reducer::generate::{DEFAULT_CASES, Plan};
use crate::reducer::law::Expr;
use crate::reducer::probe::Prober;
use crate::reducer::refute::refute;
use crate::reducer::subject::Subject;

/// Rounds of ordinary updates, of which a working reducer takes at least one.
const ORDINARY_ROUNDS: usize = 4;

pub(crate) fn replay(subject: &dyn Subject, witness: &Witness) -> Replayed {
    let vocabulary = subject.profile().domain.vocabulary();
    let prober = Prober::new(subject, &vocabulary);
    match refute(prober, &witness.claim, &witness.scenario) {
        Some(today) if today.gravity() >= witness.gravity() => Replayed::StillFails(today.summary),
        _ => obstacle(prober, witness).map_or(Replayed::Fixed, Replayed::NotRunnable),
    }
}

/// Why `witness` was not really tried, so that its silence does not pass for a fix.
fn obstacle(prober: Prober<'_>, witness: &Witness) -> Option<String> {
    let (scenario, profile) = (&witness.scenario, prober.profile());
    if matches!(&witness.claim, Claim::Invariant(name) if !profile.invariants.contains(name)) {
        return Some("the invariant is no longer configured".into());
    }
    let Some(before) = prober.probe(scenario, &[Expr::State]) else {
        return Some("its values no longer fit the types".into());
    };
    if scenario.updates.is_empty() && !takes_some_update(prober, |_| true) {
        return Some("it now takes no update".into());
    }
    // Turning a bad input down is one way to mend a crash or to keep an invariant.
    let may_refuse = matches!(witness.claim, Claim::NoCrash | Claim::Invariant(_));
    let mut outcomes = before.outcomes;
    outcomes.extend(calls_of(scenario).filter_map(|call| Some(prober.call(&call)?.1.outcome)));
    let is_obstacle = |failure: &&Failure| {
        !(may_refuse && failure.kind == FailureKind::Refusal && takes_some_update(prober, |_| true))
    };
    let failure = outcomes.iter().filter_map(|outcome| outcome.failure()).find(is_obstacle)?;
    Some(match failure.kind {
        FailureKind::Unloaded => failure.class.clone(),
        _ => format!("it now {}", failure.phrase(profile.language)),
    })
}

/// Each write of the history and each update, as a single call on the state that it meets.
fn calls_of(scenario: &Scenario) -> impl Iterator<Item = Scenario> {
    scenario.writes().enumerate().map(|(position, write)| Scenario {
        start: scenario.start.clone(),
        history: scenario.history.iter().take(position).cloned().collect(),
        updates: vec![write.clone()],
    })
}

/// Whether it returns for any ordinary update that `counts`.
pub(crate) fn takes_some_update(prober: Prober<'_>, counts: fn(&Value) -> bool) -> bool {
    let plan = Plan::new(&prober.profile().domain, 0, DEFAULT_CASES);
    (0..ORDINARY_ROUNDS).map(|index| plan.round(index, &[]).0).any(|round| {
        let empty = Scenario { start: round.states[0].start.clone(), ..Scenario::default() };
        round.updates.iter().any(|update| counts(update) && prober.state_after(&empty, &[update]).is_some())
    })
}
