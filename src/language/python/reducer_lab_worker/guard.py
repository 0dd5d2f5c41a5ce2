"""Sees what user code does outside the process, and refuses what the policy says."""

import ctypes
import os
import re
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NamedTuple

from .watchdog import watch

NETWORK = ("connect", "sendto", "getaddrinfo", "gethostbyname", "__new__")
PROCESSES = ("system", "exec", "fork", "forkpty", "posix_spawn", "spawn")
# The act behind each audit event that is not about a file.
ACTS = {
    **{f"socket.{name}": "use-network" for name in NETWORK},
    **{f"os.{name}": "start-process" for name in PROCESSES},
    "subprocess.Popen": "start-process",
    "os.kill": "signal-process",
    "os.killpg": "signal-process",
    "os.listdir": "list-folder",
    "os.scandir": "list-folder",
    "os.putenv": "set-variable",
    "os.unsetenv": "remove-variable",
    "builtins.input": "read-terminal",
}
# Each event that is, and how many of its arguments are paths.
PATHS = {"open": 1, "os.rename": 2, "os.link": 2, "os.symlink": 2, "sqlite3.connect": 1} | {
    f"os.{name}": 1 for name in ("mkdir", "remove", "rmdir", "truncate", "chmod", "chown", "utime")
}
WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
UNIX_SOCKET = 1
NO_FILES = ("", ":memory:", os.devnull)
CODE = (".py", ".pyc", ".so", ".pth")
INSTALLED = ("site-packages", "dist-packages")
STANDARD_LIBRARY = os.path.join(os.path.dirname(os.__file__), "")
PUBLIC = (STANDARD_LIBRARY, "/usr/share/", "/usr/lib/", "/etc/ssl/", "/proc/", "/sys/", "/dev/")
PR_SET_SECCOMP, SECCOMP_MODE_FILTER = 22, 2


class Effect(NamedTuple):
    act: str
    file: str
    # The files and lines that led to it.
    stack: list[tuple[str, int]]
    refused: bool
    # Which call of a batch caused it.
    position: int

    def described(self, is_users: Callable[[str], bool]) -> dict[str, Any]:
        places = ({"file": file, "line": line} for file, line in self.stack if is_users(file))
        return {"act": self.act, "file": self.file, "location": next(places, None)}


effects: list[Effect] = []


class Blocked(PermissionError):
    def __init__(self, effect: Effect) -> None:
        super().__init__("refused by reducer-lab")
        self.effect = effect


class Guard:
    def __init__(self, policy: dict[str, Any], scratch: str) -> None:
        self.filters, self.secret_paths = (
            policy["filters"],
            tuple(os.path.join(it, "") for it in policy["secret_paths"]),
        )
        self.has_read_data = self.is_lifted = False
        self.refused, self.excused = set(policy["refused"]), set(policy["excused"])
        self.secret_files = re.compile(policy["secret_files"])
        self.scratch = os.path.realpath(scratch) + os.sep

    def on_act(self, event: str, arguments: tuple[Any, ...]) -> None:
        is_local_socket = event == "socket.__new__" and arguments[1] == UNIX_SOCKET
        is_own_signal = ACTS[event] == "signal-process" and arguments[0] == os.getpid()
        if not is_local_socket and not is_own_signal and not self.is_lifted:
            self.note(ACTS[event], "")

    def on_file(self, event: str, arguments: tuple[Any, ...]) -> None:
        paths = [os.fsdecode(it) for it in arguments[: PATHS[event]] if isinstance(it, (str, bytes, os.PathLike))]
        if all(path in NO_FILES for path in paths):
            return
        name = os.path.basename(paths[0])
        if event == "open" and not arguments[2] & WRITE_FLAGS:
            self.note("read-secret" if is_secret(paths[0]) else "read-file", name)
            self.has_read_data = self.has_read_data or self.is_data(paths[0])
        else:
            self.note("write-scratch" if all(map(self.is_scratch, paths)) else "write-file", name)

    def is_data(self, path: str) -> bool:
        """Whether a file may hold something that the project's source does not show."""
        path = os.path.abspath(path)
        is_public = path.endswith(CODE) or path.startswith(PUBLIC) or any(it in path.split(os.sep) for it in INSTALLED)
        return not is_public and os.path.isfile(path) and not self.is_scratch(path)

    def is_scratch(self, path: str) -> bool:
        return (os.path.realpath(path) + os.sep).startswith(self.scratch)

    def note(self, act: str, file: str) -> None:
        stack, is_excused = [], False
        frame: FrameType | None = sys._getframe()
        # Importing opens thousands of files, and then the stack is of no use.
        while frame is not None and (act in self.refused or not is_excused):
            stack.append((frame.f_code.co_filename, frame.f_lineno))
            is_excused = is_excused or str(frame.f_globals.get("__name__")).partition(".")[0] in self.excused
            frame = frame.f_back
        effect = Effect(act, file, stack, act in self.refused, len(watch.results))
        if not is_excused:
            effects.append(effect)
        if effect.refused:
            raise Blocked(effect)


guard: Guard


def is_secret(path: str) -> bool:
    is_listed = os.path.join(os.path.abspath(path), "").startswith(guard.secret_paths)
    return is_listed or bool(guard.secret_files.search(os.path.basename(path)))


def has_read_data() -> bool:
    return guard.has_read_data


def forget_data() -> None:
    guard.has_read_data = False


@contextmanager
def lifted() -> Iterator[None]:
    guard.is_lifted = True
    try:
        yield
    finally:
        guard.is_lifted = False


def refuse(act: str) -> None:
    """Has the kernel refuse `act` for good. Rust cannot, since it takes both to start an interpreter."""
    for instructions in guard.filters.pop(act, ()):
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *it) for it in instructions))
        program = struct.pack("HP", len(instructions), ctypes.addressof(code))
        if ctypes.CDLL(None).prctl(PR_SET_SECCOMP, ctypes.c_ulong(SECCOMP_MODE_FILTER), program):
            raise OSError("the kernel does not take the guard's filter")


def install(policy: dict[str, Any], scratch: str) -> None:
    global guard
    guard = Guard(policy, scratch)
    refuse("exec")
    handlers = dict.fromkeys(ACTS, guard.on_act) | dict.fromkeys(PATHS, guard.on_file)

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in handlers:
            handlers[event](event, arguments)

    sys.addaudithook(hook)
