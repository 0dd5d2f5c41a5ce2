"""Builds one of the fuzzer's graphs in real LangGraph, and reports all that can be seen of its run."""

import asyncio
import importlib.metadata
import operator
import sys
from collections.abc import Callable
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, RemoveMessage
from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError, InvalidUpdateError
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.types import Command, Overwrite, Send, interrupt

from . import values
from .finish_order import FinishOrder

MESSAGES: dict[str, Any] = {"human": HumanMessage, "ai": AIMessage, "remove": RemoveMessage}
ENDS = {"START": START, "END": END}


def latest_orders(old: Any, new: Any) -> Any:
    ranked = sorted([*(old or {}).items(), *(new or {}).items()], key=lambda it: (it[1]["version"], it[1]["status"]))
    return dict(ranked)


# Each built-in reducer's start type, and the Python that it stands for.
TWINS: dict[str, tuple[type, Any]] = {
    "merge_orders": (dict, lambda old, new: {**(old or {}), **new}),
    "latest_orders": (dict, latest_orders),
    "dedup_ids": (list, lambda old, new: (old or []) + [it for it in new if it not in (old or [])]),
    "unique_ids": (list, lambda old, new: list(dict.fromkeys([*(old or []), *(new or [])]))),
    "add_messages": (list, add_messages),
    "append": (list, operator.add),
    "append_in_place": (list, operator.iadd),
    "append_batch": (list, DeltaChannel(lambda old, writes: old + [it for write in writes for it in write])),
    "add": (int, operator.add),
    "max": (int, lambda old, new: max(old, new)),
    "min": (int, lambda old, new: min(old, new)),
    "union": (set, operator.or_),
    "last_write": (type(None), lambda _, new: new),
}


class NodeFailure(Exception):
    pass


def version(_: object) -> str:
    if sys.version_info < (3, 11):
        raise RuntimeError("before Python 3.11, LangGraph's `interrupt` fails in an asynchronous run")
    return importlib.metadata.version("langgraph")


def run(_: object, spec: dict[str, Any], orders: list[list[list[str]]], recursion_limit: int) -> list[Any]:
    builder = build(spec)
    return [asyncio.run(observe(builder, spec, order, recursion_limit)) for order in orders]


async def observe(builder: Any, spec: dict[str, Any], order: list[list[str]], recursion_limit: int) -> Any:
    graph, thread = builder.compile(checkpointer=InMemorySaver()), {"configurable": {"thread_id": "1"}}
    config = {**thread, "recursion_limit": recursion_limit, "callbacks": [FinishOrder(order)]}
    given: Any = {key: live_value(spec, key, it) for key, it in spec.get("input", {}).items()}
    pauses, error, output = [], None, None
    while True:
        try:
            output = await graph.ainvoke(given, config, durability="sync")
        except Exception as raised:
            error, output = describe(raised), None
        waiting = output.get("__interrupt__") if output else None
        if not waiting:
            break
        pauses.append((await graph.aget_state(thread)).values)
        given = Command(resume={it.id: True for it in waiting})
    history = [it async for it in graph.aget_state_history(thread)]
    checkpoints = [it.values for it in reversed(history) if it.metadata["step"] >= 0]
    # A graph without channels shows its internal ones.
    checkpoints = [{key: it for key, it in state.items() if ":" not in key} for state in checkpoints]
    return values.encode(plain({"checkpoints": checkpoints, "pauses": pauses, "error": error, "output": output}))


def describe(error: Exception) -> str:
    if isinstance(error, NodeFailure):
        return f"node `{error}` failed: as it was told to"
    if isinstance(error, (InvalidUpdateError, GraphRecursionError)):
        return f"{type(error).__name__}: {str(error).splitlines()[0].partition(' You can')[0]}"
    return "a reducer raised"


def plain(value: Any) -> Any:
    if isinstance(value, BaseMessage):
        return {"role": value.type, "content": value.content, "id": value.id}
    if isinstance(value, Overwrite):
        return WRAPPER
    if isinstance(value, dict):
        return {key: plain(it) for key, it in value.items()}
    return [plain(it) for it in value] if isinstance(value, list) else value


