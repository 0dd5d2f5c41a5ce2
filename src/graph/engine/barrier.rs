//! Folds a step's writes into its channels.

use smallvec::SmallVec;

use crate::model::outcome::Failure;
use crate::model::value::Value;
use crate::reducer::native::{Datum, Folder};

/// Each channel's value. `None` is unset, which is not Python's `None`.
pub(crate) type Values = SmallVec<[Option<Datum>; 4]>;

#[derive(Clone)]
pub(crate) struct Channel {
    pub name: String,
    /// Without one, the channel takes one write per step.
    pub reducer: Option<std::sync::Arc<dyn Folder>>,
    pub start: Option<Datum>,
    pub is_input: bool,
    pub is_output: bool,
}

#[derive(Clone)]
pub(crate) struct PendingWrite {
    pub channel: usize,
    pub value: Datum,
    /// It is wrapped in `Overwrite`.
    pub overwrites: bool,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum BarrierError {
    #[error(
        "InvalidUpdateError: At key '{0}': Can receive only one value per step. Use an Annotated key to handle multiple values."
    )]
    Conflict(String),
    #[error("InvalidUpdateError: Can receive only one Overwrite value per super-step.")]
    SecondOverwrite,
    #[error("the reducer of `{0}` {1}")]
    Reducer(String, Box<Failure>),
}

impl Channel {
    pub fn is_aliased(&self) -> bool {
        self.reducer.as_ref().is_some_and(|reducer| reducer.is_aliased())
    }
}

impl PendingWrite {
    /// What a channel holds when it takes this write without a reducer. LangGraph does not unwrap it.
    fn stored(&self) -> Datum {
        if self.overwrites { Datum::new(Value::Constant("Overwrite".into())) } else { self.value.clone() }
    }
}

/// Applies `writes`, which are in task order. Channels take their turn in the order they were first written.
pub(crate) fn commit<'w>(
    channels: &[Channel],
    values: &mut Values,
    writes: impl Iterator<Item = &'w PendingWrite> + Clone,
) -> Result<(), BarrierError> {
    let mut done: SmallVec<[usize; 8]> = SmallVec::new();
    for channel in writes.clone().map(|write| write.channel) {
        if done.len() == channels.len() {
            break;
        }
        if !done.contains(&channel) {
            done.push(channel);
            let own = writes.clone().filter(|write| write.channel == channel);
            values[channel] = commit_channel(&channels[channel], values[channel].as_ref(), own)?;
        }
    }
    Ok(())
}

pub(crate) fn commit_channel<'w>(
    channel: &Channel,
    current: Option<&Datum>,
    mut writes: impl Iterator<Item = &'w PendingWrite>,
) -> Result<Option<Datum>, BarrierError> {
    let Some(reducer) = &channel.reducer else {
        return match (writes.next(), writes.next()) {
            (_, Some(_)) => Err(BarrierError::Conflict(channel.name.clone())),
            (only, None) => Ok(only.map(PendingWrite::stored).or(current.cloned())),
        };
    };
    let Some(state) = current.cloned().or_else(|| writes.next().map(PendingWrite::stored)) else { return Ok(None) };
    let mut earlier: SmallVec<[&Datum; 16]> = SmallVec::new();
    let mut overwrite = None;
    for write in writes.by_ref() {
        if write.overwrites {
            overwrite = Some(write);
            break;
        }
        earlier.push(&write.value);
    }
    // Writes before an Overwrite are reduced for nothing and may still raise, except in a batch channel.
    let is_skipped = earlier.is_empty() || (reducer.is_batch() && overwrite.is_some());
    let folded = if is_skipped { Ok(state) } else { reducer.fold(&state, &earlier) };
    let folded = folded.map_err(|failure| BarrierError::Reducer(channel.name.clone(), Box::new(failure)))?;
    if writes.any(|write| write.overwrites) {
        return Err(BarrierError::SecondOverwrite);
    }
    Ok(Some(overwrite.map_or(folded, |write| write.value.clone())))
}
