//! Graphs as data: those that are generated to test the claim about order, and those in graph files.

mod campaign;
mod compile;
mod dice;
mod features;
mod generate;
mod shrink;
mod spec;
mod wiring;

pub(crate) use campaign::Campaign;
pub use campaign::generated;
pub(crate) use compile::Reducers;
pub(crate) use shrink::shrink;
pub(crate) use spec::Spec;
