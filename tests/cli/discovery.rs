//! Which fields are found, and which declarations LangGraph drops.

use crate::sandbox::{Sandbox, findings};

fn listed(sandbox: &Sandbox) -> Vec<String> {
    let list = sandbox.json("list . --python /no/such/python");
    let uses = list["reducers"].as_array().unwrap().iter().map(|reducer| {
        let keys: Vec<&str> =
            reducer["fields"].as_array().unwrap().iter().map(|it| it["key"].as_str().unwrap()).collect();
        format!("{}: {}", reducer["name"].as_str().unwrap(), keys.join(" "))
    });
    uses.collect()
}

#[test]
fn every_way_of_declaring_a_reducer_is_found_without_running_anything() {
    let sandbox = Sandbox::app(
        "
        import functools, typing as t
        from operator import add as plus
        from langgraph.channels import BinaryOperatorAggregate, DeltaChannel, EphemeralValue
        from langgraph.graph import MessagesState
        from pydantic import AfterValidator, BaseModel, Field
        from helpers import Log, merge, window
        T = TypeVar('T')
        Pile = Annotated[list[T], plus]
        class Base(MessagesState):
            log: Log
        class State(Base):
            same: Annotated[List[str], operator.add]
            quoted: 't.Annotated[int, plus]'
            generic: NotRequired[Pile[int]]
            inline: Annotated[int, 'doc', lambda a, b: a + b]
            partial: Annotated[dict, functools.partial(merge, deep=True)]
            made: Annotated[list, window(3)]
            delta: Annotated[list, DeltaChannel(merge)]
            explicit: Annotated[dict, BinaryOperatorAggregate(dict, merge)]
            passing: Annotated[int, EphemeralValue]
            described: Annotated[str, 'the question']
        @dataclass
        class Totals:
            spent: Annotated[float, plus] = 0.0
        Functional = TypedDict('Functional', {'with-dash': Annotated[set, operator.or_]})
        class NotAState(BaseModel):
            name: Annotated[str, Field(min_length=1), AfterValidator(str.strip)]
            size: Annotated[int, len]
        ",
    )
    .with(
        "helpers.py",
        "
        import operator
        from typing import Annotated
        Log = Annotated[list[str], operator.add]
        def merge(a, b, *, deep=False): ...
        def window(size): return lambda a, b: (a + b)[-size:]
        ",
    );
    let expected = [
        "add_messages: messages",
        "operator.add: log same",
        "operator.add: quoted",
        "operator.add: generic",
        "lambda of State.inline: inline",
        "functools.partial(merge, deep=True): partial",
        "window(3): made",
        "merge: delta",
        "merge: explicit",
        "operator.add: spent",
        "operator.or_: with-dash",
    ];
    assert_eq!(listed(&sandbox), expected);
}

