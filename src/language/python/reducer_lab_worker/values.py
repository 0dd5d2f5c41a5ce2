"""Python objects to and from the JSON form of reducer-lab's values."""

import collections
import copy
import datetime
import decimal
import enum
import functools
import importlib
import inspect
import math
import pathlib
import types
import uuid
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import Any

MAX_DEPTH = 32
MAX_PARTS = 200_000
MAX_TEXT = 100_000
ATOMS = {str, int, float, bool, type(None)}

# Types that are built from one plain value: how to get that value, and how to get the object back.
WRAPPERS: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    bytes: (list, bytes),
    frozenset: (set, frozenset),
    collections.Counter: (dict, collections.Counter),
    collections.OrderedDict: (dict, collections.OrderedDict),
    collections.deque: (list, collections.deque),
    collections.defaultdict: (dict, lambda entries: collections.defaultdict(None, entries)),
    datetime.datetime: (datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    datetime.date: (datetime.date.isoformat, datetime.date.fromisoformat),
    datetime.time: (datetime.time.isoformat, datetime.time.fromisoformat),
    datetime.timedelta: (datetime.timedelta.total_seconds, lambda seconds: datetime.timedelta(seconds=seconds)),
    decimal.Decimal: (str, decimal.Decimal),
    uuid.UUID: (str, uuid.UUID),
    pathlib.PosixPath: (str, pathlib.PosixPath),
}

# Classes and constants by their path. A local class or a sentinel cannot be imported.
named: dict[str, Any] = {}
# Sentinels by their identity. It doubles as the seed of `deepcopy`'s memo, which keeps them themselves.
sentinels: dict[int, Any] = {}
sentinel_paths: dict[int, str] = {}


def forget() -> None:
    for registry in (named, sentinels, sentinel_paths):
        registry.clear()


def class_path(cls: type) -> str:
    path = f"{'langchain_core.messages' if is_message(cls) else cls.__module__}:{cls.__qualname__}"
    named[path] = cls
    return path


def name_sentinel(path: str, sentinel: object) -> None:
    named[path], sentinels[id(sentinel)], sentinel_paths[id(sentinel)] = sentinel, sentinel, path


def resolve(path: str) -> Any:
    if path not in named:
        module, _, attributes = path.partition(":")
        found = importlib.import_module(module)
        for attribute in attributes.split("."):
            found = getattr(found, attribute)
        named[path] = found
    return named[path]


@functools.lru_cache(maxsize=512)
def is_model(cls: type) -> bool:
    return hasattr(cls, "__pydantic_validator__") and hasattr(cls, "model_fields")


@functools.lru_cache(maxsize=512)
def is_message(cls: type) -> bool:
    return cls.__module__.startswith("langchain_core.messages") and is_model(cls)


@functools.lru_cache(maxsize=512)
def slot_names(kind: type) -> list[str]:
    return [name for cls in kind.__mro__ for name in vars(cls).get("__slots__", ()) if name[:2] != "__"]


def fields(value: Any) -> dict[str, Any] | None:
    """An object's state, or None if it keeps that to itself."""
    kind: type = type(value)
    if is_model(kind):
        return {**vars(value), **(value.__pydantic_extra__ or {}), **(value.__pydantic_private__ or {})}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if isinstance(value, (type, types.FunctionType, types.ModuleType, BaseException)):
        return None
    slots = slot_names(kind)
    if not slots and not hasattr(value, "__dict__"):
        return None
    return {**getattr(value, "__dict__", {}), **{name: getattr(value, name) for name in slots if hasattr(value, name)}}


def fresh(value: Any) -> Any:
    """A deep copy. The common types are spelt out, since `deepcopy` costs more than most reducers."""
    kind: type = type(value)
    if kind in ATOMS:
        return value
    if kind is list:
        return [item if type(item) in ATOMS else fresh(item) for item in value]
    if kind is dict:
        return {key: item if type(item) in ATOMS else fresh(item) for key, item in value.items()}
    if is_model(kind) and not value.__pydantic_extra__ and not value.__pydantic_private__:
        twin = value.__copy__()
        vars(twin).update(fresh(vars(value)))
        return twin
    return copy.deepcopy(value, dict(sentinels))


def encode(value: Any) -> Any:
    return Encoder().part(value, 0)


