//! Each rule on reported faults, on planted ones, and on their near misses.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::sandbox::{PRELUDE, Sandbox, findings, reducer, reproduction, verdicts};

/// The first cases are about a reducer or a declaration, and the rest about a graph.
const REDUCER_CASES: usize = 11;

type Edit = (&'static str, &'static str);

/// Each case, what `check` must find in it, and the edit that makes its silent twin.
const CASES: [(&str, &str, &[Edit]); 24] = [
    ("reducer_mutates_current", "mutates-state record_bids", &[("bids += incoming", "bids = bids + incoming")]),
    ("in_place_reducer_with_routers", "mutates-state operator.iadd", &[("operator.iadd", "operator.add")]),
    ("delta_reducer_mints_ids", "nondeterministic upsert_tickets", &[("uuid.uuid4().hex", "f'T{len(by_ref)}'")]),
    (
        "delta_reducer_depends_on_batching",
        "batching-dependent fill",
        &[(
            "return max(0, min(CAPACITY, level + sum(flows)))",
            "for flow in flows:\n        level = max(0, min(CAPACITY, level + flow))\n    return level",
        )],
    ),
    ("delta_reducer_none_base", "", &[]),
    (
        "dedup_misses_repeats_in_update",
        "duplicate-in-update unique_by_isbn",
        &[("for book in arrivals if", "for book in {it['isbn']: it for it in arrivals}.values() if")],
    ),
    ("counter_downcast_after_checkpoint", "breaks-after-checkpoint tally", &[("current.copy()", "Counter(current)")]),
    (
        "optional_first_write_skips_reducer",
        "first-write-skips-reducer guests",
        &[("Annotated[list[str] | None,", "Annotated[list[str],")],
    ),
    ("declared_default_ignored", "default-ignored credits", &[("= 50", "= 0")]),
    (
        "reducer_not_last_in_annotated",
        "reducer-not-installed toppings",
        &[(
            "operator.add, Field(description=\"Toppings chosen so far\")",
            "Field(description=\"Toppings chosen so far\"), operator.add",
        )],
    ),
    ("reducer_named_as_string", "reducer-not-installed stops", &[("\"append_stops\"", "append_stops")]),
    (
        "parallel_write_without_reducer",
        "write-conflict oven",
        &[("NotRequired[str]", "Annotated[str, lambda old, new: new]")],
    ),
    (
        "send_fanout_without_reducer",
        "write-conflict thumbnails",
        &[("thumbnails: list[str]", "thumbnails: Annotated[list[str], operator.add]")],
    ),
    (
        "last_write_wins_hides_conflict",
        "order-dependent verdict",
        &[("return update", "return 'fail' if 'fail' in (current, update) else update")],
    ),
    (
        "subgraph_echo_duplicates_list",
        "echo scans",
        &[(
            "customs = StateGraph(State)",
            "class Nothing(TypedDict):\n    note: str\ncustoms = StateGraph(State, input_schema=Nothing)",
        )],
    ),
    ("subgraph_echo_keeps_removed_message", "echo thread", &[("RemoveMessage(id=", "AIMessage('(withdrawn)', id=")]),
    ("node_returns_whole_state", "echo charges", &[("**state, ", "")]),
    ("undeclared_key_dropped", "unknown-key allergen", &[("\"allergen\"", "\"allergens\"")]),
    (
        "router_reads_sibling_write",
        "router-misses-write frost",
        &[("add_edge(START, \"water\")", "add_edge(\"forecast\", \"water\")")],
    ),
    (
        "uneven_join_runs_twice",
        "join-runs-twice invoice",
        &[
            ("builder.add_edge(\"labour\", \"invoice\")\n", ""),
            ("add_edge(\"freight\", ", "add_edge([\"labour\", \"freight\"], "),
        ],
    ),
    ("parallel_nodes_mutate_state", "mutates-snapshot free_bays", &[("].pop(0)", "][0]")]),
    ("bare_item_to_list_reducer", "crashes moves", &[("(\"e2\", \"e4\")", "[(\"e2\", \"e4\")]")]),
    ("parallel_branches_interleave_messages", "", &[]),
    ("parallel_writes_to_delta_channel", "", &[]),
];

pub fn case(name: &str) -> Sandbox {
    Sandbox::copy_of(&format!("tests/fixtures/python/cases/{name}.py"))
}

pub fn twin(name: &str) -> Sandbox {
    let sandbox = case(name);
    mend(&sandbox, name);
    sandbox
}

fn mend(sandbox: &Sandbox, name: &str) {
    let file = format!("{name}.py");
    for (from, to) in CASES.iter().find(|case| case.0 == name).unwrap().2 {
        assert!(sandbox.read(&file).contains(from), "{name} has no `{from}`");
        sandbox.write(&file, sandbox.read(&file).replace(from, to));
    }
}

/// All the cases are one project, so that a worker imports LangGraph once.
fn all_cases() -> Sandbox {
    Sandbox::copy_of("tests/fixtures/python/cases")
}

fn all_twins() -> Sandbox {
    let sandbox = all_cases();
    CASES.iter().for_each(|(name, ..)| mend(&sandbox, name));
    sandbox
}

static REPORT: LazyLock<Value> = LazyLock::new(|| all_cases().json("check"));

fn found_in(name: &str) -> Vec<&'static Value> {
    REPORT["findings"].as_array().unwrap().iter().filter(|it| it["file"] == format!("{name}.py")).collect()
}

