//! Everything that can be wrong with a single call: mutation, effects, varying results, a crash.

use super::message_ids::{hide_fresh_ids, without_fresh_ids};
use super::prober::Prober;
use crate::model::law::Claim;
use crate::model::messages::is_message;
use crate::model::outcome::{Failure, FailureKind, Outcome};
use crate::model::scenario::Scenario;
use crate::model::value::Value;
use crate::model::witness::{Mildness, Side, SideKind, Witness};
use crate::reducer::law::{self, Equation, Expr};
use crate::reducer::subject::{Mode, Probed, Profile};

pub(crate) struct Review {
    pub witnesses: Vec<Witness>,
    pub state: Value,
    pub outcome: Outcome,
}

/// A scenario with no updates stands for the call whose two arguments are one object.
pub(crate) fn review(prober: Prober<'_>, scenario: &Scenario, in_two_processes: bool) -> Option<Review> {
    let is_aliased = scenario.updates.is_empty();
    let Equation(exprs) =
        if is_aliased { Claim::aliased_call() } else { prober.equation(&Claim::Deterministic, scenario)? };
    let mut probed = prober.raw_probe(scenario, &exprs, Mode::Watched)?;
    let ids_differ = probed.outcomes[0].value().zip(probed.outcomes[1].value()).is_some_and(|(a, b)| !a.is_same_as(b));
    hide_fresh_ids(&mut probed, scenario);
    let call = Call { prober, scenario, expr: &exprs[0], probed: &probed };

    let mut witnesses = call.mutations();
    if !is_aliased {
        let variation = call.variation(ids_differ, in_two_processes && !prober.spares_the_twin);
        witnesses.extend([variation, call.effect(), call.crash()].into_iter().flatten());
    } else if !prober.profile().domain.updates.shape.admits(&probed.state) {
        witnesses.clear();
    }
    Some(Review { witnesses, outcome: probed.outcomes[0].clone(), state: probed.state })
}

struct Call<'a> {
    prober: Prober<'a>,
    scenario: &'a Scenario,
    expr: &'a Expr,
    probed: &'a Probed,
}

impl Call<'_> {
    fn witness(&self, claim: Claim, more: Option<Side>, summary: String) -> Witness {
        let sides = [self.prober.side(self.expr, &self.probed.outcomes[0])].into_iter().chain(more).collect();
        self.prober.witness(claim, self.scenario, &self.probed.state, sides, summary)
    }

    fn mutations(&self) -> Vec<Witness> {
        let mut witnesses = Vec::new();
        for (operand, (before, after)) in self.probed.operands.iter().enumerate() {
            if before == after {
                continue;
            }
            let (claim, what) =
                if operand == 0 { (Claim::KeepsState, "state") } else { (Claim::KeepsUpdate, "update") };
            let difference = after.difference(before, self.prober.profile().language);
            let label = format!("{} afterwards", law::operand(operand));
            let side = Side { kind: SideKind::Afterwards(operand), ..Side::showing(&label, after) };
            let only = (without_fresh_ids(before) == without_fresh_ids(after)).then_some(Mildness::MessageIds);
            let summary = format!("changes the {what} it was given, {difference}");
            witnesses.push(Witness { only, ..self.witness(claim, Some(side), summary) });
        }
        witnesses
    }

    fn variation(&self, ids_differ: bool, in_two_processes: bool) -> Option<Witness> {
        let [first, second] = [&self.probed.outcomes[0], &self.probed.outcomes[1]];
        let results_differ = disagree(first, second);
        let is_unseen =
            first.value().zip(second.value()).is_some_and(|(it, _)| differs_unseen(self.prober.profile(), it));
        if (results_differ || is_unseen) && !self.probed.equal {
            let again = Side { label: "again".into(), kind: SideKind::Evaluation, outcome: second.clone() };
            let summary = "gives different results for equal inputs".into();
            return Some(self.witness(Claim::Deterministic, Some(again), summary));
        }
        if in_two_processes && let Some(witness) = self.variation_elsewhere() {
            return Some(witness);
        }
        if !ids_differ || results_differ {
            return None;
        }
        // A batch reducer runs again on every load, so the ids it mints are never stable.
        let only = (!self.prober.profile().batch).then_some(Mildness::MessageIds);
        let summary = "gives a message a new random id on each call".into();
        Some(Witness { only, ..self.witness(Claim::Deterministic, None, summary) })
    }

    fn variation_elsewhere(&self) -> Option<Witness> {
        let here = &self.probed.outcomes[0];
        if here.value().is_none() && !here.failed_as(FailureKind::Refusal) {
            return None;
        }
        let mut probed = self.prober.raw_probe(self.scenario, std::slice::from_ref(self.expr), Mode::Elsewhere)?;
        hide_fresh_ids(&mut probed, self.scenario);
        let outcome = probed.outcomes.pop().filter(|there| !probed.equal && disagree(here, there))?;
        let place = if self.prober.profile().is_compiled() { "on another thread" } else { "in another process" };
        let side = Side { label: place.into(), kind: SideKind::Elsewhere, outcome };
        let summary = format!("gives another result {place}, with its own hash seed and clock");
        Some(self.witness(Claim::Deterministic, Some(side), summary))
    }

    fn effect(&self) -> Option<Witness> {
        let effect = self.probed.effects.iter().min_by_key(|effect| effect.variable.is_some())?;
        Some(Witness {
            at: effect.location.clone(),
            variable: effect.variable.clone(),
            only: effect.variable.is_some().then_some(Mildness::OutsideVariable),
            ..self.witness(Claim::NoSideEffect, None, effect.description.clone())
        })
    }

    fn crash(&self) -> Option<Witness> {
        let (failure, profile) = (self.probed.outcomes[0].failure()?, self.prober.profile());
        if !is_accident(profile, self.scenario, failure) {
            return None;
        }
        let summary = failure.phrase(profile.language);
        Some(Witness { at: failure.location.clone(), ..self.witness(Claim::NoCrash, None, summary) })
    }
}

/// A Rust type's own equality has the last word, except where fresh ids have been hidden.
pub(super) fn differs_unseen(profile: &Profile, result: &Value) -> bool {
    profile.is_compiled() && !result.any(&is_message)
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
