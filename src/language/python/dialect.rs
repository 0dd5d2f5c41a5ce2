//! What a Python exception means.

use crate::language::host::Dialect;
use crate::language::host::protocol::{Raised, RaisedKind};
use crate::model::language::Language;
use crate::project::Workspace;

/// Libraries whose job is to turn down a bad update.
const VALIDATORS: [&str; 6] =
    ["langchain_core.messages", "langgraph.graph", "langgraph.pregel._messages", "pydantic", "json", "uuid"];
/// How the built-in parsers turn down a string, which its type cannot rule out.
const PARSER_COMPLAINTS: [&str; 6] = [
    "invalid literal for",
    "could not convert string",
    "nvalid isoformat",
    "does not match format",
    "is not a valid",
    "nvalid ISO",
];

pub(super) struct PythonDialect<'a>(pub &'a Workspace);

impl Dialect for PythonDialect<'_> {
    fn language(&self) -> Language {
        Language::Python
    }

    fn workspace(&self) -> &Workspace {
        self.0
    }

    fn how_to_start(&self) -> &'static str {
        "Choose an interpreter with --python."
    }

    fn remedy(&self, raised: &Raised) -> Option<&'static str> {
        match raised.class.as_str() {
            "ModuleNotFoundError" | "ImportError" => {
                Some("Install that package, or pass --python with the project's interpreter.")
            }
            "SyntaxError" => Some("Pass --python with an interpreter as new as the project's."),
            _ => None,
        }
    }

    fn is_deliberate(&self, raised: &Raised) -> bool {
        let validates = |module: &String| VALIDATORS.iter().any(|it| module.starts_with(it));
        let is_misuse = raised.class == "TypeError" || raised.class == "AttributeError";
        (raised.explicit && raised.through.is_empty())
            || (raised.explicit && !is_misuse && raised.through.iter().any(validates))
            || ["ValidationError", "JSONDecodeError", "InvalidOperation"].contains(&raised.class.as_str())
            || (raised.class == "ValueError" && PARSER_COMPLAINTS.iter().any(|it| raised.raw_message().contains(it)))
    }

    fn lacks_a_piece(&self, raised: &Raised) -> bool {
        let is_missing = match raised.class.as_str() {
            "ModuleNotFoundError" | "ImportError" => true,
            // A module only has the statements that were seen to be needed.
            "AttributeError" => raised.raw_message().starts_with("module '") && raised.through.is_empty(),
            // Workers have almost no environment variables.
            "KeyError" => raised.through.last().is_some_and(|module| module == "os"),
            _ => false,
        };
        is_missing || raised.kind == RaisedKind::Unloaded
    }
}
