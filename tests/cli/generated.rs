//! Files in the repository that the binary writes. `REDUCER_LAB_UPDATE=1` rewrites them.

use std::fs;
use std::path::Path;

use crate::environment::REPOSITORY;
use crate::sandbox::Sandbox;

#[track_caller]
pub fn is_current(path: &str, expected: &str) {
    let file = Path::new(REPOSITORY).join(path);
    if std::env::var_os("REDUCER_LAB_UPDATE").is_some() {
        fs::write(&file, expected).unwrap();
    }
    assert!(fs::read_to_string(file).unwrap() == expected, "{path} is stale: run this test with REDUCER_LAB_UPDATE=1");
}

#[test]
fn the_reports_are_current() {
    let sandbox = Sandbox::new();
    let builtins: Vec<_> = reducer_lab::builtin::registry().names().map(|name| format!("builtin:{name}")).collect();
    is_current("reports/check.md", &sandbox.run(&format!("check {} --format markdown", builtins.join(" "))).stdout);
    is_current("reports/fuzz.md", &sandbox.run("fuzz --format markdown").stdout);
}
