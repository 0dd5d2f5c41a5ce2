//! The real binary, on small projects.

mod bad_input;
mod builtins;
mod cases;
mod configuration;
mod discovery;
#[path = "../support/environment.rs"]
mod environment;
mod guard;
mod loading;
mod published;
mod replay;
mod sandbox;
