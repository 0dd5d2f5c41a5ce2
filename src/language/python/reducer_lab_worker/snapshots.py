"""Strict fingerprints of values and of outside variables, to notice any change."""

import collections
import functools
import io
import itertools
import pickle
import types
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, is_typeddict

from . import values

CONTAINERS = (dict, list, set, frozenset, bytearray, collections.deque)


class Fingerprinter(pickle.Pickler):
    """Pickle walks built-in containers at C speed and tells `1` from `True`. Nothing is ever unpickled."""

    opens: Callable[[type], bool]

    def reducer_override(self, value: Any) -> Any:
        if value is tuple:
            return NotImplemented
        kind = type(value)
        if kind in values.WRAPPERS or kind is itertools.count:
            content: Any = list(value.items()) if isinstance(value, dict) else repr(value)
        elif isinstance(value, CONTAINERS):
            content = list(value.items() if isinstance(value, dict) else value)
        else:
            content = values.fields(value) if self.opens(kind) else None
        return tuple, ((id(kind), content),)


def fingerprint(value: Any, opens: Callable[[type], bool] = lambda _: True) -> bytes:
    """`opens` says which classes to look inside."""
    buffer = io.BytesIO()
    pickler = Fingerprinter(buffer, 5)
    # Without a memo, equal values give equal bytes however they share their parts.
    pickler.fast, pickler.opens = True, opens
    try:
        pickler.dump(value)
    except (ValueError, RecursionError):
        return repr(values.encode(value)).encode(errors="replace")
    return buffer.getvalue()


def holders(value: Any, opens: Callable[[Any], bool] = lambda _: True) -> Iterator[Any]:
    """`value` and each of its parts that holds others, once. `opens` says which of them to look inside."""
    pending, seen = [value], set()
    while pending:
        part = pending.pop()
        if type(part) in values.ATOMS or id(part) in seen:
            continue
        seen.add(id(part))
        yield part
        if not opens(part):
            continue
        if isinstance(part, dict):
            pending += dict.values(part)
        elif isinstance(part, (tuple, *CONTAINERS)):
            pending += list.copy(part) if isinstance(part, list) else part
        else:
            pending += (values.fields(part) or {}).values()


class Outside:
    """The variables that some functions can reach without going through their arguments."""

    def __init__(self, roots: list[Any], modules: Iterable[types.ModuleType]) -> None:
        self.roots, self.modules = roots, list(modules)
        self.names = {module.__name__ for module in self.modules}
        # For each owner, the names of modules and of libraries' functions and classes. A star import brings hundreds.
        self.foreign: dict[int, set[str]] = {}

    def owns(self, thing: Any) -> bool:
        return getattr(thing, "__module__", None) in self.names or thing is types.SimpleNamespace

    def snapshot(self) -> dict[tuple[int, str], bytes]:
        """A fingerprint for each variable, by its owner's identity and its name."""
        prints: dict[tuple[int, str], bytes] = {}
        pending, seen = [*self.roots, *self.modules], set()
        while pending:
            owner = pending.pop()
            if id(owner) in seen:
                continue
            seen.add(id(owner))
            foreign = self.foreign.setdefault(id(owner), set())
            names = variables(owner)
            for name in sorted(names.keys() - foreign):
                value = names[name]
                if name.startswith(("__", "_abc")):
                    foreign.add(name)
                elif isinstance(value, (functools.partial, types.MethodType)) or (callable(value) and self.owns(value)):
                    pending.append(value)
                elif callable(value) or isinstance(value, types.ModuleType):
                    foreign.add(name)
                else:
                    prints[id(owner), name] = fingerprint(value, self.owns)
        return prints


def variables(owner: Any) -> Mapping[str, Any]:
    if isinstance(owner, types.FunctionType):
        return vars(owner) | bound_names(owner)
    if isinstance(owner, functools.partial):
        return {"function": owner.func, "arguments": owner.args, **owner.keywords}
    if isinstance(owner, types.MethodType):
        return {"function": owner.__func__, **variables(owner.__self__)}
    if isinstance(owner, type) and (values.is_model(owner) or hasattr(owner, "_member_map_") or is_typeddict(owner)):
        return {}
    return getattr(owner, "__dict__", {})


def bound_names(function: types.FunctionType) -> dict[str, Any]:
    """A function's closure variables and the defaults of its parameters."""
    code, names = function.__code__, dict(function.__kwdefaults__ or {})
    names.update(
        zip(reversed(code.co_varnames[: code.co_argcount]), reversed(function.__defaults__ or ()), strict=False)
    )
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        if cell != types.CellType():
            names[name] = cell.cell_contents
    return names
