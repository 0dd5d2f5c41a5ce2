//! Refolds writes that source only sketches, by filling their holes or by putting samples in their place.

use std::collections::{BTreeMap, HashMap};

use super::effect::likeness;
use super::fillers::Fillers;
use crate::graph::behaviour::{Write, WriteBack};
use crate::graph::condition::Test;
use crate::graph::facts::{BlindSpot, ChannelKind, Facts, Hidden};
use crate::graph::log::{Contest, Echo, Holding, OrderEffect, Reordering, RunLog};
use crate::graph::sketch::Hole;
use crate::model::law::Claim;
use crate::model::messages;
use crate::model::outcome::Outcome;
use crate::model::scenario::Scenario;
use crate::model::value::{Likeness, Value};
use crate::model::witness::Witness;
use crate::reducer::generate::{DEFAULT_CASES, Plan};
use crate::reducer::probe::{Prober, equation};
use crate::reducer::shrink::{USUAL_EFFORT, shrink};
use crate::reducer::subject::Subject;

/// Enough pairs of updates for a majority to mean something. They come a few from each of as many rounds.
const SAMPLE_PAIRS: usize = 12;
const SAMPLES_PER_ROUND: usize = 3;

/// Loads the reducer of a key, if it can.
pub(crate) type LoadReducer<'a> = Box<dyn Fn(&str) -> Option<Box<dyn Subject + 'a>> + Send + 'a>;

/// What there is to ask the reducer of one key.
#[derive(Default)]
struct Questions {
    /// A step, a task and a write, by their positions.
    write_backs: Vec<([usize; 3], WriteBack)>,
    /// The same of writes that are meant to take something away, each with an update like it.
    clearings: Vec<([usize; 3], Value)>,
    /// A step, two of its tasks, and the sketches of what they can write together.
    rivals: Vec<(usize, [usize; 2], Vec<[Value; 2]>)>,
}

/// Returns a blind spot for each reducer that was needed and could not be loaded.
pub(crate) fn refold(facts: &Facts, log: &mut RunLog, load: &LoadReducer<'_>, seed: u64) -> Vec<BlindSpot> {
    let mut unloaded = Vec::new();
    // One reducer at a time, since each holds two workers.
    for (key, questions) in questions(facts, log) {
        let Some(subject) = load(&key) else {
            let reason = format!("the reducer of `{key}` could not be loaded, so the rules that need it were left out");
            unloaded.push(BlindSpot { hides: Hidden::Key(key), location: facts.location.clone(), reason });
            continue;
        };
        let vocabulary = subject.profile().domain.vocabulary();
        Sampler::new(Prober::new(&*subject, &vocabulary), seed).answer(&key, questions, log);
    }
    unloaded
}

fn questions(facts: &Facts, log: &RunLog) -> BTreeMap<String, Questions> {
    let mut all: BTreeMap<String, Questions> = BTreeMap::new();
    let is_reduced = |key: &str| facts.is_kind(key, ChannelKind::Reduced);
    let is_waited_on = |key: &str| {
        let moves = facts.nodes.iter().flat_map(|node| node.choices.iter().flatten());
        moves.flat_map(|it| &it.conditions).any(|it| it.key == key && it.test == Test::Truthy)
    };
    for (step, position, task) in log.tasks() {
        for (index, write) in task.behaviour.writes.iter().enumerate().filter(|(_, write)| is_reduced(&write.key)) {
            if let Some(write_back) = write.write_back.or(write.is_a_selection.then_some(WriteBack::Unchanged)) {
                all.entry(write.key.clone()).or_default().write_backs.push(([step, position, index], write_back));
            }
            let is_meant_to_empty = || is_waited_on(&write.key) || task.behaviour.resets(&write.key);
            let is_emptying = write.value.is_blank() && !write.overwrites && is_meant_to_empty();
            if write.removes_messages || is_emptying {
                let update = if is_emptying { write.value.clone() } else { removal().updates.remove(0) };
                all.entry(write.key.clone()).or_default().clearings.push(([step, position, index], update));
            }
        }
    }
    let predecessors = facts.predecessors();
    for rivals in log.rivals().into_iter().filter(|rivals| is_reduced(rivals.key)) {
        let [first, second] = rivals.tasks.map(|task| &log.steps[rivals.step].tasks[task]);
        let in_full = |write| {
            with_entries_written_back(write, || {
                let mut earlier = predecessors.ancestors(first.node);
                earlier.retain(|&node| node != first.node && node != second.node);
                facts.writes_by(earlier, rivals.key).map(|(_, write)| write).collect()
            })
        };
        let mut sketches = Vec::new();
        for ours in first.behaviour.writes_to(rivals.key) {
            for theirs in second.behaviour.writes_to(rivals.key).filter(|theirs| ours.can_meet(theirs)) {
                sketches.extend(in_full(ours).zip(in_full(theirs)).map(<[Value; 2]>::from));
            }
        }
        sketches.retain(can_differ);
        if !sketches.is_empty() {
            all.entry(rivals.key.into()).or_default().rivals.push((rivals.step, rivals.tasks, sketches));
        }
    }
    all
}

