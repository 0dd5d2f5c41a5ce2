//! One round's pool of values, and the cases that index it.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use rand::seq::index;
use serde::Serialize;

use super::random::Random;
use crate::scenario::Scenario;
use crate::value::Value;

/// The index of a state, then those of the updates `a`, `b` and `c`.
pub(crate) type Case = [usize; 4];

#[derive(Debug, Default, Serialize)]
pub(crate) struct Round {
    pub updates: Vec<Value>,
    /// The first has no history.
    pub states: Vec<Recipe>,
    /// Single calls that differ in one part from a case that reached new code.
    #[serde(skip)]
    pub neighbours: Vec<Case>,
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
    /// Different cases with `arity` updates each, simplest states first.
    pub fn cases(&self, random: &mut Random, arity: usize, states: usize) -> Vec<Case> {
        let per_state = self.operands.pow(arity as u32);
        let total = self.states.len().min(states) * per_state;
        let mut picks = index::sample(random, total, self.cases.min(total)).into_vec();
        picks.sort_unstable();
        let digit = |pick: usize, place: u32| pick % per_state / self.operands.max(1).pow(place) % self.operands.max(1);
        picks.into_iter().map(|pick| [pick / per_state, digit(pick, 0), digit(pick, 1), digit(pick, 2)]).collect()
    }

    /// A function that hashes the operands of a case. `states` are those that the recipes led to, where that is known.
    pub fn identities(&self, states: &[Value]) -> impl Fn(&[usize]) -> u64 + use<> {
        let hasher = FixedState::default();
        let state =
            |index: usize| states.get(index).map_or(hasher.hash_one((self.index, index)), |it| hasher.hash_one(it));
        let states: Vec<u64> = (0..self.states.len()).map(state).collect();
        let updates: Vec<u64> = self.updates[..self.operands].iter().map(|it| hasher.hash_one(it)).collect();
        move |case| case[1..].iter().fold(states[case[0]], |hash, &update| hasher.hash_one((hash, updates[update])))
    }

    pub fn scenario(&self, case: Case, arity: usize) -> Scenario {
        let Recipe { start, history } = &self.states[case[0]];
        let values = |indexes: &[usize]| indexes.iter().map(|&index| self.updates[index].clone()).collect();
        Scenario { start: start.clone(), history: values(history), updates: values(&case[1..=arity]) }
    }
}
