//! Turns what a worker saw of a thread, live or stored, into a run log and its channels.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::built_graph::{BuiltGraph, PATIENCE, START};
use super::protocol::Reply;
use super::protocol::build::InputDescription;
use super::protocol::graph::{Fold, FoldedReply, Returned, StepReply, TaskReply, Watched, WatchedRouter};
use crate::graph::behaviour::{Behaviour, Change, Doer, Move, Prompt, Read, Write, WriteBack};
use crate::graph::facts::{BlindSpot, ChannelKind, Facts, Hidden};
use crate::graph::log::{BrokenInvariant, Holding, LogKind, Mismatch, RunLog, Step, Task};
use crate::graph::refold::{Channels, Folded, Folds, Operand};
use crate::graph::sketch::Hole;
use crate::graph::topology::ENTRY;
use crate::model::error::{Error, Result};
use crate::model::messages::{is_removal, without_message_ids};
use crate::model::outcome::Outcome;
use crate::model::span::Location;
use crate::model::value::Value;

/// Each different result is sent whole, and a reducer that hangs on order shows it in the first few.
const MOST_DIFFERENT: usize = 6;

/// For each step, the lengths of its reduced lists.
pub(super) type Lengths = Vec<BTreeMap<String, usize>>;

/// The channels of the thread that the worker described last.
pub(super) struct WorkerChannels<'a, 'graph> {
    pub graph: &'a BuiltGraph<'graph>,
    pub lengths: &'a Lengths,
}

