//! What a language must provide. Selecting, grouping, checking and judging are written once, on top of this.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::host::protocol::build::{Declared, Way};
use super::host::{BuiltGraph, Obstacle, Recipe, Studio};
use crate::graph::simulation::Brief;
use crate::graph::source::ReadGraph;
use crate::model::error::Result;
use crate::model::language::Language;
use crate::model::reducer_report::{FieldUse, Origin};
use crate::model::report::{Gap, Report};
use crate::model::span::Location;
use crate::model::value::Value;
use crate::model::witness::Witness;
use crate::project::{GraphInvariant, Settings};
use crate::reducer::declaration::{Installed, Misfit};
use crate::reducer::native::registry::Entry;
use crate::reducer::search::Options;
use crate::reducer::subject::Subject;

/// Each method that takes `files` passes over those of other languages.
pub(crate) trait FrontEnd: Sync {
    fn language(&self) -> Language;

    fn reads(&self, file: &Path) -> bool;

    fn verify_syntax(&self, file: &Path) -> Result<()>;

    /// Whether a file that was needed so far could not be parsed, so that anything may be defined there.
    fn has_met_a_broken_file(&self) -> bool;

    /// The state fields that name a reducer, and what could not be read. Files without the word `mentioning` may be
    /// left out.
    fn fields(&self, files: &[PathBuf], mentioning: Option<&str>) -> (Vec<Field<'_>>, Vec<Gap>);

    /// What `name`, which may be dotted, means in `file`.
    fn function(&self, file: &Path, name: &str) -> Result<Function<'_>>;

    /// The functions of two parameters that `files` define under `name`, each with its file.
    fn functions_named(&self, files: &[PathBuf], name: &str) -> Vec<(PathBuf, Function<'_>)>;

    /// `name` in `module`, as code in `folder` would import it. `None` means that the language has no such module.
    fn import(&self, module: &str, name: &str, folder: &Path) -> Result<Option<Import<'_>>>;

    /// Each graph that `files` build, in each way that they can wire it.
    fn read_graphs(&self, files: &[PathBuf]) -> Vec<Vec<ReadGraph<'_>>>;

    /// Missing for a language whose graphs cannot be built.
    fn graph_maker(&self) -> Option<&dyn GraphMaker>;
}

/// Has the user's own code and LangGraph make their graphs.
pub(crate) trait GraphMaker: Sync {
    /// Each place in `files` that makes a graph or an agent. The code that leads there may be in any of `project`.
    fn sites(&self, files: &[PathBuf], project: &[PathBuf]) -> Vec<Site>;

    /// The way to the graph that `name` gives in `file`, and where that name is bound.
    fn way_to(&self, file: &Path, name: &str) -> Result<(Way, Location)>;

    /// The lines of the code that the value of `name` in `file` may come from.
    fn origins(&self, file: &Path, name: &str) -> Vec<(&Path, RangeInclusive<u32>)>;

    /// A process in which to make graphs. `project` says which libraries it should start with.
    fn studio(&self, project: &[PathBuf], invariants: &[GraphInvariant]) -> Result<Studio<'_>>;

    /// Reads the nodes and routers of a built graph, starting from their real functions.
    fn read_built(&self, graph: &BuiltGraph<'_>) -> (ReadGraph<'_>, Brief);

    /// The field of a reducer that only the built graph shows.
    fn installed_field(&self, recipe: &Recipe, declared: &Declared) -> Field<'_>;
}

/// A call that makes a graph or an agent.
pub(crate) struct Site {
    pub file: PathBuf,
    pub lines: RangeInclusive<u32>,
    /// The variable, function or class that it belongs to.
    pub name: String,
    /// The ways to get there, the likeliest first.
    pub ways: Vec<Way>,
    /// It is a class whose ancestor makes the builder, so the graph is whatever a way gives.
    pub is_inherited: bool,
    /// It is in a class that makes no graph without an heir.
    pub is_left_to_heirs: bool,
}

#[derive(Clone)]
pub(crate) struct Function<'a> {
    pub name: String,
    /// The same for all references to one function.
    pub identity: Option<String>,
    /// Where it is defined or, if its code is not in the project, used.
    pub location: Location,
    pub origin: Origin,
    /// Its code is not in the project, so a fault lies with each field that uses it.
    pub is_foreign: bool,
    pub code: Arc<dyn Code + 'a>,
}

/// A state field that names a reducer.
#[derive(Clone)]
pub(crate) struct Field<'a> {
    pub usage: FieldUse,
    pub file: PathBuf,
    pub reducer: Function<'a>,
    pub batch: bool,
    /// The same for fields whose reducers get the same inputs.
    pub type_identity: String,
    /// Why LangGraph will not use the reducer, if the source shows that.
    pub misfit: Option<Misfit>,
}

pub(crate) enum Import<'a> {
    /// The module is this source file.
    Source(PathBuf),
    /// It is used as it is installed.
    Installed(Function<'a>),
}

/// A function as one field uses it, or by itself.
pub(crate) trait Code: Send + Sync {
    fn load(&self, settings: &Settings) -> Result<Loaded<'_>, Obstacle>;

    /// The value of the field's own default.
    fn default_value(&self) -> Option<Value> {
        None
    }

    /// A program that fails for as long as `witness` stands.
    fn reproduce_calls(&self, _witness: &Witness, _batch: bool, _settings: &Settings) -> Option<String> {
        None
    }

    /// A program that fails for as long as the field's channel is not what its author meant.
    fn reproduce_channel(&self, _channel: &Installed<'_>) -> Option<String> {
        None
    }

    /// `given`, and whatever the reducer asks for itself.
    fn options(&self, given: &Options) -> Options {
        given.clone()
    }

    /// Moves the findings that the reducer itself allows out of the way.
    fn excuse(&self, _report: &mut Report) {}
}

pub(crate) struct Loaded<'a> {
    pub subject: Box<dyn Subject + 'a>,
    /// Where the function itself is written, if only loading could tell.
    pub definition: Option<Location>,
}

/// A registered Rust reducer.
impl Code for &dyn Entry {
    fn load(&self, _: &Settings) -> Result<Loaded<'_>, Obstacle> {
        match self.subject() {
            Ok(subject) => Ok(Loaded { subject, definition: None }),
            Err((reason, remedy)) => Err(Obstacle::Unloaded { reason, remedy: remedy.into() }),
        }
    }

    fn options(&self, given: &Options) -> Options {
        Entry::options(*self, given)
    }

    fn excuse(&self, report: &mut Report) {
        Entry::excuse(*self, report);
    }
}
