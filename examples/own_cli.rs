//! The command line over a crate's own reducers: `cargo run --example own_cli -- check`.

use std::process::ExitCode;

use reducer_lab::{Reducer, Registry};

fn main() -> ExitCode {
    let registry = Registry::new()
        .with(Reducer::new("peak", |peak: u32, reading: u32| peak.max(reading)))
        .with(Reducer::new("trail", |trail: &mut Vec<String>, stop: String| trail.push(stop)));
    reducer_lab::cli::main(registry)
}
