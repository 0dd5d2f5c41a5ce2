"""Gets the user's code to make its graphs, in one of the ways that Rust has found."""

import ast
import functools
import inspect
import logging
import traceback
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from typing_extensions import is_typeddict

from .. import describe
from ..session import Session
from ..watchdog import Hang, watch
from ..world import install, scene
from ..world.models import Models
from ..world.modules import PATIENCE, Skipped
from ..world.whole import Whole
from . import arguments, declared, functions, helpers, schemas, steps, tools
from .capture import Capture, Made, Making
from .skipping import Skipper

# How many failed helpers and statements get a stand-in before a way is given up.
MAX_REPLACED = 16


@functools.cache
def capture() -> Capture:
    modules = install.world().modules
    made = Capture(modules.owns)
    modules.on_skip = made.on_skip
    schemas.install()
    steps.install()
    tools.install()
    logging.disable()
    return made


class Built(Whole):
    """Its target is one of the graphs that a way makes, or the reducer of one of that graph's keys."""

    def __init__(self, program: dict[str, Any]) -> None:
        super().__init__(program)
        self.way, self.index, self.key = program["way"], program["index"], program["key"]
        self.failure: BaseException | None = None
        # What the way's name gave.
        self.result: Made | None = None

    @property
    def made(self) -> Made:
        return capture().made[int(self.index)]

    def make(self) -> None:
        vars(capture()).update(made=[], builders={}, may_lack_parts=False)
        Models.tools.clear()
        try:
            module = self.world.modules.load(self.way["file"], self.way["module"])
            if self.way["as_script"]:
                self.world.modules.run_as_script(module)
            if self.way["name"]:
                self.call_the_name(module)
        except scene.Started:
            pass
        except BaseException as error:
            self.failure = self.failure or error
            capture().spoil(error, [])
            if isinstance(error, Hang):
                raise
        capture().compile_the_rest()

    def call_the_name(self, module: Any) -> None:
        arguments.OwnClasses.are_used, arguments.OwnClasses.are_inert = False, False
        skipper = Skipper()
        made, builders = list(capture().made), dict(capture().builders)
        for tries_left in reversed(range(MAX_REPLACED + 1)):
            try:
                result = self.evaluate_name(module)
                break
            except Exception as error:
                if not tries_left or not self.get_past(error, skipper):
                    raise
                self.failure = self.failure or error
                vars(capture()).update(made=list(made), builders=dict(builders))
        if result is None:
            capture().spoil_the_abandoned()
        # It may return the graph among other things, or keep it in an attribute.
        new = capture().made[len(made) :]
        self.result = registered(result, self.way["file"]) or (new[-1] if new else None)

    def get_past(self, error: Exception, skipper: Skipper) -> bool:
        """Puts a stand-in where `error` came from. Returns whether another try may get further."""
        trace = [it for it in traceback.walk_tb(error.__traceback__) if self.owns(it[0].f_code.co_filename)]
        frames, goal = [frame for frame, _ in trace], self.way["goal"]
        maker = max((index for index, it in enumerate(frames) if helpers.is_making(it, goal)), default=0)
        if helpers.replace_the_innermost(frames[maker + 1 :]) or arguments.make_inert():
            return True
        statement = skipper.skip(frames[: maker + 1], trace[maker][1], goal) if frames else None
        if statement is None:
            return False
        self.world.modules.skipped.append(Skipped(frames[maker].f_code.co_filename, statement.lineno, error, []))
        # It may have been adding to a list of tools or middleware.
        capture().may_lack_parts |= not isinstance(statement, (ast.Assign, ast.AnnAssign, ast.Raise, ast.Assert))
        return True

    def evaluate_name(self, module: Any) -> Any:
        watch.progress += 1
        watch.patience = PATIENCE
        found = module
        for name in self.way["name"].split("."):
            if isinstance(found, type) and not isinstance(
                inspect.getattr_static(found, name), (classmethod, staticmethod)
            ):
                found = arguments.call(found)
            found = getattr(found, name)
        # A tool or a task may make an agent.
        found = functions.inner(found) if isinstance(found, BaseTool) or functions.is_task(found) else found
        may_make_one = callable(found) and not isinstance(found, Pregel) and not is_typeddict(found)
        return arguments.call(found) if may_make_one else found

    def target(self, _: Any) -> Any:
        if self.index is None:
            return None
        return self.made.graph if self.key is None else declared.reducer_of(self.made.graph.channels[self.key])

    def roots(self, target: Any) -> list[Any]:
        if not isinstance(target, Pregel):
            return [target]
        runnables = [node.bound for node in target.nodes.values()] + tools.tools_of(target)
        return [*map(functions.inner, filter(functions.location, runnables)), *self.made.making.middleware]

    def field(self, _: Any) -> Any:
        return declared.hint_of(self.made, self.key), None


def registered(result: Any, file: str) -> Made | None:
    if isinstance(result, StateGraph):
        result = result.compile()
    if not isinstance(result, Pregel):
        return None
    made = capture().find(result)
    if made is None:
        made = Made(result, getattr(result, "builder", None), Making({"file": file, "line": 1}, None, []))
        capture().made.append(made)
    made.graph = result
    return made


def survey(session: Session, program: dict[str, Any]) -> dict[str, Any]:
    built = Built(program)
    scene.scene.stand_ins.clear()
    scene.scene.has_made_up_arguments = False
    session.begin(program, built)
    session.load()
    return {
        "made": [
            {"location": it.making.place, "parts": [*it.graph.nodes, *(tool.name for tool in tools.tools_of(it.graph))]}
            for it in capture().made
        ],
        "result": next((index for index, it in enumerate(capture().made) if it is built.result), None),
        "failure": built.failure and session.describe_error(built.failure),
        "unfinished": [
            {
                "location": making.place,
                "error": session.describe_error(making.failure),
                "declared": declared.rejected(builder, making),
            }
            for builder, making in capture().builders.items()
            if making.failure
        ],
        "skipped": [
            {"location": {"file": it.file, "line": it.line}, "error": session.describe_error(it.error)}
            for it in built.world.modules.skipped
        ],
        "has_made_up_arguments": scene.scene.has_made_up_arguments,
        "stand_ins": sorted(scene.scene.stand_ins),
    }


def load_reducer(session: Session, program: dict[str, Any]) -> None:
    describe.begin(session, program, Built(program))
    scene.scene.is_real_only = True
