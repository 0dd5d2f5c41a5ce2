//! `first-write-skips-reducer`: an unset channel stores its first write as it is.

use super::examiner::{Examiner, returned, witness};
use crate::model::reducer_report::Witness;
use crate::model::scenario::Scenario;
use crate::model::value::Value;
use crate::reducer::generate::Start;
use crate::reducer::law::{Claim, Expr};

pub(super) fn refute(examiner: Examiner<'_>, scenario: &Scenario) -> Option<Witness> {
    let domain = &examiner.profile().domain;
    let update = scenario.updates.first().filter(|update| !update.is_nothing() && domain.start == Start::Unset)?;
    // Zero is no stand-in for "nothing yet": a minimum is declared Optional to avoid starting from it.
    let empty = domain.states.shape.alternatives().into_iter().filter_map(|shape| shape.simplest());
    let empty = empty.filter(|value| value.is_blank() && (value.items().is_some() || value.entries().is_some()));
    let claim = Claim::FirstWriteHarmless;
    let exprs = [Expr::Update(0), Claim::single_call()];
    let nothing = if examiner.profile().has_undefined { Value::UNDEFINED } else { Value::None };
    let (scenario, probed) = [nothing].into_iter().chain(empty).find_map(|start| {
        let scenario = Scenario { start, history: Vec::new(), updates: vec![update.clone()] };
        let probed = examiner.probe(&scenario, &exprs)?;
        probed.outcomes[1].value().is_some().then_some((scenario, probed))
    })?;
    let (stored, reduced) = (probed.outcomes[0].value()?, probed.outcomes[1].value()?);

    let is_harmless = probed.equal
        || stored.is_same_as(reduced)
        // The reducer keeps the old value, and relies on the skip to get its first one.
        || reduced.is_nothing()
        || (reduced.is_blank() && (stored.is_blank() || stored.children().next().is_none()) && domain.states.shape.admits(stored));
    let sides = vec![returned("stored as it is", stored), examiner.side(&exprs[1], &probed.outcomes[1])];
    let summary =
        format!("never sees the first write, which is stored as {} and not as {}", stored.brief(), reduced.brief());
    (!is_harmless).then(|| witness(&claim, &scenario, &probed.state, sides, summary))
}
