//! Inputs past the usual few, and verdicts on what could not be tested.

use std::collections::BTreeSet;

use reducer_lab::report::{Format, Mildness, Status};
use reducer_lab::{Law, Reducer, Report, Rule, Verdict};

#[track_caller]
fn assert_finds(rule: Rule, report: &Report) {
    assert!(report.finding(rule).is_some(), "{report}");
}

#[test]
fn the_ends_of_narrow_types_long_texts_and_nan_are_drawn() {
    assert_finds(Rule::RequiredLaw, &Reducer::new("sum", i32::saturating_add).require([Law::Commutativity]).check());
    assert_finds(Rule::Crashes, &Reducer::new("sum", |a: u32, b: u32| a.strict_add(b)).check());
    assert_finds(
        Rule::Crashes,
        &Reducer::new("preview", |_: String, new: String| new[..new.len().min(8)].to_string()).check(),
    );
    let rank = |all: &mut Vec<f64>, new: f64| {
        all.push(new);
        all.sort_by(|a, b| a.partial_cmp(b).unwrap());
    };
    assert_finds(Rule::Crashes, &Reducer::new("rank", rank).check());
}

#[test]
fn ordinary_arithmetic_at_the_edge_is_shown_and_is_no_finding() {
    let sum = Reducer::new("sum", i64::strict_add).require([Law::Commutativity, Law::Associativity]).check();
    sum.assert_holds();
    assert!(sum.to_string().contains("At the edge of its types"), "{sum}");
    assert!([Format::Html, Format::Markdown].iter().all(|&it| sum.render(it).contains("At the edge of its types")));

    let larger =
        Reducer::new("larger", |a: f64, b: f64| if b > a { b } else { a }).require([Law::Associativity]).check();
    larger.assert_holds();
    assert_eq!(larger.law(Law::Associativity).witness.as_ref().unwrap().only, Some(Mildness::Edge));

    let single = Reducer::new("sum", |a: f32, b: f32| a + b).check_law(Law::Associativity);
    assert_eq!(single.witness.unwrap().only, Some(Mildness::Rounding));
    // Going below zero is no edge, and neither is a number that the user's generator gives.
    assert_finds(Rule::Crashes, &Reducer::new("less", u64::strict_sub).check());
    assert_finds(Rule::Crashes, &Reducer::new("sum", u64::strict_add).arbitrary_updates().check());
}

#[test]
fn a_reducer_whose_work_grows_with_its_numbers_only_gets_modest_ones() {
    let histogram = Reducer::new("histogram", |counts: &mut Vec<u64>, bucket: usize| {
        counts.resize(counts.len().max(bucket + 1), 0);
        counts[bucket] += 1;
    });
    let slow = Reducer::new("slow", |total: u64, n: u64| (0..n).fold(total, |sum, _| std::hint::black_box(sum) + 1));
    for report in [histogram.require([Law::Commutativity]).check(), slow.check()] {
        report.assert_holds();
        assert!(report.reducers[0].notes[0].contains("grows with its numbers"), "{report}");
    }
    assert!(Reducer::new("max", u64::max).check().reducers[0].notes.is_empty());
}

#[test]
fn an_unbounded_type_gets_all_its_cases() {
    let report = Reducer::new("max", i64::max).cases(10_000).check();
    assert!(
        [Law::Purity, Law::Commutativity, Law::Idempotence].iter().all(|&law| report.law(law).cases >= 10_000),
        "{report}"
    );
}

#[test]
fn long_batches_are_tried() {
    let first = |most| {
        Reducer::batch("first", move |all: &mut Vec<u8>, writes: Vec<u8>| all.extend(writes.iter().take(most))).check()
    };
    for most in [2, 7, 100] {
        assert_eq!(
            first(most).finding(Rule::BatchingDependent).unwrap().calls().unwrap().scenario.updates.len(),
            most + 1
        );
    }
    first(usize::MAX).assert_holds();
}

#[test]
fn a_required_law_that_does_not_apply_is_inconclusive() {
    let collect = Reducer::new("collect", |all: &mut BTreeSet<u8>, new: u8| all.extend([new]));
    assert_eq!(collect.check_law(Law::Associativity).verdict, Verdict::NotApplicable);
    for law in [Law::Associativity, Law::NoneSafety] {
        assert_eq!(collect.clone().require([law]).check().status(), Status::Inconclusive);
    }
}

#[test]
fn an_upsert_that_misses_one_position_leaves_two_items_under_a_key() {
    let upsert = |skipped| {
        Reducer::new("upsert", move |rows: &mut Vec<(u32, String)>, new: (u32, String)| {
            match rows.iter().skip(skipped).position(|row| row.0 == new.0) {
                Some(position) => rows[position + skipped] = new,
                None => rows.push(new),
            }
        })
    };
    assert_finds(Rule::DuplicateKey, &upsert(1).check());
    upsert(0).assert_holds();
}
