//! Makes a failing scenario as small and plain as it can be while it still fails.
//!
//! Every step is checked against the domain, so a witness is an input that could have been drawn.

mod parts;
mod simplicity;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use crate::model::scenario::Scenario;
use crate::model::value::Value;
use crate::reducer::generate::{Domain, Inputs, Start};

pub(crate) use parts::drop_chunks;
use simplicity::{plainer_leaves, rank};

/// Enough for any small witness. Counted in parts of values, so large ones get fewer attempts.
pub(crate) const USUAL_EFFORT: Effort = Effort { attempts: 1_500, parts: 150_000 };

/// A scenario's values are numbered as slots: the start, then the history, then the updates.
const START_SLOT: usize = 0;
/// A history that is still longer is needed for its length, so its later writes are not tried as the update.
const MAX_WRITES_TRIED_AS_UPDATE: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub attempts: usize,
    pub parts: usize,
}

pub(crate) fn shrink(domain: &Domain, failing: Scenario, effort: Effort, fails: &mut dyn FnMut(&Scenario) -> bool) {
    let mut shrinker = Shrinker { domain, best: failing, effort, tried: HashSet::new(), fails };
    loop {
        let before = shrinker.best.clone();
        shrinker.shorten_history();
        shrinker.simplify_each_value();
        if domain.updates.source.is_none() {
            shrinker.join_writes();
            shrinker.rename_everywhere();
        }
        shrinker.simplify_updates();
        if shrinker.best == before {
            return;
        }
    }
}

struct Shrinker<'a> {
    domain: &'a Domain,
    best: Scenario,
    effort: Effort,
    tried: HashSet<Scenario>,
    fails: &'a mut dyn FnMut(&Scenario) -> bool,
}

