"""Reads the threads that a SqliteSaver stored, one at a time, from a copy of its file."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from typing import Any

from langgraph.checkpoint.sqlite import SqliteSaver

from . import history, live
from .session import Session
from .watchdog import watch

COPY_ATTEMPTS = 20
threads: list[Iterator[history.Thread | None]] = []


def open_file(session: Session, path: str) -> int:
    """Returns the number of threads."""
    connection = live.connect(private_copy(path), check_same_thread=False)
    count: int = connection.execute("SELECT count(DISTINCT thread_id) FROM checkpoints").fetchone()[0]
    threads[:] = [read(session, connection)]
    return count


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


def read(session: Session, connection: Any) -> Iterator[history.Thread | None]:
    saver = SqliteSaver(connection)
    saver.setup()
    graph = live.compiled(session, saver)
    for (name,) in connection.execute("SELECT DISTINCT thread_id FROM checkpoints ORDER BY thread_id"):
        config: Any = {"configurable": {"thread_id": name}}
        latest = saver.get_tuple(config)
        nodes = {node for node in latest.checkpoint["versions_seen"] if not node.startswith("__")} if latest else set()
        keys = (
            {key for key in latest.checkpoint["channel_versions"] if not key.startswith(("__", "branch:", "join:"))}
            if latest
            else set()
        )
        is_ours = latest and (not nodes or nodes & graph.nodes.keys()) and (not keys or keys & graph.channels.keys())
        yield history.Thread(session, graph, config) if is_ours else None


def next_thread(_: Session, invariant_keys: list[str | None]) -> list[dict[str, Any]] | None:
    """The steps of the next thread, or None if another graph made it."""
    thread = next(threads[0])
    history.current[:] = [thread] if thread else []
    watch.patience = history.PATIENCE
    return thread.describe(invariant_keys, with_states=False) if thread else None
