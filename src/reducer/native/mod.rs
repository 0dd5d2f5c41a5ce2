//! Reducers written in Rust, run on their own types.

pub mod builtin;
mod channel;
mod closure;
mod kernel;
mod learn;
mod ledger;
mod panics;
mod reducer;
pub(crate) mod registry;
mod sources;
mod subject;

pub(crate) use channel::{Datum, Folder};
pub use closure::{Data, IntoFold, Plain};
pub(crate) use panics::catch;
pub use reducer::Reducer;
pub use registry::Registry;
