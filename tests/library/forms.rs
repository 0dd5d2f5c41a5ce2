//! The forms that a reducer may take, and what can be required of it.

use std::collections::BTreeSet;

use reducer_lab::report::{FailureKind, NoneEffect, Status};
use reducer_lab::{Law, Options, Reducer, Registry, Report, Rule, Verdict};

type Tags = BTreeSet<String>;

fn verdicts(report: &Report) -> Vec<Verdict> {
    report.reducers[0].laws.values().map(|result| result.verdict).collect()
}

#[test]
fn every_closure_form_gets_the_same_verdicts() {
    let forms = [
        Reducer::new("owned", |a: Tags, b: Tags| &a | &b),
        Reducer::new("borrowed", |a: &Tags, b: &Tags| a | b),
        Reducer::new("mixed", |a: Tags, b: &Tags| &a | b),
        Reducer::new("in place", |a: &mut Tags, b: Tags| a.extend(b)),
        Reducer::new("fallible", |a: Tags, b: Tags| Ok::<_, String>(&a | &b)),
        Reducer::new("fallible in place", |a: &mut Tags, b: &Tags| -> Result<(), String> {
            a.extend(b.iter().cloned());
            Ok(())
        }),
    ];
    for reducer in forms {
        let expected = [Verdict::Holds, Verdict::Holds, Verdict::Holds, Verdict::Holds, Verdict::NotApplicable];
        assert_eq!(verdicts(&reducer.check()), expected, "{reducer:?}");
    }
}

#[test]
fn slices_and_strs_serve_as_borrowed_forms() {
    let report =
        Reducer::<_, String>::new("push", |list: &[String], item: &str| [list, &[item.to_string()]].concat()).check();
    assert_eq!(report.law(Law::Associativity).verdict, Verdict::NotApplicable);
    assert_eq!(report.law(Law::Idempotence).verdict, Verdict::Violated);
}

#[test]
fn a_broken_law_only_fails_when_it_is_required() {
    let sum = Reducer::new("sum", |a: i64, b: i64| a + b);
    sum.assert_holds();
    let report = sum.require([Law::Idempotence]).check();
    assert_eq!(report.status(), Status::Failed);
    assert!(report.finding(Rule::RequiredLaw).unwrap().message.contains("idempotence"));
}

#[test]
#[should_panic(expected = "breaks commutativity")]
fn assert_holds_panics_with_the_report() {
    Reducer::new("latest", |_: u8, b: u8| b).require([Law::Commutativity]).assert_holds();
}

#[test]
fn an_invariant_is_required_of_every_state() {
    let never_negative = |reducer: Reducer<i64, i64>| reducer.invariant("never negative", |total| *total >= 0).check();
    never_negative(Reducer::new("clamped", |a: i64, b: i64| (a + b).max(0))).assert_holds();
    let report = never_negative(Reducer::new("sum", |a: i64, b: i64| a + b));
    assert_eq!(report.finding(Rule::RequiredLaw).unwrap().calls().unwrap().scenario.updates, [(-1).into()]);
}

#[test]
fn a_panic_is_a_crash_and_an_err_is_a_refusal() {
    let crashing = Reducer::new("divide", |a: i64, b: i64| (a + 100) / b).check();
    let finding = crashing.finding(Rule::Crashes).unwrap();
    assert_eq!(finding.calls().unwrap().sides[0].outcome.failure().unwrap().kind, FailureKind::Crash);
    assert_eq!(finding.location.file, file!());
    Reducer::new("divide", |a: i64, b: i64| (a + 100).checked_div(b).ok_or("by zero")).assert_holds();
}

#[test]
fn a_reducer_that_refuses_or_ignores_everything_is_inconclusive() {
    let refusing = Reducer::new("refuse", |_: u8, _: u8| Err::<u8, _>("no")).check();
    let picky = Reducer::new("picky", |a: String, b: String| if b == "open sesame" { b } else { a });
    assert_eq!((refusing.status(), picky.check().status()), (Status::Inconclusive, Status::Inconclusive));
    assert_eq!(picky.literals(["open sesame"]).check().status(), Status::Clean);
}

#[test]
fn none_is_described_on_each_side() {
    let sides = |reducer: Reducer<Option<Vec<u8>>, Option<Vec<u8>>>| {
        let none = reducer.start(Some(vec![])).check().law(Law::NoneSafety).none.unwrap();
        (none.state, none.update)
    };
    type List = Option<Vec<u8>>;
    let joined = |a: List, b: Vec<u8>| [a.unwrap_or_default(), b].concat();
    let ignoring = Reducer::new("ignore", move |a: List, b: List| Some(joined(a, b.unwrap_or_default())));
    let clearing = Reducer::new("clear", move |a: List, b: List| Some(b.map(|b| joined(a, b)).unwrap_or_default()));
    let storing = Reducer::new("store", |a: List, b: List| Some([a?, b?].concat()));
    assert_eq!(sides(ignoring), (NoneEffect::Ignored, NoneEffect::Ignored));
    assert_eq!(sides(clearing), (NoneEffect::Ignored, NoneEffect::Clears));
    assert_eq!(sides(storing), (NoneEffect::Stored, NoneEffect::Stored));
}

#[test]
fn float_sums_differ_only_by_rounding() {
    let report = Reducer::new("sum", |a: f64, b: f64| a + b).check();
    assert!(report.to_string().contains("only by float rounding"), "{report}");
}

#[test]
fn a_registry_gives_one_report_whatever_the_threads() {
    let check = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| reducer_lab::builtin::registry().check(&Options { seed: 9, ..Options::default() }))
    };
    assert_eq!(check(1), check(4));
}

#[test]
#[should_panic(expected = "already has a reducer named `max`")]
fn a_registry_refuses_a_second_reducer_of_one_name() {
    drop(Registry::new().with(Reducer::new("max", u8::max)).with(Reducer::new("max", u32::max)));
}
