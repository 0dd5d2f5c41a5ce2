//! The state that a step's tasks share, and the ways in which one task's work can show to another.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::barrier::{Channel, Values};
use super::graph::Graph;
use super::semantics::Semantics;

pub(super) struct Snapshot<'a> {
    channels: &'a [Channel],
    /// As the step began.
    pub values: &'a Values,
    /// Present when tasks can change what their siblings see.
    live: Option<Box<Mutex<Values>>>,
}

impl<'a> Snapshot<'a> {
    pub fn new(graph: &'a Graph, values: &'a Values, semantics: Semantics) -> Self {
        let leaks = matches!(semantics, Semantics::RoutersSeeSiblings | Semantics::NodesReadLiveState)
            || graph.channels.iter().any(Channel::is_aliased);
        Self { channels: &graph.channels, values, live: leaks.then(|| Box::new(Mutex::new(values.clone()))) }
    }

    pub fn live(&self) -> Option<MutexGuard<'_, Values>> {
        self.live.as_ref().map(|live| live.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The values with what in-place reducers have done to them. With `siblings`, all that was written so far.
    pub fn seen(&self, siblings: bool) -> Values {
        self.leaked(siblings).unwrap_or_else(|| self.values.clone())
    }

    /// As [`Self::seen`], unless nothing can have changed.
    #[inline]
    pub fn leaked(&self, siblings: bool) -> Option<Values> {
        let live = self.live()?;
        let parts = self.channels.iter().zip(live.iter().zip(self.values));
        Some(
            parts
                .map(|(channel, (now, then))| if siblings || channel.is_aliased() { now } else { then })
                .cloned()
                .collect(),
        )
    }
}
