//! Data.

#[cfg(feature = "cli")]
pub mod error;
pub mod finding;
pub mod fuzz_report;
pub mod messages;
pub mod outcome;
pub mod pages;
pub mod reducer_report;
pub mod report;
pub mod rule;
pub mod scenario;
pub mod shape;
pub mod span;
pub mod suggestion;
pub mod value;
