//! Reducers written in Rust, run on their own types.

pub mod builtin;
mod channel;
mod closure;
mod kernel;
mod panics;
mod reducer;
pub(crate) mod registry;
mod sources;

pub(crate) use channel::{Datum, Folder};
pub use closure::{Data, IntoFold};
pub(crate) use panics::catch;
pub use reducer::Reducer;
pub use registry::Registry;
