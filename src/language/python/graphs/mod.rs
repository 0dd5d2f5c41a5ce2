//! Reads graphs from source, running no node.
//!
//! A small interpreter follows the code that builds a graph, and then each node and router. Where a
//! condition is not known it runs the code once for each answer, so every path is a real one.

mod access;
mod builder;
mod built;
mod calls;
mod effects;
mod expressions;
mod input;
mod interpreter;
mod library;
mod methods;
mod operators;
mod outline;
mod paths;
mod reading;
mod routes;
mod statements;
mod tools;
mod values;
mod writes;

pub(super) use builder::builds;
