//! What LangChain's messages look like as values.

use crate::model::value::Value;

/// The start of the class of every message, in any language.
pub(crate) const MESSAGE_PREFIX: &str = "langchain_core.messages";

/// A removal with this id clears the list.
pub const REMOVE_ALL_MESSAGES: &str = "__remove_all__";

pub(crate) fn is_message(value: &Value) -> bool {
    matches!(value, Value::Object(class, _) if class.starts_with(MESSAGE_PREFIX))
}
