"""Runs a task's node and routers so that one which stops gets an invented result, and the run goes on."""

import asyncio
import copy
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

from langchain_core.runnables import Runnable, RunnableLambda
from langgraph._internal._runnable import RunnableSeq
from langgraph.errors import GraphBubbleUp, GraphInterrupt, InvalidUpdateError, ParentCommand
from langgraph.pregel._read import DEFAULT_BOUND
from langgraph.pregel._retry import _should_retry_on
from langgraph.pregel._write import ChannelWriteTupleEntry
from langgraph.types import Command, Send

from ..watchdog import Hang, Stopped
from ..world import scene
from ..world.absent import TEXT, Result, StandIn
from . import functions, hints
from .observe import Call, as_list
from .take import current

# These are LangGraph's own business, or end the run.
PASSING = (GraphBubbleUp, Hang, asyncio.CancelledError, GeneratorExit)
END = "__end__"


@dataclass
class Guarded(Runnable[Any, Any]):
    inner: Any
    # Is given the argument and the run's configuration, and stays open for the length of the call.
    watcher: Callable[[Any, Any], AbstractContextManager[Call]]
    # Raises if the result is of no use.
    accept: Callable[[Any], None]
    recover: Callable[[BaseException], Any]

    def invoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        try:
            with self.watcher(input, config) as call:
                call.result = self.inner.invoke(call.argument, config, **options)
            self.accept(call.result)
        except BaseException as error:
            return self.stopped(error)
        return call.result

    async def ainvoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        try:
            with self.watcher(input, config) as call:
                call.result = await self.inner.ainvoke(call.argument, config, **options)
            self.accept(call.result)
        except BaseException as error:
            return self.stopped(error)
        return call.result

    def stopped(self, error: BaseException) -> Any:
        who = scene.actor.get()
        if isinstance(error, GraphInterrupt) and who and not current[0].paused:
            current[0].paused = who.hints
        if isinstance(error, GraphInterrupt) and who:
            who.notes.update(has_asked=True, has_a_guess=True)
        if isinstance(error, ParentCommand):
            self.accept(None)
        if isinstance(error, PASSING):
            raise error
        if who:
            who.counts["fuel"] = 0
        return self.recover(error)


def unwatched(argument: Any, _: Any) -> AbstractContextManager[Call]:
    return nullcontext(Call(argument))


class Node:
    def __init__(self, task: Any, node: Any, is_inner: bool) -> None:
        self.task, self.node, self.is_inner = task, node, is_inner
        self.failures = 0

    def accept(self, result: Any) -> None:
        if isinstance(result, StandIn) and self.node is not None and self.node.channels != "__start__":
            raise Stopped("it returns what a stand-in gave it")
        current[0].note(self.task.name, None, self.is_inner)
        if not self.is_inner and self.node is not None and is_refused(self.node, result):
            current[0].seen[self.task.id]["refused"] = type(result).__name__

    def recover(self, error: BaseException) -> Any:
        self.failures += 1
        who = scene.actor.get()
        assert who is not None
        if isinstance(error, Exception):
            policy = next((it for it in self.task.retry_policy or () if _should_retry_on(it, error)), None)
            if policy and self.failures < policy.max_attempts:
                raise error
            if getattr(self.node, "error_handler_node", None):
                current[0].note(self.task.name, error, self.is_inner)
                raise error
        current[0].note(self.task.name, error, self.is_inner)
        who.notes["is_doubtful"] = True
        if self.node is None or self.node.channels == "__start__":
            return Result(self.task.name)
        if self.is_inner:
            return None
        who.notes["is_invented"] = True
        drawn = scene.ask("write", node=self.task.name)
        return Command(update=drawn["update"], goto=drawn["goto"])


def is_refused(node: Any, result: Any) -> bool:
    """Asks the function by which LangGraph makes writes of a node's result."""
    if any(isinstance(it, (dict, Command)) for it in as_list(result)):
        return False
    try:
        for entry in (it for writer in node.writers[:1] for it in getattr(writer, "writes", ())[:1]):
            if isinstance(entry, ChannelWriteTupleEntry):
                entry.mapper(result)
    except InvalidUpdateError:
        return True
    return False


class Router:
    def __init__(self, source: str, branch: Any, is_inner: bool) -> None:
        self.source, self.ends, self.is_inner = source, branch.ends, is_inner

    def accept(self, result: Any) -> None:
        for route in result if isinstance(result, (list, tuple)) else [result]:
            is_known = route in self.ends if self.ends and not isinstance(route, Send) else route is not None
            if not is_known or isinstance(route, StandIn):
                raise Stopped("its router gives a route that the graph does not have")

    def recover(self, error: BaseException) -> Any:
        who = scene.actor.get()
        assert who is not None
        who.notes["is_doubtful"] = True
        current[0].note(f"the router after {self.source}", error, True)
        if self.ends:
            return list(self.ends)[scene.ask("choice", count=len(self.ends)) % len(self.ends)]
        return END if self.is_inner else scene.ask("route", node=self.source)


def fail(_: Any) -> None:
    raise RuntimeError(TEXT)


def guarded(task: Any, node: Any, is_inner: bool) -> Any:
    """What to run in the place of `task.proc`. A task of the functional API has no `node`."""
    observer = None if is_inner or node is None else current[0].observer
    bound, *writers = task.proc.steps if node is None else [node.bound, *node.flat_writers]
    steps = [guarded_writer(it, task.name, observer, is_inner) for it in writers]
    if bound is not DEFAULT_BOUND:
        watcher = partial(observer.watch_node, bound) if observer else unwatched
        own = Node(task, node, is_inner)
        if not is_inner and current[0].must_fail and task.name == current[0].alone:
            bound = RunnableLambda(fail)
        steps.insert(0, Guarded(bound, watcher, own.accept, own.recover))
    return RunnableSeq(*steps) if len(steps) > 1 else steps[0] if steps else task.proc


def guarded_writer(writer: Any, source: str, observer: Any, is_inner: bool) -> Any:
    if (branch := hints.branch_of(writer)) is None:
        return writer
    watcher = partial(observer.watch_router, functions.location(branch.path)) if observer else unwatched
    router = Router(source, branch, is_inner)
    branch = branch._replace(path=Guarded(branch.path, watcher, router.accept, router.recover))
    twin = copy.copy(writer)
    twin.func, twin.afunc = (getattr(branch, it.__name__) for it in (writer.func, writer.afunc))
    return twin
