//! GitHub-flavoured Markdown, small enough for a step summary.

use strum::VariantArray;

use super::style::{printable, printable_lines};
use super::words::table;
use crate::model::law::Law;
use crate::model::report::Report;

pub(super) const MARK: &str = "<!-- reducer-lab -->";
/// GitHub drops a step's whole summary past 1 MiB, and `check` and `fuzz` may share a step.
const MAX_BYTES: usize = 480 << 10;

pub(super) fn render(report: &Report) -> String {
    let mut blocks = vec![format!("{MARK}\n## reducer-lab: {}\n\n{}\n", report.status(), text(&report.summary()))];
    for problem in report.notices() {
        let place = problem.location.map(|it| format!("{}\n\n", text(&it.to_string()))).unwrap_or_default();
        blocks.push(format!("\n### {}: {}\n\n{place}{}", problem.level(), text(&problem.title), code(&problem.text)));
    }
    if !report.coverage.is_empty() {
        blocks.push("\n### Graphs\n\n".into());
    }
    for graph in &report.coverage.graphs {
        blocks.push(format!("- {}: {}\n", text(&graph.title()), text(&graph.sentence())));
        blocks.extend(graph.shortfalls().iter().map(|it| format!("  - {}\n", text(it))));
    }
    if let Some(fuzz) = &report.fuzz {
        blocks.push(format!("\n### Fuzzing\n\n{}", code(&table(&fuzz.rows()))));
    }
    if !report.reducers.is_empty() {
        let laws: Vec<String> = Law::VARIANTS.iter().map(Law::to_string).collect();
        let rule = "|---".repeat(laws.len() + 2);
        blocks.push(format!(
            "\n### Laws\n\nA violated law is a trait, often the intended one.\n\n| Reducer | Where | {} |\n{rule}|\n",
            laws.join(" | ")
        ));
    }
    for reducer in &report.reducers {
        let cells: Vec<String> = reducer.laws.values().map(|result| result.label()).collect();
        blocks.push(format!("| {} | {} | {} |\n", text(&reducer.name), text(&reducer.provenance()), cells.join(" | ")));
    }
    let mut remarks = report.remarks();
    for reducer in &report.reducers {
        remarks.extend(reducer.caveats().iter().map(|caveat| format!("{}: {caveat}", reducer.name)));
    }
    if !remarks.is_empty() {
        blocks.push("\n### Notes\n\n".into());
    }
    blocks.extend(remarks.iter().map(|remark| format!("- {}\n", text(remark))));

    let mut out = String::new();
    for block in blocks {
        if out.len() + block.len() > MAX_BYTES {
            return out + "\nThe rest is left out here, and is in the JSON report.\n";
        }
        out += &block;
    }
    out
}

/// Any ASCII punctuation may be escaped, and then means nothing but itself.
fn text(text: &str) -> String {
    let escape = |letter: char| (letter.is_ascii_punctuation() && !",-()/".contains(letter)).then_some('\\');
    printable(text).chars().flat_map(|letter| escape(letter).into_iter().chain([letter])).collect()
}

/// The fence is longer than any run of backticks inside it.
fn code(text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}\n", printable_lines(text))
}
