"""The reducer or graph that is loaded now, and what has been learnt about it."""

import functools
import opcode
import re
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from types import ModuleType, TracebackType
from typing import Any, Protocol

from . import guard, values
from .calls import is_out_of_threads
from .coverage import Coverage
from .messages import public
from .slices import Slices, Unloaded
from .snapshots import Outside
from .watchdog import Hang, Stopped

RAISE = opcode.opmap["RAISE_VARARGS"]
MAX_MESSAGE = 500
KINDS = (
    (Hang, "hang"),
    (MemoryError, "memory"),
    (SystemExit, "exit"),
    (guard.Blocked, "blocked"),
    (Unloaded, "unloaded"),
    (Stopped, "stopped"),
)


class Loader(Protocol):
    """Makes the user's modules, in part or whole."""

    @property
    def loaded(self) -> list[ModuleType]: ...

    def owns(self, file: str) -> bool: ...

    def unload(self) -> None: ...

    def load_all(self) -> None: ...

    def target(self, snippet: Any) -> Any: ...

    def roots(self, target: Any) -> list[Any]:
        """The functions through which the target can reach outside variables."""

    def evaluate(self, snippet: dict[str, Any]) -> Any: ...

    def field(self, annotation: Any) -> tuple[Any, str | None]:
        """A field's type, and the module in which its names are to be looked up."""


class Session:
    def __init__(self) -> None:
        self.loader: Loader = Slices([])
        self.begin({}, self.loader)

    def begin(self, program: dict[str, Any], loader: Loader) -> None:
        self.loader.unload()
        guard.forget_data()
        self.program, self.loader = program, loader
        # The folders and files of a library whose code counts as the user's.
        self.owned: tuple[str, ...] = ()
        self.coverage = Coverage(self.owns)
        self.scopes: list[dict[str, Any]] = []
        # Set once a call has changed an outside variable. Each request then starts from a fresh load.
        self.stateful = False
        # Set once `==` has told apart two values with equal fields.
        self.compares_fields = False

    def owns(self, file: str) -> bool:
        return self.loader.owns(file) or file.startswith(self.owned)

    def load(self) -> None:
        self.loader.unload()
        values.forget()
        self.loader.load_all()
        self.adopt()

    def adopt(self) -> None:
        """Takes the target from what has been loaded."""
        self.target = self.loader.target(self.program.get("target"))
        invariants = [self.loader.evaluate(snippet) for snippet in self.program["invariants"]]

        def invariant(index: int, state: Any) -> Any:
            answer = invariants[index](values.fresh(state))
            if isinstance(answer, (Awaitable, Iterator, AsyncIterator)):
                raise TypeError("an invariant must answer at once, so it cannot be async or a generator")
            if not answer:
                raise BrokenInvariant
            return state

        self.names: dict[str, Any] = {"f": self.target, "reload": reload, "invariant": invariant, "copy": values.fresh}
        self.expressions: dict[str, Callable[..., Any]] = {}
        self.outside = Outside(self.loader.roots(self.target), self.loader.loaded)
        self.at_load = self.outside.snapshot()

    def has_changed(self) -> bool:
        return self.outside.snapshot() != self.at_load

    def refresh(self) -> None:
        """Undoes whatever earlier calls did to outside variables."""
        if self.stateful or self.has_changed():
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
        message = re.sub(r" at 0x[0-9a-f]+", "", str(error)[:MAX_MESSAGE])
        return {
            "kind": "invariant" if isinstance(error, BrokenInvariant) else kind,
            "class": type(error).__name__,
            "message": public(error, message) if guard.has_read_data() else message,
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