impl BuiltGraph<'_> {
    /// The facts are the graph's, with any node that only shows in a run, such as a functional task.
    pub(super) fn log(&self, kind: LogKind, steps: Vec<StepReply>) -> (Facts, RunLog, Lengths) {
        let mut facts = self.facts.clone();
        let (mut logged, mut lengths) = (Vec::new(), Vec::new());
        for (index, step) in steps.into_iter().enumerate() {
            let broken_invariants = step.broken.into_iter().map(|(invariant, value)| {
                let invariant = &self.studio.invariants[invariant];
                BrokenInvariant { name: invariant.function.label.clone(), key: invariant.key.clone(), value }
            });
            let mismatches = step.mismatches.into_iter().filter(|it| !it.is_edited).map(|it| Mismatch {
                key: it.key,
                today: self.outcome(it.today),
                stored: it.stored.first().map(without_message_ids),
            });
            if step.tasks.len() > 1 {
                self.note_unseen_reads(&mut facts, &step.tasks);
            }
            logged.push(Step {
                label: if kind == LogKind::Stored { step.checkpoint } else { index.to_string() },
                tasks: step.tasks.iter().map(|task| self.task(kind, &mut facts, task)).collect(),
                holdings: step
                    .holdings
                    .into_iter()
                    .map(|(key, value)| Holding { key, value: without_message_ids(&value), after: None })
                    .collect(),
                history: step.history,
                mismatches: mismatches.collect(),
                broken_invariants: broken_invariants.collect(),
                ..Step::default()
            });
            lengths.push(step.lengths);
        }
        (facts, RunLog::new(kind, logged), lengths)
    }

    /// What a router reads only matters where it has siblings.
    fn note_unseen_reads(&self, facts: &mut Facts, tasks: &[TaskReply]) {
        for task in tasks {
            for location in task.routers.iter().filter(|it| it.takes_it_whole).filter_map(|it| it.location.as_ref()) {
                let spot = BlindSpot {
                    hides: Hidden::Node(task.node.clone()),
                    location: self.dialect.shown(location),
                    reason: format!("what the router after `{}` reads could not be seen", task.node),
                };
                if !facts.blind_spots.contains(&spot) {
                    facts.blind_spots.push(spot);
                }
            }
        }
    }

    fn outcome(&self, reply: Reply<Value>) -> Outcome {
        match self.dialect.outcome(reply) {
            Outcome::Returned(value) => Outcome::Returned(without_message_ids(&value)),
            failed => failed,
        }
    }

    fn task(&self, kind: LogKind, facts: &mut Facts, task: &TaskReply) -> Task {
        let node = match facts.topology.find(&task.node) {
            _ if task.node == START => ENTRY,
            Some(known) => known,
            None => facts.add_node(&task.node, self.facts.location.clone()),
        };
        let handed_up = task.handed_up.as_ref().map(|it| self.dialect.shown(it));
        let location = handed_up.as_ref().unwrap_or(&facts.topology.vertices[node].location);
        let triggered = task.triggers.iter().filter_map(|name| facts.topology.find(name)).collect();
        let placed = |write: Write| match task.tools.get(&write.key) {
            Some(tool) => {
                Write { location: self.dialect.shown(&tool.location), by: Doer::Tool(tool.name.clone()), ..write }
            }
            None if handed_up.is_some() => Write { by: Doer::Subgraph, ..write },
            None => write,
        };
        let described = self.description.nodes.get(&task.node);
        let prompt =
            |it: &Prompt| Prompt { location: it.location.as_ref().map(|it| self.dialect.shown(it)), ..it.clone() };
        let routers = task.routers.iter().zip(described.iter().flat_map(|it| &it.routers));
        let mut behaviour = Behaviour {
            writes: task
                .writes
                .iter()
                .map(|(key, value)| placed(self.write(kind, task, key, value, location)))
                .collect(),
            router_reads: routers.flat_map(|(seen, router)| self.router_reads(seen, &router.input)).collect(),
            prompts: task.prompts.iter().map(prompt).collect(),
            idle_tools: task.idle_tools.clone(),
            refused: task.refused.clone(),
            has_asked: task.has_asked,
            has_a_stand_in: task.used_a_stand_in || task.has_a_guess,
            // A task that never finished made no choice.
            choices: if task.triggers.is_empty() && task.writes.is_empty() && task.routers.is_empty() {
                Vec::new()
            } else {
                vec![vec![Move::to(triggered)]]
            },
            ..Behaviour::default()
        };
        let of_hooks = task.missed_by_hooks.iter().map(|(hook, missed)| (missed, Doer::Hook(hook.clone())));
        for (missed, by) in of_hooks.chain([(&task.missed, Doer::Node)]) {
            behaviour.missed.extend(described.iter().flat_map(|it| self.withheld(missed, &it.input, &by)));
        }
        if let Some(watched) = task.watched.as_ref().filter(|_| !task.is_invented) {
            let read = |key: &String| Read::whole(key, location);
            let change = |key: &String| Change { key: key.clone(), location: location.clone(), ..Change::default() };
            behaviour.reads = watched.reads.as_ref().map(|keys| keys.iter().map(read).collect());
            behaviour.changes = watched.changed.iter().map(change).collect();
            let dropped = watched.returned.iter().filter(|it| self.is_dropped_by_mistake(task, watched, &it.key));
            behaviour.writes.extend(dropped.map(|it| placed(Write::certain(&it.key, location, Hole::Unknown.into()))));
        }
        Task { node, send: task.send, behaviour: Arc::new(behaviour) }
    }

    /// What only passes through, from a `Send`'s argument or from a subgraph's own state, was never meant for a channel.
    /// Nor is a library's own write the user's to mend.
    fn is_dropped_by_mistake(&self, task: &TaskReply, watched: &Watched, key: &String) -> bool {
        let Some(node) = self.description.nodes.get(&task.node) else { return false };
        let is_added_by_a_library =
            node.added_at.as_ref().is_none_or(|it| self.dialect.shown(it) == self.facts.location);
        let is_the_users = node.location.is_some() || task.tools.contains_key(key) || task.handed_up.is_some();
        let is_inner = node.inner_keys.contains(key) || (is_added_by_a_library && !is_the_users);
        !self.facts.channels.contains_key(key) && !watched.given.contains(key) && !is_inner
    }

    fn write(&self, kind: LogKind, task: &TaskReply, key: &str, value: &Value, location: &Location) -> Write {
        let is_reduced = self.facts.is_kind(key, ChannelKind::Reduced);
        let mut write = Write::observed(key, location, without_message_ids(value), is_reduced);
        // A `Send` task is given its argument, which says nothing about the channel.
        if task.send.is_some() {
            return write;
        }
        if let Some(watched) = &task.watched
            && let Some(returned) = watched.returned.iter().find(|it| it.key == key)
        {
            write.write_back = write_back(returned, &write.value);
            write.has_given_items = returned.has_given_items;
            write.is_incidental = returned.is_given && hands_back_the_state(watched);
        }
        let passes_through =
            self.description.nodes.get(&task.node).is_some_and(|node| node.passes_through.iter().any(|it| it == key));
        // A subgraph that is left by a `Command` for its parent writes that, and not its output.
        let is_output =
            task.watched.as_ref().map_or(kind == LogKind::Stored, |it| it.returned.iter().any(|it| it.key == key));
        if passes_through && is_output && task.handed_up.is_none() && write.write_back != Some(WriteBack::Unchanged) {
            write.write_back = Some(WriteBack::Output);
        }
        write
    }

    /// Those of the `missed` keys that no run could have had.
    fn withheld(&self, missed: &BTreeMap<String, Location>, input: &InputDescription, by: &Doer) -> Vec<Read> {
        let read = |(key, at): (&String, &Location)| Read {
            is_withheld: true,
            by: by.clone(),
            ..Read::whole(key, &self.dialect.shown(at))
        };
        missed.iter().filter(|(key, _)| !input.keys.contains(key)).map(read).collect()
    }

    /// A library's router is not the user's to mend.
    fn router_reads(&self, router: &WatchedRouter, input: &InputDescription) -> Vec<Read> {
        let Some(location) = &router.location else { return Vec::new() };
        let read = |(key, inside): (&String, &Vec<Value>)| Read {
            by: Doer::Router,
            is_of_last_item: inside.contains(&Value::Int(-1)),
            members: inside.iter().filter_map(Value::as_str).map(String::from).collect(),
            ..Read::whole(key, &self.dialect.shown(location))
        };
        self.withheld(&router.missed, input, &Doer::Router).into_iter().chain(router.reads.iter().map(read)).collect()
    }
}

