//! Runs a graph, one superstep after another.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::barrier::{Values, Write, commit, commit_channel};
use super::graph::{Action, Code, Graph};
use super::task::Task;
use super::trace::{Extras, Step, Stop, TaskRecord, Trace};
use crate::native::catch;
use crate::schedule::{CommitOrder, Schedule, permutation};
use crate::topology::ENTRY;

/// How much later each thread of a threaded step starts than the one before it.
const JITTER: Duration = Duration::from_micros(40);
/// Beyond this a step runs on one thread, and a run is cut short.
const MAX_THREADS: usize = 16;
const MAX_TASKS: usize = 100_000;
const MAX_SUBGRAPH_INPUT_PARTS: usize = 20_000;
const MAX_PAUSES: usize = 24;

/// LangGraph's rules, or one of the wrong ones that the fuzzer must be able to catch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Semantics {
    #[default]
    LangGraph,
    CommitOnFinish,
    RoutersSeeSiblings,
    NodesReadLiveState,
}

impl From<CommitOrder> for Semantics {
    fn from(order: CommitOrder) -> Self {
        if order == CommitOrder::Finish { Semantics::CommitOnFinish } else { Semantics::LangGraph }
    }
}

#[derive(Clone, Copy)]
struct Run<'a> {
    graph: &'a Graph,
    input: &'a [Write],
    schedule: &'a Schedule,
    semantics: Semantics,
    recursion_limit: usize,
    is_nested: bool,
}

/// The state that a step's tasks share.
struct Snapshot<'a> {
    values: &'a Values,
    /// Present when tasks can change what their siblings see.
    live: Option<Mutex<Values>>,
}

impl Graph {
    pub(crate) fn run(&self, schedule: &Schedule, semantics: Semantics) -> Trace {
        Run {
            graph: self,
            input: &self.input,
            schedule,
            semantics,
            recursion_limit: self.recursion_limit,
            is_nested: false,
        }
        .trace()
    }

    fn is_aliased(&self, channel: usize) -> bool {
        self.channels[channel].reducer.as_ref().is_some_and(|reducer| reducer.is_aliased())
    }
}

