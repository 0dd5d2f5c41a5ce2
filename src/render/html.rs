//! One page with no script and nothing to fetch.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use strum::VariantArray;

use super::timeline;
use crate::model::finding::{Evidence, Finding};
use crate::model::reducer_report::{LawResult, ReducerReport, Witness};
use crate::model::report::Report;
use crate::reducer::law::Law;
use crate::render::style::printable;
use crate::render::words::Rows;

pub(super) fn render(report: &Report) -> String {
    let (problems, remarks) = (report.problems(), report.remarks());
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
                    article class=(problem.level()) { h3 { (printable(&problem.title)) } pre { (lines(&problem.text)) } }
                }
                @if !report.reducers.is_empty() { (matrix(&report.reducers)) }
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

fn lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// Text in which backticks mark code.
pub(super) fn prose(text: &str) -> Markup {
    html! { @for (index, part) in printable(text).split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

fn rows(rows: &Rows) -> Markup {
    html! { dl { @for (label, text) in rows { dt { (printable(label)) } dd { (printable(text)) } } } }
}

/// `text`, with the stretch in which it differs from `other` marked.
pub(super) fn marked(text: &str, other: &str) -> Markup {
    let shared = |a: &mut dyn Iterator<Item = char>, b: &mut dyn Iterator<Item = char>| {
        a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum::<usize>()
    };
    let start = shared(&mut text.chars(), &mut other.chars());
    let end = text.len() - shared(&mut text[start..].chars().rev(), &mut other[start..].chars().rev());
    html! { (printable(&text[..start])) @if start < end { mark { (printable(&text[start..end])) } } (printable(&text[end..])) }
}

fn witness(witness: &Witness) -> Markup {
    let all = witness.rows();
    let (inputs, sides) = all.split_at(all.len() - witness.sides.len());
    // A mutation is a difference from the input, and anything else one between the sides.
    let counterpart = |position: usize| match sides[position].0.strip_suffix(" afterwards") {
        Some(name) => inputs.iter().find(|(label, _)| label.ends_with(&format!(" {name}"))),
        None => sides.get(position ^ 1).filter(|(label, _)| {
            !label.ends_with(" afterwards") && ![label, &sides[position].0].contains(&&"missing".into())
        }),
    };
    html! { dl.values {
        @for (label, text) in inputs { dt { (label) } dd { (printable(text)) } }
        @for (position, (label, text)) in sides.iter().enumerate() {
            dt { (label) }
            dd { (marked(text, counterpart(position).map_or(text, |(_, other)| other))) }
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
        @match &finding.witness {
            Evidence::Calls(calls) => (witness(calls)),
            Evidence::Schedules(divergence) => (timeline::schedules(&divergence.runs)),
            Evidence::Facts { facts } => div.values { (rows(facts)) },
        }
        p { strong { "In a graph. " } (prose(finding.consequence())) }
        p { strong { "Fix. " } (prose(finding.rule.page().fix)) }
        @if let Some(program) = &finding.reproduction {
            details { summary { "See it without reducer-lab" } pre tabindex="0" { (lines(program)) } }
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
        }
    } }
}
