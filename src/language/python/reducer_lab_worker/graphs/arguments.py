"""Calls a function or a class that makes a graph, with a stand-in for each argument that has no default."""

import asyncio
import enum
import inspect
import pathlib
import types
import typing
from collections import abc
from typing import Any

from langchain_core.language_models import BaseLanguageModel
from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore

from .. import shapes
from ..snapshots import bound_names
from ..world.absent import TEXT, Result, StandIn
from ..world.models import Models, StandInModel
from ..world.scene import scene

PLAIN: dict[Any, Any] = {str: TEXT, int: 2, float: 0.5, bool: False, pathlib.Path: pathlib.Path(TEXT)}
# How deep the user's own classes are built for one another.
MAX_DEPTH = 3


class OwnClasses:
    """The user's classes that were built as arguments. A default configuration may be one that the code turns down."""

    are_used = False
    are_inert = False


def make_inert() -> bool:
    """Returns whether that changes any argument."""
    is_news, OwnClasses.are_inert = OwnClasses.are_used and not OwnClasses.are_inert, True
    return is_news


def call(function: Any, depth: int = 0) -> Any:
    own = required(function)
    try:
        return call_with(function, own, depth)
    except TypeError:
        # A constructor that takes any keyword hands them on to the one that it wraps or overrides.
        all_ = {name: it for inner in constructors(function) for name, it in required(inner, skip=1).items()}
        if all_.keys() <= own.keys():
            raise
        return call_with(function, all_ | own, depth)


def constructors(cls: Any) -> list[Any]:
    own = [it for base in getattr(cls, "__mro__", ()) if inspect.isfunction(it := vars(base).get("__init__"))]
    return own + [inner for it in own for inner in bound_names(it).values() if inspect.isfunction(inner)]


def required(function: Any, skip: int = 0) -> dict[str, inspect.Parameter]:
    parameters = list(inspect.signature(function).parameters.values())[skip:]
    module = getattr(function, "__module__", None)
    return {
        it.name: it.replace(annotation=shapes.evaluated(it.annotation, module))
        for it in parameters
        if it.default is it.empty and it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)
    }


def call_with(function: Any, parameters: dict[str, inspect.Parameter], depth: int) -> Any:
    positional, named = [], {}
    for name, parameter in parameters.items():
        scene.stand_ins.add(f"argument {name}")
        scene.has_made_up_arguments = True
        if parameter.kind == parameter.POSITIONAL_ONLY:
            positional.append(argument(name, parameter.annotation, depth))
        else:
            named[name] = argument(name, parameter.annotation, depth)
    return settled(function(*positional, **named))


def settled(result: Any) -> Any:
    """What a coroutine, a context manager or a generator gives first."""
    if inspect.isgenerator(result):
        return next(result, None)
    kind = type(result)
    if not isinstance(result, Result) and not Models.is_users(kind):
        if hasattr(kind, "__aenter__"):
            result = result.__aenter__()
        elif hasattr(kind, "__enter__"):
            return result.__enter__()
    result = anext(result, None) if inspect.isasyncgen(result) else result
    is_pending = inspect.isawaitable(result) and not isinstance(result, Result)
    return asyncio.new_event_loop().run_until_complete(result) if is_pending else result


def argument(name: str, hint: Any, depth: int) -> Any:
    origin, parts = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (typing.Union, types.UnionType, typing.Annotated):
        return argument(name, parts[0], depth)
    if origin is typing.Literal:
        return parts[0]
    if hint is RunnableConfig:
        return {"configurable": {}}
    if isinstance(origin, type) and not typing.is_typeddict(origin) and (known := of_class(origin, depth)):
        return known[0]
    if isinstance(origin, type) and Models.is_users(origin) and not typing.is_typeddict(origin):
        return Result(name)
    # Without a type, the names that LangGraph's own functions use are all that there is to go by.
    if {"llm", "model"} & set(name.lower().split("_")):
        return StandInModel()
    if isinstance(hint, StandIn):
        return Result(name)
    return {"config": {"configurable": {}}, "checkpointer": None, "tools": []}.get(name, Result(name))


def of_class(cls: type, depth: int) -> list[Any]:
    """A list of one value, or an empty one if nothing better than an inert stand-in can be had."""
    if cls in PLAIN:
        return [PLAIN[cls]]
    if cls in (list, tuple, abc.Sequence, abc.Iterable):
        return [[]]
    if cls is Runnable or BaseLanguageModel in cls.__mro__:
        return [StandInModel()]
    if BaseCheckpointSaver in cls.__mro__ or BaseStore in cls.__mro__:
        return [InMemoryStore() if BaseStore in cls.__mro__ else None]
    if isinstance(cls, enum.EnumMeta):
        return list(cls)[:1]
    if Models.is_users(cls) and depth < MAX_DEPTH and not OwnClasses.are_inert:
        OwnClasses.are_used = True
        try:
            return [call(cls, depth + 1)]
        except Exception:
            return []
    return []
