//! A close look at one scenario, and the pieces that witnesses are built from.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use super::message_ids::hide_fresh_ids;
use crate::model::outcome::Outcome;
use crate::model::reducer_report::{Side, Witness};
use crate::model::scenario::Scenario;
use crate::model::value::Value;
use crate::reducer::law::{Claim, Equation, Expr};
use crate::reducer::subject::{Mode, Probe, Probed, Profile, Subject};

#[derive(Clone, Copy)]
pub(crate) struct Examiner<'a> {
    pub(super) subject: &'a dyn Subject,
    pub(super) vocabulary: &'a BTreeSet<SmolStr>,
    pub(super) hurried: bool,
}

impl<'a> Examiner<'a> {
    pub fn new(subject: &'a dyn Subject, vocabulary: &'a BTreeSet<SmolStr>) -> Self {
        Self { subject, vocabulary, hurried: false }
    }

    pub(super) fn profile(&self) -> &'a Profile {
        self.subject.profile()
    }

    pub(super) fn equation(&self, claim: &Claim, scenario: &Scenario) -> Option<Equation> {
        let Profile { batch, invariants, .. } = self.profile();
        claim.equations(*batch, invariants).into_iter().find(|equation| equation.arity() == scenario.updates.len())
    }

    pub(super) fn raw_probe(&self, scenario: &Scenario, exprs: &[Expr], mode: Mode) -> Option<Probed> {
        self.subject.probe(&Probe { scenario, exprs, mode, hurried: self.hurried })
    }

    /// Evaluates `exprs`, with the ids that were minted for messages hidden.
    pub(super) fn probe(&self, scenario: &Scenario, exprs: &[Expr]) -> Option<Probed> {
        let mut probed = self.raw_probe(scenario, exprs, Mode::Plain)?;
        hide_fresh_ids(&mut probed, scenario);
        Some(probed)
    }

    /// The state after `scenario`'s history and then `writes`, unless the last of them fails.
    pub(super) fn state_after(&self, scenario: &Scenario, writes: &[&Value]) -> Option<Value> {
        let (last, earlier) = writes.split_last()?;
        let mut extended = scenario.with_updates(vec![(*last).clone()]);
        extended.history.extend(earlier.iter().copied().cloned());
        self.probe(&extended, &[Claim::single_call()])?.outcomes[0].value().cloned()
    }

    /// Why `witness` cannot be tried at all, so that its silence does not pass for a fix.
    #[cfg(feature = "cli")]
    pub fn obstacle(&self, witness: &Witness) -> Option<String> {
        use crate::model::outcome::FailureKind::{Crash, Fatal, Unloaded};

        let expr = if witness.scenario.updates.is_empty() { Expr::State } else { Claim::single_call() };
        if matches!(&witness.claim, Claim::Invariant(name) if !self.profile().invariants.contains(name)) {
            return Some("the invariant is no longer configured".into());
        }
        let Some(probed) = self.probe(&witness.scenario, &[expr]) else {
            return Some("its values no longer fit the types".into());
        };
        let failure = probed.outcomes[0].failure()?;
        match failure.kind {
            Unloaded => Some(failure.class.clone()),
            Crash | Fatal => Some(format!("it now {failure}")),
            _ => None,
        }
    }

    pub(super) fn side(&self, expr: &Expr, outcome: &Outcome) -> Side {
        Side { label: expr.render(self.profile().batch), outcome: outcome.clone() }
    }
}

pub(super) fn witness(claim: &Claim, scenario: &Scenario, state: &Value, sides: Vec<Side>, summary: String) -> Witness {
    Witness {
        claim: claim.clone(),
        scenario: scenario.clone(),
        state: state.clone(),
        sides,
        summary,
        only: None,
        at: None,
        javascript: false,
    }
}

pub(super) fn returned(label: &str, value: &Value) -> Side {
    Side { label: label.into(), outcome: Outcome::Returned(value.clone()) }
}
