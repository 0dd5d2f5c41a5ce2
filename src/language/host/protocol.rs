//! What workers are asked and what they answer, one line of JSON each.

use serde::{Deserialize, Serialize};

use super::table::{Comparison, Table};
use crate::model::scenario::Scenario;
use crate::model::span::Location;
use crate::model::value::Value;
use crate::reducer::generate::Round;

#[derive(Serialize)]
pub(super) struct Request<'a, A> {
    pub call: &'a str,
    #[serde(flatten)]
    pub arguments: A,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Reply<T> {
    Ok(T),
    Error(Box<Raised>),
}

/// The facts about an exception. What they mean is for a [`Dialect`](super::Dialect) to say.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Raised {
    pub kind: RaisedKind,
    pub class: String,
    pub message: String,
    /// The innermost line of the user's code.
    pub location: Option<Location>,
    /// The library modules that were running below that line.
    pub through: Vec<String>,
    /// Whether it came from a `raise`, `assert` or `throw` statement.
    pub explicit: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum RaisedKind {
    Raise,
    Invariant,
    Hang,
    Memory,
    Exit,
    Blocked,
    Unloaded,
}

/// Its reply is null when the pool changed.
#[derive(Serialize)]
pub(super) struct Screen<'a> {
    pub round: &'a Round,
    pub tables: Vec<Table>,
    /// The expression that applies one write of a history.
    pub step: String,
    /// The formulas copy their operands, except for watched ones, whose operands the worker copies and compares.
    pub on_copies: bool,
    pub shows_states: bool,
    pub patience: f64,
    /// After this long, the cases that remain are left out.
    pub seconds: f64,
}

#[derive(Deserialize)]
pub(super) struct ScreenReply {
    pub states: Vec<Value>,
    pub tasks: Vec<TaskReply>,
    pub unreached: Vec<Location>,
}

#[derive(Deserialize)]
pub(super) struct TaskReply {
    pub task: Comparison,
    /// One letter for each case.
    pub statuses: String,
    pub raised: Vec<(usize, String)>,
    pub novel: Vec<usize>,
    pub collected: Vec<(usize, Value)>,
}

#[derive(Serialize)]
pub(super) struct ProbeRequest<'a> {
    pub scenario: &'a Scenario,
    pub expressions: Vec<String>,
    pub mode: &'static str,
    /// The expression that applies one write of a history.
    pub step: String,
    pub patience: f64,
}

#[derive(Deserialize)]
pub(super) struct ProbeReply {
    pub state: Value,
    pub outcomes: Vec<Reply<Value>>,
    pub equal: bool,
    pub operands: Vec<(Value, Value)>,
    pub effects: Vec<RawEffect>,
    #[serde(default)]
    pub variables: Vec<ChangedVariable>,
}

#[derive(Deserialize)]
pub(crate) struct RawEffect {
    pub does: String,
    pub location: Option<Location>,
}

#[derive(Deserialize)]
pub(super) struct ChangedVariable {
    pub name: String,
    /// Making the same call again changed it no further.
    pub settles: bool,
}
