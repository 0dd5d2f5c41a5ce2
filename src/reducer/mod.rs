//! Checks one reducer, whatever its language.

pub mod declaration;
pub mod generate;
pub mod law;
pub mod native;
pub mod probe;
pub mod refute;
pub mod rules;
pub mod search;
pub mod shrink;
pub mod subject;
