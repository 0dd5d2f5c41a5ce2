"""Decides when the tasks of a generated graph run, through public callbacks."""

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


class FinishOrder(AsyncCallbackHandler):
    """Holds each task at its start until the one before it has ended, which orders nodes and routers alike."""

    run_inline = True

    def __init__(self, orders: list[list[str]]) -> None:
        self.predecessors = {
            (step, name): (step, before) for step, order in enumerate(orders) for before, name in pairwise(order)
        }
        self.ended: defaultdict[Task, asyncio.Event] = defaultdict(asyncio.Event)
        self.waiting: set[Task] = set()
        self.running: dict[UUID, Task] = {}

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

    async def on_chain_start(self, *_: Any, run_id: UUID, tags: Any = None, metadata: Any = None, **__: Any) -> None:
        if task := own_task(tags, metadata):
            await self.admit(task)
            self.running[run_id] = task

    async def on_chain_end(self, *_: Any, run_id: UUID, **__: Any) -> None:
        if run_id in self.running:
            self.ended[self.running.pop(run_id)].set()

    on_chain_error = on_chain_end
