"""The steps of one thread, read through LangGraph's own API and refolded with today's reducers."""

from dataclasses import dataclass
from typing import Any

from langgraph.channels import LastValue
from langgraph.errors import EmptyChannelError

from . import values
from .calls import equal
from .session import Session
from .snapshots import fingerprint
from .watchdog import watch

MAX_OUTCOMES = 6
PATIENCE = 10.0
# The task id under which `Command(update=...)` stores writes that belong to no node.
NO_TASK = "00000000-0000-0000-0000-000000000000"


@dataclass
class Step:
    before: Any
    # Missing when the step never committed, or was run more than once.
    after: Any
    # Each task's name and its writes by key, in task order.
    tasks: list[tuple[str, dict[str, list[Any]]]]


class Thread:
    def __init__(self, session: Session, graph: Any, config: Any) -> None:
        self.session, self.graph = session, graph
        snapshots = list(graph.get_state_history(config))[::-1]
        children: dict[str, list[Any]] = {}
        for snapshot in snapshots:
            if snapshot.parent_config and snapshot.metadata["source"] == "loop":
                children.setdefault(snapshot.parent_config["configurable"]["checkpoint_id"], []).append(snapshot)
        self.steps = []
        for snapshot in filter(lambda it: it.tasks, snapshots):
            after = children.get(snapshot.config["configurable"]["checkpoint_id"], [])
            ordered = sorted(snapshot.tasks, key=lambda task: (isinstance(task.path[1], int), task.path[1]))
            self.steps.append(
                Step(snapshot, after[0] if len(after) == 1 else None, [task_writes(it) for it in ordered])
            )

    def describe(self, invariant_keys: list[str | None], with_states: bool) -> list[dict[str, Any]]:
        return [
            {
                "checkpoint": step.before.config["configurable"]["checkpoint_id"],
                "tasks": [(name, [key for key, writes in own.items() for _ in writes]) for name, own in step.tasks],
                "state": [values.encode(step.after.values)] if with_states and step.after else [],
                "broken": [(index, values.encode(state)) for index, state in self.broken(step, invariant_keys)],
                "refolded": [it for key in self.reduced_keys(step) if (it := self.mismatch(step, key))],
            }
            for step in self.steps
        ]

    def broken(self, step: Step, invariant_keys: list[str | None]) -> list[tuple[int, Any]]:
        found = []
        for index, key in enumerate(invariant_keys if step.after else []):
            watch.progress += 1
            if key is None or key in step.after.values:
                state = step.after.values if key is None else step.after.values[key]
                try:
                    self.session.names["invariant"](index, state)
                except Exception:
                    found.append((index, state))
        return found

    def reduced_keys(self, step: Step) -> list[str]:
        keys = dict.fromkeys(key for _, own in step.tasks for key in own)
        return [key for key in keys if channel_kind(self.graph.channels.get(key)) == "reduced"]

    def fold(self, step: Step, key: str, writes: list[Any], on_copies: bool) -> Any:
        """The channel's value after `writes`, or the exception that they raise."""
        watch.progress += 1
        copy = values.fresh if on_copies else lambda value: value
        template = self.graph.channels[key]
        channel = (
            template.from_checkpoint(copy(step.before.values[key])) if key in step.before.values else template.copy()
        )
        try:
            channel.update(copy(writes))
            return channel.get()
        except EmptyChannelError:
            return None
        except Exception as error:
            return error

    def outcome(self, result: Any) -> dict[str, Any]:
        return (
            {"error": self.session.describe_error(result)}
            if isinstance(result, Exception)
            else {"ok": values.encode(result)}
        )

    def mismatch(self, step: Step, key: str) -> dict[str, Any] | None:
        """What today's reducer makes of the step's writes, if it raises or is not what was stored."""
        today = self.fold(step, key, [write for _, own in step.tasks for write in own.get(key, [])], on_copies=True)
        stored = step.after.values.get(key) if step.after else None
        if not isinstance(today, Exception):
            saver = self.graph.checkpointer
            if (
                not step.after
                or equal(today, stored)
                or equal(today := saver.serde.loads_typed(saver.serde.dumps_typed(today)), stored)
            ):
                return None
            if any(
                task == NO_TASK and channel == key
                for task, channel, _ in saver.get_tuple(step.before.config).pending_writes
            ):
                return None
        return {"key": key, "today": self.outcome(today), "stored": [values.encode(stored)] if step.after else []}

    def refold(self, index: int, key: str, orders: list[list[int]]) -> dict[str, Any]:
        step = self.steps[index]
        writers = [own[key] for _, own in step.tasks if key in own]

        def fold(order: Any, on_copies: bool) -> Any:
            return self.fold(step, key, [write for writer in order for write in writers[writer]], on_copies)

        state, originals = step.before.values.get(key), values.fresh(writers)
        trial, untouched = values.fresh((state, writers)), fingerprint((state, writers))
        # Most reducers change nothing, and then the orders can share their inputs and be compared by identity.
        committed = fold(orders[0], on_copies=False)
        mutates = fingerprint((state, writers)) != untouched
        if mutates:
            step.before.values.update({key: trial[0]} if key in step.before.values else {})
            writers = trial[1]
            committed = fold(orders[0], on_copies=True)
        others: list[Any] = []
        reordered = False
        again = fold(orders[0], mutates)
        for position, order in enumerate(
            orders if equal(committed, again) or fingerprint(committed) == fingerprint(again) else []
        ):
            result = fold(order, mutates)
            if type(result) is type(committed) is list and sorted(map(id, result)) == sorted(map(id, committed)):
                reordered = reordered or not equal(result, committed)
            elif not equal(result, committed) and len(others) < MAX_OUTCOMES:
                others.append((position, self.outcome(result)))
        shown = [(0, self.outcome(committed)), *others] if others else []
        return {
            "outcomes": shown,
            "writes": values.encode([it[0] for it in originals]) if others else [],
            "reordered": reordered,
            "mutates": mutates,
        }


def task_writes(task: Any) -> tuple[str, dict[str, list[Any]]]:
    name = f"{task.name}#{task.path[1]}" if isinstance(task.path[1], int) else task.name
    result = task.result if isinstance(task.result, dict) else {}
    return name, {
        key: it["$writes"] if isinstance(it, dict) and "$writes" in it else [it] for key, it in result.items()
    }


def channel_kind(channel: Any) -> str:
    if hasattr(channel, "operator") or hasattr(channel, "reducer") or type(channel).__name__ == "TranscriptChannel":
        return "reduced"
    return "plain" if type(channel) is LastValue else "other"


# The thread that `refold` is asked about.
current: list[Thread] = []


def refold(_: Session, step: int, key: str, orders: list[list[int]]) -> dict[str, Any]:
    watch.patience = PATIENCE
    return current[0].refold(step, key, orders)
