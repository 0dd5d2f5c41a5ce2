//! The rounds of a run: a sweep over sizes and palettes, and then bulk for as many more cases as are asked for.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::domain::{Domain, Inputs, Start};
use super::palette::{Palette, Spread};
use super::random::{Random, stream};
use super::round::{Recipe, Round};
use crate::model::scenario::Scenario;
use crate::model::value::Value;

/// Enough to find each planted fault of the tests on 99 in 100 seeds.
pub(crate) const DEFAULT_CASES: usize = 1_000;
/// Rounds in the sweep.
const SWEEP: usize = 48;
const MAX_CASES_PER_ROUND: usize = 4_096;
const LENGTHS: [usize; 7] = [1, 2, 2, 3, 3, 4, 8];
/// Just past the caps that people choose: 10, 20, 50 and 100 or 128.
const WIDE_LENGTHS: [usize; 4] = [12, 24, 56, 130];
const MAX_LITERAL_CAP: i128 = 2_000;
const WIDE_EVERY: usize = 6;

/// Updates without repeats.
#[derive(Default)]
struct Pool {
    updates: Vec<Value>,
    by_hash: HashMap<u64, usize>,
}

impl Pool {
    fn index_of(&mut self, update: Value) -> usize {
        let hash = FixedState::default().hash_one(&update);
        *self.by_hash.entry(hash).or_insert_with(|| {
            self.updates.push(update);
            self.updates.len() - 1
        })
    }
}

/// Makes any round of a run from its index.
pub(crate) struct Plan<'a> {
    domain: &'a Domain,
    seed: u64,
    cases: usize,
    wide_lengths: Vec<usize>,
}

impl<'a> Plan<'a> {
    pub const SWEEP: usize = SWEEP;

    pub fn new(domain: &'a Domain, seed: u64, cases: usize) -> Self {
        let mut caps: Vec<usize> = (domain.literals.iter())
            .filter_map(|literal| match literal {
                Value::Int(cap @ 131..=MAX_LITERAL_CAP) => usize::try_from(cap + 2).ok(),
                _ => None,
            })
            .collect();
        caps.sort_unstable();
        caps.dedup();
        // Each of the usual lengths comes twice, since one round's palette may never grow the state.
        let wide_lengths = WIDE_LENGTHS.into_iter().chain(caps.into_iter().take(2)).chain(WIDE_LENGTHS).collect();
        Self { domain, seed, cases, wide_lengths }
    }

    /// How many rounds hold the cases that were asked for, if none is refused.
    pub fn rounds(&self) -> usize {
        self.cases.div_ceil(self.cases_in(SWEEP)).max(SWEEP)
    }

    /// The sweep is no larger than the default, so asking for more cases only adds to it.
    fn cases_in(&self, round: usize) -> usize {
        let cases = if round < SWEEP { self.cases.min(DEFAULT_CASES) } else { self.cases };
        cases.div_ceil(SWEEP - SWEEP / WIDE_EVERY).clamp(1, MAX_CASES_PER_ROUND)
    }

    /// `corpus` holds scenarios that reached new code. Some updates are variations on theirs.
    pub fn round(&self, index: usize, corpus: &[Scenario]) -> (Round, Random) {
        let mut random = stream(self.seed, index as u64);
        let round = match self.wide_lengths.get(index / WIDE_EVERY) {
            Some(&len) if index % WIDE_EVERY == WIDE_EVERY - 1 => self.wide_round(&mut random, len),
            _ => self.narrow_round(&mut random, index, corpus),
        };
        (Round { index, ..round }, random)
    }

