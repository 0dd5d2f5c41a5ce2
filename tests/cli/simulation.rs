//! Graphs and agents that are built and run on stand-ins.

use serde_json::{Value, json};

use crate::environment::OLDEST_PYTHON;
use crate::sandbox::{Sandbox, findings};

/// Each file of `fixtures/python/graphs` that has a fault. The others must be silent.
const FAULTY: [(&str, &str); 30] = [
    ("agent_object_copies_append_list", "echo steps"),
    ("append_reducer_ignores_removal", "bad-write transcript"),
    ("counter_bumped_on_copy_only", "stuck-loop revision"),
    ("dict_state", "write-conflict __root__"),
    ("echo_through_untyped_reducer", "echo planner_log"),
    ("empty_update_does_not_clear", "stuck-loop leaks"),
    ("error_handler_echoes", "echo log, unknown-key lgo"),
    ("error_handler_write", "order-dependent picks"),
    ("factory_node_counter_undeclared", "unknown-key style_lookups"),
    ("goto_beside_an_edge", "stray-edge work"),
    ("lambda_in_output_schema", "reducer-not-installed log"),
    ("last_write_channels", "order-dependent free, order-dependent pick"),
    ("local_schema", "write-conflict draft"),
    ("looping_branches_join_early", "join-runs-twice Meet"),
    ("message_graph", "mutates-snapshot __root__"),
    ("middleware_hooks", "echo audit, unknown-key turn_cuont"),
    ("middleware_reducer_dropped", "reducer-not-installed messages, reducer-not-installed notes"),
    ("node_hint_hides_keys", "unknown-read headlines"),
    ("one_dynamic_node", "unknown-key totl"),
    ("pydantic_nested_mutation", "mutates-snapshot cart"),
    ("reducer_in_second_schema", "reducer-not-installed log"),
    ("subagents_return_middleware_key", "write-conflict catalog_version"),
    ("tool_command_conflict", "write-conflict basket"),
    ("tool_returns_command", "unknown-key ctiy, write-conflict city"),
    ("tools_write_old_and_own", "order-dependent diary"),
    ("tuples_in_contest", "breaks-after-checkpoint newest, crashes pick, order-dependent pick"),
    ("two_overwrites", "write-conflict log"),
    ("unknown_key_per_line", "unknown-key verdict"),
    ("update_through_state_method", "unknown-key thougt"),
    ("values_are_anagrams", "order-dependent room"),
];

fn in_file<'a>(items: &'a Value, file: &str) -> Vec<&'a Value> {
    items.as_array().unwrap().iter().filter(|it| it["file"] == file).collect()
}

fn found_in(report: &Value, file: &str) -> String {
    findings(&json!({ "findings": in_file(&report["findings"], file) })).join(", ")
}

#[test]
fn each_graph_is_listed_and_gives_its_findings() {
    let sandbox = Sandbox::copy_of("tests/fixtures/python/graphs");
    let report = sandbox.json("check");
    let files = sandbox.root().read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    for file in files.filter(|it| it != ".git") {
        let expected = FAULTY.iter().find(|(name, _)| format!("{name}.py") == file).map_or("", |it| it.1);
        assert_eq!(found_in(&report, &file), expected, "{file}");
        let graphs = in_file(&report["coverage"]["graphs"], &file);
        let status = if file == "reducer_in_second_schema.py" { "read" } else { "run" };
        assert!(!graphs.is_empty() && graphs.iter().all(|it| it["status"] == status), "{file}: {graphs:?}");
    }
}

#[test]
fn the_oldest_langgraph_runs_graphs_and_shows_its_own_channels() {
    let agent = "
        from typing import Annotated
        from langchain_core.messages import ToolMessage
        from langchain_core.tools import InjectedToolCallId
        from langchain_openai import ChatOpenAI
        from langgraph.prebuilt.chat_agent_executor import AgentState, create_react_agent
        from langgraph.types import Command
        class State(AgentState):
            city: str
        def pick(name: str, call: Annotated[str, InjectedToolCallId]):
            'Picks a city.'
            return Command(update={'city': name, 'messages': [ToolMessage('ok', tool_call_id=call)]})
        agent = create_react_agent(ChatOpenAI(), [pick], state_schema=State)
        ";
    let sandbox = Sandbox::copy_of("tests/fixtures/python/graphs").with("agent.py", agent);
    let files = ["local_schema.py", "notrequired_inside.py", "parent_command.py", "agent.py"];
    let report = sandbox.json(&format!("check {} --python {}", files.join(" "), OLDEST_PYTHON.display()));
    assert_eq!(
        files.map(|file| found_in(&report, file)),
        ["write-conflict draft", "first-write-skips-reducer ids", "", "write-conflict city"]
    );
}

fn hotel_with_a_real_model() -> Sandbox {
    let sandbox = Sandbox::copy_of("examples/hotel");
    let model = "__import__('langchain.chat_models').chat_models.init_chat_model('openai:gpt-5')";
    let source = sandbox.read("agent.py");
    assert!(source.contains("create_agent(FakeModel()"));
    sandbox.write("agent.py", source.replace("create_agent(FakeModel()", &format!("create_agent({model}")));
    sandbox
}

