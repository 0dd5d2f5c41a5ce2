//! What a JavaScript exception means.

use crate::language::host::Dialect;
use crate::language::host::protocol::Raised;
use crate::model::language::Language;
use crate::project::Workspace;

/// What the engine itself throws. Any other class was thrown by someone who meant it.
const ACCIDENTS: [&str; 2] = ["TypeError", "RangeError"];
/// The codes for CommonJS and for ESM.
const MISSING_MODULE: [&str; 2] = ["MODULE_NOT_FOUND", "ERR_MODULE_NOT_FOUND"];

pub(super) struct NodeDialect<'a>(pub &'a Workspace);

impl Dialect for NodeDialect<'_> {
    fn language(&self) -> Language {
        Language::JavaScript
    }

    fn workspace(&self) -> &Workspace {
        self.0
    }

    fn how_to_start(&self) -> &'static str {
        "TypeScript and JavaScript reducers need Node 20 or later on PATH."
    }

    fn remedy(&self, raised: &Raised) -> Option<&'static str> {
        match raised.class.as_str() {
            class if MISSING_MODULE.contains(&class) => Some("Install the project's packages."),
            "SyntaxError" => Some("Correct the syntax."),
            _ => None,
        }
    }

    /// Node ends such a message with the worker's own path.
    fn gist(&self, raised: &Raised) -> String {
        raised.first_line().split(" imported from").next().unwrap_or_default().into()
    }

    fn is_deliberate(&self, raised: &Raised) -> bool {
        raised.explicit || !ACCIDENTS.contains(&raised.class.as_str())
    }

    fn lacks_a_piece(&self, raised: &Raised) -> bool {
        // A module only has the statements that were seen to be needed.
        !raised.explicit && (raised.class == "ReferenceError" || MISSING_MODULE.contains(&raised.class.as_str()))
    }
}
