//! One reducer's traits: a verdict for each law, with its witness.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::law::Law;
use super::span::Location;
use super::witness::Witness;

/// What was learnt about one reducer on one type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ReducerReport {
    /// The function's name, or the expression that gives it.
    pub name: String,
    /// Where it is defined or, for a library's reducer, used.
    #[serde(flatten)]
    pub location: Location,
    /// Whose code it is.
    pub origin: Origin,
    /// A command-line target that checks it again.
    pub target: String,
    /// The state fields that use it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<FieldUse>,
    /// Whether it takes a step's writes in one call.
    pub batch: bool,
    /// The type that states were taken to have.
    pub state_type: String,
    /// The type that updates were drawn from.
    pub update_type: String,
    /// Whether part of that type was guessed.
    pub guessed: bool,
    /// The result for each law.
    pub laws: BTreeMap<Law, LawResult>,
    /// Lines of the reducer and its helpers that no input ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unreached: Vec<Location>,
    /// Calls that fail only on NaN, infinity or a number at the edge of its type. They are no findings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edges: Vec<Witness>,
    /// Checks that were left out or cut short, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// Whose code a reducer is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// The user's own, or a standard-library function that they chose.
    #[default]
    Project,
    /// One of reducer-lab's.
    Builtin,
    /// An installed package's.
    Library,
}

/// A state field that uses a reducer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FieldUse {
    /// The state's class.
    pub schema: String,
    /// The field's name, which is the channel's.
    pub key: String,
    /// Where the field is declared.
    #[serde(flatten)]
    pub location: Location,
}

/// The result of testing one law.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LawResult {
    /// The answer.
    pub verdict: Verdict,
    /// How many different inputs tested the law. Refused inputs do not count.
    pub cases: usize,
    /// Why it is not applicable or inconclusive.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How to make an inconclusive law decidable.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    /// Whether it is only inconclusive because of a fault that has its own finding.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaits_a_fix: bool,
    /// The smallest violation found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub witness: Option<Witness>,
    /// For None-safety: what `None` does on each side.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub none: Option<NoneSides>,
    /// In JavaScript, `none` is about `null`, and this about `undefined`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undefined: Option<NoneSides>,
}

/// Whether a law holds. `Holds` is a statement about a sample, never a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    /// No case broke it.
    Holds,
    /// A confirmed case broke it.
    Violated,
    /// The types leave nothing to test.
    NotApplicable,
    /// Too few cases could be run to say.
    Inconclusive,
}

/// What `None` does as each argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NoneSides {
    /// As the existing state.
    pub state: NoneEffect,
    /// As the update.
    pub update: NoneEffect,
}

/// What `None` does as one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NoneEffect {
    /// The type rules it out.
    Impossible,
    /// No case could show it.
    Unknown,
    /// The result is as if the state were empty, or the write had not happened.
    Ignored,
    /// The result is empty.
    Clears,
    /// The result is another value.
    Changes,
    /// The result is `None`, or holds it.
    Stored,
    /// The reducer raises.
    Raises,
}

impl FieldUse {
    /// As `Schema.key`.
    pub(crate) fn qualified_name(&self) -> String {
        format!("{}.{}", self.schema, self.key)
    }

    /// The ways in which a user may refer to it.
    pub(crate) fn names(&self) -> [String; 2] {
        [self.key.clone(), self.qualified_name()]
    }
}

impl LawResult {
    pub(crate) fn new(verdict: Verdict, cases: usize) -> Self {
        Self {
            verdict,
            cases,
            reason: None,
            remedy: None,
            awaits_a_fix: false,
            witness: None,
            none: None,
            undefined: None,
        }
    }

    pub(crate) fn inconclusive(cases: usize, reason: String, remedy: String) -> Self {
        Self { reason: Some(reason), remedy: Some(remedy), ..Self::new(Verdict::Inconclusive, cases) }
    }
}

impl ReducerReport {
    /// The report of a reducer that could not be run at all.
    pub(crate) fn undecided(mut self, reason: &str, remedy: &str) -> Self {
        let result = LawResult::inconclusive(0, reason.into(), remedy.into());
        self.laws = Law::VARIANTS.iter().map(|&law| (law, result.clone())).collect();
        self
    }

    /// Whether any law is undecided.
    pub fn is_inconclusive(&self) -> bool {
        self.laws.values().any(|result| result.verdict == Verdict::Inconclusive)
    }
}
