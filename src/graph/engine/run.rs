//! Runs a graph, one superstep after another.

use std::borrow::Cow;

use super::barrier::{Values, commit};
use super::execute::Execution;
use super::graph::{Action, Graph};
use super::semantics::Semantics;
use super::snapshot::Snapshot;
use super::trace::{Halt, StepRecord, TaskRecord, Trace};
use crate::graph::orders::permutation;
use crate::graph::topology::{ENTRY, Frontier};
use crate::model::schedule::Schedule;
use crate::reducer::native::Datum;

/// Beyond these a run is cut short.
const MAX_TASKS: usize = 100_000;
const MAX_PAUSES: usize = 24;

impl Graph {
    pub(crate) fn run(&self, schedule: &Schedule, semantics: Semantics) -> Trace {
        let mut trace = Trace::default();
        self.run_over(&mut trace, schedule, semantics);
        trace
    }

    /// Overwrites an earlier trace, since allocating a new one costs as much as a small run.
    pub(crate) fn run_over(&self, trace: &mut Trace, schedule: &Schedule, semantics: Semantics) {
        let Graph { input, recursion_limit, .. } = self;
        Execution { graph: self, input, schedule, semantics, recursion_limit: *recursion_limit, is_nested: false }
            .fill(trace);
    }
}

/// What a run carries from one step to the next.
struct Between {
    values: Values,
    frontier: Frontier,
    sends: Vec<(usize, Datum)>,
    /// How many steps have begun.
    done: usize,
    has_output: bool,
}

impl Between {
    /// Triggers whatever follows a task that has finished.
    #[inline]
    fn follow(&mut self, graph: &Graph, task: &TaskRecord) {
        self.has_output = self.has_output || task.writes.iter().any(|write| graph.channels[write.channel].is_output);
        self.frontier.leave(&graph.topology, task.node);
        if let Some(extras) = &task.extras {
            extras.goto.iter().for_each(|&node| self.frontier.trigger(node));
            self.sends.extend(extras.sends.iter().cloned());
        }
    }
}

impl<'a> Execution<'a> {
    pub fn fill(self, trace: &mut Trace) {
        let Graph { channels, topology, .. } = self.graph;
        let mut state = Between {
            values: channels.iter().map(|channel| channel.start.clone()).collect(),
            frontier: topology.frontier(),
            sends: Vec::new(),
            done: 0,
            has_output: false,
        };
        state.frontier.trigger(ENTRY);
        let end = self.run_steps(&mut state, trace);
        let Between { mut values, done, has_output, .. } = state;
        for (value, channel) in values.iter_mut().zip(channels) {
            if !channel.is_output {
                *value = None;
            }
        }
        trace.steps.truncate(done);
        trace.end = end.map(|()| has_output.then_some(values));
    }

    fn run_steps(&self, state: &mut Between, trace: &mut Trace) -> Result<(), Halt> {
        let (mut last_step, mut pauses) = (self.recursion_limit, 0);
        loop {
            // The limit is tested before looking for tasks, so a graph that has just finished still trips it.
            if state.done > last_step || state.sends.len() > MAX_TASKS {
                return Err(Halt::RecursionLimit(self.recursion_limit));
            }
            let mut nodes = state.frontier.advance(&self.graph.topology).peekable();
            if nodes.peek().is_none() && state.sends.is_empty() {
                return Ok(());
            }
            if pauses > MAX_PAUSES {
                return Err(Halt::EndlessPauses);
            }
            let sent = state.sends.drain(..).map(|(node, argument)| (node, Some(argument)));
            let step = trace.begin_step(state.done, nodes.map(|node| (node, None)).chain(sent));
            let order = self.finish_order(state.done, step.tasks.len());
            state.done += 1;
            self.step(step, &order, &mut state.values)?;
            if !step.pauses.is_empty() {
                // Resuming shows the state, which counts as output even if nothing was written.
                state.has_output = true;
                pauses += step.pauses.len();
                last_step = state.done + self.recursion_limit;
            }
            for task in &step.tasks {
                state.follow(self.graph, task);
            }
        }
    }

    fn finish_order(&self, step: usize, width: usize) -> Cow<'a, [usize]> {
        if !self.is_nested {
            return self.schedule.order_of(step, width);
        }
        let mut order = Vec::new();
        permutation(width, self.schedule.nested, &mut order);
        order.into()
    }

    fn step(&self, step: &mut StepRecord, order: &[usize], values: &mut Values) -> Result<(), Halt> {
        let snapshot = Snapshot::new(self.graph, values, self.semantics);
        self.execute_all(&mut step.tasks, order, &snapshot);
        let finished = self.resume(step, order, &snapshot);
        if let Some(changed) = snapshot.leaked(false) {
            *values = changed;
        }
        finished?;

        let (channels, tasks) = (&self.graph.channels, &step.tasks);
        match self.semantics {
            Semantics::CommitOnFinish => commit(channels, values, order.iter().flat_map(|&task| &tasks[task].writes)),
            _ => commit(channels, values, tasks.iter().flat_map(|task| &task.writes)),
        }
        .map_err(Halt::Barrier)?;
        step.checkpoint = Some(values.clone());
        Ok(())
    }

    /// Resumes paused tasks until all have finished, or one has failed.
    fn resume(&self, step: &mut StepRecord, order: &[usize], snapshot: &Snapshot<'_>) -> Result<(), Halt> {
        let StepRecord { tasks, pauses, .. } = step;
        loop {
            // A subgraph that pauses and then fails has not failed until it is resumed.
            let has_finished = |task: &&TaskRecord| task.pauses() <= pauses.len();
            if let Some(failure) = order.iter().map(|&it| &tasks[it]).filter(has_finished).find_map(TaskRecord::failure)
            {
                return Err(failure.clone());
            }
            if tasks.iter().all(|task| has_finished(&task)) {
                return Ok(());
            }
            // Finished siblings keep their writes, which show while the run is paused. Only the others run again.
            let mut shown = snapshot.seen(false);
            let pending = tasks.iter().filter(has_finished).flat_map(|task| &task.writes);
            // Only the outermost graph applies them at a pause, so only there can that fail.
            if let Err(error) = commit(&self.graph.channels, &mut shown, pending)
                && !self.is_nested
            {
                return Err(Halt::Barrier(error));
            }
            pauses.push(shown);
            for &position in order {
                let task = &mut tasks[position];
                if pauses.len() == task.pauses() && matches!(self.graph.nodes[task.node].action, Action::Run(_)) {
                    self.execute(task, snapshot, true);
                }
            }
        }
    }
}
