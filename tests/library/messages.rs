//! What the compiler and a failed test say to a user.

use std::process::Command;

use reducer_lab::{Law, Reducer};

/// What `rustc` says about a use of this very build of the library.
fn compiler_error(closure: &str) -> String {
    let test = std::env::current_exe().unwrap();
    let dependencies = test.parent().unwrap();
    let is_ours = |name: &str| name.starts_with("libreducer_lab-") && name.ends_with(".rlib");
    let builds = dependencies.read_dir().unwrap().flatten().filter(|it| is_ours(&it.file_name().to_string_lossy()));
    let library = builds.max_by_key(|it| it.metadata().unwrap().modified().unwrap()).unwrap().path();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("main.rs"),
        format!("fn main() {{ let _ = reducer_lab::Reducer::new(\"f\", {closure}); }}"),
    )
    .unwrap();
    let mut rustc = Command::new("rustc");
    rustc
        .arg(folder.path().join("main.rs"))
        .args(["--edition=2024", "--emit=metadata", "--out-dir"])
        .arg(folder.path());
    rustc.arg("-L").arg(dependencies).arg(format!("--extern=reducer_lab={}", library.display()));
    String::from_utf8(rustc.output().unwrap().stderr).unwrap()
}

#[test]
fn a_wrong_closure_gets_an_error_that_names_the_cause() {
    assert_eq!(compiler_error("|a: u8, b: u8| a.max(b)"), "");
    for (closure, cause) in [
        ("|a: std::sync::Arc<std::sync::Mutex<u8>>, _: u8| a", "PartialEq"),
        ("|a: u32, b: u32| u64::from(a + b)", "returns `u64`, but must return `u32`"),
        ("|a: &mut std::collections::BTreeSet<u8>, b: u8| a.insert(b)", "returns `bool`, but must return `()`"),
        ("async |a: u32, b: u32| a.max(b)", "returns `{async closure body"),
        ("|a: std::time::Instant, _: u8| a", "use `Reducer::without_serde`"),
    ] {
        let error = compiler_error(closure);
        assert!(error.contains(cause), "{closure}:\n{error}");
    }
}

const THIS_TEST: &str = "messages::proptests_variables_are_honoured_and_a_failure_says_how_to_run_it_again";

/// It runs itself again with the variables set, and that run fails on purpose.
#[test]
fn proptests_variables_are_honoured_and_a_failure_says_how_to_run_it_again() {
    if std::env::var_os("REDUCER_LAB_FAIL").is_some() {
        return Reducer::new("latest", |_: u64, new: u64| new).require([Law::Commutativity]).assert_holds();
    }
    let run = |cases| {
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.args(["--exact", THIS_TEST]).envs([
            ("REDUCER_LAB_FAIL", "1"),
            ("PROPTEST_RNG_SEED", "7"),
            ("PROPTEST_CASES", cases),
        ]);
        String::from_utf8(again.output().unwrap().stdout).unwrap()
    };
    let printed = run("9000");
    assert!(printed.contains("holds  9,") && printed.contains("(seed 7)"), "{printed}");
    assert!(printed.contains("PROPTEST_RNG_SEED=7 PROPTEST_CASES=9000 cargo test"), "{printed}");
    assert!(run("many").contains("PROPTEST_CASES is `many`"));
}
