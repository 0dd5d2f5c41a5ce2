//! What fuzzing covered and what it found.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::schedule::{CommitOrder, Schedule};
use super::value::Value;
use super::witness::Mildness;

/// The coverage and the counts of a fuzzing run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct FuzzSummary {
    /// Graphs that were run.
    pub graphs: usize,
    /// Runs of those graphs, each under another finish order.
    pub schedules: usize,
    /// Graphs in which two finish orders committed different states.
    pub finish_order_dependent: usize,
    /// Graphs in which another task order would commit a different state.
    pub task_order_dependent: usize,
    /// Graphs in which two tasks of one step wrote one channel.
    pub contested: usize,
    /// Graphs in which every step was run in every order.
    pub exhaustive: usize,
    /// Graphs that were also run on real threads.
    pub threaded: usize,
    /// Contested steps that the laws say cannot depend on task order.
    pub predicted_stable: usize,
    /// Those that did all the same, which fails the run.
    pub law_contradictions: usize,
    /// Stored steps that were refolded.
    pub recorded_steps: usize,
    /// For each reducer, the graphs in which task order changed one of its channels.
    pub changed_by_task_order: BTreeMap<String, usize>,
    /// For each engine feature, the generated graphs whose run used it.
    pub features: BTreeMap<String, usize>,
    /// The comparison with the real thing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub langgraph: Option<Comparison>,
    /// The graphs that the user gave, step by step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shown: Vec<GraphReport>,
}

/// How the engine compared with LangGraph.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// LangGraph's version.
    pub version: String,
    /// Graphs that both ran.
    pub compared: usize,
    /// Graphs on which they differed, which fails the run.
    pub disagreements: usize,
    /// The first of them, shrunk, as labels and text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub example: Vec<(String, String)>,
}

/// One graph under two finish orders.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GraphReport {
    /// Its name, or the target that gave it.
    pub name: String,
    /// A run in task order, and one in another.
    pub runs: Vec<RunView>,
    /// The channels that another task order would change.
    pub task_order: Vec<OrderTrait>,
    /// What kept a part of it from being judged, which makes the run inconclusive.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undecided: Vec<String>,
}

/// One run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunView {
    /// Step 0 writes the input.
    pub steps: Vec<StepView>,
    /// The error that ended it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// One superstep.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StepView {
    /// Its tasks, in task order. A `Send` has its index after the node's name.
    pub tasks: Vec<String>,
    /// Positions in `tasks`, in the order that they finished.
    pub finished: Vec<usize>,
    /// The committed state, unless the step failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<Value>,
}

/// A channel whose value hangs on the order of a step's tasks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OrderTrait {
    /// The first step where it does.
    pub step: usize,
    /// The channel.
    pub channel: String,
    /// Set when nothing worse than this changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only: Option<Mildness>,
}

/// Two finish orders that committed different states.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Divergence {
    /// The two schedules.
    pub schedules: [Schedule; 2],
    /// What each gave.
    pub runs: [RunView; 2],
    /// The first step that differs.
    pub step: usize,
    /// The first channel that differs, unless the runs differ in how they end.
    pub channel: Option<String>,
    /// How writes were folded.
    #[serde(default)]
    pub commit_order: CommitOrder,
    /// The shrunk graph, in the form of a graph file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub graph: Option<serde_json::Value>,
    /// The input of a live graph.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<serde_json::Value>,
}

impl FuzzSummary {
    /// Adds the counts of another run.
    pub(crate) fn absorb(&mut self, other: FuzzSummary) {
        self.graphs += other.graphs;
        self.schedules += other.schedules;
        self.finish_order_dependent += other.finish_order_dependent;
        self.task_order_dependent += other.task_order_dependent;
        self.contested += other.contested;
        self.exhaustive += other.exhaustive;
        self.threaded += other.threaded;
        self.predicted_stable += other.predicted_stable;
        self.law_contradictions += other.law_contradictions;
        self.recorded_steps += other.recorded_steps;
        for (all, more) in
            [(&mut self.changed_by_task_order, other.changed_by_task_order), (&mut self.features, other.features)]
        {
            for (name, count) in more {
                *all.entry(name).or_default() += count;
            }
        }
        if let Some(more) = other.langgraph {
            let all = self.langgraph.get_or_insert_default();
            let example = if all.example.is_empty() { more.example } else { std::mem::take(&mut all.example) };
            *all = Comparison {
                compared: all.compared + more.compared,
                disagreements: all.disagreements + more.disagreements,
                example,
                ..more
            };
        }
        self.shown.extend(other.shown);
    }
}

impl Divergence {
    /// The step whose tasks raced in `run`. What a race did may only show in a later one.
    pub(crate) fn race<'a>(&self, run: &'a RunView) -> Option<&'a StepView> {
        run.steps.iter().take(self.step + 1).rfind(|step| step.tasks.len() > 1).or(run.steps.get(self.step))
    }
}

impl StepView {
    /// The tasks in the order that they finished.
    pub fn finish_order(&self) -> Vec<&str> {
        self.finished.iter().filter_map(|&task| self.tasks.get(task)).map(String::as_str).collect()
    }
}
