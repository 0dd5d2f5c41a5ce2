//! The five laws, and the claims about a reducer that laws and rules are made of.

mod claim;
mod expr;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

pub use claim::Claim;
pub(crate) use expr::{Equation, Expr};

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

impl Claim {
    /// The law that this claim is a part of.
    pub fn law(&self) -> Option<Law> {
        Law::VARIANTS.iter().copied().find(|law| law.claims().contains(self))
    }
}

impl Law {
    /// What the law says, in plain words.
    pub fn statement(self) -> &'static str {
        match self {
            Law::Purity => {
                "The reducer leaves its arguments as they were, gives equal results for equal inputs in any \
                 thread or process, and touches nothing outside itself. Printing and logging do not count."
            }
            Law::Associativity => {
                "Merging two updates and applying the merge gives the same state as applying them one by one. \
                 For a batch reducer: one batch of writes gives the same state as the same writes in two."
            }
            Law::Commutativity => "Two updates give the same state whichever comes first.",
            Law::Idempotence => "Applying an update twice gives the same state as applying it once.",
            Law::NoneSafety => "The reducer raises neither when the state is None nor when the update is None.",
        }
    }

    /// The law as an equation, where it is one.
    pub fn formula(self) -> Option<String> {
        let [claim] = self.claims() else { return None };
        let Equation([left, right]) = claim.equations(false, &[]).pop()?;
        Some(format!("{} = {}", left.render(false), right.render(false)))
    }

    /// What breaking it means in a running graph.
    pub fn consequence(self) -> &'static str {
        match self {
            Law::Purity => {
                "LangGraph calls a reducer more than once per write and shares its arguments with running \
                 nodes, so a run can differ from its own replay."
            }
            Law::Associativity => {
                "Writes that are merged before they arrive, as a subgraph's are, give another state than the \
                 same writes sent one by one."
            }
            Law::Commutativity => {
                "Writes of one step are applied in order of node name, so if two parallel nodes write here, \
                 renaming one changes the result."
            }
            Law::Idempotence => {
                "A write that arrives again, from a retry, a subgraph or a node that returns its whole state, \
                 changes the state again."
            }
            Law::NoneSafety => {
                "A node that returns None for this key makes a real write, and the state is None once the \
                 reducer or an Overwrite has stored None. If the reducer raises, the whole step fails."
            }
        }
    }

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
