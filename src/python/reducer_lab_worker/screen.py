"""The fast path: many cases over one pool of values, with one letter of status for each."""

import time
from collections.abc import Callable
from typing import Any

from . import guard, values
from .session import Session
from .snapshots import fingerprint
from .values import fresh
from .watchdog import Hang, watch

SECONDS_PER_TASK = 1.0
# A reducer that works in place is noticed within this many cases, before the pool can swell.
CHUNK = 64
# Only an input that was not guessed can show a crash, so one example is not enough.
EXAMPLES_PER_EXCEPTION = 16
FATAL = (Hang, MemoryError, SystemExit)
UNBUILT = object()


class Changed(Exception):
    """A call changed a value of the pool."""


class Stuck(Exception):
    """A call hung or ran out of memory, so there is no point in going on."""


def screen(
    session: Session, round: dict[str, Any], tasks: list[dict[str, Any]], step: str, patience: float
) -> dict[str, Any]:
    session.refresh()
    session.step, watch.patience = step, patience
    # Copying costs more than most reducers do, so a round runs without and is redone if the pool changed.
    try:
        results = Pool(session, round, on_copies=False).run_all(tasks)
    except Changed:
        results = Pool(session, round, on_copies=True).run_all(tasks)
    return {"tasks": results, "unreached": session.coverage.unreached()}


def built(data: Any) -> Any:
    watch.progress += 1
    try:
        return values.decode(data)
    except Exception:
        return UNBUILT


def fold(session: Session, state: Any, history: list[Any], on_copies: bool) -> Any:
    """The state after `history`. A write that raises is passed over."""
    step = session.expression(session.step, on_copies=False)
    for update in history:
        watch.progress += 1
        try:
            state = step(state, fresh(update) if on_copies else update)
        except MemoryError:
            raise
        except Exception:
            continue
    return state


def equal(left: Any, right: Any) -> bool:
    try:
        return bool(left == right)
    except Exception:
        return False


class Pool:
    def __init__(self, session: Session, round: dict[str, Any], on_copies: bool) -> None:
        self.session, self.on_copies = session, on_copies
        self.updates = [built(update) for update in round["updates"]]
        before = fingerprint(self.updates)
        self.states = [self.reach(recipe) for recipe in round["states"]]
        if fingerprint(self.updates) != before:
            raise Changed
        self.print = fingerprint([self.states, self.updates])
        self.is_whole = not any(it is UNBUILT for it in self.states + self.updates)
        self.updates.append(None)

    def reach(self, recipe: dict[str, Any]) -> Any:
        start, history = built(recipe["start"]), [self.updates[index] for index in recipe["history"]]
        if start is UNBUILT or any(update is UNBUILT for update in history):
            return UNBUILT
        return fold(self.session, start, history, self.on_copies)

    def verify(self) -> None:
        if not self.on_copies and fingerprint([self.states, self.updates[:-1]]) != self.print:
            raise Changed

    def run_all(self, tasks: list[dict[str, Any]]) -> list[dict[str, Any]]:
        results: list[dict[str, Any]] = [{"statuses": [], "raised": {}, "novel": [], "collected": []} for _ in tasks]
        try:
            for task, result in zip(tasks, results, strict=True):
                self.run(task, result)
            self.verify()
        except Stuck:
            pass
        return [{**it, "statuses": "".join(it["statuses"]), "raised": list(it["raised"].values())} for it in results]

    def run(self, task: dict[str, Any], result: dict[str, Any]) -> None:
        left, right = (self.session.expression(side, self.on_copies) for side in task["sides"])
        if task["watch"] or task["trace"]:
            left = self.observed(task, result)
        cases, deadline = task["cases"], time.monotonic() + SECONDS_PER_TASK
        done, size = 0, 4
        while done < len(cases) and time.monotonic() < deadline:
            self.compare(left, right, cases[done : done + size], result["statuses"], task["watch"])
            done, size = done + size, min(size * 4, 1024)
            if task["watch"] and (done >= len(cases) or CHUNK <= done < 4 * CHUNK):
                self.verify()
        for index in result.pop("touched", ()):
            result["statuses"][index] = "!"

    def compare(
        self,
        left: Callable[..., Any],
        right: Callable[..., Any],
        cases: list[list[int]],
        statuses: list[str],
        notes_idle: bool,
    ) -> None:
        states, updates, note, is_whole = self.states, self.updates, statuses.append, self.is_whole
        for i, j, k, m in cases:
            s, a, b, c = states[i], updates[j], updates[k], updates[m]
            if not is_whole and any(it is UNBUILT for it in (s, a, b, c)):
                note("-")
                continue
            watch.progress += 1
            raised = 0
            try:
                try:
                    x = left(s, a, b, c)
                except FATAL:
                    raise
                except BaseException:
                    raised = 1
                y = right(s, a, b, c)
            except FATAL:
                note("!")
                raise Stuck from None
            except BaseException:
                raised += 2
            if raised:
                note(" lrb"[raised])
            elif equal(x, y) or (self.session.compares_fields and fingerprint(x) == fingerprint(y)):
                note("i" if notes_idle and equal(x, s) else "=")
            else:
                note("o" if type(x) is type(y) is list and sorted(map(id, x)) == sorted(map(id, y)) else "d")

    def observed(self, task: dict[str, Any], result: dict[str, Any]) -> Callable[..., Any]:
        """The left side, wrapped so that it reports what it did."""
        call, coverage = self.session.expression(task["sides"][0], on_copies=False), self.session.coverage
        statuses, touched = result["statuses"], result.setdefault("touched", [])
        trace, watched, collect = task["trace"], task["watch"], task["collect"]

        def left(*operands: Any) -> Any:
            index, lines, state = len(statuses), len(coverage.hit), operands[0]
            if self.on_copies:
                operands = tuple(map(fresh, operands[: 1 + task["arity"]]))
                before = fingerprint(operands)
            guard.effects.clear()
            try:
                value = coverage.run(call, *operands) if trace else call(*operands)
            except BaseException as error:
                place = error.__traceback__
                while place and place.tb_next:
                    place = place.tb_next
                kind = (type(error).__name__, place and place.tb_lineno)
                if (
                    watched
                    and kind not in result["raised"]
                    and self.session.raised.get(kind, 0) < EXAMPLES_PER_EXCEPTION
                ):
                    self.session.raised[kind] = self.session.raised.get(kind, 0) + 1
                    result["raised"][kind] = index
                raise
            finally:
                if len(coverage.hit) > lines:
                    result["novel"].append(index)
                if watched and (guard.effects or (self.on_copies and fingerprint(operands) != before)):
                    touched.append(index)
            if index < collect:
                result["collected"].append((index, values.encode(state), values.encode(value)))
            return value

        return left
