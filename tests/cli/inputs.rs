//! What a reducer is given, and that nothing passes without having been tried.

use crate::environment::{PYTHON, REPOSITORY};
use crate::sandbox::{Sandbox, findings, reducer, verdicts};

fn fixtures() -> Sandbox {
    Sandbox::copy_of("tests/fixtures/inputs")
}

#[test]
fn thresholds_margins_and_separators_are_crossed() {
    let sandbox = fixtures()
        .with("app.py", "def label(old: str, new: str): return old if new in old.split('; ') else old + '; ' + new");
    let report =
        sandbox.json("check threshold_past_the_palette.py:raise_alarm longer_by_a_margin.py:fuller app.py:label");
    assert_eq!(&verdicts(reducer(&report, "raise_alarm"))[..4], "hvvh");
    assert_eq!(&verdicts(reducer(&report, "fuller"))[2..4], "vh");
    assert_eq!(&verdicts(reducer(&report, "label"))[3..4], "v");
}

#[test]
fn inputs_keep_to_the_type_unless_the_body_contradicts_it() {
    let report = fixtures().json("check inputs_leave_the_type.py:best_five body_contradicts_annotation.py");
    assert_eq!(findings(&report), ["duplicate-in-update merge_rows"]);
    for name in ["best_five", "note_visit", "merge_rows"] {
        assert!(verdicts(reducer(&report, name)).starts_with('h'), "{name}");
    }
}

#[test]
fn a_value_whose_type_is_tested_may_be_of_any_other() {
    let sandbox = Sandbox::app(
        "
        from typing import Any
        def deep(a: dict[str, Any], b: dict[str, Any]):
            if type(a) is type(b) is dict:
                return a | {key: deep(a[key], new) if key in a else new for key, new in b.items()}
            return b
        ",
    );
    assert_eq!(&verdicts(&sandbox.json("check app.py:deep")["reducers"][0])[..4], "hvvh");
}

#[test]
fn a_recursive_merge_in_typescript_is_read_and_given_nested_values() {
    let source = "export function deep(a: Record<string, any>, b: Record<string, any>): Record<string, any> {
        const out = { ...a };
        for (const [k, v] of Object.entries(b)) out[k] = isMap(v) && isMap(out[k]) ? deep(out[k], v) : v;
        return out;
    }
    const isMap = (it: unknown) => typeof it === 'object' && it !== null && !Array.isArray(it);";
    let report = Sandbox::new().with("s.ts", source).json("check s.ts:deep");
    assert_eq!((&verdicts(&report["reducers"][0])[..4], findings(&report)), ("hvvh", vec![]));
}

#[test]
fn no_name_decides_a_verdict() {
    let found =
        fixtures().findings("check method_named_log.py:f method_named_log.py:g parameter_named_batch.py:latest");
    assert_eq!(found, ["mutates-update f", "mutates-update g"]);

    let source = "const logger = { log(entry: { seen: number }) { entry.seen = -77; } };
        export function f(old: number[], entry: { seen: number }) { logger.log(entry); return [...old, 1]; }";
    assert_eq!(Sandbox::new().with("s.ts", source).findings("check s.ts:f"), ["mutates-update f"]);
}

#[test]
fn a_state_that_is_one_channel_has_its_reducer_checked() {
    let sandbox = Sandbox::app(
        "
        def grow(a: list[str], b: list[str]):
            a.extend(b)
            return a
        builder = StateGraph(Annotated[list[str], grow])
        ",
    );
    assert_eq!(sandbox.findings("check"), ["mutates-state grow"]);
}

#[test]
fn a_generator_is_no_reducer_and_an_async_function_no_invariant() {
    let sandbox = Sandbox::app(
        "
        def lazy(a: list[int], b: list[int]): yield from [*a, *b]
        def joined(a: list[int], b: list[int]): return a + b
        async def is_short(state): return len(state) < 2
        ",
    );
    assert_eq!(sandbox.findings("check app.py:lazy"), ["returns-nothing lazy"]);
    sandbox.run("check app.py:joined").exits(0);
    sandbox.write("reducer-lab.toml", "[reducers.joined]\ninvariants = [\"app.py:is_short\"]\n");
    let run = sandbox.run("check app.py:joined");
    assert!([1, 3].contains(&run.code), "{}{}", run.stdout, run.stderr);
}

#[test]
fn a_slow_first_call_is_no_hang() {
    let sandbox = Sandbox::app(
        "
        import functools, time
        @functools.cache
        def table(): return time.sleep(2.5)
        def add(a: int, b: int): return table() or a + b
        ",
    );
    assert!(!sandbox.findings("check app.py:add --cases 50").contains(&"crashes add".into()));
}

#[test]
fn upserts_that_only_sometimes_find_their_item_are_told_from_a_log() {
    let sandbox = Sandbox::app(
        "
        class Task(TypedDict):
            id: int
            done: bool
        def reopens(tasks: list[Task], new: Task):
            return [it for it in tasks if it['id'] != new['id'] or (it['done'] and not new['done'])] + [new]
        def logs(tasks: list[Task], new: Task):
            return [it for it in tasks if it['id'] != new['id'] or it['done']] + [new]
        ",
    );
    assert_eq!(sandbox.findings("check app.py:reopens app.py:logs"), ["duplicate-key reopens"]);
}

#[test]
fn on_generated_reducers_every_witness_is_true_and_few_laws_are_missed() {
    let output = std::process::Command::new(&*PYTHON)
        .args(["-B", &format!("{REPOSITORY}/benches/oracle/compare.py"), env!("CARGO_BIN_EXE_reducer-lab"), "0", "12"])
        .output()
        .unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    let counts: serde_json::Value = serde_json::from_str(printed.lines().last().unwrap()).unwrap();
    let count = |name: &str| counts[name].as_u64().unwrap();
    assert!(count("false") == 0 && count("broken") >= 10 && count("found") + 1 >= count("broken"), "{printed}");
}