impl Shrinker<'_> {
    fn is_spent(&self) -> bool {
        self.effort.attempts == 0 || self.effort.parts == 0
    }

    /// Adopts `candidate` if it is simpler, within the domain, and still failing.
    fn offer(&mut self, candidate: Scenario) -> bool {
        if self.is_spent() {
            return false;
        }
        let is_simpler = rank(candidate.values()) < rank(self.best.values());
        if !is_simpler || !self.is_in_domain(&candidate) {
            return false;
        }
        self.adopt_if_failing(candidate)
    }

    fn adopt_if_failing(&mut self, candidate: Scenario) -> bool {
        if self.is_spent() {
            return false;
        }
        let is_new = self.tried.insert(candidate.clone());
        if !is_new {
            return false;
        }
        self.effort.attempts -= 1;
        self.effort.parts = self.effort.parts.saturating_sub(candidate.size());
        let fails = (self.fails)(&candidate);
        if fails {
            self.best = candidate;
        }
        fails
    }

    fn is_in_domain(&self, candidate: &Scenario) -> bool {
        self.may_start_with(&candidate.start) && candidate.writes().all(|write| self.may_write(write))
    }

    fn may_start_with(&self, value: &Value) -> bool {
        if *value == self.best.start {
            return true;
        }
        let Domain { start, states, updates, .. } = self.domain;
        match start {
            Start::Value(_) | Start::Guessed(_) => false,
            Start::Unset => states.shape.admits(value) && updates.shape.admits(value),
            Start::Drawn => states.source.is_none() && states.shape.admits(value),
        }
    }

    fn may_write(&self, value: &Value) -> bool {
        self.domain.updates.shape.admits(value) || self.best.writes().any(|known| known == value)
    }

    fn shorten_history(&mut self) {
        let Scenario { start, history, updates } = self.best.clone();
        let with = |history: &[Value], updates: &[Value]| Scenario {
            start: start.clone(),
            history: history.into(),
            updates: updates.into(),
        };
        let history = drop_chunks(history, &mut |shorter| self.offer(with(shorter, &updates)));
        // The fault may already show on one of the earlier writes.
        let Some((_, other_updates)) = updates.split_first() else { return };
        for position in 0..history.len().min(MAX_WRITES_TRIED_AS_UPDATE) {
            let updates = [&history[position..=position], other_updates].concat();
            if self.offer(with(&history[..position], &updates)) {
                return;
            }
        }
    }

    fn simplify_each_value(&mut self) {
        let first = if self.domain.start.fixed().is_some() { START_SLOT + 1 } else { START_SLOT };
        for slot in (first..self.best.values().count()).rev() {
            self.simplify_slot(slot);
        }
    }

    fn simplify_slot(&mut self, slot: usize) {
        let Domain { states, updates, .. } = self.domain;
        let Inputs { shape, source } = if slot == START_SLOT { states } else { updates };
        let value = slot_mut(&mut self.best, slot).clone();
        let mut replace = |simpler: Value| {
            if self.is_spent() {
                return false;
            }
            let mut candidate = self.best.clone();
            *slot_mut(&mut candidate, slot) = simpler;
            // A generator is its own judge of what is simpler and what is in range.
            if source.is_some() { self.adopt_if_failing(candidate) } else { self.offer(candidate) }
        };
        if let Some(source) = source {
            source.shrink(&value, &mut replace);
        } else {
            parts::simplify(value, shape, &mut replace);
        }
    }

    /// Turns two earlier writes into one that holds the items of both.
    fn join_writes(&mut self) {
        for position in (1..self.best.history.len()).rev() {
            let mut candidate = self.best.clone();
            let later = candidate.history.remove(position);
            candidate.history[position - 1] = match (candidate.history[position - 1].clone(), later) {
                (Value::Seq(kind, earlier), Value::Seq(_, later)) => Value::seq(kind, [earlier, later].concat()),
                (Value::Map(mut earlier), Value::Map(later)) => {
                    earlier.retain(|(key, _)| later.iter().all(|(other, _)| key != other));
                    Value::Map([earlier, later].concat())
                }
                _ => return,
            };
            self.offer(candidate);
        }
    }

    /// A key that two writes share only stays shared if it changes in both at once.
    fn rename_everywhere(&mut self) {
        for leaf in distinct_leaves(&self.best) {
            self.rename_to_plainer(&leaf);
        }
    }

    fn rename_to_plainer(&mut self, leaf: &Value) {
        for plainer in plainer_leaves(leaf) {
            if self.is_spent() {
                return;
            }
            for renaming in [Renaming::Replace, Renaming::Swap] {
                if self.offer(self.renamed(leaf, &plainer, renaming)) {
                    return;
                }
            }
        }
    }

    fn renamed(&self, from: &Value, to: &Value, renaming: Renaming) -> Scenario {
        let rename = |value: &Value| {
            value.rewritten(&mut |part| match part {
                _ if part == *from => to.clone(),
                _ if renaming == Renaming::Swap && part == *to => from.clone(),
                other => parts::without_repeated_keys(other),
            })
        };
        let Scenario { start, history, updates } = &self.best;
        Scenario {
            start: if self.domain.start.fixed().is_some() { start.clone() } else { rename(start) },
            history: history.iter().map(rename).collect(),
            updates: updates.iter().map(rename).collect(),
        }
    }

    fn simplify_updates(&mut self) {
        // Some claims have an equation with fewer updates too.
        drop_chunks(self.best.updates.clone(), &mut |fewer| {
            !fewer.is_empty() && self.offer(self.best.with_updates(fewer.into()))
        });
        let reversed = self.best.updates.iter().rev().cloned().collect();
        self.offer(self.best.with_updates(reversed));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Renaming {
    Replace,
    /// Keeps the two values apart, for a fault that needs both.
    Swap,
}

/// In the order in which they first appear.
fn distinct_leaves(scenario: &Scenario) -> Vec<Value> {
    let mut leaves = Vec::new();
    let mut seen = HashSet::new();
    for value in scenario.values() {
        value.walk(&mut |part| {
            let is_leaf = part.children().next().is_none();
            if is_leaf && seen.insert(part) {
                leaves.push(part.clone());
            }
        });
    }
    leaves
}

fn slot_mut(scenario: &mut Scenario, slot: usize) -> &mut Value {
    match slot.checked_sub(1) {
        None => &mut scenario.start,
        Some(write) if write < scenario.history.len() => &mut scenario.history[write],
        Some(write) => &mut scenario.updates[write - scenario.history.len()],
    }
}
