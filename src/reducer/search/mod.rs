//! Checks one reducer: screens many cases, examines the suspects, shrinks, and judges.

mod call;
mod duplicates;
mod equation;
mod examiner;
mod first_write;
mod inquiry;
mod lost_items;
mod message_ids;
#[cfg(feature = "cli")]
pub(crate) mod needs;
mod no_result;
mod refute;
mod search;
mod trial;
mod verdict;

use crate::model::reducer_report::{LawResult, ReducerReport};
use crate::model::report::Report;
use crate::reducer::law::Law;
use crate::reducer::subject::Subject;

#[cfg(feature = "cli")]
pub(crate) use {examiner::Examiner, refute::refute};

/// How to check.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The same seed gives the same report, within one release.
    pub seed: u64,
    /// Different inputs per law. Without it there are 1,000, or fewer if the reducer takes over ten seconds for them.
    pub cases: Option<usize>,
    /// Laws whose violation is a finding.
    pub required: Vec<Law>,
}

/// `about` says which reducer this is; the rest of it is filled in.
pub(crate) fn check(subject: &dyn Subject, about: ReducerReport, options: &Options) -> Report {
    verdict::judge(search::run(subject, options, None), subject.profile(), about, options)
}

/// The result for `law` if a search for that alone violates it beyond doubt. Anything less takes a whole check to judge.
pub(crate) fn violation(subject: &dyn Subject, law: Law, options: &Options) -> Option<LawResult> {
    let result = verdict::law_result(law, &search::run(subject, options, Some(law)), subject.profile(), &[]);
    Some(result).filter(|it| it.witness.as_ref().is_some_and(|it| it.only.is_none()))
}
