//! The rounds of a run: a sweep over sizes and palettes, and then bulk for as many more cases as are asked for.

use std::ops::RangeInclusive;

use super::domain::Domain;
use super::narrow::{self, Setting};
use super::random::{Random, stream};
use super::round::Round;
use super::wide;
use crate::model::scenario::Scenario;
use crate::model::value::Value;

/// Enough to find each planted fault of the tests on 99 in 100 seeds.
pub(crate) const DEFAULT_CASES: usize = 1_000;
/// Rounds in the sweep.
const SWEEP: usize = 48;
/// One round in this many is wide, until the lengths run out.
const WIDE_EVERY: usize = 6;
const NARROW_ROUNDS_IN_SWEEP: usize = SWEEP - SWEEP / WIDE_EVERY;
const MAX_CASES_PER_ROUND: usize = 4_096;
/// Just past the caps that people choose: 10, 20, 50 and 100 or 128.
const WIDE_LENGTHS: [usize; 4] = [12, 24, 56, 130];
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
}

impl<'a> Plan<'a> {
    pub const SWEEP: usize = SWEEP;

    pub fn new(domain: &'a Domain, seed: u64, cases: usize) -> Self {
        // Each of the usual lengths comes twice, since one round's palette may never grow the state.
        let wide_lengths = [&WIDE_LENGTHS[..], &lengths_past_caps(&domain.literals), &WIDE_LENGTHS].concat();
        Self { domain, seed, cases, wide_lengths }
    }

    /// How many rounds hold the cases that were asked for, if none is refused.
    pub fn rounds(&self) -> usize {
        self.cases.div_ceil(self.cases_in(SWEEP)).max(SWEEP)
    }

    /// The sweep is no larger than the default, so asking for more cases only adds to it.
    fn cases_in(&self, round: usize) -> usize {
        let cases = if round < SWEEP { self.cases.min(DEFAULT_CASES) } else { self.cases };
        cases.div_ceil(NARROW_ROUNDS_IN_SWEEP).clamp(1, MAX_CASES_PER_ROUND)
    }

    /// `corpus` holds scenarios that reached new code. Some updates are variations on theirs.
    pub fn round(&self, index: usize, corpus: &[Scenario]) -> (Round, Random) {
        let mut random = stream(self.seed, index as u64);
        let may_be_wide = index % WIDE_EVERY == WIDE_EVERY - 1;
        let round = match self.wide_lengths.get(index / WIDE_EVERY) {
            Some(&len) if may_be_wide => wide::round(&mut random, self.domain, len),
            _ => narrow::round(&mut random, self.domain, self.setting(index), corpus),
        };
        (Round { index, ..round }, random)
    }

    fn setting(&self, index: usize) -> Setting {
        let cases = self.cases_in(index);
        let bulk = (cases / self.cases_in(0)).ilog2() as usize;
        Setting { index, cases, bulk, is_past_sweep: index >= SWEEP }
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
