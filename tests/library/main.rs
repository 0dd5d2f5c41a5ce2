//! The Rust API, as a user's crate sees it. These tests need only Rust.

mod breadth;
mod detection;
mod forms;
mod generators;
mod graphs;
mod inputs;
mod layers;
mod messages;
#[path = "../support/planted.rs"]
mod planted;
mod types;
mod values;
