//! The requests about one reducer, which a worker of any language answers.

use serde::{Deserialize, Serialize};

use super::envelope::{Effect, Reply, Request, requests};
use crate::language::host::table::{Comparison, Table};
use crate::model::scenario::Scenario;
use crate::model::span::Location;
use crate::model::value::Value;
use crate::reducer::generate::Round;

requests! {
    Screen<'_> = "screen.screen" -> Option<ScreenReply>;
    Probe<'_> = "probe.probe" -> Option<ProbeReply>;
}

/// Loads what all later requests are about. Each language has its own kind of program.
#[derive(Serialize)]
pub(crate) struct Load<P> {
    pub program: P,
}

impl<P: Serialize> Request for Load<P> {
    const NAME: &'static str = "describe.load";
    type Reply = ();
}

/// Its reply is null when the pool changed.
#[derive(Serialize)]
pub(crate) struct Screen<'a> {
    pub round: &'a Round,
    pub tables: Vec<Table>,
    /// The expression that applies one write of a history.
    pub step: String,
    /// The formulas copy their operands, except for watched ones, whose operands the worker copies and compares.
    pub on_copies: bool,
    pub shows_states: bool,
    pub patience: f64,
    /// The time that the search has left. After it, the remaining cases are left out.
    pub seconds: f64,
}

#[derive(Deserialize)]
pub(crate) struct ScreenReply {
    pub states: Vec<Value>,
    pub compared: Vec<Compared>,
    pub unreached: Vec<Location>,
    pub has_read_data: bool,
}

#[derive(Deserialize)]
pub(crate) struct Compared {
    pub comparison: Comparison,
    /// One letter for each case.
    pub statuses: String,
    pub raised: Vec<(usize, String)>,
    pub novel: Vec<usize>,
    pub collected: Vec<(usize, Value)>,
}

/// Its reply is null when the scenario's values cannot be built.
#[derive(Serialize)]
pub(crate) struct Probe<'a> {
    pub scenario: &'a Scenario,
    pub expressions: Vec<String>,
    pub mode: crate::reducer::subject::Mode,
    /// The expression that applies one write of a history.
    pub step: String,
    pub patience: f64,
}

#[derive(Deserialize)]
pub(crate) struct ProbeReply {
    pub state: Value,
    pub outcomes: Vec<Reply<Value>>,
    pub equal: bool,
    pub operands: Vec<(Value, Value)>,
    pub effects: Vec<Effect>,
    #[serde(default)]
    pub variables: Vec<ChangedVariable>,
    pub has_read_data: bool,
}

#[derive(Deserialize)]
pub(crate) struct ChangedVariable {
    pub name: String,
    /// Making the same call again changed it no further.
    pub settles: bool,
}
