"""Runs a program on real LangGraph, on every input that it can tell apart."""

import asyncio
import itertools
import re
import sys
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, is_dataclass
from types import ModuleType
from typing import Any
from unittest.mock import patch

from langgraph.errors import GraphRecursionError, InvalidUpdateError
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from pydantic import BaseModel, ValidationError
from record import Run
from spy_calls import RUN, spy_on_class, spy_on_runnable
from spy_steps import Runaway, spying

from model import EMPTY, FLAG, HELD, Program

# The limit is above the longest correct program. One task at a time makes changes in place repeatable.
CONFIG = {"recursion_limit": 30, "max_concurrency": 1}
PASSABLE = (InvalidUpdateError, KeyError, AttributeError)
# Any other failure is a slip of the generator.
EXPECTED = (*PASSABLE, GraphRecursionError, Runaway, ValidationError)


@dataclass
class Truth:
    program: Program
    # As LangGraph runs them.
    real: list[Run]
    # The same, but carried on past each failure that can be passed.
    runs: list[Run]
    # The keys whose channels have no reducer.
    plain: set[str]


def load(source: str) -> tuple[Any, list[Any]]:
    builders, compile_graph = [], StateGraph.compile

    def noting(builder: Any) -> Any:
        builders.append(builder)
        return compile_graph(builder)

    # Dataclasses and pydantic look their module up by name.
    module = sys.modules["generated"] = ModuleType("generated")
    with patch.object(StateGraph, "compile", noting):
        exec(source, vars(module))
    for builder in builders:
        for name, spec in builder.nodes.items():
            if not isinstance(spec.runnable, Pregel):
                spy_on_runnable(spec.runnable, name, is_router=False)
            for branch in builder.branches.get(name, {}).values():
                spy_on_runnable(branch.path, name, is_router=True)
        for schema in builder.schemas:
            if is_dataclass(schema) or issubclass(schema, BaseModel):
                spy_on_class(schema)
    return module.graph, builders


def inputs(p: Program, source: str) -> Iterator[dict[str, Any]]:
    # A flag that is only declared cannot change a run.
    used = [it for it in p.flags if re.search(rf'[".]{it}\b', source)]
    keys = [it for it in p.keys if it.type != FLAG]
    bare = {it.name: EMPTY[it.type] if it.reducer else HELD[it.type] for it in keys if it.given}
    full = {it.name: HELD[it.type] for it in keys}
    for bits in itertools.product([False, True], repeat=len(used)):
        flags = dict.fromkeys(p.flags, False) | dict(zip(used, bits, strict=True))
        yield bare | flags
        yield full | flags


def run_once(graph: Any, given: dict[str, Any], is_async: bool, is_lenient: bool) -> Run:
    run = Run(given, is_lenient)
    RUN.set(run)
    try:
        if is_async:
            asyncio.run(graph.ainvoke(deepcopy(given), CONFIG))
        else:
            graph.invoke(deepcopy(given), CONFIG)
    except EXPECTED as failure:
        run.failure = failure
    return run


def find_truth(p: Program, source: str) -> Truth:
    graph, builders = load(source)
    is_async = "async def" in source
    with spying():
        real = [run_once(graph, it, is_async, is_lenient=False) for it in inputs(p, source)]
        runs = [
            run_once(graph, it.input, is_async, is_lenient=True) if isinstance(it.failure, PASSABLE) else it
            for it in real
        ]
    plain = {key for it in builders for key, channel in it.channels.items() if not hasattr(channel, "operator")}
    return Truth(p, real, runs, plain)
