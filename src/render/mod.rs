//! The formats of a report. Each file here only renders.

mod files;
mod fuzz_text;
mod github;
mod html;
mod json;
mod junit;
mod markdown;
mod problems;
mod sarif;
pub mod style;
mod text;
mod timeline;
pub mod words;

pub use files::WriteError;
#[cfg(feature = "cli")]
pub(crate) use {files::replace_own, json::to_json};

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
