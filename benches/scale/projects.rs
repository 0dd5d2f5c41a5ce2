//! The commands, on projects that are written for the purpose.

use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::Workload;
use crate::environment::PYTHON;

pub const ALL: &[Workload] = &[
    ("`check` of N Python reducers", 50, |n| timed(python(&reducers(n)), "check")),
    ("`check` of N TypeScript reducers", 50, |n| timed(project([("state.ts".into(), annotations(n))]), "check")),
    ("`check` of a reducer that caps its state at N items", 100, |n| timed(python(&capped(n)), "check app.py:f")),
    ("`check` of pydantic models four deep, with N fields each", 5, |n| timed(python(&models(n)), "check app.py:f")),
    ("`check` of a reducer that sleeps N µs", 100, |n| timed(python(&slow(n)), "check app.py:f")),
    ("`check` of a graph with N parallel nodes", 100, |n| timed(python(&parallel(n)), "check")),
    ("`list` of N files", 1_000, |n| timed(project((0..n).map(|it| (format!("m{it}.py"), reducers(1)))), "list")),
    ("`replay` of a report on N reducers", 10, |n| {
        let folder = python(&reducers(n));
        run(&folder, "check --report-dir .");
        timed(folder, "replay check.json")
    }),
    ("`fuzz --graphs N`", 1_000, |n| timed(python(""), &format!("fuzz --graphs {n}"))),
    ("`fuzz` of a live step with N `Send`s", 100, |n| timed(python(&sends(n)), "fuzz app.py:graph")),
    ("`fuzz --checkpoints` of N threads", 500, |n| {
        let folder = python(&(sends(2) + &recording(n)));
        assert!(Command::new(&*PYTHON).arg("app.py").current_dir(&folder).status().unwrap().success());
        timed(folder, "fuzz app.py:graph --checkpoints threads.sqlite")
    }),
];

fn project(files: impl IntoIterator<Item = (String, String)>) -> TempDir {
    let folder = tempfile::Builder::new().prefix("project").tempdir().unwrap();
    std::fs::create_dir(folder.path().join(".git")).unwrap();
    files.into_iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn python(source: &str) -> TempDir {
    project([("app.py".into(), source.into())])
}

fn run(folder: &TempDir, arguments: &str) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_reducer-lab"));
    command.args(arguments.split(' ')).arg("--python").arg(&*PYTHON).current_dir(folder).stdout(Stdio::null());
    assert!(command.status().unwrap().success(), "{arguments}");
}

fn timed(folder: TempDir, arguments: &str) -> Box<dyn FnOnce()> {
    let arguments = arguments.to_owned();
    Box::new(move || run(&folder, &arguments))
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

const IMPORTS: &str = "import operator, time\nfrom typing import Annotated, TypedDict\n";

fn reducers(count: usize) -> String {
    let kinds = [
        ("list[str]", "list(dict.fromkeys(a + b))"),
        ("dict[str, list[int]]", "{key: a.get(key, []) + b.get(key, []) for key in a | b}"),
        ("int", "max(a, b)"),
        ("set[str]", "a | b"),
        ("str", "b or a"),
    ];
    let field = |index: usize| {
        let (kind, body) = kinds[index % kinds.len()];
        format!("    k{index}: Annotated[{kind}, lambda a, b: {body}]")
    };
    format!("{IMPORTS}class State(TypedDict):\n{}", lines(count, field))
}

fn annotations(count: usize) -> String {
    let field = |it| {
        format!("k{it}: Annotation<string[]>({{ reducer: (a, b) => [...a, ...b].slice(-20), default: () => [] }}),")
    };
    format!("export const State = Annotation.Root({{\n{}}});", lines(count, field))
}

fn capped(items: usize) -> String {
    format!(
        "{IMPORTS}class Note(TypedDict):\n    id: str\n    text: str\n\
         def f(a: list[Note], b: list[Note]): return list({{it['id']: it for it in a + b}}.values())[-{items}:]"
    )
}

fn models(fields: usize) -> String {
    let fields = lines(fields, |it| format!("    f{it}: {}", ["str", "int", "list[str]", "dict[str, int]"][it % 4]));
    let model = |level| format!("class M{}(BaseModel):\n    id: str\n    inner: M{level}\n{fields}", level + 1);
    format!(
        "from pydantic import BaseModel\nM0 = str\n{}def f(a: list[M4], b: list[M4]): return list({{it.id: it for it in a + b}}.values())",
        lines(4, model)
    )
}

fn slow(microseconds: usize) -> String {
    format!("{IMPORTS}def f(a: list[int], b: list[int]): return time.sleep({microseconds} / 1e6) or a + b")
}

fn graph(wiring: &str) -> String {
    format!(
        "{IMPORTS}from langgraph.graph import START, StateGraph\nfrom langgraph.types import Send\n\
         class State(TypedDict):\n    found: Annotated[dict[str, int], operator.or_]\n\
         builder = StateGraph(State)\n{wiring}graph = builder.compile()\n"
    )
}

fn parallel(nodes: usize) -> String {
    graph(&lines(nodes, |it| {
        format!("builder.add_node('n{it}', lambda _: {{'found': {{'k{it}': 1}}}}).add_edge(START, 'n{it}')")
    }))
}

fn sends(count: usize) -> String {
    graph(&format!(
        "builder.add_node('work', lambda key: {{'found': {{key: 1}}}})\n\
         builder.add_conditional_edges(START, lambda _: [Send('work', str(it)) for it in range({count})])\n"
    ))
}

fn recording(threads: usize) -> String {
    format!(
        "if __name__ == '__main__':\n    from langgraph.checkpoint.sqlite import SqliteSaver\n\
         \x20   with SqliteSaver.from_conn_string('threads.sqlite') as saver:\n\
         \x20       saver.conn.execute('PRAGMA synchronous = OFF')\n        saved = builder.compile(checkpointer=saver)\n\
         \x20       for it in range({threads}): saved.invoke({{}}, {{'configurable': {{'thread_id': str(it)}}}})\n"
    )
}
