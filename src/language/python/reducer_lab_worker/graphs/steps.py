"""Hooks in LangGraph's loop, which order each step's tasks and note the writes that it really reduces."""

import dataclasses
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from langgraph.pregel import _loop, _runner
from langgraph.types import Command

from .. import values
from ..watchdog import Stopped, watch
from ..world import prompts, scene, turns
from ..world.patches import wrap
from . import hints, tasks
from .functions import is_users
from .history import Step, Task, broken, describe_task, send_index, task_name, task_order
from .take import Take, current

# An echo in a loop would otherwise fill the memory before the run is out of steps.
MAX_DOUBLINGS = 8


def install() -> None:
    wrap(_loop.PregelLoop, "tick", begin_step)
    wrap(_loop.PregelLoop, "after_tick", end_step)
    wrap(_runner, "run_with_retry", run_task)
    wrap(_runner, "arun_with_retry", run_task_later)
    wrap(Command, "__init__", new_command)
    # The waiter only hurries streamed output along, on a thread that never finishes by itself.
    wrap(_runner.PregelRunner, "tick", lambda tick, *given, **named: tick(*given, **named | {"get_waiter": None}))


def new_command(initialise: Any, command: Any, **fields: Any) -> None:
    initialise(command, **fields)
    maker = sys._getframe(2)
    if command.graph == Command.PARENT and (who := scene.actor.get()) and is_users(maker.f_code):
        who.notes["handed_up"] = {"file": maker.f_code.co_filename, "line": maker.f_lineno}


def begin_step(tick: Any, loop: Any, **options: Any) -> bool:
    take, parent = current[0], scene.actor.get()
    if loop not in take.loops:
        take.loops[loop] = parent.next_place("graph") if parent else ""
    has_tasks: bool = tick(loop, **options)
    if not has_tasks:
        return False
    due = in_task_order(loop)
    if take.loops[loop]:
        take.widest_inside = max(take.widest_inside, len(due))
        turn = take.nested // 2 % len(due)
        due = (due[turn:] + due[:turn])[:: -1 if take.nested % 2 else 1]
    else:
        if take.alone:
            has_run = any(task.node != "__start__" for step in take.steps for task in step.tasks)
            due = [task for task in due if task.name in (take.alone, "__start__") and not has_run]
        if not due:
            return False
        take.pending = loop
        order = take.orders[len(take.steps)] if len(take.steps) < len(take.orders) else []
        ranks = {name: rank for rank, name in enumerate(order)}
        due.sort(key=lambda task: ranks.get(task_name(task), len(ranks)))
    # Tasks start in this order, and each waits for the one before.
    loop.tasks = {task.id: task for task in due}
    return True


def in_task_order(loop: Any) -> list[Any]:
    """An error handler has the place of the task that failed."""
    own = [task for task in loop.tasks.values() if task.name in loop.nodes]
    others = [task for task in loop.tasks.values() if task.name not in loop.nodes]
    return sorted(own, key=task_order) + others


def end_step(commit: Any, loop: Any) -> None:
    take = current[0]
    if loop is not take.pending:
        return commit(loop)  # type: ignore[no-any-return]
    reply = record(take)
    commit(loop)
    state = state_of(loop, take.keys)
    if take.detail is None:
        reply["state"] = [values.encode(state)]
    else:
        written = {key for task in take.steps[-1].tasks for key in task.writes}
        reply["holdings"] = {
            key: outline(state[key]) for key in take.detail["reduced"] if key in written & state.keys()
        }
        reply["history"] = prompts.history_in(state)
        reply["broken"] = broken(take.session, state, take.detail["invariants"])
    limit_growth(take, state)


def limit_growth(take: Take, state: dict[str, Any]) -> None:
    for key, items in ((key, it) for key, it in state.items() if type(it) is list):
        length, doublings = take.growth.get(key, (0, 0))
        doublings = 0 if len(items) < length else doublings + (0 < 2 * length <= len(items))
        take.growth[key] = len(items), doublings
        if doublings > MAX_DOUBLINGS:
            raise Stopped(f"`{key}` keeps doubling in length")


def outline(value: Any) -> Any:
    return values.encode(list({type(it): it for it in value}.values()) if type(value) is list else value)


def state_of(loop: Any, keys: list[str]) -> dict[str, Any]:
    return {key: loop.channels[key].get() for key in keys if key in loop.channels and loop.channels[key].is_available()}