    fn narrow_round(&self, random: &mut Random, index: usize, corpus: &[Scenario]) -> Round {
        let Domain { updates: inputs, literals, samples, .. } = self.domain;
        let distinct = index % 3 == 1;
        let cases = self.cases_in(index);
        // A large round on a narrow palette would mostly repeat itself.
        let bulk = (cases / self.cases_in(0)).ilog2() as usize;
        let len = if distinct { 2 + index % 2 } else { LENGTHS[index % LENGTHS.len()] }.max(bulk.min(3));
        let spread = if distinct { Spread::Distinct } else { Spread::Crowded };
        let mut palette = Palette::new(random, spread, len, literals, index);
        palette.widen(random, bulk);
        if index >= SWEEP && !distinct {
            palette.add_long_text(literals.choose(random));
        }
        let side = cases.isqrt() + 2;

        let mut pool = Pool::default();
        for update in draw(random, inputs, &palette, side + side / 2, None, len) {
            pool.index_of(update);
        }
        // Items are often lost between two edits of one write.
        let several = draw(random, inputs, &palette, if distinct { 3 * side } else { 0 }, Some(2), len);
        for update in several.into_iter().filter(|it| it.items().is_some_and(|items| items.len() > 1)).take(side) {
            pool.index_of(update);
        }
        let vary = |random: &mut Random, parent: &Value| match inputs.source {
            None => palette.vary(random, &inputs.shape, parent),
            Some(_) => parent.clone(),
        };
        for sample in samples.sample(random, side / 2) {
            pool.index_of(sample.clone());
            pool.index_of(vary(random, sample));
        }

        let mut states: Vec<Recipe> = Vec::new();
        for position in 0..side {
            let drawn = pool.updates.len();
            let writes = if position == 0 || drawn == 0 { 0 } else { random.random_range(1..=len.min(4) + 1) };
            let writes = if distinct { 2 * writes } else { writes };
            let history: Vec<usize> = (0..writes).map(|_| random.random_range(0..drawn)).collect();
            let recipe = Recipe { start: self.start(random, &palette, &pool.updates), history };
            states.extend((!states.contains(&recipe)).then_some(recipe));
        }
        // The latest finds lie deepest in the code, so what is still unreached is likely to be next to them.
        let recent = &corpus[corpus.len().saturating_sub(4)..];
        let mut neighbours = Vec::new();
        for parent in recent.sample(random, 1).chain(corpus.sample(random, 1)) {
            // The last variation is for code that needs a rare field in just the right item.
            for fills in [false, false, false, true].into_iter().filter(|fills| !fills || index >= SWEEP) {
                let changed = random.random_range(0..parent.history.len() + parent.updates.len());
                let writes = parent.writes().enumerate().map(|(at, write)| {
                    pool.index_of(match fills {
                        true if at < parent.history.len() => palette.fill(random, &inputs.shape, write),
                        false if at == changed => vary(random, write),
                        _ => write.clone(),
                    })
                });
                let mut history: Vec<usize> = writes.collect();
                let update = history.split_off(parent.history.len())[0];
                neighbours.push((states.len(), update));
                states.push(Recipe { start: parent.start.clone(), history });
            }
        }
        let (operands, mut updates) = (pool.updates.len(), pool.updates);
        // Items that no operand names, before and after those it may, show what an update does to bystanders.
        if distinct {
            updates.extend(draw(random, inputs, &palette.apart(), 6, None, 2));
            let bystanders: Vec<usize> = (operands..updates.len()).collect();
            for history in states.iter_mut().skip(1).map(|state| &mut state.history) {
                history.splice(0..0, bystanders.choose(random).copied());
                history.extend(bystanders.sample(random, 2));
            }
        }
        Round { operands, updates, states, neighbours, cases, distinct, ..Round::default() }
    }

    /// States of about `len` items, built from a few large writes or from many small ones.
    fn wide_round(&self, random: &mut Random, len: usize) -> Round {
        let inputs = &self.domain.updates;
        let palette = Palette::new(random, Spread::Wide, len, &[], 0);
        let mut updates = Vec::new();
        for (count, items) in [(1, len + len / 8), (1, len / 2 + 1), (2, 1)] {
            updates.extend(draw(random, inputs, &palette, count, Some(items), items));
        }
        let operands = updates.len();
        let mut histories = vec![vec![]];
        if operands == 4 {
            histories.extend([vec![0], vec![0, 1]]);
            if updates[0].size() < len {
                updates.extend(draw(random, inputs, &palette, len + len / 8, Some(1), 1));
                histories.push((operands..updates.len()).collect());
            }
        }
        let states =
            histories.into_iter().map(|history| Recipe { start: self.start(random, &palette, &updates), history });
        Round { states: states.collect(), updates, operands, cases: 6, wide: true, ..Round::default() }
    }

    fn start(&self, random: &mut Random, palette: &Palette, updates: &[Value]) -> Value {
        let Domain { start, states, .. } = self.domain;
        let first_write = |random: &mut Random| {
            let fitting: Vec<&Value> = updates.iter().take(16).filter(|update| states.shape.admits(update)).collect();
            fitting.choose(random).map(|&update| update.clone())
        };
        let drawn = |random: &mut Random| draw(random, states, palette, 1, None, 3).pop();
        match start {
            Start::Value(value) | Start::Guessed(value) => Some(value.clone()),
            Start::Unset => first_write(random).or_else(|| states.shape.simplest()),
            Start::Drawn if states.source.is_some() => drawn(random),
            Start::Drawn => first_write(random).or_else(|| drawn(random)),
        }
        .unwrap_or_default()
    }
}

fn draw(
    random: &mut Random,
    inputs: &Inputs,
    palette: &Palette,
    count: usize,
    len: Option<usize>,
    size: usize,
) -> Vec<Value> {
    match &inputs.source {
        Some(source) => source.draw(random, count, size),
        None if inputs.shape.is_inhabited() => (0..count).map(|_| palette.draw(random, &inputs.shape, len)).collect(),
        None => Vec::new(),
    }
}
