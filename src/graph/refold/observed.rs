//! Refolds the writes that a run really made.

use std::collections::HashSet;

use super::channels::{Channels, Folded, Folds, Operand};
use super::effect::likeness;
use crate::graph::behaviour::{Write, WriteBack};
use crate::graph::facts::{ChannelKind, Facts};
use crate::graph::log::{Contest, Echo, LogKind, OrderEffect, Reordering, RunLog, Step, Task};
use crate::graph::orders::Orders;
use crate::graph::topology::ENTRY;
use crate::model::outcome::Outcome;
use crate::model::value::{Likeness, Value};
use crate::model::witness::Mildness;

pub(crate) fn refold<C: Channels>(
    facts: &Facts,
    log: &mut RunLog,
    channels: &C,
    orders: Orders,
) -> Result<(), C::Error> {
    let mut results = Vec::new();
    let mut written_before = HashSet::new();
    for (index, step) in log.steps.iter().enumerate() {
        let refolder = Refolder { facts, channels, kind: log.kind, index, step };
        results.push((refolder.contests(orders)?, refolder.echoes(&written_before)?));
        let writes = step.tasks.iter().flat_map(|task| &task.behaviour.writes);
        written_before.extend(writes.map(|write| (write.key.as_str(), &write.value)));
    }
    for (step, (contests, echoes)) in log.steps.iter_mut().zip(results) {
        step.contests = contests;
        step.echoes = echoes;
    }
    Ok(())
}

struct Refolder<'a, C> {
    facts: &'a Facts,
    channels: &'a C,
    kind: LogKind,
    index: usize,
    step: &'a Step,
}

/// The keys and values of all the writes of earlier steps.
type WrittenBefore<'a> = HashSet<(&'a str, &'a Value)>;

