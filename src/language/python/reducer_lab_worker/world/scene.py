"""Who is running now, and how it gets an answer from Rust."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from .. import chance, values
from ..slices import Unloaded
from ..watchdog import Stopped
from ..wire import wire

# How often one task may sleep or turn to a stand-in. One that polls for a result would never get it.
FUEL = 2_000


class Started(BaseException):
    """Code that was only being loaded has started the application."""


@dataclass
class Actor:
    """A task, or one tool call of it."""

    # The same for the same task, in whatever order tasks run.
    place: str
    # The same for every task of one node.
    site: str
    # What the outermost task was seen to do.
    notes: dict[str, Any]
    hints: dict[str, list[Any]]
    # The class that the model's next reply is to be parsed into.
    form: Any = None
    counts: Counter[str] = field(default_factory=Counter)

    def next_place(self, kind: str) -> str:
        self.counts[kind] += 1
        return f"{self.place}/{kind}{self.counts[kind]}"


@dataclass
class Scene:
    # Set while a reducer is checked, whose verdict must not rest on a stand-in.
    is_real_only: bool = False
    # No graph runs while code is only being loaded.
    runs_graphs: bool = False
    # The names of the packages and variables that something stands in for.
    stand_ins: set[str] = field(default_factory=set)
    has_made_up_arguments: bool = False
    # While code is loaded, each function that has asked whether a stand-in is true, by its file and name.
    guessers: list[tuple[str, str]] = field(default_factory=list)


scene = Scene()
actor: ContextVar[Actor | None] = ContextVar("actor", default=None)
# Code that runs while modules load has no task.
loader = Actor("", "", {}, {})


@contextmanager
def acting(who: Actor, seconds: float) -> Iterator[None]:
    """A task has its own clock and random numbers, so that the order of tasks does not change them."""
    tokens = actor.set(who), chance.source.set(chance.Source(who.place, seconds))
    try:
        yield
    finally:
        actor.reset(tokens[0])
        chance.source.reset(tokens[1])


def spend(what: str) -> None:
    """Notes one use of the stand-in for `what`."""
    if scene.is_real_only:
        raise Unloaded from ModuleNotFoundError(f"it needs {what}")
    who = actor.get() or loader
    who.notes["used_a_stand_in"] = True
    tire(who)


def tire(who: Actor) -> None:
    who.counts["fuel"] += 1
    if who.counts["fuel"] > FUEL:
        raise Stopped("it keeps waiting for something that a stand-in does not give")


def ask(kind: str, **details: Any) -> Any:
    """What Rust draws for the running task."""
    who = actor.get()
    if scene.is_real_only:
        spend("a model")
    if who is None:
        raise Started
    who.counts["fuel"] += FUEL // 50
    tire(who)
    who.notes["has_asked"] = True
    question = {"place": who.next_place(kind), "site": who.site, "hints": who.hints, "topic": {kind: details}}
    return values.decode(wire.ask(question))
