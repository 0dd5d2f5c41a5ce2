//! Inputs that find bugs with no tuning.
//!
//! Cases come in rounds. A round is a small pool of updates and of states reached through them,
//! all drawn from one palette: a narrow one so that keys collide, or a broad one with all that the types allow.
//! A case only indexes the pool.

mod domain;
mod numbers;
mod palette;
mod plan;
mod pool;
mod random;
mod round;
mod supply;
mod texts;
mod values;
mod wide;

pub(crate) use domain::{Domain, Inputs, Source, Start};
pub(crate) use palette::{MODEST, Reach};
pub(crate) use plan::{DEFAULT_CASES, Plan};
pub(crate) use random::{Random, stream};
pub(crate) use round::{Case, Round};
