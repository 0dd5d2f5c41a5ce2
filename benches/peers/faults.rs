//! Planted faults found and shrunk per second. Ours is a whole check; the peer tests the one law that breaks.

use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};
use reducer_lab::{Law, Reducer, Verdict};

use crate::rates::{Clock, Rates};
use crate::rust_reducers::{List, key};

/// Only drops a repeat that stands next to its twin.
fn neighbours_only(old: &List, new: &List) -> List {
    let mut all = [&old[..], new].concat();
    all.dedup();
    all
}

pub fn measure(rates: &mut Rates) {
    rates.measure("Rust fault, reducer-lab", Clock::OneCore, |seed| {
        usize::from(
            Reducer::new("planted", neighbours_only).seed(seed).check().law(Law::Idempotence).verdict
                == Verdict::Violated,
        )
    });
    rates.measure("Rust fault, proptest", Clock::OneCore, |_| {
        let list = prop::collection::vec(key(), 0..=8);
        let result = TestRunner::new(Config { failure_persistence: None, ..Config::default() }).run(
            &(list.clone(), list),
            |(s, a)| {
                prop_assert_eq!(neighbours_only(&neighbours_only(&s, &a), &a), neighbours_only(&s, &a));
                Ok(())
            },
        );
        usize::from(result.is_err())
    });
    rates.compare("Rust fault, reducer-lab", "Rust fault, proptest");
}
