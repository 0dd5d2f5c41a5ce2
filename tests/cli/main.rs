//! The real binary, on small projects.

mod bad_input;
mod baseline;
mod building;
mod builtins;
mod cases;
mod configuration;
mod coverage;
mod discovery;
#[path = "../support/environment.rs"]
mod environment;
mod fuzzing;
mod generated;
mod graph_rules;
mod graph_source;
mod guard;
mod inputs;
mod live;
mod loading;
mod manual;
mod published;
mod recorded;
mod replay;
mod reports;
mod rule_pages;
mod sandbox;
mod simulation;
mod stored;
mod survival;
mod typescript;
