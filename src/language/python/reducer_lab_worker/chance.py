"""Replaces the clock and the sources of randomness with repeatable ones.

Each call still sees a new time and new random bytes, and the second worker sees other ones than the
first. But the same run sees the same ones again, so the same seed gives the same report.
"""

import os
import random
import threading
import time

from .clock import set_clock

IS_TWIN = bool(os.environ.pop("REDUCER_LAB_TWIN", None))
# For the twin nothing has expired yet, whatever timestamp an input carries. For the other, everything has.
EPOCH = 1.25 if IS_TWIN else 1_950_000_000.0
SECONDS_PER_READING = 0.001

entropy = random.Random()
readings = [0]


def now() -> float:
    readings[0] += 1
    return EPOCH + readings[0] * SECONDS_PER_READING


def restart() -> None:
    """Makes what a reducer sees independent of the reducers that this worker ran before it."""
    if time.time is not now:
        install()
    readings[0] = 0
    random.seed(IS_TWIN)
    entropy.seed(2 + IS_TWIN)


def install() -> None:
    threading.current_thread().name = "Twin" if IS_TWIN else "MainThread"
    vars(os)["urandom"] = vars(random)["_urandom"] = entropy.randbytes
    set_clock(now)
