//! The rounds of a run: a sweep over narrow, wide and broad palettes, and then bulk for any more cases.

use std::ops::RangeInclusive;

use rand::seq::IndexedRandom;

use super::domain::Domain;
use super::palette::{Palette, Reach, Spread};
use super::pool::{self, Setting};
use super::random::{Random, stream};
use super::round::Round;
use super::wide;
use crate::model::scenario::Scenario;
use crate::model::value::Value;

/// Half come from narrow palettes, and half from broad ones.
pub(crate) const DEFAULT_CASES: usize = 2_000;
/// The sweep's first rounds, which are narrow or wide. The broad ones follow.
const NARROW: usize = 48;
const SWEEP: usize = NARROW + 32;
/// What a round of each kind takes of the cases. Broad ones take a little more than their half.
const NARROW_SHARE: usize = 80;
const BROAD_SHARE: usize = 50;
const BULK_SHARE: usize = 40;
const MAX_CASES_PER_ROUND: usize = 4_096;
/// One round in this many is wide, until the lengths run out.
const WIDE_EVERY: usize = 6;
/// Past the sweep.
const BROAD_EVERY: usize = 3;
/// One narrow round in this many is distinct, and the others are crowded.
const DISTINCT_EVERY: usize = 3;
/// The longest collection of a crowded round, in turn. Most faults need only a few items.
const CROWDED_LENGTHS: [usize; 7] = [1, 2, 2, 3, 3, 4, 8];
/// The same for a distinct round, which needs two items to tell apart.
const DISTINCT_LENGTHS: [usize; 2] = [2, 3];
/// A large round gets longer collections, but only up to this, since long ones are slow.
const MAX_BULK_LEN: usize = 3;
/// Just past the caps that people choose: 10, 20, 50 and 100 or 128.
const WIDE_LENGTHS: [usize; 4] = [12, 24, 56, 130];
/// Batches that no law's equation spells out, and that are shorter than those.
const SHORT_BATCHES: [usize; 4] = [4, 5, 6, 9];
/// The literals that may be a cap which those lengths do not reach, and which is cheap enough to exceed.
const LITERAL_CAPS: RangeInclusive<i128> = 131..=2_000;
/// Each costs a slow round, so only the least ones get theirs.
const MAX_LITERAL_CAPS: usize = 2;
/// Enough to exceed a cap whichever way it is compared.
const ITEMS_PAST_CAP: usize = 2;

/// Makes any round of a run from its index.
pub(crate) struct Plan<'a> {
    domain: &'a Domain,
    seed: u64,
    cases: usize,
    wide_lengths: Vec<usize>,
    /// How large the numbers of broad rounds get.
    pub reach: Reach,
}

impl<'a> Plan<'a> {
    pub const NARROW: usize = NARROW;
    pub const SWEEP: usize = SWEEP;

    pub fn new(domain: &'a Domain, seed: u64, cases: usize) -> Self {
        // Each of the usual lengths comes twice, since one round's palette may never grow the state.
        let wide_lengths = [&WIDE_LENGTHS[..], &lengths_past_caps(&domain.literals), &WIDE_LENGTHS].concat();
        Self { domain, seed, cases, wide_lengths, reach: Reach::Full }
    }

    /// How many rounds hold the cases that were asked for, if none is refused.
    pub fn rounds(&self) -> usize {
        self.cases.div_ceil(self.cases_in(SWEEP)).max(SWEEP)
    }

    /// The sweep is no larger than the default, so asking for more cases only adds to it.
    fn cases_in(&self, round: usize) -> usize {
        let cases = match round {
            0..NARROW => self.cases.min(DEFAULT_CASES).div_ceil(NARROW_SHARE),
            NARROW..SWEEP => self.cases.min(DEFAULT_CASES).div_ceil(BROAD_SHARE),
            _ => self.cases.div_ceil(BULK_SHARE),
        };
        cases.clamp(1, MAX_CASES_PER_ROUND)
    }

