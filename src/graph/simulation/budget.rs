//! How long one graph is run for.

/// All are counts, so that a slow machine gives the same report.
pub(crate) struct Budget {
    pub(super) runs: usize,
    /// It stops after this many runs that show nothing new, or three times as many while a node has not run or all runs have failed.
    pub(super) quiet_runs: usize,
    /// It starts no further run once this many nodes have been called.
    pub(super) tasks: usize,
    /// How many runs are run again in other orders, and in how many.
    pub(super) explorations: usize,
    pub(super) orders: usize,
    /// Runs for shrinking each witness.
    pub(super) shrinks: usize,
    /// The first run is shown in the report, also if its tasks never meet.
    pub(super) shows_a_run: bool,
}

impl Budget {
    pub const CHECK: Self =
        Self { runs: 24, quiet_runs: 2, tasks: 1_000, explorations: 4, orders: 2, shrinks: 8, shows_a_run: false };

    pub fn at_length(orders: usize) -> Self {
        Self { runs: 200, quiet_runs: 12, tasks: 2_000, explorations: 32, orders, shrinks: 40, shows_a_run: true }
    }
}
