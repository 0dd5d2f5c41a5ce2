//! Reducers that misbehave, and runs that are disturbed from outside.

use crate::sandbox::{Sandbox, findings, reducer, verdicts};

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
    // `--cases` lifts the limit on a reducer's time, which a busy machine could reach.
    let report = sandbox.json(&format!("check {} --jobs 6 --cases 200", targets.join(" ")));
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

#[test]
fn the_same_holds_in_node() {
    let misdeeds = [
        ("aborts", "process.abort()"),
        ("closes", "for (const it of [0, 1, 2]) fs.closeSync(it)"),
        ("segfaults", "process.kill(process.pid, 'SIGSEGV')"),
        ("spins", "for (;;);"),
        ("floods", "fs.writeSync(1, '{}\\n'.repeat(10000))"),
        ("lingers", "setInterval(() => {}, 10)"),
    ];
    let functions = misdeeds.map(|(name, deed)| {
        format!("export function {name}(a: number, b: number) {{ if (b === 2) {{ {deed} }} return a + b; }}\n")
    });
    let sandbox = Sandbox::new().with("s.ts", &format!("import fs from 'node:fs';\n{}", functions.concat()));
    let report = sandbox
        .json(&format!("check {} --jobs 4 --cases 200", misdeeds.map(|(name, _)| format!("s.ts:{name}")).join(" ")));
    assert_eq!(findings(&report), ["aborts", "closes", "segfaults", "spins"].map(|name| format!("crashes {name}")));
    assert!(["floods", "lingers"].iter().all(|name| verdicts(reducer(&report, name)).starts_with('h')));
}

#[cfg(target_os = "linux")]
mod signals {
    use std::process::{Child, Stdio};
    use std::thread::sleep;
    use std::time::{Duration, Instant};

    use nix::sys::signal::{Signal, kill};
    use nix::unistd::Pid;

    use super::*;
    use crate::sandbox::Run;

    fn start(sandbox: &Sandbox, arguments: &str) -> (Child, Pid) {
        sandbox.write("tmp/.keep", "");
        let child =
            sandbox.command(arguments).env("TMPDIR", sandbox.path("tmp")).stdout(Stdio::piped()).spawn().unwrap();
        let pid = Pid::from_raw(child.id().cast_signed());
        (child, pid)
    }

    /// The processes other than `parent` whose working folder is the project's.
    fn workers(sandbox: &Sandbox, parent: Pid) -> Vec<Pid> {
        let processes = std::fs::read_dir("/proc").unwrap().flatten();
        let inside = processes.filter(|it| it.path().join("cwd").read_link().is_ok_and(|it| it == sandbox.root()));
        inside
            .filter_map(|it| it.file_name().to_str()?.parse().ok())
            .map(Pid::from_raw)
            .filter(|it| *it != parent)
            .collect()
    }

    #[track_caller]
    fn eventually(condition: impl Fn() -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !condition() {
            assert!(Instant::now() < deadline);
            sleep(Duration::from_millis(10));
        }
    }

    fn names_in(sandbox: &Sandbox, folder: &str) -> Vec<String> {
        let entries = sandbox.path(folder).read_dir().into_iter().flatten();
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect()
    }

    #[test]
    fn no_worker_outlives_an_interrupted_or_killed_run() {
        for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL] {
            let sandbox = Sandbox::app("def f(a: int, b: int): return sum(iter(int, 1))");
            let (mut child, pid) = start(&sandbox, "check app.py:f");
            eventually(|| workers(&sandbox, pid).len() == 2);
            sleep(Duration::from_millis(500));
            kill(pid, signal).unwrap();
            let status = child.wait().unwrap();
            eventually(|| workers(&sandbox, pid).is_empty());
            if signal != Signal::SIGKILL {
                assert_eq!((status.code(), names_in(&sandbox, "tmp")), (Some(130), vec![".keep".into()]));
            }
        }
    }

    /// Says whether the run had got as far as its report.
    fn interrupt_after(sandbox: &Sandbox, wait: impl FnOnce()) -> bool {
        let _ = std::fs::remove_dir_all(sandbox.path("out"));
        let (child, pid) = start(sandbox, "check app.py:f --report-dir out");
        wait();
        kill(pid, Signal::SIGINT).unwrap();
        let run = Run::from(child.wait_with_output().unwrap());
        eventually(|| workers(sandbox, pid).is_empty());
        assert!(run.stdout.is_empty() || run.stdout.contains("0 errors, 0 warnings (seed 0)"), "{}", run.stdout);
        assert_eq!(names_in(sandbox, "tmp"), [".keep"]);
        let files = names_in(sandbox, "out");
        assert!([0, 5].contains(&files.len()), "{files:?}");
        !files.is_empty()
    }

    #[test]
    fn ctrl_c_at_any_moment_leaves_a_whole_report_or_none() {
        let sandbox = Sandbox::app("def f(a: int, b: int): return a + b");
        assert!(!interrupt_after(&sandbox, || eventually(|| names_in(&sandbox, "tmp").len() > 1)));
        for delay in [0, 20, 40, 80, 160] {
            interrupt_after(&sandbox, || sleep(Duration::from_millis(delay)));
        }
        // The first file that appears is the moment at which a report could be left half written.
        let deadline = Instant::now() + Duration::from_secs(60);
        assert!(interrupt_after(
            &sandbox,
            || while names_in(&sandbox, "out").is_empty() && Instant::now() < deadline {}
        ));
    }

    #[test]
    fn a_worker_that_is_killed_from_outside_is_not_blamed_on_its_reducer() {
        // The name of the process shows when loading is over and the calls have begun.
        let sandbox = Sandbox::app(
            "
            import ctypes, time
            def slow(a: list[int], b: list[int]):
                ctypes.CDLL(None).prctl(15, b'reducing')
                time.sleep(0.0001)
                return a + b
            ",
        );
        let (child, pid) = start(&sandbox, "check app.py:slow --cases 1000 --format json");
        let is_reducing = |it: &Pid| std::fs::read(format!("/proc/{it}/comm")).is_ok_and(|name| name == b"reducing\n");
        for _ in 0..2 {
            eventually(|| workers(&sandbox, pid).iter().any(is_reducing));
            sleep(Duration::from_millis(100));
            workers(&sandbox, pid).into_iter().filter(is_reducing).for_each(|it| kill(it, Signal::SIGKILL).unwrap());
            sleep(Duration::from_millis(300));
        }
        let run = Run::from(child.wait_with_output().unwrap());
        let report = serde_json::from_str(&run.exits(0).stdout).unwrap();
        assert_eq!(verdicts(reducer(&report, "slow")), "hhvvv");
    }
}
