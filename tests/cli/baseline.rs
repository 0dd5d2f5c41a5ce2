//! Known findings, and new ones.

use crate::sandbox::Sandbox;

const CHECK: &str = "check --baseline known.jsonl";
const UPDATE: &str = "check --baseline known.jsonl --update-baseline";

/// `rule subject: reason` for each entry.
fn entries(sandbox: &Sandbox) -> Vec<String> {
    let describe = |line: &str| {
        let entry: serde_json::Value = line.parse().unwrap();
        let [rule, subject, reason] = ["rule", "subject", "reason"].map(|key| entry[key].as_str().unwrap_or("none"));
        format!("{rule} {subject}: {reason}")
    };
    sandbox.read("known.jsonl").lines().skip(1).map(describe).collect()
}

fn recorded() -> Sandbox {
    let source = "
        def unique(a: list[str], b: list[str]): return list(set(a + b))
        class State(TypedDict):
            tags: Annotated[list[str], unique]
            log: Annotated[list[str], operator.iadd]
        ";
    let sandbox = Sandbox::app(source);
    sandbox.run(CHECK).refuses("Record one with --update-baseline");
    sandbox.run(UPDATE).exits(0);
    sandbox
}

#[test]
fn an_entry_survives_moved_lines_and_another_seed_but_covers_only_one_finding() {
    let sandbox = recorded();
    sandbox.write("app.py", format!("\n\n{}", sandbox.read("app.py")));
    sandbox.run(&format!("{CHECK} --seed 7")).exits(0).says("2 allowed");
    sandbox.write("app.py", sandbox.read("app.py") + "    more: Annotated[list[str], operator.iadd]\n");
    assert_eq!(sandbox.findings(CHECK), ["mutates-state operator.iadd"]);
}

