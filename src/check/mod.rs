//! Checks one reducer: screens many cases, examines the suspects, shrinks, and judges.

mod call;
mod duplicates;
mod equation;
mod examiner;
mod first_write;
mod lost_items;
mod message_ids;
#[cfg(feature = "cli")]
pub(crate) mod needs;
mod no_result;
mod refute;
mod search;
mod trial;
mod verdict;

use crate::law::Law;
use crate::report::{ReducerReport, Report};
use crate::subject::Subject;

#[cfg(feature = "cli")]
pub(crate) use {examiner::Examiner, refute::refute};

/// Enough to find 99 in 100 of the planted faults in `tests/detection`, on any seed.
pub(crate) const DEFAULT_CASES: usize = 1_000;

/// How to check.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The same seed gives the same report, within one release.
    pub seed: u64,
    /// Cases per law. Without it there are 1,000, or fewer if the reducer takes over ten seconds for them.
    pub cases: Option<usize>,
    /// Laws whose violation is a finding.
    pub required: Vec<Law>,
}

/// `about` says which reducer this is; the rest of it is filled in.
pub(crate) fn check(subject: &dyn Subject, about: ReducerReport, options: &Options) -> Report {
    verdict::judge(search::run(subject, options), subject.profile(), about, options)
}
