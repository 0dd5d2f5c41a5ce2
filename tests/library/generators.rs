//! What a user's own generator draws is all that the reducer sees, and reaches it unchanged.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use proptest::prelude::*;
use reducer_lab::{Law, Reducer, Rule, Verdict};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Reading {
    level: u8,
    #[serde(skip)]
    is_forced: bool,
}

impl quickcheck::Arbitrary for Reading {
    fn arbitrary(generator: &mut quickcheck::Gen) -> Self {
        let (level, is_forced) = quickcheck::Arbitrary::arbitrary(generator);
        Self { level, is_forced }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Change {
    Raise(u32),
    Set(u64),
}

#[test]
fn what_serde_would_lose_reaches_the_reducer() {
    let patch = |best: Option<u8>, change: Option<Option<u8>>| change.map_or(best, |new| new.and(best.max(new)));
    let report = Reducer::new("patch", patch).updates_from(any::<Option<Option<u8>>>).check();
    assert!(report.to_string().contains("Some(None)"), "{report}");
    assert_eq!(report.law(Law::Commutativity).verdict, Verdict::Violated);

    let peak =
        Reducer::new("peak", |peak: u8, new: Reading| if new.is_forced { new.level } else { peak.max(new.level) });
    let readings = || any::<(u8, bool)>().prop_map(|(level, is_forced)| Reading { level, is_forced });
    let forced = [Reading { level: 0, is_forced: true }];
    assert_eq!(peak.check_law(Law::Commutativity).verdict, Verdict::Holds);
    for reducer in [peak.clone().updates_from(readings), peak.clone().arbitrary_updates(), peak.samples(forced)] {
        assert_eq!(reducer.check_law(Law::Commutativity).verdict, Verdict::Violated);
    }

    let level = |level: u64, change: Change| match change {
        Change::Raise(floor) => level.max(floor.into()),
        Change::Set(level) => level,
    };
    let changes = || prop_oneof![(0..999_u32).prop_map(Change::Raise), (0..999_u64).prop_map(Change::Set)];
    assert_eq!(
        Reducer::new("level", level).updates_from(changes).check_law(Law::Commutativity).verdict,
        Verdict::Violated
    );
    Reducer::new("max", u128::max).updates_from(any::<u128>).require([Law::Commutativity]).assert_holds();
}

#[test]
fn states_are_compared_by_their_own_equality() {
    let last = Reducer::new("last", |state: &mut Reading, is_forced: bool| state.is_forced = is_forced);
    assert!(last.check_law(Law::Commutativity).witness.unwrap().summary.contains("look alike"));

    let append = Reducer::new("append", |list: &mut Vec<u8>, item: u8| list.push(item)).require([Law::Commutativity]);
    let sorted = |list: &Vec<u8>| list.iter().copied().collect::<std::collections::BinaryHeap<_>>().into_sorted_vec();
    assert!(append.check().finding(Rule::RequiredLaw).is_some());
    append.equal_when(move |a, b| sorted(a) == sorted(b)).assert_holds();
}

#[test]
fn a_tolerance_forgives_rounding_and_no_more() {
    let amounts = |reducer: Reducer<f64, f64>| reducer.updates_from(|| 0.0..1e3).require([Law::Associativity]);
    let sum = amounts(Reducer::new("sum", |a: f64, b: f64| a + b));
    assert!(sum.check().finding(Rule::RequiredLaw).is_some());
    sum.tolerance(1e-9).assert_holds();
    assert!(amounts(Reducer::new("mean", f64::midpoint)).tolerance(1e-9).check().finding(Rule::RequiredLaw).is_some());
}

#[test]
fn a_panic_in_a_comparison_is_a_crash_with_a_witness() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Bag(Vec<u8>);
    impl PartialEq for Bag {
        fn eq(&self, other: &Self) -> bool {
            assert!(self.0.len() < 3, "the bag is too full");
            self.0 == other.0
        }
    }
    let report = Reducer::new("join", |bag: &mut Bag, more: Bag| bag.0.extend(more.0)).check();
    assert!(report.finding(Rule::Crashes).unwrap().message.contains("panics: the bag is too full"), "{report}");
}

#[test]
fn no_rule_and_no_shrinking_leaves_the_strategy() {
    let has_left = Arc::new(AtomicBool::new(false));
    let seen = has_left.clone();
    let add_new = Reducer::new("add_new", move |all: &mut Vec<u8>, more: Vec<u8>| {
        seen.fetch_or(more.iter().any(|&it| it > 5), Ordering::Relaxed);
        let new: Vec<u8> = more.into_iter().filter(|it| !all.contains(it)).collect();
        all.extend(new);
    });
    let sets = || prop::collection::btree_set(0..6_u8, 0..4).prop_map(Vec::from_iter);
    add_new.clone().updates_from(sets).require([Law::Idempotence]).assert_holds();
    let with_repeats = add_new.updates_from(|| prop::collection::vec(0..6_u8, 0..5));
    assert!(with_repeats.check().finding(Rule::DuplicateInUpdate).is_some());
    assert!(!has_left.load(Ordering::Relaxed));

    let allowed = with_repeats.allow(Rule::DuplicateInUpdate, "writes never repeat").check();
    assert_eq!(allowed.allowed[0].reason, "writes never repeat");
    allowed.assert_holds();
}

#[test]
fn a_type_needs_no_serde() {
    #[derive(Clone, Debug, PartialEq)]
    struct Total(u64);
    #[derive(Clone, Debug, PartialEq)]
    struct Step(u8);
    let sum = Reducer::without_serde("sum", |total: &Total, step: &Step| Total(total.0 + u64::from(step.0)));
    let sum = sum.updates_from(|| (3..=u8::MAX).prop_map(Step));
    assert!(sum.check().reducers[0].is_inconclusive());
    let report = sum.start(Total(0)).check();
    assert_eq!(report.law(Law::Commutativity).verdict, Verdict::Holds);
    let texts = report.law(Law::Idempotence).witness.clone().unwrap().rust.unwrap();
    assert_eq!([texts.operands, texts.sides].concat(), ["Total(0)", "Step(3)", "Total(6)", "Total(3)"]);
}
