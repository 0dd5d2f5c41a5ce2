//! Time and memory of each command and library entry point, at a usual size and at ten times that.

#[path = "../../tests/support/environment.rs"]
#[expect(dead_code, reason = "the TypeScript projects import only types")]
mod environment;
mod library;
mod projects;

use std::process::{Command, Stdio};
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};

/// What is timed, its usual size, and a function that prepares it at some size.
type Workload = (&'static str, usize, fn(usize) -> Box<dyn FnOnce()>);

fn main() {
    let workloads = [projects::ALL, library::ALL].concat();
    let arguments: Vec<String> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    if let [index, size] = &arguments[..] {
        return measure(&workloads[index.parse::<usize>().unwrap()], size.parse().unwrap());
    }
    std::sync::LazyLock::force(&environment::PYTHON);
    println!("| Work | N | Seconds | MB | At 10 N: seconds | MB |\n|---|--:|--:|--:|--:|--:|");
    let wanted =
        workloads.iter().enumerate().filter(|(_, (name, ..))| arguments.iter().all(|word| name.contains(word)));
    for (index, (name, size, _)) in wanted {
        // Peak memory is kept per process, so each measurement gets its own.
        let [usual, large] = [*size, size * 10].map(|size| {
            let mut command = Command::new(std::env::current_exe().unwrap());
            let output = command.args([index.to_string(), size.to_string()]).stderr(Stdio::inherit()).output().unwrap();
            assert!(output.status.success(), "{name} fails at {size}");
            String::from_utf8(output.stdout).unwrap()
        });
        println!("| {name} | {size} | {usual} | {large} |");
    }
}

fn measure((_, _, prepare): &Workload, size: usize) {
    let work = prepare(size);
    let started = Instant::now();
    work();
    let kilobytes = [UsageWho::RUSAGE_SELF, UsageWho::RUSAGE_CHILDREN].map(|who| getrusage(who).unwrap().max_rss());
    print!("{:.2} | {}", started.elapsed().as_secs_f64(), kilobytes[0].max(kilobytes[1]) / 1024);
}
