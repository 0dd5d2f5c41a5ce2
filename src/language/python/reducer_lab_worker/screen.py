"""The fast look: many cases over one pool of values, with one letter of status for each."""

import operator
import time
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from . import guard, values
from .calls import UNBUILT, NoValue, Stuck, built, each, equal, fold, is_shuffle
from .session import Session
from .snapshots import fingerprint
from .watchdog import watch


class Changed(Exception):
    """A call changed a value of the pool."""


def screen(
    session: Session,
    round: dict[str, Any],
    tables: list[dict[str, Any]],
    step: str,
    on_copies: bool,
    shows_states: bool,
    patience: float,
    seconds: float,
) -> dict[str, Any] | None:
    """None means that the pool changed, which spoils the results."""
    session.refresh()
    watch.patience = patience
    deadline = time.monotonic() + seconds
    replies = [[Reply(it) for it in table["comparisons"]] for table in tables]
    try:
        pool = Pool(session, round, session.expression(step), on_copies)
        for table, own in zip(tables, replies, strict=True):
            pool.fill(table, own, deadline)
        pool.verify()
    except Changed:
        return None
    except Stuck as stuck:
        for reply in own:
            reply.statuses += "-" * stuck.position + "!"
        shows_states = False
    return {
        "states": [None if it is UNBUILT else values.encode(it) for it in pool.states] if shows_states else [],
        "compared": [vars(reply) for own in replies for reply in own],
        "has_read_data": guard.has_read_data(),
        "unreached": session.coverage.unreached(),
    }


@dataclass
class Column:
    """One value for each case of a chunk."""

    cells: list[Any]
    # Whether no cell is a `NoValue`.
    is_whole: bool
    # The cases that ran a new line, and those that had an effect or changed their operands.
    novel: Iterable[int] = ()
    touched: Iterable[int] = ()


class Reply:
    def __init__(self, comparison: dict[str, Any]) -> None:
        self.comparison, self.statuses = comparison, ""
        self.raised: list[tuple[int, str]] = []
        self.novel: list[int] = []
        self.collected: list[tuple[int, Any]] = []

    def add(self, columns: list[Column], compares_fields: bool) -> None:
        (left, right), start = (columns[side] for side in self.comparison["sides"]), len(self.statuses)
        letters = [
            "=" if is_equal is True else status(x, y, compares_fields)
            for is_equal, x, y in zip(
                each(operator.eq, [left.cells, right.cells])[0], left.cells, right.cells, strict=True
            )
        ]
        if self.comparison["watch"]:
            idle = each(operator.eq, [left.cells, columns[0].cells])[0]
            letters = [
                "i" if it is True and letter == "=" else letter for letter, it in zip(letters, idle, strict=True)
            ]
            for position in left.touched:
                letters[position] = "!"
            self.novel += [start + position for position in left.novel]
            wanted = enumerate(left.cells[: max(0, self.comparison["collect"] - start)], start)
            self.collected += [(index, values.encode(it)) for index, it in wanted if type(it) is not NoValue]
            for index, it in enumerate(() if left.is_whole else left.cells, start):
                if type(it) is NoValue and it.kind and all(it.kind != kind for _, kind in self.raised):
                    self.raised.append((index, it.kind))
        self.statuses += "".join(letters)


def status(x: Any, y: Any, compares_fields: bool) -> str:
    if is_shuffle(x, y):
        return "o"
    if x is UNBUILT or y is UNBUILT:
        return "-"
    if raised := (type(x) is NoValue) + 2 * (type(y) is NoValue):
        return " lrb"[raised]
    return "=" if equal(x, y) or (compares_fields and fingerprint(x) == fingerprint(y)) else "d"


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

    def fill(self, table: dict[str, Any], replies: list[Reply], deadline: float) -> None:
        pools = [self.states] + [self.updates] * (len(table["cases"]) - 1)
        for start, end, verifies in table["chunks"]:
            if time.monotonic() > deadline:
                break
            operands = zip(pools, table["cases"], strict=True)
            columns = [Column([pool[it] for it in indexes[start:end]], self.is_whole) for pool, indexes in operands]
            for formula in table["formulas"]:
                columns.append(self.compute(formula, [columns[index] for index in formula["inputs"]]))
            if verifies:
                self.verify()
            for reply in replies:
                reply.add(columns, self.session.compares_fields)

    def compute(self, formula: dict[str, Any], inputs: list[Column]) -> Column:
        function, is_whole = self.session.expression(formula["code"]), all(it.is_whole for it in inputs)
        given = originals = [it.cells for it in inputs]
        if formula["watch"] and self.on_copies:
            given = [[it if type(it) is NoValue else values.fresh(it) for it in cells] for cells in originals]
        guard.effects.clear()
        novel: list[int] = []
        with self.session.coverage.tracing(novel) if formula["trace"] else nullcontext():
            cells, has_raised = each(function if is_whole else passing_gaps(function), given)
        touched = [effect.position for effect in guard.effects]
        if given is not originals:
            rows = enumerate(zip(zip(*given, strict=True), zip(*originals, strict=True), strict=True))
            touched += [position for position, (after, before) in rows if fingerprint(after) != fingerprint(before)]
        # A thread that the reducer started may act after the last call.
        return Column(
            cells, is_whole and not has_raised, dict.fromkeys(novel), [it for it in touched if it < len(cells)]
        )


def passing_gaps(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*row: Any) -> Any:
        for operand in row:
            if type(operand) is NoValue:
                return operand
        return function(*row)

    return call
