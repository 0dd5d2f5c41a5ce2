"""One run of a graph: what it is to do, and what has been seen so far."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from ..session import Session
from .history import Step


@dataclass
class ToolCall:
    # The tool's name and location.
    tool: dict[str, Any]
    updates: list[tuple[str, Any]]


@dataclass
class Take:
    session: Session
    # The state's keys.
    keys: list[str]
    # For each step, its tasks in the order in which they are to run.
    orders: list[list[str]]
    # Which order the tasks of subgraphs and the calls of a `ToolNode` take.
    nested: int
    # Tasks start together, and take turns at each `await`.
    is_interleaved: bool
    # With this, tasks are watched, and steps are kept for folding.
    detail: dict[str, Any] | None
    has_spies: bool
    # The one node that is to run.
    alone: str | None
    # It is made to fail, since its error handler is the one that is wanted.
    must_fail: bool
    steps: list[Step] = field(default_factory=list)
    replies: list[dict[str, Any]] = field(default_factory=list)
    # LangGraph's loops, each with its place. The outermost has none.
    loops: dict[Any, str] = field(default_factory=dict)
    # The outermost loop, while one of its steps has begun and has not been committed.
    pending: Any = None
    # What each task of the outermost graph did, by its id.
    seen: defaultdict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    # The tool calls of each that wrote to the state, by the identity of its notes.
    calls: defaultdict[int, list[ToolCall]] = field(default_factory=lambda: defaultdict(list))
    attempts: list[dict[str, Any]] = field(default_factory=list)
    widest_inside: int = 0
    # The length of each list of the state, and how often that has doubled.
    growth: dict[str, tuple[int, int]] = field(default_factory=dict)
    # The hints of the task that was last to pause.
    paused: dict[str, list[Any]] = field(default_factory=dict)
    observer: Any = None

    def note(self, name: str, error: BaseException | None = None, is_inner: bool = False) -> None:
        """A node, a tool or a hook ran to its end, or stopped."""
        key = error.args[0] if isinstance(error, KeyError) and error.args else None
        self.attempts.append(
            {
                "name": name,
                "is_inner": is_inner,
                "error": error and self.session.describe_error(error),
                "missing_key": key if type(key) is str else None,
            }
        )


current: list[Take] = []
