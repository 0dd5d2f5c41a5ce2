//! The steps of a run: what each task read, wrote and changed, and what the reducers make of the writes.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::behaviour::{Behaviour, Turn};
use super::facts::Facts;
use crate::model::fuzz_report::Divergence;
use crate::model::outcome::{Failure, Outcome};
use crate::model::value::Value;
use crate::model::witness::Mildness;

/// Beyond all neighbours, this many pairs of the writers of one key are compared in a step. That is all for twelve.
const FURTHER_PAIRS: usize = 55;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RunLog {
    pub kind: LogKind,
    pub steps: Vec<Step>,
    /// Why the run ended early.
    pub stop: Option<Stop>,
    /// Another finish order under which the run committed something else.
    pub divergence: Option<Divergence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum LogKind {
    /// Every step that some route through the source reaches, in no particular order.
    Possible,
    /// One run, on LangGraph or on the engine.
    Run,
    /// One thread, as a checkpointer stored it.
    Stored,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Step {
    /// Its number in a run, or the checkpoint that it started from.
    pub label: String,
    /// In task order. A task whose tool calls write the state is here once for each of them.
    pub tasks: Vec<Task>,
    pub contests: Vec<Contest>,
    pub echoes: Vec<Echo>,
    pub holdings: Vec<Holding>,
    /// The conversation that the state holds afterwards, if a live run showed one.
    pub history: Vec<Turn>,
    pub mismatches: Vec<Mismatch>,
    pub broken_invariants: Vec<BrokenInvariant>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Task {
    pub node: usize,
    /// The index of the `Send` that made it.
    pub send: Option<usize>,
    pub behaviour: Arc<Behaviour>,
}

/// A key that several tasks of a step write.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Contest {
    pub key: String,
    /// Positions among the step's tasks.
    pub writers: Vec<usize>,
    pub effect: OrderEffect,
    /// The reducer was seen to change its arguments.
    pub is_in_place: bool,
}

/// What another order of the same writes does to a channel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum OrderEffect {
    Nothing,
    Mild(Mildness),
    Decisive(Box<Reordering>),
}

/// Two orders of the same writes that leave a channel with different values. The numbers index the writers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Reordering {
    /// What each writer wrote.
    pub values: Vec<Value>,
    pub orders: [Vec<usize>; 2],
    pub outcomes: [Outcome; 2],
    /// Two writers whose swap alone changes the value.
    pub culprits: [usize; 2],
}

/// A write of what the channel already held, which its reducer did not absorb.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Echo {
    /// A position among the step's tasks, and one among that task's writes.
    pub task: usize,
    pub write: usize,
    pub held: Value,
    pub written: Value,
    pub result: Outcome,
}

/// What a channel with a reducer holds after a step's writes. A list may be cut down to one item of each class.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Holding {
    pub key: String,
    pub value: Value,
    /// From source: the one write that leaves it so, on a channel that held something. As for an [`Echo`].
    pub after: Option<[usize; 2]>,
}

/// A channel whose writes, folded again, fail or do not give what the step committed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Mismatch {
    pub key: String,
    pub today: Outcome,
    /// Missing if the step never committed.
    pub stored: Option<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct BrokenInvariant {
    pub name: String,
    /// Missing if it is about the whole state.
    pub key: Option<String>,
    pub value: Value,
}

/// Why a run ended early. Each text is the runner's own account.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Stop {
    /// A channel refused the writes of the last step.
    Conflict(String),
    Reducer(Failure),
    /// It was still going after this many steps.
    OutOfSteps(usize),
    Other(String),
}

/// Two tasks of one step that write one key.
#[derive(Clone, Copy)]
pub(crate) struct Rivals<'a> {
    pub key: &'a str,
    pub step: usize,
    /// Positions among the step's tasks. They are equal for a task that was seen to write twice.
    pub tasks: [usize; 2],
}

impl RunLog {
    pub fn new(kind: LogKind, steps: Vec<Step>) -> Self {
        Self { kind, steps, stop: None, divergence: None }
    }

    pub fn is_observed(&self) -> bool {
        self.kind != LogKind::Possible
    }

    /// Every task with its step. Of possible steps, in which a node always does the same, only the first of its kind.
    pub fn tasks(&self) -> Vec<(usize, usize, &Task)> {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        for (index, step) in self.steps.iter().enumerate() {
            for (position, task) in step.tasks.iter().enumerate() {
                let is_wanted = self.is_observed() || seen.insert(task.kind());
                if is_wanted {
                    found.push((index, position, task));
                }
            }
        }
        found
    }

    /// The pairs of writers to compare. Of possible steps, each pair of nodes comes once for each key.
    pub fn rivals(&self) -> Vec<Rivals<'_>> {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        for (index, step) in self.steps.iter().enumerate() {
            for (key, tasks) in step.pairs_of_writers(self.is_observed()) {
                let is_wanted = self.is_observed()
                    || seen.insert((key, tasks.map(|task| step.tasks[task].kind()), tasks[0] == tasks[1]));
                if is_wanted {
                    found.push(Rivals { key, step: index, tasks });
                }
            }
        }
        found
    }
}

impl Step {
    pub fn task_names(&self, facts: &Facts) -> Vec<String> {
        self.tasks.iter().map(|task| task.name(facts)).collect()
    }

    /// For each key, the positions of the tasks that write it.
    pub fn writers(&self) -> BTreeMap<&str, Vec<usize>> {
        let mut all: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (position, task) in self.tasks.iter().enumerate() {
            for write in &task.behaviour.writes {
                let writers = all.entry(&write.key).or_default();
                if writers.last() != Some(&position) {
                    writers.push(position);
                }
            }
        }
        all
    }

    /// `all_happen` says that a task makes all its writes, and not one of them on each path.
    fn pairs_of_writers(&self, all_happen: bool) -> BTreeSet<(&str, [usize; 2])> {
        // Those who write one entry of a dict are a group of their own, so that they always meet.
        let mut groups: BTreeMap<(&str, Option<&str>), Vec<usize>> = BTreeMap::new();
        for (position, task) in self.tasks.iter().enumerate() {
            for write in &task.behaviour.writes {
                for member in write.members.iter().map(|member| Some(member.as_str())).chain([None]) {
                    let writers = groups.entry((&write.key, member)).or_default();
                    if all_happen || write.is_repeated || writers.last() != Some(&position) {
                        writers.push(position);
                    }
                }
            }
        }
        let mut pairs = BTreeSet::new();
        for (&(key, _), writers) in &groups {
            let apart = |distance| writers.iter().zip(&writers[distance..]).map(|(&a, &b)| (key, [a, b]));
            pairs.extend((1..writers.len()).flat_map(apart).take(writers.len() - 1 + FURTHER_PAIRS));
        }
        pairs
    }
}

impl Task {
    /// The node's name, followed for a `Send` by its index.
    pub fn name(&self, facts: &Facts) -> String {
        task_name(facts.node_name(self.node), self.send)
    }

    /// Tool calls of one task have the same.
    pub fn identity(&self) -> (usize, Option<usize>) {
        (self.node, self.send)
    }

    fn kind(&self) -> (usize, bool) {
        (self.node, self.send.is_some())
    }
}

pub(crate) fn task_name(node: &str, send: Option<usize>) -> String {
    send.map_or(node.into(), |index| format!("{node}#{index}"))
}
