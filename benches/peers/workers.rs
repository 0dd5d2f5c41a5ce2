//! Python and TypeScript through the command line, with start-up and both workers in the time.

use std::process::Command;
use std::time::Duration;

use reducer_lab::Report;

use crate::environment::{NODE_MODULES, PYTHON, REPOSITORY};
use crate::rates::{Clock, Rates};

const PLANTED: &str = "tests/fixtures/python/planted";
const FAULT_SEEDS: u64 = 3;

fn output(command: &mut Command) -> String {
    let output = command.current_dir(format!("{REPOSITORY}/benches/peers")).output().unwrap();
    assert!(
        matches!(output.status.code(), Some(0 | 1)) && !output.stdout.is_empty(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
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

fn check(arguments: impl IntoIterator<Item = String>, seed: u64) -> Report {
    let mut command = Command::new(env!("CARGO_BIN_EXE_reducer-lab"));
    command.args(["check", "--format=json", &format!("--seed={seed}")]).args(arguments).arg("--python").arg(&*PYTHON);
    serde_json::from_str(&output(&mut command)).unwrap()
}

fn cases_of(target: &str, cases: usize, seed: u64) -> usize {
    check([target.into(), format!("--cases={cases}")], seed).reducers[0].laws.values().map(|law| law.cases).sum()
}

/// Each planted fault's field, its rule, and the CPU-seconds in which Hypothesis found and shrank it.
fn hypothesis_on_faults(seed: u64) -> Vec<(String, String, Option<f64>)> {
    let mut command = Command::new(&*PYTHON);
    command.args(["-B", "planted.py", &seed.to_string()]).env("PYTHONPATH", format!("{REPOSITORY}/{PLANTED}"));
    serde_json::from_str(&output(&mut command)).unwrap()
}

/// Whether one command finds each of `faults`.
fn ours_on_faults(faults: &[(String, String, Option<f64>)], seed: u64) -> Vec<bool> {
    let targets = faults.iter().map(|(key, ..)| format!("{REPOSITORY}/{PLANTED}/faults.py:State.{key}"));
    let report = check(targets, seed);
    let is_found = |(key, rule, _): &(String, String, _)| {
        report.findings.iter().any(|it| it.rule.to_string() == *rule && it.fields.contains(&format!("State.{key}")))
    };
    faults.iter().map(is_found).collect()
}

fn measure_faults(rates: &mut Rates) {
    let runs: Vec<_> = (0..FAULT_SEEDS).map(hypothesis_on_faults).collect();
    let name = |tool| format!("{} Python faults on {FAULT_SEEDS} seeds, {tool}", runs[0].len());
    rates.share(&name("reducer-lab"), (0..FAULT_SEEDS).flat_map(|seed| ours_on_faults(&runs[0], seed)));
    rates.share(&name("Hypothesis"), runs.iter().flatten().map(|(.., seconds)| seconds.is_some()));

    let found: Vec<_> = runs[0].iter().filter(|(.., seconds)| seconds.is_some()).cloned().collect();
    let [ours, theirs] =
        ["reducer-lab", "Hypothesis"].map(|tool| format!("{} Python faults found and shrunk, {tool}", found.len()));
    rates.measure(&ours, Clock::OneCore, |seed| ours_on_faults(&found, seed).into_iter().filter(|&it| it).count());
    rates.record(&theirs, found.len(), Duration::from_secs_f64(found.iter().filter_map(|it| it.2).sum()));
    rates.compare(&ours, &theirs);
}

pub fn measure(rates: &mut Rates) {
    measure_faults(rates);
    for (name, cases) in [("merge", 200_000), ("unique", 200_000), ("messages", 100_000)] {
        let (ours, theirs) = (format!("Python {name}, reducer-lab"), format!("Python {name}, Hypothesis"));
        rates.measure(&ours, Clock::OneCore, |seed| cases_of(&format!("reducers.py:{name}"), cases, seed));
        rates.measure_reported(&theirs, |_| python_peer(name));
        rates.compare(&ours, &theirs);
    }
    let (ours, theirs) = ("TypeScript merge, reducer-lab", "TypeScript merge, fast-check");
    rates.measure(ours, Clock::OneCore, |seed| cases_of("reducers.ts:merge", 100_000, seed));
    rates.measure_reported(theirs, |_| {
        reported(Command::new("node").arg("fast-check.cjs").env("NODE_PATH", &*NODE_MODULES))
    });
    rates.compare(ours, theirs);
}
