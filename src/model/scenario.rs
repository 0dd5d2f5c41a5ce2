//! The inputs of one case.

use serde::{Deserialize, Serialize};

use crate::model::value::Value;

/// The inputs of one case. The state is given by the writes that lead to it, so it is always reachable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scenario {
    /// The channel's first value.
    pub start: Value,
    /// The writes that turn `start` into the state `s`. One that raises is passed over.
    pub history: Vec<Value>,
    /// The updates `a`, `b` and `c`, as many as the claim needs. A batch may have more.
    pub updates: Vec<Value>,
}

impl Scenario {
    pub(crate) fn values(&self) -> impl Iterator<Item = &Value> {
        std::iter::once(&self.start).chain(self.writes())
    }

    pub(crate) fn writes(&self) -> impl Iterator<Item = &Value> {
        self.history.iter().chain(&self.updates)
    }

    pub(crate) fn size(&self) -> usize {
        self.values().map(Value::size).sum()
    }

    pub(crate) fn with_updates(&self, updates: Vec<Value>) -> Self {
        Self { start: self.start.clone(), history: self.history.clone(), updates }
    }
}
