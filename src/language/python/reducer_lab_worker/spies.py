"""Stand-ins for the state, which note what is looked up in them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from . import values


class Lookups:
    """What was looked up in one value, until it was taken whole."""

    def __init__(self, levels: int) -> None:
        # How many levels of values, this one included, are watched.
        self.levels = levels
        self.keys: dict[Any, Lookups] = {}
        self.is_whole = False
        # Each key's value, and its stand-in.
        self.stand_ins: dict[Any, tuple[Any, Any]] = {}

    def note(self, key: Any, value: Any) -> Any:
        """Returns what to hand out for `value`."""
        self.is_whole = self.is_whole or not isinstance(key, (str, int))
        if self.is_whole:
            return value
        inner = self.keys.setdefault(key, Lookups(self.levels - 1))
        if not inner.levels or type(value) not in SPIES:
            return value
        if key not in self.stand_ins or self.stand_ins[key][0] is not value:
            self.stand_ins[key] = value, spy(value, inner)
        return self.stand_ins[key][1]

    def pass_on_changes(self) -> None:
        """What was done to a stand-in was meant for the value itself."""
        for value, stand_in in self.stand_ins.values():
            value.clear()
            if isinstance(value, dict):
                value.update(dict.items(stand_in))
            else:
                value.extend(list.copy(stand_in))


class Spy:
    # For one that user code has made, as with `type(state)(state)`.
    lookups = Lookups(levels=1)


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


class SpyDict(Spy, dict[Any, Any]):
    __contains__, pop, setdefault = map(looking_up, (dict.__contains__, dict.pop, dict.setdefault))
    # `**` and `dict` only go through these once `__iter__` is replaced.
    __iter__, keys, copy = map(taking_whole, (dict.__iter__, dict.keys, dict.copy))
    items, values = map(taking_whole, (dict.items, dict.values))

    def __getitem__(self, key: Any) -> Any:
        self.lookups.note(key, None)
        return self.lookups.note(key, super().__getitem__(key))

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401 (this is `get`)

    def __reduce__(self) -> Any:
        return dict, (list(self.items()),)


class SpyList(Spy, list[Any]):
    __iter__, __reversed__, __contains__ = map(taking_whole, (list.__iter__, list.__reversed__, list.__contains__))

    def __getitem__(self, index: Any) -> Any:
        return self.lookups.note(index, super().__getitem__(index))

    def __reduce__(self) -> Any:
        return list, (list(self),)


SPIES: dict[type, Callable[[Any], Spy]] = {dict: SpyDict, list: SpyList}


def spy(value: Any, lookups: Lookups) -> Spy:
    stand_in = SPIES[type(value)](value)
    stand_in.lookups = lookups
    return stand_in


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
    lookups.pass_on_changes()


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