    /// `corpus` holds scenarios that reached new code. Some updates are variations on theirs.
    pub fn round(&self, index: usize, corpus: &[Scenario]) -> (Round, Random) {
        let mut random = stream(self.seed, index as u64);
        let setting = Setting { cases: self.cases_in(index), is_past_sweep: index >= SWEEP };
        let round = match (self.wide_length(index), self.broad_turn(index)) {
            (Some(len), _) => wide::round(&mut random, self.domain, len),
            (_, Some(turn)) => {
                let palette = Palette::broad(&mut random, &self.domain.literals, turn, self.reach);
                pool::round(&mut random, self.domain, palette, setting, corpus)
            }
            _ => {
                let palette = self.narrow_palette(&mut random, index);
                pool::round(&mut random, self.domain, palette, setting, corpus)
            }
        };
        (Round { index, ..round }, random)
    }

    fn wide_length(&self, index: usize) -> Option<usize> {
        // The broad rounds of the sweep are not counted.
        let narrow_index = if index < NARROW { index } else { index.checked_sub(SWEEP)? + NARROW };
        if narrow_index % WIDE_EVERY != WIDE_EVERY - 1 {
            return None;
        }
        self.wide_lengths.get(narrow_index / WIDE_EVERY).copied()
    }

    /// How many broad rounds come before this one, if it is one.
    fn broad_turn(&self, index: usize) -> Option<usize> {
        match index {
            0..NARROW => None,
            NARROW..SWEEP => Some(index - NARROW),
            _ => index.is_multiple_of(BROAD_EVERY).then_some(index / BROAD_EVERY),
        }
    }

    fn narrow_palette(&self, random: &mut Random, index: usize) -> Palette {
        let literals = &self.domain.literals;
        // How many times the number of cases has doubled since the sweep.
        let bulk = (self.cases_in(index) / self.cases_in(NARROW)).max(1).ilog2() as usize;
        let spread = if index % DISTINCT_EVERY == 1 { Spread::Distinct } else { Spread::Crowded };
        let lengths: &[usize] = if spread == Spread::Distinct { &DISTINCT_LENGTHS } else { &CROWDED_LENGTHS };
        // A large round on a narrow palette would mostly repeat itself.
        let max_len = lengths[index % lengths.len()].max(bulk.min(MAX_BULK_LEN));
        let mut palette = Palette::new(random, spread, max_len, literals, index);
        palette.widen(random, bulk);
        if index >= SWEEP && spread == Spread::Crowded {
            palette.add_long_text(literals.choose(random));
        }
        palette
    }

    /// Many of the round's updates, to be given to a batch reducer at once.
    pub fn long_batch(&self, round: &Round) -> Option<Scenario> {
        let lengths = [&SHORT_BATCHES[..], &self.wide_lengths, &SHORT_BATCHES].concat();
        let random = &mut stream(!self.seed, round.index as u64);
        let updates = (0..*lengths.choose(random)?).map(|_| round.updates.choose(random).cloned());
        Some(Scenario {
            start: round.states[0].start.clone(),
            history: Vec::new(),
            updates: updates.collect::<Option<_>>()?,
        })
    }

    /// A long history whose numbers are all of about `size`, to see what such numbers cost.
    pub fn with_numbers_of(&self, size: i128) -> Scenario {
        let random = &mut stream(self.seed, u64::MAX);
        let palette = Palette::of_magnitude(random, size);
        let Round { mut updates, states, .. } =
            pool::round(random, self.domain, palette, Setting { cases: 64, is_past_sweep: false }, &[]);
        let last = updates.split_off(updates.len().saturating_sub(1));
        Scenario { start: states[0].start.clone(), history: updates, updates: last }
    }
}

fn lengths_past_caps(literals: &[Value]) -> Vec<usize> {
    let mut lengths = Vec::new();
    for literal in literals {
        if let Value::Int(cap) = literal
            && LITERAL_CAPS.contains(cap)
        {
            lengths.push(*cap as usize + ITEMS_PAST_CAP);
        }
    }
    lengths.sort_unstable();
    lengths.dedup();
    lengths.truncate(MAX_LITERAL_CAPS);
    lengths
}
