//! The graph rules on graphs as people write them, read from source.

use crate::sandbox::Sandbox;

const STATE: &str = "
from functools import partial
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send
class State(TypedDict):
    mode: str
    plain: str
    log: Annotated[list[str], operator.add]
    merged: Annotated[dict[str, int], operator.or_]
    latest: Annotated[str, lambda old, new: new]
    flags: Annotated[dict[str, bool], operator.or_]
";

/// `severity rule subject` for each finding, and `unread` if anything was not analysed, so that giving up is no pass.
fn found(source: &str) -> Vec<String> {
    found_by("check --cases 20 --run never", source)
}

fn found_by(command: &str, source: &str) -> Vec<String> {
    let report = Sandbox::app(&format!("{}{}", STATE.trim_start(), textwrap::dedent(source))).json(command);
    let describe =
        |it: &serde_json::Value| ["severity", "rule", "subject"].map(|key| it[key].as_str().unwrap()).join(" ");
    let unread = report.get("not_analysed").map(|gaps| format!("unread {}", gaps[0]["reason"].as_str().unwrap()));
    assert!(report.get("graphs").is_some(), "no graph was found in {source}");
    report["findings"].as_array().unwrap().iter().map(describe).chain(unread).collect()
}

/// Two nodes in one step, each given as a lambda's body.
fn siblings(first: &str, second: &str) -> Vec<String> {
    found(&format!(
        "
        builder = StateGraph(State)
        for name, node in {{'a': lambda state: {first}, 'b': lambda state: {second}}}.items():
            builder.add_node(name, node).add_edge(START, name)
        "
    ))
}

const NOTHING: [&str; 0] = [];

#[test]
fn siblings_clash_only_where_their_writes_can() {
    for (first, second, expected) in [
        ("{'plain': ask()}", "dict(plain='x')", "error write-conflict plain"),
        ("{'plain': 'x'} if ask() else {}", "{'plain': 'y'}", "warning write-conflict plain"),
        ("{'plain': 'x'} if state['mode'] == 'a' else {}", "{'plain': 'y'} if state['mode'] == 'b' else None", ""),
        ("{'latest': ask()}", "{'latest': ask()}", "warning order-dependent latest"),
        ("{'latest': '01-02'}", "{'latest': '02-01'}", "warning order-dependent latest"),
        ("{'flags': {'ok': ask()}}", "{'flags': {'ok': ask()}}", "warning order-dependent flags"),
        ("{'latest': 'same'}", "{'latest': 'same'}", ""),
        ("{'latest': state['mode']}", "{'latest': state['mode']}", ""),
        ("{'merged': {'k': ask()}}", "{'merged': {'k': 2}}", "warning order-dependent merged"),
        ("{'merged': {'k': 1}}", "{'merged': {'j': 2}}", ""),
        ("{'merged': {ask(): 1}}", "{'merged': ask()}", ""),
        ("{'log': [ask()]}", "{'log': ['b']}", ""),
    ] {
        assert_eq!(siblings(first, second).join(", "), expected, "{first} and {second}");
    }
}

#[test]
fn builders_in_factories_classes_and_helpers_are_followed() {
    let source = "
        class Team:
            def __init__(self, model, names=('x', 'y')):
                self.model, self.names = model, names
                self.graph = self.build()
            async def work(self, state, *, name):
                update = {'log': [name]}
                update['plain'] = await self.model.ask(name)
                return update
            def wire(self, builder, name):
                builder.add_node(f'work_{name}', partial(self.work, name=name))
                builder.add_edge(START, 'work_' + name)
            def build(self):
                builder = StateGraph(State)
                for name in self.names:
                    self.wire(builder, name)
                return builder.compile()
        ";
    assert_eq!(found(source), ["error write-conflict plain"]);
    assert_eq!(found(&source.replace("('x', 'y')", "('x',)")), NOTHING);
}

#[test]
fn branches_that_exclude_each_other_are_no_finding() {
    let source = "
        def write(state): return {'plain': 'x'}
        def build(fast):
            builder = StateGraph(State)
            builder.add_node('a', write).add_node('b', write).add_node('c', write)
            if fast:
                builder.add_edge(START, 'c')
            else:
                builder.add_conditional_edges(START, route, {True: 'a', False: 'b'})
            return builder.compile()
        def route(state): return state['mode'] == 'a'
        ";
    assert_eq!(found(source), NOTHING);
    let both =
        source.replace(", {True: 'a', False: 'b'}", "").replace("state['mode'] == 'a'", "['a', 'b'] if ask() else 'a'");
    assert_eq!(found(&both), ["warning write-conflict plain"]);
}

#[test]
fn commands_and_sends_are_followed() {
    let source = "
        def plan(state):
            jobs = []
            for topic in state['log']:
                jobs.append(Send('work', {'log': [topic]}))
            return Command(update={'mood': 'busy'}, goto=jobs)
        def work(job):
            job['log'].append('mine to change')
            return Command(update={'plain': 'done'})
        builder = StateGraph(State)
        builder.add_node(plan).add_node(work).set_entry_point('plan')
        ";
    assert_eq!(found(source), ["error write-conflict plain", "warning unknown-key mood"]);
    assert_eq!(found(&source.replace("in state['log']:", "in ['only']:").replace("'mood'", "'mode'")), NOTHING);
}

