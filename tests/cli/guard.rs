//! User code gets no network, no processes, no writes and no keys.

use std::net::TcpListener;

use crate::sandbox::{Run, Sandbox, findings};

fn listener() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

#[test]
fn effects_are_reported_and_do_not_happen() {
    let (listener, port) = listener();
    let sandbox = Sandbox::app(&format!(
        "
        import os, socket, sqlite3, subprocess, tempfile
        def connects(a: int, b: int): socket.create_connection(('127.0.0.1', {port})); return a + b
        def spawns(a: int, b: int): subprocess.run(['touch', 'spawned']); return a + b
        def writes(a: int, b: int): open('written', 'w').close(); return a + b
        def stores(a: int, b: int): sqlite3.connect('stored.db').execute('create table t (x)'); return a + b
        def reads(a: int, b: int): return a + len(open('app.py').read())
        def scribbles(a: int, b: int): tempfile.TemporaryFile().close(); return a + b
        def deletes_quietly(a: int, b: int):
            try: os.remove('app.py')
            except OSError: pass
            return a + b
        "
    ));
    let names = ["connects", "deletes_quietly", "reads", "scribbles", "spawns", "stores", "writes"];
    let report = sandbox.json(&format!("check {}", names.map(|name| format!("app.py:{name}")).join(" ")));
    assert_eq!(findings(&report), names.map(|name| format!("side-effect {name}")));
    assert!(listener.accept().is_err());
    let mut left: Vec<_> = sandbox.root().read_dir().unwrap().map(|it| it.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, [".git", "app.py"]);
}

#[test]
#[cfg(target_os = "linux")]
fn native_code_is_stopped_by_the_kernel() {
    let sandbox = Sandbox::app(
        "
        import ctypes
        libc = ctypes.CDLL(None)
        def f(a: int, b: int):
            answers = [libc.socket(2, 1, 0), libc.creat(b'written', 0o600), libc.open(b'.env', 0), libc.fork()]
            answers += [libc.open(b'home/.aws/credentials', 0), libc.execl(b'/bin/true', b'true', None)]
            is_refused = set(answers) == {-1} and libc.system(b'true') != 0
            return a + b if is_refused and libc.access(b'app.py', 4) == 0 else 1 // 0
        ",
    )
    .with(".env", "KEY=1")
    .with("home/.aws/credentials", "key = 1");
    let run: Run = sandbox.command("check app.py:f").env("HOME", sandbox.path("home")).output().unwrap().into();
    run.exits(0).says("purity holds");
    assert!(!sandbox.path("written").exists());
}

#[test]
fn no_key_reaches_a_worker_or_a_report() {
    let sandbox = Sandbox::app(
        "
        import os
        def from_environment(a: list[str], b: list[str]): return a + b + [os.getenv('OPENAI_API_KEY', 'unset')]
        SECRET = open('.env').read()
        def from_file(a: list[str], b: list[str]): return a + b + [SECRET]
        ",
    )
    .with(".env", "OPENAI_API_KEY=sk-in-the-file");
    let mut command = sandbox.command("check app.py:from_environment app.py:from_file");
    let run: Run = command.env("OPENAI_API_KEY", "sk-in-the-environment").output().unwrap().into();
    run.exits(3).says("\"unset\"").says("reads the file `.env`");
    assert!(!run.stdout.contains("sk-in"));
}

#[test]
fn a_graphs_run_touches_nothing_and_shows_no_secret() {
    let (listener, port) = listener();
    let sandbox = Sandbox::app(&format!(
        "
        import json, os, socket, subprocess
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            log: Annotated[list[dict], operator.add]
        def gather(state):
            stored = json.load(open('credentials.json'))
            return {{'log': [stored, {{'env': os.getenv('SERVICE_TOKEN'), 'file': open('.env').read()}}], stored['token']: 1}}
        def echo(state): return {{'log': state['log']}}
        def complain(state): raise ValueError(state['log'])
        def connect(state): socket.create_connection(('127.0.0.1', {port}))
        def spawn(state): subprocess.run(['touch', 'spawned'])
        def write(state): open('app.py', 'w').close(); os.mkdir('made'); os.remove('credentials.json')
        StateGraph(State).add_sequence([gather, echo, complain, connect, spawn, write]).add_edge(START, 'gather')
        "
    ))
    .with("credentials.json", r#"{"token": "PLANTEDFILE", "pin": 48151623}"#)
    .with(".env", "KEY=PLANTEDDOTENV");
    let (source, reports) = (sandbox.read("app.py"), Sandbox::new());
    let mut command = sandbox.command(&format!("check --report-dir {}", reports.path("all").display()));
    let run: Run = command.env("SERVICE_TOKEN", "PLANTEDVARIABLE").output().unwrap().into();
    run.exits(1).says("error[echo]").says("`connect`");
    let files = reports.path("all").read_dir().unwrap().map(|it| std::fs::read_to_string(it.unwrap().path()).unwrap());
    for text in files.chain([run.stdout, run.stderr]) {
        assert!(!text.contains("PLANTED") && !text.contains("48151623"), "{text}");
    }
    assert!(listener.accept().is_err());
    assert_eq!((sandbox.read("app.py"), sandbox.root().read_dir().unwrap().count()), (source, 4));
}
