"""The reducer or graph that is loaded now, and what has been learnt about it."""

import functools
import opcode
import re
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from types import TracebackType
from typing import Any

from . import guard, values
from .calls import is_out_of_threads
from .coverage import Coverage
from .slices import Slices, Unloaded
from .snapshots import Outside
from .watchdog import Hang

RAISE = opcode.opmap["RAISE_VARARGS"]
MAX_MESSAGE = 500
KINDS = (
    (Hang, "hang"),
    (MemoryError, "memory"),
    (SystemExit, "exit"),
    (guard.Blocked, "blocked"),
    (Unloaded, "unloaded"),
)


class Session:
    def __init__(self) -> None:
        self.slices = Slices([])
        self.begin({})

    def begin(self, program: dict[str, Any]) -> None:
        self.program = program
        self.owned: tuple[str, ...] = tuple(plan["file"] for plan in program.get("modules", []))
        self.coverage = Coverage(self.owns)
        self.scopes: list[dict[str, Any]] = []
        # Set once a call has changed an outside variable. Each request then starts from a fresh load.
        self.stateful = False
        # Set once `==` has told apart two values with equal fields.
        self.compares_fields = False
        # Set if the target is a function that makes a graph: how many run configurations it takes.
        self.factory_configs: int | None = None

    def owns(self, file: str) -> bool:
        return file.startswith(self.owned)

    def load(self) -> None:
        self.slices.unload()
        values.forget()
        self.slices = Slices(self.program["modules"])
        self.slices.load_all()
        self.target = self.slices.evaluate(self.program["target"])
        invariants = [self.slices.evaluate(snippet) for snippet in self.program["invariants"]]

        def invariant(index: int, state: Any) -> Any:
            answer = invariants[index](values.fresh(state))
            if isinstance(answer, (Awaitable, Iterator, AsyncIterator)):
                raise TypeError("an invariant must answer at once, so it cannot be async or a generator")
            if not answer:
                raise BrokenInvariant
            return state

        self.names: dict[str, Any] = {"f": self.target, "reload": reload, "invariant": invariant, "copy": values.fresh}
        self.expressions: dict[str, Callable[..., Any]] = {}
        self.outside = Outside(self.target, self.slices.modules.values())
        self.at_load = self.outside.snapshot()

    def refresh(self) -> None:
        """Undoes whatever earlier calls did to outside variables."""
        if self.stateful or self.outside.snapshot() != self.at_load:
            self.stateful = True
            self.load()
        guard.effects.clear()

    def expression(self, code: str) -> Callable[..., Any]:
        if code not in self.expressions:
            self.expressions[code] = eval(f"lambda s, a=None, b=None, c=None, *more: {code}", self.names)
        return self.expressions[code]

    def describe_error(self, error: BaseException) -> dict[str, Any]:
        """The facts from which Rust tells a refusal from a crash."""
        kind = next((name for cls, name in KINDS if isinstance(error, cls)), "raise")
        kind = "memory" if is_out_of_threads(error) else kind
        if isinstance(error, Unloaded) and error.__cause__:
            error = error.__cause__
        through: list[Any] = []
        location, explicit = None, False
        trace: TracebackType | None = error.__traceback__
        while trace is not None:
            code = trace.tb_frame.f_code
            if self.owns(code.co_filename):
                location, through = {"file": code.co_filename, "line": trace.tb_lineno}, []
            else:
                through.append(str(trace.tb_frame.f_globals.get("__name__")))
            explicit = code.co_code[trace.tb_lasti] == RAISE
            trace = trace.tb_next
        return {
            "kind": "invariant" if isinstance(error, BrokenInvariant) else kind,
            "class": type(error).__name__,
            "message": re.sub(r" at 0x[0-9a-f]+", "", str(error)[:MAX_MESSAGE]),
            "location": location,
            "through": [module for module in through if not module.startswith(str(__package__))][-8:],
            "explicit": explicit,
            "effect": error.effect.described(self.owns) if isinstance(error, guard.Blocked) else None,
        }


class BrokenInvariant(Exception):
    pass


@functools.cache
def serialiser() -> Any:
    __import__("langgraph.checkpoint.serde.jsonplus")
    return sys.modules["langgraph.checkpoint.serde.jsonplus"].JsonPlusSerializer()


def reload(value: Any) -> Any:
    return serialiser().loads_typed(serialiser().dumps_typed(value))
