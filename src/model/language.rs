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
    /// Rust, whose values are shown as Python's are.
    Rust,
}

impl Language {
    pub(crate) fn none(self) -> &'static str {
        if self == Language::JavaScript { "null" } else { "None" }
    }

    pub(crate) fn boolean(self, flag: bool) -> &'static str {
        match (self, flag) {
            (Language::JavaScript, true) => "true",
            (Language::JavaScript, false) => "false",
            (_, true) => "True",
            (_, false) => "False",
        }
    }

    pub(crate) fn raises(self) -> &'static str {
        if self == Language::JavaScript { "throws" } else { "raises" }
    }
}
