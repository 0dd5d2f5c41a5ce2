//! Runs the tasks of one step: each node, and then its routers.

use std::time::Duration;

use super::barrier::{Values, Write, commit, commit_channel};
use super::graph::{Action, Code, Graph};
use super::run::Run;
use super::semantics::Semantics;
use super::snapshot::Snapshot;
use super::task::Task;
use super::trace::{Extras, Stop, TaskRecord, Trace};
use crate::graph::topology::ENTRY;
use crate::reducer::native::catch;

/// How much later each thread of a threaded step starts than the one before it.
const JITTER: Duration = Duration::from_micros(40);
/// Beyond this a step runs on one thread.
const MAX_THREADS: usize = 16;
const MAX_SUBGRAPH_INPUT_PARTS: usize = 20_000;

impl Run<'_> {
    pub fn execute_all(&self, tasks: &mut [TaskRecord], order: &[usize], snapshot: &Snapshot<'_>) {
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

    pub fn execute(&self, record: &mut TaskRecord, snapshot: &Snapshot<'_>, is_resumed: bool) {
        let node = &self.graph.nodes[record.node];
        let leaked = snapshot.leaked(self.semantics == Semantics::NodesReadLiveState);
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
            let writes = record.writes.iter().filter(|write| !self.graph.channels[write.channel].is_aliased());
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
        let mut view = snapshot.seen(self.semantics == Semantics::RoutersSeeSiblings);
        for (index, channel) in self.graph.channels.iter().enumerate() {
            let own = record.writes.iter().filter(|write| write.channel == index);
            let was_set = view[index].is_some();
            view[index] = commit_channel(channel, view[index].as_ref(), own).map_err(Stop::Barrier)?;
            if let Some(mut live) = snapshot.live().filter(|_| was_set && channel.is_aliased()) {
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
        let mut trace = Trace::default();
        Run { graph: child, input: &input, is_nested: true, ..*self }.fill(&mut trace);
        record.extras().nested_width = trace.width();
        record.extras().has_rival_failures = trace.has_rival_failures();
        record.extras().pauses = trace.steps.iter().map(|step| step.pauses.len()).sum();
        match trace.end {
            Ok(output) => record.writes.extend(output.iter().flat_map(|output| carry(child, output, self.graph))),
            Err(stop) => record.extras().failure = Some(stop),
        }
    }
}
