//! One round's pool of values, and the cases that index it.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use rand::RngExt;
use rand::seq::index;
use serde::Serialize;

use super::random::Random;
use crate::model::scenario::Scenario;
use crate::model::value::Value;

/// The index of a state, then those of the updates `a`, `b` and `c`.
pub(crate) type Case = [usize; 4];

#[derive(Debug, Default, Serialize)]
pub(crate) struct Round {
    pub updates: Vec<Value>,
    /// The first has no history.
    pub states: Vec<Recipe>,
    /// States and updates that differ in one part from a case that reached new code.
    #[serde(skip)]
    pub(super) neighbours: Vec<(usize, usize)>,
    /// How many of the updates may stand in a case. The rest only build states.
    #[serde(skip)]
    pub(super) operands: usize,
    #[serde(skip)]
    pub(super) cases: usize,
    /// Items can be told apart by their content.
    #[serde(skip)]
    pub distinct: bool,
    #[serde(skip)]
    pub wide: bool,
    #[serde(skip)]
    pub index: usize,
}

/// A state, as the pool's updates that lead to it.
#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct Recipe {
    pub start: Value,
    pub history: Vec<usize>,
}

impl Round {
    /// Different cases, simplest states first, and then the neighbours.
    pub fn cases(&self, random: &mut Random, at_least: usize) -> Vec<Case> {
        let wanted = self.cases.max(at_least);
        let operands = self.operands;
        let pairs = self.states.len() * operands;
        // Where there are enough pairs of a state and an update, no two cases share one.
        let per_pair = if pairs < self.cases { operands } else { 1 };
        let possible = pairs * per_pair;
        let mut picks = index::sample(random, possible, wanted.min(possible)).into_vec();
        picks.sort_unstable();

        let mut any_update = || random.random_range(0..operands);
        let mut cases = Vec::with_capacity(picks.len() + self.neighbours.len());
        for pick in picks {
            let pair = pick / per_pair;
            let b = if per_pair > 1 { pick % per_pair } else { any_update() };
            cases.push([pair / operands, pair % operands, b, any_update()]);
        }
        for &(state, a) in &self.neighbours {
            cases.push([state, a, any_update(), any_update()]);
        }
        cases
    }

    /// Each state once.
    pub fn states_alone(&self) -> Vec<Case> {
        (0..self.states.len().min(self.cases)).map(|state| [state, 0, 0, 0]).collect()
    }

    /// Each update once, on the state that has no history.
    pub fn updates_alone(&self) -> Vec<Case> {
        (0..self.operands.min(self.cases)).map(|update| [0, update, 0, 0]).collect()
    }

    /// A function that hashes the operands of a case, if its state is among `states`, which the recipes led to.
    pub fn identities(&self, states: &[Value]) -> impl Fn(&[usize]) -> Option<u64> + use<> {
        let hasher = FixedState::default();
        let hashes = |values: &[Value]| -> Vec<u64> { values.iter().map(|value| hasher.hash_one(value)).collect() };
        let state_hashes = hashes(states);
        let update_hashes = hashes(&self.updates[..self.operands]);
        move |case| {
            let mut hash = *state_hashes.get(case[0])?;
            for &update in &case[1..] {
                hash = hasher.hash_one((hash, update_hashes[update]));
            }
            Some(hash)
        }
    }

    /// Every text in its updates, which includes the names of fields and variants.
    pub fn words(&self) -> Vec<&str> {
        let mut words = Vec::new();
        for update in &self.updates {
            update.walk(&mut |part| words.extend(part.as_str()));
        }
        words
    }

    pub fn scenario(&self, case: Case, arity: usize) -> Scenario {
        let Recipe { start, history } = &self.states[case[0]];
        let values = |indexes: &[usize]| indexes.iter().map(|&index| self.updates[index].clone()).collect();
        Scenario { start: start.clone(), history: values(history), updates: values(&case[1..=arity]) }
    }
}
