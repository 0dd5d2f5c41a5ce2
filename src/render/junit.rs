//! JUnit XML. It has a failure exactly when the exit code is 1, and only errors when it is 3.

use std::collections::HashMap;
use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::model::reducer_report::Verdict;
use crate::model::report::Report;
use crate::model::span::Location;
use crate::render::style::printable;
use crate::render::words::table;

struct Case<'a> {
    class: String,
    name: String,
    location: Option<&'a Location>,
    /// `failure`, `error`, `skipped`, or `system-out` for a pass.
    element: &'static str,
    text: String,
}

pub(super) fn render(report: &Report) -> String {
    let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
    write(&mut writer, &cases(report)).expect("writing to memory cannot fail");
    String::from_utf8_lossy(&writer.into_inner()).into_owned() + "\n"
}

fn cases(report: &Report) -> Vec<Case<'_>> {
    let mut cases = Vec::new();
    for reducer in &report.reducers {
        for (law, result) in &reducer.laws {
            // An undecided reducer is one error below, not five.
            let element = if matches!(result.verdict, Verdict::NotApplicable | Verdict::Inconclusive) {
                "skipped"
            } else {
                "system-out"
            };
            let witness = result.witness.as_ref().map(|it| table(&it.rows())).unwrap_or_default();
            let text = format!("{}: {}\n{witness}", result.verdict, result.detail());
            cases.push(Case {
                class: reducer.target.clone(),
                name: format!("{} {law}", reducer.name),
                location: Some(&reducer.location),
                element,
                text,
            });
        }
    }
    for location in &report.graphs {
        cases.push(Case {
            class: location.file.clone(),
            name: "graph".into(),
            location: Some(location),
            element: "system-out",
            text: "read from source".into(),
        });
    }
    if let Some(fuzz) = &report.fuzz {
        cases.push(Case {
            class: "fuzz".into(),
            name: "schedules".into(),
            location: None,
            element: "system-out",
            text: table(&fuzz.rows()),
        });
    }
    for problem in report.problems() {
        let element = match (problem.is_error, problem.is_undecided) {
            (true, _) => "failure",
            (_, true) => "error",
            _ => "skipped",
        };
        let class = problem.location.map_or("fuzz".into(), |it| it.file.clone());
        cases.push(Case { class, name: problem.title, location: problem.location, element, text: problem.text });
    }
    for allowed in &report.allowed {
        let (finding, text) = (&allowed.finding, format!("allowed: {}", allowed.reason));
        cases.push(Case {
            class: finding.location.file.clone(),
            name: finding.title(),
            location: Some(&finding.location),
            element: "skipped",
            text,
        });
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
    attributes.extend(
        case.location.iter().flat_map(|it| [("file", printable(&it.file)), ("line", it.line.to_string().into())]),
    );
    let lines: Vec<_> = case.text.lines().map(printable).collect();
    let message = lines.first().filter(|_| case.element != "system-out").map(|first| ("message", &**first));
    let element =
        writer.create_element("testcase").with_attributes(attributes.iter().map(|(name, value)| (*name, &**value)));
    let body = |writer: &mut Writer<_>| {
        writer
            .create_element(case.element)
            .with_attributes(message)
            .write_text_content(BytesText::new(&lines.join("\n")))
            .map(drop)
    };
    element.write_inner_content(body).map(drop)
}
