//! What a node or a router can see and do.

use std::borrow::Cow;
use std::marker::PhantomData;

use super::barrier::{PendingWrite, Values};
use super::trace::{Halt, TaskRecord};
use crate::graph::topology::Topology;
use crate::reducer::native::{Data, Datum};

/// A channel whose state is an `S` and whose updates are `U`s. It belongs to the graph that made it.
pub struct Key<S, U = S>(pub(super) usize, pub(super) PhantomData<fn(U) -> S>);

/// One run of a node or of a router.
///
/// A node sees the state as the step began. A router sees that, with its own node's writes reduced in.
pub struct Task<'a> {
    pub(super) topology: &'a Topology,
    pub(super) view: &'a Values,
    pub(super) record: &'a mut TaskRecord,
    pub(super) is_router: bool,
    pub(super) is_resumed: bool,
}

impl<'a> Task<'a> {
    /// The channel's value, or `None` while it is unset.
    pub fn read<S: Data, U>(&mut self, key: Key<S, U>) -> Option<Cow<'a, S>> {
        self.read_channel(key.0)?.get()
    }

    /// What the `Send` that made this task carried.
    pub fn argument<T: Data>(&self) -> Option<T> {
        self.sent()?.get::<T>().map(Cow::into_owned)
    }

    /// Writes an update, which is reduced when the step ends. A router's writes are dropped.
    pub fn write<S, U: Data>(&mut self, key: Key<S, U>, update: U) {
        let value = Datum::reusing(self.record.spare.take(), update);
        self.push(PendingWrite { channel: key.0, value, overwrites: false });
    }

    /// Writes LangGraph's `Overwrite`, which replaces the state.
    pub fn overwrite<S: Data, U>(&mut self, key: Key<S, U>, state: S) {
        self.push(PendingWrite { channel: key.0, value: Datum::new(state), overwrites: true });
    }

    /// Triggers a node in the next step. As in LangGraph, an unknown name is ignored.
    pub fn goto(&mut self, node: &str) {
        self.record.extras().goto.extend(self.topology.find(node));
    }

    /// Starts one more task of `node` in the next step.
    pub fn send<T: Data>(&mut self, node: &str, argument: T) {
        self.record.extras().sends.extend(self.topology.find(node).map(|node| (node, Datum::new(argument))));
    }

    /// Pauses the run, unless it has just been resumed. When this is true, return: the node will run again.
    #[must_use]
    pub fn interrupt(&mut self) -> bool {
        if !self.is_resumed {
            self.record.extras().pauses = 1;
        }
        !self.is_resumed
    }

    /// Fails the step, as an exception would.
    pub fn fail(&mut self, message: &str) {
        let name = self.topology.vertices[self.record.node].name.clone();
        self.record.extras().failure = Some(Halt::Node { name, message: message.into() });
    }

    pub(crate) fn read_channel(&mut self, channel: usize) -> Option<&'a Datum> {
        if self.is_router {
            self.record.extras().router_reads.push(channel);
        } else {
            self.record.reads.push(channel);
        }
        self.view[channel].as_ref()
    }

    pub(crate) fn sent(&self) -> Option<&Datum> {
        if self.is_router { None } else { self.record.argument.as_ref() }
    }

    #[inline]
    pub(crate) fn push(&mut self, write: PendingWrite) {
        if !self.is_router {
            self.record.writes.push(write);
        }
    }
}

impl<S, U> Clone for Key<S, U> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S, U> Copy for Key<S, U> {}
