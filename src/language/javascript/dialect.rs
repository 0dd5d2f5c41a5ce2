//! What a JavaScript exception means.

use std::collections::HashSet;

use crate::language::host::{Dialect, Raised};
use crate::model::span::Location;
use crate::project::Workspace;

/// What the engine itself throws. Any other class was thrown by someone who meant it.
const ACCIDENTS: [&str; 2] = ["TypeError", "RangeError"];

pub(super) struct NodeDialect<'a> {
    pub workspace: &'a Workspace,
    /// The outside names that the reducer and its helpers read.
    pub reads: HashSet<String>,
}

impl Dialect for NodeDialect<'_> {
    const HOW_TO_START: &'static str = "TypeScript and JavaScript reducers need Node 20 or later on PATH.";
    const COMPARES_BY_IDENTITY: bool = true;

    fn explain(&self, raised: &Raised) -> (String, String) {
        let place = raised.location.clone().map_or("loading it".into(), |it| self.shown(it).to_string());
        let message =
            raised.message.lines().next().unwrap_or_default().split(" imported from").next().unwrap_or_default();
        let remedy = if raised.class.contains("MODULE_NOT_FOUND") {
            "Install the project's packages."
        } else if raised.class == "SyntaxError" {
            "Correct the syntax."
        } else {
            "Keep what the reducer needs free of keys, services and run-time arguments."
        };
        (format!("{place} throws {}: {message}", raised.class), remedy.into())
    }

    fn is_deliberate(&self, raised: &Raised) -> bool {
        raised.explicit || !ACCIDENTS.contains(&raised.class.as_str())
    }

    fn lacks_a_piece(&self, raised: &Raised) -> bool {
        // A module only has the statements that were seen to be needed.
        !raised.explicit && (raised.class == "ReferenceError" || raised.class.contains("MODULE_NOT_FOUND"))
    }

    fn reads(&self, name: &str) -> bool {
        self.reads.contains(name)
    }

    fn shown(&self, location: Location) -> Location {
        self.workspace.location(location.file.as_ref(), location.line)
    }
}
