//! The graph rules on real LangGraph. Each file of `fixtures/python/rules` says in comments what it gives.
//!
//! `# warning rule subject` marks the line of a finding, and `# faulty => mended` is an edit of its line. With both, a
//! semicolon stands between.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::sandbox::{Sandbox, findings};

const FOLDER: &str = "tests/fixtures/python/rules";

/// Each file's name and text.
fn files(sandbox: &Sandbox) -> Vec<(String, String)> {
    let names = sandbox.root().read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    names.filter(|it| it != ".git").map(|name| (name.clone(), sandbox.read(&name))).collect()
}

fn remarks(line: &str) -> impl Iterator<Item = &str> {
    line.split_once("  # ").into_iter().flat_map(|(_, remarks)| remarks.split("; "))
}

#[test]
fn each_fault_is_one_finding_on_the_line_to_change() {
    let sandbox = Sandbox::copy_of(FOLDER);
    let mut expected = BTreeSet::new();
    for (name, text) in files(&sandbox) {
        for (number, line) in (1..).zip(text.lines()) {
            expected.extend(remarks(line).filter(|it| !it.contains(" => ")).map(|it| format!("{name}:{number} {it}")));
        }
    }
    let describe = |it: &Value| {
        let [file, severity, rule, subject] =
            ["file", "severity", "rule", "subject"].map(|key| it[key].as_str().unwrap());
        format!("{file}:{} {severity} {rule} {subject}", it["line"])
    };
    let found: BTreeSet<String> = sandbox.json("check")["findings"].as_array().unwrap().iter().map(describe).collect();
    assert_eq!((&found - &expected, &expected - &found), Default::default(), "found too many, and too few");
}

#[test]
fn each_twin_is_silent() {
    let sandbox = Sandbox::copy_of(FOLDER);
    let mend = |line: &str| match remarks(line).find_map(|it| it.split_once(" => ")) {
        Some((faulty, mended)) => line.replacen(faulty, mended, 1) + "\n",
        None => format!("{line}\n"),
    };
    for (name, text) in files(&sandbox) {
        sandbox.write(&name, text.lines().map(mend).collect::<String>());
    }
    let report = sandbox.json("check");
    assert_eq!(findings(&report), [""; 0]);
    assert!(report["coverage"]["graphs"].as_array().unwrap().iter().all(|it| it["status"] != "none"));
}

#[test]
fn a_stray_edge_is_named_and_hides_nothing_once_it_is_allowed() {
    let sandbox = Sandbox::copy_of("tests/fixtures/python/graphs/goto_beside_an_edge.py");
    let run = sandbox.run("check");
    run.says("`work` returns a Command with goto `approve`, and also has a static edge to `decide`");
    run.says("builder.add_edge(\"work\", \"decide\")").says("leads to join-runs-twice").says("0 errors, 1 warning");
    sandbox.write("reducer-lab.toml", "allow = [{ rule = 'stray-edge', subject = 'work', reason = 'Meant.' }]");
    assert!(sandbox.findings("check").contains(&"join-runs-twice decide".into()));
}

#[test]
fn a_spelling_is_only_suggested_where_it_is_safe() {
    let source = "
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            messages: list[str]
        builder = StateGraph(State)
        for name in ['a', 'b']:
            builder.add_node(name, lambda state: {'message': ['hi']}).add_edge(START, name)
        ";
    let message = |source: &str| Sandbox::app(source).json("check --run never")["findings"][0]["message"].to_string();
    assert!(message(source).ends_with("so it needs a channel with a reducer.\""));
    assert!(message(&source.replace(", 'b'", "")).ends_with("Did you mean `messages`?\""));
}

#[test]
fn a_reproduction_imports_markers_and_makes_a_call_that_returns() {
    let sandbox = Sandbox::copy_of("tests/fixtures/python/reproductions");
    let report = sandbox.json("check");
    assert_eq!(findings(&report), ["mutates-update lenient", "reducer-not-installed cards"]);
    sandbox.reproduce(report["findings"].as_array().unwrap());
    assert!(
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .all(|it| !it["reproduction"].to_string().contains("except Exception"))
    );
}
