//! The built-in reducers, and their Python originals.

use serde_json::json;

use crate::sandbox::{Sandbox, reducer, verdicts};

#[test]
fn merge_orders_loses_an_order_but_only_fails_when_that_is_forbidden() {
    let sandbox = Sandbox::new();
    sandbox
        .run("check merge_orders")
        .exits(0)
        .says("merge_orders built-in")
        .says(r#"update a {"a": 0} update b {"a": 1} f(f(s, a), b) {"a": 1} f(f(s, b), a) {"a": 0}"#)
        .says("renaming one changes the result")
        .says("None as the state is safe (ignored), None as the update raises");
    sandbox.run("check merge_orders --require commutativity").exits(1).says("error[required-law]");
    sandbox.run("check latest_orders --require commutativity,idempotence,none-safety").exits(0);
}

#[test]
fn dedup_ids_keeps_a_repeat_within_one_write() {
    let sandbox = Sandbox::new();
    let finding = &sandbox.json("check dedup_ids")["findings"][0];
    assert_eq!(
        (&finding["rule"], &finding["witness"]["updates"]),
        (&json!("duplicate-in-update"), &json!([["a", "a"]]))
    );
    sandbox.run("check dedup_ids").exits(0);
    sandbox.run("check dedup_ids --strict").exits(1);
    sandbox.run("check unique_ids --strict").exits(0);
}

#[test]
fn the_python_versions_get_the_same_results() {
    let sandbox = Sandbox::copy_of("examples/python/articles.py");
    for name in ["merge_orders", "dedup_ids", "latest_orders", "unique_ids"] {
        let [python, rust] =
            [name.into(), format!("builtin:{name}")].map(|it: String| sandbox.json(&format!("check {it}")));
        assert_eq!(
            (&reducer(&python, name)["origin"], &reducer(&rust, name)["origin"]),
            (&json!("project"), &json!("builtin"))
        );
        assert_eq!(verdicts(reducer(&python, name)), verdicts(reducer(&rust, name)), "{name}");
        assert_eq!(crate::sandbox::findings(&python), crate::sandbox::findings(&rust));
    }
}

#[test]
fn the_number_of_jobs_never_changes_a_report() {
    let sandbox = Sandbox::copy_of("examples/python/articles.py");
    let report = |options| sandbox.json(&format!("check merge_orders dedup_ids unique_ids add_messages {options}"));
    let alone = report("--jobs 1");
    assert_eq!(alone, report("--jobs 3"));
    assert_ne!(alone["reducers"], report("--seed 5")["reducers"]);
}

#[test]
fn every_law_and_rule_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.run("explain commutativity").exits(0).says("f(f(s, a), b) = f(f(s, b), a)");
    for line in sandbox.run("explain").stdout.lines() {
        let name = line.split_whitespace().next().unwrap();
        assert!(sandbox.run(&format!("explain {name}")).exits(0).stdout.len() > 200, "{name}");
    }
    sandbox.run("explain mutate-state").refuses("Did you mean `mutates-state`?");
}
