//! Child processes that run users' code, whatever its language.

mod built_graph;
mod dialect;
mod guard;
mod live;
mod observed;
mod process;
pub mod protocol;
mod remote;
mod stored;
mod subject;
mod table;

pub(crate) use built_graph::BuiltGraph;
pub(crate) use dialect::{Dialect, Obstacle};
pub(crate) use guard::greeting;
pub(crate) use live::LiveRunner;
pub(crate) use process::{Launch, stop_all, uninterrupted};
pub(crate) use remote::{Fault, Role, Workers};
pub(crate) use subject::{Inferred, WorkerSubject};
