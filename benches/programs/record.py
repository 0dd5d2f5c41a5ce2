"""What was seen in one real run."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Call:
    """One call of a node, or of a router after it."""

    node: str
    is_router: bool
    reads: dict[str, Any] = field(default_factory=dict)
    # Keys that it asked for and did not have.
    missing: set[str] = field(default_factory=set)
    changed_in_place: set[str] = field(default_factory=set)
    # Keys that it set on its own state object.
    assigned: set[str] = field(default_factory=set)
    returned: set[str] = field(default_factory=set)
    steers: bool = False


@dataclass
class Step:
    # Tells apart the runs of graphs and subgraphs.
    scope: int
    tasks: list[str]
    # Each is a task's name, a key and a value.
    writes: list[tuple[str, str, Any]]
    calls: list[Call]
    before: dict[str, Any]
    # Channels whose value changed since the last barrier, without a write.
    leaked: set[str]
    after: dict[str, Any] = field(default_factory=dict)
    # Targets of the joins that have some of their branches.
    waiting: set[str] = field(default_factory=set)

    def writers(self, key: str) -> list[str]:
        return [task for task, written, _ in self.writes if written == key]


@dataclass
class Run:
    input: dict[str, Any]
    # It carries on past conflicts and missing keys, to show what they hide.
    is_lenient: bool
    calls: list[Call] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    # The keys at which a channel raised InvalidUpdateError.
    conflicts: list[str] = field(default_factory=list)
    failure: Exception | None = None

    def reached(self, nodes: set[str]) -> bool:
        return nodes <= {task for step in self.steps for task in step.tasks}
