//! The minimal scenario for each kind of fault, and properties that hold for any.

use std::sync::Arc;

use proptest::prelude::*;

use super::simplicity::{plainer_leaves, rank};
use super::*;
use crate::model::shape::Shape;
use crate::model::shape::arbitrary::{any_shape, seeded};
use crate::reducer::generate::{Plan, Random, Source};

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn domain(start: Start, shape: Shape) -> Domain {
    Domain { start, states: shape.clone().into(), updates: shape.into(), literals: Vec::new(), samples: Vec::new() }
}

fn from_empty(shape: Shape) -> Domain {
    domain(Start::Value(Value::list([])), shape)
}

fn counts() -> Shape {
    Shape::Map(Box::new(Shape::Str), Box::new(Shape::INT))
}

/// `text` is the start, the history and the updates, as a JSON list.
fn scenario(text: &str) -> Scenario {
    let (start, history, updates) = serde_json::from_str(text).unwrap();
    Scenario { start, history, updates }
}

/// The last scenario that failed, and how many were tried.
fn shrunk_with(
    domain: &Domain,
    failing: Scenario,
    effort: Effort,
    fails: impl Fn(&Scenario) -> bool,
) -> (Scenario, usize) {
    let (mut best, mut attempts) = (failing.clone(), 0);
    assert!(fails(&failing));
    shrink(domain, failing, effort, &mut |candidate| {
        attempts += 1;
        fails(candidate).then(|| best = candidate.clone()).is_some()
    });
    (best, attempts)
}

#[track_caller]
fn assert_shrinks(domain: &Domain, from: &str, fails: impl Fn(&Scenario) -> bool, to: &str) {
    assert_eq!(shrunk_with(domain, scenario(from), USUAL_EFFORT, fails).0, scenario(to));
}

fn items_in<'a>(writes: impl IntoIterator<Item = &'a Value>) -> usize {
    writes.into_iter().map(|it| it.items().map(<[_]>::len).or(it.entries().map(<[_]>::len)).unwrap_or(0)).sum()
}

#[test]
fn values_rank_by_size_and_then_by_plainness() {
    let ascending = json(
        r#"[false, true, 0, 1, -1, 2, -2, 3, 0.0, 2.0, 0.5, 0.25, "a", "e", "", "z", "aa", {"$constant": "A"}, [], {}, null,
            [0], [1], [null], {"$object": ["A", 0]}, [0, 0], {"a": 0}]"#,
    );
    for pair in ascending.items().unwrap().windows(2) {
        assert!(rank([&pair[0]].into_iter()) < rank([&pair[1]].into_iter()), "{} and {}", pair[0], pair[1]);
    }
}

