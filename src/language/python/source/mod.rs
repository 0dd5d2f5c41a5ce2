//! Reads Python source. Nothing here runs any of it.

mod annotation;
mod bindings;
mod constant;
mod module;
mod names;
mod project;
mod schemas;
mod slice;
mod uses;

pub(crate) use annotation::{Channel, positional};
pub(crate) use bindings::suites;
pub(crate) use constant::constant;
pub(crate) use module::{At, Module};
pub(crate) use names::{Symbol, dotted};
pub(crate) use project::Project;
pub(crate) use schemas::{DefaultValue, Field, Mentions, Schema};
pub(crate) use slice::{Link, Program, Slicer, Snippet};
pub(crate) use uses::read_names;
