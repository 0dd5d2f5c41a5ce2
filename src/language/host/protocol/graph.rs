//! The requests about a graph that a worker has built.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::envelope::{Raised, Reply, requests};
use crate::graph::behaviour::{Prompt, Turn};
use crate::graph::refold::Operand;
use crate::model::script::Script;
use crate::model::span::Location;
use crate::model::value::Value;

requests! {
    Run<'_> = "graphs.run.run" -> RunReply;
    Fold<'_> = "graphs.history.fold" -> Option<FoldReply>;
    OpenStore<'_> = "graphs.stored.open_store" -> Option<usize>;
    NextThread = "graphs.stored.next_thread" -> ThreadMarks;
    ThreadSteps<'_> = "graphs.stored.steps" -> Vec<StepReply>;
}

/// What to say about each step besides its tasks.
#[derive(Serialize)]
pub(crate) struct Detail<'a> {
    /// The keys to fold again.
    pub reduced: Vec<&'a str>,
    /// For each invariant, the key that it is about unless it is about the whole state.
    pub invariants: Vec<Option<&'a str>>,
    /// How long one call of the user's code may take.
    pub patience: f64,
}

#[derive(Serialize)]
pub(crate) struct Run<'a> {
    pub script: &'a Script,
    /// For each step, its tasks in the order in which they are to finish.
    pub orders: Vec<Vec<&'a str>>,
    /// Which order the tasks inside a node take.
    pub nested: usize,
    /// Tasks start together and take turns at each `await`. Otherwise they run one at a time.
    pub is_interleaved: bool,
    /// The modules are loaded again if an earlier run has changed their variables.
    pub is_fresh: bool,
    /// With this, tasks are watched, and are kept for folding.
    pub detail: Option<Detail<'a>>,
    /// Watched nodes and routers are given stand-ins for the state, which note what they read.
    pub has_spies: bool,
    pub max_steps: usize,
    pub seconds: f64,
}

#[derive(Deserialize)]
pub(crate) struct RunReply {
    pub steps: Vec<StepReply>,
    pub end: End,
    pub attempts: Vec<AttemptReply>,
    pub widest_inside: usize,
    pub is_async: bool,
    pub stand_ins: Vec<String>,
    pub has_read_data: bool,
}

#[derive(Deserialize)]
pub(crate) struct AttemptReply {
    pub name: String,
    pub is_inner: bool,
    pub error: Option<Raised>,
    pub missing_key: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum End {
    Finished,
    Paused,
    OutOfSteps,
    /// A channel refused its writes.
    Conflict(Raised),
    InReducer(Raised),
    InNode(Raised),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct StepReply {
    pub checkpoint: String,
    pub tasks: Vec<TaskReply>,
    /// The committed state. It is a list of one, since the state may itself be null.
    pub state: Vec<Value>,
    /// How many items each reduced list had as the step began.
    pub lengths: BTreeMap<String, usize>,
    /// What each reduced key that was written holds afterwards, in outline.
    pub holdings: BTreeMap<String, Value>,
    pub history: Vec<Turn>,
    /// Each broken invariant's index, and the value that broke it.
    pub broken: Vec<(usize, Value)>,
    pub mismatches: Vec<MismatchReply>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct TaskReply {
    pub node: String,
    pub send: Option<usize>,
    /// Those that LangGraph kept.
    pub writes: Vec<(String, Value)>,
    /// The nodes that it triggered, leaving aside joins.
    pub triggers: Vec<String>,
    /// Missing unless the task was watched.
    pub watched: Option<Watched>,
    pub routers: Vec<WatchedRouter>,
    /// The tool that wrote each key.
    pub tools: BTreeMap<String, ToolReply>,
    /// One for each call that wrote nothing.
    pub idle_tools: Vec<String>,
    /// Where a subgraph made the `Command` by which it left for this graph.
    pub handed_up: Option<Location>,
    /// Where its node looked up each key that the input did not have, whether or not it then stopped.
    pub missed: BTreeMap<String, Location>,
    /// The same for each hook.
    pub missed_by_hooks: BTreeMap<String, BTreeMap<String, Location>>,
    pub prompts: Vec<Prompt>,
    /// The class of its result, if LangGraph refused that.
    pub refused: Option<String>,
    pub has_asked: bool,
    /// An answer that it got may not have the form of a real one.
    pub has_a_guess: bool,
    /// Something in it stopped, and the run went on with an invented result.
    pub is_doubtful: bool,
    /// That was its node, whose invented writes are left out.
    pub is_invented: bool,
    pub used_a_stand_in: bool,
}

#[derive(Deserialize)]
pub(crate) struct ToolReply {
    pub name: String,
    pub location: Location,
}

#[derive(Deserialize)]
pub(crate) struct Watched {
    /// The keys of its input.
    pub given: Vec<String>,
    /// Those that it looked up. Missing if it took the input whole, or was not given the state.
    pub reads: Option<Vec<String>>,
    pub returned: Vec<Returned>,
    /// The channels whose value changed while it ran.
    pub changed: Vec<String>,
}

#[derive(Deserialize)]
pub(crate) struct Returned {
    pub key: String,
    /// It is the very object that the input had under that key.
    pub is_given: bool,
    /// It is a list that starts with this many of the very objects of the given one, which are all that one had.
    pub given_items: usize,
    /// It is the given list of messages, shortened or with others in front.
    pub is_rearranged: bool,
    /// It is one of the given list's objects, or a list with one.
    pub has_given_items: bool,
}

#[derive(Deserialize)]
pub(crate) struct WatchedRouter {
    /// Missing for a library's router.
    pub location: Option<Location>,
    /// Each key that it looked up, and the keys or indexes that it then looked up in the value.
    pub reads: BTreeMap<String, Vec<Value>>,
    /// As for a node.
    pub missed: BTreeMap<String, Location>,
    /// After those it copied or went through the whole state.
    pub takes_it_whole: bool,
}

#[derive(Deserialize)]
pub(crate) struct MismatchReply {
    pub key: String,
    pub today: Reply<Value>,
    /// Empty if the step never committed.
    #[serde(default)]
    pub stored: Vec<Value>,
    /// The caller wrote to the key too, outside any task.
    #[serde(default)]
    pub is_edited: bool,
}

#[derive(Serialize)]
pub(crate) struct Fold<'a> {
    pub step: usize,
    pub key: &'a str,
    pub sequences: &'a [Vec<Operand>],
    /// It stops once this many results have had to be spelt out.
    pub most_different: usize,
    pub patience: f64,
}

#[derive(Deserialize)]
pub(crate) struct FoldReply {
    pub first: Reply<Value>,
    pub others: Vec<FoldedReply>,
    pub is_in_place: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FoldedReply {
    Same,
    Shuffled,
    Other(Reply<Value>),
}

/// Its reply is the number of threads, or null if the file has no table of checkpoints.
#[derive(Serialize)]
pub(crate) struct OpenStore<'a> {
    pub path: &'a Path,
}

#[derive(Serialize)]
pub(crate) struct NextThread;

/// What a thread's last checkpoint shows of the graph that made it.
#[derive(Deserialize)]
pub(crate) struct ThreadMarks {
    pub nodes: Vec<String>,
    pub keys: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct ThreadSteps<'a> {
    pub detail: Detail<'a>,
}
