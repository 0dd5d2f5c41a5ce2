//! One fault, with its place and its proof.

use serde::{Deserialize, Serialize};

use super::fuzz_report::Divergence;
use super::reducer_report::Witness;
use super::rule::{Rule, Severity};
use super::span::Location;

/// One root cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The kind of fault.
    pub rule: Rule,
    /// Whether it fails the run.
    pub severity: Severity,
    /// The reducer's name, or the state key or node.
    pub subject: String,
    /// The line to look at.
    #[serde(flatten)]
    pub location: Location,
    /// What is wrong, in a sentence.
    pub message: String,
    /// What shows it.
    pub witness: Evidence,
    /// A command-line target that looks for it again.
    pub target: String,
    /// The state fields that it affects, as `Schema.key`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// The source text from the finding's line on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub source: Vec<String>,
    /// A program that shows the fault without reducer-lab, by failing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproduction: Option<String>,
}

/// What shows a fault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Evidence {
    /// Calls of a reducer.
    Calls(Box<Witness>),
    /// Runs of a graph.
    Schedules(Box<Divergence>),
    /// Facts about a declaration or a step.
    Facts {
        /// Each a label and its text.
        facts: Vec<(String, String)>,
    },
}

/// A finding that the user has accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allowed {
    /// The finding.
    #[serde(flatten)]
    pub finding: Finding,
    /// Why it is acceptable.
    pub reason: String,
}

impl Finding {
    pub(crate) fn new(rule: Rule, subject: &str, location: Location, message: String, witness: Evidence) -> Self {
        Self {
            rule,
            severity: rule.page().severity,
            subject: subject.into(),
            target: location.file.clone(),
            location,
            message,
            witness,
            fields: Vec::new(),
            source: Vec::new(),
            reproduction: None,
        }
    }

    /// The calls that show the fault, if it is about a reducer's behaviour.
    pub fn calls(&self) -> Option<&Witness> {
        match &self.witness {
            Evidence::Calls(witness) => Some(witness),
            _ => None,
        }
    }
}
