//! A report as the message of a failed test.

use crate::model::report::Report;
use crate::model::status::Status;
use crate::reducer::native::{Data, Reducer};

impl Report {
    /// Panics with the report's text unless there is no finding and nothing is inconclusive.
    #[track_caller]
    pub fn assert_holds(&self) {
        assert!(self.findings.is_empty() && self.status() == Status::Clean, "\n{self}");
    }
}

impl<S: Data, U: Data> Reducer<S, U> {
    /// Checks every law and rule, and panics with the report if there is a finding or a law is undecided.
    #[track_caller]
    pub fn assert_holds(&self) {
        self.check().assert_holds();
    }
}
