//! Child processes that run users' code, whatever its language.

mod dialect;
mod guard;
mod process;
mod protocol;
mod remote;
mod subject;
mod table;

pub(crate) use dialect::Dialect;
pub(crate) use process::{Launch, stop_all, uninterrupted};
pub(crate) use protocol::{Raised, RaisedKind, RawEffect, Reply};
pub(crate) use remote::{Fault, Remote, Role, Workers};
pub(crate) use subject::WorkerSubject;
