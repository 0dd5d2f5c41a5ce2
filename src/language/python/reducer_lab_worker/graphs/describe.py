"""Says what a built graph is made of."""

import types
import typing
from collections import abc
from typing import Any

from langgraph.graph import StateGraph, add_messages
from langgraph.prebuilt import ToolNode
from langgraph.pregel import Pregel

from .. import guard, shapes, values
from ..session import Session
from ..world.models import described, is_model_class
from . import declared, functions, hints, tools
from .build import Built, capture
from .capture import Made
from .observe import ROOT

START = "__start__"
MESSAGES = {"seq": ["list", {"object": ["langchain_core.messages:HumanMessage", "any"]}]}


def built(session: Session) -> Built:
    assert isinstance(session.loader, Built)
    return session.loader


def choose(session: Session, index: int) -> dict[str, Any]:
    if session.has_changed():
        session.load()
    built(session).index = index
    session.adopt()
    made = built(session).made
    graph, builder = made.graph, made.builder
    has_keys = builder is not None and ROOT not in builder.channels
    return {
        "variable": variable(built(session)),
        "channels": {key: channel(made, key) for key in state_channels(made)},
        "input_keys": list(builder.schemas[builder.input_schema]) if has_keys else None,
        "supplied": supplied(made) if has_keys else [],
        "input": shape(builder.input_schema) if has_keys else shape_of_whole_input(made),
        "sample": None if guard.has_read_data() or not made.sample else values.encode(made.sample[0]),
        "context": shape(graph.context_schema) if graph.context_schema else None,
        "nodes": {name: node(made, name) for name in graph.nodes},
        "edges": edges(made) if builder else [],
        "lacks_middleware": made.making.lacks_middleware,
        "is_wired_by_guess": made.making.is_wired_by_guess,
        "keeps_threads": bool(graph.checkpointer),
        "is_validated": has_keys and is_model_class(builder.state_schema),
        "parts": parts(made),
        "declared": declared.declarations(builder, made.making) if builder else [],
        "files": [module.__file__ for module in built(session).loaded],
    }


def edges(made: Made) -> list[Any]:
    all_ = [*sorted(made.builder.edges), *sorted(made.builder.waiting_edges)]
    return [
        [[start] if isinstance(start, str) else start, end, made.making.places.get((None, (start, end)))]
        for start, end in all_
    ]


def variable(loader: Built) -> str | None:
    """The name that the module which makes the graph gives it."""
    modules = (it for it in loader.loaded if it.__file__ == loader.made.making.place["file"])
    named = (pair for module in modules for pair in vars(module).items() if isinstance(pair[1], Pregel))
    return next((name for name, graph in named if capture().find(graph) is loader.made), None)


def supplied(made: Made) -> list[str]:
    builder = made.builder
    is_narrowed = builder.input_schema is not builder.state_schema and not made.making.middleware
    declared_inputs = list(builder.schemas[builder.input_schema]) if is_narrowed else []
    return [key for key in builder.channels if key == "messages" or key in declared_inputs]


def shape(hint: Any) -> Any:
    return shapes.describe(hint, getattr(hint, "__module__", None))


def shape_of_whole_input(made: Made) -> Any:
    if made.builder is not None:
        return channel(made, ROOT)["shape"]
    return shape(getattr(made.graph.channels.get(START), "typ", Any))


def state_channels(made: Made) -> list[str]:
    """Without those that carry the wiring, where the two can be told apart."""
    return [*made.builder.channels, *made.builder.managed] if made.builder else list(made.graph.channels)


def channel(made: Made, key: str) -> dict[str, Any]:
    real = made.graph.channels[key]
    hint = declared.hint_of(made, key) if made.builder else Any
    reducer = declared.reducer_of(real)
    # LangGraph's own nodes take this key for the conversation.
    holds_messages = key == "messages" or reducer is add_messages or type(real).__name__ == "TranscriptChannel"
    own = shapes.describe(hint, None)
    is_plain_text = own in ("str", {"seq": ["list", "str"]}) and reducer is not add_messages
    return {
        "kind": declared.channel_kind(real),
        "has_reducer": reducer is not None,
        "is_batch": hasattr(real, "reducer"),
        "is_managed": made.builder is not None and key in made.builder.managed,
        "shape": MESSAGES if holds_messages and not is_plain_text else own,
        "declared": own,
        "is_container": is_container(hint),
    }


