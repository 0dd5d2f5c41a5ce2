//! A schedule is a value: a runner is given one, and makes no choice of its own.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// The order in which the tasks of each step finish.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    /// For each step, positions in task order. Tasks that are left out finish last, in task order.
    pub steps: Vec<Vec<usize>>,
    /// Which permutation the steps of subgraphs take.
    #[serde(default)]
    pub nested: usize,
    /// Whether each task gets a thread of its own, and is only delayed by its position.
    #[serde(default)]
    pub threaded: bool,
}

/// The order in which a step's writes are folded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum CommitOrder {
    /// By node name and then by `Send` index, as LangGraph does
    #[default]
    Task,
    /// As the tasks finish. This is wrong on purpose, to show that the fuzzer can fail
    Finish,
}

impl Schedule {
    /// The schedule under which steps of these widths finish in the reverse of task order.
    pub(crate) fn reversing(widths: &[usize]) -> Self {
        Self { steps: widths.iter().map(|&width| (0..width).rev().collect()).collect(), ..Self::default() }
    }

    /// The finish order of step number `step`, given that it has `width` tasks.
    pub(crate) fn order_of(&self, step: usize, width: usize) -> Cow<'_, [usize]> {
        let given = self.steps.get(step).map_or(&[][..], Vec::as_slice);
        if given.len() == width && given.iter().all(|&task| task < width) {
            return given.into();
        }
        // The run has left the path that the schedule was made for.
        let left_out = (0..width).filter(|task| !given.contains(task));
        given.iter().copied().filter(|&task| task < width).chain(left_out).collect()
    }
}
