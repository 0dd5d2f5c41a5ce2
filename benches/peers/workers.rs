//! Cases per CPU-second through the command line, start-up and both workers included.

use std::process::Command;
use std::time::Duration;

use reducer_lab::Report;

use crate::environment::{NODE_MODULES, PYTHON, REPOSITORY};
use crate::rates::{Clock, Rates};

fn output(command: &mut Command) -> String {
    let output = command.current_dir(format!("{REPOSITORY}/benches/peers")).output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A peer prints the units that it did and the CPU-seconds that they took.
fn reported(command: &mut Command) -> (usize, Duration) {
    let (units, seconds): (usize, f64) = serde_json::from_str(&output(command)).unwrap();
    (units, Duration::from_secs_f64(seconds))
}

pub fn python_peer(name: &str) -> (usize, Duration) {
    reported(Command::new(&*PYTHON).args(["-B", "peers.py", name]))
}

fn check(target: &str, cases: usize, seed: u64) -> usize {
    let mut command = Command::new(env!("CARGO_BIN_EXE_reducer-lab"));
    command
        .args(["check", target, "--format=json", &format!("--cases={cases}"), &format!("--seed={seed}"), "--python"])
        .arg(&*PYTHON);
    let report: Report = serde_json::from_str(&output(&mut command)).unwrap();
    report.reducers[0].laws.values().map(|law| law.cases).sum()
}

pub fn measure(rates: &mut Rates) {
    for (name, cases) in [("merge", 100_000), ("unique", 100_000), ("messages", 10_000)] {
        let (ours, theirs) = (format!("Python {name}, reducer-lab"), format!("Python {name}, Hypothesis"));
        rates.measure(&ours, Clock::OneCore, |seed| check(&format!("reducers.py:{name}"), cases, seed));
        rates.measure_reported(&theirs, |_| python_peer(name));
        rates.compare(&ours, &theirs);
    }
    let (ours, theirs) = ("TypeScript merge, reducer-lab", "TypeScript merge, fast-check");
    rates.measure(ours, Clock::OneCore, |seed| check("reducers.ts:merge", 100_000, seed));
    rates.measure_reported(theirs, |_| {
        reported(Command::new("node").arg("fast-check.cjs").env("NODE_PATH", &*NODE_MODULES))
    });
    rates.compare(ours, theirs);
}
