//! Runs one graph under other finish orders, and refolds its steps in other task orders.

use rayon::prelude::*;

use crate::graph::engine::{BarrierError, Graph, Semantics, Step, Trace, Values, Write, commit_channel};
use crate::graph::schedule::{CommitOrder, Orders, Schedule};
use crate::graph::superstep::{Reordering, reorder};
use crate::model::fuzz_report::{Divergence, RunView, StepView};
use crate::model::outcome::{Failure, FailureKind, Outcome};
use crate::model::value::Value;

/// Fewer runs than this are not worth a second thread.
const RUNS_PER_THREAD: usize = 512;

/// How to fuzz.
#[derive(Clone, Debug)]
pub struct Options {
    /// The same seed gives the same report, within one release.
    pub seed: u64,
    /// How many graphs to generate.
    pub graphs: usize,
    /// The most orders to try on one step. The default of 64 covers steps of up to four tasks in full.
    pub orders: usize,
    /// How writes are folded.
    pub commit_order: CommitOrder,
}

impl Default for Options {
    fn default() -> Self {
        Self { seed: 0, graphs: 1_000, orders: 64, commit_order: CommitOrder::Task }
    }
}

impl Options {
    pub(crate) fn step_orders(&self) -> Orders {
        Orders { limit: self.orders, seed: self.seed }
    }

    /// A refold is compared in depth, and a reducer that hangs on order shows it within far fewer.
    pub(crate) fn task_orders(&self) -> Orders {
        Orders { limit: self.orders.min(120), seed: self.seed }
    }
}

pub(super) struct FinishOrders {
    pub schedules: usize,
    pub is_exhaustive: bool,
    /// The first schedule that committed something else than `baseline` did.
    pub divergent: Option<Schedule>,
}

/// Gives every step its order number `n` in run number `n`. While all checkpoints agree, the steps are
/// independent, so this tries each order of each step without trying their product.
pub(super) fn finish_orders(
    graph: &Graph,
    baseline: &Trace,
    orders: Orders,
    semantics: Semantics,
    threaded: bool,
) -> FinishOrders {
    let widths: Vec<usize> = baseline.steps.iter().map(|step| step.tasks.len()).collect();
    let count = orders.count(baseline.width());
    let own = || (Schedule::default(), Trace::default(), (count > RUNS_PER_THREAD).then(|| graph.unshared()));
    let differs = |(schedule, trace, copy): &mut (Schedule, Trace, Option<Graph>), index: usize| {
        let graph = copy.as_ref().unwrap_or(graph);
        orders.schedule(&widths, index.min(count - 1), schedule);
        schedule.threaded = index == count;
        graph.run_over(trace, schedule, semantics);
        baseline.first_difference(trace).map(|_| (index, schedule.clone()))
    };
    let indexes = 1..count + usize::from(threaded);
    let divergent =
        indexes.clone().into_par_iter().with_min_len(RUNS_PER_THREAD).map_init(own, differs).find_map_first(|it| it);
    FinishOrders {
        schedules: divergent.as_ref().map_or(indexes.end, |(index, _)| index + 1),
        is_exhaustive: divergent.is_none() && orders.covers(baseline.width()),
        divergent: divergent.map(|(_, schedule)| schedule),
    }
}

/// How the runs under two schedules differ, if they do.
pub(crate) fn diverges(graph: &Graph, schedules: [Schedule; 2], commit_order: CommitOrder) -> Option<Divergence> {
    let traces = schedules.each_ref().map(|schedule| graph.run(schedule, commit_order.into()));
    let (step, channel) = traces[0].first_difference(&traces[1])?;
    let runs = [0, 1].map(|side| view(graph, &traces[side], &schedules[side]));
    Some(Divergence {
        schedules,
        runs,
        step,
        channel: channel.map(|it| graph.channels[it].name.clone()),
        commit_order,
        graph: None,
        input: None,
    })
}

