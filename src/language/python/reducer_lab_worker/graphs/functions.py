"""Finds the user's function behind a node, a router or a tool, and says what it was made with."""

import enum
import functools
import inspect
import operator
import types
from typing import Any

from langchain_core.runnables import Runnable
from langgraph.graph import END
from langgraph.graph.state import CompiledStateGraph

from .. import guard
from ..snapshots import bound_names
from ..world import install
from ..world.absent import StandIn
from ..world.models import described
from ..world.modules import constants

MAX_DEPTH = 4
MAX_ITEMS = 32


def is_users(code: Any) -> bool:
    return isinstance(code, types.CodeType) and install.world().modules.owns(code.co_filename)


def is_task(thing: Any) -> bool:
    """Of the functional API."""
    return type(thing).__module__ == "langgraph.func" and hasattr(thing, "func")


def inner(thing: Any) -> Any:
    """What `thing` calls with its own arguments, if it is a wrapper of a known kind."""
    if isinstance(thing, StandIn):
        return None
    if isinstance(thing, Runnable) or is_task(thing):
        own = (getattr(thing, name, None) for name in ("func", "afunc", "coroutine", "_run"))
        return next((it for it in own if it is not None), None)
    if isinstance(thing, (functools.partial, types.MethodType)):
        return thing.func if isinstance(thing, functools.partial) else thing.__func__
    if isinstance(thing, types.FunctionType):
        return None if is_users(thing.__code__) else getattr(thing, "__wrapped__", None)
    call = inspect.getattr_static(type(thing), "__call__", None)
    return types.MethodType(call, thing) if isinstance(call, types.FunctionType) else None


def users_function(thing: Any) -> Any:
    """LangChain's decorators make a hook whose function closes over the user's."""
    while (wrapped := inner(thing)) is not None:
        thing = wrapped
    if not isinstance(thing, types.FunctionType) or is_users(thing.__code__):
        return thing if isinstance(thing, types.FunctionType) else None
    if thing.__globals__.get("__name__") == "langchain.agents.middleware.types":
        return users_function(bound_names(thing).get("func"))
    return None


def location(thing: Any) -> dict[str, Any] | None:
    function = users_function(thing)
    if function is None:
        return None
    code = inspect.unwrap(function).__code__
    code = code if is_users(code) else function.__code__
    return {"file": code.co_filename, "line": code.co_firstlineno}


def is_async_only(thing: Any) -> bool:
    has_sync = getattr(thing, "func", None) is not None
    return not has_sync and any(getattr(thing, name, None) for name in ("afunc", "coroutine"))


def has_injected_arguments(tool: Any) -> bool:
    """Whether it takes more than the model gives it."""
    all_ = getattr(tool.args_schema, "model_fields", {})
    return bool(all_.keys() - described(tool)["schema"].get("properties", {}).keys() - {"run_manager"})


def is_spelt(value: Any) -> bool:
    """Whether the user's source has it, so that it gives away nothing of a data file."""
    return value == END or any(value in constants(str(it.__file__)) for it in install.world().modules.loaded)


def known(value: Any, depth: int = MAX_DEPTH) -> Any:
    """`value` as far as reading source can use it."""
    value = value.value if isinstance(value, enum.Enum) else value
    if value is None or type(value) in (bool, int, str):
        is_safe = value is None or type(value) is bool or not guard.has_read_data() or is_spelt(value)
        return {"constant": value} if is_safe and (type(value) is not int or abs(value) < 2**53) else "opaque"
    if not depth or isinstance(value, (StandIn, type)):
        return "opaque"
    if isinstance(value, CompiledStateGraph):
        return {"graph": appended_keys(value.builder)}
    if type(value) in (list, tuple) and 0 < len(value) <= MAX_ITEMS:
        return {"list": [known(it, depth - 1) for it in value]}
    if isinstance(value, functools.partial):
        named = {name: known(it, depth - 1) for name, it in value.keywords.items()}
        return {"partial": [known(value.func, depth), [known(it, depth - 1) for it in value.args], named]}
    if isinstance(value, types.MethodType):
        return {"partial": [known(value.__func__, depth), [known(value.__self__, depth - 1)], {}]}
    if isinstance(value, types.FunctionType) and is_users(value.__code__):
        return {"function": function(value, depth)}
    if isinstance(value, types.FunctionType):
        return known(getattr(value, "__wrapped__", type), depth)
    file = getattr(inspect.getmodule(type(value)), "__file__", None) or ""
    if install.world().modules.owns(file) and not isinstance(value, Runnable):
        attributes = {name: known(it, depth - 1) for name, it in getattr(value, "__dict__", {}).items()}
        return {"instance": {"file": file, "class": type(value).__name__, "attributes": attributes}}
    return "opaque"


def round_trip_keys(builder: Any) -> list[str]:
    """The keys that a graph takes and hands back."""
    return sorted(builder.schemas[builder.input_schema].keys() & builder.schemas[builder.output_schema].keys())


def appended_keys(builder: Any) -> list[str]:
    """Those of them that it only adds to."""
    keys = round_trip_keys(builder)
    return [key for key in keys if getattr(builder.channels.get(key), "operator", None) is operator.add]


def function(value: types.FunctionType, depth: int) -> dict[str, Any]:
    code = value.__code__
    graphs = {name: it for name in code.co_names if isinstance(it := value.__globals__.get(name), CompiledStateGraph)}
    positions: Any = getattr(code, "co_positions", tuple)()
    return {
        "location": {"file": code.co_filename, "line": code.co_firstlineno},
        "name": code.co_name,
        # It tells lambdas on one line apart.
        "column": next((start for line, _, start, end in positions if line == code.co_firstlineno and end), None),
        "names": {name: known(it, depth - 1) for name, it in (graphs | bound_names(value)).items()},
    }


def code_of(runnable: Any) -> Any:
    """What to start reading a node or a router from. Libraries' wrappers hand on what they are given."""
    thing = runnable
    while known(thing, 1) == "opaque" and (wrapped := inner(thing)) is not None:
        thing = wrapped
    found = users_function(runnable)
    is_librarys_hook = isinstance(thing, types.MethodType) and known(thing.__func__, 1) == "opaque"
    return "opaque" if found is None else known(found if is_librarys_hook else thing)
