//! What simulating needs of a runner, beyond what varying the order does.

use std::sync::MutexGuard;

use super::author::Author;
use crate::graph::explore::Runner;
use crate::model::error::Error;

pub(crate) trait Stage: Runner<Error = Error> {
    /// Each run plays this author's script, and puts its questions to it.
    fn author(&self) -> MutexGuard<'_, Author>;

    fn remarks<'a>(&self, run: &'a Self::Run) -> &'a Remarks;
}

/// What a run shows that its log does not.
#[derive(Default)]
pub(crate) struct Remarks {
    pub attempts: Vec<Attempt>,
    /// The first step in which something was invented. Those after it may never happen in a real run.
    pub first_doubtful_step: Option<usize>,
    pub is_finished: bool,
    /// Its tasks can also take turns at each `await`.
    pub is_async: bool,
    /// The most tasks that met inside a node.
    pub widest_inside: usize,
    pub stand_ins: Vec<String>,
    pub has_read_data: bool,
}

/// One call of a node, a tool or a hook.
pub(crate) struct Attempt {
    pub name: String,
    /// It belongs to a subgraph, or is a router.
    pub is_inner: bool,
    /// Why it did not run to its end.
    pub stop: Option<String>,
    pub missing_key: Option<String>,
}