/// A run in task order and one in the reverse, with their schedules.
pub(crate) fn views(graph: &Graph, semantics: Semantics) -> [(Trace, RunView); 2] {
    let forward = graph.run(&Schedule::default(), semantics);
    let backward = Schedule {
        steps: forward.steps.iter().map(|step| (0..step.tasks.len()).rev().collect()).collect(),
        ..Schedule::default()
    };
    [(forward, Schedule::default()), (graph.run(&backward, semantics), backward)].map(|(trace, schedule)| {
        let view = view(graph, &trace, &schedule);
        (trace, view)
    })
}

fn view(graph: &Graph, trace: &Trace, schedule: &Schedule) -> RunView {
    let step = |(index, step): (usize, &Step)| {
        let given = schedule.steps.get(index).filter(|order| order.len() == step.tasks.len());
        let finished = given.cloned().unwrap_or_else(|| (0..step.tasks.len()).collect());
        StepView { tasks: task_names(graph, step), finished, state: step.checkpoint.as_ref().map(|it| graph.state(it)) }
    };
    RunView {
        steps: trace.steps.iter().enumerate().map(step).collect(),
        error: trace.end.as_ref().err().map(ToString::to_string),
    }
}

pub(super) fn task_names(graph: &Graph, step: &Step) -> Vec<String> {
    let first_send = step.tasks.partition_point(|task| task.argument.is_none());
    let name = |(position, node): (usize, usize)| {
        let name = &graph.topology.vertices[node].name;
        position.checked_sub(first_send).map_or(name.clone(), |index| format!("{name}#{index}"))
    };
    step.tasks.iter().map(|task| task.node).enumerate().map(name).collect()
}

impl Graph {
    /// Runs the graph once, with its tasks finishing as `schedule` says.
    pub fn run_under(&self, schedule: &Schedule) -> RunView {
        view(self, &self.run(schedule, Semantics::LangGraph), schedule)
    }

    /// The channels that are set.
    pub(crate) fn state(&self, values: &Values) -> Value {
        Value::record(
            self.channels
                .iter()
                .zip(values)
                .filter_map(|(channel, value)| Some((channel.name.as_str(), value.as_ref()?.value()))),
        )
    }
}

/// A channel that several tasks wrote in one step.
pub(super) struct Contest<'t> {
    pub step: usize,
    pub channel: usize,
    /// The position of each writing task, and its writes to the channel.
    pub writers: Vec<(usize, Vec<&'t Write>)>,
    pub was_set: bool,
    pub reordering: Option<Reordering>,
}

pub(super) fn contests<'t>(graph: &Graph, trace: &'t Trace, orders: Orders) -> Vec<Contest<'t>> {
    let mut found = Vec::new();
    for (index, pair) in trace.steps.windows(2).enumerate() {
        let (Some(before), step) = (&pair[0].checkpoint, &pair[1]) else { continue };
        for (channel, current) in before.iter().enumerate().filter(|_| step.tasks.len() > 1) {
            let own = step
                .tasks
                .iter()
                .map(|task| task.writes.iter().filter(|write| write.channel == channel).collect::<Vec<_>>());
            let writers: Vec<_> = own.enumerate().filter(|(_, writes)| !writes.is_empty()).collect();
            let fold = |order: &[usize]| {
                let writes = order.iter().flat_map(|&writer| writers[writer].1.iter().copied());
                Some(match commit_channel(&graph.channels[channel], current.as_ref(), writes) {
                    Ok(value) => Outcome::Returned(value?.value()),
                    Err(BarrierError::Reducer(_, failure)) => Outcome::Failed(*failure),
                    Err(other) => Outcome::Failed(Failure::new(FailureKind::Refusal, "", other.to_string())),
                })
            };
            if writers.len() > 1 {
                let reordering = reorder(writers.len(), orders, fold);
                found.push(Contest { step: index + 1, channel, writers, was_set: current.is_some(), reordering });
            }
        }
    }
    found
}
