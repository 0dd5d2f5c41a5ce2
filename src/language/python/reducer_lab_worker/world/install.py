"""Puts all the stand-ins in place, for the rest of this process's life."""

import builtins
import getpass
import importlib
import os
import sys
from typing import Any

from .. import chance
from . import environment, files, scene, turns, web
from .modules import Modules
from .patches import when_imported, wrap


class World:
    def __init__(self, folders: list[str], roots: list[str]) -> None:
        # These come first, since the user's modules get a copy of the built-in names.
        vars(builtins)["input"] = vars(getpass)["getpass"] = typed
        self.overlay = files.install()
        self.modules = Modules(folders, roots)
        chance.install_for_tasks()
        environment.install(self.modules.owns)
        turns.install()
        web.install()
        when_imported("langsmith.utils", lambda it: vars(it).update(tracing_is_enabled=lambda *_: False))
        when_imported("langgraph.pregel", stop_graphs)
        when_imported("langchain_core.language_models.chat_models", self.answer_for_models)

    def answer_for_models(self, _: Any) -> None:
        importlib.import_module(".models", __package__).install(self.is_users, self.modules.owns)

    def is_users(self, thing: Any) -> bool:
        """Whether a class, a function or a tool is written in the project."""
        function = getattr(thing, "func", None) or getattr(thing, "coroutine", None) or thing
        module = sys.modules.get(getattr(function, "__module__", None) or "")
        return self.modules.owns(getattr(module, "__file__", None) or "")


entered: list[World] = []


def enter(folders: list[str], roots: list[str], home: str | None) -> World:
    if not entered:
        entered.append(World(folders, roots))
    entered[0].modules.roots = roots
    if home:
        os.chdir(home)
    return entered[0]


def world() -> World:
    return entered[0]


def stop_graphs(pregel: Any) -> None:
    def start(stream: Any, graph: Any, input: Any = None, *arguments: Any, **keywords: Any) -> Any:
        if not scene.scene.runs_graphs:
            raise scene.Started
        return stream(graph, input, *arguments, **keywords)

    wrap(pregel.Pregel, "stream", start)
    wrap(pregel.Pregel, "astream", start)


def typed(*_: Any, **__: Any) -> Any:
    return scene.ask("typed")
