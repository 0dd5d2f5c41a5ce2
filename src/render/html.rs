//! One page with no script and nothing to fetch.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use strum::VariantArray;

use super::markup::{marked, prose};
use super::style::{printable, printable_lines};
use super::timeline;
use super::words::Rows;
use crate::model::finding::{Evidence, Finding};
use crate::model::law::Law;
use crate::model::reducer_report::{LawResult, ReducerReport};
use crate::model::report::Report;
use crate::model::witness::{SideKind, Texts, Witness};

pub(super) fn render(report: &Report) -> String {
    let (problems, remarks) = (report.notices(), report.remarks());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="generator" content="reducer-lab";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "reducer-lab: " (report.status()) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { main {
                h1 { "reducer-lab " span class={ "badge " (report.status()) } { (report.status()) } }
                p.muted { (report.summary()) }
                @if !problems.is_empty() { h2 { "Findings" } }
                @for finding in &report.findings { (finding_card(finding)) }
                @for problem in problems.iter().filter(|it| !it.is_finding) {
                    article class=(problem.level()) { h3 { (printable(&problem.title)) } pre { (printable_lines(&problem.text)) } }
                }
                @if !report.reducers.is_empty() { (matrix(&report.reducers)) }
                @if !report.coverage.is_empty() {
                    h2 { "Graphs" }
                    ul { @for graph in &report.coverage.graphs { li {
                        (printable(&graph.title())) ": " (printable(&graph.sentence()))
                        ul.muted { @for shortfall in graph.shortfalls() { li { (prose(&shortfall)) } } }
                    } } }
                }
                @if let Some(fuzz) = &report.fuzz {
                    h2 { "Fuzzing" }
                    (rows(&fuzz.rows()))
                    @for graph in &fuzz.shown { (timeline::graph(graph)) }
                }
                @if !remarks.is_empty() {
                    h2 { "Notes" }
                    ul { @for remark in &remarks { li { (prose(remark)) } } }
                }
            } }
        }
    };
    page.into_string()
}

fn rows(rows: &Rows) -> Markup {
    html! { dl { @for (label, text) in rows { dt { (printable(label)) } dd { (printable(text)) } } } }
}

fn witness(witness: &Witness) -> Markup {
    let Texts { operands, sides: texts, .. } = witness.texts();
    let is_result = |position: usize| {
        witness.sides.get(position).is_some_and(|side| matches!(side.kind, SideKind::Evaluation | SideKind::Elsewhere))
    };
    // A mutation is a difference from the input, and anything else one between the two results.
    let counterpart = |position: usize| match witness.sides[position].kind {
        SideKind::Afterwards(operand) => operands.get(operand),
        _ if is_result(0) && is_result(1) => texts.get(position ^ 1),
        _ => None,
    };
    html! { dl.values {
        @for (label, text) in witness.input_rows() { dt { (label) } dd { (printable(&text)) } }
        @for (position, (side, text)) in witness.sides.iter().zip(&texts).enumerate() {
            dt { (side.label) }
            dd { (marked(text, counterpart(position).unwrap_or(text))) }
        }
    } }
}

fn finding_card(finding: &Finding) -> Markup {
    html! { article class=(finding.severity) {
        h3 { span class={ "badge " (finding.severity) } { (finding.severity) } " " (finding.rule) }
        p { (prose(&finding.message)) }
        p.muted { (printable(&finding.location.to_string())) }
        @if !finding.source.is_empty() {
            pre tabindex="0" {
                @for (number, text) in (finding.location.line..).zip(&finding.source) {
                    span.muted { (format!("{number:>4}  ")) } (printable(&text.replace('\t', "    "))) "\n"
                }
            }
        }
        @if let Some(script) = &finding.run { div.values { (rows(&script.rows())) } }
        @match &finding.witness {
            Evidence::Calls(calls) => (witness(calls)),
            Evidence::Schedules(divergence) => (timeline::schedules(&divergence.runs)),
            Evidence::Facts { facts } => div.values { (rows(facts)) },
        }
        p { strong { "In a graph. " } (prose(finding.consequence())) }
        p { strong { "Fix. " } (prose(finding.advice())) }
        @if let Some(program) = &finding.reproduction {
            details { summary { "See it without reducer-lab" } pre tabindex="0" { (printable_lines(program)) } }
        }
    } }
}

fn matrix(reducers: &[ReducerReport]) -> Markup {
    html! {
        h2 { "Laws" }
        p.muted { "A violated law is a trait, often the intended one. Open a cell to see why." }
        table {
            thead { tr { th scope="col" { "Reducer" } @for law in Law::VARIANTS { th scope="col" { (law) } } } }
            tbody { @for (row, reducer) in reducers.iter().enumerate() {
                tr {
                    th scope="row" { code { (printable(&reducer.name)) } small.muted { (printable(&reducer.provenance())) } }
                    @for (law, result) in &reducer.laws { (cell(&format!("r{row}-{law}"), reducer, *law, result)) }
                }
            } }
        }
    }
}

fn cell(id: &str, reducer: &ReducerReport, law: Law, result: &LawResult) -> Markup {
    html! { td data-law=(law) {
        button class=(result.verdict) popovertarget=(id) { (result.label()) }
        div id=(id) popover {
            button.close popovertarget=(id) popovertargetaction="hide" { "Close" }
            h3 { code { (printable(&reducer.name)) } " " (law) ": " (result.verdict) }
            p { (prose(&result.detail())) ". " (prose(result.remedy.as_deref().unwrap_or_default())) }
            @if let Some(calls) = &result.witness { (witness(calls)) p { (law.consequence()) } }
            @if let Some(lines) = reducer.unreached_lines() { p.muted { "Never reached: " (printable(&lines)) } }
            @for caveat in reducer.caveats() { p.muted { (printable(&caveat)) } }
        }
    } }
}
