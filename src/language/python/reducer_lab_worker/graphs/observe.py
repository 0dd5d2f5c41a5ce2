"""Notes what nodes and routers read, return and change in place."""

import dataclasses
import operator
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.errors import ParentCommand
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

from .. import values
from ..snapshots import CONTAINERS, fingerprint, holders
from ..world.absent import StandIn
from . import functions
from .history import send_index
from .spies import Lookups, spying_on, without_spies
from .take import Take

# The one channel of a graph whose state has no keys.
ROOT = "__root__"
# A node gets the channels' own values, so that what it hands back can be known by its identity.
NODE_LEVELS = 1
# Which entry or item a router looks at decides whether a sibling's write concerns it.
ROUTER_LEVELS = 2


@dataclasses.dataclass
class Call:
    argument: Any
    result: Any = None


class Observer:
    """Tasks must run one at a time, or a change could not be laid at the door of one."""

    def __init__(self, take: Take) -> None:
        self.take, self.session = take, take.session
        # For one step, the channel that each part of the state belongs to, by the part's identity.
        self.owners: dict[int, str] = {}
        self.owners_step: int | None = None

    def task(self, config: Any) -> dict[str, Any]:
        return self.take.seen[config["configurable"]["__pregel_task_id"]]

    @contextmanager
    def watch_node(self, node: Any, state: Any, config: Any) -> Iterator[Call]:
        has_state = send_index(config["metadata"]["langgraph_path"]) is None
        given = dict(state) if isinstance(state, dict) else values.fields(state) or {}
        items = {key: list(value) for key, value in given.items() if isinstance(value, list)}
        held = config["configurable"]["__pregel_read"](
            [key for key in self.take.keys if key in self.take.pending.channels], False
        )
        reachable = held if has_state else self.shared_parts(state, held, config["metadata"]["langgraph_step"])
        # What a tool does to its own arguments, which are part of a message, harms nothing.
        if isinstance(node, ToolNode) and not any(map(functions.has_injected_arguments, node.tools_by_name.values())):
            conversation = getattr(node, "_messages_key", None) or getattr(node, "messages_key", None)
            reachable = {key: it for key, it in reachable.items() if key not in (conversation, ROOT)}
        before = self.fingerprints(reachable)
        lookups = Lookups(NODE_LEVELS)
        # A library may ask for an exact type, so it gets the state itself.
        lookups.is_whole = not (self.take.has_spies and functions.location(node) and has_state)
        with spying_on(state, lookups) as argument:
            call, leaving = Call(argument), None
            try:
                yield call
            except ParentCommand as error:
                leaving, command = error, error.args[0]
                call.result = None if command.graph == Command.PARENT else command
            finally:
                self.task(config)["missed"] = missed(lookups, state)
        after = self.fingerprints(reachable)
        self.task(config)["watched"] = {
            "given": [key for key in given if isinstance(key, str)],
            "reads": None if lookups.is_whole or call.result is argument else list(map(str, lookups.keys)),
            "returned": [origin(key, value, given, items) for key, value in updates(call.result)],
            "changed": [key for key in before if before[key] != after[key]],
        }
        if leaving is None:
            self.task(config).pop("handed_up", None)
        else:
            raise leaving

    @contextmanager
    def watch_router(self, place: dict[str, Any] | None, state: Any, config: Any) -> Iterator[Call]:
        lookups = Lookups(ROUTER_LEVELS)
        lookups.is_whole = not (self.take.has_spies and place)
        # One that stops keeps its place among the routers of its node.
        noted: dict[str, Any] = {"location": place, "reads": {}, "missed": {}, "takes_it_whole": False}
        self.task(config).setdefault("routers", []).append(noted)
        with spying_on(state, lookups) as argument:
            call = Call(argument)
            yield call
        call.result = without_spies(call.result, self.holds_data)
        reads = {str(key): [] if inner.is_whole else list(inner.keys) for key, inner in lookups.keys.items()}
        noted.update(reads=reads, missed=missed(lookups, state), takes_it_whole=lookups.is_whole)

    def shared_parts(self, argument: Any, held: dict[str, Any], step: int) -> dict[str, Any]:
        """What a `Send`'s argument shares with each channel. Its task can reach nothing else."""
        if self.owners_step != step:
            self.owners_step = step
            self.owners = {id(part): key for key, value in held.items() for part in holders(value, self.holds_data)}
        shared: dict[str, Any] = defaultdict(list)
        for part in holders(argument, lambda it: id(it) not in self.owners and self.holds_data(it)):
            if id(part) in self.owners:
                shared[self.owners[id(part)]].append(part)
        return shared

    def holds_data(self, value: Any) -> bool:
        return isinstance(value, (tuple, *CONTAINERS)) or self.is_data(type(value))

    def fingerprints(self, held: dict[str, Any]) -> dict[str, bytes]:
        """Of the channels' own values: a model's fields are copies, and changing those does no harm."""
        return {key: fingerprint(value, self.is_data) for key, value in held.items()}

    def is_data(self, cls: type) -> bool:
        """A client or a connection changes whenever it is used."""
        return self.session.outside.owns(cls) or values.is_model(cls) or dataclasses.is_dataclass(cls)


def missed(lookups: Lookups, state: Any) -> dict[str, Any]:
    """Less the keys that the code has then set for itself."""
    return {key: place for key, place in lookups.missed.items() if key not in state}


def updates(result: Any) -> list[tuple[str, Any]]:
    """What a node returned for its own graph, before LangGraph drops the keys that it does not know."""
    if isinstance(result, (list, tuple)) and any(isinstance(it, Command) for it in result):
        return [update for it in result for update in updates(it)]
    if isinstance(result, StandIn):
        return []
    command = result if isinstance(result, Command) else Command(update=result)
    if command.graph == Command.PARENT:
        return []
    return [(key, value) for key, value in command._update_as_tuples() if isinstance(key, str)]


def origin(key: str, value: Any, given: dict[Any, Any], items: dict[Any, list[Any]]) -> dict[str, Any]:
    """`items` holds what each given list had before the node ran."""
    had = items.get(key, [])
    starts_with_them = isinstance(value, list) and len(value) >= len(had) and all(map(operator.is_, value, had))
    has_grown = starts_with_them and len(value) > len(had)
    return {
        "key": key,
        "is_given": key in given and value is given[key] and not has_grown,
        "given_items": len(had) if starts_with_them else 0,
        "has_given_items": bool({id(it) for it in had if type(it) not in values.ATOMS} & set(map(id, as_list(value)))),
        "is_rearranged": not starts_with_them and isinstance(value, list) and is_rearranged(value, had),
    }


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def is_rearranged(written: list[Any], had: list[Any]) -> bool:
    """Whether it has the last of the messages that were given, and is either a part of them or starts with another."""
    given = {id(it) for it in had if isinstance(it, BaseMessage)}
    has_the_last = len(written) > 1 and bool(given) and id(had[-1]) in given & set(map(id, written))
    return has_the_last and (id(written[0]) not in given or given >= set(map(id, written)))
