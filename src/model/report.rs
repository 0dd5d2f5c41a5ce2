//! What a run found. The checker returns one [`Report`], and each format only renders it.

use serde::{Deserialize, Serialize};

pub use super::finding::{Allowed, Evidence, Finding};
pub use super::fuzz_report::{Comparison, Divergence, FuzzSummary, GraphReport, OrderTrait, RunView, StepView};
pub use super::outcome::{Failure, FailureKind, Outcome};
pub use super::reducer_report::{
    FieldUse, LawResult, Mildness, NoneEffect, NoneSides, Origin, ReducerReport, Side, Verdict, Witness,
};
pub use super::scenario::Scenario;
pub use super::span::Location;
pub use crate::model::rule::{Page, Severity};
pub use crate::reducer::law::Claim;
pub use crate::render::{Format, WriteError};
#[cfg(feature = "cli")]
pub(crate) use crate::render::{replace_own, to_json};

#[cfg(feature = "cli")]
pub(crate) use crate::render::{style::counted, words::listed};

use super::rule::Rule;
use crate::reducer::law::Law;

/// The version of the JSON format that this release writes.
pub const FORMAT_VERSION: u32 = 1;

/// Everything that one run found. Its serde form is the JSON report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// Always `reducer-lab`.
    #[serde(default)]
    pub tool: String,
    /// The version of the JSON format.
    pub version: u32,
    /// The seed that all inputs came from.
    pub seed: u64,
    /// Whether a warning fails the run too.
    #[serde(default)]
    pub strict: bool,
    /// The traits of each reducer.
    pub reducers: Vec<ReducerReport>,
    /// The faults, errors first.
    pub findings: Vec<Finding>,
    /// What fuzzing covered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fuzz: Option<FuzzSummary>,
    /// The graphs that were read from source.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub graphs: Vec<Location>,
    /// Findings that the user has accepted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed: Vec<Allowed>,
    /// Entries of the baseline whose finding is gone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<String>,
    /// Source that could not be followed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_analysed: Vec<Gap>,
}

/// A piece of source that could not be followed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gap {
    /// Where it is.
    #[serde(flatten)]
    pub location: Location,
    /// Why it could not be followed.
    pub reason: String,
    /// Whether it may hide a reducer, which makes the run inconclusive.
    #[serde(default)]
    pub hides_reducers: bool,
}

/// How a run ended. The number is the command line's exit code; 2 means that it could not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    /// Nothing is wrong.
    Clean = 0,
    /// There is an error, or a warning under `strict`.
    Failed = 1,
    /// There is no error, but something could not be decided.
    Inconclusive = 3,
}

impl Report {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            tool: "reducer-lab".into(),
            version: FORMAT_VERSION,
            strict: false,
            stale: Vec::new(),
            seed,
            reducers: Vec::new(),
            findings: Vec::new(),
            fuzz: None,
            graphs: Vec::new(),
            allowed: Vec::new(),
            not_analysed: Vec::new(),
        }
    }

    pub(crate) fn merged(seed: u64, parts: impl IntoIterator<Item = Report>) -> Self {
        let mut whole = Self::new(seed);
        for part in parts {
            whole.reducers.extend(part.reducers);
            whole.findings.extend(part.findings);
            whole.graphs.extend(part.graphs);
            part.fuzz.into_iter().for_each(|fuzz| whole.fuzz.get_or_insert_default().absorb(fuzz));
            whole.not_analysed.extend(part.not_analysed);
            whole.allowed.extend(part.allowed);
        }
        whole.sort_findings();
        whole
    }

    pub(crate) fn sort_findings(&mut self) {
        self.findings.sort_by_cached_key(|it| (it.severity, it.location.clone(), it.rule, it.subject.clone()));
    }

    /// How the run ended.
    pub fn status(&self) -> Status {
        let problems = self.problems();
        match (problems.iter().any(|it| it.is_error), problems.iter().any(|it| it.is_undecided)) {
            (true, _) => Status::Failed,
            (_, true) => Status::Inconclusive,
            _ => Status::Clean,
        }
    }

    /// The first reducer's result for `law`.
    ///
    /// # Panics
    /// If the report is about no reducer.
    #[track_caller]
    pub fn law(&self, law: Law) -> &LawResult {
        &self.reducers.first().expect("the report is about no reducer").laws[&law]
    }

    /// The first finding of `rule`.
    pub fn finding(&self, rule: Rule) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.rule == rule)
    }

    /// Panics with the report's text unless there is no finding and nothing is inconclusive.
    #[track_caller]
    pub fn assert_holds(&self) {
        assert!(self.findings.is_empty() && self.status() == Status::Clean, "\n{self}");
    }
}
