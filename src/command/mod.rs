//! The commands. Each returns what it found, and prints nothing.

mod against;
pub mod check;
mod checked;
mod consequences;
mod context;
mod examine;
pub mod fuzz;
mod fuzz_built;
mod fuzz_request;
mod fuzz_target;
mod graph_file;
mod graph_job;
mod graphs;
pub mod list;
pub mod replay;
mod scope;
mod simulated;
mod today;

pub(crate) use context::{Context, Progress};
