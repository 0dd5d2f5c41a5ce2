//! The laws that a graph needs of a reducer, tested on what the graph writes.

use super::equation::sides_differ;
use super::examiner::Examiner;
use crate::graph::schedule::Orders;
use crate::graph::sketch::Hole;
use crate::graph::superstep::{Reordering, reorder};
use crate::model::outcome::Outcome;
use crate::model::reducer_report::Witness;
use crate::model::scenario::Scenario;
use crate::model::value::Value;
use crate::reducer::generate::{DEFAULT_CASES, Plan, Start};
use crate::reducer::law::Claim;
use crate::reducer::shrink::{USUAL_EFFORT, shrink};

const SAMPLES: usize = 12;

/// Ordinary updates that all differ, and the value that a channel would start with for them.
fn samples(examiner: Examiner<'_>, seed: u64) -> Vec<(Value, Value)> {
    let plan = Plan::new(&examiner.profile().domain, seed, DEFAULT_CASES);
    let rounds = (0..12).map(|index| plan.round(index, &[]).0).filter(|round| !round.wide);
    let mut samples: Vec<(Value, Value)> = Vec::new();
    for round in rounds {
        let is_new = |update: &&Value| !update.is_blank() && samples.iter().all(|(known, _)| known != *update);
        let new: Vec<Value> = round.updates.iter().filter(is_new).take(3).cloned().collect();
        samples.extend(new.into_iter().map(|update| (update, round.states[0].start.clone())));
    }
    samples.truncate(2 * SAMPLES);
    samples
}

/// A witness that writing a state back changes it, if that is so for most updates. With `extended`,
/// something is added before it is written back.
pub(crate) fn echo(examiner: Examiner<'_>, seed: u64, extended: bool) -> Option<Witness> {
    let scenario = |pair: &[(Value, Value)]| {
        let updates = Vec::from_iter(extended.then(|| pair[1].0.clone()));
        Scenario { start: pair[0].1.clone(), history: vec![pair[0].0.clone()], updates }
    };
    let scenarios: Vec<Scenario> = samples(examiner, seed).chunks_exact(2).map(scenario).collect();
    let mut witnesses: Vec<Witness> = scenarios.iter().filter_map(|it| echo_of(examiner, it)).collect();
    // A reducer that only trips on an unusual update, such as a removal, absorbs an ordinary echo.
    if witnesses.len() * 2 <= scenarios.len() {
        return None;
    }
    let mut best = witnesses.swap_remove(0);
    shrink(&examiner.profile().domain, best.scenario.clone(), USUAL_EFFORT, &mut |it| {
        echo_of(examiner, it).map(|smaller| best = smaller).is_some()
    });
    Some(best)
}

pub(crate) fn echo_of(examiner: Examiner<'_>, scenario: &Scenario) -> Option<Witness> {
    sides_differ(examiner, &Claim::AbsorbsEcho, scenario).filter(|witness| witness.only.is_none())
}

/// Two writes like `sketches` whose order decides what the channel keeps.
pub(crate) fn clash(examiner: Examiner<'_>, seed: u64, sketches: [&Value; 2]) -> Option<([Value; 2], Reordering)> {
    let shape = &examiner.profile().domain.updates.shape;
    let is_hole = |part: &Value| Hole::of(part).is_some();
    if sketches.iter().any(|sketch| Hole::of(sketch) == Some(Hole::Overwrite))
        || (sketches[0] == sketches[1] && !sketches[0].any(&|it| Hole::of(it) == Some(Hole::Unknown)))
    {
        return None;
    }
    let fillers: [fn(i64) -> Value; 3] =
        [|side| ["x", "y", "z"][side as usize].into(), |side| (side + 1).into(), |side| Value::list([side.into()])];
    let filled = |side: usize| {
        let fill = |filler: fn(i64) -> Value| {
            sketches[side].rewritten(&mut |part| match Hole::of(&part) {
                Some(Hole::Unknown) => filler(side as i64),
                Some(_) => filler(2),
                None => part,
            })
        };
        let is_literal = !sketches[side].any(&is_hole);
        fillers.into_iter().map(fill).find(|it| is_literal || shape.admits(it)).filter(|_| !is_hole(sketches[side]))
    };
    if let [Some(first), Some(second)] = [filled(0), filled(1)] {
        let writes = [first, second];
        return in_both_orders(examiner, &writes).map(|reordering| (writes, reordering));
    }

    // Of an unknown value only this can be said: that the reducer always keeps one write whole and drops the other.
    let pair = |pair: &[(Value, Value)]| [0, 1].map(|side| filled(side).unwrap_or_else(|| pair[side].0.clone()));
    let pairs: Vec<[Value; 2]> = samples(examiner, seed).chunks_exact(2).map(pair).filter(|[a, b]| a != b).collect();
    let keeps_one_whole = |writes: [Value; 2]| {
        let is_a_write =
            |outcome: &Outcome| outcome.value().is_some_and(|kept| writes.iter().any(|write| write.is_same_as(kept)));
        in_both_orders(examiner, &writes).filter(|it| it.outcomes.iter().all(is_a_write)).map(|it| (writes, it))
    };
    let clashes = pairs.into_iter().map(keeps_one_whole).collect::<Option<Vec<_>>>()?;
    clashes.into_iter().min_by_key(|(writes, _)| writes[0].size() + writes[1].size())
}

fn in_both_orders(examiner: Examiner<'_>, writes: &[Value; 2]) -> Option<Reordering> {
    let fold = |order: &[usize]| {
        let (first, second) = (writes[order[0]].clone(), writes[order[1]].clone());
        let scenario = match &examiner.profile().domain.start {
            Start::Value(start) | Start::Guessed(start) => {
                Scenario { start: start.clone(), history: vec![first], updates: vec![second] }
            }
            Start::Unset | Start::Drawn => Scenario { start: first, history: Vec::new(), updates: vec![second] },
        };
        examiner.probe(&scenario, &[Claim::single_call()])?.outcomes.pop().filter(|outcome| outcome.value().is_some())
    };
    // Results that vary by themselves say nothing about order.
    fold(&[0, 1]).filter(|once| fold(&[0, 1]).as_ref() == Some(once))?;
    reorder(2, Orders { limit: 2, seed: 0 }, fold).filter(|reordering| reordering.only.is_none())
}
