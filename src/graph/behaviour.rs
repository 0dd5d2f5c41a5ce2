//! What a node does: on any of its paths if it was read from source, and in one task if it was observed.

use std::collections::{BTreeSet, HashSet};
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::condition::Condition;
use crate::model::messages::is_overwrite;
use crate::model::span::Location;
use crate::model::value::Value;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Behaviour {
    /// `None` where reads cannot be seen, as in a stored thread.
    pub reads: Option<Vec<Read>>,
    /// Reads of keys that are never given, as a run shows them even where it cannot show the others.
    pub missed: Vec<Read>,
    /// Those that LangGraph drops are here too.
    pub writes: Vec<Write>,
    /// The channels that it changes in place.
    pub changes: Vec<Change>,
    /// The keys that it, or a router after it, sets on its own copy of the state and does not return.
    pub unreturned: Vec<Change>,
    /// The channels whose values it hands to code that was not read.
    pub lent: BTreeSet<String>,
    /// What the routers after it read.
    pub router_reads: Vec<Read>,
    /// The node's own `goto` and each of its routers make one choice each, among these.
    pub choices: Vec<Vec<Move>>,
    /// What it sent to a model, if that has tool calls or their results. Only a run shows these.
    pub prompts: Vec<Prompt>,
    /// The tools that it called, and that made no write. They may have stopped at a stand-in.
    pub idle_tools: Vec<String>,
    /// The class of what it returned, if LangGraph took that for no update.
    pub refused: Option<String>,
    /// It was answered by a model or a person.
    pub has_asked: bool,
    /// It was given something made up, which need not have the type of the real thing.
    pub has_a_stand_in: bool,
}

/// Which code of a task does something.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Doer {
    #[default]
    Node,
    Router,
    Tool(String),
    /// Of middleware, around a model or a tool.
    Hook(String),
    /// By a `Command` for its parent.
    Subgraph,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Prompt {
    /// The node that sent it, which may be inside a subgraph.
    pub sender: String,
    /// Missing if only a library's code is on the way.
    pub location: Option<Location>,
    pub turns: Vec<Turn>,
}

/// One message of a prompt.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Turn {
    /// The ids of a reply's tool calls.
    Calls(Vec<String>),
    /// The id of the call that it answers.
    Result(String),
    Other,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Read {
    pub key: String,
    pub location: Location,
    pub by: Doer,
    /// The code's input can never have the key.
    pub is_withheld: bool,
    /// It is only made once the code has found some other key that is withheld too.
    pub is_out_of_reach: bool,
    /// It looks the key up in the input as that was given.
    pub is_of_the_input: bool,
    /// The code asks whether there is a value, so it is ready for there to be none.
    pub is_a_probe: bool,
    /// It takes the last item, which may be meant to be the task's own write.
    pub is_of_last_item: bool,
    /// The keys that are looked up inside the value, if any are known.
    pub members: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Write {
    pub key: String,
    pub location: Location,
    pub by: Doer,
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
    /// It holds items that it took from the channel.
    pub has_given_items: bool,
    /// Source shows that it is some of those items, and nothing else.
    pub is_a_selection: bool,
    /// The key is only there because the whole state is written back.
    pub is_incidental: bool,
    /// Source shows another write of the key on the same path.
    pub is_repeated: bool,
    pub overwrites: bool,
    pub removes_messages: bool,
    /// Source shows a system message in it, with which a conversation starts anew.
    pub instructs: bool,
}

/// How a write is related to what its channel already holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum WriteBack {
    Unchanged,
    /// With something added to it.
    Extended,
    /// Less some messages.
    Reduced,
    /// Only its last items, or with others in front. That is meant to take the place of what it holds.
    Rearranged,
    /// As a subgraph that has the same reducer left it.
    Output,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Change {
    pub key: String,
    pub location: Location,
    pub by: Doer,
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
    /// For each `Send`: its target, and the keys of its argument if they are all known.
    pub arguments: Vec<(usize, Option<Vec<String>>)>,
    /// It names the graph's end.
    pub ends: bool,
    /// No code was seen to make it. A path map or an annotation only allows it.
    pub is_assumed: bool,
    /// It is assumed, and may also be a `Send`.
    pub may_send: bool,
    /// Something other than the state has a say in it.
    pub is_by_chance: bool,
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
            ..Self::default()
        }
    }

    pub fn writes_to<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Write> + Clone {
        self.writes.iter().filter(move |write| write.key == key)
    }

    /// Whether it empties `key` on every path that writes it, and mostly does the same to its other keys.
    pub fn resets(&self, key: &str) -> bool {
        let keys: BTreeSet<&str> = self.writes.iter().filter(|it| it.is_news()).map(|it| it.key.as_str()).collect();
        let is_emptied = |key: &str| self.writes_to(key).filter(|it| it.is_news()).all(|it| it.value.is_blank());
        let emptied = keys.iter().filter(|key| is_emptied(key)).count();
        keys.contains(key) && is_emptied(key) && emptied > 1 && emptied * 2 > keys.len()
    }

    /// Its own reads and those of its routers.
    pub fn all_reads(&self) -> impl Iterator<Item = &Read> {
        self.missed.iter().chain(self.reads.iter().flatten()).chain(&self.router_reads)
    }

    /// What is left when a `Send` starts the node, which is then given the `Send`'s argument and not the state.
    pub fn when_sent(&self) -> Self {
        let own = self.writes.iter().filter(|write| !write.is_incidental);
        let writes = own.map(|write| Write { conditions: Vec::new(), write_back: None, ..write.clone() }).collect();
        Self { reads: Some(Vec::new()), writes, changes: Vec::new(), unreturned: Vec::new(), ..self.clone() }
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
        Self { members, overwrites: is_overwrite(&value), ..Self::certain(key, location, value) }
    }

    /// Whether it is more than the channel's own value, handed back.
    pub fn is_news(&self) -> bool {
        self.write_back != Some(WriteBack::Unchanged) && !self.is_incidental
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

    /// With no node, it leads to the end.
    pub fn assumed(node: impl Into<Option<usize>>) -> Self {
        Self { is_assumed: true, may_send: true, is_by_chance: true, ..Self::to(node.into().into_iter().collect()) }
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
            ..Move::default()
        })
    }
}
