//! The requests that have the user's code make a graph, and what a worker says of it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::envelope::{Raised, requests};
use crate::graph::facts::ChannelKind;
use crate::graph::simulation::Hints;
use crate::model::shape::Shape;
use crate::model::span::Location;
use crate::model::value::Value;

requests! {
    Version = "describe.version" -> Option<String>;
    Survey<'_> = "graphs.build.survey" -> Surveyed;
    Choose = "graphs.describe.choose" -> Description;
    LoadReducer<'_> = "graphs.build.load_reducer" -> ();
}

/// Its reply is null if the package is not installed.
#[derive(Serialize)]
pub(crate) struct Version {
    pub package: &'static str,
}

/// One way to have graphs made: a module to load, and perhaps something of it to call.
#[derive(Clone, PartialEq, Serialize)]
pub(crate) struct Way {
    pub file: PathBuf,
    pub module: String,
    /// A dotted name. A function or a class is called, with stand-ins for its arguments.
    pub name: Option<String>,
    /// What only runs when the file is a script runs too.
    pub as_script: bool,
    /// The call that it is meant to get to, by its full path.
    pub goal: Option<Location>,
    #[serde(skip)]
    pub world: World,
}

/// Where the user's code is.
#[derive(Clone, Default, PartialEq, Serialize)]
pub(crate) struct World {
    pub folders: Vec<PathBuf>,
    /// The folders that imports start from.
    pub roots: Vec<PathBuf>,
    /// Where a server would be started, from which the code's relative paths lead.
    pub home: Option<PathBuf>,
}

#[derive(Serialize)]
pub(crate) struct Program<'a> {
    pub way: &'a Way,
    pub world: &'a World,
    /// The invariants and their modules, in the language's own form.
    #[serde(flatten)]
    pub invariants: &'a serde_json::Value,
    /// For a reducer: which of the graphs has it, and for which key.
    pub index: Option<usize>,
    pub key: Option<&'a str>,
}

#[derive(Serialize)]
pub(crate) struct Survey<'a> {
    pub program: Program<'a>,
}

#[derive(Serialize)]
pub(crate) struct LoadReducer<'a> {
    pub program: Program<'a>,
}

#[derive(Deserialize)]
pub(crate) struct Surveyed {
    pub made: Vec<Made>,
    /// Which of them the way's name gave.
    pub result: Option<usize>,
    pub failure: Option<Raised>,
    pub unfinished: Vec<Unfinished>,
    pub skipped: Vec<Skipped>,
    pub has_made_up_arguments: bool,
    pub stand_ins: Vec<String>,
}

#[derive(Deserialize, PartialEq)]
pub(crate) struct Made {
    pub location: Location,
    /// Its nodes and tools, which tell apart the graphs that one line makes.
    pub parts: Vec<String>,
}

/// A builder that could not be compiled.
#[derive(Deserialize)]
pub(crate) struct Unfinished {
    pub location: Location,
    pub error: Raised,
    pub declared: Vec<Declared>,
}

/// A statement that failed while its module loaded. What it would have made is a stand-in.
#[derive(Deserialize)]
pub(crate) struct Skipped {
    pub location: Location,
    pub error: Raised,
}

/// Makes one of the surveyed graphs the one that later requests are about.
#[derive(Serialize)]
pub(crate) struct Choose {
    pub index: usize,
}

#[derive(Deserialize)]
pub(crate) struct Description {
    /// What the module that makes it calls it.
    pub variable: Option<String>,
    pub channels: BTreeMap<String, ChannelDescription>,
    /// Missing unless the state is made of keys.
    pub input_keys: Option<Vec<String>>,
    /// The keys that may hold something before any node has written them.
    pub supplied: Vec<String>,
    pub input: Shape,
    pub sample: Option<Value>,
    pub context: Option<Shape>,
    pub nodes: BTreeMap<String, NodeDescription>,
    /// Each is its sources, of which a join has several, its target, and where it was added.
    pub edges: Vec<(Vec<String>, String, Option<Location>)>,
    /// Stand-ins were left out of its middleware.
    pub lacks_middleware: bool,
    pub is_wired_by_guess: bool,
    pub keeps_threads: bool,
    pub is_validated: bool,
    pub parts: Vec<PartDescription>,
    pub declared: Vec<Declared>,
    /// The modules that were loaded for it.
    pub files: Vec<PathBuf>,
}

