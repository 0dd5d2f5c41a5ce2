//! Why a command could not run.

use std::io;
use std::path::Path;

use crate::suggestion::suggestion;

/// One message for the user, naming the cause. It ends the run with exit code 2.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Error(pub String);

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn io(action: &str, path: &Path, error: &io::Error) -> Self {
        Self(format!("cannot {action} {}: {error}", path.display()))
    }
}

/// Reads a text file that the user wrote.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    const MAX_BYTES: u64 = 256 << 20;
    if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
        return Err(Error(format!("{} is larger than the limit of 256 MiB", path.display())));
    }
    let text = std::fs::read_to_string(path).map_err(|error| Error::io("read", path, &error))?;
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
