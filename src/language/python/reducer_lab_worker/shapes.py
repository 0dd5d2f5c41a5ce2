"""Describes a type annotation as one of reducer-lab's shapes."""

import builtins
import collections
import dataclasses
import enum
import inspect
import math
import pathlib
import sys
import types
import typing
from collections import abc
from typing import Any

from . import values
from .slices import Unknown

# How often a type may contain itself.
MAX_RECURSION = 2
# How many classes one description may open, and how deep: for parts that a value can do without, and for any.
OPTIONAL_LIMITS = (400, 7)
REQUIRED_LIMITS = (2_000, 14)
# The same for parts of any kind.
MAX_PARTS = 50_000
MAX_DEPTH = 24

NEVER: Any = {"union": []}
LISTS = (list, abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection)
SETS = (set, abc.Set, abc.MutableSet)
MAPS = (dict, abc.Mapping, abc.MutableMapping)
QUALIFIERS = ("Required", "NotRequired", "ReadOnly", "Final")
LOOSE_MAP: Any = {"map": [{"guess": "str"}, "any"]}


class Scope(dict[str, Any]):
    """A module's names, in which whatever is missing is a type that nothing is known about."""

    def __init__(self, module: str | None) -> None:
        self.names = vars(sys.modules.get(module or "", builtins))

    def __missing__(self, name: str) -> Any:
        return self.names.get(name, getattr(builtins, name, getattr(typing, name, Unknown)))


def evaluated(hint: Any, module: str | None) -> Any:
    for _ in range(3):  # A quoted annotation in a module with deferred annotations is quoted twice.
        if isinstance(hint, typing.ForwardRef):
            hint, module = hint.__forward_arg__, hint.__forward_module__ or module
        if isinstance(hint, str):
            try:
                hint = eval(f"({hint}\n)", {}, Scope(module))
            except Exception:
                return Unknown
    return hint


def qualifier(hint: Any) -> str | None:
    """The name of a wrapper such as NotRequired, whether from typing or typing_extensions."""
    name = getattr(typing.get_origin(hint), "_name", None)
    return name if name in QUALIFIERS else None


def describe(hint: Any, module: str | None) -> Any:
    return Describer().shape(hint, module)


class Describer:
    def __init__(self) -> None:
        self.open: list[Any] = []
        self.classes = self.parts = self.depth = 0
        self.is_optional = False
        self.type_arguments: dict[Any, Any] = {}

    def shape(self, hint: Any, module: str | None) -> Any:
        if isinstance(hint, (str, typing.ForwardRef)):
            return self.nested(hint, lambda: self.shape(evaluated(hint, module), module), counts=False)
        if self.parts >= MAX_PARTS or self.depth >= MAX_DEPTH:
            return NEVER
        self.parts, self.depth = self.parts + 1, self.depth + 1
        try:
            return self.evaluated_shape(hint, module)
        finally:
            self.depth -= 1

    def evaluated_shape(self, hint: Any, module: str | None) -> Any:
        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        if hint is None or hint is types.NoneType:
            return {"exactly": None}
        if origin is typing.Annotated:
            return bounded(self.shape(arguments[0], module), arguments[1:])
        if qualifier(hint):
            return self.shape(arguments[0], module)
        if origin is typing.Union or origin is types.UnionType:
            return {"union": [self.part(it, module, types.NoneType in arguments) for it in arguments]}
        if getattr(origin, "_name", None) == "Literal":
            return {"union": [{"exactly": values.encode(it)} for it in arguments]}
        if isinstance(hint, typing.TypeVar):
            return self.type_arguments.get(hint) or (self.shape(hint.__bound__, module) if hint.__bound__ else "any")
        if hasattr(hint, "__supertype__"):
            return self.shape(hint.__supertype__, module)
        is_collection = origin in (*LISTS, *SETS, *MAPS)
        parts = [self.part(it, module, is_collection) for it in arguments if it is not ... and not isinstance(it, list)]
        if type(origin).__name__ == "TypeAliasType":
            self.type_arguments.update(zip(origin.__type_params__, parts, strict=False))
            return self.nested(origin, lambda: self.shape(origin.__value__, origin.__module__), counts=False)
        if not isinstance(origin, type) or origin in (Any, object, Unknown):
            return "any"
        if origin is tuple and arguments and arguments[-1] is not ...:
            return {"tuple": parts}
        self.type_arguments.update(zip(getattr(origin, "__parameters__", ()), parts, strict=False))
        return standard_shape(origin, parts) or self.nested(origin, lambda: self.class_shape(origin), counts=True)

    def part(self, hint: Any, module: str | None, is_optional: bool) -> Any:
        outer, self.is_optional = self.is_optional, self.is_optional or is_optional
        try:
            return self.shape(hint, module)
        finally:
            self.is_optional = outer

    def nested(self, key: Any, work: abc.Callable[[], Any], counts: bool) -> Any:
        most, deepest = OPTIONAL_LIMITS if self.is_optional else REQUIRED_LIMITS
        is_spent = self.classes >= most or sum(isinstance(it, type) for it in self.open) >= deepest
        if self.open.count(key) >= MAX_RECURSION + (not counts) or (counts and is_spent):
            return NEVER
        outer, self.is_optional = self.is_optional, self.is_optional and not counts
        self.classes += counts
        self.open.append(key)
        try:
            return work()
        finally:
            self.open.pop()
            self.is_optional = outer

    def class_shape(self, cls: Any) -> Any:
        if issubclass(cls, enum.Enum):
            return {"union": [{"exactly": values.encode(member)} for member in cls]}
        if hasattr(cls, "__required_keys__"):
            return {"record": [self.typed_key(cls, name, hint) for name, hint in cls.__annotations__.items()]}
        if values.is_message(cls):
            return {"object": [values.class_path(cls), "any"]}
        if inspect.isabstract(cls) or getattr(cls, "_is_protocol", False) or cls.__module__ == "builtins":
            return NEVER if cls.__module__.startswith("langchain") else "any"
        for base in (dict, list, set, str, int, float):
            if issubclass(cls, base):
                return {"object": [values.class_path(cls), standard_shape(base, [])]}
        try:
            fields = self.model_fields(cls) if values.is_model(cls) else self.constructor_fields(cls)
        except (ValueError, TypeError):
            return "any"
        return {"object": [values.class_path(cls), {"record": fields}]}

    def typed_key(self, cls: Any, name: str, hint: Any) -> Any:
        # `__required_keys__` cannot see a qualifier inside a deferred annotation.
        required, inner = name in cls.__required_keys__, evaluated(hint, cls.__module__)
        while qualifier(inner) or typing.get_origin(inner) is typing.Annotated:
            required = {"Required": True, "NotRequired": False}.get(qualifier(inner) or "", required)
            inner = typing.get_args(inner)[0]
        return {"name": name, "shape": self.part(hint, cls.__module__, not required), "required": required}

    def model_fields(self, cls: Any) -> list[Any]:
        cls.model_rebuild(raise_errors=False, _types_namespace=Scope(cls.__module__).names)
        return [
            {
                "name": name,
                "shape": bounded(self.part(field.annotation, cls.__module__, not field.is_required()), field.metadata),
                # A default from a clock or a random id would make two builds of one value differ.
                "required": field.is_required() or field.default_factory not in (None, list, dict, set),
            }
            for name, field in cls.model_fields.items()
        ]

    def constructor_fields(self, cls: Any) -> list[Any]:
        hints = {
            name: (hint, base) for base in reversed(cls.__mro__) for name, hint in inspect.get_annotations(base).items()
        }
        made = (
            {
                it.name
                for it in dataclasses.fields(cls)
                if it.default_factory not in (dataclasses.MISSING, list, dict, set)
            }
            if dataclasses.is_dataclass(cls)
            else set()
        )
        described = []
        for name, parameter in inspect.signature(cls).parameters.items():
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                hint, owner = hints.get(name, (parameter.annotation, cls))
                shape = "any" if hint is parameter.empty else self.shape(hint, owner.__module__)
                described.append(
                    {"name": name, "shape": shape, "required": parameter.default is parameter.empty or name in made}
                )
        return described


