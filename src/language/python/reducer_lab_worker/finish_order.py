"""Decides when the tasks of an unmodified graph run, through public callbacks."""

import asyncio
from collections import defaultdict
from itertools import pairwise
from typing import Any
from uuid import UUID

from langchain_core.callbacks import AsyncCallbackHandler

# How long a task waits, while nothing runs, for a predecessor that this run may never start.
PATIENCE = 0.25
# A step, and the node's name, followed for a `Send` by its index.
Task = tuple[int, str]


def own_task(tags: Any, metadata: Any) -> Task | None:
    """The task that a callback is about, unless it runs inside another: in a subgraph, or called by a node."""
    if not any(tag.startswith("graph:step:") for tag in tags or ()) or "|" in metadata["langgraph_checkpoint_ns"]:
        return None
    step, node, position = metadata["langgraph_step"], metadata["langgraph_node"], metadata["langgraph_path"][1]
    if isinstance(position, int):
        return step, f"{node}#{position}"
    return (step, node) if isinstance(position, str) else None


class Gate(AsyncCallbackHandler):
    """Holds each task at its start until it is admitted, which orders nodes and routers alike."""

    run_inline = True

    def __init__(self) -> None:
        self.running: dict[UUID, Task] = {}

    async def admit(self, task: Task) -> None:
        raise NotImplementedError

    def release(self, task: Task) -> None:
        raise NotImplementedError

    async def on_chain_start(self, *_: Any, run_id: UUID, tags: Any = None, metadata: Any = None, **__: Any) -> None:
        if task := own_task(tags, metadata):
            await self.admit(task)
            self.running[run_id] = task

    async def on_chain_end(self, *_: Any, run_id: UUID, **__: Any) -> None:
        if run_id in self.running:
            self.release(self.running.pop(run_id))

    on_chain_error = on_chain_end


class OneAtATime(Gate):
    def __init__(self) -> None:
        super().__init__()
        self.turn = asyncio.Lock()

    async def admit(self, _: Task) -> None:
        await self.turn.acquire()

    def release(self, _: Task) -> None:
        self.turn.release()


class FinishOrder(Gate):
    def __init__(self, orders: list[list[str]]) -> None:
        super().__init__()
        self.predecessors = {
            (step, name): (step, before) for step, order in enumerate(orders) for before, name in pairwise(order)
        }
        self.ended: defaultdict[Task, asyncio.Event] = defaultdict(asyncio.Event)
        self.waiting: set[Task] = set()

    async def admit(self, task: Task) -> None:
        before = self.predecessors.get(task)
        self.waiting.add(task)
        while before and not self.ended[before].is_set():
            try:
                await asyncio.wait_for(self.ended[before].wait(), PATIENCE)
            except asyncio.TimeoutError:
                if not self.running and before not in self.waiting:
                    break
        self.waiting.discard(task)

    def release(self, task: Task) -> None:
        self.ended[task].set()
