//! What a Python exception means.

use std::collections::HashSet;

use crate::language::host::{Dialect, Raised, RaisedKind};
use crate::model::span::Location;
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

pub(super) struct PythonDialect<'a> {
    pub workspace: &'a Workspace,
    /// The outside names that the reducer and its helpers read.
    pub reads: HashSet<String>,
}

impl Dialect for PythonDialect<'_> {
    const HOW_TO_START: &'static str = "Choose an interpreter with --python.";
    const COMPARES_BY_IDENTITY: bool = false;

    fn explain(&self, raised: &Raised) -> (String, String) {
        let place = raised.location.clone().map_or("loading it".into(), |it| self.shown(it).to_string());
        let what = match raised.kind {
            RaisedKind::Hang => "does not finish".into(),
            _ => format!("raises {}: {}", raised.class, raised.message.lines().next().unwrap_or_default()),
        };
        let remedy = match raised.class.as_str() {
            "ModuleNotFoundError" | "ImportError" => {
                "Install that package, or pass --python with the project's interpreter."
            }
            "SyntaxError" => "Pass --python with an interpreter as new as the project's.",
            _ => "Keep what the reducer needs free of keys, services and run-time arguments.",
        };
        (format!("{place} {}", what.trim_end_matches('.')), remedy.into())
    }

    fn is_deliberate(&self, raised: &Raised) -> bool {
        let validates = |module: &String| VALIDATORS.iter().any(|it| module.starts_with(it));
        let is_misuse = raised.class == "TypeError" || raised.class == "AttributeError";
        (raised.explicit && raised.through.is_empty())
            || (raised.explicit && !is_misuse && raised.through.iter().any(validates))
            || ["ValidationError", "JSONDecodeError", "InvalidOperation"].contains(&raised.class.as_str())
            || (raised.class == "ValueError" && PARSER_COMPLAINTS.iter().any(|it| raised.message.contains(it)))
    }

    fn lacks_a_piece(&self, raised: &Raised) -> bool {
        let is_missing = match raised.class.as_str() {
            "ModuleNotFoundError" | "ImportError" => true,
            // A module only has the statements that were seen to be needed.
            "AttributeError" => raised.message.starts_with("module '") && raised.through.is_empty(),
            // Workers have almost no environment variables.
            "KeyError" => raised.through.last().is_some_and(|module| module == "os"),
            _ => false,
        };
        is_missing || raised.kind == RaisedKind::Unloaded
    }

    fn reads(&self, name: &str) -> bool {
        self.reads.contains(name)
    }

    fn shown(&self, location: Location) -> Location {
        self.workspace.location(location.file.as_ref(), location.line)
    }
}
