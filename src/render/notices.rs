//! A report's problems and remarks in words, which every format shares.

use super::words::table;
use crate::model::finding::{Allowed, Finding};
use crate::model::report::Report;
use crate::model::span::Location;
use crate::model::status::{Problem, Status};

/// A problem in words.
pub(super) struct Notice<'a> {
    /// The same from run to run, whatever the seed.
    pub title: String,
    pub location: Option<&'a Location>,
    pub text: String,
    /// What it makes of the run. A warning leaves it clean.
    pub status: Status,
    pub is_finding: bool,
}

impl Notice<'_> {
    pub fn is_error(&self) -> bool {
        self.status == Status::Failed
    }

    pub fn level(&self) -> &'static str {
        match self.status {
            Status::Failed => "error",
            Status::Inconclusive => "inconclusive",
            Status::Clean => "warning",
        }
    }
}

impl Finding {
    pub(super) fn title(&self) -> String {
        format!("{} {}", self.rule, self.subject)
    }

    /// The finding as plain text.
    pub(super) fn text(&self) -> String {
        let rows = table(&self.rows());
        format!("{}\n{rows}\nIn a graph: {}\nFix: {}", self.message, self.consequence(), self.advice())
    }
}

impl Report {
    pub(super) fn notices(&self) -> Vec<Notice<'_>> {
        self.problems().iter().map(|problem| self.notice(problem)).collect()
    }

    fn notice<'a>(&self, problem: &Problem<'a>) -> Notice<'a> {
        let (title, location, text) = match *problem {
            Problem::Finding(finding) => (finding.title(), Some(&finding.location), finding.text()),
            Problem::UncheckedReducer(reducer, result) => {
                let remedy = result.remedy.as_deref().unwrap_or_default();
                let text = format!("Inconclusive because {}. {remedy}", result.detail());
                (format!("{} could not be checked", reducer.name), Some(&reducer.location), text)
            }
            Problem::UnreadFile(gap) => ("a file could not be read".into(), Some(&gap.location), gap.reason.clone()),
            Problem::UncheckedGraph(graph) => {
                (format!("{} could not be checked", graph.name), Some(&graph.location), graph.text())
            }
            Problem::UnfinishedGraph(graph) => {
                (format!("{} could not be fuzzed in full", graph.name), None, graph.undecided.join("\n"))
            }
            Problem::LawContradiction => {
                let text = "Task order changed a channel whose reducer commuted in every sampled case.";
                ("the fuzzer contradicts the laws".into(), None, text.into())
            }
            Problem::Disagreement(comparison) => {
                ("the engine disagrees with LangGraph".into(), None, table(&comparison.example))
            }
        };
        Notice {
            title,
            location,
            text,
            status: self.status_of(problem),
            is_finding: matches!(problem, Problem::Finding(_)),
        }
    }

    /// What a reader should know, though it does not change the outcome.
    pub(super) fn remarks(&self) -> Vec<String> {
        let stale = self.stale.iter().map(|entry| format!("stale baseline entry, no longer found: {entry}"));
        let mut gaps: Vec<_> = self.not_analysed.iter().collect();
        gaps.sort_by_key(|gap| !gap.hides_reducers);
        let gaps = gaps.into_iter().map(|gap| gap.sentence());
        let allowed = self.allowed.iter().map(|Allowed { finding, reason }| {
            format!("allowed[{}] {}: {reason} ({})", finding.rule, finding.subject, finding.location)
        });
        self.notes.iter().cloned().chain(stale).chain(gaps).chain(allowed).collect()
    }
}
