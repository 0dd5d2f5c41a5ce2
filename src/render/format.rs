//! The formats of a report.

use super::{github, html, json, junit, markdown, sarif};
use crate::model::report::Report;

/// A way to present a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Format {
    /// For a terminal
    Text,
    /// Everything, for programs and for `replay`
    Json,
    /// JUnit XML, for test dashboards
    Junit,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// For a pull request or a step summary
    Markdown,
    /// GitHub Actions annotations
    Github,
    /// One page that works offline
    Html,
}

impl Report {
    /// The report in `format`.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => self.to_string(),
            Format::Json => json::to_json(self),
            Format::Junit => junit::render(self),
            Format::Sarif => sarif::render(self),
            Format::Markdown => markdown::render(self),
            Format::Github => github::render(self),
            Format::Html => html::render(self),
        }
    }
}
