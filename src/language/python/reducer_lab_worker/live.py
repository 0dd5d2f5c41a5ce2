"""Loads the user's graph, and runs it under a forced finish order."""

import asyncio
import inspect
import os
import sqlite3
import traceback
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel

from . import guard, history, values
from .finish_order import FinishOrder
from .session import Session
from .watchdog import watch

# Clients refuse to be built without a key. With this one they are built, and the guard stops their calls.
KEYS = [f"{name}_API_KEY" for name in ("OPENAI", "ANTHROPIC", "GOOGLE", "GROQ", "MISTRAL", "TAVILY", "DEEPSEEK")]
SECONDS_PER_RUN = 20.0
connect = sqlite3.connect


def load(session: Session, program: dict[str, Any]) -> None:
    os.environ.update(dict.fromkeys(KEYS, "placeholder"))
    # The graph's own saver is replaced, and its file must not be touched.
    vars(sqlite3)["connect"] = lambda *_, **__: connect(":memory:", check_same_thread=False)
    session.begin(program)
    session.load()


def compiled(session: Session, saver: Any) -> Any:
    """The graph with `saver` in the place of its own, or None if the target is no graph."""
    found: Any = session.reducer
    if inspect.isfunction(session.reducer):
        required = [it for it in inspect.signature(found).parameters.values() if it.default is it.empty]
        is_factory = len(required) == 0 or (len(required) == 1 and "config" in required[0].name)
        found = found(*[{"configurable": {}}] * len(required)) if is_factory else None
        if hasattr(found, "__aenter__"):
            found = found.__aenter__()
        if inspect.iscoroutine(found):
            found = asyncio.run(found)
    if isinstance(found, StateGraph):
        found = found.compile()
    if not isinstance(found, Pregel):
        return None
    return found.copy({"checkpointer": saver, "interrupt_before_nodes": [], "interrupt_after_nodes": [], "cache": None})


def describe(session: Session) -> dict[str, Any] | None:
    graph = compiled(session, None)
    if graph is None:
        return None
    builder = getattr(graph, "builder", None)
    locations = {}
    for name, spec in getattr(builder, "nodes", {}).items():
        code = getattr(getattr(spec.runnable, "func", None) or getattr(spec.runnable, "afunc", None), "__code__", None)
        if code and session.owns(code.co_filename):
            locations[name] = {"file": code.co_filename, "line": code.co_firstlineno}
    return {
        "channels": {key: history.channel_kind(channel) for key, channel in graph.channels.items()},
        "input_keys": list(builder.schemas[builder.input_schema]) if builder else None,
        "nodes": locations,
    }


def run(
    session: Session, input: Any, orders: list[list[str]], limit: int, invariant_keys: list[str | None] | None
) -> dict[str, Any]:
    """Only a run that is given `invariant_keys` is described in full, and kept for refolding."""
    # A fake model counts its calls, so each run starts from a fresh load.
    session.load()
    graph = compiled(session, InMemorySaver(serde=JsonPlusSerializer(pickle_fallback=True)))
    thread = {"configurable": {"thread_id": "reducer-lab"}}
    config = {**thread, "recursion_limit": limit, "callbacks": [FinishOrder(orders)]}
    guard.effects.clear()
    watch.progress += 1
    watch.patience = SECONDS_PER_RUN
    reply: dict[str, Any] = {"error": None, "in_channel": False, "paused": False}
    # Closing the loop would wait for a node that never returns.
    loop = asyncio.new_event_loop()
    try:
        output = loop.run_until_complete(graph.ainvoke(input, config, durability="sync"))
        reply["paused"] = isinstance(output, dict) and "__interrupt__" in output
    except BaseException as error:
        reply["error"] = session.describe_error(error)
        modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)]
        reply["in_channel"] = any(module.startswith("langgraph.channels") for module in modules)
    loop.close()
    # A client may swallow the refusal, or wrap it in an error of its own.
    reply["refused"] = [effect.described(session.owns) for effect in guard.effects if effect.refused][:1]
    steps = history.Thread(session, graph, thread)
    if invariant_keys is not None:
        history.current[:] = [steps]
        return reply | {"steps": steps.describe(invariant_keys, with_states=True)}
    brief = [
        {"tasks": [(name, []) for name, _ in it.tasks], "state": [values.encode(it.after.values)] if it.after else []}
        for it in steps.steps
    ]
    return reply | {"steps": brief}
