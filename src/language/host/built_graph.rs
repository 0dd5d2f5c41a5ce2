//! The user's own graph, built by their own LangGraph in a worker.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde::Serialize;

use super::dialect::Dialect;
use super::process::locked;
use super::protocol::Request;
use super::protocol::graph::{Describe, Description, Detail, Load, NodeDescription, Parameters};
use super::remote::{Fault, Remote};
use crate::graph::facts::{ChannelKind, Facts};
use crate::graph::topology::Topology;
use crate::model::error::{Error, Result};
use crate::model::span::Location;
use crate::project::GraphInvariant;

/// Clients refuse to be built without a key. With a placeholder they are built, and the guard stops their calls.
const PROVIDERS: [&str; 7] = ["OPENAI", "ANTHROPIC", "GOOGLE", "GROQ", "MISTRAL", "TAVILY", "DEEPSEEK"];
/// Seconds that a reducer or an invariant may take on real values, which are larger than generated ones.
pub(super) const PATIENCE: f64 = 10.0;
/// LangGraph's name for the hidden node that writes the input.
pub(super) const START: &str = "__start__";

pub(crate) struct BuiltGraph<'a> {
    remote: Mutex<Remote<'a>>,
    pub(super) dialect: Box<dyn Dialect + 'a>,
    pub(super) facts: Facts,
    pub(super) nodes: BTreeMap<String, NodeDescription>,
    pub(super) input_keys: Option<Vec<String>>,
    pub(super) invariants: Vec<GraphInvariant>,
}

impl<'a> BuiltGraph<'a> {
    /// `program` gives a compiled graph, a builder, or a function that makes one. `name` is as the user typed it.
    pub fn load(
        mut remote: Remote<'a>,
        dialect: Box<dyn Dialect + 'a>,
        program: impl Serialize,
        (name, location): (&str, &Location),
        invariants: &[GraphInvariant],
    ) -> Result<Self> {
        let description = describe(&mut remote, program);
        // Building may have left threads and patches behind, and so may any node.
        remote.never_reuse();
        let description = description.map_err(|fault| cannot(&*dialect, name, "be loaded", fault))?;
        let Some(Description { channels, input_keys, nodes }) = description else {
            return Err(Error(format!("{name} is not a graph, a StateGraph, or a function that makes one")));
        };
        let mut facts = Facts::new(name, location, dialect.language(), Topology::default());
        facts.topology.vertices[0].location = location.clone();
        for (node, described) in nodes.iter().filter(|(node, _)| *node != START) {
            facts.add_node(node, described.location.as_ref().map_or(location.clone(), |it| dialect.shown(it)));
        }
        facts.channels = channels;
        facts.knows_every_key = input_keys.is_some();
        facts.invariants = invariants.iter().map(|it| it.function.label.clone()).collect();
        Ok(Self { remote: remote.into(), dialect, facts, nodes, input_keys, invariants: invariants.into() })
    }

    pub(super) fn call<R: Request>(&self, request: &R) -> Result<R::Reply, Fault> {
        locked(&self.remote).call(request)
    }

    pub(super) fn cannot(&self, what: &str, fault: Fault) -> Error {
        cannot(&*self.dialect, &self.facts.name, what, fault)
    }

    pub(super) fn detail(&self) -> Detail<'_> {
        let reduced = self.facts.channels.iter().filter(|(_, kind)| **kind == ChannelKind::Reduced);
        Detail {
            reduced: reduced.map(|(key, _)| key.as_str()).collect(),
            invariants: self.invariants.iter().map(|it| it.key.as_deref()).collect(),
            patience: PATIENCE,
        }
    }
}

fn describe(remote: &mut Remote<'_>, program: impl Serialize) -> Result<Option<Description>, Fault> {
    let environment = PROVIDERS.map(|provider| (format!("{provider}_API_KEY"), "placeholder")).into();
    remote.set_up(&Load { program, environment })?;
    // As in `langgraph.json`, a factory takes nothing, or the run's configuration.
    let configs = match remote.call(&Parameters)?.as_deref() {
        None => None,
        Some([]) => Some(0),
        Some([only]) if only.contains("config") => Some(1),
        Some(_) => return Ok(None),
    };
    remote.call(&Describe { configs })
}

fn cannot(dialect: &dyn Dialect, graph: &str, what: &str, fault: Fault) -> Error {
    let why = match fault {
        Fault::Unavailable(error) => return error,
        Fault::Died(death) => format!("it {death}"),
        Fault::Raised(raised) => dialect.explain(&raised),
    };
    Error(format!("{graph} cannot {what}: {why}"))
}
