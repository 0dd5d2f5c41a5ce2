//! The rules that a run follows.

use crate::model::schedule::CommitOrder;

/// LangGraph's rules, or one of the wrong ones that the fuzzer must be able to catch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Semantics {
    #[default]
    LangGraph,
    CommitOnFinish,
    RoutersSeeSiblings,
    NodesReadLiveState,
}

impl From<CommitOrder> for Semantics {
    fn from(order: CommitOrder) -> Self {
        if order == CommitOrder::Finish { Semantics::CommitOnFinish } else { Semantics::LangGraph }
    }
}
