//! What happened in one run.

use std::fmt::{self, Display, Formatter};

use super::barrier::{BarrierError, Channel, PendingWrite, Values};
use crate::reducer::native::Datum;

pub(crate) struct Trace {
    /// The first writes the input.
    pub steps: Vec<StepRecord>,
    /// What `invoke` returns: the output channels, unless none was ever written.
    pub end: Result<Option<Values>, Halt>,
}

#[derive(Default)]
pub(crate) struct StepRecord {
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
    /// The channels that the node read.
    pub reads: Vec<usize>,
    pub writes: Vec<PendingWrite>,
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
    pub failure: Option<Halt>,
    /// How often the run paused for this task.
    pub pauses: usize,
    /// The most tasks in one step of its subgraph.
    pub nested_width: usize,
    pub has_rival_failures: bool,
}

/// Why a run ended early.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Halt {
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

    pub fn failure(&self) -> Option<&Halt> {
        self.extras.as_ref()?.failure.as_ref()
    }
}

impl StepRecord {
    /// Each task, with the index of the `Send` that made it.
    pub fn numbered(&self) -> impl Iterator<Item = (&TaskRecord, Option<usize>)> {
        let first_send = self.tasks.partition_point(|task| task.argument.is_none());
        self.tasks.iter().enumerate().map(move |(position, task)| (task, position.checked_sub(first_send)))
    }
}

impl Default for Trace {
    fn default() -> Self {
        Self { steps: Vec::new(), end: Ok(None) }
    }
}

impl Trace {
    /// Makes step `index` one that is yet to run. `due` gives each task's node and argument.
    pub(super) fn begin_step(
        &mut self,
        index: usize,
        due: impl Iterator<Item = (usize, Option<Datum>)>,
    ) -> &mut StepRecord {
        let step = at_or_new(&mut self.steps, index);
        let mut width = 0;
        for (node, argument) in due {
            let task = at_or_new(&mut step.tasks, width);
            task.node = node;
            task.argument = argument;
            task.extras = None;
            task.reads.clear();
            task.spare = task.writes.pop().map(|write| write.value);
            task.writes.clear();
            width += 1;
        }
        step.tasks.truncate(width);
        step.pauses.clear();
        step.checkpoint = None;
        step
    }

    /// What `channel`, one of `channels`, held as `step` began.
    pub fn held<'a>(&'a self, channels: &'a [Channel], step: usize, channel: usize) -> Option<&'a Datum> {
        match step.checked_sub(1) {
            Some(previous) => self.steps[previous].checkpoint.as_ref()?[channel].as_ref(),
            None => channels[channel].start.as_ref(),
        }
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
        matches!(self.end, Err(Halt::EndlessPauses | Halt::Overgrown))
    }

    /// Whether two tasks of one step failed, here or in a subgraph.
    pub fn has_rival_failures(&self) -> bool {
        let tasks = || self.steps.last().into_iter().flat_map(|step| &step.tasks);
        tasks().filter_map(TaskRecord::failure).count() > 1
            || tasks().any(|it| it.extras.as_ref().is_some_and(|it| it.has_rival_failures))
    }

    /// The number of tasks in each step.
    pub fn widths(&self) -> Vec<usize> {
        self.steps.iter().map(|step| step.tasks.len()).collect()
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

impl Display for Halt {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Halt::Barrier(error) => error.fmt(out),
            Halt::Node { name, message } => write!(out, "node `{name}` failed: {message}"),
            Halt::Overgrown => out.write_str("the state that a subgraph is given keeps growing"),
            Halt::EndlessPauses => out.write_str("it keeps pausing"),
            Halt::RecursionLimit(limit) => {
                write!(out, "GraphRecursionError: Recursion limit of {limit} reached without hitting a stop condition.")
            }
        }
    }
}
