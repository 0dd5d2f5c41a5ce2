//! Realistic LangChain messages, whose declared types allow far more than ever reaches a state.

use crate::model::messages::MESSAGE_PREFIX;
use crate::model::shape::{Field, Shape};

/// The message class called `name`.
pub(crate) fn message(name: &str) -> Shape {
    let rare = |shape| Shape::Rare(Box::new(shape));
    let open_map = || Shape::Map(Box::new(Shape::Str), Box::new(Shape::Any));
    let required = |name, shape| Field::new(name, shape, true);
    let mut fields = vec![required("content", Shape::Str)];
    match name {
        "BaseMessage" => return any_message(),
        "RemoveMessage" => fields.clear(),
        "AIMessage" => {
            let call = [required("name", Shape::Str), required("args", open_map()), required("id", Shape::Str)];
            fields.push(Field::new("tool_calls", Shape::list(Shape::Record(call.into())), false));
        }
        "ToolMessage" => fields.push(required("tool_call_id", Shape::Str)),
        "HumanMessage" | "SystemMessage" | "AIMessageChunk" => {}
        // These seldom reach a state, and would crowd out the ones that do.
        _ => return Shape::NEVER,
    }
    if name == "RemoveMessage" {
        fields.push(required("id", Shape::Str));
    } else {
        fields.extend([
            Field::new("name", rare(Shape::Str), false),
            Field::new("additional_kwargs", rare(open_map()), false),
        ]);
        fields.push(required("id", Shape::union([Shape::Str, rare(Shape::NONE)])));
    }
    let message = Shape::Object(format!("{MESSAGE_PREFIX}:{name}").into(), Box::new(Shape::Record(fields)));
    if name == "AIMessageChunk" { rare(message) } else { message }
}

pub(crate) fn any_message() -> Shape {
    Shape::union(["HumanMessage", "AIMessage", "ToolMessage", "SystemMessage"].map(message))
}

pub(crate) fn removal() -> Shape {
    message("RemoveMessage")
}
