//! The inputs of one case, and what can come of running them.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use crate::value::Value;

/// The inputs of one case. The state is given by the writes that lead to it, so it is always reachable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scenario {
    /// The channel's first value.
    pub start: Value,
    /// The writes that turn `start` into the state `s`. One that raises is passed over.
    pub history: Vec<Value>,
    /// The updates `a`, `b` and `c`, as many as the claim needs.
    pub updates: Vec<Value>,
}

impl Scenario {
    pub(crate) fn values(&self) -> impl Iterator<Item = &Value> {
        std::iter::once(&self.start).chain(self.writes())
    }

    pub(crate) fn writes(&self) -> impl Iterator<Item = &Value> {
        self.history.iter().chain(&self.updates)
    }

    pub(crate) fn size(&self) -> usize {
        self.values().map(Value::size).sum()
    }

    pub(crate) fn with_updates(&self, updates: Vec<Value>) -> Self {
        Self { start: self.start.clone(), history: self.history.clone(), updates }
    }
}

/// What evaluating an expression gave.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It returned this value.
    Returned(Value),
    /// It did not return.
    Failed(Failure),
}

/// Why a call did not return.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// Whether it was meant, and how bad it is.
    pub kind: FailureKind,
    /// The exception's class, or a word such as `panic`.
    pub class: String,
    /// The exception's text.
    pub message: String,
    /// The innermost line of the user's code that was running.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
}

/// The ways of not returning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FailureKind {
    /// The reducer turned the input down on purpose.
    Refusal,
    /// It raised or panicked by accident.
    Crash,
    /// It hung, ran out of memory or ended its process.
    Fatal,
    /// The guard stopped an effect.
    Blocked,
    /// It needs something that could not be loaded.
    Unloaded,
}

/// A line of a source file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// The path. In a report it is relative to the repository, when it lies inside.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
}

impl Outcome {
    /// The value, if it returned.
    pub fn value(&self) -> Option<&Value> {
        match self {
            Outcome::Returned(value) => Some(value),
            Outcome::Failed(_) => None,
        }
    }

    /// The failure, if it did not return.
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Outcome::Returned(_) => None,
            Outcome::Failed(failure) => Some(failure),
        }
    }

    pub(crate) fn failed_as(&self, kind: FailureKind) -> bool {
        self.failure().is_some_and(|failure| failure.kind == kind)
    }
}

impl Failure {
    pub(crate) fn new(kind: FailureKind, class: &str, message: impl Into<String>) -> Self {
        Self { kind, class: class.into(), message: message.into(), location: None }
    }
}

impl Display for Failure {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match (self.kind, self.message.lines().next()) {
            (FailureKind::Fatal, Some(message)) => out.write_str(message),
            (_, Some(message)) => write!(out, "raises {}: {message}", self.class),
            (_, None) => write!(out, "raises {}", self.class),
        }
    }
}

impl Display for Outcome {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Outcome::Returned(value) => out.write_str(&value.brief()),
            Outcome::Failed(failure) => failure.fmt(out),
        }
    }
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
