//! Places in source files.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

/// A line of a source file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// The path. In a report it is relative to the repository, when it lies inside.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
}

/// A place where a node plays its part in a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Span {
    /// The node's name.
    pub node: String,
    /// The line.
    #[serde(flatten)]
    pub location: Location,
}

impl Display for Location {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

impl From<&std::panic::Location<'_>> for Location {
    fn from(location: &std::panic::Location<'_>) -> Self {
        Self { file: location.file().into(), line: location.line() }
    }
}
