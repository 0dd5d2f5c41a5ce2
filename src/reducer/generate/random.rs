//! The one source of randomness.

use rand::SeedableRng;

/// Portable, so that a seed means the same on every machine.
pub(crate) type Random = rand::rngs::Xoshiro256PlusPlus;

/// An independent stream for each `index`, so that no result depends on how work is scheduled.
pub(crate) fn stream(seed: u64, index: u64) -> Random {
    Random::seed_from_u64(seed ^ index.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15))
}
