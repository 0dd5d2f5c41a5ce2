//! What comes of calling the user's code.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use super::language::Language;
use super::span::Location;
use super::value::Value;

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
    /// It needs something that could not be loaded. The class says what, and the message what to do about it.
    Unloaded,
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

    /// The value in brief, or what the call did.
    pub(crate) fn phrase(&self, language: Language) -> String {
        match self {
            Outcome::Returned(value) => value.brief_in(language),
            Outcome::Failed(failure) => failure.phrase(language),
        }
    }
}

impl Failure {
    pub(crate) fn new(kind: FailureKind, class: &str, message: impl Into<String>) -> Self {
        Self { kind, class: class.into(), message: message.into(), location: None }
    }

    /// What the call did, to follow the reducer's name.
    pub(crate) fn phrase(&self, language: Language) -> String {
        match (self.kind, self.message.lines().next()) {
            (FailureKind::Fatal, Some(message)) => message.into(),
            (FailureKind::Crash, Some(message)) if language == Language::Rust => format!("panics: {message}"),
            (FailureKind::Refusal, Some(message)) if language == Language::Rust => format!("returns Err: {message}"),
            (_, Some(message)) => format!("{} {}: {message}", language.raises(), self.class),
            (_, None) => format!("{} {}", language.raises(), self.class),
        }
    }
}

impl Display for Failure {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.phrase(Language::Python))
    }
}

impl Display for Outcome {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.phrase(Language::Python))
    }
}
