//! What LangChain's messages and LangGraph's markers look like as values.

use super::shape::Shape;
use super::value::Value;

/// The start of the class of every message, in any language.
pub(crate) const MESSAGE_PREFIX: &str = "langchain_core.messages";

/// A removal with this id clears the list.
pub const REMOVE_ALL_MESSAGES: &str = "__remove_all__";

pub(crate) fn message(class: &str, fields: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    Value::Object(format!("{MESSAGE_PREFIX}:{class}").into(), Box::new(Value::record(fields)))
}

pub(crate) fn holds_messages(shape: &Shape) -> bool {
    let is_message = |it: &&Shape| matches!(it, Shape::Object(class, _) if class.starts_with(MESSAGE_PREFIX));
    shape
        .alternatives()
        .iter()
        .any(|it| matches!(it, Shape::Seq(_, item) if item.alternatives().iter().any(is_message)))
}

pub(crate) fn is_message(value: &Value) -> bool {
    matches!(value, Value::Object(class, _) if class.starts_with(MESSAGE_PREFIX))
}

pub(crate) fn is_removal(value: &Value) -> bool {
    matches!(value, Value::Object(class, _) if class.strip_prefix(MESSAGE_PREFIX) == Some(":RemoveMessage"))
}

/// Also as the dict that providers take.
pub(crate) fn is_any_message(value: &Value) -> bool {
    is_message(value) || (value.get("role").is_some() && value.get("content").is_some())
}

pub(crate) fn is_instruction(value: &Value) -> bool {
    matches!(value, Value::Object(class, _) if class.strip_prefix(MESSAGE_PREFIX) == Some(":SystemMessage"))
        || value.get("role").and_then(Value::as_str) == Some("system")
}

/// In either of the spellings that people write.
pub(crate) fn is_overwrite(value: &Value) -> bool {
    match value {
        Value::Object(class, _) => class == "langgraph.types:Overwrite",
        Value::Map(entries) => matches!(&entries[..], [(key, _)] if key.as_str() == Some("__overwrite__")),
        _ => false,
    }
}

/// `value`, with each message's id exchanged for what `replace` gives for it, if anything.
pub(crate) fn with_message_ids(value: &Value, replace: impl Fn(&Value) -> Option<Value>) -> Value {
    value.rewritten(&mut |mut part| {
        if is_message(&part)
            && let Value::Object(_, body) = &mut part
            && let Value::Map(fields) = &mut **body
            && let Some((_, id)) = fields.iter_mut().find(|(name, _)| name.as_str() == Some("id"))
            && let Some(replacement) = replace(id)
        {
            *id = replacement;
        }
        part
    })
}

/// A reducer gives a message that has no id a new one each time, which is no difference that matters.
pub(crate) fn without_message_ids(value: &Value) -> Value {
    value.rewritten(&mut |part| match part {
        Value::Object(class, body) if class.starts_with(MESSAGE_PREFIX) => {
            let fields = body.entries().unwrap_or_default().iter().filter(|(name, _)| name.as_str() != Some("id"));
            Value::Object(class, Box::new(Value::Map(fields.cloned().collect())))
        }
        other => other,
    })
}
