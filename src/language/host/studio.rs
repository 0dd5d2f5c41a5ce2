//! A process of its own in which the user's code makes graphs.

use std::sync::Mutex;

use super::built_graph::BuiltGraph;
use super::dialect::Dialect;
use super::process::locked;
use super::protocol::build::{Choose, Program, Skipped, Survey, Surveyed, Version, Way};
use super::protocol::{Enter, Raised, Request};
use super::remote::{Fault, Remote};
use crate::graph::simulation::Question;
use crate::model::error::{Error, Result};
use crate::model::phrases::listed;
use crate::model::report::Gap;
use crate::model::span::Location;
use crate::model::value::Value;
use crate::project::GraphInvariant;

/// Older releases run their steps in another way, and know no context.
const OLDEST_LANGGRAPH: [u32; 2] = [0, 6];

pub(crate) struct Studio<'a> {
    remote: Mutex<Remote>,
    pub dialect: Box<dyn Dialect + 'a>,
    pub(super) invariants: Vec<GraphInvariant>,
    /// The same, as the worker loads them.
    invariant_code: serde_json::Value,
}

/// How to make one graph again in another process.
#[derive(Clone)]
pub(crate) struct Recipe {
    pub way: Way,
    pub index: usize,
}

impl<'a> Studio<'a> {
    /// The error says why no graph can be built.
    pub fn open(
        mut remote: Remote,
        dialect: Box<dyn Dialect + 'a>,
        invariants: &[GraphInvariant],
        invariant_code: serde_json::Value,
    ) -> Result<Self> {
        let version = remote.set_up(&Enter).and_then(|()| remote.call(&Version { package: "langgraph" }));
        let advice = dialect.how_to_start();
        let version = version.map_err(|fault| Error(format!("{}. {advice}", dialect.account(fault))))?;
        let Some(version) = version else {
            return Err(Error(format!("LangGraph is not installed for this interpreter. {advice}")));
        };
        let numbers: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
        if numbers[..] < OLDEST_LANGGRAPH[..] {
            let [major, minor] = OLDEST_LANGGRAPH;
            return Err(Error(format!(
                "LangGraph {version} is installed, and running a graph needs {major}.{minor} or later"
            )));
        }
        Ok(Self { remote: remote.into(), dialect, invariants: invariants.into(), invariant_code })
    }

    /// Has `way` make its graphs, from a fresh load of the user's modules.
    pub fn survey(&self, way: &Way) -> Result<Surveyed> {
        let program = Program { way, world: &way.world, invariants: &self.invariant_code, index: None, key: None };
        self.call(&Survey { program }).map_err(|fault| Error(self.dialect.account(fault)))
    }

    /// What kept a survey from making a graph. An earlier statement that failed is often behind `own`, its builder's error.
    pub fn cause(&self, surveyed: &Surveyed, own: Option<&Raised>) -> Option<String> {
        let first = surveyed.skipped.first().map(|it| &it.error);
        let last = own.or(surveyed.failure.as_ref()).or(surveyed.skipped.last().map(|it| &it.error))?;
        let mut cause = self.dialect.explain(last);
        if let Some(first) = first.filter(|it| it.location != last.location) {
            cause = format!("{}, and then {cause}", self.dialect.explain(first));
        }
        if !surveyed.stand_ins.is_empty() {
            cause += &format!(", with stand-ins for {}", listed(&surveyed.stand_ins));
        }
        Some(cause)
    }

    /// The statements that failed in a survey.
    pub fn gaps(&self, surveyed: &Surveyed) -> Vec<Gap> {
        let gap = |it: &Skipped| Gap {
            location: self.dialect.shown(&it.location),
            reason: format!("{}, so what this statement makes is a stand-in", self.dialect.explain(&it.error)),
            hides_reducers: false,
        };
        surveyed.skipped.iter().map(gap).collect()
    }

    /// One of the graphs of the last survey. `name` is for messages.
    pub fn choose(&self, recipe: Recipe, name: &str, location: &Location) -> Result<BuiltGraph<'_>> {
        let description =
            self.call(&Choose { index: recipe.index }).map_err(|fault| Error(self.dialect.account(fault)))?;
        Ok(BuiltGraph::new(self, recipe, description, name, location))
    }

    pub(super) fn call<R: Request>(&self, request: &R) -> Result<R::Reply, Fault> {
        self.converse(request, &mut |_| Value::None)
    }

    pub(super) fn converse<R: Request>(
        &self,
        request: &R,
        answer: &mut dyn FnMut(Question) -> Value,
    ) -> Result<R::Reply, Fault> {
        locked(&self.remote).converse(request, answer)
    }
}
