//! `returns-nothing`: a forgotten `return`, under which every law would hold.

use super::examiner::{Examiner, witness};
use crate::model::reducer_report::Witness;
use crate::model::scenario::Scenario;
use crate::reducer::law::Claim;

pub(super) fn refute(examiner: Examiner<'_>, scenario: &Scenario) -> Option<Witness> {
    let (update, call) = (scenario.updates.first()?, Claim::single_call());
    let probed = examiner.probe(scenario, std::slice::from_ref(&call))?;
    let result = probed.outcomes[0].value()?;
    (result.is_nothing() && !update.is_nothing() && !probed.state.is_nothing()).then(|| {
        let sides = vec![examiner.side(&call, &probed.outcomes[0])];
        witness(&Claim::ReturnsAState, scenario, &probed.state, sides, format!("returns {result} whatever is written"))
    })
}
