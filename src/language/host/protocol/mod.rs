//! What workers are asked and what they answer, one line of JSON each.

pub mod build;
mod envelope;
pub mod graph;
pub mod reducer;

pub(crate) use envelope::{Act, Enter, Envelope, Leave, Raised, RaisedKind, Reply, Request, Turn, requests};
