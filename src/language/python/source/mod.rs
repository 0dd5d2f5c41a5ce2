//! Reads Python source. Nothing here runs any of it.

mod annotation;
mod bindings;
mod constant;
mod links;
mod mentions;
mod module;
mod names;
mod notes;
mod program;
mod project;
mod schemas;
mod slice;
mod uses;

pub(crate) use bindings::{mentions, suites};
pub(crate) use constant::constant;
pub(crate) use mentions::Mentions;
pub(crate) use module::{At, Module};
pub(crate) use names::{Symbol, dotted};
pub(crate) use notes::{Channel, positional};
pub(crate) use program::{Imported, Link, Program, Snippet};
pub(crate) use project::{Project, is_standard};
pub(crate) use schemas::{DefaultValue, Field, Schema};
pub(crate) use slice::Slicer;
pub(crate) use uses::read_names;
