"""Puts a stand-in in the place of a helper that turns down what other stand-ins gave it."""

import gc
import types
from typing import Any

from langgraph.graph import StateGraph

from ..world.absent import Result
from ..world.models import Models
from ..world.scene import scene, spend

# Rewritten code keeps its own module's names, so it can use none of ours.
INSTEAD_OF = f"__import__('sys').modules[{__name__!r}].instead_of"


def attributes(thing: Any) -> dict[str, Any]:
    return getattr(thing, "__dict__", {}) if Models.is_users(type(thing)) else {}


def is_making(frame: types.FrameType, goal: dict[str, Any] | None) -> bool:
    """Whether it holds a builder, or the call that is to make the graph."""
    held = [it for value in frame.f_locals.values() for it in (value, *attributes(value).values())]
    is_in_its_file = goal is not None and frame.f_code.co_filename == goal["file"]
    has_the_call = is_in_its_file and any(goal and line == goal["line"] for *_, line in frame.f_code.co_lines())
    return has_the_call or any(isinstance(it, StateGraph) for it in held)


def replace_the_innermost(frames: list[types.FrameType]) -> bool:
    return bool(scene.stand_ins) and any(replace(frame.f_code) for frame in reversed(frames))


def instead_of(function: str) -> Result | None:
    spend(f"`{function}`")
    return None if function == "__init__" else Result(function)


def functions_of(code: types.CodeType) -> list[types.FunctionType]:
    return [it for it in gc.get_referrers(code) if isinstance(it, types.FunctionType)]


def replace(code: types.CodeType) -> bool:
    functions = functions_of(code)
    if code.co_freevars or not functions:
        return False
    stand_in = eval(f"lambda *_, **__: {INSTEAD_OF}({code.co_name!r})")
    for function in functions:
        function.__code__ = stand_in.__code__
    scene.stand_ins.add(f"function {code.co_name}")
    return True
