//! Reducer calls per second on Rust reducers. Peers test associativity and idempotence, in five calls.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::hint::black_box;
use std::sync::{Arc, Mutex};

use proptest::test_runner::{Config, TestRunner};
use quickcheck::{Arbitrary, Gen};
use reducer_lab::{Data, Reducer};

use crate::draws::{Draw, KEYS};
use crate::rates::{Clock, Rates};

const CASES: usize = 50_000;
const SAMPLE_EVERY: usize = 499;
/// The bare loop stays on a few inputs at a time, so that it does not wait for memory.
const HOT_PAIRS: usize = 64;
const REPEATS: usize = 50;
const TRIPLES: u32 = 5_000;
type List = Vec<String>;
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

fn compare<T: Data + Draw>(rates: &mut Rates, kind: &str, f: fn(&T, &T) -> T, draw: fn(&mut Gen) -> T) {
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

    // The bare loop makes a sample of the very calls that a check makes, and nothing else.
    let sample = Arc::new(Mutex::new(Vec::new()));
    let recorded = sample.clone();
    let recording = move |a: &T, b: &T| {
        recorded.lock().unwrap().extend(CALLS.get().is_multiple_of(SAMPLE_EVERY).then(|| (a.clone(), b.clone())));
        f(a, b)
    };
    calls(|| Reducer::new("recorded", recording).cases(CASES).assert_holds());
    let ready = sample.lock().unwrap().clone();
    rates.measure(&bare, Clock::OneCore, |_| {
        let hot = ready.chunks(HOT_PAIRS).flat_map(|pairs| pairs.iter().cycle().take(REPEATS * pairs.len()));
        calls(|| hot.for_each(|(a, b)| drop(black_box(f(a, b)))))
    });
    rates.measure(&proptest, Clock::OneCore, |_| {
        let mut runner = TestRunner::new(Config { cases: TRIPLES, failure_persistence: None, ..Config::default() });
        let test = |[s, a, b]: [T; 3]| {
            laws(&s, &a, &b);
            Ok(())
        };
        calls(|| runner.run(&[(); 3].map(|()| T::strategy(true)), test).unwrap())
    });
    rates.measure(&quickcheck, Clock::OneCore, |seed| {
        let generator = &mut Gen::from_size_and_seed(8, seed);
        calls(|| (0..TRIPLES).for_each(|_| laws(&draw(generator), &draw(generator), &draw(generator))))
    });
    [&bare, &proptest, &quickcheck].into_iter().for_each(|peer| rates.compare(&ours, peer));
    rates.compare(&two_cores, &quickcheck);
}

pub fn measure(rates: &mut Rates) {
    compare(rates, "map", merge, |it| pooled(it).collect());
    compare(rates, "list", unique, |it| pooled(it).map(|(key, _)| key).collect());
}
