//! `fuzz file.py:graph`, on real LangGraph.

use crate::cases::{case, twin};
use crate::sandbox::{Sandbox, findings};

/// `nodes` defines `a` and `b`, which share a step.
fn pair(nodes: &str) -> Sandbox {
    let graph = "
from langgraph.graph import START, StateGraph
class State(TypedDict):
    log: Annotated[list, operator.add]
    total: Annotated[int, operator.add]
builder = StateGraph(State)
builder.add_node(a).add_node(b).add_edge(START, 'a').add_edge(START, 'b')
graph = builder.compile()
graph.invoke(input())";
    Sandbox::app(&format!("{}{graph}", textwrap::dedent(nodes).trim()))
}

#[test]
fn each_case_gives_its_findings_and_its_twin_none() {
    for (name, expected) in [
        ("parallel_nodes_mutate_state", "finish-order-dependent parked, mutates-snapshot free_bays"),
        ("bare_item_to_list_reducer", "crashes moves"),
        ("node_returns_whole_state", "echo charges"),
        ("last_write_wins_hides_conflict", "order-dependent verdict"),
        ("send_fanout_without_reducer", "write-conflict thumbnails"),
    ] {
        let input = if name.starts_with("send") { r#"{"photos":["a","b"]}"# } else { "{}" };
        let command = format!("fuzz {name}.py:graph --input {input}");
        assert_eq!(case(name).findings(&command).join(", "), expected);
        twin(name).run(&format!("{command} --strict")).exits(0);
    }
    let delta = case("parallel_writes_to_delta_channel");
    delta.run("fuzz parallel_writes_to_delta_channel.py:graph --strict").exits(0).says("24 schedules");
}

#[test]
fn what_only_looks_like_a_fault_is_silent_when_watched() {
    let sandbox = Sandbox::copy_of("tests/fixtures/python/watched.py");
    let report = sandbox.json("fuzz watched.py:near_misses");
    assert_eq!((findings(&report), &report["fuzz"]["exhaustive"]), (vec![], &1.into()), "{report}");
    assert_eq!(report["not_analysed"][0]["reason"], "what the router after `inner` reads could not be seen");
    let sent = sandbox.findings("fuzz watched.py:picky watched.py:sends_a_value watched.py:sends_an_item");
    assert_eq!(sent, ["mutates-snapshot log", "mutates-snapshot log", "mutates-snapshot messages"]);
    let of_model = ["echo log", "mutates-snapshot cart", "router-misses-write cart", "unknown-key lgo"];
    assert_eq!(sandbox.findings("fuzz watched.py:faulty_dataclass"), of_model);
}

#[test]
fn an_order_that_only_adds_a_step_is_a_difference() {
    let nodes = "
        ran = []
        def a(state): ran.append('a')
        def b(state): ran.append('b')
        ";
    let sandbox = pair(nodes);
    let router = "builder.add_node('tail', lambda state: {})\n\
        builder.add_conditional_edges('b', lambda state: 'tail' if ran == ['b'] else [])\ngraph = ";
    sandbox.write("app.py", sandbox.read("app.py").replace("graph = ", router));
    assert_eq!(sandbox.findings("fuzz app.py:graph"), ["finish-order-dependent app.py:graph"]);
}

#[test]
fn the_two_tasks_that_collide_are_named() {
    let sandbox = Sandbox::app(
        "
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            found: Annotated[dict, operator.or_]
        graph = StateGraph(State)
        for n, key in enumerate(['x', 'same', 'same', 'y']):
            graph.add_node(f'n{n}', lambda state, n=n, key=key: {'found': {key: n}}).add_edge(START, f'n{n}')
        ",
    );
    assert_eq!(sandbox.json("fuzz app.py:graph")["findings"][0]["nodes"], serde_json::json!(["n1", "n2"]));
}

#[test]
fn a_divergence_replays_until_it_is_fixed() {
    let name = "in_place_reducer_with_routers";
    let report = case(name).run(&format!("fuzz {name}.py:graph --format json")).stdout;
    case(name).with("report.json", &report).run("replay report.json").exits(1).says("step 1 differs");
    twin(name).with("report.json", &report).run("replay report.json").exits(0);
}

#[test]
fn the_users_invariant_is_checked_after_each_step() {
    let name = "parallel_branches_interleave_messages";
    let command = format!(r#"fuzz {name}.py:graph --strict --input {{"messages":[]}}"#);
    case(name).run(&command).exits(0);
    let invariant = "def paired(state):\n    m = state['messages']\n    return all(a.tool_calls[0]['id'] == b.tool_call_id for a, b in zip(m, m[1:]) if b.type == 'tool' and a.type == 'ai')";
    let sandbox = case(name).with("rules.py", invariant).with("reducer-lab.toml", "invariants = ['rules.py:paired']");
    assert_eq!(sandbox.findings(&command), ["required-law paired"]);
    sandbox.write("rules.py", "def paired(state): return len(state['messages']) % 2 == 0");
    sandbox.run(&command).exits(0);
}

#[test]
fn ids_clocks_and_chance_are_not_blamed_on_order() {
    let noisy = "
        import random, time, uuid
        async def a(state): return {'log': [{'id': uuid.uuid4().hex, uuid.uuid4().hex: time.time()}]}
        def b(state): return {'total': random.choice([0, 1])}
        ";
    assert_eq!(findings(&pair(noisy).json("fuzz app.py:graph")), [""; 0]);
    let racing = "
        import itertools, uuid
        TICKETS = itertools.count()
        async def a(state): return {'log': [uuid.uuid4().hex, next(TICKETS)]}
        def b(state): return {'log': [next(TICKETS)]}
        ";
    assert_eq!(pair(racing).findings("fuzz app.py:graph"), ["finish-order-dependent log"]);
}

#[test]
fn a_node_that_calls_a_service_gets_a_stand_in() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let nodes = format!(
        "
        import urllib.request
        def a(state):
            try: urllib.request.urlopen('http://{}')
            except Exception: return {{}}
        def b(state): return {{}}
        ",
        listener.local_addr().unwrap()
    );
    pair(&nodes).run("fuzz app.py:graph").exits(0).says("2 of 2 nodes run").says("stand-ins for http");
    assert!(listener.accept().is_err());
}

#[test]
fn bad_targets_and_inputs_get_a_clear_message() {
    let sandbox = pair("def a(state): return {'total': 1}\ndef b(state): return {'log': [state['log'][0]]}");
    for (arguments, reason) in [
        ("app.py", "name the graph in app.py"),
        ("app.py:State", "is not a graph"),
        ("app.py:grph", "Did you mean `graph`?"),
        ("app.py:graph --input {log}", "--input is not JSON"),
        ("app.py:graph --input @missing.json", "cannot read"),
        ("app.py:graph --input [1]", "it must be a JSON object"),
        (r#"app.py:graph --input {"logs":[]}"#, "the graph takes no `logs`. Did you mean `log`?"),
        (r#"app.py:graph --input {"log":1}"#, "--input does not fit: TypeError"),
    ] {
        sandbox.run(&format!("fuzz {arguments}")).refuses(reason);
    }
    sandbox.run("fuzz app.py:graph --input {}").exits(3).says("`b` never ran to its end: app.py:6 raises IndexError");
    sandbox.write("app.py", sandbox.read("app.py").replace("graph = ", "builder.add_edge('a', 'a')\ngraph = "));
    sandbox.run(r#"fuzz app.py:graph --input {"log":[1]}"#).exits(3).says("does not end within 200 steps");
}

#[test]
fn the_hotel_agent_shows_all_three_modes() {
    let sandbox = Sandbox::copy_of("examples/hotel");
    assert_eq!(sandbox.findings("check"), ["duplicate-in-update dedup_ids", "order-dependent orders"]);
    assert_eq!(sandbox.findings("fuzz agent.py:graph --input @input.json"), ["order-dependent orders"]);
    sandbox.python("import runpy; runpy.run_path('agent.py', run_name='__main__')").exits(0);
    assert_eq!(sandbox.findings("fuzz agent.py:graph --checkpoints threads.sqlite"), ["order-dependent orders"]);
}

#[test]
fn an_invariant_on_a_misspelt_key_is_refused() {
    let sandbox = pair("def a(state): pass\ndef b(state): pass\ndef is_small(total): return total < 5");
    let sandbox = sandbox.with("reducer-lab.toml", "fields.totl.invariants = ['app.py:is_small']");
    sandbox.run("fuzz app.py:graph").refuses("Did you mean `total`?");
}
