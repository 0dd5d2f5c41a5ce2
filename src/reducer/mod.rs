//! Reducers.

pub mod generate;
pub mod law;
pub mod native;
pub mod search;
pub mod shrink;
pub mod subject;
