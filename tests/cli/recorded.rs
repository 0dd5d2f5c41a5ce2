//! `fuzz file.py:graph --checkpoints`.

use std::collections::BTreeMap;

use crate::sandbox::Sandbox;

const COMMAND: &str = "fuzz app.py:graph --checkpoints threads.sqlite";

/// The recording process exits without closing its connection, so the steps are still in the write-ahead log.
fn recorded() -> Sandbox {
    let sandbox = Sandbox::app(
        "
        import sqlite3
        from langgraph.checkpoint.sqlite import SqliteSaver
        from langgraph.graph import START, StateGraph
        def merge(old, new): return {**old, **new}
        class State(TypedDict):
            who: str
            phones: Annotated[dict, merge]
            pairs: Annotated[list, operator.add]
        def home(state): open('ran', 'a').close(); return {'phones': {state['who']: 'secret-home'}, 'pairs': [(1, 2)]}
        def work(state): return {'phones': {'alice@example.com': 'secret-work'}, 'pairs': [(3, 4)]}
        builder = StateGraph(State)
        builder.add_node(home).add_node(work).add_edge(START, 'home').add_edge(START, 'work')
        graph = builder.compile(checkpointer=SqliteSaver(sqlite3.connect('threads.sqlite', check_same_thread=False)))
        ",
    );
    let program = "import os, app
for thread, who in enumerate(['alice@example.com', 'bob', 'alice@example.com']):
    config = {'configurable': {'thread_id': f'secret-{thread}'}}
    app.graph.invoke({'who': who}, config)
app.graph.update_state(config, {'phones': {'carol': 'edited'}}, as_node='work')
os.remove('ran'); os._exit(0)";
    sandbox.python(program).exits(0);
    assert!(sandbox.path("threads.sqlite-wal").metadata().unwrap().len() > 0);
    sandbox
}

fn files(sandbox: &Sandbox) -> BTreeMap<std::path::PathBuf, Option<Vec<u8>>> {
    sandbox
        .root()
        .read_dir()
        .unwrap()
        .map(|it| it.unwrap().path())
        .map(|path| (path.clone(), std::fs::read(path).ok()))
        .collect()
}

#[test]
fn steps_that_hung_on_names_are_found_with_no_node_run_and_no_file_changed() {
    let sandbox = recorded();
    let before = files(&sandbox);
    let report = sandbox.json(COMMAND);
    assert_eq!(
        (crate::sandbox::findings(&report), &report["fuzz"]["recorded_steps"]),
        (vec!["order-dependent phones".into()], &6.into())
    );
    let steps = report["findings"][0]["witness"]["facts"].as_array().unwrap().last().unwrap();
    assert_eq!(steps[1].as_str().unwrap().split(", ").count(), 2);
    assert_eq!(files(&sandbox), before);
}

#[test]
fn stored_text_is_masked_unless_asked_for() {
    let sandbox = recorded();
    let witness = |options| sandbox.json(&format!("{COMMAND} {options}"))["findings"][0]["witness"].to_string();
    assert!(!witness("").contains("secret") && !witness("").contains("alice"), "{}", witness(""));
    assert!(witness("--show-stored-text").contains("secret-work"));
}

#[test]
fn a_changed_reducer_no_longer_reproduces_its_steps() {
    let sandbox = recorded();
    sandbox.write("app.py", sandbox.read("app.py").replace("{**old, **new}", "{**new, **old}"));
    assert_eq!(sandbox.findings(COMMAND), ["not-reproduced phones", "order-dependent phones"]);
}

#[test]
fn a_corrupt_or_foreign_file_gets_a_clear_message() {
    let sandbox = recorded().with("text.sqlite", &"not a database ".repeat(50)).with("empty.sqlite", "");
    sandbox
        .run("fuzz app.py:graph --checkpoints text.sqlite")
        .refuses("text.sqlite cannot be read: file is not a database");
    sandbox.run("fuzz app.py:graph --checkpoints empty.sqlite").refuses("was not written by LangGraph's SqliteSaver");
    sandbox.run("fuzz app.py:graph --checkpoints missing.sqlite").refuses("cannot read missing.sqlite");
    sandbox.write("app.py", sandbox.read("app.py").replace("home", "flat").replace("work", "office"));
    sandbox.run(COMMAND).refuses("threads.sqlite was made by another graph");
}
