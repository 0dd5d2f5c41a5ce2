//! Mistakes in what the user typed, and reducers that misbehave.

use std::time::{Duration, Instant};

use crate::sandbox::{Sandbox, findings, reducer, verdicts};

#[test]
fn each_mistake_gets_one_clear_message() {
    let sandbox = Sandbox::app("def merge(a, b): return a + b\ndef three(a, b, c=1): return a\nLIMIT = 3")
        .with("broken.py", "x = 1\ndef f(:")
        .with("notes.txt", "");
    for (arguments, reason) in [
        ("check merge_order", "Did you mean `merge_orders`?"),
        ("check builtin:apend", "Did you mean `append`?"),
        ("check missing.py:merge", "cannot read missing.py"),
        ("check missing/", "cannot read missing/"),
        ("check notes.txt", "not a source file"),
        ("check app.py:marge", "app.py has no `marge`. Did you mean `merge`?"),
        ("check app.py:three", "`three` has 3 positional parameters"),
        ("check app.py:LIMIT", "`LIMIT` is not a function"),
        ("check broken.py:f", "broken.py:2: syntax error"),
        ("check broken.py", "broken.py:2: syntax error"),
        ("check nowhere.state:merge", "there is no module `nowhere.state`"),
        ("check langgraph.graph.message:add_message", "Did you mean `add_messages`?"),
        ("check app.py:merge --python /no/such/python", "cannot start `/no/such/python`"),
        ("check app.py:merge --python true", "cannot start `true`"),
        ("check app.py", "found no state field with a reducer, and no graph"),
        ("replay app.py", "is not a reducer-lab report"),
    ] {
        sandbox.run(arguments).refuses(reason);
    }
    sandbox.run("check append --require comutativity").exits(2).says("Did you mean `commutativity`?");
}

#[test]
fn a_misbehaving_reducer_is_one_result_and_the_others_are_still_checked() {
    let sandbox = Sandbox::app(
        "
        import ctypes, os, sys, threading, time
        def spins(a: int, b: int):
            while b == 3:
                try: pass
                except Exception: pass
            return a + b
        def sleeps(a: int, b: int): return time.sleep(1000) if b < 0 else a + b
        def stuck_in_c(a: int, b: int): return sum(iter(int, 1)) if b == 0 and a == 0 else a + b
        def exits(a: int, b: int): return sys.exit(4) if b == 2 else a + b
        def dies(a: int, b: int): return os._exit(9) if b == 2 else a + b
        def segfaults(a: int, b: int): return ctypes.string_at(0) if b == 2 else a + b
        def closes(a: int, b: int): return os.closerange(0, 64) if b == 2 else a + b
        def recurses(a: int, b: int): return recurses(a, b) if b == 2 else a + b
        def hoards(a: int, b: int): return bytearray(1 << 36) if b == 2 else a + b
        def floods(a: int, b: int):
            os.write(1, b'{}\\n' * 1000)
            print('x' * 1000, file=sys.stderr)
            return a + b
        def threads(a: int, b: int):
            if b == 100 and a == 0: threading.Thread(target=time.sleep, args=(0.2,)).start()
            return a + b
        def cyclic(a: list, b: list[int]):
            both = a + b
            both.append(both)
            return both[:-1] if len(b) != 2 else both
        def deep(a: list, b: int):
            for _ in range(50): a = [a]
            return a
        ",
    );
    let crashing = ["closes", "dies", "exits", "hoards", "recurses", "segfaults", "sleeps", "spins", "stuck_in_c"];
    let targets: Vec<String> =
        crashing.iter().chain(&["floods", "threads", "cyclic", "deep"]).map(|it| format!("app.py:{it}")).collect();
    let report = sandbox.json(&format!("check {} --jobs 6", targets.join(" ")));
    assert_eq!(findings(&report), crashing.map(|name| format!("crashes {name}")));
    for (name, update, fate) in
        [("spins", 3, "hangs"), ("dies", 2, "exit code 9"), ("segfaults", 2, "signal 11"), ("hoards", 2, "memory")]
    {
        let finding = report["findings"].as_array().unwrap().iter().find(|it| it["subject"] == name).unwrap();
        assert_eq!(finding["witness"]["updates"][0], update, "{finding}");
        assert!(finding["message"].as_str().unwrap().contains(fate), "{finding}");
    }
    for name in ["floods", "threads"] {
        assert_eq!(verdicts(reducer(&report, name)), "hhhvv");
    }
}

/// The processes whose working folder is the project's.
#[cfg(target_os = "linux")]
fn workers(sandbox: &Sandbox) -> usize {
    let is_inside =
        |process: &std::fs::DirEntry| process.path().join("cwd").read_link().is_ok_and(|it| it == sandbox.root());
    std::fs::read_dir("/proc").unwrap().flatten().filter(is_inside).count()
}

#[test]
#[cfg(target_os = "linux")]
fn no_worker_outlives_an_interrupted_or_killed_run() {
    let eventually = |what: &str, condition: &dyn Fn() -> bool| {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !condition() {
            assert!(Instant::now() < deadline, "{what}");
            std::thread::sleep(Duration::from_millis(20));
        }
    };
    for signal in ["-INT", "-TERM", "-KILL"] {
        let sandbox = Sandbox::app("def f(a: int, b: int): return sum(iter(int, 1))").with("tmp/.keep", "");
        let mut run = sandbox.command("check app.py:f").env("TMPDIR", sandbox.path("tmp")).spawn().unwrap();
        eventually("no worker started", &|| workers(&sandbox) >= 3);
        std::thread::sleep(Duration::from_millis(500));
        assert!(
            std::process::Command::new("sh")
                .args(["-c", &format!("kill {signal} {}", run.id())])
                .status()
                .unwrap()
                .success()
        );
        let status = run.wait().unwrap();
        eventually("a worker is still running", &|| workers(&sandbox) == 0);
        if signal != "-KILL" {
            assert_eq!((status.code(), sandbox.path("tmp").read_dir().unwrap().count()), (Some(130), 1));
        }
    }
}

#[test]
fn source_as_windows_saves_it_gives_the_same_result() {
    let source = "from typing import *\n# café\ndef f(a: list[int],\n\t\tb: list[int]):\n\ta += b\n\treturn a\nclass State(TypedDict):\n\tk: Annotated[list[int], f]";
    let sandbox = Sandbox::new();
    let latin_1 = format!("# coding: latin-1\n{source}").chars().map(|letter| letter as u8).collect();
    for bytes in [source.into(), format!("\u{feff}{}", source.replace('\n', "\r\n")).into_bytes(), latin_1] {
        sandbox.write("my app.py", bytes);
        assert_eq!(sandbox.findings("check"), ["mutates-state f"]);
    }
}
