//! The rules: the kinds of finding, each with its severity and its explanation.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

pub use super::pages::Page;

/// A kind of fault. [`Rule::page`] says when each one fires and how to fix it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display, EnumString, VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each rule is documented once, on its page")]
pub enum Rule {
    MutatesState,
    MutatesUpdate,
    Nondeterministic,
    SideEffect,
    Crashes,
    ReturnsNothing,
    BatchingDependent,
    RequiredLaw,
    DuplicateInUpdate,
    LosesItem,
    BreaksAfterCheckpoint,
    ReducerNotInstalled,
    FirstWriteSkipsReducer,
    DefaultIgnored,
    WriteConflict,
    OrderDependent,
    Echo,
    UnknownKey,
    RouterMissesWrite,
    JoinRunsTwice,
    MutatesSnapshot,
    FinishOrderDependent,
    NotReproduced,
}

#[cfg(feature = "cli")]
impl Rule {
    /// Whether it is about how a reducer is used, and so applies to a library's too.
    pub(crate) fn is_about_use(self) -> bool {
        matches!(self, Rule::FirstWriteSkipsReducer | Rule::RequiredLaw)
    }
}

/// Whether a finding fails the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// Fails the run.
    Error,
    /// Fails the run only with `--strict`.
    Warning,
}
