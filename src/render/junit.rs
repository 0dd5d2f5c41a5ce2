//! JUnit XML. It has a failure exactly when the exit code is 1, and only errors when it is 3.

use std::collections::HashMap;
use std::io;

use crate::model::finding::Allowed;
use crate::model::reducer_report::{ReducerReport, Verdict};
use crate::model::report::Report;
use crate::model::span::Location;
use crate::model::status::Status;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::style::{printable, printable_lines};
use super::words::table;

/// The element that holds the text of a case that passed.
const PASS: &str = "system-out";

struct Case<'a> {
    class: String,
    name: String,
    location: Option<&'a Location>,
    /// `failure`, `error`, `skipped` or [`PASS`].
    element: &'static str,
    text: String,
}

impl<'a> Case<'a> {
    /// Only what the fuzzer reports has no location.
    fn at(location: Option<&'a Location>, name: String, element: &'static str, text: String) -> Self {
        Self { class: location.map_or("fuzz".into(), |it| it.file.clone()), name, location, element, text }
    }
}

pub(super) fn render(report: &Report) -> String {
    let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
    write(&mut writer, &cases(report)).expect("writing to memory cannot fail");
    String::from_utf8_lossy(&writer.into_inner()).into_owned() + "\n"
}

fn cases(report: &Report) -> Vec<Case<'_>> {
    let mut cases: Vec<Case<'_>> = report.reducers.iter().flat_map(law_cases).collect();
    for graph in report.coverage.graphs.iter().filter(|it| !it.lacks_a_verdict) {
        cases.push(Case::at(Some(&graph.location), "graph".into(), PASS, graph.text()));
    }
    if let Some(fuzz) = &report.fuzz {
        cases.push(Case::at(None, "schedules".into(), PASS, table(&fuzz.rows())));
    }
    for notice in report.notices() {
        let element = match notice.status {
            Status::Failed => "failure",
            Status::Inconclusive => "error",
            Status::Clean => "skipped",
        };
        cases.push(Case::at(notice.location, notice.title, element, notice.text));
    }
    for Allowed { finding, reason } in &report.allowed {
        cases.push(Case::at(Some(&finding.location), finding.title(), "skipped", format!("allowed: {reason}")));
    }
    // GitLab keeps only the first of several cases with one name.
    let mut seen = HashMap::new();
    for case in &mut cases {
        let count = seen.entry((case.class.clone(), case.name.clone())).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            case.name += &format!(" ({count})");
        }
    }
    cases
}

fn law_cases(reducer: &ReducerReport) -> impl Iterator<Item = Case<'_>> {
    reducer.laws.iter().map(|(law, result)| {
        // An undecided reducer is one error elsewhere, not five.
        let has_verdict = matches!(result.verdict, Verdict::Holds | Verdict::Violated);
        let witness = result.witness.as_ref().map(|it| table(&it.rows())).unwrap_or_default();
        Case {
            class: reducer.target.clone(),
            name: format!("{} {law}", reducer.name),
            location: Some(&reducer.location),
            element: if has_verdict { PASS } else { "skipped" },
            text: format!("{}: {}\n{witness}", result.verdict, result.detail()),
        }
    })
}

fn write(writer: &mut Writer<Vec<u8>>, cases: &[Case<'_>]) -> io::Result<()> {
    let count = |element| cases.iter().filter(|case| case.element == element).count().to_string();
    let (tests, failures, errors, skipped) =
        (cases.len().to_string(), count("failure"), count("error"), count("skipped"));
    let totals = [
        ("name", "reducer-lab"),
        ("tests", &tests),
        ("failures", &failures),
        ("errors", &errors),
        ("skipped", &skipped),
    ];
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer.create_element("testsuites").with_attributes(totals).write_inner_content(|writer| {
        let suite = writer.create_element("testsuite").with_attributes(totals);
        suite.write_inner_content(|writer| cases.iter().try_for_each(|case| write_case(writer, case))).map(drop)
    })?;
    Ok(())
}

fn write_case(writer: &mut Writer<Vec<u8>>, case: &Case<'_>) -> io::Result<()> {
    let mut attributes = vec![("classname", printable(&case.class)), ("name", printable(&case.name))];
    if let Some(Location { file, line }) = case.location {
        attributes.extend([("file", printable(file)), ("line", line.to_string().into())]);
    }
    let text = printable_lines(&case.text);
    let message = if case.element == PASS { None } else { text.lines().next().map(|first| ("message", first)) };
    let element =
        writer.create_element("testcase").with_attributes(attributes.iter().map(|(name, value)| (*name, &**value)));
    let body = |writer: &mut Writer<_>| {
        writer.create_element(case.element).with_attributes(message).write_text_content(BytesText::new(&text)).map(drop)
    };
    element.write_inner_content(body).map(drop)
}
