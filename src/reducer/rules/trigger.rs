//! The ways in which a rule about a reducer can fire.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use crate::model::finding::Finding;
use crate::model::law::Claim;
use crate::model::scenario::Scenario;
use crate::model::value::Value;
use crate::model::witness::{Mildness, Witness};
use crate::reducer::declaration::Declaration;
use crate::reducer::probe::Prober;

pub(crate) enum Trigger {
    /// It reads the witnesses that the search finds anyway. For one that breaks the rule, it says what the reducer does.
    Witness(fn(&Witness, Context) -> Option<String>),
    /// It has a test of its own. What the test finds is shrunk and replayed like any witness.
    Test { claim: Claim, refute: Refute, tried: Tried },
    /// It looks at how a field is declared, and calls nothing.
    Declaration(fn(&Declaration<'_>) -> Option<Finding>),
}

/// Gives a witness if the scenario shows the fault.
pub(crate) type Refute = fn(Prober<'_>, &Scenario) -> Option<Witness>;

/// Which scenarios a rule's test is given.
#[derive(Clone, Copy)]
pub(crate) enum Tried {
    /// A few dozen single calls, and each that reaches a new line.
    OnSamples,
    /// The calls that this picks out by their vocabulary, state, update and result. It sees thousands.
    OnSuspects(fn(&BTreeSet<SmolStr>, &Value, &Value, &Value) -> bool),
    /// Those that the search holds against the rule's claim.
    ByTheSearch,
}

/// What a witness does not say about its reducer.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    pub is_batch: bool,
    /// The witness is the one against a law that the user requires.
    pub is_required: bool,
}

impl Witness {
    /// Whether it refutes `claim` by more than fresh ids or rounding, which are nobody's fault.
    pub(super) fn breaks(&self, claim: Claim) -> bool {
        self.claim == claim && !matches!(self.only, Some(Mildness::MessageIds | Mildness::Rounding))
    }
}