WRAPPER = object()


def digest(value: Any) -> int:
    """The same number that the engine's nodes and routers decide by."""
    if isinstance(value, list):
        total = sum(weight * (1 + digest(it)) for weight, it in enumerate(value, 1))
    elif isinstance(value, (dict, set)):
        total = sum(map(digest, [*value, *value.values()] if isinstance(value, dict) else value))
    else:
        total = sum(map(ord, value)) if isinstance(value, str) else value if type(value) is int else 0
    return total % 1_000_003


def read(state: Any, key: str) -> int:
    return digest(plain(state[key])) if key in state else 1


def live_value(spec: dict[str, Any], key: str, data: Any) -> Any:
    reducer = spec["channels"][key].get("reducer")
    if reducer == "add_messages":
        fields = [it["$object"][1] if "$object" in it else it for it in data]
        return [MESSAGES[it["role"]].model_construct(content=it["content"], id=it.get("id")) for it in fields]
    if reducer == "latest_orders" and data:
        return {key: it["$object"][1] if "$object" in it else it for key, it in data.items()}
    return set(values.decode(data)) if reducer == "union" else values.decode(data)


def targets(listed: list[Any]) -> list[Any]:
    return [ENDS.get(it, it) if isinstance(it, str) else Send(it["send"], it["argument"]) for it in listed]


def node(spec: dict[str, Any], name: str) -> Callable[[Any], Any]:
    own = spec["nodes"][name]

    async def run_node(state):  # type: ignore[no-untyped-def]  # An annotation would become its input schema.
        if own.get("interrupt"):
            interrupt(name)
        if own.get("fails"):
            raise NodeFailure(name)
        seen = digest(state) if isinstance(state, int) else sum(read(state, key) for key in own.get("reads", []))
        update = []
        for write in own.get("writes", []):
            choices = ([write["value"]] if "value" in write else []) + write.get("choices", [])
            value = live_value(spec, write["key"], choices[seen % len(choices)])
            update.append((write["key"], Overwrite(value) if write.get("overwrite") else value))
        return Command(update=update, goto=targets(own.get("goto", [])))

    return run_node


def router(own: dict[str, Any], name: str) -> Callable[[Any], Any]:
    async def route(state):  # type: ignore[no-untyped-def]
        key = own.get("reads")
        if "equals" in own:
            choice = int(key not in state or plain(state[key]) != values.decode(own["equals"]))
        else:
            choice = read(state, key) if key else 0
        return targets(own["branches"][choice % len(own["branches"])])

    route.__name__ = name
    return route


def build(spec: dict[str, Any]) -> Any:
    values.name_sentinel("Overwrite", WRAPPER)
    hints: dict[str, Any] = {}
    for key, channel in spec.get("channels", {}).items():
        start, reducer = TWINS[channel["reducer"]] if "reducer" in channel else (Any, None)
        is_unset = channel.get("unset") and not isinstance(reducer, DeltaChannel)
        hints[key] = Annotated[Any if is_unset else start, reducer] if reducer else Any

    def schema(name: str, keys: list[str] | None) -> Any:
        return TypedDict(name, {key: hint for key, hint in hints.items() if keys is None or key in keys})  # type: ignore[operator]

    builder = StateGraph(
        schema("State", None),
        input_schema=schema("In", spec.get("input-keys")),
        output_schema=schema("Out", spec.get("output-keys")),
    )
    for name, own in spec.get("nodes", {}).items():
        action: Any = build(own["subgraph"]).compile() if "subgraph" in own else node(spec, name)
        builder.add_node(name, action, defer=own.get("defer", False))
    for source, target in spec.get("edges", []) + spec.get("joins", []):
        builder.add_edge(ENDS.get(source, source) if isinstance(source, str) else source, ENDS.get(target, target))
    for index, own in enumerate(spec.get("routers", [])):
        builder.add_conditional_edges(ENDS.get(own["after"], own["after"]), router(own, f"route{index}"))
    return builder
