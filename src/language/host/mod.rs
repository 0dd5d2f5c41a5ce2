//! Child processes that run users' code, whatever its language.

mod built_graph;
mod dialect;
mod guard;
#[cfg_attr(not(target_os = "linux"), path = "no_kernel.rs")]
mod kernel;
mod live;
mod observed;
mod process;
pub mod protocol;
mod remote;
mod stored;
mod studio;
mod subject;
mod table;

pub(crate) use built_graph::{BuiltGraph, START};
pub(crate) use dialect::{Dialect, Obstacle};
pub(crate) use guard::greeting;
pub(crate) use kernel::is_enforced;
pub(crate) use live::LiveRunner;
pub(crate) use process::{Launch, stop_all, uninterrupted};
pub(crate) use remote::{Fault, Remote, Role, Workers};
pub(crate) use studio::{Recipe, Studio};
pub(crate) use subject::{Inferred, WorkerSubject};
