//! The calls that refute a claim about a reducer.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::language::Language;
use super::law::Claim;
use super::outcome::Outcome;
use super::scenario::Scenario;
use super::span::Location;
use super::value::Value;

/// Inputs that refute a claim, and what they gave.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Witness {
    /// What is refuted.
    pub claim: Claim,
    /// The inputs.
    #[serde(flatten)]
    pub scenario: Scenario,
    /// The state `s` that the scenario's history leads to.
    pub state: Value,
    /// The evaluations that disagree.
    pub sides: Vec<Side>,
    /// What is wrong with them, as a phrase.
    pub summary: String,
    /// Set when no case showed anything worse than this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only: Option<Mildness>,
    /// The line at fault, where one is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Location>,
    /// The outside variable that the call changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// Its values are shown in JavaScript's words.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub javascript: bool,
    /// How Rust shows its values, if they are Rust's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rust: Option<Texts>,
}

/// The text of each value of a witness.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Texts {
    /// The state, and then each update.
    pub operands: Vec<String>,
    /// The writes that led to the state.
    pub history: Vec<String>,
    /// What came of each side.
    pub sides: Vec<String>,
}

/// One evaluation in a witness.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Side {
    /// What was evaluated.
    pub label: String,
    /// What it is there for.
    #[serde(default, skip_serializing_if = "SideKind::is_evaluation")]
    pub kind: SideKind,
    /// What came of it.
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// The part that a [`Side`] plays in its witness.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SideKind {
    /// One side of the claim's equation.
    #[default]
    Evaluation,
    /// An operand after the call: 0 is the state, and 1 the first update.
    Afterwards(usize),
    /// The same call in another process, or on another thread.
    Elsewhere,
    /// A value that the result should hold, and does not.
    Missing,
    /// The number of items that the result should have.
    Length,
}

/// The lesser ways to break a claim, mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Mildness {
    /// It takes NaN, infinity or a number at the edge of its type.
    Edge,
    /// Fresh ids on LangChain messages.
    MessageIds,
    /// An effect on a variable, with no file, socket or process touched.
    OutsideVariable,
    /// Float rounding.
    Rounding,
    /// The order of list items.
    ListOrder,
}

impl Witness {
    /// Sorts the mildest first.
    pub(crate) fn gravity(&self) -> (bool, Option<Mildness>) {
        (self.only.is_none(), self.only)
    }

    /// Whether it shows a change to an argument in a call that then failed, which is the less telling witness.
    pub(crate) fn is_of_a_failed_change(&self) -> bool {
        matches!(self.claim, Claim::KeepsState | Claim::KeepsUpdate) && self.sides[0].outcome.value().is_none()
    }

    /// Whether the two refute one claim at one place. Two lines that each crash are two faults.
    pub(crate) fn shows_same_fault_as(&self, other: &Witness) -> bool {
        self.claim == other.claim && self.at == other.at && self.variable == other.variable
    }

    /// The language in whose words its values are shown.
    pub(crate) fn language(&self) -> Language {
        match self {
            Self { javascript: true, .. } => Language::JavaScript,
            Self { rust: Some(_), .. } => Language::Rust,
            _ => Language::Python,
        }
    }

    pub(crate) fn texts(&self) -> Texts {
        let language = self.language();
        let brief = |value: &Value| value.brief_in(language);
        self.rust.clone().unwrap_or_else(|| Texts {
            operands: [&self.state].into_iter().chain(&self.scenario.updates).map(brief).collect(),
            history: self.scenario.history.iter().map(brief).collect(),
            sides: self.sides.iter().map(|side| side.outcome.phrase(language)).collect(),
        })
    }
}

impl Side {
    /// A side that is simply a value.
    pub(crate) fn showing(label: &str, value: &Value) -> Self {
        Self { label: label.into(), kind: SideKind::Evaluation, outcome: Outcome::Returned(value.clone()) }
    }
}

impl SideKind {
    fn is_evaluation(&self) -> bool {
        *self == SideKind::Evaluation
    }
}
