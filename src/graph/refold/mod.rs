//! Asks the reducers what they make of a log's writes, and adds the answers to the log.
//!
//! Two questions are asked: does another order of a step's writes change the channel, and does the reducer absorb a
//! write of what the channel already holds? A run is asked with its real values, and source with samples.

mod channels;
mod effect;
mod fillers;
pub mod observed;
pub mod sampled;
mod task_order;

pub(crate) use channels::{Channels, Folded, Folds, Operand};
pub(crate) use task_order::TaskOrder;
