"""Makes the tasks of an unmodified graph finish in a given order, through public callbacks."""

import asyncio
from typing import Any
from uuid import UUID

from langchain_core.callbacks import AsyncCallbackHandler

# How long a task waits, while nothing runs, for a predecessor that this run may never start.
PATIENCE = 0.25


def task_name(metadata: dict[str, Any]) -> str:
    """The node's name, followed for a `Send` by its index."""
    position = metadata["langgraph_path"][1]
    return f"{metadata['langgraph_node']}#{position}" if isinstance(position, int) else str(metadata["langgraph_node"])


class FinishOrder(AsyncCallbackHandler):
    """Holds each task at its start until those before it have ended, which orders nodes and routers alike."""

    run_inline = True

    def __init__(self, orders: list[list[str]]) -> None:
        self.orders = orders
        self.running: dict[UUID, tuple[int, str]] = {}
        self.ended: list[tuple[int, str]] = []
        self.progress = asyncio.Event()

    async def on_chain_start(self, *_: Any, run_id: UUID, tags: Any = None, metadata: Any = None, **__: Any) -> None:
        is_task = any(tag.startswith("graph:step:") for tag in tags or ())
        if not is_task or "|" in metadata["langgraph_checkpoint_ns"]:
            return
        step, name = metadata["langgraph_step"], task_name(metadata)
        order = self.orders[step] if step < len(self.orders) else []
        before = [(step, other) for other in order[: order.index(name)]] if name in order else []
        while before and before[-1] not in self.ended:
            try:
                await asyncio.wait_for(self.progress.wait(), PATIENCE)
            except asyncio.TimeoutError:
                if not self.running:
                    break
        self.running[run_id] = (step, name)

    async def on_chain_end(self, *_: Any, run_id: UUID, **__: Any) -> None:
        if run_id in self.running:
            self.ended.append(self.running.pop(run_id))
            self.progress.set()
            self.progress = asyncio.Event()

    on_chain_error = on_chain_end
