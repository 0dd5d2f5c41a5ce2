"""Calls into user code, which may raise, hang or give values that cannot be compared."""

from collections.abc import Callable
from typing import Any

from . import values
from .watchdog import Hang, watch

FATAL = (Hang, MemoryError, SystemExit)


class NoValue:
    """Stands where there is no value, and equals nothing."""

    def __init__(self, kind: str) -> None:
        # The exception's class and line.
        self.kind = kind

    def __eq__(self, _: object) -> bool:
        return False


UNBUILT = NoValue("")


class Stuck(Exception):
    """The call at `position` hung or ran out of memory, so there is no point in going on."""

    def __init__(self, position: int) -> None:
        self.position = position


def built(data: Any) -> Any:
    watch.progress += 1
    try:
        return values.decode(data)
    except Exception:
        return UNBUILT


def fold(step: Callable[..., Any], state: Any, history: list[Any]) -> Any:
    """The state after `history`. A write that raises is passed over."""
    for update in history:
        watch.progress += 1
        try:
            state = step(state, update)
        except Exception as error:
            if isinstance(error, MemoryError) or is_out_of_threads(error):
                raise
    return state


def is_out_of_threads(error: BaseException) -> bool:
    return isinstance(error, RuntimeError) and error.args == ("can't start new thread",)


def equal(left: Any, right: Any) -> bool:
    try:
        return bool(left == right)
    except Exception:
        return False


def is_shuffle(left: Any, right: Any) -> bool:
    """Whether both are lists of the very same items."""
    return (
        type(left) is type(right) is list
        and len(left) == len(right)
        and sorted(map(id, left)) == sorted(map(id, right))
    )


def each(function: Callable[..., Any], columns: list[list[Any]]) -> tuple[list[Any], bool]:
    """The result for each row, and whether any raised. A loop in Python would cost as much as a reducer does."""
    results: list[Any] = []
    watch.progress += 1
    watch.results, pending, count = results, map(function, *columns), len(columns[0])
    attempts = 0
    while len(results) < count:
        attempts += 1
        try:
            results.extend(pending)
        except FATAL:
            raise Stuck(len(results)) from None
        except BaseException as error:
            results.append(NoValue(f"{type(error).__name__}:{innermost_line(error)}"))
        else:
            # `extend` takes this exception for the end of the rows.
            results += [NoValue("StopIteration")] if len(results) < count else []
    return results, attempts > 1 or type(results[-1]) is NoValue


def innermost_line(error: BaseException) -> int:
    place = error.__traceback__
    while place and place.tb_next:
        place = place.tb_next
    return place.tb_lineno if place else 0
