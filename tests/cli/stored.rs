//! Files that release 0.1.0 wrote or read. They are never regenerated.

use reducer_lab::Report;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const STORED: &str = "tests/fixtures/stored";

#[test]
fn version_1_reports_open_whole_and_replay() {
    let sandbox = Sandbox::copy_of(STORED);
    for (file, verdict) in [("check.json", "0 of 6 witnesses fixed"), ("fuzz.json", "step 1 differs")] {
        let text = sandbox.read(file);
        assert_eq!(json!(serde_json::from_str::<Report>(&text).unwrap()), text.parse::<Value>().unwrap());
        assert!(!sandbox.run(&format!("replay {file}")).exits(1).says(verdict).stdout.contains("not runnable"));
    }
}

#[test]
fn a_version_1_baseline_and_configuration_still_apply() {
    let sandbox = Sandbox::copy_of(STORED);
    sandbox.run("check").exits(1).says("2 errors, 0 warnings, 1 allowed");
    sandbox.run("check --strict --baseline known.jsonl").exits(0).says("3 allowed");
}
