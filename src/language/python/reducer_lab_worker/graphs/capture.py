"""Notes each graph that the user's code makes, and where."""

import copy
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from types import CodeType, FrameType, ModuleType
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel

from ..world.absent import Base, StandIn
from ..world.modules import Skipped
from ..world.patches import when_imported, wrap
from ..world.scene import scene
from ..world.turns import callers

Place = dict[str, Any]


@dataclass
class Making:
    """What is known of a builder besides what it holds."""

    place: Place
    # The call of a library's function that made it, such as `create_agent`.
    library_call: FrameType | None
    middleware: list[Any]
    # The user's code that made it, and how many guesses had been made by then.
    code: CodeType | None = None
    guesses: int = 0
    is_wired_by_guess: bool = False
    # Where each node, router and edge was added.
    places: dict[Any, Place] = field(default_factory=dict)
    is_compiled: bool = False
    # Stand-ins were left out of its middleware.
    lacks_middleware: bool = False
    # Set once a statement that uses it has failed, after which it is no longer the user's graph.
    failure: BaseException | None = None


@dataclass
class Made:
    graph: Any
    # A copy from the time of compiling, since the builder may be added to later. The functional API has none.
    builder: Any
    making: Making
    # What the user's own code gave it to run on.
    sample: list[Any] = field(default_factory=list)


