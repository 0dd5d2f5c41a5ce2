"""Sees what user code does outside the process, and refuses what could do harm."""

import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

from .watchdog import watch

NETWORK = {"socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname", "socket.__new__"}
PROCESSES = {"subprocess.Popen", "os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn"}
SIGNALS = {"os.kill", "os.killpg"}
# Each event, and how many of its arguments are paths that it changes.
WRITES = {"os.rename": 2, "os.link": 2, "os.symlink": 2, "sqlite3.connect": 1} | {
    f"os.{name}": 1 for name in ("mkdir", "remove", "rmdir", "truncate", "chmod", "chown", "utime")
}
HARMLESS = {
    "os.listdir": "lists a folder",
    "os.scandir": "lists a folder",
    "os.putenv": "sets an environment variable",
    "os.unsetenv": "removes an environment variable",
    "builtins.input": "reads from the terminal",
}
WATCHED = {"open", *NETWORK, *PROCESSES, *SIGNALS, *WRITES, *HARMLESS}
WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
UNIX_SOCKET = 1
# What these do on a reducer's behalf is importing, logging or a library's own set-up.
EXCUSED = {"importlib", "_frozen_importlib", "logging", "loguru", "structlog", "warnings", "linecache", "zoneinfo"}


class Effect(NamedTuple):
    does: str
    # The files and lines that led to it.
    stack: list[tuple[str, int]]
    refused: bool
    # Which call of a batch caused it.
    position: int

    def described(self, is_users: Callable[[str], bool]) -> dict[str, Any]:
        places = ({"file": file, "line": line} for file, line in self.stack if is_users(file))
        return {"does": self.does, "location": next(places, None)}


effects: list[Effect] = []


class Blocked(PermissionError):
    pass


def install(scratch: str) -> None:
    inside = os.path.realpath(scratch) + os.sep

    def is_outside(path: str) -> bool:
        return path not in ("", ":memory:", os.devnull) and not (os.path.realpath(path) + os.sep).startswith(inside)

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in WATCHED:
            return
        paths = [
            os.fsdecode(it) for it in arguments[: WRITES.get(event, 1)] if isinstance(it, (str, bytes, os.PathLike))
        ]
        name = os.path.basename(paths[0]) if paths else ""
        if event in HARMLESS:
            note(HARMLESS[event], refuse=False)
        elif event in NETWORK:
            if event != "socket.__new__" or arguments[1] != UNIX_SOCKET:
                note("uses the network", refuse=True)
        elif event in PROCESSES:
            note("starts a process", refuse=True)
        elif event in SIGNALS:
            if arguments[0] != os.getpid():
                note("signals another process", refuse=True)
        elif not paths or paths[0] in (os.devnull, ":memory:"):
            return
        elif event != "open" or arguments[2] & WRITE_FLAGS:
            outside = any(map(is_outside, paths))
            note(f"writes the file `{name}`" if outside else "writes a temporary file", refuse=outside)
        else:
            note(f"reads the file `{name}`", refuse=name == ".env" or name.startswith(".env.") or name.endswith(".env"))

    sys.addaudithook(hook)


def note(effect: str, refuse: bool) -> None:
    stack, excused = [], False
    frame: FrameType | None = sys._getframe(2)
    while frame is not None:
        stack.append((frame.f_code.co_filename, frame.f_lineno))
        excused = excused or str(frame.f_globals.get("__name__")).partition(".")[0] in EXCUSED
        frame = frame.f_back
    if not excused:
        effects.append(Effect(effect, stack, refuse, len(watch.results)))
    if refuse:
        raise Blocked(f"reducer-lab does not run code that {effect}")
