//! The report as text, for a terminal or a failed test.

use std::fmt::{self, Display, Formatter};

use anstyle::Style;

use super::style::{BOLD, DIM, GREEN, PLAIN, Pen, RED, YELLOW};
use crate::model::coverage::GraphCoverage;
use crate::model::finding::Finding;
use crate::model::law::Law;
use crate::model::reducer_report::{FieldUse, Origin, ReducerReport, Verdict};
use crate::model::report::Report;
use crate::model::rule::Severity;

/// With more reducers than this, their witnesses would bury the findings.
const MAX_DETAILED: usize = 3;
/// The others are only counted.
const MAX_REMARKS: usize = 12;

/// The text report. `{:#}` adds colour.
impl Display for Report {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let pen = &mut Pen::new(out);
        let detailed = self.reducers.len() <= MAX_DETAILED;
        for reducer in &self.reducers {
            write_heading(pen, reducer)?;
            // Nobody can change a library's reducer, so its witnesses are only shown when it is all that was checked.
            let is_aside = reducer.origin == Origin::Library && self.reducers.len() > 1;
            if detailed && !is_aside { write_laws(pen, reducer, &self.findings) } else { write_traits(pen, reducer) }?;
            write_caveats(pen, reducer)?;
            pen.blank()?;
        }
        if !detailed {
            pen.paragraph(
                0,
                DIM,
                "A violated law is a trait, often the intended one. `reducer-lab check NAME` shows its witness.",
            )?;
            pen.blank()?;
        }
        if let Some(fuzz) = &self.fuzz {
            super::fuzz_text::write(pen, fuzz)?;
        }
        self.coverage.graphs.iter().try_for_each(|graph| write_coverage(pen, graph))?;
        if !self.coverage.is_empty() {
            pen.blank()?;
        }
        self.findings.iter().try_for_each(|finding| write_finding(pen, finding))?;
        let remarks = self.remarks();
        remarks.iter().take(MAX_REMARKS).try_for_each(|remark| pen.paragraph(0, DIM, remark))?;
        if remarks.len() > MAX_REMARKS {
            pen.paragraph(0, DIM, &format!("`--format json` shows {} more notes.", remarks.len() - MAX_REMARKS))?;
        }
        pen.line(0, &[(BOLD, &self.summary())])
    }
}

fn colour(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Holds => GREEN,
        Verdict::Violated => BOLD,
        Verdict::NotApplicable => DIM,
        Verdict::Inconclusive => YELLOW,
    }
}

fn write_heading(pen: &mut Pen<'_, '_>, reducer: &ReducerReport) -> fmt::Result {
    pen.line(0, &[(BOLD, &reducer.name), (DIM, &format!("  {}", reducer.provenance()))])?;
    if !reducer.fields.is_empty() {
        let fields: Vec<String> = reducer.fields.iter().map(FieldUse::qualified_name).collect();
        pen.paragraph(2, DIM, &format!("used by {}", fields.join(", ")))?;
    }
    Ok(())
}

fn write_laws(pen: &mut Pen<'_, '_>, reducer: &ReducerReport, findings: &[Finding]) -> fmt::Result {
    if !reducer.update_type.is_empty() {
        let guessed = if reducer.guessed && reducer.origin != Origin::Builtin { " (partly guessed)" } else { "" };
        pen.paragraph(
            2,
            DIM,
            &format!("f is the reducer; state {}; update {}{guessed}", reducer.state_type, reducer.update_type),
        )?;
    }
    for (law, result) in &reducer.laws {
        let detail =
            if result.verdict == Verdict::Inconclusive { String::new() } else { format!("  {}", result.detail()) };
        pen.line(
            2,
            &[(PLAIN, &format!("{:15}", law.to_string())), (colour(result.verdict), &result.verdict), (PLAIN, &detail)],
        )?;
        // A witness that a finding shows below is not shown twice.
        let witness = result.witness.as_ref().filter(|&it| findings.iter().all(|finding| finding.calls() != Some(it)));
        if let Some(witness) = witness {
            pen.table(6, &witness.rows())?;
            if *law != Law::Purity {
                pen.paragraph(6, DIM, law.consequence())?;
            }
        }
    }
    Ok(())
}

fn write_traits(pen: &mut Pen<'_, '_>, reducer: &ReducerReport) -> fmt::Result {
    for verdict in [Verdict::Holds, Verdict::Violated, Verdict::NotApplicable, Verdict::Inconclusive] {
        let laws = reducer.laws.iter().filter(|(_, result)| result.verdict == verdict);
        let names: Vec<String> = laws
            .map(|(law, result)| match result.witness.as_ref().and_then(|witness| witness.only) {
                Some(mildness) => format!("{law} ({mildness} only)"),
                None => law.to_string(),
            })
            .collect();
        if !names.is_empty() {
            pen.line(2, &[(colour(verdict), &format!("{:16}", verdict.to_string())), (PLAIN, &names.join(", "))])?;
        }
    }
    Ok(())
}

fn write_caveats(pen: &mut Pen<'_, '_>, reducer: &ReducerReport) -> fmt::Result {
    let mut told = Vec::new();
    for result in reducer.laws.values() {
        if let (Some(reason), Some(remedy)) = (&result.reason, &result.remedy)
            && !told.contains(&reason)
        {
            told.push(reason);
            pen.paragraph(2, PLAIN, &format!("Inconclusive because {reason}. {remedy}"))?;
        }
    }
    if let Some(lines) = reducer.unreached_lines() {
        pen.paragraph(2, DIM, &format!("never reached: {lines}"))?;
    }
    reducer.caveats().iter().try_for_each(|note| pen.paragraph(2, DIM, note))
}

fn write_coverage(pen: &mut Pen<'_, '_>, graph: &GraphCoverage) -> fmt::Result {
    let style = if graph.lacks_a_verdict { YELLOW } else { PLAIN };
    pen.line(0, &[(BOLD, &graph.name), (DIM, &format!("  {}  ", graph.location)), (style, &graph.sentence())])?;
    graph.shortfalls().iter().try_for_each(|it| pen.paragraph(2, if graph.lacks_a_verdict { YELLOW } else { DIM }, it))
}

fn write_finding(pen: &mut Pen<'_, '_>, finding: &Finding) -> fmt::Result {
    let style = if finding.severity == Severity::Error { RED } else { YELLOW };
    pen.line(
        0,
        &[(style, &format!("{}[{}]", finding.severity, finding.rule)), (BOLD, &format!(": {}", finding.message))],
    )?;
    pen.line(2, &[(DIM, &"--> "), (PLAIN, &finding.location)])?;
    for (number, text) in (finding.location.line..).zip(&finding.source) {
        pen.line(2, &[(DIM, &format!("{number:>4} | ")), (PLAIN, &text.replace('\t', "    "))])?;
    }
    pen.table(4, &finding.rows())?;
    pen.paragraph(2, PLAIN, &format!("In a graph: {}", finding.consequence()))?;
    pen.paragraph(2, PLAIN, &format!("Fix: {}", finding.advice()))?;
    if let Some(program) = &finding.reproduction {
        pen.line(2, &[(PLAIN, &"To see it without reducer-lab:")])?;
        program.lines().try_for_each(|line| pen.line(6, &[(DIM, &line)]))?;
    }
    pen.blank()
}
