//! Analyses graphs, whatever their language.
//!
//! Source, a live run, stored threads and the engine each give [`facts::Facts`] and a [`log::RunLog`]. Refolding adds
//! to the log what the reducers make of its writes, and the rules read nothing but those two.

pub mod behaviour;
pub mod causes;
pub mod condition;
pub mod coverage;
pub mod declared;
pub mod engine;
pub mod explore;
pub mod facts;
pub mod fuzz;
pub mod log;
mod masking;
pub mod noise;
pub mod options;
pub mod orders;
pub mod refold;
mod routes;
pub mod rules;
pub mod simulation;
pub mod sketch;
pub mod source;
pub mod stored;
pub mod topology;