impl<C: Channels> Refolder<'_, C> {
    fn contests(&self, orders: Orders) -> Result<Vec<Contest>, C::Error> {
        let mut contests = Vec::new();
        for (key, writers) in self.step.writers() {
            if writers.len() < 2 || !self.facts.channels.contains_key(key) {
                continue;
            }
            let mut contest = Contest { key: key.into(), writers, effect: OrderEffect::Nothing, is_in_place: false };
            if self.facts.is_kind(key, ChannelKind::Reduced) {
                self.reorder(&mut contest, orders)?;
            }
            contests.push(contest);
        }
        Ok(contests)
    }

    /// Folds the writes in task order, and then in each of `orders`.
    fn fold_in(&self, contest: &Contest, orders: &[Vec<usize>]) -> Result<Option<Folds>, C::Error> {
        let in_task_order = contest.writers.iter().map(|&task| Operand::Task(task)).collect();
        let others = orders.iter().map(|order| order.iter().map(|&it| Operand::Task(contest.writers[it])).collect());
        let sequences: Vec<Vec<Operand>> = [in_task_order].into_iter().chain(others).collect();
        self.channels.fold(self.index, &contest.key, &sequences)
    }

    /// Finds the gravest difference that another order makes.
    fn reorder(&self, contest: &mut Contest, orders: Orders) -> Result<(), C::Error> {
        let orders = orders.all(contest.writers.len());
        let Some(Folds { first, others, is_in_place }) = self.fold_in(contest, &orders)? else { return Ok(()) };
        contest.is_in_place = is_in_place;
        let written = |&task: &usize| self.step.tasks[task].behaviour.writes_to(&contest.key).next();
        let values: Vec<Value> = contest.writers.iter().filter_map(written).map(|it| it.value.clone()).collect();
        // The first of `orders` is task order again. Results that vary by themselves say nothing about order.
        if others.first().is_none_or(|again| compare(&first, again, &values) != Likeness::Same) {
            return Ok(());
        }
        let mut gravest = None;
        for (order, folded) in orders.iter().zip(others) {
            match (compare(&first, &folded, &values), folded) {
                (Likeness::Different, Folded::Other(outcome)) => {
                    contest.effect = OrderEffect::Decisive(Box::new(Reordering {
                        orders: [orders[0].clone(), order.clone()],
                        outcomes: [first, outcome],
                        culprits: self.culprits(contest, order, &values)?,
                        values,
                    }));
                    return Ok(());
                }
                (Likeness::ListOrder, _) => gravest = Some(Mildness::ListOrder),
                (Likeness::Rounding, _) => gravest = gravest.max(Some(Mildness::Rounding)),
                _ => {}
            }
        }
        contest.effect = gravest.map_or(OrderEffect::Nothing, OrderEffect::Mild);
        Ok(())
    }

    /// An insertion sort leads from `order`, which changes the value, to task order by swaps of neighbours.
    /// Bisecting finds the insertion, and then the swap, at which the value changes back.
    fn culprits(&self, contest: &Contest, order: &[usize], values: &[Value]) -> Result<[usize; 2], C::Error> {
        let changes_value = |order: Vec<usize>| {
            let folds = self.fold_in(contest, &[order])?;
            Ok(folds.is_some_and(|it| {
                it.others.iter().any(|other| compare(&it.first, other, values) == Likeness::Different)
            }))
        };
        let sorted_up_to = |end: usize| {
            let mut partly = order.to_vec();
            partly[..end].sort_unstable();
            partly
        };
        let end = last_true(1, order.len(), |end| changes_value(sorted_up_to(end)))?;
        let (before, inserted) = (sorted_up_to(end), order[end]);
        let moved_by = |places: usize| {
            let mut moved = before.clone();
            moved[end - places..=end].rotate_right(1);
            moved
        };
        let way = before[..end].iter().filter(|&&writer| writer > inserted).count();
        let places = last_true(0, way, |places| changes_value(moved_by(places)))?;
        let passed = before[end - places - 1];
        Ok([inserted.min(passed), inserted.max(passed)])
    }

    fn echoes(&self, written_before: &WrittenBefore<'_>) -> Result<Vec<Echo>, C::Error> {
        let mut echoes = Vec::new();
        for (position, task) in self.step.tasks.iter().enumerate().filter(|(_, task)| task.node != ENTRY) {
            for (index, write) in task.behaviour.writes.iter().enumerate() {
                let is_suspect = write.write_back.is_some() || self.may_hold_the_channel(task, write);
                if !is_suspect || !self.facts.is_kind(&write.key, ChannelKind::Reduced) {
                    continue;
                }
                let is_the_new_value = matches!(write.write_back, Some(WriteBack::Output | WriteBack::Rearranged));
                let again = if is_the_new_value { Operand::Task(position) } else { Operand::Held };
                let folds = self.channels.fold(self.index, &write.key, &[Vec::new(), vec![again]])?;
                let Some(Folds { first: Outcome::Returned(held), mut others, .. }) = folds else { continue };
                let result = match others.pop() {
                    Some(Folded::Other(Outcome::Returned(result))) => result,
                    Some(Folded::Same) => held.clone(),
                    _ => continue,
                };
                let written = if is_the_new_value { &write.value } else { &held };
                let is_write_back = match write.write_back {
                    // A stored thread does not say whether a subgraph ended, or left by a `Command` for its parent.
                    Some(WriteBack::Output) if self.kind == LogKind::Stored => holds(write, &held),
                    Some(_) => true,
                    None => looks_written_back(task, write, &held, written_before),
                };
                let differs = match result.likeness(written) {
                    Likeness::ListOrder => write.write_back == Some(WriteBack::Rearranged),
                    likeness => likeness == Likeness::Different,
                };
                if is_write_back && !held.is_blank() && differs {
                    let (written, result) = (written.clone(), Outcome::Returned(result));
                    echoes.push(Echo { task: position, write: index, held, written, result });
                }
            }
        }
        Ok(echoes)
    }

    /// A first look, which spares most writes a fold.
    fn may_hold_the_channel(&self, task: &Task, write: &Write) -> bool {
        let was_read = task.behaviour.reads.as_ref().is_none_or(|reads| reads.iter().any(|it| it.key == write.key));
        let is_long_enough = |items: &[Value]| {
            self.channels.length(self.index, &write.key).is_some_and(|held| (1..=items.len()).contains(&held))
        };
        write.is_incidental || (was_read && !write.overwrites && write.value.as_list().is_some_and(is_long_enough))
    }
}

/// Equal values may be chance: a node that writes a constant repeats an earlier write, and where reads cannot be
/// seen, a write may just happen to start like one other.
fn looks_written_back(task: &Task, write: &Write, held: &Value, written_before: &WrittenBefore<'_>) -> bool {
    let is_repeat = |value| written_before.contains(&(write.key.as_str(), value));
    holds(write, held) && !is_repeat(&write.value) && (task.behaviour.reads.is_some() || !is_repeat(held))
}

fn holds(write: &Write, held: &Value) -> bool {
    match write.value.as_list().zip(held.as_list()) {
        Some((items, held)) => items.starts_with(held),
        None => write.value == *held,
    }
}

fn compare(first: &Outcome, other: &Folded, writes: &[Value]) -> Likeness {
    match other {
        Folded::Same => Likeness::Same,
        Folded::Shuffled => Likeness::ListOrder,
        Folded::Other(outcome) => likeness(first, outcome, writes),
    }
}

/// A number from `low` on for which `test` is true, while for the next it is not. It is taken to be true for `low`
/// and false for `high`.
fn last_true<E>(mut low: usize, mut high: usize, test: impl Fn(usize) -> Result<bool, E>) -> Result<usize, E> {
    while low + 1 < high {
        let middle = low.midpoint(high);
        if test(middle)? {
            low = middle;
        } else {
            high = middle;
        }
    }
    Ok(low)
}
