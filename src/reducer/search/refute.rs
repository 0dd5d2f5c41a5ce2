//! Sends each claim to the code that can refute it.

use super::examiner::Examiner;
use super::{call, duplicates, equation, first_write, lost_items, no_result};
use crate::model::reducer_report::Witness;
use crate::model::scenario::Scenario;
use crate::reducer::law::Claim;

/// The witness, if `scenario` refutes `claim`. Confirming, shrinking and replay all ask here.
pub(crate) fn refute(examiner: Examiner<'_>, claim: &Claim, scenario: &Scenario) -> Option<Witness> {
    match claim {
        Claim::KeepsState | Claim::KeepsUpdate | Claim::Deterministic | Claim::NoSideEffect | Claim::NoCrash => {
            let review = call::review(examiner, scenario, *claim == Claim::Deterministic)?;
            review.witnesses.into_iter().find(|witness| witness.claim == *claim)
        }
        Claim::Associative
        | Claim::Commutative
        | Claim::Idempotent
        | Claim::SurvivesCheckpoint
        | Claim::AbsorbsEcho => equation::sides_differ(examiner, claim, scenario),
        Claim::TakesNoneState
        | Claim::TakesNoneUpdate
        | Claim::TakesUndefinedState
        | Claim::TakesUndefinedUpdate
        | Claim::Invariant(_) => equation::left_raises(examiner, claim, scenario),
        Claim::ReturnsAState => no_result::refute(examiner, scenario),
        Claim::DropsRepeatsAlike => duplicates::refute(examiner, scenario),
        Claim::KeepsOtherItems => lost_items::refute(examiner, scenario),
        Claim::FirstWriteHarmless => first_write::refute(examiner, scenario),
    }
}
