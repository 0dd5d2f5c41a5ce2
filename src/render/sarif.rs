//! SARIF 2.1.0, as GitHub code scanning wants it.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::json::to_json;
use crate::model::finding::Finding;
use crate::model::report::Report;
use crate::model::rule::Rule;
use crate::model::status::{Problem, Status};

const PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
/// GitHub refuses a run that has more.
const MAX_RESULTS: usize = 25_000;

pub(super) fn render(report: &Report) -> String {
    let rules: BTreeSet<Rule> = report.findings.iter().map(|finding| finding.rule).collect();
    let others = report.notices().into_iter().filter(|problem| !problem.is_finding);
    let notifications: Vec<Value> =
        others.map(|it| json!({"level": level(it.is_error()), "message": {"text": plain(&it.text)}})).collect();
    let category = if report.fuzz.is_some() { "fuzz" } else { "check" };
    to_json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "automationDetails": {"id": format!("reducer-lab/{category}/")},
            "invocations": [{"executionSuccessful": true, "exitCode": report.status() as u8, "toolExecutionNotifications": notifications}],
            "results": report.findings.iter().take(MAX_RESULTS).map(|finding| result(report, finding)).collect::<Vec<_>>(),
            "tool": {"driver": {"name": "reducer-lab", "version": env!("CARGO_PKG_VERSION"), "rules": rules.into_iter().map(rule).collect::<Vec<_>>()}},
        }],
    }))
}

fn level(is_error: bool) -> &'static str {
    if is_error { "error" } else { "warning" }
}

/// In a SARIF message, brackets make links and braces make placeholders.
fn plain(text: &str) -> String {
    text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]").replace('{', "{{").replace('}', "}}")
}

fn rule(rule: Rule) -> Value {
    let page = rule.page();
    json!({
        "id": rule,
        "shortDescription": {"text": page.when},
        "fullDescription": {"text": page.consequence},
        "help": {"text": plain(&format!("{} Not this: {}", page.fix, page.exempt))},
        "defaultConfiguration": {"level": page.severity},
    })
}

fn result(report: &Report, finding: &Finding) -> Value {
    let (file, line) = (&finding.location.file, finding.location.line);
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    let width = finding.source.first().map_or(0, |text| text.encode_utf16().count());
    json!({
        "ruleId": finding.rule,
        "level": level(report.status_of(&Problem::Finding(finding)) == Status::Failed),
        "message": {"text": plain(&finding.text())},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": format!("{scheme}{}", utf8_percent_encode(file, PATH))},
            "region": {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": width + 1},
        }}],
        // GitHub computes `primaryLocationLineHash` itself, and warns if it finds another.
        "partialFingerprints": {"reducerLab/v2": finding.id},
    })
}