#[test]
fn drawn_replies_find_the_lost_order_and_replay_until_it_is_fixed() {
    let sandbox = hotel_with_a_real_model();
    let [one, many] = [1, 4].map(|jobs| sandbox.run(&format!("check --format json --jobs {jobs}")).stdout);
    assert_eq!(one, many);
    let report: Value = serde_json::from_str(&one).unwrap();
    let lost = report["findings"].as_array().unwrap().iter().find(|it| it["rule"] == "order-dependent").unwrap();
    assert_eq!((&lost["subject"], &lost["evidence"]), (&json!("orders"), &json!("run")));
    assert_eq!(lost["run"]["turns"].as_array().unwrap().len(), 1);
    assert!(lost["run"]["answers"][0]["value"].to_string().matches("search_hotels").count() >= 2, "{lost}");

    sandbox.write("report.json", one);
    sandbox.run("replay report.json").says("still fails orders order-dependent");
    let one_at_a_time = "create_agent(__import__('langchain.chat_models').chat_models.init_chat_model('openai:gpt-5', \
        model_kwargs={'parallel_tool_calls': False})";
    let source = sandbox.read("agent.py");
    let (start, end) = (source.rfind("create_agent(").unwrap(), source.rfind(", [search_hotels]").unwrap());
    sandbox.write("agent.py", format!("{}{one_at_a_time}{}", &source[..start], &source[end..]));
    sandbox.run("replay report.json").says("fixed orders order-dependent");
}

#[test]
fn races_are_found_wherever_tasks_meet() {
    let sandbox = Sandbox::copy_of("tests/fixtures/python/races.py");
    let names = ["stamped", "fresh_keys", "retried", "nested", "tool_node", "lost_update"];
    let report = sandbox.json(&format!("fuzz {}", names.map(|name| format!("races.py:{name}")).join(" ")));
    for name in names {
        let is_its_race = |it: &Value| {
            it["rule"] == "finish-order-dependent" && it["target"].as_str().unwrap().contains(&format!(":{name}"))
        };
        assert!(report["findings"].as_array().unwrap().iter().any(is_its_race), "{name}");
    }
}

#[test]
fn fakes_settings_databases_and_queues_raise_no_alarm() {
    let sandbox = Sandbox::copy_of("tests/fixtures/python/races.py");
    sandbox.python("import sqlite3; sqlite3.connect('data.db').execute(\"create table t as select 'v'\")").exits(0);
    let names = ["fake_model", "needs_config", "needs_context", "reads_sqlite", "waits"];
    sandbox.run(&format!("fuzz --strict {}", names.map(|name| format!("races.py:{name}")).join(" "))).exits(0);
}

#[test]
fn the_code_runs_as_it_is_written() {
    let source = "
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            answer: str
        BOTH = False
        builder = StateGraph(State)
        builder.add_node('get_balance', lambda state: {'answer': 'b'}).add_edge(START, 'get_balance')
        builder.add_node('get_statement', lambda state: {'answer': 's'})
        if BOTH:
            builder.add_edge(START, 'get_statement')
        graph = builder.compile()
        builder.add_edge(START, 'get_statement')
        ";
    Sandbox::app(source).run("fuzz app.py:graph --strict").says("0 errors, 0 warnings");
    assert_eq!(Sandbox::app(&source.replace("False", "True")).findings("fuzz app.py:graph"), ["write-conflict answer"]);
}

#[test]
fn replies_are_steered_past_absent_packages_services_and_people() {
    let source = "
        import httpx, os
        from absent_search import Client
        from langchain_openai import ChatOpenAI
        from langgraph.graph import END, START, StateGraph
        from langgraph.types import interrupt
        from pydantic import BaseModel
        class Plan(BaseModel):
            route: Literal['chat', 'search', 'stop']
        class State(TypedDict):
            route: str
            notes: Annotated[list[str], operator.add]
        model, client = ChatOpenAI(model='m'), Client(os.environ['SEARCH_KEY'])
        def plan(state): return {'route': model.with_structured_output(Plan).invoke('?').route}
        def search(state):
            client.find(httpx.get('https://service.invalid').json()['query'])
            return {'route': model.invoke('?').content.strip()}
        def approve(state):
            # No reading can tell what this writes.
            return eval('dict(ntoes=[])') if interrupt('?') == 'ship it' else {}
        builder = StateGraph(State).add_node(plan).add_node(search).add_node(approve).add_edge(START, 'plan')
        builder.add_conditional_edges('plan', lambda state: 'search' if state['route'] == 'search' else END)
        builder.add_conditional_edges('search', lambda state: 'approve' if state['route'] == 'ESCALATE' else END)
        ";
    let report = Sandbox::app(source).json("fuzz app.py:builder");
    assert_eq!(findings(&report), ["unknown-key ntoes"]);
    let graph = &report["coverage"]["graphs"][0];
    assert_eq!(graph["nodes_run"], 3);
    for stand_in in ["absent_search", "http"] {
        assert!(graph["stand_ins"].as_array().unwrap().contains(&stand_in.into()), "{graph}");
    }
}

