//! Runs a graph, one superstep after another.

use std::borrow::Cow;

use super::barrier::{Values, Write, commit};
use super::graph::{Action, Graph};
use super::semantics::Semantics;
use super::snapshot::Snapshot;
use super::trace::{Step, Stop, TaskRecord, Trace};
use crate::graph::schedule::{Schedule, permutation};
use crate::graph::topology::ENTRY;

/// Beyond these a run is cut short.
const MAX_TASKS: usize = 100_000;
const MAX_PAUSES: usize = 24;

#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub graph: &'a Graph,
    pub input: &'a [Write],
    pub schedule: &'a Schedule,
    pub semantics: Semantics,
    pub recursion_limit: usize,
    pub is_nested: bool,
}

impl Graph {
    pub(crate) fn run(&self, schedule: &Schedule, semantics: Semantics) -> Trace {
        let mut trace = Trace::default();
        self.run_over(&mut trace, schedule, semantics);
        trace
    }

    /// Overwrites an earlier trace, since allocating a new one costs as much as a small run.
    pub(crate) fn run_over(&self, trace: &mut Trace, schedule: &Schedule, semantics: Semantics) {
        let Graph { input, recursion_limit, .. } = self;
        Run { graph: self, input, schedule, semantics, recursion_limit: *recursion_limit, is_nested: false }
            .fill(trace);
    }
}

impl<'a> Run<'a> {
    pub fn fill(self, trace: &mut Trace) {
        let Graph { channels, topology, .. } = self.graph;
        let mut values: Values = channels.iter().map(|channel| channel.start.clone()).collect();
        let (mut frontier, mut sends) = (topology.frontier(), Vec::new());
        let (mut done, mut last_step, mut has_output, mut pauses) = (0, self.recursion_limit, false, 0);
        frontier.trigger(ENTRY);
        let stop = loop {
            // The limit is tested before looking for tasks, so a graph that has just finished still trips it.
            if done > last_step || sends.len() > MAX_TASKS {
                break Some(Stop::RecursionLimit(self.recursion_limit));
            }
            let mut nodes = frontier.advance(topology).peekable();
            if nodes.peek().is_none() && sends.is_empty() {
                break None;
            }
            if pauses > MAX_PAUSES {
                break Some(Stop::EndlessPauses);
            }
            let sent = sends.drain(..).map(|(node, argument)| (node, Some(argument)));
            let step = trace.begin_step(done, nodes.map(|node| (node, None)).chain(sent));
            let stop = self.step(step, &self.finish_order(done, step.tasks.len()), &mut values).err();
            if !step.pauses.is_empty() {
                // Resuming shows the state, which counts as output even if nothing was written.
                has_output = true;
                pauses += step.pauses.len();
                last_step = done + self.recursion_limit + 1;
            }
            done += 1;
            if stop.is_some() {
                break stop;
            }
            for task in &step.tasks {
                has_output = has_output || task.writes.iter().any(|write| channels[write.channel].is_output);
                frontier.leave(topology, task.node);
                if let Some(extras) = &task.extras {
                    extras.goto.iter().for_each(|&node| frontier.trigger(node));
                    sends.extend(extras.sends.iter().cloned());
                }
            }
        };
        values.iter_mut().zip(channels).filter(|(_, channel)| !channel.is_output).for_each(|(value, _)| *value = None);
        trace.steps.truncate(done);
        trace.end = stop.map_or(Ok(has_output.then_some(values)), Err);
    }

    fn finish_order(&self, step: usize, width: usize) -> Cow<'a, [usize]> {
        match self.schedule.steps.get(step).filter(|_| !self.is_nested) {
            Some(given) if given.len() == width && given.iter().all(|&task| task < width) => given.into(),
            // The run has left the path that the schedule was made for.
            Some(given) => {
                let left_out = (0..width).filter(|task| !given.contains(task));
                given.iter().copied().filter(|&task| task < width).chain(left_out).collect()
            }
            None => {
                let mut order = Vec::new();
                permutation(width, if self.is_nested { self.schedule.nested } else { 0 }, &mut order);
                order.into()
            }
        }
    }

    fn step(&self, step: &mut Step, order: &[usize], values: &mut Values) -> Result<(), Stop> {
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
        .map_err(Stop::Barrier)?;
        step.checkpoint = Some(values.clone());
        Ok(())
    }

    /// Resumes paused tasks until all have finished, or one has failed.
    fn resume(&self, step: &mut Step, order: &[usize], snapshot: &Snapshot<'_>) -> Result<(), Stop> {
        let Step { tasks, pauses, .. } = step;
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
                return Err(Stop::Barrier(error));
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
