"""Runs the user's graph once: watched, or under a forced finish order."""

import asyncio
import traceback
from typing import Any

from langgraph.channels import BaseChannel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.errors import GraphRecursionError, InvalidUpdateError

from . import guard
from .finish_order import FinishOrder, OneAtATime
from .graph import compiled
from .history import Thread
from .observe import Observer
from .session import Session
from .watchdog import watch

THREAD = {"configurable": {"thread_id": "reducer-lab"}}


def run(
    session: Session,
    input: Any,
    orders: list[list[str]],
    detail: dict[str, Any] | None,
    stand_ins: bool,
    max_steps: int,
    seconds: float,
) -> dict[str, Any]:
    # A fake model counts its calls, so each run starts from a fresh load.
    session.load()
    graph = compiled(session, InMemorySaver(serde=JsonPlusSerializer(pickle_fallback=True)))
    observer = Observer(session, graph, stand_ins) if detail else None
    config = {**THREAD, "recursion_limit": max_steps, "callbacks": [OneAtATime() if detail else FinishOrder(orders)]}
    guard.effects.clear()
    watch.progress += 1
    watch.patience = seconds
    end = run_to_end(session, observer.graph if observer else graph, input, config)
    refused = next((effect.described(session.owns) for effect in guard.effects if effect.refused), None)

    thread = Thread(session, graph, THREAD)
    steps = thread.outline()
    if detail and observer:
        steps = [brief | full for brief, full in zip(steps, thread.details(detail, observer.seen), strict=True)]
    return {"steps": steps, "end": end, "refused": refused}


def run_to_end(session: Session, graph: Any, input: Any, config: Any) -> Any:
    # `asyncio.run` would wait for a node that never returns.
    loop = asyncio.new_event_loop()
    try:
        output = loop.run_until_complete(graph.ainvoke(input, config, durability="sync"))
    except GraphRecursionError:
        return "out-of-steps"
    except BaseException as error:
        return {place_of(error): session.describe_error(error)}
    finally:
        loop.close()
    return "paused" if isinstance(output, dict) and "__interrupt__" in output else "finished"


def place_of(error: BaseException) -> str:
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    if not any(isinstance(frame.f_locals.get("self"), BaseChannel) for frame in frames):
        return "in-node"
    return "conflict" if isinstance(error, InvalidUpdateError) else "in-reducer"