/// A write's sketch, with the entries of a dict that it writes back, as far as `earlier` writes spell them out.
fn with_entries_written_back<'a>(write: &Write, earlier: impl FnOnce() -> Vec<&'a Write>) -> Option<Value> {
    let mut entries = match (&write.value, write.write_back) {
        // It wins wherever it sorts.
        _ if write.overwrites => return None,
        (sketch, None) => return Some(sketch.clone()),
        (Value::Map(own), _) => own.clone(),
        (_, Some(WriteBack::Unchanged)) => Vec::new(),
        // What it adds is its own.
        (_, Some(WriteBack::Extended | WriteBack::Rearranged)) => return Some(Hole::Unknown.into()),
        _ => return None,
    };
    // Every task that writes an entry back has the same value for it.
    let shared = |part| if part == Hole::Unknown.into() { Hole::Shared(&write.key).into() } else { part };
    let certain = earlier().into_iter().filter(|it| it.is_certain);
    for (key, value) in certain.filter_map(|it| it.value.entries()).flatten() {
        if entries.iter().all(|(known, _)| known != key) {
            entries.push((key.clone(), value.rewritten(&mut { shared })));
        }
    }
    (!entries.is_empty()).then_some(Value::Map(entries))
}

fn can_differ([ours, theirs]: &[Value; 2]) -> bool {
    ours != theirs || ours.any(&|part| Hole::of(part) == Some(Hole::Unknown))
}

/// An ordinary update, and the value that a channel would start with for it.
struct Sample {
    update: Value,
    start: Value,
}

struct Sampler<'a> {
    prober: Prober<'a>,
    /// No two are equal.
    samples: Vec<Sample>,
}

impl<'a> Sampler<'a> {
    fn new(prober: Prober<'a>, seed: u64) -> Self {
        let plan = Plan::new(&prober.profile().domain, seed, DEFAULT_CASES);
        let mut samples: Vec<Sample> = Vec::new();
        for round in (0..SAMPLE_PAIRS).map(|index| plan.round(index, &[]).0).filter(|round| !round.wide) {
            let is_new = |update: &&Value| !update.is_blank() && samples.iter().all(|known| known.update != **update);
            let new: Vec<Value> = round.updates.iter().filter(is_new).take(SAMPLES_PER_ROUND).cloned().collect();
            samples.extend(new.into_iter().map(|update| Sample { update, start: round.states[0].start.clone() }));
        }
        samples.truncate(2 * SAMPLE_PAIRS);
        Self { prober, samples }
    }

    /// Many tasks ask the same, so each answer is kept.
    fn answer(&self, key: &str, questions: Questions, log: &mut RunLog) {
        let mut echoes = HashMap::new();
        for ([step, task, write], write_back) in questions.write_backs {
            let echo = echoes.entry(write_back).or_insert_with(|| self.echo(write_back));
            log.steps[step].echoes.extend(echo.clone().map(|echo| Echo { task, write, ..echo }));
        }
        for ([step, task, write], update) in questions.clearings {
            let holding =
                self.left_by(&update).map(|value| Holding { key: key.into(), value, after: Some([task, write]) });
            log.steps[step].holdings.extend(holding);
        }
        let mut clashes = HashMap::new();
        for (step, tasks, sketches) in questions.rivals {
            let clash = sketches
                .into_iter()
                .find_map(|pair| clashes.entry(pair).or_insert_with_key(|pair| self.clash(pair)).clone());
            if let Some(reordering) = clash {
                let effect = OrderEffect::Decisive(Box::new(reordering));
                log.steps[step].contests.push(Contest {
                    key: key.into(),
                    writers: tasks.into(),
                    effect,
                    is_in_place: false,
                });
            }
        }
    }

    /// What a channel that holds something is left with.
    fn left_by(&self, update: &Value) -> Option<Value> {
        let filled = match update.is_blank() {
            true => self.samples.first().map(|it| Scenario {
                start: it.start.clone(),
                history: vec![it.update.clone()],
                updates: Vec::new(),
            })?,
            false => removal(),
        };
        self.prober.state_after(&filled, &[update])
    }