#[test]
fn a_deferred_node_or_a_loop_does_not_run_twice_by_mistake() {
    let source = "
        builder = StateGraph(State)
        for name in ['short', 'long', 'longer']:
            builder.add_node(name, lambda state: {})
        builder.add_node('join', lambda state: {}, defer=False)
        for source, target in [(START, 'short'), (START, 'long'), ('long', 'longer'), ('short', 'join'), ('longer', 'join')]:
            builder.add_edge(source, target)
        ";
    assert_eq!(found(source), ["warning join-runs-twice join"]);
    assert_eq!(found(&source.replace("defer=False", "defer=True")), NOTHING);
    assert_eq!(found(&source.replace("(START, 'long')", "('join', 'long')")), NOTHING);
}

#[test]
fn subgraphs_write_back_their_output_schema() {
    let source = "
        class Inner(State):
            private: int
        class Output(TypedDict):
            merged: dict[str, int]
        def child():
            inner = StateGraph(Inner)
            inner.add_node('step', lambda state: {'private': 1}).add_edge(START, 'step')
            return inner.compile()
        builder = StateGraph(State)
        builder.add_node('first', lambda state: {'plain': 'x', 'log': ['first']}).add_edge(START, 'first')
        for name in ('left', 'right'):
            builder.add_node(name, child()).add_edge('first', name)
        ";
    assert_eq!(found(source), ["error write-conflict plain", "error echo log"]);
    assert_eq!(found(&source.replace("StateGraph(Inner)", "StateGraph(Inner, output_schema=Output)")), NOTHING);
}

#[test]
fn a_node_may_change_its_own_dict_but_not_a_channels_value() {
    let node = |body: &str| {
        let wiring = "builder = StateGraph(State).add_sequence([('first', lambda state: {'log': ['a']}), node])\n\
            builder.add_edge(START, 'first').add_node('beside', lambda state: {}).add_edge('first', 'beside')";
        found(&format!("def node(state):\n    {}\n{wiring}", body.replace("; ", "\n    "))).join(", ")
    };
    for (body, expected) in [
        ("state['plain'] = 'x'; return {'plain': state['plain']}", ""),
        ("log = list(state['log']); log.append('x')", ""),
        ("state['log'] = []; state['log'].append('x')", ""),
        ("text = state['plain']; text += 'x'", ""),
        ("log = state.get('log') or []; log += ['x']", "error mutates-snapshot log"),
        ("state['merged']['k'] = 1", "error mutates-snapshot merged"),
        ("return {'log': state['log'] + ['x']}", "error echo log"),
        ("return {'merged': {**state['merged'], 'k': 1}}", ""),
        ("state['log'] = ['x']; return state", ""),
        ("next(it for it in state['log'] if it)['done'] = True", "error mutates-snapshot log"),
        ("log = state['log'].copy(); log[0]['done'] = True", "error mutates-snapshot log"),
        ("log = state['log'].copy(); log[0] = {}; log[0]['done'] = True", ""),
        ("log = [dict(it) for it in state['log']]; max(log)['done'] = True", ""),
        ("merged = {**state['merged']}; merged['k'].append(1)", "error mutates-snapshot merged"),
        ("merged = {**state['merged']}; merged[ask()] = []; merged['k'].append(1)", ""),
    ] {
        assert_eq!(node(body), expected, "{body}");
    }
}

#[test]
fn a_generator_writes_what_it_yields_last() {
    let source = "
        class Team:
            async def a(self, state):
                yield {'mode': 'starting'}
                yield {'plain': 'done'}
            def b(self, state):
                yield {'mode': 'starting'}
                yield {'plain': 'done'}
        builder = StateGraph(State)
        for name in ('a', 'b'):
            builder.add_node(name, getattr(Team(), name)).add_edge(START, name)
        ";
    assert_eq!(found(source), ["error write-conflict plain"]);
    assert_eq!(found(&source.replace("'plain': 'done'", "'log': ['done']")), NOTHING);
}

#[test]
fn a_key_that_is_picked_from_a_subgraphs_output_is_an_echo_if_it_was_passed_in() {
    let source = |body: &str| {
        format!(
            "inner = StateGraph(State).add_node('dig', lambda state: {{'log': ['dig']}}).add_edge(START, 'dig').compile()\n\
             def node(state):\n    {}\n\
             StateGraph(State).add_sequence([('first', lambda state: {{'log': ['a']}}), node]).add_edge(START, 'first')",
            body.replace("; ", "\n    ")
        )
    };
    let node = |body: &str| found(&source(body));
    assert_eq!(found_by("check", &source("return {'log': inner.invoke(state)['log']}")), ["error echo log"]);
    assert_eq!(found_by("check", &source("return {'log': inner.invoke(state)['log'][-1:]}")), NOTHING);
    assert_eq!(node("return {'log': inner.invoke(state)['log']}"), ["error echo log"]);
    assert_eq!(node("return inner.invoke({'log': state['log']})"), ["error echo log"]);
    assert_eq!(node("return {'log': inner.invoke({**state, 'log': []})['log']}"), NOTHING);
    assert_eq!(node("return {'log': inner.invoke(state)['log'][-1:]}"), NOTHING);
    let unread = ["unread node `node` may write keys that its source does not spell out"];
    assert_eq!(node("out = inner.invoke(state); out['log'] = out['log'][-1:]; return out"), unread);
}

