"""Runs the user's graph once, through all the turns of a script."""

import asyncio
import copy
import functools
import traceback
from typing import Any

from langgraph.channels import BaseChannel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.errors import GraphRecursionError, InvalidUpdateError, ParentCommand
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, Send

from .. import guard, values
from ..session import Session
from ..watchdog import watch
from ..world import scene, turns
from ..world.absent import Result
from ..world.models import Models
from . import functions, hints, steps, tools
from .build import capture
from .capture import Made
from .describe import built, state_channels
from .history import Thread
from .observe import Observer
from .take import Take, current

# A graph that asks again after this many answers is left paused.
MAX_RESUMES = 8


class Serialiser(JsonPlusSerializer):
    """Keeps as it is what cannot be stored, since a stand-in is no fault of the user's."""

    def __init__(self) -> None:
        super().__init__()
        self.kept: list[Any] = []

    def dumps_typed(self, value: Any) -> tuple[str, bytes]:
        try:
            return super().dumps_typed(value)
        except Exception:
            self.kept.append(value)
            return "kept", str(len(self.kept) - 1).encode()

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        return self.kept[int(data[1])] if data[0] == "kept" else super().loads_typed(data)


def runnable(made: Made, saver: Any) -> Any:
    """The graph with `saver` in the place of its own, and a store that no earlier run has used."""
    store = InMemoryStore()
    if isinstance(made.graph.store, InMemoryStore):
        store._data = copy.deepcopy(made.graph.store._data)
    own = {"checkpointer": saver, "store": store, "cache": None}
    return made.graph.copy(own | {"interrupt_before_nodes": [], "interrupt_after_nodes": []})


def is_async(graph: Any) -> bool:
    """Whether some part cannot be called at once."""
    made = capture().find(graph)
    for middleware in made.making.middleware if made else ():
        for hook in tools.wrapping_hooks(middleware):
            if not functions.location(getattr(middleware, hook)):
                return True
    for node in graph.nodes.values():
        parts = [node.bound, *(branch.path for it in node.writers if (branch := hints.branch_of(it)))]
        inner = [it for it in node.subgraphs if it is node.bound and hasattr(it, "nodes")]
        if any(map(functions.is_async_only, parts)) or getattr(node, "timeout", None) or any(map(is_async, inner)):
            return True
    return any(map(functions.is_async_only, tools.tools_of(graph)))


@functools.cache
def event_loop() -> turns.Loop:
    """One serves all runs, since a module's queue or lock belongs to the first that uses it."""
    return turns.Loop()


def run(
    session: Session, script: dict[str, Any], is_fresh: bool, max_steps: int, seconds: float, **options: Any
) -> dict[str, Any]:
    if Models.has_used_a_script or (is_fresh and session.has_changed()):
        session.load()
    built(session).world.overlay.forget_runs()
    Models.has_used_a_script, Models.repeats_scripted = False, options["detail"] is None
    if options["detail"] is not None:
        Models.scripted = {}
    made = built(session).made
    graph = runnable(made, InMemorySaver(serde=Serialiser()))
    keys = [key for key in state_channels(made) if made.builder or key[:2] != "__"]
    wanted = script.get("alone", {}).get("node")
    handled = (name for name, it in graph.nodes.items() if wanted and getattr(it, "error_handler_node", None) == wanted)
    alone = next(handled, wanted)
    take = Take(session, keys, alone=alone, must_fail=alone != wanted, **options)
    take.observer = Observer(take) if take.detail and made.builder else None
    current[:], scene.scene.runs_graphs = [take], True
    guard.effects.clear()
    watch.progress += 1
    watch.patience = seconds
    needs_a_loop = is_async(made.graph)
    try:
        end = Player(graph, script, max_steps, needs_a_loop).play()
    except ParentCommand:
        end = "finished"
    except GraphRecursionError:
        end = "out-of-steps"
    except BaseException as error:
        end = {place_of(error): session.describe_error(error)}
    if take.pending is not None:
        steps.record(take)
    current[:], scene.scene.runs_graphs = [], False
    if take.detail is not None:
        thread = Thread(session, graph.channels, take.steps)
        if isinstance(end, dict) and "in-reducer" in end and take.steps:
            take.replies[-1]["mismatches"] = thread.failures(take.steps[-1], take.detail["reduced"])
    return {
        "steps": take.replies,
        "end": end,
        "attempts": take.attempts,
        "widest_inside": take.widest_inside,
        "is_async": needs_a_loop,
        "stand_ins": sorted(scene.scene.stand_ins),
        "has_read_data": guard.has_read_data(),
    }


class Player:
    def __init__(self, graph: Any, script: dict[str, Any], max_steps: int, is_async: bool) -> None:
        self.graph, self.script, self.is_async = graph, script, is_async
        configurable = {"thread_id": "reducer-lab", **values.decode(script.get("config", {}))}
        self.config = {"configurable": configurable, "recursion_limit": max_steps}
        self.context = Result("context") if script.get("has_any_context") else values.decode(script.get("context"))

    def play(self) -> Any:
        for number, turn in enumerate(self.script["turns"]):
            given = values.decode(turn)
            if alone := self.script.get("alone"):
                node = str(current[0].alone)
                target = Send(node, given) if alone["is_sent"] else node
                given = Command(goto=target, update=None if alone["is_sent"] else given)
            who = scene.Actor(f"turn{number}", "interrupt", {}, {})
            for _ in range(MAX_RESUMES):
                current[0].paused = {}
                if not (interrupts := self.invoke(given)):
                    break
                who.hints = current[0].paused
                with scene.acting(who, 0):
                    given = Command(resume={it.id: resumption(it) for it in interrupts})
            else:
                return "paused"
        return "finished"

    def invoke(self, given: Any) -> Any:
        options = {"context": self.context, "durability": "exit", "stream_mode": "updates"}
        if self.is_async:
            loop = event_loop()
            try:
                chunks = loop.run_until_complete(self.graph.ainvoke(given, self.config, **options))
            finally:
                for task in asyncio.all_tasks(loop):
                    task.cancel()
        else:
            chunks = self.graph.invoke(given, self.config, **options)
        return [it for chunk in chunks if isinstance(chunk, dict) for it in chunk.get("__interrupt__", ())]


def resumption(interrupt: Any) -> Any:
    # LangChain's own middleware takes a decision for each action.
    if isinstance(interrupt.value, dict) and isinstance(actions := interrupt.value.get("action_requests"), list):
        return {"decisions": [{"type": "approve"} for _ in actions]}
    schema = getattr(interrupt, "response_schema", None)
    return scene.ask("structured", schema=schema) if isinstance(schema, dict) else scene.ask("resume")


def place_of(error: BaseException) -> str:
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    if not any(isinstance(frame.f_locals.get("self"), BaseChannel) for frame in frames):
        return "in-node"
    return "conflict" if isinstance(error, InvalidUpdateError) else "in-reducer"
