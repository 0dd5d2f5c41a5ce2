//! How much of each graph and agent was checked.

use serde::{Deserialize, Serialize};

use super::span::Location;

/// Every graph and agent that was found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CoverageReport {
    /// In the order of their files and lines.
    pub graphs: Vec<GraphCoverage>,
}

/// One graph or agent. Its nodes include the user's own tools and hooks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct GraphCoverage {
    /// The variable, function or class that makes it.
    pub name: String,
    /// Where its builder or agent is made.
    #[serde(flatten)]
    pub location: Location,
    /// How far it could be taken.
    pub status: GraphStatus,
    /// How many nodes it has.
    pub nodes: usize,
    /// Those that ran to their end at least once.
    pub nodes_run: usize,
    /// Those that ran or were fully read.
    pub nodes_checked: usize,
    /// Runs on different inputs and replies.
    pub runs: usize,
    /// Those that reached the graph's end.
    pub finished_runs: usize,
    /// The packages, services and arguments that something stood in for.
    pub stand_ins: Vec<String>,
    /// Each node that did not run, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_run: Vec<NotRun>,
    /// Why it was not built or run in full, and what to do about that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Too few of its nodes were checked, which makes the run inconclusive.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lacks_a_verdict: bool,
}

/// A node, a tool or a hook that never ran to its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NotRun {
    /// Its name.
    pub node: String,
    /// What stopped it, or that nothing led to it.
    pub reason: String,
    /// Its source was fully read instead.
    pub is_read: bool,
}

/// How far a graph could be taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum GraphStatus {
    /// It was built, and nodes of it ran.
    Run,
    /// It was built, and no node ran.
    Built,
    /// It was only read from source.
    Read,
    /// It was neither built nor read.
    #[default]
    None,
}

impl CoverageReport {
    pub(crate) fn is_empty(&self) -> bool {
        self.graphs.is_empty()
    }
}

impl GraphCoverage {
    /// Gives it a verdict if at least the share `least` of its nodes was checked.
    pub(crate) fn judge(&mut self, least: f64) {
        self.lacks_a_verdict = (self.nodes_checked as f64) < least * self.nodes as f64
            || (self.status != GraphStatus::Run && self.nodes_checked == 0 && least > 0.0);
    }
}