#[test]
fn each_case_gives_its_finding_and_its_reproduction_fails() {
    for (name, expected, _) in CASES {
        assert_eq!(findings(&json!({ "findings": found_in(name) })).join(", "), expected, "{name}");
    }
    all_cases().reproduce(CASES[..REDUCER_CASES].iter().flat_map(|case| found_in(case.0)));
}

#[test]
fn each_corrected_twin_is_fully_analysed_and_silent() {
    let report = all_twins().json("check");
    assert_eq!((findings(&report), report.get("not_analysed")), (vec![], None));
}

#[test]
fn replay_says_which_findings_are_fixed() {
    let report =
        json!({ "reducers": [], "findings": REPORT["findings"], "version": 1, "tool": "reducer-lab", "seed": 99 });
    for (sandbox, outcome, code) in [(all_cases(), "still-fails", 1), (all_twins(), "fixed", 0)] {
        let run = sandbox.with("report.json", &report.to_string()).run("replay report.json --format json");
        let replayed: Value = serde_json::from_str(&run.exits(code).stdout).unwrap();
        let replayed = replayed["replayed"].as_array().unwrap();
        assert_eq!(replayed.len(), REPORT["findings"].as_array().unwrap().len());
        replayed.iter().for_each(|it| assert_eq!(it["outcome"], outcome, "{it}"));
    }
}

#[test]
fn a_reproduction_passes_once_the_fault_is_fixed() {
    let names = ["reducer_mutates_current", "counter_downcast_after_checkpoint", "reducer_named_as_string"];
    let mut programs = Vec::from(names.map(|name| reproduction(found_in(name)[0])));
    let delta = "from langgraph.channels import DeltaChannel\nclass State(TypedDict):\n    log: ";
    let field = "Annotated[list, DeltaChannel(lambda old, writes: sum(writes, old))]";
    programs.push(reproduction(&Sandbox::app(&format!("{delta}Optional[{field}]")).json("check")["findings"][0]));
    let mended = all_twins().with("app.py", &format!("{PRELUDE}{delta}{field}"));
    assert_eq!(mended.pythons(&programs), vec![(0, String::new()); 4]);
}

#[test]
fn a_reproduction_has_every_clock_and_every_class_that_it_needs() {
    let sandbox = Sandbox::app(
        "
        import time
        open('settings')
        @dataclass
        class Row:
            'What we import from a file.'
            name: str
        def dated(old: list[str], new: str): return [*old, time.strftime('%Y') + new]
        def grown(old: list[Row], new: Row): old.append(new); return old
        ",
    );
    let report = sandbox.json("check app.py:dated app.py:grown");
    assert_eq!(findings(&report), ["mutates-state grown", "nondeterministic dated"]);
    sandbox.reproduce(report["findings"].as_array().unwrap());
}

#[test]
fn a_none_that_no_graph_passes_is_only_a_trait() {
    let reducers = REPORT["reducers"].as_array().unwrap();
    let name = &reducers.iter().find(|it| it["file"] == "delta_reducer_none_base.py").unwrap()["name"];
    assert_eq!(&verdicts(reducer(&REPORT, name.as_str().unwrap()))[4..], "v");
}

#[test]
fn each_planted_fault_gives_exactly_its_rule() {
    let sandbox = Sandbox::copy_of("tests/fixtures/python/planted/faults.py");
    let source = sandbox.read("faults.py");
    let planted =
        source.lines().filter_map(|line| Some((line.split_once(": Annotated")?.0.trim(), line.rsplit_once("# ")?.1)));
    let mut expected: Vec<String> = planted.map(|(key, rule)| format!("State.{key} {rule}")).collect();
    let report = sandbox.json("check");
    let found = report["findings"].as_array().unwrap().iter();
    let mut found: Vec<String> =
        found.map(|it| format!("{} {}", it["fields"][0].as_str().unwrap(), it["rule"].as_str().unwrap())).collect();
    expected.sort();
    found.sort();
    assert_eq!(found, expected);
    sandbox.reproduce(report["findings"].as_array().unwrap());
}

#[test]
fn sound_reducers_stay_silent_and_get_a_verdict() {
    Sandbox::copy_of("tests/fixtures/python/planted/sound.py").run("check --strict").exits(0).says("39 reducers");
}

#[test]
fn aliasing_both_arguments_is_tried() {
    let sandbox =
        Sandbox::app("def f(a: list[int], b: list[int]):\n    if a is b:\n        a.clear()\n    return a + b");
    assert_eq!(sandbox.findings("check app.py:f"), ["mutates-state f"]);
}

#[test]
fn a_pass_is_never_hollow() {
    let sandbox = Sandbox::app(
        "
        import hashlib
        def locked(old: str, new: str) -> str:
            if hashlib.sha256(new.encode()).hexdigest().startswith('00c0ffee'):
                return new
            return old
        def half_reached(old: list[str], new: list[str]) -> list[str]:
            if hashlib.sha256(repr(new).encode()).hexdigest().startswith('00c0ffee'):
                old.clear()
            return old + new
        def refusing(old, new):
            raise NotImplementedError
        ",
    );
    sandbox.run("check app.py:locked").exits(3).says("no update changed the state");
    sandbox.run("check app.py:half_reached").exits(0).says("never reached: app.py:12");
    sandbox.run("check app.py:refusing").exits(3).says("nearly every input was turned down");
}
