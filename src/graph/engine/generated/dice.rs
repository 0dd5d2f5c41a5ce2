//! The random choices that graphs are made by.

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::reducer::generate::Random;

/// More names in one list would make graphs larger and show nothing new.
const MAX_PICKED: usize = 3;

pub(super) trait Dice {
    fn one_in(&mut self, times: u32) -> bool;

    fn pick(&mut self, names: &[String]) -> String;

    /// A few different names, and no fewer than `at_least` if there are that many.
    fn pick_some(&mut self, names: &[String], at_least: usize) -> Vec<String>;
}

impl Dice for Random {
    fn one_in(&mut self, times: u32) -> bool {
        self.random_ratio(1, times)
    }

    fn pick(&mut self, names: &[String]) -> String {
        names[self.random_range(0..names.len())].clone()
    }

    fn pick_some(&mut self, names: &[String], at_least: usize) -> Vec<String> {
        let count = self.random_range(at_least.min(names.len())..=names.len().min(MAX_PICKED));
        names.sample(self, count).cloned().collect()
    }
}
