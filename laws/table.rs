//! Turns each row of the table into a module of five tests.

use reducer_lab::report::Mildness;
use reducer_lab::{Law, Report, Verdict};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Expected {
    Holds,
    Breaks,
    OnlyListOrder,
    OnlyFreshIds,
    NotApplicable,
}

#[track_caller]
pub fn assert_law(report: &Report, law: Law, expected: Expected) {
    let result = report.law(law);
    let actual = match (result.verdict, result.witness.as_ref().map(|witness| witness.only)) {
        (Verdict::Holds, None) => Expected::Holds,
        (Verdict::NotApplicable, None) => Expected::NotApplicable,
        (Verdict::Violated, Some(None)) => Expected::Breaks,
        (Verdict::Violated, Some(Some(Mildness::ListOrder))) => Expected::OnlyListOrder,
        (Verdict::Violated, Some(Some(Mildness::MessageIds))) => Expected::OnlyFreshIds,
        _ => panic!("unexpected result for {law}:\n{report}"),
    };
    assert_eq!(actual, expected, "{law}:\n{report}");
}

macro_rules! laws {
    ($($reducer:ident: $($expected:expr),+;)+) => {
        $(mod $reducer {
            use super::*;

            static REPORT: std::sync::LazyLock<reducer_lab::Report> =
                std::sync::LazyLock::new(|| reducer_lab::builtin::$reducer().check());

            table::laws!(@tests [purity Purity, associativity Associativity, commutativity Commutativity,
                idempotence Idempotence, none_safety NoneSafety] [$($expected),+]);
        })+

        #[test]
        fn the_table_covers_every_built_in() {
            let mut rows = [$(stringify!($reducer)),+];
            let registry = reducer_lab::builtin::registry();
            let mut names: Vec<&str> = registry.names().collect();
            rows.sort_unstable();
            names.sort_unstable();
            assert_eq!(names, rows);
        }
    };
    (@tests [$($test:ident $law:ident),+] [$($expected:expr),+]) => {
        $(#[test]
        fn $test() {
            table::assert_law(&REPORT, reducer_lab::Law::$law, $expected);
        })+
    };
}

pub(crate) use laws;
