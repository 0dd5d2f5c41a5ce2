//! Inputs that find bugs with no tuning.
//!
//! Cases come in rounds. A round is a small pool of updates and of states reached through them,
//! all drawn from one narrow palette so that keys collide. A case only indexes the pool.

mod domain;
mod narrow;
mod palette;
mod plan;
mod random;
mod round;
mod supply;
mod values;
mod wide;

pub(crate) use domain::{Domain, Inputs, Source, Start};
pub(crate) use plan::{DEFAULT_CASES, Plan};
pub(crate) use random::{Random, stream};
pub(crate) use round::{Case, Round};
