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
        !self.is_spent()
            && rank(candidate.values()) < rank(self.best.values())
            && self.is_in_domain(&candidate)
            && self.adopt_if_failing(candidate)
    }

    fn adopt_if_failing(&mut self, candidate: Scenario) -> bool {
        if self.is_spent() || !self.tried.insert(candidate.clone()) {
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
        let Domain { start, states, updates, .. } = self.domain;
        let start_fits = candidate.start == self.best.start
            || match start {
                Start::Value(_) | Start::Guessed(_) => false,
                Start::Unset => states.shape.admits(&candidate.start) && updates.shape.admits(&candidate.start),
                Start::Drawn => states.source.is_none() && states.shape.admits(&candidate.start),
            };
        let is_known = |write: &Value| self.best.writes().any(|known| known == write);
        start_fits && candidate.writes().all(|write| updates.shape.admits(write) || is_known(write))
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
        if let Some((_, others)) = updates.split_first() {
            for position in 0..history.len().min(8) {
                if self.offer(with(&history[..position], &[&history[position..=position], others].concat())) {
                    break;
                }
            }
        }
    }

    fn simplify_each_value(&mut self) {
        let Domain { start, states, updates, .. } = self.domain;
        let first = usize::from(start.fixed().is_some());
        for slot in (first..self.best.values().count()).rev() {
            let Inputs { shape, source } = if slot == 0 { states } else { updates };
            let value = slot_mut(&mut self.best, slot).clone();
            let mut replace = |simpler: Value| {
                if self.is_spent() {
                    return false;
                }
                let mut candidate = self.best.clone();
                *slot_mut(&mut candidate, slot) = simpler;
                if source.is_some() { self.adopt_if_failing(candidate) } else { self.offer(candidate) }
            };
            match source {
                Some(source) => source.shrink(&value, &mut replace),
                None => drop(parts::simplify(value, shape, &mut replace)),
            }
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
        let mut leaves: Vec<Value> = Vec::new();
        let mut seen = HashSet::new();
        for value in self.best.values() {
            value.walk(&mut |part| {
                leaves.extend((part.children().next().is_none() && seen.insert(part)).then(|| part.clone()))
            });
        }
        for leaf in leaves {
            for plainer in plainer_leaves(&leaf) {
                if self.is_spent()
                    || self.offer(self.renamed(&leaf, &plainer, false))
                    || self.offer(self.renamed(&leaf, &plainer, true))
                {
                    break;
                }
            }
        }
    }

    fn renamed(&self, from: &Value, to: &Value, both_ways: bool) -> Scenario {
        let rename = |value: &Value| {
            value.rewritten(&mut |part| match part {
                _ if part == *from => to.clone(),
                _ if both_ways && part == *to => from.clone(),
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
        for dropped in (0..self.best.updates.len()).rev() {
            let mut fewer = self.best.updates.clone();
            fewer.remove(dropped);
            if !fewer.is_empty() && self.offer(self.best.with_updates(fewer)) {
                break;
            }
        }
        self.offer(self.best.with_updates(self.best.updates.iter().rev().cloned().collect()));
    }
}

fn slot_mut(scenario: &mut Scenario, slot: usize) -> &mut Value {
    match slot.checked_sub(1) {
        None => &mut scenario.start,
        Some(write) if write < scenario.history.len() => &mut scenario.history[write],
        Some(write) => &mut scenario.updates[write - scenario.history.len()],
    }
}
