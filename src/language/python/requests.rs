//! The requests that only a Python worker answers, since only its types can be asked about at run time.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::body::{Definition, Meaning};
use super::source::{Program, Snippet};
use crate::graph::engine::generated::Spec;
use crate::language::host::protocol::build::World;
use crate::language::host::protocol::requests;
use crate::model::shape::Shape;
use crate::model::value::Value;

requests! {
    Locate<'_> = "describe.locate" -> Option<PathBuf>;
    LoadWhole = "world.whole.load" -> ();
    DescribeReducer = "describe.reducer" -> Signature;
    DescribeField<'_> = "describe.field" -> FieldFacts;
    DescribeName<'_> = "describe.name" -> Meaning;
    LoadedValue = "describe.value" -> Value;
    LangGraphVersion = "generated.version" -> String;
    RunSpec<'_> = "generated.run" -> Vec<ObservedRun>;
}

/// The program that a worker loads.
#[derive(Serialize)]
pub(super) struct Setup {
    pub modules: Program,
    /// What is under test: a reducer, or a field's default.
    pub target: Snippet,
    pub invariants: Vec<Snippet>,
}

/// Loads a reducer from modules that are imported whole.
#[derive(Serialize)]
pub(super) struct LoadWhole {
    pub program: WholeSetup,
}

#[derive(Serialize)]
pub(super) struct WholeSetup {
    pub world: World,
    #[serde(flatten)]
    pub setup: Setup,
}

/// The file of an installed module.
#[derive(Serialize)]
pub(super) struct Locate<'a> {
    pub module: &'a str,
}

#[derive(Serialize)]
pub(super) struct DescribeReducer;

#[derive(Deserialize)]
pub(super) struct Signature {
    pub callable: bool,
    pub parameters: Option<Vec<Parameter>>,
    pub definition: Option<Definition>,
    #[serde(default)]
    pub is_async: bool,
    #[serde(default)]
    pub has_serialiser: bool,
}

#[derive(Deserialize)]
pub(super) struct Parameter {
    pub shape: Option<Shape>,
}

#[derive(Serialize)]
pub(super) struct DescribeField<'a> {
    pub annotation: Option<&'a Snippet>,
}

#[derive(Deserialize)]
pub(super) struct FieldFacts {
    pub shape: Shape,
    pub start: StartFact,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum StartFact {
    Value(Value),
    Unset,
    Unknown,
}

/// What a dotted name means inside a function, after that function's own imports.
#[derive(Serialize)]
pub(super) struct DescribeName<'a> {
    pub scope: usize,
    pub path: &'a [&'a str],
    pub imports: &'a [String],
}

/// The target itself.
#[derive(Serialize)]
pub(super) struct LoadedValue;

#[derive(Serialize)]
pub(crate) struct LangGraphVersion;

/// Builds a generated graph in LangGraph, and runs it under each list of finish orders.
#[derive(Serialize)]
pub(crate) struct RunSpec<'a> {
    pub spec: &'a Spec,
    pub orders: Vec<Vec<Vec<&'a str>>>,
    pub recursion_limit: usize,
}

/// All that can be seen of a run from outside.
#[derive(Deserialize)]
pub(crate) struct ObservedRun {
    pub checkpoints: Vec<Value>,
    pub pauses: Vec<Value>,
    pub error: Value,
    pub output: Value,
}
