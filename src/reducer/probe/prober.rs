//! Runs one scenario on a reducer, and builds witnesses from what it gave.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use super::message_ids::hide_fresh_ids;
use crate::model::law::Claim;
use crate::model::outcome::Outcome;
use crate::model::scenario::Scenario;
use crate::model::value::Value;
use crate::model::witness::{Side, SideKind, Witness};
use crate::reducer::law::{Equation, Expr};
use crate::reducer::subject::{Mode, Probe, Probed, Profile, Subject};

#[derive(Clone, Copy)]
pub(crate) struct Prober<'a> {
    pub subject: &'a dyn Subject,
    /// The strings that mean something to the reducer. Any other is just data.
    pub vocabulary: &'a BTreeSet<SmolStr>,
    pub hurried: bool,
    /// No call is made in another process for now.
    pub spares_the_twin: bool,
}

impl<'a> Prober<'a> {
    pub fn new(subject: &'a dyn Subject, vocabulary: &'a BTreeSet<SmolStr>) -> Self {
        Self { subject, vocabulary, hurried: false, spares_the_twin: false }
    }

    pub fn profile(&self) -> &'a Profile {
        self.subject.profile()
    }

    pub(super) fn equation(&self, claim: &Claim, scenario: &Scenario) -> Option<Equation> {
        let Profile { batch, invariants, .. } = self.profile();
        claim.equation(scenario.updates.len(), *batch, invariants)
    }

    pub(super) fn raw_probe(&self, scenario: &Scenario, exprs: &[Expr], mode: Mode) -> Option<Probed> {
        self.subject.probe(&Probe { scenario, exprs, mode, hurried: self.hurried })
    }

    /// Evaluates `exprs`, with the ids that were minted for messages hidden.
    pub fn probe(&self, scenario: &Scenario, exprs: &[Expr]) -> Option<Probed> {
        let mut probed = self.raw_probe(scenario, exprs, Mode::Plain)?;
        hide_fresh_ids(&mut probed, scenario);
        Some(probed)
    }

    /// The scenario's state `s`, and the side `f(s, a)`.
    pub fn call(&self, scenario: &Scenario) -> Option<(Value, Side)> {
        let call = Claim::single_call();
        let probed = self.probe(scenario, std::slice::from_ref(&call))?;
        Some((probed.state, self.side(&call, &probed.outcomes[0])))
    }

    /// The state after `scenario`'s history and then `writes`, unless the last of them fails.
    pub fn state_after(&self, scenario: &Scenario, writes: &[&Value]) -> Option<Value> {
        let (last, earlier) = writes.split_last()?;
        let mut extended = scenario.with_updates(vec![(*last).clone()]);
        extended.history.extend(earlier.iter().copied().cloned());
        self.call(&extended)?.1.outcome.value().cloned()
    }

    /// `value` as the reducer's author would write it.
    pub fn brief(&self, value: &Value) -> String {
        value.brief_in(self.profile().language)
    }

    pub fn side(&self, expr: &Expr, outcome: &Outcome) -> Side {
        let Profile { batch, language, .. } = *self.profile();
        Side { label: expr.code(batch, language, &mut |_| false), kind: SideKind::Evaluation, outcome: outcome.clone() }
    }

    /// `summary` says what is wrong, and follows the reducer's name.
    pub fn witness(
        &self,
        claim: Claim,
        scenario: &Scenario,
        state: &Value,
        sides: Vec<Side>,
        summary: String,
    ) -> Witness {
        Witness {
            claim,
            scenario: scenario.clone(),
            state: state.clone(),
            sides,
            summary,
            only: None,
            at: None,
            variable: None,
            javascript: self.profile().has_undefined(),
            rust: None,
        }
    }
}
