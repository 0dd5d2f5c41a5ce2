//! Graphs that take some doing to build: factories, classes, and set-up that fails.

use serde_json::json;

use crate::sandbox::{Sandbox, findings};

#[test]
fn a_helper_that_turns_down_a_stand_in_does_not_keep_the_graph_from_being_made() {
    let source = "
        import httpx
        from langchain_core.messages import ToolMessage
        from langgraph.graph import START, MessagesState, StateGraph
        from langgraph.prebuilt import ToolNode, ToolRuntime
        from langgraph.types import Command
        def connect():
            if httpx.get('https://service.invalid').json()['status'] != 'up':
                raise RuntimeError('down')
        def note(text: str, runtime: ToolRuntime):
            'Notes a text.'
            return Command(update={'ntoe': text, 'messages': [ToolMessage('ok', tool_call_id=runtime.tool_call_id)]})
        class Approved:
            def __init__(self): self.inner = ToolNode([note])
            def __call__(self, state): return self.inner.invoke(state)
        class Service:
            def __init__(self):
                connect()
                self.graph = StateGraph(MessagesState).add_node('tools', Approved()).add_edge(START, 'tools').compile()
        ";
    let report = Sandbox::app(source).json("fuzz app.py:Service");
    assert_eq!(findings(&report), ["unknown-key ntoe"]);
    let graph = &report["coverage"]["graphs"][0];
    assert_eq!((&graph["nodes_run"], &graph["stand_ins"]), (&json!(2), &json!(["function connect", "http"])));
}

#[test]
fn a_graph_that_only_made_up_arguments_make_says_what_its_caller_met() {
    let source = "
        from langgraph.graph import START, MessagesState, StateGraph
        def build(names: list[str]):
            builder = StateGraph(MessagesState)
            for name in ['first', *names]:
                builder.add_node(name, lambda state: {}).add_edge(START, name)
            return builder.compile()
        def serve(): return build(['a:b'])
        ";
    Sandbox::app(source).run("check").says("its arguments are made up").says("is a reserved character");
    assert_eq!(Sandbox::app(&source.replace("a:b", "b")).json("check").get("not_analysed"), None);
}

#[test]
fn a_base_class_is_run_unless_it_leaves_the_wiring_to_its_heir() {
    let source = "
        from langgraph.graph import START, MessagesState, StateGraph
        class Base:
            def __init__(self):
                builder = StateGraph(MessagesState).add_node('a', lambda state: {}).add_edge(START, 'a')
                self.wire(builder)
                self.graph = builder.compile()
            def wire(self, builder): pass
            def export(self): raise NotImplementedError
        class Heir(Base):
            def wire(self, builder): builder.add_node('b', lambda state: {}).add_edge('a', 'b')
        ";
    let names = |source: &str| -> Vec<_> {
        let report = Sandbox::app(source).json("check");
        report["coverage"]["graphs"].as_array().unwrap().iter().map(|it| it["name"].clone()).collect()
    };
    assert_eq!(names(source), ["Base", "Heir"]);
    assert_eq!(names(&source.replace("builder): pass", "builder): raise NotImplementedError")), ["Heir"]);
}

#[test]
fn a_factory_goes_on_past_a_statement_that_fails_unless_it_uses_the_builder() {
    let source = "
        from langgraph.graph import START, MessagesState, StateGraph
        def build(settings):
            if not isinstance(settings, dict):
                raise TypeError
            host, port, user = settings.address()
            builder = StateGraph(MessagesState)
            builder.add_node('a', lambda state: eval('dict(mesages=1)')).add_edge(START, 'a')
            return builder.compile()
        ";
    let report = Sandbox::app(source).json("check");
    assert_eq!(findings(&report), ["unknown-key mesages"]);
    let reasons = report["not_analysed"].to_string();
    assert!(reasons.contains("raises TypeError") && reasons.contains("raises ValueError"), "{reasons}");
    Sandbox::app(&source.replace("START, 'a')", "START, 'a').add_node(1 / 0)")).run("check").exits(3);
}

