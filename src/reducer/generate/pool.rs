//! Draws one round's updates from its palette, and the histories that lead to its states.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::domain::Domain;
use super::palette::{Palette, Spread};
use super::random::Random;
use super::round::{Recipe, Round};
use super::supply::{Size, draw, draw_start};
use crate::model::scenario::Scenario;
use crate::model::value::Value;

/// A history grows with the length of collections, up to this many writes. A distinct round doubles it.
const MAX_HISTORY_LEN: usize = 5;
/// Not every draw gives a write of several items, so this many are made for each that is wanted.
const DRAWS_PER_MULTI_ITEM_WRITE: usize = 3;
/// The latest finds lie deepest in the code, so what is still unreached is likely to be next to them.
const RECENT_FINDS: usize = 4;
const VARIATIONS_PER_FIND: usize = 3;

// Bystanders only have to be there, so they are few and small.
const BYSTANDERS: usize = 6;
const BYSTANDER_SIZE: Size = Size::up_to(2);
const BYSTANDERS_AFTER: usize = 2;

/// A broad round's values are seldom equal, so it takes more of them to meet the rare ones.
const BROAD_SIDE: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub cases: usize,
    pub is_past_sweep: bool,
}

/// `corpus` holds scenarios that reached new code.
pub(super) fn round(
    random: &mut Random,
    domain: &Domain,
    palette: Palette,
    setting: Setting,
    corpus: &[Scenario],
) -> Round {
    let mut builder = Builder::new(random, domain, palette, setting);
    builder.add_drawn_updates();
    builder.add_multi_item_updates();
    builder.add_samples();
    builder.add_states();
    builder.add_neighbours(corpus);
    builder.finish()
}

/// Updates without repeats.
#[derive(Default)]
struct Pool {
    updates: Vec<Value>,
    by_hash: HashMap<u64, usize>,
}

impl Pool {
    /// Returns the update's index, whether or not it is new.
    fn add(&mut self, update: Value) -> usize {
        let hash = FixedState::default().hash_one(&update);
        *self.by_hash.entry(hash).or_insert_with(|| {
            self.updates.push(update);
            self.updates.len() - 1
        })
    }
}

struct Builder<'a> {
    random: &'a mut Random,
    domain: &'a Domain,
    setting: Setting,
    palette: Palette,
    /// About how many states and how many updates it takes for their pairs to cover the round's cases.
    side: usize,
    pool: Pool,
    states: Vec<Recipe>,
    neighbours: Vec<(usize, usize)>,
}

impl<'a> Builder<'a> {
    fn new(random: &'a mut Random, domain: &'a Domain, palette: Palette, setting: Setting) -> Self {
        // A little more than the root, since repeats are dropped.
        let side = (setting.cases.isqrt() + 2) * if palette.spread == Spread::Broad { BROAD_SIDE } else { 1 };
        Self {
            random,
            domain,
            setting,
            palette,
            side,
            pool: Pool::default(),
            states: Vec::new(),
            neighbours: Vec::new(),
        }
    }

    fn is_distinct(&self) -> bool {
        self.palette.spread == Spread::Distinct
    }

    fn draw_updates(&mut self, count: usize, len: Option<usize>) -> Vec<Value> {
        draw(self.random, &self.domain.updates, &self.palette, count, Size { len, hint: self.palette.max_len })
    }

    /// A user's generator may not be able to produce a variation, so its values are left as they are.
    fn vary(&mut self, update: &Value) -> Value {
        let inputs = &self.domain.updates;
        match inputs.source {
            None if update.opaque_text().is_some() => update.clone(),
            None => self.palette.vary(self.random, &inputs.shape, update),
            Some(_) => update.clone(),
        }
    }

    fn add_drawn_updates(&mut self) {
        for update in self.draw_updates(self.side + self.side / 2, None) {
            self.pool.add(update);
        }
    }

