//! Everything that can be wrong with a single call: mutation, effects, varying results, a crash.

use super::examiner::{Examiner, returned, witness};
use super::message_ids::{hide_fresh_ids, without_fresh_ids};
use crate::model::outcome::{Failure, FailureKind, Outcome};
use crate::model::reducer_report::{Mildness, Side, Witness};
use crate::model::scenario::Scenario;
use crate::model::value::Value;
use crate::reducer::law::{Claim, Equation, Expr};
use crate::reducer::subject::{Mode, Probed, Profile};

pub(super) struct Review {
    pub witnesses: Vec<Witness>,
    pub state: Value,
    pub outcome: Outcome,
}

/// A scenario with no updates stands for the call whose two arguments are one object.
pub(super) fn review(examiner: Examiner<'_>, scenario: &Scenario, in_two_processes: bool) -> Option<Review> {
    let is_aliased = scenario.updates.is_empty();
    let Equation(exprs) =
        if is_aliased { Claim::aliased_call() } else { examiner.equation(&Claim::Deterministic, scenario)? };
    let mut probed = examiner.raw_probe(scenario, &exprs, Mode::Watched)?;
    let ids_differ = probed.outcomes[0].value().zip(probed.outcomes[1].value()).is_some_and(|(a, b)| !a.is_same_as(b));
    hide_fresh_ids(&mut probed, scenario);
    let call = Call { examiner, scenario, expr: &exprs[0], probed: &probed };

    let mut witnesses = call.mutations();
    if is_aliased {
        witnesses.retain(|_| examiner.profile().domain.updates.shape.admits(&probed.state));
    } else {
        let variation = call.variation(ids_differ, in_two_processes);
        witnesses.extend([variation, call.effect(), call.crash()].into_iter().flatten());
    }
    Some(Review { witnesses, outcome: probed.outcomes[0].clone(), state: probed.state })
}

struct Call<'a> {
    examiner: Examiner<'a>,
    scenario: &'a Scenario,
    expr: &'a Expr,
    probed: &'a Probed,
}

impl Call<'_> {
    fn witness(&self, claim: Claim, more: Option<Side>, summary: String) -> Witness {
        let sides = [self.examiner.side(self.expr, &self.probed.outcomes[0])].into_iter().chain(more).collect();
        witness(&claim, self.scenario, &self.probed.state, sides, summary)
    }

    fn mutations(&self) -> Vec<Witness> {
        let changed =
            self.probed.operands.iter().zip(["s", "a", "b", "c"]).filter(|((before, after), _)| before != after);
        let witnesses = changed.map(|((before, after), name)| {
            let (claim, what) = if name == "s" { (Claim::KeepsState, "state") } else { (Claim::KeepsUpdate, "update") };
            let summary = format!("changes the {what} it was given, {}", after.difference(before));
            let only = (without_fresh_ids(before) == without_fresh_ids(after)).then_some(Mildness::MessageIds);
            Witness { only, ..self.witness(claim, Some(returned(&format!("{name} afterwards"), after)), summary) }
        });
        witnesses.collect()
    }

    fn variation(&self, ids_differ: bool, in_two_processes: bool) -> Option<Witness> {
        let first = &self.probed.outcomes[0];
        let varies = |label: &str, second: &Outcome, how: &str| {
            let side = Side { label: label.into(), outcome: second.clone() };
            self.witness(Claim::Deterministic, Some(side), how.into())
        };
        if !self.probed.equal && disagree(first, &self.probed.outcomes[1]) {
            return Some(varies("again", &self.probed.outcomes[1], "gives different results for equal inputs"));
        }
        let has_settled = first.value().is_some() || first.failed_as(FailureKind::Refusal);
        if in_two_processes
            && has_settled
            && let Some(second) = self.elsewhere()
            && disagree(first, &second)
        {
            let place = if self.examiner.profile().compiled { "on another thread" } else { "in another process" };
            return Some(varies(
                place,
                &second,
                &format!("gives another result {place}, with its own hash seed and clock"),
            ));
        }
        if !ids_differ || disagree(first, &self.probed.outcomes[1]) {
            return None;
        }
        // A batch reducer runs again on every load, so the ids it mints are never stable.
        let only = (!self.examiner.profile().batch).then_some(Mildness::MessageIds);
        Some(Witness {
            only,
            ..self.witness(Claim::Deterministic, None, "gives a message a new random id on each call".into())
        })
    }

    fn elsewhere(&self) -> Option<Outcome> {
        let mut probed = self.examiner.raw_probe(self.scenario, std::slice::from_ref(self.expr), Mode::Elsewhere)?;
        hide_fresh_ids(&mut probed, self.scenario);
        probed.outcomes.pop()
    }

    fn effect(&self) -> Option<Witness> {
        let effect = self.probed.effects.iter().min_by_key(|effect| effect.is_variable)?;
        let only = effect.is_variable.then_some(Mildness::OutsideVariable);
        Some(Witness {
            at: effect.location.clone(),
            only,
            ..self.witness(Claim::NoSideEffect, None, effect.description.clone())
        })
    }

    fn crash(&self) -> Option<Witness> {
        let failure = self.probed.outcomes[0].failure()?;
        let counts = is_accident(self.examiner.profile(), self.scenario, failure);
        counts.then(|| Witness {
            at: failure.location.clone(),
            ..self.witness(Claim::NoCrash, None, failure.to_string())
        })
    }
}

fn disagree(first: &Outcome, second: &Outcome) -> bool {
    match (first, second) {
        (Outcome::Returned(first), Outcome::Returned(second)) => !first.is_same_as(second),
        (Outcome::Failed(_), Outcome::Failed(_)) => false,
        (Outcome::Failed(failure), _) | (_, Outcome::Failed(failure)) => {
            matches!(failure.kind, FailureKind::Refusal | FailureKind::Crash)
        }
    }
}

/// Whether `failure` is the reducer's fault, as opposed to a refusal or a wrong guess of ours.
pub(super) fn is_accident(profile: &Profile, scenario: &Scenario, failure: &Failure) -> bool {
    matches!(failure.kind, FailureKind::Crash | FailureKind::Fatal) && profile.vouches_for(scenario, failure)
}
