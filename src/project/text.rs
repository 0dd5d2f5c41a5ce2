//! Reads the user's files, and refuses those that are too large.

use std::path::Path;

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

/// A stray byte in a comment must not hide a reducer, so source is read leniently.
pub(crate) fn read_source(path: &Path) -> Result<String, String> {
    read_bytes(path, Limit::Source).map(|bytes| String::from_utf8_lossy(&bytes).into())
}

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
    let hint = quoted.next().filter(|_| message.starts_with("unknown")).map(|name| suggestion(name, quoted));
    Error(format!("{}:{line}: {message}.{}", path.display(), hint.unwrap_or_default()))
}

pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}
