//! What a run found. The checker returns one [`Report`], and each format only renders it.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::coverage::CoverageReport;
use super::finding::{Allowed, Finding};
use super::fuzz_report::FuzzSummary;
use super::law::Law;
use super::reducer_report::{LawResult, ReducerReport};
use super::rule::Rule;
use super::span::Location;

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
    /// How much of each graph and agent was checked.
    #[serde(default, skip_serializing_if = "CoverageReport::is_empty")]
    pub coverage: CoverageReport,
    /// The graphs that were run or read.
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
    /// What a reader should know about the run as a whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// A piece of source that could not be followed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gap {
    /// Where it is.
    #[serde(flatten)]
    pub location: Location,
    /// Why it could not be followed.
    pub reason: String,
    /// Whether it may hide a reducer or a graph, which makes the run inconclusive.
    #[serde(default)]
    pub hides_reducers: bool,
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
            coverage: CoverageReport::default(),
            graphs: Vec::new(),
            allowed: Vec::new(),
            not_analysed: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub(crate) fn merged(seed: u64, parts: impl IntoIterator<Item = Report>) -> Self {
        let mut whole = Self::new(seed);
        for part in parts {
            whole.reducers.extend(part.reducers);
            whole.findings.extend(part.findings);
            whole.graphs.extend(part.graphs);
            whole.coverage.graphs.extend(part.coverage.graphs);
            whole.notes.extend(part.notes);
            whole.not_analysed.extend(part.not_analysed);
            whole.allowed.extend(part.allowed);
            if let Some(fuzz) = part.fuzz {
                whole.fuzz.get_or_insert_default().absorb(fuzz);
            }
        }
        whole.index_findings();
        whole
    }

    /// Sorts the findings, and gives each its id. Those that nothing tells apart are numbered.
    pub(crate) fn index_findings(&mut self) {
        self.findings.sort_by_cached_key(|it| (it.severity, it.location.clone(), it.rule, it.subject.clone()));
        let mut counts: HashMap<String, usize> = HashMap::new();
        for finding in self.findings.iter_mut().chain(self.allowed.iter_mut().map(|it| &mut it.finding)) {
            let fingerprint = finding.fingerprint();
            let count = counts.entry(fingerprint.clone()).or_default();
            *count += 1;
            finding.id = if *count == 1 { fingerprint } else { format!("{fingerprint}-{count}") };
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
}
