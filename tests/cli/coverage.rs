//! What is said of graphs that cannot be built or run, and the ways in.

use serde_json::json;

use crate::sandbox::{Sandbox, findings};

/// Only a run shows the fault, and nothing but the right argument makes the graph.
const LOCKED: &str = "
from langgraph.graph import START, StateGraph
class State(TypedDict):
    answer: str
def build(nodes):
    builder = StateGraph(State)
    for name, node in dict.items(nodes):
        builder.add_node(name, node).add_edge(START, name)
    return builder.compile()
";
const WAY_IN: &str =
    "import app\ndef make(): return getattr(app, 'build')(dict.fromkeys('ab', lambda state: eval('dict(answer=1)')))";

#[test]
fn a_graph_that_cannot_be_built_names_its_line_and_the_way_in() {
    let sandbox = Sandbox::app(LOCKED).with("fakes.py", WAY_IN);
    sandbox.run("check").exits(3).says("app.py:10 raises TypeError").says("`[graphs.NAME]`");
    sandbox.write("reducer-lab.toml", "min-coverage = 0");
    sandbox.run("check").exits(0);
    sandbox.write("reducer-lab.toml", "graphs.pair.target = 'fakes.py:make'");
    let report = sandbox.json("check");
    assert_eq!(findings(&report), ["write-conflict answer"]);
    let graphs = report["coverage"]["graphs"].as_array().unwrap();
    let listed: Vec<_> =
        graphs.iter().map(|it| json!([it["name"], it["line"], it["status"], it["nodes_run"]])).collect();
    assert_eq!(listed, [json!(["pair", 9, "run", 2])]);
}

#[test]
fn bad_settings_for_graphs_name_their_cause() {
    for (settings, reason) in [
        ("min-coverage = 50", "a share from 0 to 1"),
        ("run = 'sometimes'", "unknown variant `sometimes`"),
        ("graphs.pair.inputs = []", "missing field `target`"),
        ("graphs.pair.target = 'fakes.py:mkae'", "Did you mean `make`?"),
        ("graphs.pair = { target = 'fakes.py:make', inputs = [{ anser = 'a' }] }", "Did you mean `answer`?"),
    ] {
        Sandbox::app(LOCKED).with("fakes.py", WAY_IN).with("reducer-lab.toml", settings).run("check").refuses(reason);
    }
}

/// Its one node is known only to a run, and has a fault.
const HIDDEN: &str = "
from langgraph.graph import START, StateGraph
class State(TypedDict):
    answer: str
graph = StateGraph(State).add_node('a', lambda state: eval('dict(anser=1)')).add_edge(START, 'a').compile()
";

#[test]
fn no_node_runs_when_that_is_asked_for() {
    let sandbox = Sandbox::app(HIDDEN);
    sandbox.run("check --run never").exits(3).says("0 warnings").says("`run` is set to `never`");
    sandbox.write("reducer-lab.toml", "run = 'never'");
    sandbox.run("check").exits(3);
    assert_eq!(sandbox.findings("check --run auto"), ["unknown-key anser"]);
}

#[test]
#[cfg(target_os = "linux")]
fn no_node_runs_by_default_where_the_kernel_has_no_landlock() {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

    let sandbox = Sandbox::app(HIDDEN);
    let calls = [(libc::SYS_landlock_create_ruleset, Vec::new())].into();
    let absent = SeccompAction::Errno(libc::ENOSYS.cast_unsigned());
    let filter = SeccompFilter::new(calls, SeccompAction::Allow, absent, std::env::consts::ARCH.try_into().unwrap());
    let filter: BpfProgram = filter.unwrap().try_into().unwrap();
    // The filter holds for this one thread, and for what it starts.
    let runs = std::thread::spawn(move || {
        seccompiler::apply_filter(&filter).unwrap();
        sandbox.run("check").exits(3).says("does not enforce the guard").says("0 warnings");
        sandbox.run("fuzz app.py:graph").refuses("`--run always`");
        assert_eq!(sandbox.findings("check --run always"), ["unknown-key anser"]);
    });
    runs.join().unwrap();
}

#[test]
fn a_langgraph_that_is_too_old_is_refused_by_name() {
    let sandbox = Sandbox::app(HIDDEN)
        .with("old/langgraph-0.4.10.dist-info/METADATA", "Metadata-Version: 2.1\nName: langgraph\nVersion: 0.4.10\n");
    let run = |arguments| sandbox.command(arguments).env("PYTHONPATH", sandbox.path("old")).output().unwrap();
    let reason = "LangGraph 0.4.10 is installed, and running a graph needs 0.6 or later";
    crate::sandbox::Run::from(run("fuzz app.py:graph")).refuses(reason);
    crate::sandbox::Run::from(run("check")).exits(3).says(reason);
}

