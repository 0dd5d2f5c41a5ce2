//! The one source of randomness.

use rand::{RngExt, SeedableRng};

/// 2^64 divided by the golden ratio, which spreads neighbouring indexes over all the bits.
const GOLDEN_GAMMA: u64 = 0x9E37_79B9_7F4A_7C15;

/// Portable, so that a seed means the same on every machine.
pub(crate) type Random = rand::rngs::Xoshiro256PlusPlus;

/// An independent stream for each `index`, so that no result depends on how work is scheduled.
pub(crate) fn stream(seed: u64, index: u64) -> Random {
    Random::seed_from_u64(seed ^ index.wrapping_add(1).wrapping_mul(GOLDEN_GAMMA))
}

#[inline]
pub(super) fn one_in(random: &mut Random, times: u32) -> bool {
    random.random_ratio(1, times)
}

pub(super) fn pick<T: Clone>(random: &mut Random, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())].clone()
}