#[test]
fn entries_of_a_merged_dict_are_told_apart() {
    let source = "
        builder = StateGraph(State)
        builder.add_node('first', lambda state: {'merged': {'x': 0}}).add_edge(START, 'first')
        builder.add_node('a', lambda state: {'merged': {'x': 1}}).add_edge('first', 'a')
        builder.add_node('b', lambda state: {'merged': {'y': 2}}).add_edge('first', 'b')
        builder.add_conditional_edges('a', lambda state: END if state['merged'].get('z') else END)
        ";
    assert_eq!(found(source), NOTHING);
    assert_eq!(found(&source.replace("get('z')", "get('y')")), ["warning router-misses-write merged"]);
    assert_eq!(found(&source.replace("{'y': 2}", "{**state['merged'], 'y': 2}")), ["warning order-dependent merged"]);
}

#[test]
fn two_among_many_siblings_are_found_to_clash() {
    let source = "
        builder = StateGraph(State)
        for n in range(200):
            key = 'shared' if n in (17, 150) else f'own{n}'
            builder.add_node(f'n{n}', partial(lambda key, n, state: {'merged': {key: n}}, key, n)).add_edge(START, f'n{n}')
        ";
    assert_eq!(found(source), ["warning order-dependent merged"]);
    assert_eq!(found(&source.replace("17, 150", "17,")), NOTHING);
}

#[test]
fn what_can_be_neither_run_nor_followed_is_listed_and_is_no_pass() {
    let source = "from langgraph.graph import *\nclass State(TypedDict):\n    n: int\nStateGraph(State).add_node('a', make()).add_node('b', lambda s: ask()).add_edge(START, 'a').add_edge(START, 'b')";
    Sandbox::app(source)
        .run("check --strict")
        .exits(3)
        .says("app.py:8 raises NameError")
        .says("the code of node `a` could not be followed")
        .says("2 not analysed");
}

#[test]
fn an_echo_on_a_branch_that_the_router_rules_out_is_no_finding() {
    let source = "
        def work(state): return {'log': ['done']} if state['merged'] else state
        builder = StateGraph(State).add_node('gate', lambda state: {'log': ['a']}).add_node(work).add_edge(START, 'gate')
        builder.add_conditional_edges('gate', lambda state: len(state['merged']) > 0, {True: 'work', False: END})
        ";
    assert_eq!(found(source), NOTHING);
    assert_eq!(found(&source.replace("> 0", "== 0")), ["error echo log"]);
    assert_eq!(found(&source.replace("'gate')\n", "'gate').add_edge('gate', 'work')\n")), ["error echo log"]);
}

#[test]
fn a_graph_that_is_built_as_a_fallback_is_read() {
    let source = "
        try:
            from elsewhere import builder
        except ImportError:
            builder = StateGraph(State).add_node('a', lambda state: {'plane': 1}).add_edge(START, 'a')
        ";
    assert_eq!(found(source), ["warning unknown-key plane"]);
    assert_eq!(found(&source.replace("plane", "plain")), NOTHING);
}

#[test]
fn a_flag_keeps_its_truth_until_it_is_assigned() {
    let source = "
        def route(state):
            plan, chosen = ask(), []
            if plan.web: chosen.append('a')
            pass
            if not plan.web: chosen.append('b')
            return chosen
        builder = StateGraph(State).add_conditional_edges(START, route)
        for name in 'a', 'b':
            builder.add_node(name, lambda state: {'plain': 'x'})
        ";
    assert_eq!(found(source), NOTHING);
    for change in ["plan = ask()", "plan.web = ask()"] {
        assert_eq!(found(&source.replace("pass", change)), ["warning write-conflict plain"]);
    }
}

#[test]
fn a_model_shares_its_models_with_the_channels_and_copies_its_lists() {
    let source = "
        from pydantic import BaseModel
        class Claim(BaseModel):
            flags: list[str]
        class Case(BaseModel):
            claim: Claim
            flags: list[str]
        def score(state: Case): state.claim.flags.append('scored')
        StateGraph(Case).add_node(score).add_node('cover', lambda state: {}).add_edge(START, 'score').add_edge(START, 'cover')
        ";
    assert_eq!(found(source), ["error mutates-snapshot claim"]);
    assert_eq!(found(&source.replace("state.claim.", "state.")), NOTHING);
}
