//! What workers are asked and what they answer, one line of JSON each.

mod envelope;
pub mod graph;
pub mod reducer;

pub(crate) use envelope::{Act, Envelope, Raised, RaisedKind, Reply, Request, requests};
