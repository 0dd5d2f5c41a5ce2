"""The steps of one thread, read through LangGraph's own API, and folded again with today's reducers."""

from dataclasses import dataclass
from typing import Any

from langgraph.channels import NamedBarrierValue, NamedBarrierValueAfterFinish
from langgraph.errors import EmptyChannelError

from . import values
from .calls import equal, is_shuffle
from .graph import send_index
from .session import Session
from .snapshots import fingerprint
from .watchdog import watch

# The task id under which `Command(update=...)` stores writes that belong to no node.
NO_TASK = "00000000-0000-0000-0000-000000000000"
JOINS = (NamedBarrierValue, NamedBarrierValueAfterFinish)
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
    config: Any
    before: dict[str, Any]
    # Missing when the step never committed, or was run more than once.
    after: dict[str, Any] | None
    # In task order.
    tasks: list[Task]


class Thread:
    def __init__(self, session: Session, graph: Any, config: Any) -> None:
        self.session, self.graph = session, graph
        shown = graph.stream_channels_asis
        self.keys: list[str] = [shown] if isinstance(shown, str) else list(shown)
        self.triggered = {
            channel: name
            for name, node in graph.nodes.items()
            for channel in node.triggers
            if channel not in self.keys and not isinstance(graph.channels[channel], JOINS)
        }
        # A snapshot shows only the writes to channels that are streamed.
        reader = graph.copy({"stream_channels": [*self.keys, *self.triggered]})
        snapshots = list(reader.get_state_history(config))[::-1]
        children: dict[str, list[Any]] = {}
        for snapshot in snapshots:
            if snapshot.parent_config and snapshot.metadata["source"] == "loop":
                children.setdefault(checkpoint_id(snapshot.parent_config), []).append(snapshot)
        self.steps = [self.step(it, children.get(checkpoint_id(it.config), [])) for it in snapshots if it.tasks]

    def step(self, snapshot: Any, children: list[Any]) -> Step:
        ordered = sorted(snapshot.tasks, key=lambda task: (send_index(task.path) is not None, task.path[1]))
        after = self.state(children[0]) if len(children) == 1 else None
        return Step(snapshot.config, self.state(snapshot), after, [self.task(it) for it in ordered])

    def state(self, snapshot: Any) -> dict[str, Any]:
        return {key: snapshot.values[key] for key in self.keys if key in snapshot.values}

    def task(self, task: Any) -> Task:
        result = task.result if isinstance(task.result, dict) else {}
        writes = {
            key: it["$writes"] if isinstance(it, dict) and "$writes" in it else [it]
            for key, it in result.items()
            if key in self.keys
        }
        triggers = [self.triggered[key] for key in result if key in self.triggered]
        return Task(task.id, task.name, send_index(task.path), writes, triggers)

    def outline(self) -> list[dict[str, Any]]:
        """Each step's tasks and the state that it committed, which is enough to compare two runs."""
        return [
            {
                "tasks": [{"node": task.node, "send": task.send} for task in step.tasks],
                "state": [] if step.after is None else [values.encode(step.after)],
            }
            for step in self.steps
        ]

    def details(self, detail: dict[str, Any], seen: dict[str, Any]) -> list[dict[str, Any]]:
        """Also makes this the thread that `fold` is asked about. `seen` adds to tasks, by their ids."""
        watch.patience = detail["patience"]
        current[:] = [self]
        return [
            {
                "checkpoint": checkpoint_id(step.config),
                "tasks": [describe_task(task) | seen.get(task.id, {}) for task in step.tasks],
                "lengths": {key: len(it) for key in detail["reduced"] if isinstance(it := step.before.get(key), list)},
                "broken": self.broken(step, detail["invariants"]),
                "mismatches": [it for key in detail["reduced"] if (it := self.mismatch(step, key))],
            }
            for step in self.steps
        ]

    def broken(self, step: Step, invariant_keys: list[str | None]) -> list[tuple[int, Any]]:
        found = []
        for index, key in enumerate(invariant_keys):
            if step.after is None or (key is not None and key not in step.after):
                continue
            watch.progress += 1
            state = step.after if key is None else step.after[key]
            try:
                self.session.names["invariant"](index, state)
            except Exception:
                found.append((index, values.encode(state)))
        return found

    def apply(self, key: str, held: Any, writes: list[Any]) -> Any:
        """The channel's value after `writes`, or the exception that they raise."""
        watch.progress += 1
        template = self.graph.channels[key]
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

    def mismatch(self, step: Step, key: str) -> dict[str, Any] | None:
        """What today's reducer makes of the step's writes, if it raises or is not what was stored."""
        writes = [write for task in step.tasks for write in task.writes.get(key, [])]
        if not writes:
            return None
        today = self.apply(key, held_copy(step, key), values.fresh(writes))
        stored = [] if step.after is None else [step.after.get(key, UNSET)]
        if not isinstance(today, Exception):
            if not stored or equal(today, stored[0]):
                return None
            serde = self.graph.checkpointer.serde
            today = today if today is UNSET else serde.loads_typed(serde.dumps_typed(today))
            if equal(today, stored[0]):
                return None
        pending = self.graph.checkpointer.get_tuple(step.config).pending_writes
        return {
            "key": key,
            "today": self.outcome(today),
            "stored": [None if it is UNSET else values.encode(it) for it in stored],
            "is_edited": any(task == NO_TASK and channel == key for task, channel, _ in pending),
        }


# The thread that was described last.
current: list[Thread] = []


def checkpoint_id(config: Any) -> str:
    return str(config["configurable"]["checkpoint_id"])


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
