//! The languages that reducers are written in, and the words in which they differ.

use serde::{Deserialize, Serialize};

/// The language of the code that a finding is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Language {
    /// Python.
    #[default]
    Python,
    /// JavaScript or TypeScript.
    JavaScript,
    /// Rust.
    Rust,
}

impl Language {
    pub(crate) fn none(self) -> &'static str {
        if self == Language::JavaScript { "null" } else { "None" }
    }

    pub(crate) fn boolean(self, flag: bool) -> &'static str {
        match (self, flag) {
            (Language::JavaScript | Language::Rust, true) => "true",
            (Language::JavaScript | Language::Rust, false) => "false",
            (_, true) => "True",
            (_, false) => "False",
        }
    }

    pub(crate) fn raises(self) -> &'static str {
        match self {
            Language::Python => "raises",
            Language::JavaScript => "throws",
            Language::Rust => "fails",
        }
    }
}