/// Equal numbers and texts are often one object, so only a collection or an object proves where it came from.
fn write_back(returned: &Returned, value: &Value) -> Option<WriteBack> {
    let has_identity = |part: &Value| matches!(part, Value::Map(_) | Value::Object(..)) || part.as_list().is_some();
    let mut given_items = value.as_list().unwrap_or_default().iter().take(returned.given_items);
    if returned.is_given && has_identity(value) {
        Some(WriteBack::Unchanged)
    } else if given_items.any(has_identity) {
        Some(WriteBack::Extended)
    } else if returned.is_rearranged && !value.any(&is_removal) {
        Some(WriteBack::Rearranged)
    } else {
        None
    }
}

fn hands_back_the_state(watched: &Watched) -> bool {
    watched.reads.is_none() && watched.given.iter().all(|key| watched.returned.iter().any(|it| it.key == *key))
}

impl Channels for WorkerChannels<'_, '_> {
    type Error = Error;

    fn length(&self, step: usize, key: &str) -> Option<usize> {
        self.lengths[step].get(key).copied()
    }

    fn fold(&self, step: usize, key: &str, sequences: &[Vec<Operand>]) -> Result<Option<Folds>> {
        let graph = self.graph;
        let request = Fold { step, key, sequences, most_different: MOST_DIFFERENT, patience: PATIENCE };
        let reply = graph.call(&request).map_err(|fault| graph.cannot("have its writes refolded", fault))?;
        let folded = |reply| match reply {
            FoldedReply::Same => Folded::Same,
            FoldedReply::Shuffled => Folded::Shuffled,
            FoldedReply::Other(reply) => Folded::Other(graph.outcome(reply)),
        };
        Ok(reply.map(|reply| Folds {
            first: graph.outcome(reply.first),
            others: reply.others.into_iter().map(folded).collect(),
            is_in_place: reply.is_in_place,
        }))
    }
}