def standard_shape(cls: type, parts: list[Any]) -> Any:
    item = parts[0] if parts else "any"
    entries = {"map": parts} if len(parts) == 2 else LOOSE_MAP
    if cls in (bool, str):
        return cls.__name__
    if cls in (int, float):
        return {"int": [-(2**63), 2**63 - 1]} if cls is int else {"float": [-sys.float_info.max, sys.float_info.max]}
    for kind, classes in (("list", LISTS), ("set", SETS), ("tuple", (tuple,))):
        if cls in classes:
            return {"seq": [kind, item]}
    if cls in MAPS:
        return entries
    cls = pathlib.PosixPath if cls is pathlib.Path else cls
    if cls not in values.WRAPPERS:
        return None
    bodies: dict[type, Any] = {
        bytes: {"seq": ["list", {"int": [0, 255]}]},
        frozenset: {"seq": ["set", item]},
        collections.deque: {"seq": ["list", item]},
        collections.Counter: {"map": [item, {"int": [0, 2**63 - 1]}]},
        collections.OrderedDict: entries,
        collections.defaultdict: entries,
    }
    # Rust knows sample values for dates, decimals and the like.
    return {"object": [values.class_path(cls), bodies.get(cls, "any")]}


def bounded(shape: Any, notes: abc.Iterable[Any]) -> Any:
    """Applies constraints such as pydantic's `ge=0` to a number's shape."""
    if isinstance(shape, dict) and "union" in shape:
        return {"union": [bounded(it, notes) for it in shape["union"]]}
    kind = next((kind for kind in ("int", "float") if isinstance(shape, dict) and kind in shape), None)
    if kind is None:
        return shape
    (low, high), step = shape[kind], 1 if kind == "int" else 0.001
    for note in [inner for outer in notes for inner in getattr(outer, "metadata", [outer])]:
        limits = {
            name: it for name in ("ge", "gt", "le", "lt") if isinstance(it := getattr(note, name, None), (int, float))
        }
        low = max(low, limits.get("ge", low), limits.get("gt", -math.inf) + step)
        high = min(high, limits.get("le", high), limits.get("lt", math.inf) - step)
    return {kind: [math.ceil(low), math.floor(high)] if kind == "int" else [low, high]}
