//! Everything in a report that is not fine, as one list, so that all formats agree with the exit code.

use super::words::table;
use crate::model::finding::{Allowed, Finding};
use crate::model::reducer_report::Verdict;
use crate::model::report::Report;
use crate::model::rule::Severity;
use crate::model::span::Location;

pub(crate) struct Problem<'a> {
    /// The same from run to run, whatever the seed.
    pub title: String,
    pub location: Option<&'a Location>,
    pub text: String,
    /// It fails the run.
    pub is_error: bool,
    /// It makes the run inconclusive.
    pub is_undecided: bool,
    pub is_finding: bool,
}

impl Problem<'_> {
    pub fn level(&self) -> &'static str {
        match (self.is_error, self.is_undecided) {
            (true, _) => "error",
            (_, true) => "inconclusive",
            _ => "warning",
        }
    }
}

impl Finding {
    pub(crate) fn title(&self) -> String {
        format!("{} {}", self.rule, self.subject)
    }

    /// The finding as plain text.
    pub(crate) fn text(&self) -> String {
        format!(
            "{}\n{}\nIn a graph: {}\nFix: {}",
            self.message,
            table(&self.witness.rows()),
            self.consequence(),
            self.rule.page().fix
        )
    }
}

impl Report {
    pub(crate) fn fails(&self, finding: &Finding) -> bool {
        self.strict || finding.severity == Severity::Error
    }

    pub(crate) fn problems(&self) -> Vec<Problem<'_>> {
        let other = |title, location, text, is_error: bool| Problem {
            title,
            location,
            text,
            is_error,
            is_undecided: !is_error,
            is_finding: false,
        };
        let findings = self.findings.iter().map(|it| Problem {
            is_undecided: false,
            is_finding: true,
            ..other(it.title(), Some(&it.location), it.text(), self.fails(it))
        });
        let mut problems: Vec<Problem<'_>> = findings.collect();
        for reducer in &self.reducers {
            // A law that a finding leaves open is settled by fixing that finding, or accepted along with it.
            let open = reducer.laws.values().find(|it| it.verdict == Verdict::Inconclusive && !it.awaits_a_fix);
            let text = open.map(|it| {
                format!("Inconclusive because {}. {}", it.detail(), it.remedy.as_deref().unwrap_or_default())
            });
            problems.extend(text.map(|text| {
                other(format!("{} could not be checked", reducer.name), Some(&reducer.location), text, false)
            }));
        }
        for gap in self.not_analysed.iter().filter(|gap| gap.hides_reducers) {
            problems.push(other("a file could not be read".into(), Some(&gap.location), gap.reason.clone(), false));
        }
        let Some(fuzz) = &self.fuzz else { return problems };
        for graph in fuzz.shown.iter().filter(|graph| !graph.undecided.is_empty()) {
            problems.push(other(
                format!("{} could not be fuzzed in full", graph.name),
                None,
                graph.undecided.join("\n"),
                false,
            ));
        }
        if fuzz.law_contradictions > 0 {
            let text = "Task order changed a channel whose reducer commuted in every sampled case.".into();
            problems.push(other("the fuzzer contradicts the laws".into(), None, text, true));
        }
        if let Some(comparison) = fuzz.langgraph.as_ref().filter(|it| it.disagreements > 0) {
            problems.push(other("the engine disagrees with LangGraph".into(), None, table(&comparison.example), true));
        }
        problems
    }

    /// What a reader should know, though it does not change the outcome.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let allowed = self.allowed.iter().map(|Allowed { finding, reason }| {
            format!("allowed[{}] {}: {reason} ({})", finding.rule, finding.subject, finding.location)
        });
        let stale = self.stale.iter().map(|entry| format!("stale baseline entry, no longer found: {entry}"));
        let mut gaps: Vec<_> = self.not_analysed.iter().collect();
        gaps.sort_by_key(|gap| !gap.hides_reducers);
        stale
            .chain(gaps.into_iter().map(|gap| format!("not analysed, {}: {}", gap.location, gap.reason)))
            .chain(allowed)
            .collect()
    }
}