    /// Items are often lost between two edits of one write.
    fn add_multi_item_updates(&mut self) {
        let count = if self.is_distinct() { DRAWS_PER_MULTI_ITEM_WRITE * self.side } else { 0 };
        let has_several_items = |update: &Value| update.items().is_some_and(|items| items.len() > 1);
        for update in self.draw_updates(count, Some(2)).into_iter().filter(has_several_items).take(self.side) {
            self.pool.add(update);
        }
    }

    fn add_samples(&mut self) {
        for sample in self.domain.samples.sample(self.random, self.side / 2) {
            self.pool.add(sample.clone());
            let variation = self.vary(sample);
            self.pool.add(variation);
        }
    }

    fn add_states(&mut self) {
        for position in 0..self.side {
            let history = if position == 0 { Vec::new() } else { self.draw_history() };
            let start = draw_start(self.random, self.domain, &self.palette, &self.pool.updates);
            let recipe = Recipe { start, history };
            if !self.states.contains(&recipe) {
                self.states.push(recipe);
            }
        }
    }

    fn draw_history(&mut self) -> Vec<usize> {
        let updates = self.pool.updates.len();
        if updates == 0 {
            return Vec::new();
        }
        let most = (self.palette.max_len + 1).min(MAX_HISTORY_LEN);
        let mut writes = self.random.random_range(1..=most);
        // It takes more writes to gather several items that an update could lose.
        if self.is_distinct() {
            writes *= 2;
        }
        (0..writes).map(|_| self.random.random_range(0..updates)).collect()
    }

    /// Variations on a recent find and on one of any age.
    fn add_neighbours(&mut self, corpus: &[Scenario]) {
        let recent = &corpus[corpus.len().saturating_sub(RECENT_FINDS)..];
        for find in recent.sample(self.random, 1).chain(corpus.sample(self.random, 1)) {
            for _ in 0..VARIATIONS_PER_FIND {
                self.add_neighbour(find, Change::VaryOneWrite);
            }
            if self.setting.is_past_sweep {
                self.add_neighbour(find, Change::FillHistory);
            }
        }
    }

    fn add_neighbour(&mut self, find: &Scenario, change: Change) {
        let chosen = self.random.random_range(0..find.history.len() + find.updates.len());
        let mut writes = Vec::new();
        for (position, write) in find.writes().enumerate() {
            let write = match change {
                Change::VaryOneWrite if position == chosen => self.vary(write),
                Change::FillHistory if position < find.history.len() => {
                    self.palette.fill(self.random, &self.domain.updates.shape, write)
                }
                _ => write.clone(),
            };
            writes.push(self.pool.add(write));
        }
        let first_update = writes[find.history.len()];
        writes.truncate(find.history.len());
        self.neighbours.push((self.states.len(), first_update));
        self.states.push(Recipe { start: find.start.clone(), history: writes });
    }

    /// Items that no operand names, before and after those it may, show what an update does to bystanders.
    fn add_bystanders(&mut self) {
        let updates = &mut self.pool.updates;
        let first = updates.len();
        updates.extend(draw(self.random, &self.domain.updates, &self.palette.apart(), BYSTANDERS, BYSTANDER_SIZE));
        let bystanders: Vec<usize> = (first..updates.len()).collect();
        for state in self.states.iter_mut().skip(1) {
            if let Some(&before) = bystanders.choose(self.random) {
                state.history.insert(0, before);
            }
            state.history.extend(bystanders.sample(self.random, BYSTANDERS_AFTER));
        }
    }

    fn finish(mut self) -> Round {
        let operands = self.pool.updates.len();
        let distinct = self.is_distinct();
        if distinct {
            self.add_bystanders();
        }
        let Self { pool, states, neighbours, setting, .. } = self;
        Round {
            operands,
            updates: pool.updates,
            states,
            neighbours,
            cases: setting.cases,
            distinct,
            ..Round::default()
        }
    }
}

/// How a neighbour differs from the scenario that reached new code.
#[derive(Clone, Copy)]
enum Change {
    VaryOneWrite,
    /// For code that needs a rare field in just the right item.
    FillHistory,
}
