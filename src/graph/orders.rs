//! The orders to try on a step, and the schedules that they make.

use rand::seq::SliceRandom;

use crate::model::schedule::Schedule;
use crate::reducer::generate::stream;

/// The orders to try on steps of any width: all of them where they fit the limit, and a sample where not.
#[derive(Clone, Copy)]
pub(crate) struct Orders {
    pub limit: usize,
    pub seed: u64,
}

/// It saturates, since no limit is that large.
fn factorial(width: usize) -> usize {
    (2..=width).try_fold(1, usize::checked_mul).unwrap_or(usize::MAX)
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

    /// Every order to try on `width` tasks.
    pub fn all(self, width: usize) -> Vec<Vec<usize>> {
        let mut all = vec![Vec::new(); self.count(width)];
        for (index, order) in all.iter_mut().enumerate() {
            self.fill(width, index, order);
        }
        all
    }

    /// Makes `schedule` the one that gives each step, of these `widths`, its order number `index`.
    pub fn schedule(self, widths: &[usize], index: usize, schedule: &mut Schedule) {
        schedule.steps.resize_with(widths.len(), Vec::new);
        for (order, &width) in schedule.steps.iter_mut().zip(widths) {
            self.fill(width, index, order);
        }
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
            let distinct: HashSet<Vec<usize>> = orders.all(width).into_iter().collect();
            assert_eq!((distinct.len(), orders.covers(width)), (expected, is_all));
            assert!(orders.all(width)[0].is_sorted());
        }
    }
}
