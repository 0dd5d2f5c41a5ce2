//! A long conversation with many tool calls, which shows whether a trim cuts between a call and its result.

use std::collections::BTreeSet;

use crate::graph::log::RunLog;
use crate::model::messages::message;
use crate::model::value::Value;

/// With the calls of each, this is longer than the windows that people keep.
const ROUNDS: usize = 13;
const CALLS: usize = 3;

/// `question` ends it. Any cut falls on a result either with `is_shifted` or without.
pub(super) fn long_history(question: &[Value], tool: &str, is_shifted: bool) -> Value {
    let mut messages = question.to_vec();
    for round in 0..ROUNDS {
        let count = CALLS - usize::from(is_shifted && round + 1 == ROUNDS);
        let ids = || (0..count).map(|call| Value::from(format!("{round}.{call}").as_str()));
        let call = |id| Value::record([("name", tool.into()), ("args", Value::Map(Vec::new())), ("id", id)]);
        messages.push(message("AIMessage", [("content", "".into()), ("tool_calls", Value::list(ids().map(call)))]));
        messages.extend(ids().map(|id| message("ToolMessage", [("content", "reply".into()), ("tool_call_id", id)])));
    }
    messages.push(message("AIMessage", [("content", "reply".into())]));
    Value::list(messages.into_iter().chain(question.iter().cloned()))
}

pub(super) fn keys_with_calls(log: &RunLog) -> BTreeSet<String> {
    let writes = log.tasks().into_iter().flat_map(|(.., task)| &task.behaviour.writes);
    let has_calls = |part: &Value| part.get("tool_calls").is_some_and(|calls| !calls.is_blank());
    writes.filter(|it| it.value.any(&has_calls)).map(|it| it.key.clone()).collect()
}
