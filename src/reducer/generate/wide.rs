//! Rounds with a few large states, for faults that only show past a cap on the number of items.

use super::domain::Domain;
use super::palette::{Palette, Spread};
use super::random::Random;
use super::round::{Recipe, Round};
use super::supply::{Size, draw, draw_start};

/// Few, because each is slow.
const CASES: usize = 6;
/// A large write, one of half the size, and two of a single item.
const OPERANDS: usize = 4;

/// States of about `len` items, built from a few large writes or from many small ones.
pub(super) fn round(random: &mut Random, domain: &Domain, len: usize) -> Round {
    let inputs = &domain.updates;
    let palette = Palette::new(random, Spread::Wide, len, &[], 0);
    // An eighth more makes up for the keys that collide.
    let ample = len + len / 8;

    let mut updates = draw(random, inputs, &palette, 1, Size::exactly(ample));
    updates.extend(draw(random, inputs, &palette, 1, Size::exactly(len / 2 + 1)));
    updates.extend(draw(random, inputs, &palette, 2, Size::exactly(1)));
    let operands = updates.len();

    let mut histories = vec![vec![]];
    if operands == OPERANDS {
        histories.extend([vec![0], vec![0, 1]]);
        let one_write_is_too_small = updates[0].size() < len;
        if one_write_is_too_small {
            updates.extend(draw(random, inputs, &palette, ample, Size::exactly(1)));
            histories.push((operands..updates.len()).collect());
        }
    }

    let mut states = Vec::new();
    for history in histories {
        states.push(Recipe { start: draw_start(random, domain, &palette, &updates), history });
    }
    Round { states, updates, operands, cases: CASES, wide: true, ..Round::default() }
}
