"""The steps of one thread, live or stored, folded again with today's reducers."""

from dataclasses import dataclass
from typing import Any

from langgraph.errors import EmptyChannelError

from .. import values
from ..calls import equal, is_shuffle
from ..session import Session
from ..snapshots import fingerprint
from ..watchdog import watch

UNSET = object()


@dataclass
class Task:
    id: str
    node: str
    send: int | None
    writes: dict[str, list[Any]]
    triggers: list[str]


@dataclass
class Step:
    before: dict[str, Any]
    # In task order.
    tasks: list[Task]

    def writes(self, key: str) -> list[Any]:
        return [write for task in self.tasks for write in task.writes.get(key, [])]


class Thread:
    """The last one that was made is the one that `fold` is asked about."""

    def __init__(self, session: Session, channels: dict[str, Any], steps: list[Step]) -> None:
        self.session, self.channels, self.steps = session, channels, steps
        current[:] = [self]

    def apply(self, key: str, held: Any, writes: list[Any]) -> Any:
        """The channel's value after `writes`, or the exception that they raise."""
        watch.progress += 1
        template = self.channels[key]
        channel = template.copy() if held is UNSET else template.from_checkpoint(held)
        try:
            channel.update(writes)
            return channel.get()
        except EmptyChannelError:
            return UNSET
        except Exception as error:
            return error

    def outcome(self, result: Any) -> dict[str, Any]:
        if isinstance(result, Exception):
            return {"error": self.session.describe_error(result)}
        return {"ok": None if result is UNSET else values.encode(result)}

    def refold(self, step: Step, key: str) -> Any:
        return self.apply(key, held_copy(step, key), values.fresh(step.writes(key)))

    def failures(self, step: Step, keys: list[str]) -> list[dict[str, Any]]:
        """The channels whose reducers raise on the writes of a step that never committed."""
        results = {key: self.refold(step, key) for key in keys if step.writes(key)}
        return [{"key": key, "today": self.outcome(it)} for key, it in results.items() if isinstance(it, Exception)]


current: list[Thread] = []


def send_index(path: tuple[Any, ...]) -> int | None:
    """Of the task with this path, if a `Send` made it."""
    return path[1] if isinstance(path[1], int) else None


def task_order(task: Any) -> tuple[bool, Any]:
    """A key for sorting: by name, and then those that a `Send` made, by index."""
    return send_index(task.path) is not None, task.path[1]


def task_name(task: Any) -> str:
    return str(task.name) if send_index(task.path) is None else f"{task.name}#{task.path[1]}"


def broken(session: Session, state: dict[str, Any], invariant_keys: list[str | None]) -> list[tuple[int, Any]]:
    found = []
    for index, key in enumerate(invariant_keys):
        if key is not None and key not in state:
            continue
        watch.progress += 1
        value = state if key is None else state[key]
        try:
            session.names["invariant"](index, value)
        except Exception:
            found.append((index, values.encode(value)))
    return found


def describe_task(task: Task) -> dict[str, Any]:
    writes = [(key, values.encode(write)) for key, own in task.writes.items() for write in own]
    return {"node": task.node, "send": task.send, "writes": writes, "triggers": task.triggers}


def held_copy(step: Step, key: str) -> Any:
    return values.fresh(step.before[key]) if key in step.before else UNSET


class Operands:
    """Private copies of what a channel held, and of what some tasks wrote to it."""

    def __init__(self, step: Step, key: str, sequence: list[Any]) -> None:
        self.held = held_copy(step, key)
        positions = [operand["task"] for operand in sequence if operand != "held"]
        self.written = {position: values.fresh(step.tasks[position].writes[key]) for position in positions}

    def writes(self, sequence: list[Any]) -> list[Any]:
        return [
            it for operand in sequence for it in ([self.held] if operand == "held" else self.written[operand["task"]])
        ]


def fold(
    _: Session, step: int, key: str, sequences: list[list[Any]], most_different: int, patience: float
) -> dict[str, Any] | None:
    watch.patience = patience
    thread, longest = current[0], max(sequences, key=len)
    # Most reducers change nothing, and then the sequences can share their operands and be compared by identity.
    shared = Operands(thread.steps[step], key, longest)
    untouched = fingerprint(vars(shared))
    thread.apply(key, shared.held, shared.writes(longest))
    is_in_place = fingerprint(vars(shared)) != untouched

    def result_of(sequence: list[Any]) -> Any:
        operands = Operands(thread.steps[step], key, sequence) if is_in_place else shared
        return thread.apply(key, operands.held, operands.writes(sequence))

    first = result_of(sequences[0])
    if first is UNSET:
        return None
    others: list[Any] = []
    for result in map(result_of, sequences[1:]):
        if equal(result, first):
            others.append("same")
        elif is_shuffle(result, first):
            others.append("shuffled")
        elif not isinstance(result, Exception) and fingerprint(result) == fingerprint(first):
            others.append("same")
        else:
            others.append({"other": thread.outcome(result)})
            most_different -= 1
            if not most_different:
                break
    return {"first": thread.outcome(first), "others": others, "is_in_place": is_in_place}
