//! All that a simulated run is given, which is enough to run it again.

use serde::{Deserialize, Serialize};

use super::value::Value;

/// The inputs of one run of a graph, and what its stand-ins answered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Script {
    /// The input of each turn, all on one thread.
    pub turns: Vec<Value>,
    /// The run's context.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<Value>,
    /// The graph declares no context, so an inert stand-in is given.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_any_context: bool,
    /// What the run's configuration has under `configurable`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<Value>,
    /// Set if only one node runs, on the state that the one turn gives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alone: Option<Alone>,
    /// In the order in which they were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Answer>,
}

/// A node that is called without the steps before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alone {
    /// Its name.
    pub node: String,
    /// It takes an argument of its own, as from a `Send`.
    pub is_sent: bool,
}

/// One thing that a stand-in gave.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Answer {
    /// The step, the task, and which of its questions this was.
    pub place: String,
    /// The node that asked, and then any inner node or tool, with `/` between them.
    pub site: String,
    /// What was asked for.
    pub kind: AnswerKind,
    /// What was given.
    pub value: Value,
}

/// What a stand-in can be asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AnswerKind {
    /// A model's reply: its `content`, and any `tool_calls`.
    Reply,
    /// A model's structured output.
    Structured,
    /// What a person answered to an interrupt, or typed.
    Person,
    /// A write or a route in the place of code that stopped.
    Invented,
}
