//! The library's entry points.

use reducer_lab::fuzz::{Graph, START};
use reducer_lab::{Options, Reducer, Registry};

use crate::Workload;

pub const ALL: &[Workload] = &[
    ("`Reducer::check` of N cases", 100_000, |n| Box::new(move || append("append").cases(n).assert_holds())),
    ("`Registry::check` of N reducers", 50, |n| {
        Box::new(move || registry(n).check(&Options::default()).assert_holds())
    }),
    ("`Report::write_files` of N reducers", 100, |n| {
        let report = registry(n).check(&Options { cases: Some(10), ..Options::default() });
        Box::new(move || report.write_files(tempfile::tempdir().unwrap().path(), "check").unwrap())
    }),
    ("`Graph::fuzz` of a step with N `Send`s", 1_000, |n| {
        let mut graph = Graph::new("wide");
        let log = graph.channel("log", &append("append"));
        graph.node("work", move |task| task.write(log, vec![task.argument::<usize>().unwrap().to_string()]));
        graph.router(START, move |task| (0..n).for_each(|index| task.send("work", index)));
        Box::new(move || graph.fuzz().assert_holds())
    }),
];

fn append(name: &str) -> Reducer<Vec<String>, Vec<String>> {
    Reducer::new(name, |list: &mut Vec<String>, more: Vec<String>| list.extend(more))
}

fn registry(reducers: usize) -> Registry {
    (0..reducers).fold(Registry::new(), |registry, index| registry.with(append(&index.to_string())))
}
