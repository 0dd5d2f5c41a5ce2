//! A schedule is a value: the engine is given one, and makes no choice of its own.

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::reducer::generate::stream;

/// The order in which the tasks of each step finish.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    /// For each step, positions in task order. Tasks that are left out finish last, in task order.
    pub steps: Vec<Vec<usize>>,
    /// Which permutation the steps of subgraphs take.
    #[serde(default)]
    pub nested: usize,
    /// Whether each task gets a thread of its own, and is only delayed by its position.
    #[serde(default)]
    pub threaded: bool,
}

/// The order in which a step's writes are folded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum CommitOrder {
    /// By node name and then by `Send` index, as LangGraph does
    #[default]
    Task,
    /// As the tasks finish. This is wrong on purpose, to show that the fuzzer can fail
    Finish,
}

/// The orders to try on steps of any width: all of them where they fit the limit, and a sample where not.
#[derive(Clone, Copy)]
pub(crate) struct Orders {
    pub limit: usize,
    pub seed: u64,
}

fn factorial(width: usize) -> usize {
    (2..=width.min(21)).fold(1, usize::saturating_mul)
}

/// Fills `order` with permutation number `rank` of `0..width`. Number 0 is the identity.
pub(crate) fn permutation(width: usize, mut rank: usize, order: &mut Vec<usize>) {
    order.clear();
    order.extend(0..width);
    for position in 0..width {
        if rank == 0 {
            break;
        }
        let choices = width - position;
        order.swap(position, position + rank % choices);
        rank /= choices;
    }
}

impl Orders {
    pub fn count(self, width: usize) -> usize {
        factorial(width).min(self.limit.max(2))
    }

    pub fn covers(self, width: usize) -> bool {
        factorial(width) <= self.limit.max(2)
    }

    /// Order 0 is task order. In a sample, order 1 is its reverse, which swaps every pair.
    pub fn fill(self, width: usize, index: usize, order: &mut Vec<usize>) {
        let is_sampled = !self.covers(width);
        permutation(width, if is_sampled { 0 } else { index }, order);
        match index {
            1 if is_sampled => order.reverse(),
            2.. if is_sampled => order.shuffle(&mut stream(self.seed, index as u64)),
            _ => {}
        }
    }

    /// Makes `schedule` the one that gives each step, of these `widths`, its order number `index`.
    pub fn schedule(self, widths: &[usize], index: usize, schedule: &mut Schedule) {
        schedule.steps.resize_with(widths.len(), Vec::new);
        schedule.steps.iter_mut().zip(widths).for_each(|(order, &width)| self.fill(width, index, order));
        schedule.nested = index;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn narrow_steps_get_every_order_and_wide_ones_a_sample() {
        let orders = Orders { limit: 64, seed: 0 };
        for (width, expected, is_all) in [(1, 1, true), (3, 6, true), (4, 24, true), (30, 64, false)] {
            let order = |index| {
                let mut order = Vec::new();
                orders.fill(width, index, &mut order);
                order
            };
            let distinct: HashSet<Vec<usize>> = (0..orders.count(width)).map(order).collect();
            assert_eq!((distinct.len(), orders.covers(width)), (expected, is_all));
            assert!(order(0).is_sorted());
        }
    }
}
