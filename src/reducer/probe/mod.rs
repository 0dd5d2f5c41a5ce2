//! The close look at one scenario. Every witness is made here, or by a rule with these tools.

pub mod call;
pub mod edges;
pub mod equation;
pub mod items;
mod message_ids;
mod prober;

pub(crate) use prober::Prober;
