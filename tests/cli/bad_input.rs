//! Mistakes in what the user typed, and input past a limit.

use crate::sandbox::Sandbox;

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
fn source_as_windows_saves_it_gives_the_same_result() {
    let source = "from typing import *\n# café\ndef f(a: list[int],\n\t\tb: list[int]):\n\ta += b\n\treturn a\nclass State(TypedDict):\n\tk: Annotated[list[int], f]";
    let sandbox = Sandbox::new();
    let latin_1 = format!("# coding: latin-1\n{source}").chars().map(|letter| letter as u8).collect();
    for bytes in [source.into(), format!("\u{feff}{}", source.replace('\n', "\r\n")).into_bytes(), latin_1] {
        sandbox.write("my app.py", bytes);
        assert_eq!(sandbox.findings("check"), ["mutates-state f"]);
    }
}

#[test]
fn a_file_past_a_limit_is_refused_and_one_below_it_is_read() {
    let python = |body: &str| format!("def f(a: list[int], b: list[int]): return a + b{body}");
    let script = |body: &str| format!("export const f = (a: number[], b: number[]) => a.concat(b){body};");
    for (file, past, below, reason) in [
        ("deep.py", python(&" + []".repeat(300_000)), python(&" + []".repeat(500)), "limit of 2000 levels"),
        ("deep.ts", script(&".slice()".repeat(100_000)), script(&".slice()".repeat(300)), "limit of 2000 levels"),
        ("large.py", python(&" ".repeat(8 << 20)), python(&" ".repeat(1 << 20)), "limit of 8 MiB"),
        ("large.ts", script(&" ".repeat(8 << 20)), script(&" ".repeat(1 << 20)), "limit of 8 MiB"),
    ] {
        let check = format!("check {file}:f --cases 20");
        Sandbox::new().with(file, &past).run(&check).refuses(reason);
        Sandbox::new().with(file, &below).run(&check).exits(0);
    }
    let configured = |text: &str| Sandbox::app(&python("")).with("reducer-lab.toml", text).run("check app.py:f");
    configured(&"#".repeat((1 << 20) + 1)).refuses("limit of 1 MiB");
    configured(&format!("exclude = {}", "[".repeat(100_000))).refuses("recursion");
}

#[test]
fn a_type_that_cannot_be_built_is_inconclusive_and_a_recursive_one_is_checked() {
    let chain =
        |depth: usize| (0..depth).map(|it| format!("class D{}(TypedDict): inner: D{it}\n", it + 1)).collect::<String>();
    let tripled: String = (0..30).map(|it| format!("T{} = tuple[T{it}, T{it}, T{it}]\n", it + 1)).collect();
    let definitions = format!(
        "D0 = T0 = int\n{}{tripled}Json = Union[int, list['Json'], dict[str, 'Json']]\n\
         class Tree(TypedDict): children: list['Tree']\nclass Endless(TypedDict): again: 'Endless'\n",
        chain(15)
    );
    for (item, code) in [("Json", 0), ("Tree", 0), ("D14", 0), ("D15", 3), ("Endless", 3), ("T30", 3)] {
        let sandbox = Sandbox::app(&format!("{definitions}def f(a: list[{item}], b: list[{item}]): return a + b"));
        sandbox.run("check app.py:f --cases 50").exits(code).says(if code == 0 {
            "holds"
        } else {
            "no item of an update"
        });
    }
    let nested = format!("type Deep = string{};", "[]".repeat(500));
    let typescript =
        Sandbox::new().with("s.ts", &format!("{nested} export const f = (a: Deep, b: Deep) => [...a, ...b];"));
    typescript.run("check s.ts:f --cases 50").exits(0).says("holds");
}

#[test]
fn a_text_that_source_keeps_doubling_is_not_followed() {
    let doubling = format!("name = 'a'\n{}", "name = name + name\n".repeat(64));
    let source = format!("from langgraph.graph import StateGraph\n{doubling}StateGraph(dict).add_node(name, print)");
    Sandbox::app(&source).run("check --run never").exits(3).says("only known at run time");
}
