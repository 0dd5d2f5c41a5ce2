//! Sends each claim to the code that can refute it.

use super::probe::{Prober, call, edges, equation};
use super::rules;
use crate::model::law::Claim;
use crate::model::scenario::Scenario;
use crate::model::witness::Witness;

/// The witness, if `scenario` refutes `claim`. Confirming, shrinking and replay all ask here.
pub(crate) fn refute(prober: Prober<'_>, claim: &Claim, scenario: &Scenario) -> Option<Witness> {
    edges::weigh(prober.profile(), find_witness(prober, claim, scenario)?)
}

fn find_witness(prober: Prober<'_>, claim: &Claim, scenario: &Scenario) -> Option<Witness> {
    match claim {
        Claim::KeepsState | Claim::KeepsUpdate | Claim::Deterministic | Claim::NoSideEffect | Claim::NoCrash => {
            let review = call::review(prober, scenario, *claim == Claim::Deterministic)?;
            review.witnesses.into_iter().find(|witness| witness.claim == *claim)
        }
        Claim::Associative
        | Claim::Commutative
        | Claim::Idempotent
        | Claim::SurvivesCheckpoint
        | Claim::AbsorbsEcho => equation::sides_differ(prober, claim, scenario),
        Claim::TakesNoneState
        | Claim::TakesNoneUpdate
        | Claim::TakesUndefinedState
        | Claim::TakesUndefinedUpdate
        | Claim::Invariant(_) => equation::left_raises(prober, claim, scenario),
        Claim::ReturnsAState
        | Claim::DropsRepeatsAlike
        | Claim::KeepsOtherItems
        | Claim::FirstWriteHarmless
        | Claim::Rule(_) => {
            let (_, test, _) = rules::tests().find(|(tested, ..)| *tested == claim)?;
            test(prober, scenario)
        }
    }
}