#[test]
fn a_stale_entry_is_reported_and_dropped_only_by_a_run_that_looked_for_it() {
    let sandbox = recorded();
    sandbox.write(
        "known.jsonl",
        sandbox
            .read("known.jsonl")
            .replace(r#""nondeterministic""#, r#""nondeterministic","reason":"order is unused""#),
    );
    sandbox.write("app.py", sandbox.read("app.py").replace("iadd", "add"));
    sandbox.run(CHECK).exits(0).says("stale baseline entry, no longer found: mutates-state operator.iadd in app.py");
    sandbox.run("check unique --baseline known.jsonl --update-baseline").exits(0);
    assert_eq!(sandbox.read("known.jsonl").lines().count(), 3);
    sandbox.run(UPDATE).exits(0);
    assert_eq!(entries(&sandbox), ["nondeterministic unique: order is unused"]);
}

#[test]
fn a_damaged_baseline_is_refused_and_left_alone() {
    let sandbox = recorded();
    let good = sandbox.read("known.jsonl");
    sandbox.write("known.jsonl", format!("\u{feff}{}\r\n", good.replace('\n', "\r\n")));
    sandbox.run(CHECK).exits(0);
    for (text, reason) in [
        (good.replace(":2}", ":3}"), "has format version 3"),
        (format!("{good}<<<<<<< HEAD\n"), "known.jsonl:4: an unresolved merge conflict"),
        ("my notes".into(), r#"baseline: its first line is not {"reducer-lab-baseline":2}"#),
    ] {
        sandbox.write("known.jsonl", &text);
        sandbox.run(UPDATE).refuses(reason);
        assert_eq!(sandbox.read("known.jsonl"), text);
    }
}

const GRAPH: &str = "
from typing import TypedDict
from langgraph.graph import START, StateGraph
from nodes import a, b
class State(TypedDict):
    answer: str
    lines: list[str]
builder = StateGraph(State).add_node(a).add_node(b).add_edge(START, 'a').add_edge(START, 'b')
";
const NODES: &str = "
def a(state):
    state['lines'].append('a')
    return {'answer': 'a'}
def b(state):
    if len(state['lines']) > 99: return {'answer': 'b'}
    return {}
";

fn recorded_graph() -> Sandbox {
    let sandbox = Sandbox::new().with("graph.py", GRAPH).with("nodes.py", NODES);
    sandbox.run(UPDATE).exits(0).says("2 allowed");
    sandbox
}

#[test]
fn an_entry_does_not_cover_another_node_another_line_or_a_graver_finding() {
    for (file, from, to, note) in [
        ("graph.py", "'b')", "'b').add_node('c', b).add_edge(START, 'c')", "but without `c`"),
        ("nodes.py", "append('a')", "append('a')\n    state['lines'].clear()", "but without `lines clear`"),
        ("nodes.py", "if len(state['lines']) > 99: ", "", "but as a warning"),
    ] {
        let sandbox = recorded_graph();
        sandbox.write(file, sandbox.read(file).replace(from, to));
        sandbox.run(&format!("{CHECK} --strict")).exits(1).says(note).says("1 allowed");
    }
    let reformatted =
        recorded_graph().with("nodes.py", &NODES.replace("state", "s").replace('\'', "\"").replace("(\"", "( \""));
    reformatted.run(&format!("{CHECK} --strict")).exits(0).says("2 allowed");
}

#[test]
fn an_entry_does_not_cover_another_crash() {
    let sandbox =
        Sandbox::app("def f(a: list[str], b: list[str]):\n    if len(b) > 3: return [b[9]]\n    return a + b");
    sandbox.run(&format!("{UPDATE} app.py:f")).exits(0);
    sandbox.write("app.py", sandbox.read("app.py").replace("a + b", "a + b.items()"));
    sandbox.run(&format!("{CHECK} app.py:f")).exits(1).says("error[crashes]: `f` raises AttributeError");
}

#[test]
fn an_update_keeps_the_entries_of_a_graph_that_it_did_not_see_whole() {
    let counter = "import operator, typing\nclass T(typing.TypedDict):\n    n: typing.Annotated[int, operator.add]\n";
    for (file, added, target, left) in [
        ("nodes.py", counter, "nodes.py", 2),
        ("graph.py", "def oops(:", "", 2),
        ("nodes.py", "a = make()", "", 2),
        ("nodes.py", "def a(state): return {}", "", 0),
    ] {
        let sandbox = recorded_graph();
        sandbox.write("other.py", counter);
        sandbox.write(file, sandbox.read(file) + added);
        sandbox.run(&format!("{UPDATE} {target}")).says("1 reducer");
        assert_eq!(entries(&sandbox).len(), left, "{added}");
    }
}

#[test]
fn a_fault_that_two_graphs_share_is_not_dropped_for_one() {
    let sandbox = recorded_graph().with("second.py", GRAPH);
    sandbox.run(UPDATE).exits(0).says("2 allowed");
    sandbox.write("graph.py", GRAPH.replace("from nodes import a, b", "def a(state): pass\ndef b(state): pass"));
    sandbox.run(&format!("{UPDATE} graph.py")).exits(0);
    sandbox.run(&format!("{CHECK} --strict")).exits(0).says("2 allowed");
}

#[test]
fn overlapping_updates_keep_each_others_entries() {
    let sandbox = Sandbox::new();
    let files: Vec<String> = (0..6).map(|index| format!("graph{index}.py")).collect();
    files.iter().for_each(|file| sandbox.write(file, GRAPH.replace("from nodes import a, b", NODES)));
    std::thread::scope(|scope| {
        for file in &files {
            scope.spawn(|| sandbox.run(&format!("{UPDATE} {}", file.as_str())).exits(0).code);
        }
    });
    assert_eq!(entries(&sandbox).len(), 2 * files.len());
}

#[test]
fn format_1_migrates_with_its_reasons_and_keeps_what_was_not_checked() {
    let old = r#"{"reducer-lab-baseline":1}
{"file":"nodes.py","subject":"answer","rule":"write-conflict","reason":"ticket 42"}
{"file":"elsewhere.py","subject":"merge","rule":"mutates-state","reason":"ticket 7"}"#;
    let sandbox = recorded_graph().with("known.jsonl", old);
    sandbox.run(CHECK).exits(1).says("ticket 42").says("--update-baseline migrates it");
    sandbox.run(&format!("{UPDATE} graph.py")).exits(0);
    let kept = ["mutates-state merge: ticket 7", "write-conflict answer: ticket 42", "mutates-snapshot lines: none"];
    assert_eq!(entries(&sandbox), kept);
    assert!(!sandbox.run(CHECK).exits(0).stdout.contains("format 1"));
}
