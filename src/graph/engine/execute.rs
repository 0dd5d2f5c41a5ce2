//! Runs the tasks of one step: each node, and then its routers.

use std::time::Duration;

use super::barrier::{PendingWrite, Values, commit, commit_channel};
use super::graph::{Action, Code, Graph};
use super::semantics::Semantics;
use super::snapshot::Snapshot;
use super::task::Task;
use super::trace::{Extras, Halt, TaskRecord, Trace};
use crate::graph::topology::ENTRY;
use crate::model::schedule::Schedule;
use crate::reducer::native::catch;

/// How much later each thread of a threaded step starts than the one before it.
const JITTER: Duration = Duration::from_micros(40);
/// Beyond this a step runs on one thread.
const MAX_THREADS: usize = 16;
/// An echo in a loop doubles a list on every turn, so a run is cut short here.
const MAX_SUBGRAPH_INPUT_PARTS: usize = 20_000;

/// One run of a graph or of a subgraph.
#[derive(Clone, Copy)]
pub(super) struct Execution<'a> {
    pub graph: &'a Graph,
    pub input: &'a [PendingWrite],
    pub schedule: &'a Schedule,
    pub semantics: Semantics,
    pub recursion_limit: usize,
    pub is_nested: bool,
}

impl Execution<'_> {
    pub fn execute_all(&self, tasks: &mut [TaskRecord], order: &[usize], snapshot: &Snapshot<'_>) {
        if !self.schedule.threaded || !(2..=MAX_THREADS).contains(&tasks.len()) {
            for &position in order {
                self.execute(&mut tasks[position], snapshot, false);
            }
            return;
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
            self.route(router, record, snapshot);
        }
        if let Some(mut live) = snapshot.live() {
            let writes = record.writes.iter().filter(|write| !self.graph.channels[write.channel].is_aliased());
            // A failure here is found again at the barrier.
            let _ = commit(&self.graph.channels, &mut live, writes);
        }
    }

    fn route(&self, router: &Code, record: &mut TaskRecord, snapshot: &Snapshot<'_>) {
        if record.failure().is_some() {
            return;
        }
        match self.preview(record, snapshot) {
            Ok(view) => {
                let view = &self.over_raw_input(view, record.node);
                self.call(
                    router,
                    Task { topology: &self.graph.topology, view, record, is_router: true, is_resumed: true },
                );
            }
            Err(halt) => record.extras().failure = Some(halt),
        }
    }

    fn call(&self, code: &Code, mut task: Task<'_>) {
        if let Err(panic) = catch(|| code(&mut task)) {
            task.fail(&panic.message);
        }
    }

    /// What a router sees. Each router reduces its task's writes anew, and the barrier once more.
    fn preview(&self, record: &TaskRecord, snapshot: &Snapshot<'_>) -> Result<Values, Halt> {
        let mut view = snapshot.seen(self.semantics == Semantics::RoutersSeeSiblings);
        for (index, channel) in self.graph.channels.iter().enumerate() {
            let own = record.writes.iter().filter(|write| write.channel == index);
            let was_set = view[index].is_some();
            view[index] = commit_channel(channel, view[index].as_ref(), own).map_err(Halt::Barrier)?;
            if was_set
                && channel.is_aliased()
                && let Some(mut live) = snapshot.live()
            {
                live[index].clone_from(&view[index]);
            }
        }
        Ok(view)
    }

    /// A router after `START` sees the caller's value for an unset channel, even one that the input schema drops.
    fn over_raw_input(&self, mut view: Values, node: usize) -> Values {
        if node == ENTRY {
            for write in self.input {
                view[write.channel].get_or_insert_with(|| write.value.clone());
            }
        }
        view
    }

    fn run_subgraph(&self, child: &Graph, view: &Values, record: &mut TaskRecord) {
        let carry = |from: &Graph, values: &Values, to: &Graph| -> Vec<PendingWrite> {
            let set = from
                .channels
                .iter()
                .zip(values)
                .filter_map(|(channel, value)| to.find_channel(&channel.name).zip(value.clone()));
            set.map(|(channel, value)| PendingWrite { channel, value, overwrites: false }).collect()
        };
        let input = carry(self.graph, view, child);
        if input.iter().any(|write| write.value.value().size() > MAX_SUBGRAPH_INPUT_PARTS) {
            record.extras().failure = Some(Halt::Overgrown);
            return;
        }
        let mut trace = Trace::default();
        Execution { graph: child, input: &input, is_nested: true, ..*self }.fill(&mut trace);
        record.extras().nested_width = trace.width();
        record.extras().has_rival_failures = trace.has_rival_failures();
        record.extras().pauses = trace.steps.iter().map(|step| step.pauses.len()).sum();
        match trace.end {
            Ok(output) => record.writes.extend(output.iter().flat_map(|output| carry(child, output, self.graph))),
            Err(stop) => record.extras().failure = Some(stop),
        }
    }
}
