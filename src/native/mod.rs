//! Reducers written in Rust, run on their own types.

mod closure;
mod kernel;
mod panics;
mod reducer;
mod sources;

pub use closure::{Data, IntoFold};
pub use reducer::Reducer;