#[derive(Deserialize)]
pub(crate) struct ChannelDescription {
    pub kind: ChannelKind,
    pub has_reducer: bool,
    pub is_batch: bool,
    /// LangGraph fills it, and nothing can write it.
    pub is_managed: bool,
    /// Of the values to draw for it.
    pub shape: Shape,
    pub declared: Shape,
    /// `+=` changes its value in place.
    pub is_container: bool,
}

#[derive(Deserialize)]
pub(crate) struct NodeDescription {
    /// Where its function is, if that is the user's.
    pub location: Option<Location>,
    pub added_at: Option<Location>,
    pub code: Object,
    /// The keys of the subgraphs that it is or calls.
    pub inner_keys: Vec<String>,
    /// If it is a subgraph: the keys that it takes and hands back, and reduces as its parent does.
    pub passes_through: Vec<String>,
    pub input: InputDescription,
    /// The tools that it runs, of those that may write to the state. Missing if it is no `ToolNode`.
    pub tools: Option<Vec<(String, Object)>>,
    pub pauses: bool,
    pub is_a_subgraph: bool,
    /// What it takes, if that is not the state.
    pub argument: Option<Shape>,
    pub is_deferred: bool,
    /// The nodes that it says its `goto` may name.
    pub destinations: Vec<String>,
    pub hints: Hints,
    /// A call that it would answer, if it runs tools.
    pub call: Option<CallDescription>,
    pub routers: Vec<RouterDescription>,
}

/// What a node or a router is given.
#[derive(Deserialize)]
pub(crate) struct InputDescription {
    pub keys: Vec<String>,
    /// Its methods and other attributes.
    pub members: Vec<String>,
    /// Validation copies lists and dicts.
    pub is_validated: bool,
}

#[derive(Deserialize)]
pub(crate) struct RouterDescription {
    pub input: InputDescription,
    pub added_at: Option<Location>,
    pub is_users: bool,
    pub code: Object,
    /// Each value that it may return, and the node that this leads to.
    pub ends: Option<Vec<(Object, String)>>,
}

/// A tool, a hook or a task of the user's that is no node.
#[derive(Deserialize)]
pub(crate) struct PartDescription {
    pub name: String,
    pub hints: Hints,
    pub call: Option<CallDescription>,
}

/// A tool, the node that runs it, and the JSON Schema of its arguments.
#[derive(Deserialize)]
pub(crate) struct CallDescription {
    pub node: String,
    pub tool: String,
    pub schema: serde_json::Value,
}

/// A real object, as far as reading source can use it.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Object {
    Opaque,
    Constant(Value),
    List(Vec<Object>),
    /// A function, and the arguments that it has been given already.
    Partial(Box<Object>, Vec<Object>, BTreeMap<String, Object>),
    Function {
        location: Location,
        name: String,
        /// Where its body starts, which tells apart those on one line.
        column: Option<usize>,
        /// What it closes over, and its defaults.
        names: BTreeMap<String, Object>,
    },
    /// A compiled graph, with the keys that it takes, only adds to, and hands back.
    Graph(Vec<String>),
    Instance {
        file: PathBuf,
        class: String,
        attributes: BTreeMap<String, Object>,
    },
}

/// A key of one of the user's schemas, and what LangGraph made of its reducer.
#[derive(Clone, Deserialize)]
pub(crate) struct Declared {
    pub file: PathBuf,
    /// The names of the schema and of its bases.
    pub lineage: Vec<String>,
    pub key: String,
    pub reducer: String,
    /// Where the reducer is, if it is the user's.
    pub definition: Option<Location>,
    /// The reducer is neither the user's nor a part of the language.
    pub is_from_a_library: bool,
    /// If not, the channel has a reducer from another schema.
    pub is_declared: bool,
    pub is_batch: bool,
    pub fate: Fate,
    /// What the channel starts with, unless it starts unset.
    pub start: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Fate {
    Kept,
    /// The channel has no reducer.
    Dropped,
    /// The channel has another.
    Replaced,
    /// LangGraph refuses to build the graph.
    Rejected,
}