#[test]
fn an_invented_write_makes_no_error() {
    let source = "
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            answer: str
        def fetch(state):
            __import__('socket').socket()
            return {'answer': 'fetched'}
        builder = StateGraph(State).add_node(fetch).add_edge(START, 'fetch')
        for name in 'ab':
            builder.add_node(name, lambda state: eval('dict(answer=1)')).add_edge('fetch', name)
        ";
    let severity = |source: &str| Sandbox::app(source).json("check")["findings"][0]["severity"].clone();
    assert_eq!(severity(source), "warning");
    assert_eq!(severity(&source.replace("__import__('socket').socket()", "pass")), "error");
}

#[test]
fn a_context_and_a_config_can_be_typed_or_configured() {
    let source = "
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            code: str
        def node(state, config, runtime):
            given = (state['code'], runtime.context['tenant'], config['configurable']['owner'])
            return {''.join(given): 1} if sum(map(len, given)) == 3 and len(set(given)) == 3 else {}
        graph = StateGraph(State).add_node(node).add_edge(START, 'node').compile()
        ";
    let sandbox = Sandbox::app(source);
    let typed = r#"--input {"code":"x"} --context {"tenant":"y"} --config {"owner":"z"}"#;
    assert_eq!(sandbox.findings(&format!("fuzz app.py:graph {typed}")), ["unknown-key xyz"]);
    sandbox.run("fuzz app.py:graph --config [1]").refuses("--config must be a JSON object");
    let settings = "[graphs.main]\ntarget = 'app.py:graph'\ninputs = [{ code = 'u' }]\n\
        context = { tenant = 'v' }\nconfig = { owner = 'w' }";
    assert_eq!(sandbox.with("reducer-lab.toml", settings).findings("check"), ["unknown-key uvw"]);
}

#[test]
fn a_service_gives_each_task_an_id_of_its_own() {
    let source = "
        import httpx
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            users: Annotated[dict, operator.or_]
        def fetch(state):
            user = httpx.get('https://service.invalid').json()
            return {'users': {user['id']: user['name']}}
        StateGraph(State).add_node('a', fetch).add_node('b', fetch).add_edge(START, 'a').add_edge(START, 'b')
        ";
    assert_eq!(Sandbox::app(source).findings("check"), [""; 0]);
    assert_eq!(Sandbox::app(&source.replace("user['id']", "'latest'")).findings("check"), ["order-dependent users"]);
}

#[test]
fn code_that_parses_a_reply_gets_numbers_and_json() {
    let source = "
        import json
        from langchain_openai import ChatOpenAI
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            risk: float
        def number(state): return {'risk': float(ChatOpenAI().invoke('?').content)}
        def record(state): return {'risk': float(json.loads(ChatOpenAI().invoke('?').content)['score'])}
        StateGraph(State).add_sequence([number, record]).add_edge(START, 'number')
        ";
    assert_eq!(Sandbox::app(source).json("check")["coverage"]["graphs"][0]["nodes_run"], 2);
}

#[test]
fn required_settings_get_placeholders() {
    let source = "
        from langgraph.graph import START, MessagesState, StateGraph
        from pydantic import HttpUrl, SecretStr
        from pydantic_settings import BaseSettings
        class Settings(BaseSettings):
            api_key: SecretStr
            service_url: HttpUrl
            workers: int
        builder = StateGraph(MessagesState)
        for number in range(Settings().workers):
            builder.add_node(f'worker{number}', lambda state: {}).add_edge(START, f'worker{number}')
        ";
    let report = Sandbox::app(source).json("check");
    let graph = &report["coverage"]["graphs"][0];
    assert_eq!((&graph["nodes_run"], &graph["stand_ins"], report.get("not_analysed")), (&json!(1), &json!([]), None));
}

#[test]
fn a_clean_run_does_not_clear_a_path_that_it_did_not_take() {
    let source = "
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            log: Annotated[list[str], operator.add]
        def work(state): return {'log': state['log'] + ['x'] if len(state['log']) > 50 else ['x']}
        StateGraph(State).add_sequence([('first', lambda state: {'log': ['a']}), work]).add_edge(START, 'first')
        ";
    assert_eq!(Sandbox::app(source).findings("check"), ["echo log"]);
    assert_eq!(Sandbox::app(&source.replace("state['log'] + ", "['y'] + ")).findings("check"), [""; 0]);
}

#[test]
fn a_change_in_place_that_is_allowed_hides_no_race() {
    let sandbox = Sandbox::app(
        "
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            log: Annotated[list[int], operator.add]
            bag: list[str]
        seen = []
        def b(state): seen.append(1); return {'log': [len(seen)]}
        def a(state): state['bag'].append('a'); return b(state)
        StateGraph(State).add_node(a).add_node(b).add_edge(START, 'a').add_edge(START, 'b')
        ",
    );
    assert_eq!(sandbox.findings("check"), ["mutates-snapshot bag"]);
    sandbox.write("reducer-lab.toml", "allow = [{ rule = 'mutates-snapshot', subject = 'bag', reason = 'Unread.' }]");
    assert_eq!(sandbox.findings("check"), ["finish-order-dependent log"]);
}
