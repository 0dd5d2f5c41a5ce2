"""Turns a hang or runaway memory into an exception, and tells Rust that the worker is alive."""

import ctypes
import os
import resource
import signal
import sys
import time
from collections.abc import Iterator, Sized
from contextlib import contextmanager, suppress
from types import FrameType

TICK = 0.025
HEARTBEAT_TICKS = 20
MEMORY_BYTES = 2 << 30
PR_SET_PDEATHSIG = 1


class Hang(BaseException):
    """Not an Exception, so that `except Exception` in user code does not swallow it."""


class Stopped(BaseException):
    """The code cannot go on with stand-ins. A loop that catches every `Exception` must end too."""


class Watch:
    """Whoever runs user code raises `progress` before each call, and sets `patience` in seconds."""

    progress = 0
    # What a batch of calls has given so far, which is progress too.
    results: Sized = ()
    patience = 0.0
    ticks = 0
    busy = False
    last_progress = (0, 0)
    last_change = 0.0


watch = Watch()


def start(replies: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    with suppress(ValueError):  # A stricter limit may be in force already.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def tick(_: int, frame: FrameType | None) -> None:
        if not watch.busy:
            return
        watch.ticks += 1
        if watch.ticks % HEARTBEAT_TICKS == 0:
            os.write(replies, b"\n")
        now, progress = time.monotonic(), (watch.progress, len(watch.results))
        if progress != watch.last_progress or not watch.patience or is_importing(frame):
            watch.last_progress, watch.last_change = progress, now
        elif now - watch.last_change > watch.patience:
            watch.last_change = now
            raise Hang

    signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, TICK, TICK)


@contextmanager
def busy() -> Iterator[None]:
    watch.progress += 1
    watch.patience, watch.busy = 0.0, True
    try:
        yield
    finally:
        watch.busy = False


def is_importing(frame: FrameType | None) -> bool:
    while frame is not None:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False
