//! A report as the message of a failed test.

use crate::model::report::Report;
use crate::model::status::Status;
use crate::reducer::native::{Plain, Reducer};
use crate::reducer::search::{CASES_VARIABLE, SEED_VARIABLE};

impl Report {
    /// Panics with the report's text unless there is no finding and nothing is inconclusive.
    #[track_caller]
    pub fn assert_holds(&self) {
        assert!(
            self.findings.is_empty() && self.status() == Status::Clean,
            "\n{self}To run it again: {}\n",
            self.rerun_line()
        );
    }

    fn rerun_line(&self) -> String {
        let cases = std::env::var(CASES_VARIABLE)
            .map(|cases| format!(" {CASES_VARIABLE}={}", cases.trim()))
            .unwrap_or_default();
        // The harness names each thread after its test. Any other name is not one that `cargo test` knows.
        let is_a_test =
            |name: &&str| *name != "main" && name.chars().all(|it| it.is_alphanumeric() || "_:".contains(it));
        let test = std::thread::current().name().filter(is_a_test).map(|name| format!(" -- --exact {name}"));
        format!("{SEED_VARIABLE}={}{cases} cargo test{}", self.seed, test.unwrap_or_default())
    }
}

impl<S: Plain, U: Plain> Reducer<S, U> {
    /// Checks every law and rule, and panics with the report if there is a finding or a law is undecided.
    #[track_caller]
    pub fn assert_holds(&self) {
        self.check().assert_holds();
    }
}
