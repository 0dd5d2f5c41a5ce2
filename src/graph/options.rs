//! What a user can ask of the fuzzer.

use super::orders::Orders;
use crate::model::schedule::CommitOrder;
use crate::reducer::search;

/// All the orders of five writers. A reducer that hangs on order shows it within far fewer.
const MAX_TASK_ORDERS: usize = 120;

pub(crate) const USUAL_ORDERS: usize = 64;

/// How to fuzz.
#[derive(Clone, Debug)]
pub struct Options {
    /// The same seed gives the same report, within one release.
    pub seed: u64,
    /// How many graphs to generate.
    pub graphs: usize,
    /// The most orders to try on one step. The default of 64 covers steps of up to four tasks in full.
    pub orders: usize,
    /// How writes are folded.
    pub commit_order: CommitOrder,
}

impl Default for Options {
    /// Takes the seed from `PROPTEST_RNG_SEED`, where that is set.
    fn default() -> Self {
        Self {
            seed: search::Options::default().seed,
            graphs: 1_000,
            orders: USUAL_ORDERS,
            commit_order: CommitOrder::Task,
        }
    }
}

impl Options {
    pub(crate) fn finish_orders(&self) -> Orders {
        Orders { limit: self.orders, seed: self.seed }
    }

    pub(crate) fn task_orders(&self) -> Orders {
        Orders { limit: self.orders.min(MAX_TASK_ORDERS), seed: self.seed }
    }
}
