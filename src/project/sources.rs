//! All reading of the user's files. Those that are too large are refused.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use elsa::sync::FrozenMap;

use crate::model::error::{Error, Result};
use crate::model::suggestion::suggestion;

/// How deep syntax may nest. Each link of a chain such as `a + b + c` is one level.
pub(crate) const MAX_NESTING: usize = 2_000;

pub(crate) fn too_deep() -> String {
    format!("it nests deeper than the limit of {MAX_NESTING} levels")
}

/// The most that a file may hold, in MiB.
#[derive(Clone, Copy)]
pub(crate) enum Limit {
    /// A configuration or a graph file.
    Settings = 1,
    Source = 8,
    /// A report, a baseline or an input.
    Data = 256,
}

/// The error is a phrase about the file.
fn read_bytes(path: &Path, limit: Limit) -> Result<Vec<u8>, String> {
    if path.metadata().is_ok_and(|file| file.len() > (limit as u64) << 20) {
        return Err(format!("it is larger than the limit of {} MiB", limit as u64));
    }
    std::fs::read(path).map_err(|error| error.to_string())
}

/// A file's text, or a phrase about why it cannot be read.
type Text = Result<Arc<str>, String>;

/// Source code. A file that is used is read once, so that its parser and its excerpts see the same text.
#[derive(Default)]
pub(crate) struct Sources(FrozenMap<PathBuf, Box<Text>>);

impl Sources {
    pub fn code(&self, path: &Path) -> Text {
        self.0.get(path).unwrap_or_else(|| self.0.insert(path.into(), Box::new(read_code(path)))).clone()
    }

    /// As [`Self::code`], unless the text does not pass `matters`. Most files do not, and those are not kept.
    pub fn code_if(&self, path: &Path, matters: impl Fn(&str) -> bool) -> Option<Text> {
        let text = self.0.get(path).cloned().unwrap_or_else(|| read_code(path));
        if text.as_ref().is_ok_and(|text| !matters(text)) {
            return None;
        }
        Some(self.0.insert(path.into(), Box::new(text)).clone())
    }
}

/// A stray byte in a comment must not hide a reducer, so source is read leniently.
fn read_code(path: &Path) -> Text {
    read_bytes(path, Limit::Source).map(|bytes| String::from_utf8_lossy(&bytes).into())
}

/// For settings and data, which are read strictly and afresh.
pub(crate) fn read_text(path: &Path, limit: Limit) -> Result<String> {
    let text = read_bytes(path, limit).and_then(|bytes| String::from_utf8(bytes).map_err(|_| "it is not UTF-8".into()));
    let text = text.map_err(|why| Error(format!("cannot read {}: {why}", path.display())))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

/// A TOML error with its line, and a suggestion where a name is misspelt.
pub(crate) fn in_toml(path: &Path, text: &str, error: &toml::de::Error) -> Error {
    let line = error.span().map_or(1, |span| line_at(text, span.start));
    let message = error.message().trim_end();
    let mut quoted = message.split('`').skip(1).step_by(2);
    // Serde gives the unknown name and the known ones only as text.
    let hint = match quoted.next() {
        Some(name) if message.starts_with("unknown") => suggestion(name, quoted),
        _ => String::new(),
    };
    Error(format!("{}:{line}: {message}.{hint}", path.display()))
}

pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}
