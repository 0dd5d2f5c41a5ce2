//! A report's witnesses, run again.

use crate::sandbox::Sandbox;

#[test]
fn a_witness_that_cannot_run_is_not_called_fixed() {
    let sandbox = Sandbox::app("def f(a: list[int], b: list[int]): a += b; return a");
    sandbox.write("report.json", sandbox.run("check app.py:f --format json").stdout);
    for source in [
        "def g(a, b): return a + b",
        "import gone\ndef f(a, b): return gone.f(a, b)",
        "def f(a, b): return a - b",
        "def f(a, b): raise NotImplementedError",
    ] {
        sandbox.write("app.py", source);
        sandbox.run("replay report.json").exits(3).says("not runnable f mutates-state");
    }
}

#[test]
fn a_built_ins_traits_replay_and_a_later_format_is_refused() {
    let sandbox = Sandbox::new();
    let report = sandbox.run("check merge_orders --format json").stdout;
    sandbox.write("report.json", &report);
    sandbox.run("replay report.json").exits(0).says("unchanged merge_orders commutativity");
    sandbox.write("report.json", report.replace("\"version\": 1", "\"version\": 2"));
    sandbox.run("replay report.json").refuses("has format version 2");
}

#[test]
fn a_fault_of_two_nodes_fails_until_both_are_mended() {
    let sandbox = Sandbox::app(
        "
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            seen: list[str]
        def first(state): state['seen'].append('first')
        def second(state): state['seen'].append('second')
        StateGraph(State).add_node(first).add_node(second).add_edge(START, 'first').add_edge('first', 'second').compile()
        ",
    );
    sandbox.write("report.json", sandbox.run("check --format json").stdout);
    sandbox.write("app.py", sandbox.read("app.py").replace("state['seen'].append('first')", "return {}"));
    sandbox.run("replay report.json").says("still fails seen mutates-snapshot: node `second`");
    sandbox.write("app.py", sandbox.read("app.py").replace("state['seen'].append('second')", "return {}"));
    sandbox.run("replay report.json").says("1 of 1 witnesses fixed");
}

#[test]
fn a_renamed_or_unreadable_node_is_no_fix() {
    let source = "
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            answer: str
        def one(state): return {'answer': 'one'}
        def two(state): return {'answer': 'two'}
        StateGraph(State).add_node('a', one).add_node('b', two).add_edge(START, 'a').add_edge(START, 'b')
        ";
    let report = Sandbox::app(source).run("check --format json").stdout;
    let replay =
        |from, to| Sandbox::app(&source.replace(from, to)).with("report.json", &report).run("replay report.json");
    replay("'a'", "'alpha'").exits(1).says("still fails answer write-conflict: `alpha` and `b`");
    replay("{'answer': 'two'}", "ask()").exits(3).says("not runnable answer write-conflict");
    replay("{'answer': 'two'}", "{}").exits(0).says("fixed answer write-conflict");
}

#[test]
fn a_fault_that_may_have_moved_into_unread_code_is_not_fixed() {
    let source = "
        import bisect, copy
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            log: Annotated[list[str], operator.add]
            seen: list[str]
        def note(state): state['seen'].append('x'); return {'log': state['log']}
        builder = StateGraph(State).add_sequence([('first', lambda state: {'log': ['a']}), note])
        builder.add_edge(START, 'first')
        ";
    let report = Sandbox::app(source).run("check --run never --format json").stdout;
    let replay = |options, change, write| {
        let source = source.replace("state['seen'].append('x')", change).replace("state['log']", write);
        Sandbox::app(&source).with("report.json", &report).run(&format!("replay report.json {options}"))
    };
    let hidden = "bisect.insort(state['seen'], 'x')";
    replay("--run never", hidden, "copy.deepcopy(state['log'])").exits(3).says("0 of 5 witnesses fixed");
    replay("", hidden, "copy.deepcopy(state['log'])").exits(1).says("still fails seen mutates-snapshot");
    replay("--run never", "print(state['seen'])", "[ask(state['log'])]").exits(0).says("2 of 5 witnesses fixed");
}

#[test]
fn a_race_that_the_run_no_longer_reaches_is_not_fixed() {
    let source = "
        from langgraph.graph import START, StateGraph
        from langgraph.types import interrupt
        class State(TypedDict):
            log: Annotated[list[int], operator.add]
        seen = []
        def race(state): seen.append(1); return {'log': [len(seen)]}
        def first(state): pass
        graph = StateGraph(State).add_node(first).add_node('a', race).add_node('b', race)
        graph.add_edge(START, 'first').add_edge('first', 'a').add_edge('first', 'b')
        ";
    let report = Sandbox::app(source).run("fuzz app.py:graph --format json").stdout;
    let replay =
        |from, to| Sandbox::app(&source.replace(from, to)).with("report.json", &report).run("replay report.json");
    replay("pass", "1 / 0").exits(1).says("still fails log finish-order-dependent");
    replay("pass", "interrupt('?')").exits(1).says("still fails log finish-order-dependent");
    replay("pass", "return {'log': 1}").exits(3).says("not runnable log finish-order-dependent");
    replay("'a'", "'alpha'").exits(1).says("still fails log finish-order-dependent");
    replay("[len(seen)]", "[len(seen) + __import__('time').time_ns()]").exits(1).says("still fails log");
    let noisy = "[len(seen) + hash(open('/dev/urandom', 'rb').read(8))]";
    replay("[len(seen)]", noisy).exits(3).says("varies whatever the order");
}