class Encoder:
    def __init__(self) -> None:
        self.parts_left = MAX_PARTS

    def part(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is str:
            return value if len(value) <= MAX_TEXT else f"{value[:MAX_TEXT]}… ({len(value)} characters)"
        if value is None or kind is bool:
            return value
        if kind is int:
            if -(2**63) <= value < 2**64:
                return value
            is_small = -(2**127) <= value < 2**127
            return {"$int": str(value)} if is_small else {"$object": ["builtins:int", hex(value)[:MAX_TEXT]]}
        if kind is float:
            return value if math.isfinite(value) else {"$float": repr(value)}
        depth += 1
        self.parts_left -= len(value) if kind in (list, dict, tuple, set) else 1
        if depth > MAX_DEPTH or self.parts_left < 0:
            return {"$constant": "..."}
        if kind is list:
            return [it if type(it) is str and len(it) <= MAX_TEXT else self.part(it, depth) for it in value]
        if kind is dict:
            entries = {
                key: it if type(it) is str and len(it) <= MAX_TEXT else self.part(it, depth)
                for key, it in value.items()
                if type(key) is str and key[:1] != "$"
            }
            if len(entries) == len(value):
                return entries
            return {"$map": [[self.part(key, depth), self.part(item, depth)] for key, item in value.items()]}
        if kind is tuple or kind is set:
            return {f"${kind.__name__}": [self.part(item, depth) for item in value]}
        if id(value) in sentinel_paths:
            return {"$constant": sentinel_paths[id(value)]}
        if isinstance(value, enum.Enum):
            return {"$constant": f"{class_path(kind)}.{value.name}"}
        if isinstance(value, (Iterator, AsyncIterator, Coroutine)):
            return {"$constant": "an iterator"}
        return {"$object": [class_path(kind), self.part(body(value), depth)]}


def body(value: Any) -> Any:
    kind: type = type(value)
    if kind in WRAPPERS:
        return WRAPPERS[kind][0](value)
    state = fields(value)
    if state is not None and is_message(kind):
        # A message has a dozen fields that are nearly always empty.
        shown = {
            name: it
            for name, it in state.items()
            if it and name not in ("type", "id") and (name, it) != ("status", "success")
        }
        return ({} if state["type"] == "remove" else {"content": state["content"]}) | shown | {"id": state["id"]}
    bases: tuple[type, ...] = (dict, list, set, str, int, float)
    for base in bases:
        if isinstance(value, base):
            return base(value)
    if state is not None:
        return state
    if hasattr(value, "tolist"):
        return value.tolist()
    # An address would make equal runs look different.
    return repr(value).partition(" at 0x")[0]


def decode(data: Any) -> Any:
    kind = type(data)
    if kind is list:
        return [item if type(item) is str else decode(item) for item in data]
    if kind is not dict:
        return data
    if len(data) == 1:
        ((tag, content),) = data.items()
        if tag in TAGS:
            return TAGS[tag](content)
    return {key: item if type(item) is str else decode(item) for key, item in data.items()}


def constant(path: str) -> Any:
    owner, _, member = path.rpartition(".")
    found = getattr(named[owner], member) if owner in named else resolve(path)
    if not isinstance(found, enum.Enum):
        name_sentinel(path, found)
    return found


def build(cls: Any, content: Any) -> Any:
    if cls in WRAPPERS:
        return WRAPPERS[cls][1](content)
    if not isinstance(content, dict) or issubclass(cls, dict):
        return cls(content)
    accepted = keywords(cls)
    built = cls(**{accepted[name]: it for name, it in content.items() if name in accepted})
    for name in content.keys() - accepted.keys():
        (setattr if is_model(cls) else object.__setattr__)(built, name, content[name])
    return built


@functools.lru_cache(maxsize=512)
def keywords(cls: Any) -> dict[str, str]:
    """The keyword by which the constructor takes each field."""
    if cls is types.SimpleNamespace:
        return {}
    if not is_model(cls):
        return {name: name for name in inspect.signature(cls).parameters}
    aliases = {name: field.validation_alias for name, field in cls.model_fields.items()}
    aliases = {name: getattr(alias, "choices", [alias])[0] for name, alias in aliases.items()}
    return {name: alias if isinstance(alias, str) else name for name, alias in aliases.items()}


TAGS: dict[str, Callable[[Any], Any]] = {
    "$float": float,
    "$int": int,
    "$constant": constant,
    "$tuple": lambda items: tuple(decode(items)),
    "$set": lambda items: set(decode(items)),
    "$map": lambda entries: dict(decode(entries)),
    "$object": lambda pair: build(resolve(pair[0]), decode(pair[1])),
}
