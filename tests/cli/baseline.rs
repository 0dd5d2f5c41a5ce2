//! Known findings, and new ones.

use crate::sandbox::Sandbox;

const CHECK: &str = "check --baseline known.jsonl";

fn recorded() -> Sandbox {
    let source = "
        def unique(a: list[str], b: list[str]): return list(set(a + b))
        class State(TypedDict):
            tags: Annotated[list[str], unique]
            log: Annotated[list[str], operator.iadd]
        ";
    let sandbox = Sandbox::app(source);
    sandbox.run(CHECK).refuses("Record one with --update-baseline");
    sandbox.run(&format!("{CHECK} --update-baseline")).exits(0);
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
    sandbox.run(&format!("{CHECK} --update-baseline")).exits(0);
    let entry = r#"{"file":"app.py","subject":"unique","rule":"nondeterministic","reason":"order is unused"}"#;
    assert_eq!(sandbox.read("known.jsonl"), format!("{{\"reducer-lab-baseline\":1}}\n{entry}\n"));
}

#[test]
fn a_damaged_baseline_is_refused_and_left_alone() {
    let sandbox = recorded();
    let good = sandbox.read("known.jsonl");
    sandbox.write("known.jsonl", format!("\u{feff}{}\r\n", good.replace('\n', "\r\n")));
    sandbox.run(CHECK).exits(0);
    for (text, reason) in [
        (good.replace(":1}", ":2}"), "has format version 2"),
        (format!("{good}<<<<<<< HEAD\n"), "known.jsonl:4: an unresolved merge conflict"),
        ("my notes".into(), r#"baseline: its first line is not {"reducer-lab-baseline":1}"#),
    ] {
        sandbox.write("known.jsonl", &text);
        sandbox.run(&format!("{CHECK} --update-baseline")).refuses(reason);
        assert_eq!(sandbox.read("known.jsonl"), text);
    }
}
