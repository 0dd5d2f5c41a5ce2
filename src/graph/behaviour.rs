//! What a node does: on any of its paths if it was read from source, and in one task if it was observed.

use std::collections::{BTreeSet, HashSet};
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use crate::model::span::Location;
use crate::model::value::Value;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Behaviour {
    /// `None` where reads cannot be seen, as in a stored thread.
    pub reads: Option<Vec<Read>>,
    /// Those that LangGraph drops are here too.
    pub writes: Vec<Write>,
    /// The channels that it changes in place.
    pub changes: Vec<Change>,
    /// The channels whose values it hands to code that was not read.
    pub lent: BTreeSet<String>,
    /// What the routers after it read.
    pub router_reads: Vec<Read>,
    /// The node's own `goto` and each of its routers make one choice each, among these.
    pub choices: Vec<Vec<Move>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Read {
    pub key: String,
    pub location: Location,
    /// It takes the last item, which may be meant to be the task's own write.
    pub is_of_last_item: bool,
    /// The keys that are looked up inside the value, if any are known.
    pub members: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Write {
    pub key: String,
    pub location: Location,
    /// From source this is a sketch, with a [`Hole`](super::sketch::Hole) for each part that is not spelt out.
    pub value: Value,
    /// Whether it happens on every path through the node.
    pub is_certain: bool,
    /// What must be true of the state for it to happen.
    pub conditions: Vec<Condition>,
    /// The keys inside the value that it is limited to, if any are known.
    pub members: Vec<String>,
    /// Set when it is known to hold what the channel held.
    pub write_back: Option<WriteBack>,
    /// The key is only there because the whole state is written back.
    pub is_incidental: bool,
    pub overwrites: bool,
    pub removes_messages: bool,
}

/// How a write is related to what its channel already holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum WriteBack {
    Unchanged,
    /// With something added to it.
    Extended,
    /// Less some messages.
    Reduced,
    /// As a subgraph that has the same reducer left it.
    Output,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Change {
    pub key: String,
    pub location: Location,
    /// The expression that does it, which only source shows.
    pub code: Option<String>,
}

/// Where one choice leads. The numbers are those of the graph's nodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Move {
    pub nodes: Vec<usize>,
    /// Each target of a `Send`. One that is sent to an unknown number of times is here twice.
    pub sends: Vec<usize>,
    pub conditions: Vec<Condition>,
}

/// That a channel equals `value` or, without one, is truthy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Condition {
    pub key: String,
    pub value: Option<Value>,
    pub holds: bool,
}

/// The first of `items` for each key.
fn first_of_each<'a, T: Clone, K: Eq + Hash>(items: impl Iterator<Item = &'a T>, key: fn(&'a T) -> K) -> Vec<T> {
    let mut keys = HashSet::new();
    items.filter(|item| keys.insert(key(item))).cloned().collect()
}

impl Behaviour {
    /// What a node does, going by all its `tasks`. The first read or write of a key stands for the others.
    pub fn of_all(tasks: &[&Behaviour]) -> Self {
        let mut writes = first_of_each(tasks.iter().flat_map(|task| &task.writes), |it| &it.key);
        for write in &mut writes {
            write.is_certain = tasks.iter().all(|task| task.writes_to(&write.key).next().is_some());
        }
        let reads: Option<Vec<&Vec<Read>>> = tasks.iter().map(|task| task.reads.as_ref()).collect();
        let moves = tasks.iter().flat_map(|task| task.choices.iter().flatten());
        Self {
            reads: reads.map(|reads| first_of_each(reads.into_iter().flatten(), |it| &it.key)),
            writes,
            changes: first_of_each(tasks.iter().flat_map(|task| &task.changes), |it| &it.key),
            lent: tasks.iter().flat_map(|task| &task.lent).cloned().collect(),
            router_reads: first_of_each(tasks.iter().flat_map(|task| &task.router_reads), |it| &it.key),
            choices: vec![first_of_each(moves, |it| (&it.nodes, &it.sends))],
        }
    }

    pub fn writes_to<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Write> + Clone {
        self.writes.iter().filter(move |write| write.key == key)
    }

    /// What is left when a `Send` starts the node, which is then given the `Send`'s argument and not the state.
    pub fn when_sent(&self) -> Self {
        let own = self.writes.iter().filter(|write| !write.is_incidental);
        let writes = own.map(|write| Write { conditions: Vec::new(), write_back: None, ..write.clone() }).collect();
        Self { reads: Some(Vec::new()), writes, changes: Vec::new(), ..self.clone() }
    }
}

impl Read {
    pub fn whole(key: &str, location: &Location) -> Self {
        Self { key: key.into(), location: location.clone(), ..Self::default() }
    }
}

impl Write {
    pub fn certain(key: &str, location: &Location, value: Value) -> Self {
        Self { key: key.into(), location: location.clone(), value, is_certain: true, ..Self::default() }
    }

    /// A write that was seen to happen. A reducer may merge a map entry by entry, so its keys are its members.
    pub fn observed(key: &str, location: &Location, value: Value, is_reduced: bool) -> Self {
        let members = match &value {
            Value::Map(entries) if is_reduced => {
                entries.iter().filter_map(|(name, _)| name.as_str().map(String::from)).collect()
            }
            _ => Vec::new(),
        };
        Self { members, ..Self::certain(key, location, value) }
    }

    /// Whether both can be made from one state.
    pub fn can_meet(&self, other: &Write) -> bool {
        Condition::are_compatible(&self.conditions, &other.conditions)
    }
}

impl Move {
    pub fn to(nodes: Vec<usize>) -> Self {
        Self { nodes, ..Self::default() }
    }

    pub fn targets(&self) -> impl Iterator<Item = usize> {
        self.nodes.iter().chain(&self.sends).copied()
    }

    /// Both moves at once, unless their conditions exclude each other.
    pub fn and(&self, other: &Move) -> Option<Move> {
        Condition::are_compatible(&self.conditions, &other.conditions).then(|| Move {
            nodes: [&self.nodes[..], &other.nodes].concat(),
            sends: [&self.sends[..], &other.sends].concat(),
            conditions: [&self.conditions[..], &other.conditions].concat(),
        })
    }
}

impl Condition {
    pub fn are_compatible(ours: &[Self], theirs: &[Self]) -> bool {
        ours.iter().all(|one| theirs.iter().all(|other| !one.excludes(other)))
    }

    /// Whether the two cannot both be true of one state.
    pub fn excludes(&self, other: &Condition) -> bool {
        if self.key != other.key {
            false
        } else if self.value == other.value {
            self.holds != other.holds
        } else {
            self.value.is_some() && other.value.is_some() && self.holds && other.holds
        }
    }
}
