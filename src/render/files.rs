//! A report as a folder of files.

use std::fs;
use std::path::Path;

use super::format::Format;
use crate::model::report::Report;
use crate::project::replace::{WriteError, replace_own};

/// Each file's extension, and what stands near the top of one that we wrote.
const FILES: [(Format, &str, &str); 5] = [
    (Format::Json, "json", r#""tool": "reducer-lab""#),
    (Format::Junit, "junit.xml", r#"<testsuites name="reducer-lab""#),
    (Format::Sarif, "sarif", r#""id": "reducer-lab/"#),
    (Format::Markdown, "md", super::markdown::MARK),
    (Format::Html, "html", r#"<meta name="generator" content="reducer-lab">"#),
];

impl Report {
    /// Writes `name` as JSON, JUnit XML, SARIF, Markdown and HTML into `folder`, which is created if need be.
    pub fn write_files(&self, folder: impl AsRef<Path>, name: &str) -> Result<(), WriteError> {
        let folder = folder.as_ref();
        fs::create_dir_all(folder).map_err(|source| WriteError { path: folder.into(), source })?;
        replace_own(
            &FILES.map(|(format, extension, mark)| {
                (folder.join(format!("{name}.{extension}")), self.render(format), mark)
            }),
        )
    }
}
