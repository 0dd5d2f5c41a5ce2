"""Replaces the clock and the sources of randomness with repeatable ones.

Each call still sees a new time and new random bytes, and the second worker sees other ones than the
first. But the same run sees the same ones again, so the same seed gives the same report.
"""

import os
import random
import threading
import time
from contextvars import ContextVar

from .clock import set_clock

IS_TWIN = bool(os.environ.pop("REDUCER_LAB_TWIN", None))
# For the twin nothing has expired yet, whatever timestamp an input carries. For the other, everything has.
EPOCH = 1.25 if IS_TWIN else 1_950_000_000.0
SECONDS_PER_READING = 0.001


class Source:
    """A clock and a stream of random numbers."""

    def __init__(self, seed: str, seconds: float) -> None:
        self.entropy, self.start, self.readings = random.Random(seed), EPOCH + seconds, 0


shared = Source("", 0)
source = ContextVar("source", default=shared)


def now() -> float:
    own = source.get()
    own.readings += 1
    return own.start + own.readings * SECONDS_PER_READING


def restart() -> None:
    """Makes what a reducer sees independent of the reducers that this worker ran before it."""
    if time.time is not now:
        install()
    shared.readings = 0
    random.seed(IS_TWIN)
    shared.entropy.seed(2 + IS_TWIN)


def install() -> None:
    threading.current_thread().name = "Twin" if IS_TWIN else "MainThread"
    vars(os)["urandom"] = vars(random)["_urandom"] = lambda size: source.get().entropy.randbytes(size)
    set_clock(now)


class OfTheTask(random.Random):
    def random(self) -> float:
        return source.get().entropy.random()

    def getrandbits(self, bits: int, /) -> int:
        return source.get().entropy.getrandbits(bits)


def install_for_tasks() -> None:
    """The functions of `random` then draw from the running task's own stream."""
    restart()
    own = OfTheTask()
    vars(random).update({name: getattr(own, name) for name in random.__all__ if hasattr(own, name)})
