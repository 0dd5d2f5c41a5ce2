//! Claims that are an equation between two expressions.

use super::call::{differs_unseen, is_accident};
use super::edges;
use super::prober::Prober;
use crate::model::law::Claim;
use crate::model::outcome::{FailureKind, Outcome};
use crate::model::reducer_report::NoneEffect;
use crate::model::scenario::Scenario;
use crate::model::value::{Likeness, Value};
use crate::model::witness::{Mildness, Witness};
use crate::reducer::law::Equation;
use crate::reducer::subject::Probed;

const UNSEEN: &str = "the results are not equal, though they look alike";

pub(crate) fn sides_differ(prober: Prober<'_>, claim: &Claim, scenario: &Scenario) -> Option<Witness> {
    let Equation(exprs) = prober.equation(claim, scenario)?;
    let probed = prober.probe(scenario, &exprs)?;
    let language = prober.profile().language;
    let regroups = *claim == Claim::Associative && !prober.profile().batch;
    let (summary, only) = match (&probed.outcomes[0], &probed.outcomes[1]) {
        (Outcome::Returned(left), Outcome::Returned(right)) => {
            let tolerance = edges::tolerance(prober.profile(), scenario, left);
            match left.likeness_within(right, tolerance) {
                _ if probed.equal => return None,
                Likeness::Same if differs_unseen(prober.profile(), left) => (UNSEEN.into(), None),
                Likeness::Same => return None,
                likeness => (format!("the results differ, {}", left.difference(right, language)), mildness(likeness)),
            }
        }
        (Outcome::Failed(_), Outcome::Failed(_)) => return None,
        // The live state raising is a fault of its own, not the checkpoint's.
        (_, Outcome::Failed(_)) if *claim == Claim::SurvivesCheckpoint => return None,
        (Outcome::Failed(failure), _) if *claim == Claim::SurvivesCheckpoint => {
            (format!("it {}", failure.phrase(language)), None)
        }
        (Outcome::Failed(failure), _) | (_, Outcome::Failed(failure)) => {
            // An update in the state's place may crash the reducer in ways that no graph can.
            let counts =
                failure.kind == FailureKind::Refusal || (!regroups && is_accident(prober.profile(), scenario, failure));
            if !counts {
                return None;
            }
            (format!("one side returns and the other {}", failure.phrase(language)), None)
        }
    };
    if regroups && !can_regroup(prober, scenario) {
        return None;
    }
    let sides = exprs.iter().zip(&probed.outcomes).map(|(expr, outcome)| prober.side(expr, outcome)).collect();
    Some(Witness { only, ..prober.witness(claim.clone(), scenario, &probed.state, sides, summary) })
}

fn mildness(likeness: Likeness) -> Option<Mildness> {
    match likeness {
        Likeness::Rounding => Some(Mildness::Rounding),
        Likeness::ListOrder => Some(Mildness::ListOrder),
        Likeness::Same | Likeness::Different => None,
    }
}

/// Whether the first update can serve as a state, and its merge with the second as an update.
fn can_regroup(prober: Prober<'_>, scenario: &Scenario) -> bool {
    let profile = prober.profile();
    let merged = || prober.probe(scenario, &[Claim::merged_updates()]);
    let is_update =
        |probed: Probed| probed.outcomes[0].value().is_none_or(|it| profile.domain.updates.shape.admits(it));
    profile.is_compiled()
        || (profile.domain.states.shape.admits(&scenario.updates[0]) && merged().is_some_and(is_update))
}

pub(crate) fn left_raises(prober: Prober<'_>, claim: &Claim, scenario: &Scenario) -> Option<Witness> {
    let Equation(exprs) = prober.equation(claim, scenario)?;
    let probed = prober.probe(scenario, &exprs)?;
    let failure = probed.outcomes[0].failure()?;
    if matches!(failure.kind, FailureKind::Blocked | FailureKind::Unloaded) {
        return None;
    }
    // After a fatal failure the right side is never run, so it is asked for by itself.
    let is_otherwise_valid = match failure.kind {
        FailureKind::Fatal => prober.probe(scenario, &exprs[1..])?.outcomes[0].value().is_some(),
        _ => probed.outcomes[1].value().is_some(),
    };
    if !is_otherwise_valid {
        return None;
    }
    let fails = failure.phrase(prober.profile().language);
    let (shown, summary) = match claim {
        Claim::Invariant(name) if failure.kind == FailureKind::Refusal => (1, format!("breaks the invariant `{name}`")),
        Claim::Invariant(name) => (1, format!("breaks the invariant `{name}`, which {fails}")),
        _ => (0, fails),
    };
    let state = match claim {
        Claim::TakesNoneState => Value::None,
        Claim::TakesUndefinedState => Value::UNDEFINED,
        _ => probed.state.clone(),
    };
    Some(prober.witness(
        claim.clone(),
        scenario,
        &state,
        vec![prober.side(&exprs[shown], &probed.outcomes[shown])],
        summary,
    ))
}

/// What `None` does in a case where it does not raise.
pub(crate) fn none_effect(prober: Prober<'_>, claim: &Claim, scenario: &Scenario) -> Option<NoneEffect> {
    let probed = prober.probe(scenario, &prober.equation(claim, scenario)?.0)?;
    let (with_none, without) = (probed.outcomes[0].value()?, probed.outcomes[1].value()?);
    let nones = |value: &Value| {
        let mut count = 0;
        value.walk(&mut |part| count += usize::from(part.is_nothing()));
        count
    };
    Some(match with_none {
        _ if probed.equal || with_none.is_same_as(without) => NoneEffect::Ignored,
        _ if with_none.is_nothing() || nones(with_none) > nones(without) => NoneEffect::Stored,
        _ if with_none.is_blank() => NoneEffect::Clears,
        _ => NoneEffect::Changes,
    })
}
