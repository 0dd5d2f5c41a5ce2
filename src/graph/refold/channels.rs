//! What refolding needs from a run.

use crate::model::outcome::Outcome;

/// A run's channels, as they stood at the start of each step.
pub(crate) trait Channels {
    type Error;

    /// The number of items in the channel, if it holds a list.
    fn length(&self, step: usize, key: &str) -> Option<usize>;

    /// Folds each sequence of writes into the channel, starting afresh each time. `None` means that the first
    /// leaves it unset.
    fn fold(&self, step: usize, key: &str, sequences: &[Vec<Operand>]) -> Result<Option<Folds>, Self::Error>;
}

#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Operand {
    /// What the channel holds.
    Held,
    /// All that the task at this position wrote to the channel.
    Task(usize),
}

pub(crate) struct Folds {
    pub first: Outcome,
    /// One for each further sequence. They may stop once several have differed.
    pub others: Vec<Folded>,
    /// The reducer changed its arguments.
    pub is_in_place: bool,
}

/// Most results are like the first, and are then not spelt out.
pub(crate) enum Folded {
    Same,
    /// A list of the very same items.
    Shuffled,
    Other(Outcome),
}
