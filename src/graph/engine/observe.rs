//! A graph and its trace, as the facts and the log that the rules read.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Arc;

use super::barrier::{BarrierError, PendingWrite, commit_channel};
use super::graph::{Action, Graph};
use super::trace::{Halt, StepRecord, TaskRecord, Trace};
use crate::graph::behaviour::{Behaviour, Move, Read, Write, WriteBack};
use crate::graph::facts::{BlindSpot, ChannelKind, Facts, Hidden};
use crate::graph::log::{BrokenInvariant, LogKind, Mismatch, RunLog, Step, Stop, Task};
use crate::graph::refold::{Channels, Folded, Folds, Operand};
use crate::graph::topology::Vertex;
use crate::model::language::Language;
use crate::model::outcome::{Failure, FailureKind, Outcome};
use crate::reducer::native::Datum;

pub(super) fn facts(graph: &Graph, trace: &Trace) -> Facts {
    let mut facts = Facts::new(&graph.name, &graph.location, Language::Rust, graph.topology.clone());
    for channel in &graph.channels {
        let kind = if channel.reducer.is_some() { ChannelKind::Reduced } else { ChannelKind::Plain };
        facts.channels.insert(channel.name.clone(), kind);
    }
    let tasks = trace.steps.iter().flat_map(|step| &step.tasks);
    let parallel_inside = tasks.filter(|task| task.extras.as_ref().is_some_and(|it| it.nested_width > 1));
    for node in BTreeSet::from_iter(parallel_inside.map(|task| task.node)) {
        let Vertex { name, location, .. } = &graph.topology.vertices[node];
        let reason =
            format!("only finish order was varied inside the subgraph `{name}`; fuzz it by itself for the rest");
        facts.blind_spots.push(BlindSpot { hides: Hidden::Node(name.clone()), location: location.clone(), reason });
    }
    facts
}

pub(super) fn log(graph: &Graph, trace: &Trace) -> RunLog {
    let channels = TracedChannels { graph, trace };
    let mut steps = Vec::new();
    for (index, step) in trace.steps.iter().enumerate() {
        let task = |(record, send): (&TaskRecord, _)| Task {
            node: record.node,
            send,
            behaviour: Arc::new(channels.behaviour(index, record)),
        };
        steps.push(Step {
            label: index.to_string(),
            tasks: step.numbered().map(task).collect(),
            broken_invariants: broken_invariants(graph, step),
            ..Step::default()
        });
    }
    let mut log = RunLog::new(LogKind::Run, steps);
    log.stop = trace.end.as_ref().err().map(|halt| match halt {
        Halt::Barrier(BarrierError::Reducer(_, failure)) => Stop::Reducer((**failure).clone()),
        Halt::Barrier(conflict) => Stop::Conflict(conflict.to_string()),
        other => Stop::Other(other.to_string()),
    });
    if let (Err(Halt::Barrier(BarrierError::Reducer(key, failure))), Some(last)) = (&trace.end, log.steps.last_mut()) {
        last.mismatches.push(Mismatch { key: key.clone(), today: Outcome::Failed((**failure).clone()), stored: None });
    }
    log
}

/// Only a write can break one, so the channels that the step left alone are not asked.
fn broken_invariants(graph: &Graph, step: &StepRecord) -> Vec<BrokenInvariant> {
    let mut broken = Vec::new();
    let is_written = |index| step.tasks.iter().flat_map(|task| &task.writes).any(|write| write.channel == index);
    for (index, (channel, state)) in graph.channels.iter().zip(step.checkpoint.iter().flatten()).enumerate() {
        let (Some(reducer), Some(state)) = (&channel.reducer, state) else { continue };
        if !is_written(index) {
            continue;
        }
        for name in reducer.broken_invariants(state) {
            broken.push(BrokenInvariant { name: name.into(), key: Some(channel.name.clone()), value: state.value() });
        }
    }
    broken
}

