"""Notes what nodes and routers do with their state, without a change to their source."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import deepcopy
from typing import Any

from langgraph.types import Command
from record import Call, Run

RUN: ContextVar[Run] = ContextVar("run")
CALL: ContextVar[tuple[Call, Any] | None] = ContextVar("call", default=None)


def fields(state: Any) -> dict[str, Any]:
    return dict(state if isinstance(state, dict) else vars(state))


def note_read(state: Any, key: str) -> bool:
    """Returns whether the run should make up a value, because the key is missing."""
    current = CALL.get()
    if current is None or current[1] is not state:
        return False
    if key in (held := fields(state)):
        current[0].reads[key] = deepcopy(held[key])
        return False
    current[0].missing.add(key)
    return RUN.get().is_lenient


class SpyDict(dict[str, Any]):
    def __getitem__(self, key: str) -> Any:
        return "" if note_read(self, key) else super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        note_read(self, key)
        return super().get(key, default)


def spy_on_class(schema: Any) -> None:
    def get(self: Any, name: str) -> Any:
        is_key = not name.startswith(("_", "model_"))
        return "" if is_key and note_read(self, name) else object.__getattribute__(self, name)

    schema.__getattribute__ = get


def note_result(call: Call, result: Any) -> None:
    for part in result if isinstance(result, list) else [result]:
        if isinstance(part, Command):
            call.steers |= bool(part.goto)
            part = part.update
        call.returned |= set(fields(part or {}))


def spy_on_runnable(runnable: Any, node: str, is_router: bool) -> None:
    @contextmanager
    def watching(given: Any) -> Iterator[tuple[Call, Any]]:
        call = Call(node, is_router, steers=is_router)
        state = SpyDict(given) if isinstance(given, dict) else given
        held = fields(state)
        copies = deepcopy(held)
        RUN.get().calls.append(call)
        token = CALL.set((call, state))
        try:
            yield call, state
        finally:
            CALL.reset(token)
            call.changed_in_place = {key for key in held if held[key] != copies[key]}
            call.assigned = {key for key, value in fields(state).items() if key not in held or value is not held[key]}

    def plain(given: Any, **options: Any) -> Any:
        with watching(given) as (call, state):
            result = function(state, **options)
        if not is_router:
            note_result(call, result)
        return result

    # It uses no thread, so no sibling can change the state while a call is watched.
    async def awaited(given: Any, **options: Any) -> Any:
        if not inspect.iscoroutinefunction(function):
            return plain(given, **options)
        with watching(given) as (call, state):
            result = await function(state, **options)
        note_result(call, result)
        return result

    function: Callable[..., Any] = runnable.func or runnable.afunc
    runnable.func, runnable.afunc = runnable.func and plain, awaited
