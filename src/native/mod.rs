//! Reducers written in Rust, run on their own types.

mod channel;
mod closure;
mod kernel;
mod panics;
mod reducer;
mod sources;

pub(crate) use channel::{Datum, Folder};
pub use closure::{Data, IntoFold};
pub(crate) use panics::catch;
pub use reducer::Reducer;
