"""The fast look: many cases over one pool of values, with one letter of status for each."""

import operator
import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from . import guard, values
from .calls import UNBUILT, NoValue, Stuck, built, each, equal, fold
from .session import Session
from .snapshots import fingerprint
from .watchdog import watch

Columns = list[list[Any]]


class Changed(Exception):
    """A call changed a value of the pool."""


def screen(
    session: Session,
    round: dict[str, Any],
    tasks: list[dict[str, Any]],
    step: str,
    on_copies: bool,
    shows_states: bool,
    patience: float,
    seconds: float,
) -> dict[str, Any] | None:
    """None means that the pool changed, which spoils the results."""
    session.refresh()
    watch.patience = patience
    replies: list[dict[str, Any]] = [{"statuses": "", "raised": [], "novel": [], "collected": []} for _ in tasks]
    try:
        pool = Pool(session, round, session.expression(step), on_copies)
        try:
            for task, reply in zip(tasks, replies, strict=True):
                pool.run(task, reply, time.monotonic() + seconds)
            pool.verify()
        except Stuck as stuck:
            reply["statuses"] += "-" * stuck.position + "!"
            shows_states = False
    except Changed:
        return None
    states = [None if it is UNBUILT else values.encode(it) for it in pool.states] if shows_states else []
    return {"states": states, "tasks": replies, "unreached": session.coverage.unreached()}


class Pool:
    def __init__(self, session: Session, round: dict[str, Any], step: Callable[..., Any], on_copies: bool) -> None:
        self.session, self.on_copies = session, on_copies
        self.updates = [built(update) for update in round["updates"]]
        self.prints = [] if on_copies else [(self.updates, fingerprint(self.updates))]
        self.states = [self.reach(step, recipe) for recipe in round["states"]]
        self.prints += [] if on_copies else [(self.states, fingerprint(self.states))]
        self.is_whole = not any(it is UNBUILT for it in self.states + self.updates)

    def reach(self, step: Callable[..., Any], recipe: dict[str, Any]) -> Any:
        start, history = built(recipe["start"]), [self.updates[index] for index in recipe["history"]]
        return UNBUILT if any(it is UNBUILT for it in (start, *history)) else fold(step, start, history)

    def verify(self) -> None:
        if any(fingerprint(pool) != before for pool, before in self.prints):
            raise Changed

    def run(self, task: dict[str, Any], reply: dict[str, Any], deadline: float) -> None:
        left, right = (self.side(code) for code in task["sides"])
        pools = [self.states] + [self.updates] * (len(task["cases"]) - 1)
        for start, end, verifies in task["chunks"]:
            if time.monotonic() > deadline:
                break
            columns = [[pool[it] for it in indexes[start:end]] for pool, indexes in zip(pools, task["cases"], strict=True)]
            lefts, touched = self.observe(left, columns, task, reply)
            rights = each(right, columns)
            letters = [
                "=" if is_equal is True else self.status(x, y)
                for is_equal, x, y in zip(each(operator.eq, [lefts, rights]), lefts, rights, strict=True)
            ]
            if task["watch"]:
                idle = each(operator.eq, [lefts, columns[0]])
                letters = ["i" if it is True and letter == "=" else letter for letter, it in zip(letters, idle, strict=True)]
                for position in touched:
                    letters[position] = "!"
                self.gather(lefts, start, task["collect"], reply, "l" in letters or "b" in letters)
            if verifies:
                self.verify()
            reply["statuses"] += "".join(letters)

    def side(self, code: str) -> Callable[..., Any]:
        function = self.session.expression(code)
        return function if self.is_whole else lambda *row: UNBUILT if any(it is UNBUILT for it in row) else function(*row)

    def observe(
        self, left: Callable[..., Any], columns: Columns, task: dict[str, Any], reply: dict[str, Any]
    ) -> tuple[list[Any], list[int]]:
        """The left side's results, and the positions of calls that had an effect or changed their operands."""
        given = columns
        if task["watch"] and self.on_copies:
            given = [[it if it is UNBUILT else values.fresh(it) for it in column] for column in columns]
        guard.effects.clear()
        novel: list[int] = []
        with self.session.coverage.tracing(novel) if task["trace"] else nullcontext():
            lefts = each(left, given)
        reply["novel"] += [len(reply["statuses"]) + position for position in dict.fromkeys(novel)]
        touched = [effect.position for effect in guard.effects]
        if given is not columns:
            rows = enumerate(zip(zip(*given, strict=True), zip(*columns, strict=True), strict=True))
            touched += [position for position, (after, before) in rows if fingerprint(after) != fingerprint(before)]
        return lefts, [position for position in touched if position < len(lefts)]

    def status(self, x: Any, y: Any) -> str:
        if x is UNBUILT:
            return "-"
        if raised := (type(x) is NoValue) + 2 * (type(y) is NoValue):
            return " lrb"[raised]
        if type(x) is type(y) is list and len(x) == len(y) and sorted(map(id, x)) == sorted(map(id, y)):
            return "o"
        return "=" if equal(x, y) or (self.session.compares_fields and fingerprint(x) == fingerprint(y)) else "d"

    def gather(self, lefts: list[Any], start: int, collect: int, reply: dict[str, Any], has_raised: bool) -> None:
        for index, result in enumerate(lefts[: max(0, collect - start)], start):
            if type(result) is not NoValue:
                reply["collected"].append((index, values.encode(result)))
        for index, result in enumerate(lefts if has_raised else (), start):
            if type(result) is NoValue and result.kind and all(result.kind != kind for _, kind in reply["raised"]):
                reply["raised"].append((index, result.kind))
