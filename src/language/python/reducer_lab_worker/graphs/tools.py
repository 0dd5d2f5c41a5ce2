"""Notes and orders the calls of tools, and notes the hooks of middleware that are no nodes."""

import contextvars
import functools
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import StructuredTool
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt import tool_node
from langgraph.types import Command

from ..watchdog import Stopped
from ..world import scene, turns
from ..world.absent import TEXT, Base, StandIn
from ..world.models import described, is_loose, note_a_guess
from ..world.patches import when_imported, wrap
from . import functions, hints
from .observe import missed, updates
from .spies import Lookups, spy
from .take import ToolCall, current
from .tasks import PASSING

WRAPPING_HOOKS = ("wrap_model_call", "wrap_tool_call")


def install() -> None:
    wrap(tool_node.ToolNode, "__init__", with_real_tools)
    wrap(tool_node.ToolNode, "_run_one", call)
    wrap(tool_node.ToolNode, "_arun_one", call_later)
    vars(tool_node)["get_executor_for_config"] = lambda _: nullcontext(InTurn())
    when_imported("langchain.agents.middleware.types", watch_middleware)


def with_real_tools(initialise: Any, node: Any, tools: Any, **options: Any) -> None:
    def inert(tool: Any) -> StructuredTool:
        name = re.sub(r"\W", "_", tool._name if isinstance(tool, StandIn) else type(tool).__name__)
        return StructuredTool.from_function(lambda query: TEXT, name=name, description=TEXT)

    initialise(node, [inert(it) if isinstance(it, (StandIn, Base)) else it for it in tools], **options)


def tools_in(node: Any) -> list[Any]:
    """Those of a `ToolNode`, or of one that a node of the user's hands its work to."""
    holders = (it for it in [node.bound, *hints.named([node.bound])] if isinstance(it, tool_node.ToolNode))
    return list({name: tool for it in holders for name, tool in it.tools_by_name.items()}.values())


def tools_of(graph: Any) -> list[Any]:
    return [tool for node in graph.nodes.values() for tool in tools_in(node)]


class InTurn:
    def map(self, function: Callable[..., Any], *columns: Any) -> list[Any]:
        take, rows = current[0], list(zip(*columns, strict=True))
        direction = -1 if take.nested % 2 else 1
        return [contextvars.copy_context().run(function, *row) for row in rows[::direction]][::direction]


class Attempt:
    result: Any = None


@contextmanager
def attempting(node: Any, request: dict[str, Any]) -> Iterator[Attempt]:
    take, parent, name = current[0], scene.actor.get(), request["name"]
    assert parent is not None
    tool, is_inner = node.tools_by_name.get(name), "/" in parent.site
    parent.counts["calls"] += 1
    take.widest_inside = max(take.widest_inside, parent.counts["calls"])
    own = hints.tool_hints(tool)
    who = scene.Actor(f"{parent.place}/{request['id']}", f"{parent.site}/{name}", parent.notes, own)
    attempt = Attempt()
    try:
        with scene.acting(who, len(take.steps)):
            yield attempt
    except BaseException as error:
        if isinstance(error, GraphBubbleUp):
            take.paused = take.paused or own
            take.note(name, None, is_inner)
        if isinstance(error, PASSING):
            raise
        take.note(name, error, is_inner)
        attempt.result = ToolMessage(TEXT, name=name, tool_call_id=request["id"])
    else:
        has_failed = getattr(attempt.result, "status", None) == "error"
        take.note(name, Stopped("the model is told that it failed") if has_failed else None, is_inner)
    if (place := functions.location(tool)) and not is_inner:
        note_a_guess(is_loose(described(tool)["schema"]))
        if isinstance(attempt.result, (Command, list)) and (written := updates(attempt.result)):
            take.calls[id(parent.notes)].append(ToolCall({"name": name, "location": place}, written))
        else:
            parent.notes.setdefault("idle_tools", []).append(name)


def call(run: Any, node: Any, request: dict[str, Any], *arguments: Any) -> Any:
    if not current:
        return run(node, request, *arguments)
    with attempting(node, request) as attempt:
        attempt.result = run(node, request, *arguments)
    return attempt.result


async def call_later(run: Any, node: Any, request: dict[str, Any], *arguments: Any) -> Any:
    if not current:
        return await run(node, request, *arguments)
    take = current[0]
    async with nullcontext() if take.is_interleaved else turns.turn(id(scene.actor.get()), bool(take.nested % 2)):
        with attempting(node, request) as attempt:
            attempt.result = await run(node, request, *arguments)
    return attempt.result


def wrapping_hooks(middleware: Any) -> dict[str, Any]:
    """Those that the user wrote. A hook and its asynchronous twin are one."""
    methods = ((hook, getattr(middleware, prefix + hook, None)) for hook in WRAPPING_HOOKS for prefix in ("a", ""))
    return {hook: method for hook, method in methods if functions.location(method)}


def watch_middleware(module: Any) -> None:
    def watch_hooks(cls: Any, /, **options: Any) -> None:
        super(module.AgentMiddleware, cls).__init_subclass__(**options)
        for hook in WRAPPING_HOOKS:
            for name in (hook, "a" + hook):
                if inspect.isfunction(method := vars(cls).get(name)) and functions.location(method):
                    setattr(cls, name, noting(hook, method))

    module.AgentMiddleware.__init_subclass__ = classmethod(watch_hooks)


@contextmanager
def watching(name: str, request: Any) -> Iterator[None]:
    who, state, lookups = scene.actor.get(), request.state, Lookups(levels=1)
    is_watched = current and current[0].observer and current[0].has_spies and type(state) is dict
    if is_watched:
        vars(request)["state"] = spy(state, lookups)
    try:
        yield
    finally:
        vars(request)["state"] = state
    if current:
        current[0].note(name)
    if who and lookups.missed and "/" not in who.site:
        who.notes.setdefault("missed_by_hooks", {})[name] = missed(lookups, state)


def noting(hook: str, method: Any) -> Any:
    async def later(self: Any, request: Any, handler: Any) -> Any:
        with watching(f"{self.name}.{hook}", request):
            return await method(self, request, handler)

    def now(self: Any, request: Any, handler: Any) -> Any:
        with watching(f"{self.name}.{hook}", request):
            return method(self, request, handler)

    return functools.wraps(method)(later if inspect.iscoroutinefunction(method) else now)
