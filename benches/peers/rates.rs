//! Runs criterion benchmarks, and keeps how much work each did per second.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

#[derive(Clone, Copy)]
pub enum Clock {
    /// CPU time on one thread, child processes included.
    OneCore,
    /// Elapsed time on this many threads.
    Elapsed(usize),
}

pub struct Rates {
    criterion: Criterion,
    per_second: HashMap<String, f64>,
    ratios: Vec<[String; 2]>,
    shares: Vec<String>,
}

fn cpu_time() -> Duration {
    let usages = [UsageWho::RUSAGE_SELF, UsageWho::RUSAGE_CHILDREN].map(|who| getrusage(who).unwrap());
    let micros: i64 =
        usages.iter().map(|it| it.user_time().num_microseconds() + it.system_time().num_microseconds()).sum();
    Duration::from_micros(micros.cast_unsigned())
}

impl Rates {
    pub fn new() -> Self {
        let brief = Criterion::default()
            .sample_size(10)
            .warm_up_time(Duration::from_millis(200))
            .measurement_time(Duration::from_secs(4));
        Self {
            criterion: brief.configure_from_args(),
            per_second: HashMap::new(),
            ratios: Vec::new(),
            shares: Vec::new(),
        }
    }

    /// `work` is given a fresh seed each time, and returns how many units it did.
    pub fn measure(&mut self, name: &str, clock: Clock, work: impl Fn(u64) -> usize + Sync) {
        self.measure_reported(name, |seed| {
            let threads = if let Clock::Elapsed(threads) = clock { threads } else { 1 };
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let (cpu, started) = (cpu_time(), Instant::now());
            let units = pool.install(|| work(seed));
            (units, if let Clock::OneCore = clock { cpu_time() - cpu } else { started.elapsed() })
        });
    }

    /// For a peer that times itself, which leaves its start-up out.
    pub fn measure_reported(&mut self, name: &str, work: impl Fn(u64) -> (usize, Duration)) {
        let (mut seed, mut units, mut total) = (0, 0, Duration::ZERO);
        let mut group = self.criterion.benchmark_group("peers");
        group.sampling_mode(SamplingMode::Flat).bench_function(name, |bencher| {
            bencher.iter_custom(|iterations| {
                let before = total;
                for _ in 0..iterations {
                    let (more, time) = work(seed);
                    (seed, units, total) = (seed + 1, units + more, total + time);
                }
                total - before
            });
        });
        group.finish();
        self.record(name, units, total);
    }

    pub fn record(&mut self, name: &str, units: usize, total: Duration) {
        self.per_second.extend((units > 0).then(|| (name.into(), units as f64 / total.as_secs_f64())));
    }

    pub fn compare(&mut self, ours: &str, theirs: &str) {
        self.ratios.push([ours.into(), theirs.into()]);
    }

    /// Notes how many of `runs` found their fault.
    pub fn share(&mut self, name: &str, runs: impl Iterator<Item = bool>) {
        let (found, all) = runs.fold((0, 0), |(found, all), is_found| (found + usize::from(is_found), all + 1));
        self.shares.push(format!("| {name} | {found} of {all} | {}% |", 100 * found / all));
    }

    pub fn print(&self) {
        println!("\n| At default settings | Found | Share |\n|---|--:|--:|\n{}", self.shares.join("\n"));
        println!("\n| Measured | Per second | Against | Per second | Ratio |\n|---|--:|---|--:|--:|");
        for [ours, theirs] in &self.ratios {
            if let Some((a, b)) = self.per_second.get(ours).zip(self.per_second.get(theirs)) {
                println!("| {ours} | {a:.1} | {theirs} | {b:.1} | {:.2} |", a / b);
            }
        }
    }
}