pub(super) struct TracedChannels<'a> {
    pub graph: &'a Graph,
    pub trace: &'a Trace,
}

impl TracedChannels<'_> {
    fn held(&self, step: usize, channel: usize) -> Option<&Datum> {
        self.trace.held(&self.graph.channels, step, channel)
    }

    fn behaviour(&self, step: usize, record: &TaskRecord) -> Behaviour {
        let Graph { channels, topology, nodes, .. } = self.graph;
        let location = &topology.vertices[record.node].location;
        let reads = |indexes: &[usize]| indexes.iter().map(|&it| Read::whole(&channels[it].name, location)).collect();
        let write = |pending: &PendingWrite| {
            let channel = &channels[pending.channel];
            Write {
                write_back: self.write_back(step, record, pending),
                overwrites: pending.overwrites,
                ..Write::observed(&channel.name, location, pending.value.value(), channel.reducer.is_some())
            }
        };
        let (goto, router_reads) = record.extras.as_ref().map_or((&[][..], &[][..]), |it| (&it.goto, &it.router_reads));
        let is_subgraph = matches!(nodes[record.node].action, Action::Subgraph(_));
        Behaviour {
            reads: (!is_subgraph).then(|| reads(&record.reads)),
            writes: record.writes.iter().map(write).collect(),
            router_reads: reads(router_reads),
            choices: vec![vec![Move::to(goto.into())]],
            ..Behaviour::default()
        }
    }

    /// Only a subgraph is sure to write back, since a node's writes are its own values.
    fn write_back(&self, step: usize, record: &TaskRecord, write: &PendingWrite) -> Option<WriteBack> {
        let Action::Subgraph(child) = &self.graph.nodes[record.node].action else { return None };
        if self.held(step, write.channel)?.is(&write.value) {
            return Some(WriteBack::Unchanged);
        }
        let outer = &self.graph.channels[write.channel];
        let inner = &child.channels[child.find_channel(&outer.name)?];
        let has_same_reducer = inner.reducer.as_ref()?.name() == outer.reducer.as_ref()?.name();
        (inner.is_input && has_same_reducer).then_some(WriteBack::Output)
    }

    fn fold_one(&self, step: usize, channel: usize, sequence: &[Operand]) -> Result<Option<Datum>, Failure> {
        let held = self.held(step, channel);
        let again = held.map(|value| PendingWrite { channel, value: value.clone(), overwrites: false });
        let writes = sequence.iter().flat_map(|operand| match operand {
            Operand::Held => again.as_slice(),
            Operand::Task(task) => &self.trace.steps[step].tasks[*task].writes,
        });
        let own = writes.filter(|write| write.channel == channel);
        commit_channel(&self.graph.channels[channel], held, own).map_err(|error| match error {
            BarrierError::Reducer(_, failure) => *failure,
            other => Failure::new(FailureKind::Refusal, "", other.to_string()),
        })
    }
}

impl Channels for TracedChannels<'_> {
    type Error = Infallible;

    fn length(&self, step: usize, key: &str) -> Option<usize> {
        self.held(step, self.graph.find_channel(key)?)?.value().as_list().map(<[_]>::len)
    }

    fn fold(&self, step: usize, key: &str, sequences: &[Vec<Operand>]) -> Result<Option<Folds>, Infallible> {
        let Some(channel) = self.graph.find_channel(key) else { return Ok(None) };
        let mut results = sequences.iter().map_while(|sequence| self.fold_one(step, channel, sequence).transpose());
        let Some(first) = results.next() else { return Ok(None) };
        let outcome =
            |result: Result<Datum, Failure>| result.map_or_else(Outcome::Failed, |it| Outcome::Returned(it.value()));
        let others = results.map(|it| if it == first { Folded::Same } else { Folded::Other(outcome(it)) }).collect();
        Ok(Some(Folds { first: outcome(first), others, is_in_place: self.graph.channels[channel].is_aliased() }))
    }
}
