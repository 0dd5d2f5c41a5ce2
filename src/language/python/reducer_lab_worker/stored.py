"""Reads the threads that a SqliteSaver stored, one at a time, from a copy of its file."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from langgraph.checkpoint.sqlite import SqliteSaver

from .graph import compiled, connect
from .history import Thread
from .session import Session

COPY_ATTEMPTS = 20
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
    opened[:] = [Store(compiled(session, SqliteSaver(connection)), iter(names))]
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
    return Thread(session, opened[0].graph, opened[0].config).details(detail, {})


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