impl Snapshot<'_> {
    fn live(&self) -> Option<MutexGuard<'_, Values>> {
        self.live.as_ref().map(|live| live.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Run<'_> {
    fn trace(self) -> Trace {
        let Graph { channels, topology, .. } = self.graph;
        let mut values: Values = channels.iter().map(|channel| channel.start.clone()).collect();
        let mut frontier = topology.frontier();
        let mut tasks = vec![TaskRecord { node: ENTRY, ..TaskRecord::default() }];
        let (mut steps, mut order) = (Vec::with_capacity(4), Vec::new());
        let (mut last_step, mut has_output, mut pauses) = (self.recursion_limit, false, 0);
        let stop = loop {
            // The limit is tested before looking for tasks, so a graph that has just finished still trips it.
            if steps.len() > last_step || tasks.len() > MAX_TASKS {
                break Some(Stop::RecursionLimit(self.recursion_limit));
            }
            if tasks.is_empty() || pauses > MAX_PAUSES {
                break (!tasks.is_empty()).then_some(Stop::EndlessPauses);
            }
            self.finish_order(steps.len(), tasks.len(), &mut order);
            let (step, stop) = self.step(tasks, &order, &mut values);
            if !step.pauses.is_empty() {
                // Resuming shows the state, which counts as output even if nothing was written.
                has_output = true;
                pauses += step.pauses.len();
                last_step = steps.len() + self.recursion_limit + 1;
            }
            let mut sends = Vec::new();
            for task in &step.tasks {
                has_output |= task.writes.iter().any(|write| channels[write.channel].is_output);
                frontier.leave(topology, task.node);
                if let Some(extras) = &task.extras {
                    extras.goto.iter().for_each(|&node| frontier.trigger(node));
                    sends.extend(extras.sends.iter().cloned());
                }
            }
            steps.push(step);
            if stop.is_some() {
                break stop;
            }
            tasks = Vec::new();
            frontier.advance(topology, |node| {
                tasks.reserve(if tasks.is_empty() { topology.vertices.len().min(8) } else { 0 });
                tasks.push(TaskRecord { node, ..TaskRecord::default() });
            });
            tasks.extend(sends.into_iter().map(|(node, argument)| TaskRecord {
                node,
                argument: Some(argument),
                ..TaskRecord::default()
            }));
        };
        values.iter_mut().zip(channels).filter(|(_, channel)| !channel.is_output).for_each(|(value, _)| *value = None);
        Trace { steps, end: stop.map_or(Ok(has_output.then_some(values)), Err) }
    }

    fn finish_order(&self, step: usize, width: usize, order: &mut Vec<usize>) {
        match self.schedule.steps.get(step).filter(|_| !self.is_nested) {
            Some(given) if given.len() == width && given.iter().all(|&task| task < width) => order.clone_from(given),
            // The run has left the path that the schedule was made for.
            Some(given) => {
                *order = given
                    .iter()
                    .copied()
                    .filter(|&task| task < width)
                    .chain((0..width).filter(|task| !given.contains(task)))
                    .collect()
            }
            None => permutation(width, if self.is_nested { self.schedule.nested } else { 0 }, order),
        }
    }

    fn step(&self, mut tasks: Vec<TaskRecord>, order: &[usize], values: &mut Values) -> (Step, Option<Stop>) {
        let leaks = matches!(self.semantics, Semantics::RoutersSeeSiblings | Semantics::NodesReadLiveState)
            || (0..values.len()).any(|channel| self.graph.is_aliased(channel));
        let snapshot = Snapshot { values, live: leaks.then(|| Mutex::new(values.clone())) };
        self.execute_all(&mut tasks, order, &snapshot);

        // A subgraph that pauses and then fails has not failed until it is resumed.
        let first_failure = |tasks: &[TaskRecord], resumes: usize| {
            order
                .iter()
                .map(|&task| &tasks[task])
                .filter(|it| it.pauses() <= resumes)
                .find_map(TaskRecord::failure)
                .cloned()
        };
        let mut stop = first_failure(&tasks, 0);
        let mut pauses = Vec::new();
        // Finished siblings keep their writes, which show while the run is paused. Only the others run again.
        while stop.is_none() && tasks.iter().any(|task| task.pauses() > pauses.len()) {
            let mut shown = self.seen(&snapshot, false);
            let pending = tasks.iter().filter(|task| task.pauses() <= pauses.len()).flat_map(|task| &task.writes);
            // Only the outermost graph applies them at a pause, so only there can that fail.
            if let Err(error) = commit(&self.graph.channels, &mut shown, pending)
                && !self.is_nested
            {
                stop = Some(Stop::Barrier(error));
                break;
            }
            pauses.push(shown);
            for &position in order {
                let task = &mut tasks[position];
                if pauses.len() == task.pauses() && matches!(self.graph.nodes[task.node].action, Action::Run(_)) {
                    self.execute(task, &snapshot, true);
                }
            }
            stop = first_failure(&tasks, pauses.len());
        }

        if leaks {
            *values = self.seen(&snapshot, false);
        }
        let stop = stop.or_else(|| {
            let position =
                |index: usize| if self.semantics == Semantics::CommitOnFinish { order[index] } else { index };
            let writes = (0..tasks.len()).flat_map(|index| &tasks[position(index)].writes);
            commit(&self.graph.channels, values, writes).err().map(Stop::Barrier)
        });
        (Step { tasks, pauses, checkpoint: stop.is_none().then(|| values.clone()) }, stop)
    }

    fn execute_all(&self, tasks: &mut [TaskRecord], order: &[usize], snapshot: &Snapshot<'_>) {
        if !self.schedule.threaded || !(2..=MAX_THREADS).contains(&tasks.len()) {
            return order.iter().for_each(|&position| self.execute(&mut tasks[position], snapshot, false));
        }
        std::thread::scope(|scope| {
            for (position, task) in tasks.iter_mut().enumerate() {
                let turn = order.iter().position(|&it| it == position).unwrap_or(0) as u32;
                scope.spawn(move || {
                    std::thread::sleep(JITTER * turn);
                    self.execute(task, snapshot, false);
                });
            }
        });
    }

    /// The snapshot, with what in-place reducers have done to it. With `siblings`, all that was written so far.
    fn seen(&self, snapshot: &Snapshot<'_>, siblings: bool) -> Values {
        let Some(live) = snapshot.live() else { return snapshot.values.clone() };
        let pick = |channel: usize| {
            if siblings || self.graph.is_aliased(channel) { &live[channel] } else { &snapshot.values[channel] }
        };
        (0..live.len()).map(|channel| pick(channel).clone()).collect()
    }

    fn execute(&self, record: &mut TaskRecord, snapshot: &Snapshot<'_>, is_resumed: bool) {
        let node = &self.graph.nodes[record.node];
        let leaked =
            snapshot.live.as_ref().map(|_| self.seen(snapshot, self.semantics == Semantics::NodesReadLiveState));
        let view = leaked.as_ref().unwrap_or(snapshot.values);
        match &node.action {
            Action::Entry => {
                record.writes.extend(self.input.iter().filter(|it| self.graph.channels[it.channel].is_input).cloned())
            }
            Action::Subgraph(child) => self.run_subgraph(child, view, record),
            Action::Run(code) => {
                self.call(code, Task { topology: &self.graph.topology, view, record, is_router: false, is_resumed });
                if !is_resumed && record.pauses() > 0 {
                    record.writes.clear();
                    *record.extras() = Extras { pauses: 1, ..Default::default() };
                    return;
                }
            }
        }
        for router in &node.routers {
            if record.failure().is_none() {
                match self.preview(record, snapshot).map(|view| self.over_raw_input(view, record.node)) {
                    Ok(view) => self.call(
                        router,
                        Task { topology: &self.graph.topology, view: &view, record, is_router: true, is_resumed: true },
                    ),
                    Err(stop) => record.extras().failure = Some(stop),
                }
            }
        }
        if let Some(mut live) = snapshot.live() {
            let writes = record.writes.iter().filter(|write| !self.graph.is_aliased(write.channel));
            // A failure here is found again at the barrier.
            let _ = commit(&self.graph.channels, &mut live, writes);
        }
    }

    fn call(&self, code: &Code, mut task: Task<'_>) {
        if let Err(panic) = catch(|| code(&mut task)) {
            task.fail(&panic.message);
        }
    }

    /// What a router sees. Each router reduces its task's writes anew, and the barrier once more.
    fn preview(&self, record: &TaskRecord, snapshot: &Snapshot<'_>) -> Result<Values, Stop> {
        let mut view = self.seen(snapshot, self.semantics == Semantics::RoutersSeeSiblings);
        for (index, channel) in self.graph.channels.iter().enumerate() {
            let own = record.writes.iter().filter(|write| write.channel == index);
            let was_set = view[index].is_some();
            view[index] = commit_channel(channel, view[index].as_ref(), own).map_err(Stop::Barrier)?;
            if let Some(mut live) = snapshot.live().filter(|_| was_set && self.graph.is_aliased(index)) {
                live[index].clone_from(&view[index]);
            }
        }
        Ok(view)
    }

    /// A router after `START` sees the caller's value for an unset channel, even one that the input schema drops.
    fn over_raw_input(&self, mut view: Values, node: usize) -> Values {
        for write in self.input.iter().filter(|_| node == ENTRY) {
            view[write.channel].get_or_insert_with(|| write.value.clone());
        }
        view
    }

    fn run_subgraph(&self, child: &Graph, view: &Values, record: &mut TaskRecord) {
        let carry = |from: &Graph, values: &Values, to: &Graph| -> Vec<Write> {
            let set = from
                .channels
                .iter()
                .zip(values)
                .filter_map(|(channel, value)| to.find_channel(&channel.name).zip(value.clone()));
            set.map(|(channel, value)| Write { channel, value, overwrites: false }).collect()
        };
        let input = carry(self.graph, view, child);
        if input.iter().any(|write| write.value.value().size() > MAX_SUBGRAPH_INPUT_PARTS) {
            return record.extras().failure = Some(Stop::Overgrown);
        }
        let trace = Run { graph: child, input: &input, is_nested: true, ..*self }.trace();
        record.extras().nested_width = trace.width();
        record.extras().has_rival_failures = trace.has_rival_failures();
        record.extras().pauses = trace.steps.iter().map(|step| step.pauses.len()).sum();
        match trace.end {
            Ok(output) => record.writes.extend(output.iter().flat_map(|output| carry(child, output, self.graph))),
            Err(stop) => record.extras().failure = Some(stop),
        }
    }
}
