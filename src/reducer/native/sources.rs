//! Inputs from a proptest strategy or a quickcheck `Arbitrary`.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use quickcheck::{Arbitrary, Gen};
use rand::RngExt;

use super::closure::Data;
use crate::model::value::Value;
use crate::reducer::generate::{Random, Source};

/// A generator's own shrinking may never end, for instance over floats.
const MAX_SHRINK_STEPS: usize = 2_000;

/// What proptest's `XorShift` generator starts from.
type Seed = [u8; 16];

pub(super) struct Proptest<F> {
    /// Builds the strategy where it is needed, since a boxed one cannot cross threads.
    build: F,
    /// Proptest shrinks a value's tree, not the value, so the tree must be grown again.
    seeds: Mutex<HashMap<Value, Seed>>,
}

impl<F> Proptest<F> {
    pub fn new(build: F) -> Self {
        Self { build, seeds: Mutex::default() }
    }
}

fn tree<G: Strategy>(strategy: &G, seed: Seed) -> Option<G::Tree> {
    let config = Config { failure_persistence: None, ..Config::default() };
    let random = TestRng::from_seed(RngAlgorithm::XorShift, &seed);
    strategy.new_tree(&mut TestRunner::new_with_rng(config, random)).ok()
}

impl<G: Strategy<Value: Data>, F: Fn() -> G + Send + Sync> Source for Proptest<F> {
    fn draw(&self, random: &mut Random, count: usize, _size: usize) -> Vec<Value> {
        let strategy = (self.build)();
        let mut drawn = Vec::with_capacity(count);
        for _ in 0..count {
            let seed: Seed = random.random();
            let Some(tree) = tree(&strategy, seed) else { continue };
            if let Ok(value) = Value::of(&tree.current()) {
                drawn.push((value, seed));
            }
        }
        let mut known = self.seeds.lock().unwrap_or_else(PoisonError::into_inner);
        for (value, seed) in &drawn {
            // The least seed wins, whichever thread comes first.
            known.entry(value.clone()).and_modify(|old| *old = (*old).min(*seed)).or_insert(*seed);
        }
        drawn.into_iter().map(|(value, _)| value).collect()
    }

    fn shrink(&self, value: &Value, keep: &mut dyn FnMut(Value) -> bool) {
        let seed = self.seeds.lock().unwrap_or_else(PoisonError::into_inner).get(value).copied();
        let Some(mut tree) = seed.and_then(|seed| tree(&(self.build)(), seed)) else { return };
        let mut kept = Some(value.clone());
        let mut moved = tree.simplify();
        for _ in 0..MAX_SHRINK_STEPS {
            if !moved {
                break;
            }
            let current = Value::of(&tree.current()).ok();
            let still_fails = current == kept || current.clone().is_some_and(&mut *keep);
            if still_fails {
                kept = current;
                moved = tree.simplify();
            } else {
                moved = tree.complicate();
            }
        }
    }
}

pub(super) struct Quickcheck<T>(pub PhantomData<fn() -> T>);

impl<T: Data + Arbitrary> Source for Quickcheck<T> {
    fn draw(&self, random: &mut Random, count: usize, size: usize) -> Vec<Value> {
        let mut generator = Gen::from_size_and_seed(size + 1, random.random());
        (0..count).filter_map(|_| Value::of(&T::arbitrary(&mut generator)).ok()).collect()
    }

    fn shrink(&self, value: &Value, keep: &mut dyn FnMut(Value) -> bool) {
        let Ok(mut failing) = value.to::<T>() else { return };
        while let Some(simpler) = first_kept(&failing, keep) {
            failing = simpler;
        }
    }
}

/// The first of quickcheck's simpler forms of `failing` that `keep` accepts.
fn first_kept<T: Data + Arbitrary>(failing: &T, keep: &mut dyn FnMut(Value) -> bool) -> Option<T> {
    for simpler in failing.shrink().take(MAX_SHRINK_STEPS) {
        let Ok(value) = Value::of(&simpler) else { continue };
        if keep(value) {
            return Some(simpler);
        }
    }
    None
}
