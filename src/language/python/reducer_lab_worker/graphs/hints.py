"""The literals that a function compares with and the keys that it looks up, from which replies are made."""

import ast
import enum
import functools
import inspect
import types
from collections.abc import Iterable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

from langgraph.pregel import Pregel

from .. import guard
from ..snapshots import bound_names
from ..world.modules import parsed
from .functions import is_users, users_function

# How many calls deep helpers are followed.
MAX_DEPTH = 3
MAX_HINTS = 60
MAX_LENGTH = 60
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)

known: WeakKeyDictionary[Any, dict[str, list[Any]]] = WeakKeyDictionary()


@functools.cache
def definitions(file: str) -> dict[int, list[ast.AST]]:
    """By the line that Python gives as a function's first."""
    found: dict[int, list[ast.AST]] = {}
    for node in ast.walk(parsed(file)):
        if isinstance(node, FUNCTIONS):
            first: Any = [*getattr(node, "decorator_list", ()), node][0]
            found.setdefault(first.lineno, []).append(node)
    return found


def syntax(code: types.CodeType) -> Iterator[ast.AST]:
    for definition in definitions(code.co_filename).get(code.co_firstlineno, ()):
        yield from ast.walk(definition)


def compared(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.Compare):
        return [node.left, *node.comparators]
    if isinstance(node, ast.MatchValue):
        return [node.value]
    if isinstance(node, ast.comprehension):
        return [node.iter]
    # What is looked up in a table is compared with its keys.
    if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Constant):
        return [node.value]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
        if node.func.attr == "get" and not isinstance(node.args[0], ast.Constant):
            return [node.func.value]
        return list(node.args) if node.func.attr in ("startswith", "endswith") else []
    return []


def looked_up(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "get":
        return list(node.args[:1])
    return [node.slice] if isinstance(node, ast.Subscript) else []


def literals(node: ast.AST, names: dict[str, Any]) -> list[Any]:
    if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
        return [it for item in node.elts for it in literals(item, names)]
    if isinstance(node, ast.Dict):
        return [it for key in node.keys if key for it in literals(key, names)]
    if isinstance(node, ast.Constant):
        return [node.value]
    # A variable may hold what a data file said.
    value: Any = None if guard.has_read_data() else meaning(node, names)
    value = sorted(value, key=repr) if type(value) in (set, frozenset) else value
    items = value if type(value) in (list, tuple, dict) else [value]
    return [it.value if isinstance(it, enum.Enum) else it for it in items]


def meaning(node: ast.AST, names: dict[str, Any]) -> Any:
    if isinstance(node, ast.Attribute):
        return inspect.getattr_static(meaning(node.value, names), node.attr, None)
    return names.get(node.id) if isinstance(node, ast.Name) else None


def reached(things: Iterable[Any]) -> dict[Any, dict[str, Any]]:
    """The user's functions that `things` are or call, each with the names that it sees."""
    found: dict[Any, dict[str, Any]] = {}
    pending = [(thing, 0) for thing in things]
    for thing, depth in pending:
        function = users_function(thing)
        if function is None or function in found or not is_users(function.__code__):
            continue
        callee = getattr(thing, "func", None) or getattr(thing, "afunc", None) or thing
        owner = getattr(callee, "__self__", None if callee is function else callee)
        names = found[function] = function.__globals__ | bound_names(function) | {"self": owner}
        callees = (it.func for it in syntax(function.__code__) if isinstance(it, ast.Call))
        for callee in (meaning(it, names) for it in callees) if depth < MAX_DEPTH else ():
            is_method = isinstance(callee, types.FunctionType) and owner is not None
            pending.append((types.MethodType(callee, owner) if is_method else callee, depth + 1))
    return found


def named(things: Iterable[Any]) -> list[Any]:
    """What the names in the user's code of `things` stand for."""
    return [
        meaning(it, names)
        for function, names in reached(things).items()
        for it in syntax(function.__code__)
        if isinstance(it, (ast.Name, ast.Attribute))
    ]


def hints(things: Iterable[Any], routes: Iterable[Any] = ()) -> dict[str, list[Any]]:
    values, keys = list(routes), []
    for function, names in reached(things).items():
        for node in syntax(function.__code__):
            # A table or a list of words may be a local variable.
            if isinstance(node, ast.Assign) and isinstance(node.value, (ast.List, ast.Tuple, ast.Set, ast.Dict)):
                names = names | {it.id: literals(node.value, names) for it in node.targets if isinstance(it, ast.Name)}
            values += [it for part in compared(node) for it in literals(part, names)]
            keys += [it for part in looked_up(node) for it in literals(part, names) if type(it) is str]
    return {"literals": usable(values), "keys": usable(keys)}


def usable(values: list[Any]) -> list[Any]:
    texts = (it for it in values if type(it) is str and 0 < len(it) <= MAX_LENGTH and not it.startswith("__"))
    numbers = (it for it in values if type(it) in (int, float) and abs(it) < 10**6)
    return [*list(dict.fromkeys(texts))[:MAX_HINTS], *list(dict.fromkeys(numbers))[:MAX_HINTS]]


def node_hints(node: Any) -> dict[str, list[Any]]:
    """Of a node, of the routers after it, and of its nodes if it is a subgraph."""
    if node not in known:
        branches = [branch for writer in node.writers if (branch := branch_of(writer))]
        routes = [route for branch in branches for route in branch.ends or ()]
        own = hints([node.bound, *(branch.path for branch in branches)], routes)
        inner = [node_hints(it) for it in node.bound.nodes.values()] if isinstance(node.bound, Pregel) else []
        known[node] = {kind: usable([it for part in [own, *inner] for it in part[kind]]) for kind in own}
    return known[node]


def tool_hints(tool: Any) -> dict[str, list[Any]]:
    function = users_function(tool)
    if function is None:
        return {}
    if function not in known:
        known[function] = hints([tool])
    return known[function]


def branch_of(writer: Any) -> Any:
    """A router is a writer that calls a method of its branch."""
    branch = getattr(getattr(writer, "afunc", None), "__self__", None)
    return branch if hasattr(branch, "path") else None
