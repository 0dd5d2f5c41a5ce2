//! The five laws, and the claims about a reducer that laws and rules are made of.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::rule::Rule;

/// A property that a reducer `f` may have, over a state `s` and updates `a` and `b`.
///
/// A broken law is a trait of the reducer, and often the intended one: appending to a list breaks
/// three. Only impurity, or breaking a law that you require, is a finding.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display, EnumString, VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Law {
    /// No argument changes, equal inputs give equal results, and nothing outside is touched.
    Purity,
    /// Merging two updates first gives the same state as applying them one by one.
    Associativity,
    /// The order of two updates makes no difference.
    Commutativity,
    /// An update that arrives twice counts once.
    Idempotence,
    /// `None` raises neither as the state nor as the update.
    NoneSafety,
}

/// One statement about a reducer that a single witness can refute.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Claim {
    /// A call leaves the state it was given unchanged.
    KeepsState,
    /// A call leaves the update unchanged.
    KeepsUpdate,
    /// Equal inputs give equal results.
    Deterministic,
    /// A call touches nothing outside itself.
    NoSideEffect,
    /// A call does not fail by accident.
    NoCrash,
    /// A call returns something other than `None`.
    ReturnsAState,
    /// See [`Law::Associativity`].
    Associative,
    /// See [`Law::Commutativity`].
    Commutative,
    /// See [`Law::Idempotence`].
    Idempotent,
    /// `None` as the state does not raise.
    TakesNoneState,
    /// `None` as the update does not raise.
    TakesNoneUpdate,
    /// JavaScript's `undefined` as the state does not throw.
    TakesUndefinedState,
    /// JavaScript's `undefined` as the update does not throw.
    TakesUndefinedUpdate,
    /// The user's invariant of this name is true after every write.
    Invariant(String),
    /// Repeats that are dropped across writes are dropped within one too.
    DropsRepeatsAlike,
    /// An update that names some items leaves the others alone.
    KeepsOtherItems,
    /// A state read back from a checkpoint behaves as the live one does.
    SurvivesCheckpoint,
    /// Storing the first write as it is equals reducing it.
    FirstWriteHarmless,
    /// Writing a state back to itself changes nothing.
    AbsorbsEcho,
    /// One call does not trip this rule. It serves any rule that has no claim of its own above.
    Rule(Rule),
}

impl Claim {
    /// The law that this claim is a part of.
    pub fn law(&self) -> Option<Law> {
        Law::VARIANTS.iter().copied().find(|law| law.claims().contains(self))
    }
}

impl Law {
    /// The claims that must all stand for the law to hold.
    pub(crate) fn claims(self) -> &'static [Claim] {
        match self {
            Law::Purity => &[Claim::KeepsState, Claim::KeepsUpdate, Claim::Deterministic, Claim::NoSideEffect],
            Law::Associativity => &[Claim::Associative],
            Law::Commutativity => &[Claim::Commutative],
            Law::Idempotence => &[Claim::Idempotent],
            Law::NoneSafety => &[
                Claim::TakesNoneState,
                Claim::TakesNoneUpdate,
                Claim::TakesUndefinedState,
                Claim::TakesUndefinedUpdate,
            ],
        }
    }
}
