//! Shows that committed state depends on task order and not on finish order, or shows where that stops being true.
//!
//! Build a [`Graph`] and call [`Graph::fuzz`], or let [`generated`] make graphs from a registry's reducers.

mod campaign;
mod compile;
mod dice;
mod explore;
mod features;
mod generate;
mod shrink;
mod single;
mod spec;
mod wiring;

pub use crate::graph::engine::{END, Graph, Key, START, Task};
pub use crate::graph::schedule::{CommitOrder, Schedule};
pub use campaign::generated;
pub use explore::Options;
#[cfg(feature = "cli")]
pub(crate) use {
    campaign::Campaign,
    compile::Reducers,
    explore::{diverges, views},
    shrink::shrink,
    spec::Spec,
};
