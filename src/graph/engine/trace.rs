//! What happened in one run.

use std::fmt::{self, Display, Formatter};

use super::barrier::{BarrierError, Values, Write};
use crate::reducer::native::Datum;

pub(crate) struct Trace {
    /// The first writes the input.
    pub steps: Vec<Step>,
    /// What `invoke` returns: the output channels, unless none was ever written.
    pub end: Result<Option<Values>, Stop>,
}

#[derive(Default)]
pub(crate) struct Step {
    /// In task order.
    pub tasks: Vec<TaskRecord>,
    /// What `get_state` showed at each pause.
    pub pauses: Vec<Values>,
    /// Missing when the step failed, which leaves the previous checkpoint as the last good one.
    pub checkpoint: Option<Values>,
}

#[derive(Default)]
pub(crate) struct TaskRecord {
    pub node: usize,
    /// Set for a task that a `Send` made.
    pub argument: Option<Datum>,
    pub writes: Vec<Write>,
    /// What it wrote in the run that this one overwrites.
    pub spare: Option<Datum>,
    /// Left empty by most tasks, so that they stay cheap.
    pub extras: Option<Box<Extras>>,
}

#[derive(Default)]
pub(crate) struct Extras {
    pub goto: Vec<usize>,
    pub sends: Vec<(usize, Datum)>,
    pub router_reads: Vec<usize>,
    pub failure: Option<Stop>,
    /// How often the run paused for this task.
    pub pauses: usize,
    /// The most tasks in one step of its subgraph.
    pub nested_width: usize,
    pub has_rival_failures: bool,
}

/// Why a run ended early.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stop {
    Barrier(BarrierError),
    Node {
        name: String,
        message: String,
    },
    RecursionLimit(usize),
    /// Each resume renews the recursion limit, so a loop with an interrupt in it never reaches that.
    EndlessPauses,
    /// A subgraph's echo doubles a list on every turn of a loop.
    Overgrown,
}

impl TaskRecord {
    pub fn extras(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    pub fn pauses(&self) -> usize {
        self.extras.as_ref().map_or(0, |it| it.pauses)
    }

    pub fn failure(&self) -> Option<&Stop> {
        self.extras.as_ref()?.failure.as_ref()
    }
}

impl Default for Trace {
    fn default() -> Self {
        Self { steps: Vec::new(), end: Ok(None) }
    }
}

impl Trace {
    /// Makes step `index` one that is yet to run. `due` gives each task's node and argument.
    pub(super) fn begin_step(&mut self, index: usize, due: impl Iterator<Item = (usize, Option<Datum>)>) -> &mut Step {
        let step = at_or_new(&mut self.steps, index);
        let mut width = 0;
        for (node, argument) in due {
            let task = at_or_new(&mut step.tasks, width);
            (task.node, task.argument, task.extras) = (node, argument, None);
            task.spare = task.writes.pop().map(|write| write.value);
            task.writes.clear();
            width += 1;
        }
        step.tasks.truncate(width);
        step.pauses.clear();
        step.checkpoint = None;
        step
    }

    /// The first step at which `other` committed something else, with the channel if one is to blame.
    pub fn first_difference(&self, other: &Trace) -> Option<(usize, Option<usize>)> {
        for (index, (ours, theirs)) in self.steps.iter().zip(&other.steps).enumerate() {
            if ours.checkpoint != theirs.checkpoint || ours.pauses != theirs.pauses {
                let both = ours.checkpoint.as_ref().zip(theirs.checkpoint.as_ref());
                return Some((index, both.and_then(|(a, b)| a.iter().zip(b).position(|(a, b)| a != b))));
            }
        }
        let shared = self.steps.len().min(other.steps.len());
        (self.steps.len() != other.steps.len() || self.end.as_ref().err() != other.end.as_ref().err())
            .then(|| (shared.saturating_sub(1), None))
    }

    /// Whether the engine stopped a run that LangGraph would have gone on with.
    pub fn was_cut_short(&self) -> bool {
        matches!(self.end, Err(Stop::EndlessPauses | Stop::Overgrown))
    }

    /// Whether two tasks of one step failed, here or in a subgraph.
    pub fn has_rival_failures(&self) -> bool {
        let tasks = || self.steps.last().into_iter().flat_map(|step| &step.tasks);
        tasks().filter_map(TaskRecord::failure).count() > 1
            || tasks().any(|it| it.extras.as_ref().is_some_and(|it| it.has_rival_failures))
    }

    /// The most tasks in one step, subgraphs included.
    pub fn width(&self) -> usize {
        let nested = self
            .steps
            .iter()
            .flat_map(|step| &step.tasks)
            .filter_map(|task| task.extras.as_ref())
            .map(|it| it.nested_width);
        self.steps.iter().map(|step| step.tasks.len()).chain(nested).max().unwrap_or(0)
    }
}

fn at_or_new<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if index == items.len() {
        items.push(T::default());
    }
    &mut items[index]
}

impl Display for Stop {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Stop::Barrier(error) => error.fmt(out),
            Stop::Node { name, message } => write!(out, "node `{name}` failed: {message}"),
            Stop::Overgrown => out.write_str("the state that a subgraph is given keeps growing"),
            Stop::EndlessPauses => out.write_str("it keeps pausing"),
            Stop::RecursionLimit(limit) => {
                write!(out, "GraphRecursionError: Recursion limit of {limit} reached without hitting a stop condition.")
            }
        }
    }
}
