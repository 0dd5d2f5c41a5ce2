//! Python reducers: found in source, loaded into a worker, and reproduced in plain Python.

mod body;
mod candidates;
mod declarations;
mod dialect;
mod discovery;
mod graphs;
mod known_types;
mod load;
mod reducer;
mod reproduction;
mod running;
mod runtime;
mod source;

pub(crate) use runtime::Python;
