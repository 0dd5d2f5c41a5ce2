//! Python: reducers and graphs are found in source, loaded into a worker, and reproduced in plain Python.

mod body;
mod dialect;
mod discovery;
mod fields;
mod front_end;
mod graph_maker;
mod graphs;
mod heirs;
mod known_types;
mod load;
mod origins;
mod reducer;
mod reproduction;
mod requests;
mod runtime;
mod sites;
mod source;
mod standalone;
mod world;

pub(crate) use requests::{LangGraphVersion, ObservedRun, RunSpec};
pub(crate) use runtime::Python;
