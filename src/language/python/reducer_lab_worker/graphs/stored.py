"""Reads the threads that a SqliteSaver stored, one at a time, from a copy of its file."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from langgraph.channels import NamedBarrierValue, NamedBarrierValueAfterFinish
from langgraph.checkpoint.sqlite import SqliteSaver

from .. import values
from ..calls import equal
from ..session import Session
from ..watchdog import watch
from ..world.files import connect
from .describe import built
from .history import UNSET, Step, Task, Thread, broken, describe_task, send_index, task_order
from .run import runnable

COPY_ATTEMPTS = 20
# The task id under which `Command(update=...)` stores writes that belong to no node.
NO_TASK = "00000000-0000-0000-0000-000000000000"
JOINS = (NamedBarrierValue, NamedBarrierValueAfterFinish)
# How LangGraph starts the names of its own nodes and channels.
INTERNAL = ("__", "branch:", "join:")


@dataclass
class Store:
    graph: Any
    unread: Iterator[str]
    # The configuration of the thread that is being read.
    config: Any = None


opened: list[Store] = []


def open_store(session: Session, path: str) -> int | None:
    connection = connect(private_copy(path), check_same_thread=False)
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'checkpoints'").fetchone():
        return None
    names = [name for (name,) in connection.execute("SELECT DISTINCT thread_id FROM checkpoints ORDER BY thread_id")]
    opened[:] = [Store(runnable(built(session).made, SqliteSaver(connection)), iter(names))]
    return len(names)


def next_thread(_: Session) -> dict[str, Any]:
    store = opened[0]
    store.config = {"configurable": {"thread_id": next(store.unread)}}
    latest = store.graph.checkpointer.get(store.config) or {}
    return {
        "nodes": [node for node in latest.get("versions_seen", ()) if not node.startswith(INTERNAL)],
        "keys": [key for key in latest.get("channel_versions", ()) if not key.startswith(INTERNAL)],
    }


def steps(session: Session, detail: dict[str, Any]) -> list[dict[str, Any]]:
    watch.patience = detail["patience"]
    return History(session, opened[0].graph, opened[0].config).details(detail)


@dataclass
class StoredStep(Step):
    config: Any
    # Missing when the step never committed, or was run more than once.
    after: dict[str, Any] | None


class History:
    """One thread, read through LangGraph's own API."""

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
        self.thread = Thread(session, graph.channels, list(self.steps))

    def step(self, snapshot: Any, children: list[Any]) -> StoredStep:
        ordered = sorted(snapshot.tasks, key=task_order)
        after = self.state(children[0]) if len(children) == 1 else None
        return StoredStep(self.state(snapshot), [self.task(it) for it in ordered], snapshot.config, after)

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

    def details(self, detail: dict[str, Any]) -> list[dict[str, Any]]:
        return [
            {
                "checkpoint": checkpoint_id(step.config),
                "tasks": [describe_task(task) for task in step.tasks],
                "lengths": {key: len(it) for key in detail["reduced"] if isinstance(it := step.before.get(key), list)},
                "broken": [] if step.after is None else broken(self.session, step.after, detail["invariants"]),
                "mismatches": [it for key in detail["reduced"] if (it := self.mismatch(step, key))],
            }
            for step in self.steps
        ]

    def mismatch(self, step: StoredStep, key: str) -> dict[str, Any] | None:
        """What today's reducer makes of the step's writes, if it raises or is not what was stored."""
        if not step.writes(key):
            return None
        today = self.thread.refold(step, key)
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
            "today": self.thread.outcome(today),
            "stored": [None if it is UNSET else values.encode(it) for it in stored],
            "is_edited": any(task == NO_TASK and channel == key for task, channel, _ in pending),
        }


def checkpoint_id(config: Any) -> str:
    return str(config["configurable"]["checkpoint_id"])


def private_copy(path: str) -> str:
    """Opening the file itself, even to read, would create and change the files of its write-ahead log."""
    copy = os.path.join(tempfile.gettempdir(), "threads.sqlite")

    def versions() -> list[Any]:
        return [
            (part, it.st_size, it.st_mtime_ns)
            for part in ("", "-wal")
            if os.path.exists(path + part) and (it := os.stat(path + part))
        ]

    for _ in range(COPY_ATTEMPTS):
        before = versions()
        for part in ("", "-wal"):
            shutil.copyfile(path + part if os.path.exists(path + part) else os.devnull, copy + part)
        # The log only grows until it is moved into the file, so a copy holds while the file stands still.
        if versions()[:1] == before[:1]:
            return copy
    raise OSError("it keeps changing while it is copied")
