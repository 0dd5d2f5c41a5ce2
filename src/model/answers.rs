//! What `list` and `replay` answer.

use strum::Display;

use super::finding::Finding;
use super::reducer_report::ReducerReport;
use super::report::Gap;
use super::rule::Severity;
use super::status::Status;

/// The reducers that a project's source shows. None of them has been run, so none has verdicts.
pub(crate) struct Listing {
    pub reducers: Vec<ReducerReport>,
    pub not_installed: Vec<Finding>,
    pub not_analysed: Vec<Gap>,
    /// The built-ins, if those were asked for too.
    pub builtins: Vec<ReducerReport>,
}

/// One witness of a stored report, run again.
pub(crate) struct Replay {
    /// Empty for a trait, and for a finding of a report that has no ids.
    pub id: String,
    pub subject: String,
    /// A rule, or a law whose violation was only a trait.
    pub name: String,
    /// Missing for a trait, and for a finding that was allowed.
    pub severity: Option<Severity>,
    pub result: Replayed,
}

/// What became of a witness. Each text says why.
#[derive(Clone, Debug, PartialEq, Display)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Replayed {
    /// It was run, and the fault is gone.
    Fixed,
    StillFails(String),
    NotRunnable(String),
}

impl Replay {
    pub fn status(&self) -> Status {
        match (&self.result, self.severity) {
            (Replayed::StillFails(_), Some(Severity::Error)) => Status::Failed,
            (Replayed::NotRunnable(_), _) => Status::Inconclusive,
            _ => Status::Clean,
        }
    }
}

impl Replayed {
    pub fn detail(&self) -> &str {
        match self {
            Replayed::Fixed => "",
            Replayed::StillFails(detail) | Replayed::NotRunnable(detail) => detail,
        }
    }
}
