//! Python: reducers and graphs are found in source, loaded into a worker, and reproduced in plain Python.

mod body;
mod built_graph;
mod dialect;
mod discovery;
mod fields;
mod front_end;
mod graphs;
mod known_types;
mod load;
mod reducer;
mod reproduction;
mod requests;
mod runtime;
mod source;
mod standalone;

pub(crate) use requests::{LangGraphVersion, ObservedRun, RunSpec};
pub(crate) use runtime::Python;
