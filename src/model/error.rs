//! Why a command could not run.

use std::fmt::Display;
use std::io;
use std::path::Path;

/// One message for the user, naming the cause. It ends the run with exit code 2.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Error(pub String);

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn unfit_input(why: impl Display) -> Self {
        Self(format!("--input does not fit: {why}"))
    }

    pub fn io(action: &str, path: &Path, error: &io::Error) -> Self {
        Self(format!("cannot {action} {}: {error}", path.display()))
    }
}
