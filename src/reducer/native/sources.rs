//! Inputs from a proptest strategy, a quickcheck `Arbitrary`, or a list.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use quickcheck::{Arbitrary, Gen};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::closure::Plain;
use super::ledger::{Abilities, Ledger};
use crate::model::value::Value;
use crate::reducer::generate::{Random, Source};

/// A generator's own shrinking may never end, for instance over floats.
const MAX_SHRINK_STEPS: usize = 2_000;

/// Makes the source for one check, which keeps what it draws in that check's ledger.
pub(super) type MakeSource<T> = Arc<dyn Fn(Arc<Ledger<T>>) -> Arc<dyn Source> + Send + Sync>;

/// What proptest's `XorShift` generator starts from.
type Seed = [u8; 16];

pub(super) fn proptest<G: Strategy<Value: Plain>>(
    build: impl Fn() -> G + Send + Sync + 'static,
) -> MakeSource<G::Value> {
    let build = Arc::new(build);
    Arc::new(move |ledger| Arc::new(Proptest { build: build.clone(), ledger, seeds: Mutex::default() }))
}

/// Whatever a strategy draws has `Debug`.
pub(super) fn with_debug<G: Strategy>(abilities: Abilities<G::Value>) -> Abilities<G::Value> {
    abilities.with_debug()
}

pub(super) fn quickcheck<T: Plain + Arbitrary>() -> MakeSource<T> {
    Arc::new(|ledger| Arc::new(Quickcheck(ledger)))
}

pub(super) fn listed<T: Plain>(values: Vec<T>) -> MakeSource<T> {
    Arc::new(move |ledger| Arc::new(Listed(values.iter().map(|value| ledger.keep(value.clone())).collect())))
}

struct Proptest<F, T> {
    /// Builds the strategy where it is needed, since a boxed one cannot cross threads.
    build: Arc<F>,
    ledger: Arc<Ledger<T>>,
    /// Proptest shrinks a value's tree, not the value, so the tree must be grown again.
    seeds: Mutex<HashMap<Value, Seed>>,
}

fn tree<G: Strategy>(strategy: &G, seed: Seed) -> Option<G::Tree> {
    let config = Config { failure_persistence: None, ..Config::default() };
    let random = TestRng::from_seed(RngAlgorithm::XorShift, &seed);
    strategy.new_tree(&mut TestRunner::new_with_rng(config, random)).ok()
}

impl<G: Strategy<Value = T>, T: Plain, F: Fn() -> G + Send + Sync> Source for Proptest<F, T> {
    fn draw(&self, random: &mut Random, count: usize, _size: usize) -> Vec<Value> {
        let strategy = (self.build)();
        let mut seeds = self.seeds.lock().unwrap_or_else(PoisonError::into_inner);
        let mut drawn = Vec::with_capacity(count);
        for _ in 0..count {
            let seed: Seed = random.random();
            let Some(tree) = tree(&strategy, seed) else { continue };
            let key = self.ledger.keep(tree.current());
            seeds.entry(key.clone()).or_insert(seed);
            drawn.push(key);
        }
        drawn
    }

    fn shrink(&self, value: &Value, keep: &mut dyn FnMut(Value) -> bool) {
        let seed = self.seeds.lock().unwrap_or_else(PoisonError::into_inner).get(value).copied();
        let Some(mut tree) = seed.and_then(|seed| tree(&(self.build)(), seed)) else { return };
        let mut kept = value.clone();
        let mut moved = tree.simplify();
        for _ in 0..MAX_SHRINK_STEPS {
            if !moved {
                break;
            }
            let current = self.ledger.keep(tree.current());
            let still_fails = current == kept || keep(current.clone());
            if still_fails {
                kept = current;
                moved = tree.simplify();
            } else {
                moved = tree.complicate();
            }
        }
    }
}

struct Quickcheck<T>(Arc<Ledger<T>>);

impl<T: Plain + Arbitrary> Source for Quickcheck<T> {
    fn draw(&self, random: &mut Random, count: usize, size: usize) -> Vec<Value> {
        let mut generator = Gen::from_size_and_seed(size + 1, random.random());
        (0..count).map(|_| self.0.keep(T::arbitrary(&mut generator))).collect()
    }

    fn shrink(&self, value: &Value, keep: &mut dyn FnMut(Value) -> bool) {
        let mut failing = self.0.get(value);
        while let Some(value) = failing {
            failing = value.shrink().take(MAX_SHRINK_STEPS).find(|simpler| keep(self.0.keep(simpler.clone())));
        }
    }
}

struct Listed(Vec<Value>);

impl Source for Listed {
    fn draw(&self, random: &mut Random, count: usize, _size: usize) -> Vec<Value> {
        (0..count).filter_map(|_| self.0.choose(random).cloned()).collect()
    }

    fn shrink(&self, _: &Value, _: &mut dyn FnMut(Value) -> bool) {}
}