def is_container(hint: Any) -> bool:
    origin = typing.get_origin(hint) or hint
    if isinstance(origin, type) and origin not in (typing.Annotated, types.UnionType):
        return origin is abc.Sequence or issubclass(origin, (abc.MutableSequence, abc.MutableMapping, abc.MutableSet))
    return any(map(is_container, typing.get_args(hint)[:1]))


def node(made: Made, name: str) -> dict[str, Any]:
    real, builder = made.graph.nodes[name], made.builder
    spec = builder.nodes.get(name) if builder else None
    schema = spec.input_schema if spec else None
    branches = builder.branches.get(name, {}) if builder else {}
    return {
        "location": functions.location(real.bound),
        "added_at": made.making.places.get(name),
        "code": functions.code_of(real.bound),
        "inner_keys": [key for it in real.subgraphs if hasattr(it, "builder") for key in it.builder.channels],
        "passes_through": passed_through(made.graph, real.bound),
        "input": input_of(builder, schema),
        "tools": writing_tools(real) if isinstance(real.bound, ToolNode) else None,
        "pauses": any(
            it == "*" or name in it for it in (made.graph.interrupt_before_nodes, made.graph.interrupt_after_nodes)
        ),
        "argument": shape(schema) if schema and schema is not builder.state_schema else None,
        "is_a_subgraph": isinstance(real.bound, Pregel),
        "is_deferred": bool(spec and spec.defer),
        "destinations": list(spec.ends or ()) if spec else [],
        "hints": hints.node_hints(real),
        "call": next((call_of(name, it) for it in tools.tools_in(real)), None),
        "routers": [
            {
                "added_at": made.making.places.get((name, key)),
                "input": input_of(builder, branch.input_schema or schema or builder.state_schema),
                "is_users": functions.location(branch.path) is not None,
                "code": functions.code_of(branch.path),
                "ends": branch.ends and [[functions.known(it), to] for it, to in branch.ends.items()],
            }
            for key, branch in branches.items()
        ],
    }


def input_of(builder: Any, schema: Any) -> dict[str, Any]:
    keys = list(builder.schemas[schema]) if schema else []
    return {"keys": keys, "members": dir(schema), "is_validated": is_model_class(schema)}


def writing_tools(node: Any) -> list[Any]:
    """A library's tool can only write to the state if it is told the id of its call."""
    may_write = (it for it in tools.tools_in(node) if functions.location(it) or functions.has_injected_arguments(it))
    return [[tool.name, functions.code_of(tool)] for tool in may_write]


def passed_through(parent: Any, node: Any) -> list[str]:
    """The keys that a subgraph takes and hands back, and reduces with the very function that its parent does."""
    inner = getattr(node, "builder", None)
    if not isinstance(inner, StateGraph):
        return []
    reducers = {key: declared.reducer_of(inner.channels.get(key)) for key in functions.round_trip_keys(inner)}
    return [
        key for key, it in reducers.items() if it is not None and it is declared.reducer_of(parent.channels.get(key))
    ]


def parts(made: Made) -> list[dict[str, Any]]:
    """The user's tools, hooks and tasks, which count as nodes do."""
    found = []
    for name, real in made.graph.nodes.items():
        for tool in tools.tools_in(real):
            if functions.location(tool):
                found.append(part(tool.name, tool) | {"call": call_of(name, tool)})
    for middleware in made.making.middleware:
        for hook, method in tools.wrapping_hooks(middleware).items():
            found.append(part(f"{middleware.name}.{hook}", method))
    if made.builder is None:
        found += [part(it.__name__, it.func) for it in tasks(made.graph) if functions.location(it.func)]
    return list({it["name"]: it for it in found}.values())


def call_of(node: str, tool: Any) -> dict[str, Any]:
    return {"node": node, "tool": tool.name, "schema": described(tool)["schema"]}


def part(name: str, code: Any) -> dict[str, Any]:
    return {"name": name, "hints": hints.hints([code])}


def tasks(graph: Any) -> list[Any]:
    """Those of the functional API that an entrypoint names."""
    return [it for it in hints.named(node.bound for node in graph.nodes.values()) if functions.is_task(it)]
