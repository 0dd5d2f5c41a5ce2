"""What became of the reducers that the user's schemas declare."""

import importlib
import inspect
import sys
import traceback
import typing
from contextlib import suppress
from typing import Any

from langgraph.channels import AnyValue, LastValue
from langgraph.pregel._checkpoint import channels_from_checkpoint, empty_checkpoint

from .. import shapes, values
from ..describe import unwrapped
from ..world.models import Models
from .capture import Made, Making

# By module. Older releases lack some.
REDUCING_CHANNELS = {"binop": "BinaryOperatorAggregate", "delta": "DeltaChannel", "transcript": "TranscriptChannel"}


def channel_kind(channel: Any) -> str:
    for module, name in REDUCING_CHANNELS.items():
        with suppress(ImportError):
            if isinstance(channel, getattr(importlib.import_module(f"langgraph.channels.{module}"), name)):
                return "reduced"
    # Unguarded, a channel keeps the last of its writes, as a reducer that replaces would.
    if type(channel) is AnyValue or getattr(channel, "guard", None) is False:
        return "reduced"
    return "plain" if type(channel) is LastValue or getattr(channel, "guard", None) is True else "other"


def reducer_of(channel: Any) -> Any:
    return getattr(channel, "operator", None) or getattr(channel, "reducer", None)


def hints(schema: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(schema, include_extras=True)
    except (NameError, TypeError):
        return {}


def hint_of(made: Made, key: str) -> Any:
    found = (hints(schema).get(key) for schema in made.builder.schemas)
    return next((it for it in found if it is not None), getattr(made.graph.channels[key], "typ", Any))


def declared_reducer(hint: Any) -> Any:
    while shapes.qualifier(hint):
        hint = typing.get_args(hint)[0]
    for note in reversed(getattr(hint, "__metadata__", ())):
        if (reducer := reducer_of(note) or note) and callable(reducer) and not isinstance(reducer, type):
            return reducer
    return None


def is_same(one: Any, other: Any) -> bool:
    """Two schemas may each spell out the same lambda."""
    codes = [getattr(it, "__code__", None) for it in (one, other)]
    bodies = [code and (code.co_code, code.co_consts, code.co_names) for code in codes]
    return one == other or (bodies[0] is not None and bodies[0] == bodies[1])


def lineage(schema: Any) -> list[str]:
    bases = [*getattr(schema, "__bases__", ()), *getattr(schema, "__orig_bases__", ())]
    return [getattr(schema, "__name__", ""), *(name for base in bases if base is not schema for name in lineage(base))]


def start(channel: Any) -> list[Any]:
    """What it holds in a new thread, if anything."""
    fresh = channels_from_checkpoint({"": channel}, empty_checkpoint())[0][""]
    return [values.encode(fresh.get())] if fresh.is_available() else []


def declarations(builder: Any, making: Making) -> list[dict[str, Any]]:
    found = []
    schemas = [*builder.schemas, *(it.state_schema for it in making.middleware)]
    if making.library_call is not None:
        schemas.append(making.library_call.f_locals.get("state_schema"))
    for schema in dict.fromkeys(it for it in schemas if isinstance(it, type) and Models.is_users(it)):
        for key, hint in hints(schema).items():
            channel, meant = builder.channels.get(key), declared_reducer(hint)
            installed = reducer_of(channel)
            if channel is None or (meant is None and installed is None):
                continue
            is_kept = meant is None or is_same(meant, installed)
            function = unwrapped(installed if meant is None else meant)[0]
            code = getattr(function, "__code__", None)
            package = (getattr(function, "__module__", None) or "").partition(".")[0]
            found.append(
                {
                    "file": inspect.getfile(schema),
                    "lineage": lineage(schema),
                    "key": key,
                    "reducer": getattr(function, "__name__", type(function).__name__),
                    "definition": {"file": code.co_filename, "line": code.co_firstlineno}
                    if code and Models.is_users(function)
                    else None,
                    "is_from_a_library": not Models.is_users(function) and package not in sys.stdlib_module_names,
                    "is_declared": meant is not None,
                    "is_batch": hasattr(channel, "reducer"),
                    "fate": "kept" if is_kept else "dropped" if installed is None else "replaced",
                    "start": start(channel),
                }
            )
    return found


def rejected(builder: Any, making: Making) -> list[dict[str, Any]]:
    """The declarations for which LangGraph refused to go on with a builder."""
    frames = [frame for frame, _ in traceback.walk_tb(making.failure.__traceback__ if making.failure else None)]
    if not frames or frames[-1].f_code.co_name != "_add_schema":
        return []
    key = frames[-1].f_locals.get("key")
    clashes = (it for it in declarations(builder, making) if it["key"] == key and it["fate"] != "kept")
    return [it | {"fate": "rejected"} for it in clashes]