class Capture:
    def __init__(self, owns: Callable[[str], bool]) -> None:
        self.owns = owns
        self.made: list[Made] = []
        self.builders: dict[Any, Making] = {}
        self.may_lack_parts = False
        wrap(StateGraph, "__init__", self.new_builder)
        wrap(StateGraph, "add_node", self.adding(lambda it: list(it.nodes)))
        wrap(StateGraph, "add_conditional_edges", self.adding(routers))
        wrap(StateGraph, "add_edge", self.add_edge)
        wrap(StateGraph, "compile", self.compile)
        wrap(entrypoint, "__call__", self.new_entrypoint)
        wrap(Pregel, "stream", self.start)
        wrap(Pregel, "astream", self.start)
        when_imported("langchain.agents", self.watch_agents)

    def watch_agents(self, module: Any) -> None:
        # LangChain has it from 1.0 on.
        original = vars(module).get("create_agent")
        # A library that is loaded already has its own reference.
        for holder in list(sys.modules.values()) if original else ():
            if type(holder) is ModuleType and vars(holder).get("create_agent") is original:
                wrap(holder, "create_agent", self.new_agent)

    def making(self) -> Making | None:
        library_call = None
        middleware: list[Any] = []
        for frame in () if scene.runs_graphs else callers():
            if self.owns(frame.f_code.co_filename):
                place = {"file": frame.f_code.co_filename, "line": frame.f_lineno}
                return Making(place, library_call, middleware, frame.f_code, len(scene.guessers))
            if not frame.f_code.co_filename.startswith("<"):
                library_call = frame
            if frame.f_globals.get("__name__") == "langchain.agents.factory" and not middleware:
                middleware = list(frame.f_locals.get("middleware", ()))
        return None

    def new_builder(self, initialise: Any, builder: Any, *arguments: Any, **keywords: Any) -> None:
        if making := self.making():
            self.builders[builder] = making
        state = arguments[0] if arguments else keywords.get("state_schema")
        if isinstance(state, StandIn) or (isinstance(state, type) and issubclass(state, Base)):
            raise TypeError("its state comes from code that could not be loaded")
        initialise(builder, *arguments, **keywords)

    def adding(self, parts: Callable[[Any], list[Any]]) -> Callable[..., Any]:
        def add(original: Any, builder: Any, *arguments: Any, **keywords: Any) -> Any:
            result = original(builder, *arguments, **keywords)
            if builder in self.builders and (here := self.making()):
                for part in parts(builder):
                    self.builders[builder].places.setdefault(part, here.place)
            return result

        return add

    def add_edge(self, original: Any, builder: Any, start_key: Any, end_key: Any) -> Any:
        result = original(builder, start_key, end_key)
        if builder in self.builders and (here := self.making()):
            edge = (start_key if isinstance(start_key, str) else tuple(start_key), end_key)
            self.builders[builder].places.setdefault((None, edge), here.place)
        return result

    def compile(self, original: Any, builder: Any, checkpointer: Any = None, **options: Any) -> Any:
        making = self.builders.get(builder)
        if making and making.failure:
            raise making.failure
        options = {name: it for name, it in options.items() if not isinstance(it, StandIn)}
        graph = original(builder, usable(checkpointer), **options)
        if making and not scene.runs_graphs:
            making.is_compiled = True
            maker = making.code and (making.code.co_filename, making.code.co_name)
            making.is_wired_by_guess = maker in scene.guessers[making.guesses :]
            # A library that makes several graphs in one call makes the one that was asked for last.
            if making.library_call is not None:
                self.made = [
                    it for it in self.made if it.making is making or it.making.library_call is not making.library_call
                ]
            self.made.append(Made(graph, frozen(builder), making))
        return graph

    def new_entrypoint(self, original: Any, decorator: Any, function: Any) -> Any:
        decorator.checkpointer = usable(decorator.checkpointer)
        graph = original(decorator, function)
        if making := self.making():
            self.made.append(Made(graph, None, making))
        return graph

    def new_agent(self, create: Any, *arguments: Any, middleware: Any = (), **options: Any) -> Any:
        given = list(middleware or ())
        real = [it for it in given if not isinstance(it, StandIn)]
        agent = create(*arguments, middleware=real, **options)
        if (len(real) < len(given) or self.may_lack_parts) and (made := self.find(agent)):
            made.making.lacks_middleware = True
        return agent

    def start(self, stream: Any, graph: Any, input: Any = None, *arguments: Any, **keywords: Any) -> Any:
        if not scene.runs_graphs and (made := self.find(graph)) and isinstance(input, dict):
            made.sample = made.sample or [input]
        return stream(graph, input, *arguments, **keywords)

    def find(self, graph: Any) -> Made | None:
        """`with_config` makes a copy that has the same nodes."""
        nodes = list(map(id, graph.nodes.values()))
        return next((it for it in reversed(self.made) if list(map(id, it.graph.nodes.values())) == nodes), None)

    def spoil(self, error: BaseException, used: list[Any]) -> None:
        """A builder that the failed code used, or was in the middle of, may lack a part."""
        trace = error.__traceback__
        while trace is not None:
            if trace.tb_frame.f_locals is not trace.tb_frame.f_globals:
                used = [*used, *trace.tb_frame.f_locals.values()]
            trace = trace.tb_next
        for value in used:
            if isinstance(value, StateGraph) and (making := self.builders.get(value)) and not making.is_compiled:
                making.failure = making.failure or error

    def on_skip(self, skipped: Skipped) -> None:
        self.spoil(skipped.error, skipped.used)

    def spoil_the_abandoned(self) -> None:
        """A function that was to compile its builder, and gave nothing, has not finished it."""
        for making in self.builders.values():
            code = making.code
            if code and code.co_name != "<module>" and "compile" in code.co_names and not making.is_compiled:
                making.failure = making.failure or RuntimeError(f"{code.co_name} returns before it compiles the graph")

    def compile_the_rest(self) -> None:
        """A builder may be left for a server or a caller to compile."""
        for builder, making in list(self.builders.items()):
            if not making.is_compiled and not making.failure:
                try:
                    builder.compile()
                except Exception as error:
                    making.failure = error


def usable(saver: Any) -> Any:
    """A run gets a saver of its own, so only whether the graph has one matters."""
    return saver if saver is None or isinstance(saver, (bool, BaseCheckpointSaver)) else InMemorySaver()


def routers(builder: Any) -> list[tuple[str, str]]:
    return [(source, name) for source, branches in builder.branches.items() for name in branches]


def frozen(builder: Any) -> Any:
    twin = copy.copy(builder)
    for name in ("nodes", "edges", "waiting_edges", "schemas", "channels"):
        setattr(twin, name, copy.copy(getattr(builder, name)))
    twin.branches = {source: dict(branches) for source, branches in builder.branches.items()}
    return twin
