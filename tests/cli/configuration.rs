//! `reducer-lab.toml` and `[tool.reducer-lab]`.

use crate::sandbox::{Sandbox, findings};

fn project(config: &str) -> Sandbox {
    let source = "
        import hashlib
        def merge(a: dict[str, int], b: dict[str, int]): return {**a, **b}
        def signed(a: list, b):
            if hashlib.md5(str(b).encode()).hexdigest() == hashlib.md5(b'tok' + b'en-42').hexdigest():
                a.append(b)
                return a
            return a + [b]
        def is_small(total): return total < 50
        class State(TypedDict):
            prices: Annotated[dict[str, int], merge]
            total: Annotated[int, operator.add]
            tokens: Annotated[list, signed]
        ";
    let legacy =
        "import operator, typing\nclass OldState(typing.TypedDict):\n    log: typing.Annotated[list, operator.iadd]";
    Sandbox::app(source)
        .with("legacy/old.py", legacy)
        .with("reducer-lab.toml", &format!("exclude = ['legacy/']\n{config}"))
}

#[test]
fn exclusions_hold_unless_the_folder_is_named() {
    project("").run("check --strict").exits(0);
    assert_eq!(project("").findings("check legacy"), ["mutates-state operator.iadd"]);
}

#[test]
fn exclusions_are_read_as_git_reads_them() {
    let sandbox = project("");
    for folder in ["old_bench", "app/build"] {
        sandbox.write(&format!("{folder}/state.py"), sandbox.read("legacy/old.py"));
    }
    sandbox.write("reducer-lab.toml", "exclude = ['./legacy', 'old*.py', '/build', 'app.py']");
    assert_eq!(sandbox.findings("check"), ["mutates-state operator.iadd"; 2]);
}

#[test]
fn two_invariants_may_share_a_name() {
    let sandbox = project("fields.total.invariants = ['other.py:is_small', 'app.py:is_small']");
    let sandbox = sandbox.with("other.py", "def is_small(total): return True");
    sandbox.run("check total").exits(1).says("breaks the invariant `app.py:is_small`");
}

#[test]
fn laws_invariants_and_samples_apply_by_reducer_or_field() {
    let sandbox = project(
        "
        [reducers.merge]
        require = ['commutativity']
        [fields.'State.total']
        invariants = ['app.py:is_small']
        [fields.tokens]
        samples = ['token-42']
        ",
    );
    let report = sandbox.json("check");
    assert_eq!(findings(&report), ["mutates-state signed", "required-law merge", "required-law operator.add"]);
    sandbox.reproduce(report["findings"].as_array().unwrap());
}

#[test]
fn an_allowed_finding_is_shown_with_its_reason_and_does_not_fail() {
    let allow = "[[allow]]\nrule = 'required-law'\nsubject = 'merge'\nreason = 'one writer per key'";
    project(allow)
        .run("check merge --require commutativity")
        .exits(0)
        .says("allowed[required-law] merge: one writer per key");
    project(allow).run("check total --require idempotence").exits(1);
}

#[test]
fn pyproject_serves_too_also_as_windows_saves_it() {
    let sandbox = project("");
    std::fs::remove_file(sandbox.path("reducer-lab.toml")).unwrap();
    sandbox.write("pyproject.toml", "\u{feff}[project]\r\nname = 'x'\r\n[tool.reducer-lab]\r\nexclude = ['old.py']\r\nrequire = ['idempotence']\r\n");
    assert_eq!(sandbox.findings("check"), ["required-law operator.add", "required-law signed"]);
}

#[test]
fn a_mistake_is_an_error_with_a_suggestion() {
    for (config, reason) in [
        ("requires = []", "reducer-lab.toml:2: unknown field `requires`"),
        ("[reducers.merge]\nsample = []", "Did you mean `samples`?"),
        ("require = ['comutativity']", "Did you mean `commutativity`?"),
        ("[reducers.marge]", "there is no reducer named `marge`. Did you mean `merge`?"),
        ("[fields.'State.price']", "Did you mean `State.prices`?"),
        ("[fields.total]\ninvariants = ['app.py:is_smal']", "Did you mean `is_small`?"),
        ("[fields.total]\ninvariants = ['gone.py:check']", "cannot read the invariant's file gone.py"),
        ("[[allow]]\nrule = 'crashes'\nsubject = 'merge'", "missing field `reason`"),
        ("[[allow]]\nrule = 'crashes'\nsubject = 'signd'\nreason = 'x'", "Did you mean `signed`?"),
        ("require = [", "reducer-lab.toml:2:"),
    ] {
        project(config).run("check").refuses(reason);
    }
}