def record(take: Take) -> dict[str, Any]:
    """Keeps the step that is about to be committed, or that has failed."""
    loop, take.pending = take.pending, None
    own = [task for task in in_task_order(loop) if task.name in loop.nodes]
    reply: dict[str, Any] = {"tasks": [{"node": task.name, "send": send_index(task.path)} for task in own]}
    step = Step({}, [])
    if take.detail is not None:
        parts = [part for task in own for part in by_call(take, logged(take, loop, task))]
        step.tasks = [task for task, _ in parts]
        written = {key for task in step.tasks for key in task.writes}
        step.before = kept(state_of(loop, [key for key in take.detail["reduced"] if key in written]))
        reply["tasks"] = [describe_task(task) | notes for task, notes in parts]
        reply["lengths"] = {key: len(it) for key, it in step.before.items() if isinstance(it, list)}
    take.steps.append(step)
    take.replies.append(reply)
    return reply


def logged(take: Take, loop: Any, task: Any) -> Task:
    writes: dict[str, list[Any]] = {}
    triggers = []
    for channel, value in task.writes:
        if channel not in take.keys:
            triggers += [it for it in loop.trigger_to_nodes.get(channel, ()) if not channel.startswith("join:")]
        elif not take.seen[task.id].get("is_invented"):
            writes.setdefault(channel, []).append(value)
    return Task(task.id, task.name, send_index(task.path), writes, triggers)


def by_call(take: Take, task: Task) -> list[tuple[Task, dict[str, Any]]]:
    """The task, and one more for each further tool call that wrote, since the order of those is the model's whim."""
    notes = take.seen[task.id]
    calls = take.calls[id(notes)]
    parts = []
    for call in reversed(calls[1:]):
        writes: dict[str, list[Any]] = {}
        for key, value in call.updates:
            left = task.writes.get(key, [])
            if positions := [position for position, it in enumerate(left) if it is value]:
                writes.setdefault(key, []).append(left.pop(positions[-1]))
        own = {"tools": dict.fromkeys(writes, call.tool), "used_a_stand_in": notes.get("used_a_stand_in", False)}
        parts.append((Task(task.id, task.node, task.send, kept(writes), []), own))
    task.writes = kept({key: writes for key, writes in task.writes.items() if writes})
    tools = {key: call.tool for call in reversed(calls) for key, _ in call.updates}
    return [(task, notes | {"tools": tools}), *reversed(parts)]


def kept(held: dict[str, Any]) -> dict[str, Any]:
    """Copies, as far as they can be made. A state may hold a lock or a connection."""
    copies = {}
    for key, value in held.items():
        try:
            copies[key] = values.fresh(value)
        except Exception:
            copies[key] = value
    return copies


def prepared(task: Any) -> tuple[Any, Any, AbstractContextManager[None]]:
    """The task's loop, the task with its code guarded, and the context to run it in."""
    take, parent = current[0], scene.actor.get()
    watch.progress += 1
    loop = next(it for it in reversed(take.loops) if task.id in it.tasks)
    node, is_inner = loop.nodes.get(task.name), bool(take.loops[loop])
    if node is None and parent is not None:
        who = scene.Actor(parent.next_place(task.name), task.name, parent.notes, hints.hints(task.proc.steps[:1]))
    else:
        place = f"{take.loops[loop]}/{loop.step if is_inner else len(take.steps)}:{task_name(task)}"
        outer = parent if is_inner else None
        site, notes = (f"{outer.site}/{task.name}", outer.notes) if outer else (task.name, take.seen[task.id])
        who = scene.Actor(place, site, notes, hints.node_hints(node) if node else {})
    guarded = dataclasses.replace(task, proc=tasks.guarded(task, node, is_inner))
    return loop, guarded, scene.acting(who, len(take.steps))


def run_task(run: Any, task: Any, *arguments: Any, **options: Any) -> Any:
    _, task, context = prepared(task)
    with context:
        return run(task, *arguments, **options)


async def run_task_later(run: Any, task: Any, *arguments: Any, **options: Any) -> Any:
    loop, task, context = prepared(task)
    is_alone = current[0].is_interleaved or len(loop.tasks) == 1
    async with nullcontext() if is_alone else turns.turn((loop, task.name in loop.nodes)):
        with context:
            return await run(task, *arguments, **options)
