//! Sketches: values as source code shows them, with holes where it does not.

use crate::model::value::Value;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Hole<'a> {
    /// Each task may have another value here.
    Unknown,
    /// Something from the channel of this name, so the same for all tasks.
    Shared(&'a str),
}

impl<'a> Hole<'a> {
    pub fn of(value: &'a Value) -> Option<Self> {
        let Value::Constant(name) = value else { return None };
        if name == "?" { Some(Hole::Unknown) } else { name.strip_prefix('=').map(Hole::Shared) }
    }
}

/// No constant of a program has such a name.
impl From<Hole<'_>> for Value {
    fn from(hole: Hole<'_>) -> Self {
        Value::Constant(match hole {
            Hole::Unknown => "?".into(),
            Hole::Shared(key) => format!("={key}").into(),
        })
    }
}
