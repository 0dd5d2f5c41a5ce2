//! `fuzz` on generated graphs and on graph files.

use crate::sandbox::{Sandbox, findings};

#[test]
fn the_engine_agrees_with_langgraph_on_every_feature() {
    let fuzz = &Sandbox::new().json("fuzz --graphs 300 --against-langgraph")["fuzz"];
    assert_eq!(fuzz["langgraph"], serde_json::json!({"version": "1.3.6", "compared": 300, "disagreements": 0}));
    assert_eq!(fuzz["features"].as_object().unwrap().len(), 21, "{fuzz}");
}

#[test]
fn a_wrong_engine_disagrees_with_langgraph_and_the_graph_is_shrunk() {
    let sandbox = Sandbox::new();
    let run = sandbox.run("fuzz --graphs 8 --commit-order finish --against-langgraph");
    run.exits(1).says("differs in the checkpoints, finishing in reverse order");
    assert!(run.stdout.lines().find(|line| line.starts_with("  graph ")).unwrap().len() < 400, "{}", run.stdout);
}

#[test]
fn the_report_is_the_same_for_any_number_of_jobs() {
    let report = |jobs| Sandbox::new().json(&format!("fuzz --graphs 200 --commit-order finish --jobs {jobs}"));
    assert_eq!(report(1), report(4));
}

#[test]
fn a_shrunk_graph_replays() {
    let sandbox = Sandbox::new();
    let report = sandbox.run("fuzz --graphs 50 --commit-order finish --format json");
    sandbox.write("report.json", &report.exits(1).stdout);
    sandbox.run("replay report.json").exits(1).says("still fails");
    sandbox.write("report.json", report.stdout.replace("\"commit_order\": \"finish\"", "\"commit_order\": \"task\""));
    sandbox.run("replay report.json").exits(0).says("1 of 1 witnesses fixed");
}

#[test]
fn the_example_graphs_behave_as_in_langgraph() {
    let sandbox = Sandbox::copy_of("examples/graphs");
    for (name, code, text) in [
        ("answers_conflict", 1, "At key 'answer': Can receive only one value per step. Use an Annotated key"),
        ("answers_append", 0, r#"careful, fast {"answer": [42, 41]}"#),
        ("answers_max", 0, r#"careful, fast {"answer": 42}"#),
        ("router_misses_write", 0, r#"step 1: p, q {"x": 7} Changed"#),
        ("hotel_searches", 0, r#"["HT-002", "HT-004", "HT-001"]"#),
        ("input_schema", 0, r#""seen_hotel_ids": ["HT-002"]"#),
    ] {
        sandbox.run(&format!("fuzz {name}.toml --against-langgraph")).exits(code).says(text).says("0 disagreements");
    }
    assert_eq!(findings(&sandbox.json("fuzz router_misses_write.toml")), ["router-misses-write x"]);
    sandbox.run(r#"fuzz answers_max.toml --input {"answer":50}"#).says(r#"careful, fast {"answer": 50}"#);
}

#[test]
fn an_in_place_reducer_aliases_the_state_as_in_langgraph() {
    let node = |name| {
        format!(
            "[nodes.{name}]\nwrites = [{{ key = 'log', value = ['{name}'] }}]\n[[routers]]\nafter = '{name}'\nbranches = [[]]\n"
        )
    };
    let graph = format!(
        "edges = [['START', 'a'], ['START', 'b']]\nchannels.log.reducer = 'append_in_place'\n{}{}",
        node("a"),
        node("b")
    );
    let sandbox = Sandbox::new().with("graph.toml", &graph);
    sandbox
        .run("fuzz graph.toml --against-langgraph")
        .exits(1)
        .says(r#"finishing b, a ["b", "a", "a", "b"]"#)
        .says("0 disagreements");
    sandbox.write("report.json", sandbox.run("fuzz graph.toml --format json").stdout);
    sandbox.run("replay report.json").exits(1);
    sandbox.write("graph.toml", graph.replace("_in_place", ""));
    sandbox.run("replay report.json").exits(0);
}

#[test]
fn a_mistake_in_a_graph_file_names_its_line() {
    let good = "edges = [\n['START', 'a'],\n]\n[channels]\nn = { reducer = 'add' }\n[nodes.a]\nwrites = [{ key = 'n', value = 1 }]\n";
    for (from, to, reason) in [
        ("'a'],", "'aa'],", "g.toml:2: there is no node named `aa`. Did you mean `a`?"),
        ("'add'", "'addd'", "g.toml:5: there is no reducer named `addd`. Did you mean `add`?"),
        ("key = 'n'", "key = 'm'", "g.toml:7: there is no channel named `m`"),
        ("value = 1", "value = 'one'", "g.toml:7: `add` cannot take \"one\""),
        ("writes", "write", "g.toml:7: unknown field `write`"),
        ("[nodes.a]", "[nodes.a", "g.toml:6:"),
        ("'START'", "'a'", "g.toml:1: no edge or router starts from START"),
    ] {
        Sandbox::new().with("g.toml", &good.replace(from, to)).run("fuzz g.toml").refuses(reason);
    }
    let endless = Sandbox::new().with("g.toml", &good.replace("'a'],", "'a'], ['a', 'a'],"));
    endless.run("fuzz g.toml").exits(3).says("Recursion limit of 25 reached");
}
