"""Puts a stand-in in the place of a helper that turns down what other stand-ins gave it."""

import gc
import traceback
import types
from collections.abc import Callable

from langgraph.graph import StateGraph

from ..world.absent import Result
from ..world.scene import scene, spend


def replace_the_failed(error: Exception, owns: Callable[[str], bool]) -> bool:
    """The innermost function of the user's that `error` passed through, unless that one was making a graph."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__) if owns(frame.f_code.co_filename)]
    for frame in reversed(frames[1:] if scene.stand_ins else []):
        if any(isinstance(it, StateGraph) for it in frame.f_locals.values()):
            return False
        if replace(frame.f_code):
            return True
    return False


def instead_of(function: str) -> Result | None:
    spend(f"`{function}`")
    return None if function == "__init__" else Result(function)


def replace(code: types.CodeType) -> bool:
    functions = [it for it in gc.get_referrers(code) if isinstance(it, types.FunctionType)]
    if code.co_freevars or not functions:
        return False
    # The function keeps its own module's names, so this code can use none of ours.
    stand_in = eval(f"lambda *_, **__: __import__('sys').modules[{__name__!r}].instead_of({code.co_name!r})")
    for function in functions:
        function.__code__ = stand_in.__code__
    scene.stand_ins.add(f"function {code.co_name}")
    return True
