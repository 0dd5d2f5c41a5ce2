//! Reducer calls per second on Rust reducers. Peers test associativity and idempotence, in five calls.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::hint::black_box;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, TestRunner};
use quickcheck::{Arbitrary, Gen};
use reducer_lab::{Data, Reducer};

use crate::rates::{Clock, Rates};

const CASES: usize = 50_000;
const TRIPLES: u32 = 5_000;
const KEYS: [&str; 12] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"];

pub type List = Vec<String>;
type Map = BTreeMap<String, (String, i32)>;

thread_local!(static CALLS: Cell<usize> = const { Cell::new(0) });

fn merge(old: &Map, new: &Map) -> Map {
    CALLS.set(CALLS.get() + 1);
    old.iter().chain(new).map(|(key, record)| (key.clone(), record.clone())).collect()
}

fn unique(old: &List, new: &List) -> List {
    CALLS.set(CALLS.get() + 1);
    let mut all = old.clone();
    for item in new {
        all.extend((!all.contains(item)).then(|| item.clone()));
    }
    all
}

pub fn key() -> impl Strategy<Value = String> + Clone {
    prop::sample::select(&KEYS[..]).prop_map(String::from)
}

fn pooled(generator: &mut Gen) -> impl Iterator<Item = (String, (String, i32))> {
    let key = |generator: &mut Gen| generator.choose(&KEYS).unwrap().to_string();
    (0..<usize as Arbitrary>::arbitrary(generator) % 9)
        .map(move |_| (key(generator), (key(generator), <i32 as Arbitrary>::arbitrary(generator))))
}

/// The calls that `work` makes, on all the pool's threads.
fn calls(work: impl FnOnce()) -> usize {
    work();
    rayon::broadcast(|_| CALLS.take()).into_iter().sum()
}

fn compare<T: Data + std::fmt::Debug, S: Strategy<Value = T>>(
    rates: &mut Rates,
    kind: &str,
    f: fn(&T, &T) -> T,
    strategy: fn() -> S,
    draw: fn(&mut Gen) -> T,
) {
    let laws = |s: &T, a: &T, b: &T| {
        let after = f(s, a);
        assert!(f(&after, b) == f(s, &f(a, b)) && f(&after, a) == after);
    };
    let [ours, two_cores, bare, proptest, quickcheck] =
        ["reducer-lab", "reducer-lab on two cores", "bare loop", "proptest", "quickcheck"]
            .map(|it| format!("Rust {kind}, {it}"));
    let check =
        |seed| calls(|| Reducer::new("timed", move |a: &T, b: &T| f(a, b)).seed(seed).cases(CASES).assert_holds());
    rates.measure(&ours, Clock::OneCore, check);
    rates.measure(&two_cores, Clock::Elapsed(2), check);

    let mut runner = TestRunner::deterministic();
    let ready: Vec<T> = (0..TRIPLES + 2).map(|_| strategy().new_tree(&mut runner).unwrap().current()).collect();
    rates.measure(&bare, Clock::OneCore, |_| {
        calls(|| black_box(&ready).windows(3).for_each(|it| laws(&it[0], &it[1], &it[2])))
    });
    rates.measure(&proptest, Clock::OneCore, |_| {
        let mut runner = TestRunner::new(Config { cases: TRIPLES, failure_persistence: None, ..Config::default() });
        let test = |(s, a, b): (T, T, T)| {
            laws(&s, &a, &b);
            Ok(())
        };
        calls(|| runner.run(&(strategy(), strategy(), strategy()), test).unwrap())
    });
    rates.measure(&quickcheck, Clock::OneCore, |seed| {
        let generator = &mut Gen::from_size_and_seed(8, seed);
        calls(|| (0..TRIPLES).for_each(|_| laws(&draw(generator), &draw(generator), &draw(generator))))
    });
    [&bare, &proptest, &quickcheck].into_iter().for_each(|peer| rates.compare(&ours, peer));
    rates.compare(&two_cores, &quickcheck);
}

pub fn measure(rates: &mut Rates) {
    compare(
        rates,
        "map",
        merge,
        || prop::collection::btree_map(key(), (key(), any::<i32>()), 0..=8),
        |it| pooled(it).collect(),
    );
    compare(
        rates,
        "list",
        unique,
        || prop::collection::vec(key(), 0..=8),
        |it| pooled(it).map(|(key, _)| key).collect(),
    );
}