    fn echo(&self, write_back: WriteBack) -> Option<Echo> {
        let witness = match (self.ordinary_echo(write_back != WriteBack::Unchanged), write_back) {
            (None, WriteBack::Reduced) => self.echo_of(&removal()),
            (None, WriteBack::Rearranged) => return self.ignored_trim(),
            (ordinary, _) => ordinary,
        }?;
        let (written, result) = (witness.sides[1].outcome.value()?.clone(), witness.sides[0].outcome.clone());
        Some(Echo { task: 0, write: 0, held: witness.state, written, result })
    }

    fn ignored_trim(&self) -> Option<Echo> {
        let (held, written) = (Value::list(["a", "b"].map(message)), Value::list([message("b")]));
        let result =
            self.prober.state_after(&Scenario { start: Value::list([]), ..Scenario::default() }, &[&held, &written])?;
        (result.items()?.len() > 1).then_some(Echo {
            task: 0,
            write: 0,
            held,
            written,
            result: Outcome::Returned(result),
        })
    }

    /// A witness that writing a state back changes it, if that is so for most updates.
    fn ordinary_echo(&self, is_extended: bool) -> Option<Witness> {
        let scenario = |pair: &[Sample]| Scenario {
            start: pair[0].start.clone(),
            history: vec![pair[0].update.clone()],
            updates: if is_extended { vec![pair[1].update.clone()] } else { Vec::new() },
        };
        let pairs = self.samples.chunks_exact(2);
        let mut witnesses: Vec<Witness> = pairs.clone().filter_map(|pair| self.echo_of(&scenario(pair))).collect();
        // A reducer that only trips on an unusual update, such as a removal, absorbs an ordinary echo.
        if witnesses.len() * 2 <= pairs.len() {
            return None;
        }
        let mut smallest = witnesses.swap_remove(0);
        shrink(&self.prober.profile().domain, smallest.scenario.clone(), USUAL_EFFORT, &mut |candidate| {
            let Some(smaller) = self.echo_of(candidate) else { return false };
            smallest = smaller;
            true
        });
        Some(smallest)
    }

    fn echo_of(&self, scenario: &Scenario) -> Option<Witness> {
        equation::sides_differ(self.prober, &Claim::AbsorbsEcho, scenario).filter(|witness| witness.only.is_none())
    }

    /// Two writes like `sketches` whose order decides what the channel keeps.
    fn clash(&self, sketches: &[Value; 2]) -> Option<Reordering> {
        let fillers = Fillers::with_parts_of(self.samples.iter().map(|sample| &sample.update));
        let filled =
            [0, 1].map(|side| fillers.fill(&sketches[side], &self.prober.profile().domain.updates.shape, side));
        if let [Some(first), Some(second)] = filled {
            return self.in_both_orders([first, second]);
        }
        // Of an unknown value only this can be said: that the reducer always keeps one write whole and drops the other.
        let mut clashes = Vec::new();
        for pair in self.samples.chunks_exact(2) {
            let writes = [0, 1].map(|side| filled[side].as_ref().unwrap_or(&pair[side].update).clone());
            if writes[0] != writes[1] {
                clashes.push(self.in_both_orders(writes).filter(keeps_one_write_whole)?);
            }
        }
        clashes.into_iter().min_by_key(|clash| clash.values.iter().map(Value::size).sum::<usize>())
    }

    fn in_both_orders(&self, writes: [Value; 2]) -> Option<Reordering> {
        let fold = |first: usize| {
            let (first, second) = (&writes[first], &writes[1 - first]);
            let result = match self.prober.profile().domain.start.fixed() {
                Some(start) => {
                    self.prober.state_after(&Scenario { start: start.clone(), ..Scenario::default() }, &[first, second])
                }
                None => self.prober.state_after(&Scenario { start: first.clone(), ..Scenario::default() }, &[second]),
            };
            result.map(Outcome::Returned)
        };
        let outcomes = [fold(0)?, fold(1)?];
        // Results that vary by themselves say nothing about order.
        let is_decisive =
            likeness(&outcomes[0], &outcomes[1], &writes) == Likeness::Different && fold(0)? == outcomes[0];
        is_decisive.then(|| Reordering {
            values: writes.into(),
            orders: [vec![0, 1], vec![1, 0]],
            outcomes,
            culprits: [0, 1],
        })
    }
}

fn keeps_one_write_whole(clash: &Reordering) -> bool {
    let is_a_write = |kept: &Value| clash.values.iter().any(|write| write.is_same_as(kept));
    clash.outcomes.iter().all(|outcome| outcome.value().is_some_and(is_a_write))
}

fn message(id: &str) -> Value {
    messages::message("HumanMessage", [("content", id.into()), ("id", id.into())])
}

/// A thread of one message, and its removal.
fn removal() -> Scenario {
    let marker = messages::message("RemoveMessage", [("id", "a".into())]);
    Scenario {
        start: Value::list([]),
        history: vec![Value::list([message("a")])],
        updates: vec![Value::list([marker])],
    }
}
