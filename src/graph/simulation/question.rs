//! What a running graph asks of its stand-ins.

use serde::Deserialize;

use super::brief::Hints;
use crate::model::script::AnswerKind;
use crate::model::value::Value;

#[derive(Deserialize)]
pub(crate) struct Question {
    /// The same for the same question, in whatever order tasks run.
    pub place: String,
    /// The same for all questions of one node or tool.
    pub site: String,
    pub hints: Hints,
    pub topic: Topic,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Topic {
    Reply(ReplyTerms),
    Structured {
        schema: serde_json::Value,
    },
    /// The answer to an interrupt.
    Resume {},
    /// A line from the terminal.
    Typed {},
    /// What a node that stopped might have returned.
    Write {
        node: String,
    },
    /// Where the router after a node might have led, had it not stopped.
    Route {
        node: String,
    },
    /// The same, for a router that lists its routes.
    Choice {
        count: usize,
    },
}

#[derive(Deserialize)]
pub(crate) struct ReplyTerms {
    pub tools: Vec<Tool>,
    pub must_call: bool,
    pub may_call_several: bool,
    /// What the text must be, as JSON.
    pub schema: Option<serde_json::Value>,
}

#[derive(Deserialize)]
pub(crate) struct Tool {
    pub name: String,
    pub schema: serde_json::Value,
    /// It is the user's, and not a library's.
    pub is_own: bool,
}

impl Topic {
    /// Whether a model could still give a stored `answer`. The code may since have taken away a tool, or parallel calls.
    pub fn admits(&self, answer: &Value) -> bool {
        let Topic::Reply(terms) = self else { return true };
        let calls = answer.get("tool_calls").and_then(Value::items).unwrap_or_default();
        let is_offered =
            |call: &Value| terms.tools.iter().any(|tool| call.get("name").and_then(Value::as_str) == Some(&tool.name));
        calls.iter().all(is_offered) && (calls.len() < 2 || terms.may_call_several)
    }

    pub fn kind(&self) -> AnswerKind {
        match self {
            Topic::Reply(_) => AnswerKind::Reply,
            Topic::Structured { .. } => AnswerKind::Structured,
            Topic::Resume {} | Topic::Typed {} => AnswerKind::Person,
            Topic::Write { .. } | Topic::Route { .. } | Topic::Choice { .. } => AnswerKind::Invented,
        }
    }
}
