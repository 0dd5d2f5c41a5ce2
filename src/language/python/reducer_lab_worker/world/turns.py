"""Runs one thing at a time, in an order that can be chosen, and lets sleeps take no time."""

import asyncio
import concurrent.futures
import itertools
import selectors
import sys
import threading
import time
import traceback
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from types import FrameType
from typing import Any

from .. import chance
from . import scene
from .patches import wrap

# A thread that takes longer is taken to wait for one that has not started, and the others go on beside it.
THREAD_PATIENCE = 2.0
POLL_SECONDS = 0.05

unfinished: list[concurrent.futures.Future[Any]] = []
# In a thread of a pool, the frames that handed it its work.
submitter = threading.local()


class Queue:
    """Those that wait for their turn. The last to come goes first if it is reversed."""

    def __init__(self, is_reversed: bool) -> None:
        self.is_reversed = is_reversed
        self.waiting: list[asyncio.Future[None]] = []
        self.running = 0

    def admit(self) -> None:
        turn = self.waiting.pop(-1 if self.is_reversed else 0)
        if not turn.done():
            turn.set_result(None)


class Selector(selectors.DefaultSelector):
    """The loop comes here when nothing is ready, which is when the next turn starts or the clock jumps."""

    def __init__(self) -> None:
        super().__init__()
        self.now = 0.0
        self.queues: dict[Any, Queue] = {}

    def select(self, timeout: float | None = None) -> Any:
        events = super().select(0)
        if events or timeout == 0:
            return events
        unfinished[:] = [it for it in unfinished if not it.done()]
        waiting = [queue for queue in self.queues.values() if queue.waiting]
        if free := [queue for queue in waiting if not queue.running]:
            free[-1].admit()
        elif timeout is not None and not unfinished:
            self.now += timeout
        elif waiting:
            # The one that has the turn needs something from one that waits.
            waiting[-1].admit()
        else:
            return super().select(POLL_SECONDS)
        return []


class Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self.selector = Selector()
        super().__init__(self.selector)

    def time(self) -> float:
        return self.selector.now


@asynccontextmanager
async def turn(among: Any, is_reversed: bool = False) -> AsyncIterator[None]:
    """Waits until none of the others that came with the same `among` is running."""
    loop = asyncio.get_running_loop()
    if not isinstance(loop, Loop):
        yield
        return
    queue = loop.selector.queues.setdefault(among, Queue(is_reversed))
    queue.waiting.append(loop.create_future())
    await queue.waiting[-1]
    queue.running += 1
    try:
        yield
    finally:
        queue.running -= 1
        if not queue.running and not queue.waiting:
            loop.selector.queues.pop(among, None)


def callers() -> Iterator[FrameType]:
    """The innermost first, and on into the thread that is waiting for this one."""
    own = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
    return itertools.chain(own, getattr(submitter, "frames", ()))


def submit_and_wait(
    submit: Any, executor: Any, function: Callable[..., Any], /, *arguments: Any, **keywords: Any
) -> Any:
    who, source = scene.actor.get(), chance.source.get()
    frames = [] if scene.scene.runs_graphs else list(callers())

    def work() -> Any:
        submitter.frames = frames
        scene.actor.set(who)
        chance.source.set(source)
        return function(*arguments, **keywords)

    future = submit(executor, work)
    unfinished.extend(concurrent.futures.wait([future], THREAD_PATIENCE).not_done)
    return future


def rest(seconds: float) -> None:
    if seconds:
        scene.tire(scene.actor.get() or scene.loader)


def install() -> None:
    sleep = asyncio.sleep

    async def sleep_a_while(delay: float, result: Any = None) -> Any:
        rest(delay)
        return await sleep(delay, result)

    vars(time)["sleep"] = rest
    vars(asyncio).update(sleep=sleep_a_while, new_event_loop=Loop)
    vars(asyncio.events)["new_event_loop"] = Loop
    wrap(concurrent.futures.ThreadPoolExecutor, "submit", submit_and_wait)
