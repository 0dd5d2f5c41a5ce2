//! A report's witnesses, run again.

use crate::cases::{CASES, case, twin};
use crate::sandbox::Sandbox;

#[test]
fn replay_says_which_findings_are_fixed() {
    for (name, expected, _) in CASES.iter().filter(|case| !case.1.is_empty() && !case.0.starts_with("in_place")) {
        let (rule, subject) = expected.split(", ").next().unwrap().split_once(' ').unwrap();
        let (faulty, fixed) = (case(name), twin(name));
        let report = faulty.run("check --format json");
        [&faulty, &fixed].iter().for_each(|sandbox| sandbox.write("report.json", &report.stdout));
        faulty.run("replay report.json --seed 99").exits(report.code).says(&format!("still fails {subject} {rule}"));
        fixed.run("replay report.json").exits(0).says(&format!("fixed {subject} {rule}"));
    }
}

#[test]
fn a_witness_that_cannot_run_is_not_called_fixed() {
    let sandbox = Sandbox::app("def f(a: list[int], b: list[int]): a += b; return a");
    sandbox.write("report.json", sandbox.run("check app.py:f --format json").stdout);
    for source in
        ["def g(a, b): return a + b", "import gone\ndef f(a, b): return gone.f(a, b)", "def f(a, b): return a - b"]
    {
        sandbox.write("app.py", source);
        sandbox.run("replay report.json").exits(3).says("not runnable f mutates-state");
    }
}

#[test]
fn a_built_ins_traits_replay_and_a_later_format_is_refused() {
    let sandbox = Sandbox::new();
    let report = sandbox.run("check merge_orders --format json").stdout;
    sandbox.write("report.json", &report);
    sandbox.run("replay report.json").exits(0).says("unchanged merge_orders commutativity");
    sandbox.write("report.json", report.replace("\"version\": 1", "\"version\": 2"));
    sandbox.run("replay report.json").refuses("has format version 2");
}

#[test]
fn two_nodes_with_one_fault_are_told_apart() {
    let sandbox = Sandbox::app(
        "
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            seen: list[str]
        def first(state): state['seen'].append('first')
        def second(state): state['seen'].append('second')
        StateGraph(State).add_node(first).add_node(second).add_edge(START, 'first').add_edge('first', 'second').compile()
        ",
    );
    sandbox.write("report.json", sandbox.run("check --format json").stdout);
    sandbox.write("app.py", sandbox.read("app.py").replace("state['seen'].append('first')", "return {}"));
    sandbox.run("replay report.json").exits(1).says("1 of 2 witnesses fixed");
}
