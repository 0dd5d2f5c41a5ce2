"""Stand-ins for the state, which note what is looked up in them."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from langgraph.types import Send

from .. import values
from ..snapshots import holders
from .functions import is_users


class Lookups:
    """What was looked up in one value, until it was taken whole."""

    def __init__(self, levels: int) -> None:
        # How many levels of values, this one included, are watched.
        self.levels = levels
        self.keys: dict[Any, Lookups] = {}
        self.is_whole = False
        self.stand_ins: dict[Any, Spy] = {}
        # Where the user's own code looked for each key that was not there.
        self.missed: dict[str, dict[str, Any]] = {}

    def miss(self, key: Any) -> None:
        frame = sys._getframe()
        while frame.f_back and frame.f_globals is globals():
            frame = frame.f_back
        if type(key) is str and is_users(frame.f_code):
            self.missed.setdefault(key, {"file": frame.f_code.co_filename, "line": frame.f_lineno})

    def note(self, key: Any, value: Any) -> Any:
        """Returns what to hand out for `value`."""
        self.is_whole = self.is_whole or not isinstance(key, (str, int))
        if self.is_whole:
            return value
        inner = self.keys.setdefault(key, Lookups(self.levels - 1))
        if not inner.levels or type(value) not in SPIES:
            return value
        if key not in self.stand_ins or self.stand_ins[key].real is not value:
            self.stand_ins[key] = spy(value, inner)
        return self.stand_ins[key]


class Spy:
    # For one that user code has made, as with `type(state)(state)`.
    lookups = Lookups(levels=1)
    real: Any = None


def taking_whole(method: Any) -> Callable[..., Any]:
    def call(self: Spy, *arguments: Any) -> Any:
        self.lookups.is_whole = True
        return method(self, *arguments)

    return call


def looking_up(method: Any) -> Callable[..., Any]:
    def call(self: Spy, key: Any, *arguments: Any) -> Any:
        self.lookups.note(key, None)
        return method(self, key, *arguments)

    return call


def writing_through(method: Any) -> Callable[..., Any]:
    """What is done to a stand-in is meant for the value itself."""

    def call(self: Any, *arguments: Any, **keywords: Any) -> Any:
        if self.real is None:
            return method(self, *arguments, **keywords)
        result = method(self.real, *arguments, **keywords)
        base = type(self.real)
        base.clear(self)
        base.__init__(self, self.real)
        return self if result is self.real else result

    return call


class SpyDict(Spy, dict[Any, Any]):
    pop, setdefault = map(looking_up, map(writing_through, (dict.pop, dict.setdefault)))
    __setitem__, __delitem__, __ior__ = map(writing_through, (dict.__setitem__, dict.__delitem__, dict.__ior__))
    update, popitem, clear = map(writing_through, (dict.update, dict.popitem, dict.clear))
    # `**` and `dict` only go through these once `__iter__` is replaced.
    __iter__, keys, copy = map(taking_whole, (dict.__iter__, dict.keys, dict.copy))
    items, values = map(taking_whole, (dict.items, dict.values))

    def __contains__(self, key: Any) -> bool:
        self.lookups.note(key, None)
        if not (is_there := super().__contains__(key)):
            self.lookups.miss(key)
        return is_there

    def __getitem__(self, key: Any) -> Any:
        self.__contains__(key)
        return self.lookups.note(key, super().__getitem__(key))

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401 (this is `get`)

    def __reduce__(self) -> Any:
        return dict, (list(self.items()),)


class SpyList(Spy, list[Any]):
    __iter__, __reversed__, __contains__ = map(taking_whole, (list.__iter__, list.__reversed__, list.__contains__))
    __setitem__, __delitem__, __iadd__ = map(writing_through, (list.__setitem__, list.__delitem__, list.__iadd__))
    append, extend, insert, pop = map(writing_through, (list.append, list.extend, list.insert, list.pop))
    remove, clear, sort, reverse = map(writing_through, (list.remove, list.clear, list.sort, list.reverse))

    def __getitem__(self, index: Any) -> Any:
        return self.lookups.note(index, super().__getitem__(index))

    def __reduce__(self) -> Any:
        return list, (list(self),)


SPIES: dict[type, Callable[[Any], Spy]] = {dict: SpyDict, list: SpyList}


def spy(value: Any, lookups: Lookups) -> Spy:
    stand_in = SPIES[type(value)](value)
    stand_in.lookups, stand_in.real = lookups, value
    return stand_in


def without_spies(result: Any, is_data: Callable[[Any], bool]) -> Any:
    """`result`, with each stand-in in it exchanged for the real value, since a `Send` takes that to another node."""

    def real(value: Any) -> Any:
        return value.real if isinstance(value, Spy) and value.real is not None else value

    for holder in holders(result, lambda it: isinstance(it, Send) or is_data(it)):
        if type(holder) is dict:
            holder.update({key: real(it) for key, it in holder.items() if isinstance(it, Spy)})
        elif type(holder) is list:
            holder[:] = map(real, holder)
        elif not isinstance(holder, Spy):
            for name, it in (values.fields(holder) or {}).items():
                if isinstance(it, Spy):
                    object.__setattr__(holder, name, real(it))
    return real(result)


@contextmanager
def spying_on(state: Any, lookups: Lookups) -> Iterator[Any]:
    """Gives what to pass in the place of `state`: itself, if it counts as taken whole from the start."""
    if lookups.is_whole:
        yield state
    elif type(state) is dict:
        yield spy(state, lookups)
    elif (fields := values.fields(state)) is not None:
        with noting_attributes(state, set(fields), lookups):
            yield state
    else:
        lookups.is_whole = True
        yield state


@contextmanager
def noting_attributes(state: Any, fields: set[str], lookups: Lookups) -> Iterator[None]:
    """The class itself is patched, since a subclass would not pass the tests that user code makes of its type."""
    cls: Any = type(state)
    own, original = vars(cls).get("__getattribute__"), cls.__getattribute__

    def get(instance: Any, name: str) -> Any:
        value = original(instance, name)
        if instance is not state:
            return value
        lookups.is_whole = lookups.is_whole or name == "__dict__"
        return lookups.note(name, value) if name in fields else value

    cls.__getattribute__ = get
    try:
        yield
    finally:
        if own is None:
            del cls.__getattribute__
        else:
            cls.__getattribute__ = own