#[test]
fn files_are_read_from_beside_langgraph_json_and_unnamed_nodes_are_unchecked() {
    let graph = "
        import json
        from typing import TypedDict
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            answer: str
        graph = StateGraph(State).add_node('save', lambda state: {})
        for name in json.load(open('flow.json')):
            graph.add_node(name, lambda state: {'answer': 'x'})
            graph.add_edge(START, name)
        ";
    let sandbox = Sandbox::new().with("service/app.py", graph).with("service/flow.json", r#"["a", "b"]"#);
    sandbox.run("check").exits(3).says("FileNotFoundError");
    let sandbox = sandbox.with("service/langgraph.json", r#"{"graphs": {"main": "./app.py:graph"}}"#);
    assert_eq!(sandbox.findings("check"), ["write-conflict answer"]);
}

#[test]
fn each_entry_of_langgraph_json_is_listed_once() {
    let manifest = json!({"graphs": {
        "own": "./app.py:graph", "again": "app:same", "typo": "./app.py:grpah", "gone": "./gone.py:graph",
        "bought": "./app.py:bought",
    }});
    let bought = "same = graph\nbought = __import__('langgraph.graph').graph.__dict__['State' + 'Graph'](State)\n\
        bought.add_node('b', lambda state: {}).add_edge(START, 'b')";
    let sandbox = Sandbox::app(&format!("{HIDDEN}{bought}")).with("langgraph.json", &manifest.to_string());
    let report = sandbox.json("check");
    let graphs = report["coverage"]["graphs"].as_array().unwrap();
    let listed: Vec<_> = graphs.iter().map(|it| json!([it["file"], it["name"], it["status"]])).collect();
    let expected = [
        ["app.py", "grpah", "none"],
        ["app.py", "graph", "run"],
        ["app.py", "bought", "run"],
        ["gone.py", "graph", "none"],
    ];
    assert_eq!(json!(listed), json!(expected));
    assert!(graphs[0]["reason"].as_str().unwrap().contains("Did you mean `graph`?"));
}

#[test]
fn an_entry_of_langgraph_json_is_the_site_that_it_comes_from_and_no_other() {
    let source = "
        from langgraph.graph import START, MessagesState, StateGraph
        builder = StateGraph(MessagesState).add_node('a', lambda state: {}).add_edge(START, 'a')
        graph = builder.compile()
        bought = __import__('absent').graph
        ";
    let sandbox = Sandbox::app(source).with("front.py", "from app import graph");
    for (entry, code) in [("./front.py:graph", 0), ("./app.py:graph", 0), ("./app.py:bought", 3)] {
        sandbox.write("langgraph.json", json!({"graphs": {"main": entry}}).to_string());
        for run in ["never", "auto"] {
            let run = sandbox.run(&format!("check --run {run}"));
            assert_eq!(run.exits(code).stdout.contains("bought"), code == 3, "{}", run.stdout);
        }
    }
}

#[test]
fn a_node_is_not_read_if_a_tool_or_a_helper_of_it_is_not() {
    let source = |node: &str| {
        format!(
            "
            from langchain.tools import ToolRuntime
            from langgraph.graph import START, MessagesState, StateGraph
            from langgraph.prebuilt import ToolNode
            import shop
            def answers(query: str): return shop.find(query)
            def commands(runtime: ToolRuntime): return shop.order(runtime)
            def refuse(): raise ValueError
            class Till:
                def total(self): raise NotImplementedError
            def checks(state): return {{}} if state['messages'] else refuse()
            def adds_up(state): return {{}} if state['messages'] else Till().total()
            graph = StateGraph(MessagesState).add_node('a', {node}).add_edge(START, 'a').compile()
            "
        )
    };
    for (node, checked) in [
        ("ToolNode([answers])", 1),
        ("ToolNode([answers, shop.tool])", 0),
        ("ToolNode([commands])", 0),
        ("checks", 1),
        ("adds_up", 0),
    ] {
        let report = Sandbox::app(&source(node)).json("check --run never");
        assert_eq!(report["coverage"]["graphs"][0]["nodes_checked"], checked, "{node}");
    }
}

#[test]
fn a_list_that_keeps_doubling_ends_the_run() {
    let source = "
        import operator
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            log: Annotated[list[str], operator.add]
        builder = StateGraph(State).add_node('a', lambda state: {'log': state['log'] + ['a']})
        builder.add_edge(START, 'a').add_edge('a', 'a')
        ";
    Sandbox::app(source).run("check").says("error[echo]").says("`log` keeps doubling");
    assert!(!Sandbox::app(&source.replace("state['log'] + ", "")).run("check").stdout.contains("doubling"));
}

#[test]
fn a_manifest_or_a_graph_that_cannot_be_parsed_is_listed() {
    let sandbox = Sandbox::app(HIDDEN).with("langgraph.json", "{'graphs': {}}");
    sandbox.run("check").exits(0).says("langgraph.json:1: the graphs that it names were not looked for");
    sandbox.with("other.py", "graph = StateGraph(").run("check").exits(3).says("other.py:1");
}

#[test]
fn a_tool_that_never_runs_is_checked_if_it_was_fully_read() {
    let source = "
        import ast
        from langchain.agents import create_agent
        from langchain.tools import ToolRuntime
        def answers(query: str):
            'Parses.'
            return ast.literal_eval('(')
        def commands(runtime: ToolRuntime):
            'May give a Command.'
            return ast.literal_eval('(')
        agent = create_agent('openai:gpt-4o', [answers, commands])
        ";
    let report = Sandbox::app(source).json("check");
    let not_run = report["coverage"]["graphs"][0]["not_run"].as_array().unwrap();
    let listed: Vec<_> = not_run.iter().map(|it| json!([it["node"], it["is_read"]])).collect();
    assert_eq!(json!(listed), json!([["answers", true], ["commands", false]]));
}

#[test]
fn a_librarys_reducer_gets_a_full_check_when_something_is_asked_of_it() {
    let sandbox = Sandbox::app(
        "from langgraph.graph import add_messages\nclass State(TypedDict):\n    chat: Annotated[list, add_messages]",
    );
    let cases = |arguments| {
        let report = sandbox.json(arguments);
        report["reducers"][0]["laws"].as_object().unwrap().values().filter_map(|it| it["cases"].as_u64()).max().unwrap()
    };
    assert!(cases("check") < 1_000 && cases("check add_messages") > 1_000);
}

#[test]
fn a_conflict_that_every_run_meets_is_an_error_whatever_keys_the_input_has() {
    let source = "
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            tool_calls: int
            answer: str
        builder = StateGraph(State).add_edge(START, 'a').add_edge(START, 'b')
        for name in 'ab':
            builder.add_node(name, lambda state: eval('dict(answer=str(n))', {'n': state['tool_calls']}))
        ";
    Sandbox::app(source).run("check").exits(1).says("error[write-conflict]");
}

#[test]
fn a_step_that_could_not_be_reordered_is_listed() {
    let source = "
        from langgraph.graph import END, START, StateGraph
        class State(TypedDict):
            answer: str
        builder = StateGraph(State).add_node('a', lambda state: {}).add_node('b', lambda state: {})
        builder.add_edge(START, 'a').add_edge(START, 'b')
        names = [f'n{number}' for number in range(40)]
        for name in names:
            builder.add_node(name, lambda state: {})
        builder.add_conditional_edges('a', lambda state: [it for it in names if open('/dev/urandom', 'rb').read(1) < b'\\x80'], names)
        ";
    Sandbox::app(source).run("check").says("two runs in the same order take different routes");
    let steady = Sandbox::app(&source.replace("open('/dev/urandom', 'rb').read(1)", "b'a'")).run("check").stdout;
    assert!(!steady.contains("different routes"), "{steady}");
}

#[test]
fn a_node_that_only_reaches_its_error_handler_has_not_run() {
    let source = "
        from langgraph.graph import START, MessagesState, StateGraph
        def fetch(state): return eval('__import__(\"socket\").socket() and {}')
        StateGraph(MessagesState).add_node(fetch, error_handler=lambda state: {}).add_edge(START, 'fetch')
        ";
    Sandbox::app(source).run("check").says("`fetch` was not checked");
}

#[test]
fn an_error_handler_is_run_after_a_failure_of_its_node() {
    let source = "
        from langgraph.errors import NodeError
        from langgraph.graph import START, MessagesState, StateGraph
        def recover(state, error: NodeError): return {'messages': [str(error.error)]}
        StateGraph(MessagesState).add_node('pay', lambda state: {}, error_handler=recover).add_edge(START, 'pay')
        ";
    assert_eq!(Sandbox::app(source).json("check")["coverage"]["graphs"][0]["nodes_run"], 2);
}
