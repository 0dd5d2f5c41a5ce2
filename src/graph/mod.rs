//! Graphs.

pub mod engine;
pub mod schedule;
#[cfg(feature = "cli")]
pub mod sketch;
pub mod superstep;
pub mod topology;
