//! The Rust API, as a user's crate sees it. These tests need only Rust.

mod detection;
mod forms;
mod graphs;
mod inputs;
mod layers;
#[path = "../support/planted.rs"]
mod planted;
mod values;
