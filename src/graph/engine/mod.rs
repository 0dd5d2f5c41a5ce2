//! LangGraph's supersteps, in Rust. It owns no randomness: a run is a function of a graph and a schedule.

mod barrier;
mod execute;
pub mod generated;
mod graph;
mod observe;
mod run;
mod runner;
mod semantics;
mod snapshot;
mod task;
#[cfg(test)]
mod tests;
mod trace;

pub(crate) use barrier::{BarrierError, PendingWrite, Values};
pub use graph::{END, Graph, START};
pub(crate) use semantics::Semantics;
pub use task::{Key, Task};
pub(crate) use trace::{Halt, Trace};
