//! The user's own graph in real LangGraph: run live under forced orders, or read from recorded threads.

mod live;
mod masking;
mod noise;
mod recorded;
mod steps;

use std::collections::BTreeMap;
use std::path::Path;

use ruff_python_ast::Expr;
use serde::Deserialize;
use serde_json::json;

use super::dialect::PythonDialect;
use super::load::{Setup, Source};
use super::runtime::Python;
use super::source::{Slicer, Symbol};
use crate::language::host::{Dialect, Fault, Remote, Role};
use crate::model::error::{Error, Result};
use crate::model::span::Location;
use crate::project::Config;

pub(crate) struct RunningGraph<'p> {
    remote: Remote<'p>,
    dialect: PythonDialect<'p>,
    /// As the user would type it.
    name: String,
    location: Location,
    facts: GraphFacts,
    /// Each invariant's name, and the key that it is about unless it is about the whole state.
    invariants: Vec<(String, Option<String>)>,
}

#[derive(Default, Deserialize)]
struct GraphFacts {
    channels: BTreeMap<String, ChannelKind>,
    input_keys: Option<Vec<String>>,
    nodes: BTreeMap<String, Location>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ChannelKind {
    Plain,
    Reduced,
    Other,
}

impl<'p> Python<'p> {
    /// Loads what `name` means in `file`: a compiled graph, a builder, or a function that makes one.
    pub fn running_graph(&'p self, file: &Path, name: &str, config: &Config) -> Result<RunningGraph<'p>> {
        let (module, mut source) = (self.parsed(file)?, self.function_in(file, name)?);
        let mut line = 1;
        match self.project.resolve_path(module, module.end(), &[name]) {
            Symbol::Value(value) => {
                line = if std::ptr::eq(value.module, module) { value.line() } else { 1 };
                // The builder is enough, and a saver often needs a database.
                if let Expr::Call(call) = value.node
                    && let Expr::Attribute(method) = &*call.func
                    && method.attr.as_str() == "compile"
                    && call.arguments.keywords.iter().all(|it| it.arg.as_deref() != Some("store"))
                {
                    source = Source::Expression(value.with(&method.value));
                }
            }
            Symbol::Function(function) if std::ptr::eq(function.module, module) => line = function.line(),
            _ => {}
        }
        let wanted = config.graph_invariants();
        let functions =
            wanted.iter().map(|(it, _)| self.function_in(&it.file, &it.name)).collect::<Result<Vec<_>>>()?;
        let mut slicer = Slicer::for_running_a_graph(&self.project);
        let (reducer, invariants) =
            (source.snippet(&mut slicer), functions.iter().map(|it| it.snippet(&mut slicer)).collect());
        let setup = json!({ "program": Setup { modules: slicer.finish(), reducer, invariants } });

        let mut graph = RunningGraph {
            remote: self.workers.remote(Role::Main),
            dialect: PythonDialect { workspace: self.workspace, reads: Default::default() },
            name: format!("{}:{name}", self.workspace.relative(file)),
            location: self.workspace.location(file, line),
            facts: GraphFacts::default(),
            invariants: wanted.into_iter().map(|(reference, key)| (reference.name, key)).collect(),
        };
        let facts = graph
            .remote
            .set_up("live.load", setup)
            .and_then(|()| graph.remote.call::<Option<GraphFacts>>("live.describe", ()));
        let facts = facts.map_err(|fault| graph.cannot("be loaded", fault))?;
        graph.facts = facts.ok_or_else(|| {
            Error(format!("{} is not a graph, a StateGraph, or a function that makes one", graph.name))
        })?;
        graph.facts.nodes.values_mut().for_each(|location| *location = graph.dialect.shown(location.clone()));
        Ok(graph)
    }
}

impl RunningGraph<'_> {
    fn cannot(&self, what: &str, fault: Fault) -> Error {
        let why = match fault {
            Fault::Unavailable(error) => return error,
            Fault::Died(fate) => format!("it {fate}"),
            Fault::Raised(raised) => self.dialect.explain(&raised).0,
        };
        Error(format!("{} cannot {what}: {why}", self.name))
    }

    fn invariant_keys(&self) -> Vec<Option<String>> {
        self.invariants.iter().map(|(_, key)| key.clone()).collect()
    }
}

/// Nodes may have left threads and patches behind.
impl Drop for RunningGraph<'_> {
    fn drop(&mut self) {
        self.remote.discard();
    }
}