#[test]
fn ignored_files_and_environments_are_left_out_unless_langgraph_json_names_them() {
    let state = |key: &str| {
        format!(
            "import operator, typing\nclass State(typing.TypedDict):\n    {key}: typing.Annotated[int, operator.add]"
        )
    };
    let sandbox = Sandbox::new()
        .with(".gitignore", "build/\ngenerated/")
        .with("langgraph.json", r#"{"graphs": {"agent": {"path": "./generated/graph.py:graph"}}}"#)
        .with("env/pyvenv.cfg", "")
        .with("env/lib/state.py", &state("environment"))
        .with("build/state.py", &state("ignored"))
        .with("generated/graph.py", &state("named"))
        .with("state.py", &state("plain"));
    assert_eq!(listed(&sandbox), ["operator.add: named plain"]);
}

#[test]
fn dropped_and_rejected_reducers_are_errors_as_in_langgraph() {
    let cases = [
        ("Optional[Annotated[list, operator.add]]", true),
        ("Annotated[list, operator.add] | None", true),
        ("list[Annotated[int, operator.add]]", true),
        ("ReadOnly[Annotated[list, operator.add]]", true),
        ("Annotated[Annotated[list, operator.add], 'doc']", true),
        ("Annotated[int, max]", true),
        ("Annotated[int, three]", true),
        ("Annotated[int, later]", true),
        ("Annotated[int, partial(three, 1, 2)]", true),
        ("Annotated[NotRequired[list], 'doc', operator.add]", false),
        ("Annotated[int, partial(three, 1)]", false),
        ("Annotated[int, lambda a, b, *, c=1: max(a, b)]", false),
    ];
    let mut source = "from functools import partial\nfrom typing_extensions import TypedDict, NotRequired, ReadOnly\ndef three(a, b, c=1): return b + c\nasync def later(a, b): return b\n".to_string();
    source.extend(
        cases.iter().enumerate().map(|(n, (hint, _))| format!("class State{n}(TypedDict):\n    key{n}: {hint}\n")),
    );
    let sandbox = Sandbox::app(&source);
    let report = sandbox.json("check");
    let expected =
        cases.iter().enumerate().filter(|(_, case)| case.1).map(|(n, _)| format!("reducer-not-installed key{n}"));
    assert_eq!(findings(&report), expected.collect::<Vec<_>>());
    sandbox.reproduce(report["findings"].as_array().unwrap());
}

#[test]
fn a_subclass_that_declares_the_field_again_loses_the_reducer() {
    let sandbox = Sandbox::app(
        "
        from langgraph.graph import MessagesState, StateGraph, add_messages
        def messages_field(): return Annotated[list, add_messages]
        class Lost(MessagesState):
            messages: list
        class Kept(MessagesState):
            messages: messages_field()
        class Input(MessagesState):
            messages: list
        StateGraph(Kept, input_schema=Input)
        ",
    );
    let report = sandbox.json("check");
    assert_eq!((findings(&report).len(), &report["findings"][0]["fields"][0]), (1, &"Lost.messages".into()));
    sandbox.reproduce(report["findings"].as_array().unwrap());
}

#[test]
fn a_librarys_reducer_raises_a_finding_only_when_it_is_named_or_misapplied() {
    let sandbox = Sandbox::app(
        "
        from langgraph.graph import add_messages
        from langgraph_bigtool.graph import _add_new
        class State(TypedDict):
            tools: Annotated[list[str], _add_new]
            messages: Annotated[Optional[list], add_messages]
        ",
    );
    assert_eq!(sandbox.findings("check"), ["first-write-skips-reducer messages"]);
    assert_eq!(sandbox.findings("check _add_new"), ["duplicate-in-update _add_new"]);
}

#[test]
fn a_bare_name_prefers_the_projects_reducer() {
    let sandbox = Sandbox::app("def merge_orders(a: dict, b: dict): a.update(b); return a");
    sandbox.run("check merge_orders").exits(1).says("merge_orders app.py:5");
    sandbox.run("check builtin:merge_orders").exits(0).says("merge_orders built-in");
}

#[test]
fn a_file_that_cannot_be_parsed_keeps_the_run_from_passing() {
    let sandbox = Sandbox::app("class State(TypedDict):\n    n: Annotated[int, operator.add]");
    sandbox.write("template.py", "class {{ name }}State: ...");
    sandbox.run("check").exits(0);
    sandbox.write("broken.py", "class State(TypedDict:\n    n: Annotated[int, f]");
    sandbox.run("check").exits(3).says("not analysed, broken.py:1: syntax error");
}

#[test]
fn defaults_that_matter_are_reported() {
    let sandbox = Sandbox::app(
        "
        from pydantic import BaseModel, Field
        class State(BaseModel):
            seeded: Annotated[list[str], operator.add] = Field(default_factory=lambda: ['start'])
            unset: Annotated[Optional[int], lambda a, b: b] = Field(5)
            empty: Annotated[list[str], operator.add] = Field(default_factory=list)
            nothing: Annotated[Optional[int], lambda a, b: b] = None
            described: Annotated[int, operator.add] = Field(..., description='required')
        ",
    );
    let report = sandbox.json("check");
    assert_eq!(findings(&report), ["default-ignored seeded", "default-ignored unset"]);
    sandbox.reproduce(report["findings"].as_array().unwrap());
}
