//! What a path through a node or a router takes to be true of the state.

use serde::{Deserialize, Serialize};

use crate::model::value::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Condition {
    pub key: String,
    pub test: Test,
    pub holds: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Test {
    Truthy,
    IsSet,
    Equals(Value),
    /// The value, its length or a part of it has not got to a bound, which may be another channel.
    Below {
        code: String,
        bound: Option<String>,
    },
}

impl PartialEq for Test {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Test::Equals(ours), Test::Equals(theirs)) => ours == theirs,
            // On another path the bound may be a default.
            (Test::Below { code: ours, .. }, Test::Below { code: theirs, .. }) => ours == theirs,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Condition {
    pub fn that(key: &str, test: Test) -> Self {
        Self { key: key.into(), test, holds: true }
    }

    pub fn denied(&self) -> Self {
        Self { holds: !self.holds, ..self.clone() }
    }

    pub fn are_compatible(ours: &[Self], theirs: &[Self]) -> bool {
        ours.iter().all(|one| theirs.iter().all(|other| !one.excludes(other)))
    }

    /// Whether the two cannot both be true of one state.
    pub fn excludes(&self, other: &Condition) -> bool {
        match (&self.test, &other.test) {
            _ if self.key != other.key => false,
            (ours, theirs) if ours == theirs => self.holds != other.holds,
            (Test::Equals(_), Test::Equals(_)) => self.holds && other.holds,
            (Test::Equals(value), Test::Truthy) => self.holds && value.is_blank() == other.holds,
            (Test::Truthy, Test::Equals(_)) => other.excludes(self),
            _ => false,
        }
    }
}
