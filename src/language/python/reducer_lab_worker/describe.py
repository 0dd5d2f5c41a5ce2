"""Loads a reducer and answers Rust's questions about it."""

import builtins
import enum
import functools
import importlib.machinery
import inspect
import os
import re
import sys
import types
from collections import abc
from typing import Any

from . import chance, guard, shapes, values
from .session import Loader, Session
from .slices import Mute, Slices, Unknown
from .snapshots import bound_names

MAX_CONSTANT_ITEMS = 64
# LangGraph starts these abstract types as their usual concrete ones.
CONCRETE = {
    abc.Sequence: list,
    abc.MutableSequence: list,
    abc.Set: set,
    abc.MutableSet: set,
    abc.Mapping: dict,
    abc.MutableMapping: dict,
}


def load(session: Session, program: dict[str, Any]) -> None:
    begin(session, program, Slices(program["modules"]))


def begin(session: Session, program: dict[str, Any], loader: Loader) -> None:
    chance.restart()
    session.begin(program, loader)
    session.load()
    # Libraries read the clock as they are imported, which only happens for a worker's first reducer.
    chance.restart()
    # A library's reducer is followed through its own package.
    function = unwrapped(session.target)[0]
    package = getattr(function, "__globals__", {}).get("__name__", "").partition(".")[0]
    if package and not session.owns(function.__code__.co_filename) and package not in sys.stdlib_module_names:
        folders = getattr(sys.modules[package], "__path__", [])
        session.owned += tuple(os.path.join(it, "") for it in folders) or (function.__code__.co_filename,)


def locate(_: Session, module: str) -> str | None:
    """The file of an installed module, found without running any of its packages."""
    search, spec = None, None
    for part in module.split("."):
        finders = sys.meta_path if search is None else [importlib.machinery.PathFinder]
        spec = next(filter(None, (finder.find_spec(part, search) for finder in finders)), None)
        if spec is None:
            return None
        locations: Any = spec.submodule_search_locations
        search = list(getattr(locations, "_path", locations) or [])
    return spec.origin if spec else None


def version(_: Session, package: str) -> str | None:
    # Importing it takes as long as starting the worker.
    from importlib.metadata import distributions

    return next((it.version for it in distributions(name=package)), None)


def reducer(session: Session) -> dict[str, Any]:
    function = session.target
    definition = function_facts(session, function)
    try:
        parameters = inspect.signature(function).parameters.values()
    except (ValueError, TypeError):
        return {"callable": callable(function), "parameters": None, "definition": None}
    module = getattr(inspect.unwrap(unwrapped(function)[0]), "__module__", None)
    return {
        "callable": True,
        "parameters": [
            {"shape": None if it.annotation is it.empty else shapes.describe(it.annotation, module)}
            for it in parameters
            if it.kind in (it.POSITIONAL_ONLY, it.POSITIONAL_OR_KEYWORD)
        ],
        "is_async": inspect.iscoroutinefunction(function),
        "definition": definition,
        "has_serialiser": locate(session, "langgraph.checkpoint.serde.jsonplus") is not None,
    }


def field(session: Session, annotation: dict[str, Any]) -> dict[str, Any]:
    """A state field's shape, and the value that LangGraph starts its channel with."""
    hint, module = session.loader.field(annotation)
    hint = cls = shapes.evaluated(hint, module)
    while hasattr(cls, "__origin__"):
        cls = cls.__args__[0] if shapes.qualifier(cls) else cls.__origin__
    cls = shapes.evaluated(cls, module)
    start: Any = "unknown"
    if cls is not Unknown:
        try:
            start = {"value": values.encode(CONCRETE.get(cls, cls)())}
        except Exception:
            start = "unset"
    return {"shape": shapes.describe(hint, module), "start": start}


def value(session: Session) -> Any:
    return values.encode(session.target)


