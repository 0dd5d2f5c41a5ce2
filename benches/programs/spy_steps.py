"""Notes what LangGraph does at each barrier. No public hook shows a step that fails, so this patches private ones."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from typing import Any
from unittest.mock import patch

from langgraph.channels import BinaryOperatorAggregate, LastValue
from langgraph.errors import InvalidUpdateError
from langgraph.pregel import _loop
from record import Step
from spy_calls import RUN

LONGEST_LIST = 2_000


class Runaway(Exception):
    """An echo in a stuck loop doubles a list at each turn."""


def is_key(channel: str) -> bool:
    return not channel.startswith(("__", "branch:", "join:"))


def values(channels: dict[str, Any]) -> dict[str, Any]:
    return deepcopy({key: it.get() for key, it in channels.items() if is_key(key) and it.is_available()})


def spy_on_update(update: Any) -> Any:
    def spied(channel: Any, writes: Sequence[Any]) -> Any:
        try:
            return update(channel, writes)
        except InvalidUpdateError:
            RUN.get().conflicts.append(channel.key)
            if not RUN.get().is_lenient:
                raise
            return update(channel, writes[-1:])

    return spied


def spy_on_barrier(apply_writes: Any) -> Any:
    # Holding the channels keeps their id from being used again.
    scopes: dict[int, Any] = {}

    def spied(checkpoint: Any, channels: dict[str, Any], tasks: Any, *rest: Any, **options: Any) -> Any:
        run, tasks, scope, before = RUN.get(), list(tasks), id(channels), values(channels)
        scopes[scope] = channels
        names = [it.name for it in tasks]
        placed = {id(call) for step in run.steps for call in step.calls}
        previous = next((it.after for it in reversed(run.steps) if it.scope == scope), before)
        step = Step(
            scope,
            names,
            writes=[(it.name, key, deepcopy(value)) for it in tasks for key, value in it.writes if is_key(key)],
            calls=[it for it in run.calls if it.node in names and id(it) not in placed],
            before=before,
            leaked={key for key in before if before[key] != previous.get(key)},
        )
        run.steps.append(step)
        updated = apply_writes(checkpoint, channels, tasks, *rest, **options)
        step.after = values(channels)
        joins = {name: it for name, it in channels.items() if name.startswith("join:")}
        step.waiting = {name.rpartition(":")[2] for name, it in joins.items() if it.seen and it.seen != it.names}
        if any(isinstance(it, list) and len(it) > LONGEST_LIST for it in step.after.values()):
            raise Runaway
        return updated

    return spied


@contextmanager
def spying() -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(patch.object(_loop, "apply_writes", spy_on_barrier(vars(_loop)["apply_writes"])))
        for channel in (LastValue, BinaryOperatorAggregate):
            stack.enter_context(patch.object(channel, "update", spy_on_update(channel.update)))
        yield
