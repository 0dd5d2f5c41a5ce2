//! Searches for witnesses: screens many cases, confirms and shrinks the suspects, and judges.

mod confirm;
mod options;
mod progress;
mod reach;
mod replay;
mod rounds;
mod verdict;

pub use options::Options;
pub(crate) use options::{CASES_VARIABLE, SEED_VARIABLE};
pub(crate) use replay::{replay, takes_some_update};

use self::rounds::Aim;
use super::subject::Subject;
use crate::model::reducer_report::ReducerReport;
use crate::model::report::Report;

/// `about` says which reducer this is; the rest of it is filled in.
pub(crate) fn check(subject: &dyn Subject, about: ReducerReport, options: &Options) -> Report {
    verdict::judge(rounds::search(subject, options, Aim::Faults), subject, about, options)
}

/// The same on fewer cases and without the rules' own tests, for a reducer whose faults are not the user's to mend.
pub(crate) fn check_laws(subject: &dyn Subject, about: ReducerReport, options: &Options) -> Report {
    verdict::judge(rounds::search(subject, options, Aim::Laws), subject, about, options)
}
