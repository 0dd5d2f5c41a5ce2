"""Gives one piece of work a process of its own, forked from a worker that has only imported libraries."""

import gc
import importlib
import os
import signal
from contextlib import suppress

from . import guard, watchdog
from .session import Session
from .wire import wire

# The exit code of a child that was told to leave.
LEFT = 93


def preload(modules: list[str]) -> None:
    gc.disable()
    for module in modules:
        # Whatever is wrong with it shows when the user's code imports it.
        with suppress(Exception):
            importlib.import_module(module, __package__)
    # Collecting these in a child would copy all their pages.
    gc.freeze()
    gc.enable()


def fork() -> bool:
    """Returns true in the child at once, and false in the parent once the child has left."""
    with guard.lifted():
        child = os.fork()
    if not child:
        watchdog.start(wire.replies.fileno())
        return True
    # The child's silence must be heard.
    watchdog.watch.busy = False
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code == LEFT:
        return False
    if code < 0:
        with suppress(OSError):
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    os._exit(code)


def enter(_: Session) -> None:
    """For work whose first request needs no more than the process."""


def leave(_: Session) -> None:
    os._exit(LEFT)
