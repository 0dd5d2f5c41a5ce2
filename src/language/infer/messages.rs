//! Realistic LangChain messages, whose declared types allow far more than ever reaches a state.

use super::shapes::rare;
use crate::model::messages::MESSAGE_PREFIX;
use crate::model::shape::{Field, Shape};
use crate::model::value::Value;

/// The message class called `name`.
pub(crate) fn message(name: &str) -> Shape {
    let fields = match name {
        "BaseMessage" => return any_message(),
        "RemoveMessage" => vec![required("id", Shape::Str)],
        "AIMessage" => usual_fields_and(Some(tool_calls())),
        "ToolMessage" => usual_fields_and(Some(required("tool_call_id", Shape::Str))),
        "HumanMessage" | "SystemMessage" | "AIMessageChunk" => usual_fields_and(None),
        // These seldom reach a state, and would crowd out the ones that do.
        _ => return Shape::NEVER,
    };
    let message = Shape::Object(format!("{MESSAGE_PREFIX}:{name}").into(), Box::new(Shape::Record(fields)));
    if name == "AIMessageChunk" { rare(message) } else { message }
}

fn usual_fields_and(own: Option<Field>) -> Vec<Field> {
    let mut fields = vec![required("content", Shape::Str)];
    if let Some(own) = own {
        fields.push(own);
    }
    fields.extend([
        optional("name", rare(Shape::Str)),
        optional("additional_kwargs", rare(Shape::open_map())),
        required("id", Shape::union([Shape::Str, rare(Shape::NONE)])),
    ]);
    fields
}

fn tool_calls() -> Field {
    let call = vec![required("name", Shape::Str), required("args", Shape::open_map()), required("id", Shape::Str)];
    optional("tool_calls", Shape::list(Shape::Record(call)))
}

fn required(name: &str, shape: Shape) -> Field {
    Field::new(name, shape, true)
}

fn optional(name: &str, shape: Shape) -> Field {
    Field::new(name, shape, false)
}

pub(crate) fn any_message() -> Shape {
    Shape::union(["HumanMessage", "AIMessage", "ToolMessage", "SystemMessage"].map(message))
}

pub(crate) fn removal() -> Shape {
    message("RemoveMessage")
}

/// What LangChain accepts under `key` in a message that is written as a dict, if it accepts only certain texts.
pub(super) fn speakers(key: &str) -> Vec<Value> {
    if ["type", "role"].contains(&key) { vec!["human".into(), "ai".into()] } else { Vec::new() }
}