#[test]
fn an_agent_is_found_when_a_thread_or_a_partial_makes_it() {
    let source = "
        import asyncio, functools, inspect
        from langchain.agents import create_agent
        make = functools.partial(create_agent, 'openai:gpt-4o')
        first = make(tools=[])
        async def second(): return await asyncio.to_thread(create_agent, 'openai:gpt-4o')
        inspect.signature(create_agent)
        ";
    let report = Sandbox::app(source).json("check");
    let graphs = report["coverage"]["graphs"].as_array().unwrap();
    let listed: Vec<_> = graphs.iter().map(|it| json!([it["name"], it["status"]])).collect();
    assert_eq!(json!(listed), json!([["first", "run"], ["second", "run"]]));
}

#[test]
fn a_graph_runs_beside_a_langchain_without_create_agent_and_with_a_context_that_cannot_be_drawn() {
    let source = "
        import langchain.agents, pydantic
        from langgraph.graph import START, MessagesState, StateGraph
        class Context(pydantic.BaseModel):
            code: str = pydantic.Field(min_length=99)
        builder = StateGraph(MessagesState, context_schema=Context)
        graph = builder.add_node('a', lambda state: {}).add_edge(START, 'a').compile()
        ";
    let sandbox = Sandbox::app(source).with("old/langchain/__init__.py", "").with("old/langchain/agents.py", "");
    let output = sandbox.command("check app.py --format json").env("PYTHONPATH", sandbox.path("old")).output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["coverage"]["graphs"][0]["status"], "run");
}

#[test]
fn a_package_is_the_users_own_under_either_of_its_names() {
    let source = "from langgraph.graph import START, MessagesState, StateGraph\nfrom src import shop\n\
        from shop.nodes import sell\nStateGraph(MessagesState).add_node('sell', sell).add_edge(START, 'sell')";
    let sandbox = Sandbox::new().with("src/__init__.py", "").with("src/shop/__init__.py", "");
    let sandbox = sandbox.with("src/shop/nodes.py", "def sell(state): return {'sold': 1}");
    assert_eq!(sandbox.with("src/shop/graph.py", source).findings("check"), ["unknown-key sold"]);
}

#[test]
fn schemas_that_are_merged_in_no_fixed_order_lose_their_reducer() {
    let source = "
        import operator
        from langchain.agents import factory
        from langgraph.graph import START, StateGraph
        class Kept(TypedDict):
            log: Annotated[list[str], operator.add]
        class Bare(TypedDict):
            log: list[str]
        builder = StateGraph(factory._resolve_schema({Kept, Bare})).add_edge(START, 'a').add_edge(START, 'b')
        builder.add_node('a', lambda state: {'log': ['a']}).add_node('b', lambda state: {'log': ['b']})
        ";
    let merge = "def _resolve_schema(schemas): return list(schemas)[-1]";
    let sandbox =
        Sandbox::app(source).with("old/langchain/__init__.py", "").with("old/langchain/agents/__init__.py", "");
    let sandbox = sandbox.with("old/langchain/agents/factory.py", merge);
    let output = sandbox.command("check app.py --format json").env("PYTHONPATH", sandbox.path("old")).output().unwrap();
    assert_eq!(findings(&serde_json::from_slice(&output.stdout).unwrap()), ["write-conflict log"]);
}

#[test]
fn a_builder_that_its_function_abandons_is_read_and_not_run() {
    let source = "
        import os
        from langgraph.graph import START, MessagesState, StateGraph
        def build():
            builder = StateGraph(MessagesState).add_node('a', lambda state: {}).add_edge(START, 'a')
            if not os.path.exists('settings.json'):
                return None
            return builder.add_node('b', lambda state: {'mesages': []}).add_edge('a', 'b').compile()
        ";
    Sandbox::app(source).run("check").says("returns before it compiles").says("warning[unknown-key]");
    Sandbox::app(source).with("settings.json", "{}").run("check").says("2 of 2 nodes run");
}

#[test]
fn an_agent_runs_without_middleware_that_cannot_be_made_and_says_so() {
    let source = "
        from absent_guards import Budget
        from langchain.agents import create_agent
        from langchain.agents.middleware import before_model
        @before_model
        def spend(state, runtime): return {'budget': 1}
        create_agent('openai:gpt-5', middleware=[Budget(), spend])
        ";
    Sandbox::app(source).run("check").says("so it may have run without some").says("0 warnings");
    assert_eq!(Sandbox::app(&source.replace("Budget(), ", "")).findings("check"), ["unknown-key budget"]);
}
