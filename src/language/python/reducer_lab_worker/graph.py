"""Builds the user's graph, and says what it is made of."""

import asyncio
import importlib
import inspect
import os
import sqlite3
from contextlib import suppress
from typing import Any

from langgraph.channels import LastValue
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel

from .describe import unwrapped
from .session import Session

# The one channel of a graph whose state has no keys.
ROOT = "__root__"
# By module. Older releases lack some.
REDUCING_CHANNELS = {"binop": "BinaryOperatorAggregate", "delta": "DeltaChannel", "transcript": "TranscriptChannel"}
connect = sqlite3.connect


def load(session: Session, program: dict[str, Any], environment: dict[str, str]) -> None:
    os.environ.update(environment)
    # The graph's own saver is replaced, and its file must not be touched.
    vars(sqlite3)["connect"] = lambda *_, **__: connect(":memory:", check_same_thread=False)
    session.begin(program)
    session.load()


def parameters(session: Session) -> list[str] | None:
    if not inspect.isfunction(session.target):
        return None
    return [it.name for it in inspect.signature(session.target).parameters.values() if it.default is it.empty]


def describe(session: Session, configs: int | None) -> dict[str, Any] | None:
    session.factory_configs = configs
    graph = compiled(session, None)
    if graph is None:
        return None
    builder = getattr(graph, "builder", None)
    has_keys = builder is not None and ROOT not in builder.channels
    return {
        "channels": {key: channel_kind(channel) for key, channel in state_channels(graph).items()},
        "input_keys": list(builder.schemas[builder.input_schema]) if builder and has_keys else None,
        "nodes": {
            name: {
                "location": location(session, node.bound),
                "inner_keys": [key for inner in node.subgraphs for key in state_channels(inner)],
                "passes_through": passed_through(graph, node.bound),
            }
            for name, node in graph.nodes.items()
        },
    }


def compiled(session: Session, saver: Any) -> Any:
    """The graph with `saver` in the place of its own, or None if the target is no graph."""
    found: Any = session.target
    if session.factory_configs is not None:
        found = found(*[{"configurable": {}}] * session.factory_configs)
        if hasattr(found, "__aenter__"):
            found = found.__aenter__()
        if inspect.iscoroutine(found):
            found = asyncio.run(found)
    if isinstance(found, StateGraph):
        found = found.compile()
    if not isinstance(found, Pregel):
        return None
    return found.copy({"checkpointer": saver, "interrupt_before_nodes": [], "interrupt_after_nodes": [], "cache": None})


def state_channels(graph: Any) -> dict[str, Any]:
    """Without those that carry the wiring, where the two can be told apart. A remote graph shows none."""
    builder = getattr(graph, "builder", None)
    return {**builder.channels, **builder.managed} if builder else dict(getattr(graph, "channels", {}))


def channel_kind(channel: Any) -> str:
    for module, name in REDUCING_CHANNELS.items():
        with suppress(ImportError):
            if isinstance(channel, getattr(importlib.import_module(f"langgraph.channels.{module}"), name)):
                return "reduced"
    return "plain" if type(channel) is LastValue else "other"


def location(session: Session, runnable: Any) -> dict[str, Any] | None:
    """Where the function of a node or a router is, if it is the user's."""
    function = unwrapped(getattr(runnable, "func", None) or getattr(runnable, "afunc", None))[0]
    code = getattr(function, "__code__", None)
    return {"file": code.co_filename, "line": code.co_firstlineno} if code and session.owns(code.co_filename) else None


def passed_through(parent: Any, node: Any) -> list[str]:
    """The keys that a subgraph takes and hands back, and reduces with the very function that its parent does."""
    inner = getattr(node, "builder", None)
    if not isinstance(inner, StateGraph):
        return []
    shared = inner.schemas[inner.input_schema].keys() & inner.schemas[inner.output_schema].keys()
    reducers = {key: reducer_of(inner.channels.get(key)) for key in sorted(shared)}
    return [key for key, it in reducers.items() if it is not None and it is reducer_of(parent.channels.get(key))]


def reducer_of(channel: Any) -> Any:
    return getattr(channel, "operator", None) or getattr(channel, "reducer", None)


def send_index(path: tuple[Any, ...]) -> int | None:
    """Of the task with this path, if a `Send` made it."""
    return path[1] if isinstance(path[1], int) else None