def name(session: Session, scope: int, path: list[str], imports: list[str]) -> dict[str, Any]:
    """What a dotted name means inside a function, after that function's own `imports`."""
    names = session.scopes[scope]
    for statement in imports:
        exec(statement, names)
    found = names[path[0]] if path[0] in names else getattr(builtins, path[0])
    for attribute in path[1:]:
        # Past plain data, the rest of the path is a method for Rust to interpret.
        if isinstance(found, (str, abc.Collection, Mute)) and not isinstance(found, (type, enum.Enum)):
            return {}
        found = getattr(found, attribute)

    if isinstance(found, type):
        return {"class": shapes.describe(found, None), "qualified": f"{found.__module__}.{found.__qualname__}"}
    pattern = getattr(found, "__self__", None) if isinstance(found, types.BuiltinMethodType) else found
    if isinstance(pattern, re.Pattern):
        return {"pattern": pattern.pattern if isinstance(pattern.pattern, str) else None}
    if callable(found):
        definition = function_facts(session, found)
        owned = definition and session.owns(definition["file"])
        module = getattr(found, "__module__", None) or type(getattr(found, "__self__", None)).__module__
        return {
            "function": definition if owned else None,
            "qualified": f"{module}.{getattr(found, '__qualname__', '')}",
        }
    if guard.has_read_data():
        # Inputs are made of constants, and a report shows them.
        return {}
    if isinstance(found, enum.Enum):
        return {
            "constants": [values.encode(found), values.encode(found.value)],
            "class": shapes.describe(type(found), None),
        }
    if isinstance(found, abc.Collection) and not isinstance(found, (str, bytes)):
        members = list(found.values() if isinstance(found, abc.Mapping) else found)[:MAX_CONSTANT_ITEMS]
        table = [it for member in members if callable(member) and (it := function_facts(session, member))]
        classes = [shapes.describe(it, None) for it in members if isinstance(it, type)]
        keys = sorted(found, key=repr) if isinstance(found, abc.Set) else list(found)
        return {
            "members": [values.encode(it) for it in keys[:MAX_CONSTANT_ITEMS] if not callable(it)],
            "constants": [values.encode(found)] if len(found) <= 2 and not table and not classes else [],
            "table": table,
            "class": {"union": classes} if classes else None,
        }
    is_sentinel = type(found) is object or (session.outside.owns(type(found)) and not values.fields(found))
    if is_sentinel and len(path) == 1 and vars(sys.modules[names["__name__"]]).get(path[0]) is found:
        sentinel = values.sentinel_paths.get(id(found), f"{names['__name__']}:{path[0]}")
        values.name_sentinel(sentinel, found)
    elif not isinstance(found, (str, int, float)):
        return {}
    return {"constants": [values.encode(found)]}


def unwrapped(function: Any) -> tuple[Any, tuple[Any, ...], dict[str, Any]]:
    """The plain function behind a partial, a method or a callable object, and the arguments already given."""
    arguments: tuple[Any, ...] = ()
    keywords: dict[str, Any] = {}
    for _ in range(8):
        if isinstance(function, functools.partial):
            function, arguments, keywords = function.func, function.args + arguments, function.keywords | keywords
        elif isinstance(function, types.MethodType):
            function, arguments = function.__func__, (function.__self__, *arguments)
        elif hasattr(function, "__wrapped__"):
            function = function.__wrapped__
        elif not isinstance(function, type) and isinstance(
            inspect.getattr_static(type(function), "__call__", None), types.FunctionType
        ):
            function = function.__call__
    return function, arguments, keywords


def function_facts(session: Session, callable_: Any) -> dict[str, Any] | None:
    function, arguments, keywords = unwrapped(callable_)
    if not isinstance(function, types.FunctionType):
        return None
    code = function.__code__
    given = dict(zip(code.co_varnames[: code.co_argcount], arguments, strict=False)) | keywords
    session.scopes.append(function.__globals__ | bound_names(function) | given)
    return {
        "file": code.co_filename,
        "line": code.co_firstlineno,
        "name": code.co_name,
        "module": function.__globals__.get("__name__", ""),
        "parameters": code.co_varnames[: code.co_argcount],
        "given": list(given),
        "scope": len(session.scopes) - 1,
    }
