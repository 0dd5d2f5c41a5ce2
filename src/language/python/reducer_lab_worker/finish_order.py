"""Makes the tasks of an unmodified graph finish in a given order, through public callbacks."""

import asyncio
from collections import defaultdict
from itertools import pairwise
from typing import Any
from uuid import UUID

from langchain_core.callbacks import AsyncCallbackHandler

# How long a task waits, while nothing runs, for a predecessor that this run may never start.
PATIENCE = 0.25
# A step, and a task's name.
Task = tuple[int, str]


def task_name(metadata: dict[str, Any]) -> str:
    """The node's name, followed for a `Send` by its index."""
    position = metadata["langgraph_path"][1]
    return f"{metadata['langgraph_node']}#{position}" if isinstance(position, int) else str(metadata["langgraph_node"])


class FinishOrder(AsyncCallbackHandler):
    """Holds each task at its start until those before it have ended, which orders nodes and routers alike."""

    run_inline = True

    def __init__(self, orders: list[list[str]]) -> None:
        self.predecessors = {
            (step, name): (step, before) for step, order in enumerate(orders) for before, name in pairwise(order)
        }
        self.running: dict[UUID, Task] = {}
        self.ended: defaultdict[Task, asyncio.Event] = defaultdict(asyncio.Event)
        self.waiting: set[Task] = set()

    async def on_chain_start(self, *_: Any, run_id: UUID, tags: Any = None, metadata: Any = None, **__: Any) -> None:
        is_task = any(tag.startswith("graph:step:") for tag in tags or ())
        if not is_task or "|" in metadata["langgraph_checkpoint_ns"]:
            return
        task = (metadata["langgraph_step"], task_name(metadata))
        before = self.predecessors.get(task)
        self.waiting.add(task)
        while before and not self.ended[before].is_set():
            try:
                await asyncio.wait_for(self.ended[before].wait(), PATIENCE)
            except asyncio.TimeoutError:
                if not self.running and before not in self.waiting:
                    break
        self.waiting.discard(task)
        self.running[run_id] = task

    async def on_chain_end(self, *_: Any, run_id: UUID, **__: Any) -> None:
        if run_id in self.running:
            self.ended[self.running.pop(run_id)].set()

    on_chain_error = on_chain_end
