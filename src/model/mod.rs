//! The data that every other part shares. Nothing here runs a user's code or prints.

pub mod answers;
pub mod coverage;
pub mod error;
pub mod finding;
pub mod fuzz_report;
pub mod language;
pub mod law;
pub mod mask;
pub mod messages;
pub mod outcome;
pub mod phrases;
pub mod reducer_report;
pub mod report;
pub mod rule;
pub mod scenario;
pub mod schedule;
pub mod script;
pub mod shape;
pub mod span;
pub mod status;
pub mod suggestion;
pub mod value;
pub mod witness;
