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
        let (operands, pairs) = (self.operands, self.states.len() * self.operands);
        // Where there are enough pairs of a state and an update, no two cases share one.
        let per_pair = if pairs < self.cases { operands } else { 1 };
        let mut picks = index::sample(random, pairs * per_pair, wanted.min(pairs * per_pair)).into_vec();
        picks.sort_unstable();
        let sampled = picks.into_iter().map(|pick| {
            let pair = pick / per_pair;
            (pair / operands, pair % operands, (per_pair > 1).then_some(pick % per_pair))
        });
        let neighbours = self.neighbours.iter().map(|&(state, update)| (state, update, None));
        let mut any = || random.random_range(0..operands);
        sampled.chain(neighbours).map(|(s, a, b)| [s, a, b.unwrap_or_else(&mut any), any()]).collect()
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
        let [states, updates]: [Vec<u64>; 2] =
            [states, &self.updates[..self.operands]].map(|it| it.iter().map(|value| hasher.hash_one(value)).collect());
        move |case| {
            Some(case[1..].iter().fold(*states.get(case[0])?, |hash, &update| hasher.hash_one((hash, updates[update]))))
        }
    }

    pub fn scenario(&self, case: Case, arity: usize) -> Scenario {
        let Recipe { start, history } = &self.states[case[0]];
        let values = |indexes: &[usize]| indexes.iter().map(|&index| self.updates[index].clone()).collect();
        Scenario { start: start.clone(), history: values(history), updates: values(&case[1..=arity]) }
    }
}