#[test]
fn plainer_leaves_are_plainer_and_come_plainest_first() {
    for (leaf, plainer) in [
        ("true", "[false]"),
        ("0", "[]"),
        ("-1", "[0, 1]"),
        ("100", "[0, 1, -1, 2, 3, 64, 50, 75, 88, 94, 97, 99]"),
        ("-5", "[0, 1, -1, 2, 3, -4, -3]"),
        ("2.75", "[0.0, 1.0, -1.0, 2.0, 0.1, 0.2, 0.3, 3.0, 2.8]"),
        (r#""c""#, r#"["a", "b"]"#),
        ("[1]", "[]"),
    ] {
        assert_eq!(Value::list(plainer_leaves(&json(leaf))), json(plainer), "{leaf}");
    }
}

#[test]
fn chunks_are_dropped_until_only_what_matters_is_left() {
    let wanted = [3, 17, 38];
    assert_eq!(drop_chunks((0..40).collect(), &mut |kept| wanted.iter().all(|it| kept.contains(it))), wanted);
    // Where only the length matters, a few attempts for each size of chunk show that.
    let mut attempts = 0;
    let kept = drop_chunks((0..1_000).collect(), &mut |kept: &[u32]| {
        attempts += 1;
        kept.len() == 1_000
    });
    assert_eq!((kept.len(), attempts), (1_000, 1 + 2 + 4 + 8 + 6 * 16));
}

#[test]
fn a_number_shrinks_to_its_threshold() {
    let is_large = |it: &Scenario| it.updates[0] >= Value::Int(700);
    assert_shrinks(&from_empty(Shape::INT), "[[], [5, 6], [9001]]", is_large, "[[], [], [700]]");
    assert_shrinks(&from_empty(Shape::Int(3, 9)), "[[], [], [8]]", |_| true, "[[], [], [3]]");
    assert_shrinks(&from_empty(Shape::Any), r#"[[], [], [{"k": ["x"]}]]"#, |_| true, "[[], [], [0]]");
}

#[test]
fn a_shared_key_is_renamed_everywhere_at_once() {
    let clash = |it: &Scenario| match [0, 1].map(|index| it.updates.get(index)?.entries()) {
        [Some(a), Some(b)] => a.iter().any(|(key, x)| b.iter().any(|(other, y)| key == other && x != y)),
        _ => false,
    };
    let from = r#"[[], [{"p": 4}], [{"x": 1, "shared": 9}, {"shared": 7, "y": 2}]]"#;
    assert_shrinks(&from_empty(counts()), from, clash, r#"[[], [], [{"a": 0}, {"a": 1}]]"#);
}

#[test]
fn names_are_swapped_when_both_are_needed() {
    let is_aba = |it: &Scenario| matches!(it.updates[0].items(), Some([a, b, c]) if a == c && a != b);
    assert_shrinks(
        &from_empty(Shape::list(Shape::Str)),
        r#"[[], [], [["b", "a", "b"]]]"#,
        is_aba,
        r#"[[], [], [["a", "b", "a"]]]"#,
    );
}

#[test]
fn one_name_may_give_way_to_another_everywhere() {
    let ends_twice = |it: &Scenario| matches!(it.updates[0].items(), Some([_, b, c]) if b == c);
    assert_shrinks(
        &from_empty(Shape::list(Shape::Str)),
        r#"[[], [], [["a", "b", "b"]]]"#,
        ends_twice,
        r#"[[], [], [["a", "a", "a"]]]"#,
    );
}

#[test]
fn one_of_several_equal_parts_shrinks_by_itself() {
    let pairs = from_empty(Shape::list(Shape::list(Shape::INT)));
    let keeps_a_seven = |it: &Scenario| matches!(it.updates[0].items(), Some([a, b]) if items_in([a]) == 2 && a.items().unwrap()[1] == 7.into() && items_in([b]) == 1);
    assert_shrinks(&pairs, "[[], [], [[[7, 7], [7]]]]", keeps_a_seven, "[[], [], [[[0, 7], [0]]]]");
}

#[test]
fn earlier_writes_are_joined() {
    let has_three = |it: &Scenario| items_in(&it.history) >= 3;
    assert_shrinks(
        &from_empty(Shape::list(Shape::INT)),
        "[[], [[4], [5], [6]], [[7]]]",
        has_three,
        "[[], [[0, 0, 0]], [[]]]",
    );
    let has_two_keys = |it: &Scenario| {
        it.history.iter().flat_map(|write| write.entries().unwrap()).map(|(key, _)| key).collect::<HashSet<_>>().len()
            > 1
    };
    assert_shrinks(
        &from_empty(counts()),
        r#"[[], [{"x": 1}, {"y": 2}], [{}]]"#,
        has_two_keys,
        r#"[[], [{"a": 0, "b": 0}], [{}]]"#,
    );
}

#[test]
fn a_fault_in_an_earlier_write_becomes_the_update() {
    let has_seven = |it: &Scenario| it.writes().any(|write| *write == Value::Int(7));
    assert_shrinks(&from_empty(Shape::INT), "[[], [3, 7, 4], [5]]", has_seven, "[[], [], [7]]");
}

#[test]
fn updates_are_dropped_and_put_in_order_but_one_stays() {
    let domain = from_empty(Shape::INT);
    assert_shrinks(&domain, "[[], [], [4, 5, 6]]", |_| true, "[[], [], [0]]");
    let has_both = |it: &Scenario| [7, 9].iter().all(|&number| it.updates.contains(&Value::Int(number)));
    assert_shrinks(&domain, "[[], [], [9, 4, 7]]", has_both, "[[], [], [7, 9]]");
}

#[test]
fn only_a_start_that_was_drawn_shrinks() {
    for (start, to) in
        [(Start::Value(8.into()), "[8, [], [0]]"), (Start::Unset, "[0, [], [0]]"), (Start::Drawn, "[0, [], [0]]")]
    {
        assert_shrinks(&domain(start, Shape::INT), "[8, [], [8]]", |_| true, to);
    }
    // An unset channel starts with its first write, so that must be an update as well as a state.
    let narrow = Domain { updates: Shape::Int(2, 9).into(), ..domain(Start::Unset, Shape::INT) };
    assert_shrinks(&narrow, "[8, [], [8]]", |_| true, "[2, [], [2]]");
    let drawn = |states: Shape| Domain { states: states.into(), ..domain(Start::Drawn, Shape::INT) };
    assert_shrinks(&drawn(Shape::Int(3, 9)), "[8, [], [8]]", |it| it.start == it.updates[0], "[3, [], [3]]");
    assert_shrinks(&drawn(Shape::list(Shape::INT)), "[[5, 6], [], [8]]", |_| true, "[[], [], [0]]");
}

#[test]
fn a_sample_outside_the_type_stays_while_the_rest_shrinks() {
    let has_sample = |it: &Scenario| it.history.contains(&"sample".into());
    assert_shrinks(&from_empty(Shape::INT), r#"[[], [4, "sample"], [5]]"#, has_sample, r#"[[], ["sample"], [0]]"#);
}

#[test]
fn a_users_generator_does_its_own_shrinking() {
    struct Evens;
    impl Source for Evens {
        fn draw(&self, _: &mut Random, _: usize, _: usize) -> Vec<Value> {
            Vec::new()
        }

        fn shrink(&self, value: &Value, keep: &mut dyn FnMut(Value) -> bool) {
            let Value::Int(from) = *value else { return };
            (1..from / 2).rev().take_while(|half| keep(Value::Int(half * 2))).count();
        }
    }
    let evens = Inputs { shape: Shape::INT, source: Some(Arc::new(Evens)) };
    let domain = Domain { states: evens.clone(), updates: evens, ..domain(Start::Drawn, Shape::INT) };
    assert_shrinks(&domain, "[6, [], [20]]", |it| it.updates[0] > Value::Int(10), "[2, [], [12]]");
}

#[test]
fn effort_is_counted_in_attempts_and_in_parts() {
    let (domain, failing) = (from_empty(Shape::list(Shape::INT)), scenario("[[], [], [[9, 9, 9, 9, 9, 9, 9, 9]]]"));
    let attempts = |effort| shrunk_with(&domain, failing.clone(), effort, |it| *it == failing).1;
    assert_eq!(attempts(Effort { attempts: 5, ..USUAL_EFFORT }), 5);
    assert_eq!(attempts(Effort { parts: 1, ..USUAL_EFFORT }), 1);
    assert!(attempts(USUAL_EFFORT) > 10);
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn every_candidate_could_have_been_drawn_and_is_tried_once(shape in any_shape(), seed: u64, index in 0..5_usize, divisor in 1..4_usize) {
        let domain = from_empty(shape.clone());
        let (round, mut random) = Plan::new(&domain, seed, 1_000).round(index, &[]);
        let failing = round.scenario(*round.cases(&mut random, 0).last().unwrap(), 2);
        let (mut best, mut tried) = (failing.clone(), HashSet::new());
        prop_assert!(failing.writes().all(|write| shape.admits(write)));
        shrink(&domain, failing.clone(), USUAL_EFFORT, &mut |candidate| {
            assert!(candidate.writes().all(|write| shape.admits(write)), "{candidate:?}");
            assert!(rank(candidate.values()) < rank(best.values()) && tried.insert(candidate.clone()));
            (candidate.size() * divisor >= failing.size()).then(|| best = candidate.clone()).is_some()
        });
    }
}
