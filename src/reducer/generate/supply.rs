//! Draws a channel's updates and starting states, from the user's generator if there is one and else from a palette.

use rand::seq::IndexedRandom;

use super::domain::{Domain, Inputs, Start};
use super::palette::Palette;
use super::random::Random;
use crate::model::value::Value;

/// Only this many updates are tried as a first write, since each must be checked against the state's shape.
const FIRST_WRITE_CANDIDATES: usize = 16;
/// A drawn start is small, since it is the history that grows a state.
const START_SIZE: Size = Size::up_to(3);

/// How large drawn values are to be.
#[derive(Clone, Copy)]
pub(super) struct Size {
    /// The length of the outermost collections, for a palette. Without it the palette chooses.
    pub len: Option<usize>,
    /// All that a user's generator can be told.
    pub hint: usize,
}

impl Size {
    pub const fn up_to(hint: usize) -> Self {
        Self { len: None, hint }
    }

    pub const fn exactly(len: usize) -> Self {
        Self { len: Some(len), hint: len }
    }
}

pub(super) fn draw(random: &mut Random, inputs: &Inputs, palette: &Palette, count: usize, size: Size) -> Vec<Value> {
    if let Some(source) = &inputs.source {
        return source.draw(random, count, size.hint);
    }
    if !inputs.shape.is_inhabited() {
        return Vec::new();
    }
    (0..count).map(|_| palette.draw(random, &inputs.shape, size.len)).collect()
}

/// What the channel holds before its history. One of `updates` may serve as a first write.
pub(super) fn draw_start(random: &mut Random, domain: &Domain, palette: &Palette, updates: &[Value]) -> Value {
    let states = &domain.states;
    let first_write = |random: &mut Random| {
        let candidates = updates.iter().take(FIRST_WRITE_CANDIDATES);
        let fitting: Vec<&Value> = candidates.filter(|update| states.shape.admits(update)).collect();
        fitting.choose(random).map(|&update| update.clone())
    };
    let drawn = |random: &mut Random| draw(random, states, palette, 1, START_SIZE).pop();
    let start = match &domain.start {
        Start::Value(value) | Start::Guessed(value) => Some(value.clone()),
        Start::Unset => first_write(random).or_else(|| states.shape.simplest()),
        Start::Drawn if states.source.is_some() => drawn(random),
        Start::Drawn => first_write(random).or_else(|| drawn(random)),
    };
    start.unwrap_or_default()
}
