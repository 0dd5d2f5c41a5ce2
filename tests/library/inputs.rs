//! Where inputs come from.

use std::collections::{HashMap, HashSet};

use proptest::prelude::*;
use reducer_lab::{Law, Reducer, Report, Rule};
use serde::{Deserialize, Serialize};

fn updates(report: &Report, law: Law) -> Vec<String> {
    report.law(law).witness.as_ref().unwrap().scenario.updates.iter().map(ToString::to_string).collect()
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Filter {
    Everything,
    Tagged(HashSet<String>),
    Between { low: u8, high: Option<u8> },
    Not(Box<Filter>),
    Any(Vec<Filter>),
    Sized(Size, bool),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Size {
    Small,
    Large,
}

#[test]
fn nested_and_recursive_enums_are_drawn_from_the_type_alone() {
    let reducer = Reducer::new("count", |count: u32, filters: HashMap<u8, Filter>| {
        let is_deep =
            |it: &Filter| matches!(it, Filter::Not(inner) if matches!(**inner, Filter::Sized(Size::Large, _)));
        assert!(!filters.values().any(is_deep));
        count + 1
    });
    let report = reducer.check();
    let update = &report.finding(Rule::Crashes).unwrap().calls().unwrap().scenario.updates[0];
    assert_eq!(update.to_string(), r#"{0: {"Not": {"Sized": ("Large", False)}}}"#);
}

#[test]
fn a_proptest_witness_is_minimal_within_the_strategy() {
    let report = Reducer::new("sum", |a: u32, b: u32| a + b).updates_from(|| (500..900_u32).boxed()).check();
    assert_eq!(updates(&report, Law::Idempotence), ["500"]);
}

#[test]
fn start_values_can_come_from_a_strategy() {
    let halve = |a: u32, b: u8| if a > 5_000 { panic!("too large") } else { a / 2 + u32::from(b) };
    Reducer::new("halve", halve).assert_holds();
    let report = Reducer::new("halve", halve).starts_from(|| 0..10_000_u32).check();
    assert_eq!(report.finding(Rule::Crashes).unwrap().calls().unwrap().state, 5_001.into());
}

#[test]
fn quickcheck_draws_and_shrinks() {
    let append = Reducer::new("append", |a: &mut Vec<u8>, b: Vec<u8>| a.extend(b));
    let report = append.arbitrary_updates().arbitrary_starts().check();
    assert_eq!(updates(&report, Law::Idempotence), ["[0]"]);
    assert!(report.law(Law::Idempotence).witness.as_ref().unwrap().state.items().unwrap().is_empty());
}
