//! Everything in a report that is not fine, as one list, so that all formats agree with the exit code.

use super::coverage::GraphCoverage;
use super::finding::Finding;
use super::fuzz_report::{Comparison, GraphReport};
use super::reducer_report::{LawResult, ReducerReport, Verdict};
use super::report::{Gap, Report};
use super::rule::Severity;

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

pub(crate) enum Problem<'a> {
    Finding(&'a Finding),
    UncheckedReducer(&'a ReducerReport, &'a LawResult),
    UnreadFile(&'a Gap),
    UncheckedGraph(&'a GraphCoverage),
    UnfinishedGraph(&'a GraphReport),
    LawContradiction,
    Disagreement(&'a Comparison),
}

impl Status {
    /// The status of a run whose parts ended in these ways.
    pub(crate) fn worst_of(parts: impl IntoIterator<Item = Status>) -> Self {
        let parts: Vec<Status> = parts.into_iter().collect();
        [Status::Failed, Status::Inconclusive].into_iter().find(|it| parts.contains(it)).unwrap_or(Status::Clean)
    }
}

impl Report {
    /// How the run ended.
    pub fn status(&self) -> Status {
        Status::worst_of(self.problems().iter().map(|problem| self.status_of(problem)))
    }

    /// How the run would end if `problem` were its only one.
    pub(crate) fn status_of(&self, problem: &Problem<'_>) -> Status {
        match problem {
            Problem::Finding(finding) if !self.strict && finding.severity == Severity::Warning => Status::Clean,
            Problem::Finding(_) | Problem::LawContradiction | Problem::Disagreement(_) => Status::Failed,
            Problem::UncheckedReducer(..)
            | Problem::UnreadFile(_)
            | Problem::UncheckedGraph(_)
            | Problem::UnfinishedGraph(_) => Status::Inconclusive,
        }
    }

    pub(crate) fn problems(&self) -> Vec<Problem<'_>> {
        let mut problems: Vec<Problem<'_>> = self.findings.iter().map(Problem::Finding).collect();
        for reducer in &self.reducers {
            // A law that a finding leaves open is settled by fixing that finding, or accepted along with it.
            let is_open = |result: &&LawResult| result.verdict == Verdict::Inconclusive && !result.awaits_a_fix;
            if let Some(result) = reducer.laws.values().find(is_open) {
                problems.push(Problem::UncheckedReducer(reducer, result));
            }
        }
        problems.extend(self.not_analysed.iter().filter(|gap| gap.hides_reducers).map(Problem::UnreadFile));
        problems.extend(self.coverage.graphs.iter().filter(|it| it.lacks_a_verdict).map(Problem::UncheckedGraph));
        let Some(fuzz) = &self.fuzz else { return problems };
        problems.extend(fuzz.shown.iter().filter(|graph| !graph.undecided.is_empty()).map(Problem::UnfinishedGraph));
        if fuzz.law_contradictions > 0 {
            problems.push(Problem::LawContradiction);
        }
        if let Some(comparison) = &fuzz.langgraph
            && comparison.disagreements > 0
        {
            problems.push(Problem::Disagreement(comparison));
        }
        problems
    }
}
