//! What `list` and `replay` answer, as text and as JSON.

use std::fmt::{self, Display, Formatter};

use serde_json::json;

use super::json::to_json;
use super::style::{BOLD, DIM, GREEN, PLAIN, Pen, RED, YELLOW};
use crate::model::answers::{Listing, Replay, Replayed};
use crate::model::reducer_report::ReducerReport;
use crate::model::report::FORMAT_VERSION;

/// An answer that is no report, and so has only two formats. `{:#}` adds colour to the text.
pub(crate) trait Answer: Display {
    fn json(&self) -> String;
}

pub(crate) struct Replays<'a>(pub &'a [Replay]);

impl Answer for Listing {
    fn json(&self) -> String {
        let entry = |it: &ReducerReport| {
            json!({
                "name": it.name,
                "file": it.location.file,
                "line": it.location.line,
                "origin": it.origin,
                "target": it.target,
                "batch": it.batch,
                "fields": it.fields,
            })
        };
        to_json(&json!({
            "version": FORMAT_VERSION,
            "reducers": self.reducers.iter().chain(&self.builtins).map(entry).collect::<Vec<_>>(),
            "not_installed": self.not_installed,
            "not_analysed": self.not_analysed,
        }))
    }
}

impl Display for Listing {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let pen = &mut Pen::new(out);
        for reducer in &self.reducers {
            let batch = if reducer.batch { ", batch" } else { "" };
            pen.line(0, &[(BOLD, &reducer.name), (DIM, &format!("  {}{batch}", reducer.provenance()))])?;
            let fields = reducer.fields.iter().map(|it| (it.qualified_name(), it.location.to_string()));
            pen.table(2, &fields.collect::<Vec<_>>())?;
        }
        for finding in &self.not_installed {
            let place = format!("  {}", finding.location);
            pen.line(0, &[(RED, &"not installed  "), (PLAIN, &finding.message), (DIM, &place)])?;
        }
        for gap in &self.not_analysed {
            pen.line(0, &[(DIM, &gap.sentence())])?;
        }
        if self.reducers.is_empty() && self.not_installed.is_empty() {
            pen.line(0, &[(PLAIN, &"No state field with a reducer was found.")])?;
        }
        let names: Vec<&str> = self.builtins.iter().map(|it| it.name.as_str()).collect();
        if names.is_empty() { Ok(()) } else { pen.paragraph(0, DIM, &format!("Built in: {}", names.join(", "))) }
    }
}

impl Answer for Replays<'_> {
    fn json(&self) -> String {
        let entry = |it: &Replay| {
            let mut entry = json!({ "subject": it.subject, "name": it.name, "outcome": it.result.to_string() });
            let severity = it.severity.map(|severity| severity.to_string()).unwrap_or_default();
            for (key, text) in [("id", it.id.as_str()), ("severity", &severity), ("detail", it.result.detail())] {
                if !text.is_empty() {
                    entry[key] = text.into();
                }
            }
            entry
        };
        to_json(&json!({ "version": FORMAT_VERSION, "replayed": self.0.iter().map(entry).collect::<Vec<_>>() }))
    }
}

impl Display for Replays<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let pen = &mut Pen::new(out);
        for Replay { subject, name, severity, result, .. } in self.0 {
            let (style, word) = match (result, severity) {
                (Replayed::Fixed, _) => (GREEN, "fixed"),
                (Replayed::StillFails(_), Some(_)) => (RED, "still fails"),
                (Replayed::StillFails(_), None) => (PLAIN, "unchanged"),
                (Replayed::NotRunnable(_), _) => (YELLOW, "not runnable"),
            };
            let detail = if result.detail().is_empty() { String::new() } else { format!(": {}", result.detail()) };
            pen.line(0, &[(style, &format!("{word:14}")), (BOLD, subject), (PLAIN, &format!(" {name}{detail}"))])?;
        }
        let fixed = self.0.iter().filter(|it| it.result == Replayed::Fixed).count();
        pen.line(0, &[(BOLD, &format!("{fixed} of {} witnesses fixed", self.0.len()))])
    }
}
