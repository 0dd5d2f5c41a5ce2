"""The import statement of the user's modules, for which an absent package is a stand-in. Libraries get the real one."""

import builtins
import importlib
import importlib.util
import re
import sys
import types
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from .absent import Name, chat_model
from .scene import scene

# Savers and stores are packages of their own under LangGraph's name.
LANGGRAPH_EXTRAS = ("langgraph.checkpoint.", "langgraph.store.", "langgraph.cache.")
# Much of what `langchain` once exported lives on here.
CORE = ("messages", "prompts", "tools", "documents", "output_parsers", "runnables", "callbacks", "embeddings")
# How LangChain's integrations name their chat models. An absent package can tell no more than its names.
CHAT_MODEL = re.compile(r"Chat(?!Message|Prompt)[A-Z]|Chat$|^init_chat_model$")


def importer(owns: Callable[[str], bool]) -> Callable[..., Any]:
    def is_absent(name: str, error: ImportError) -> bool:
        """A module that is there and fails is not, and nor is one of the project's or of LangGraph's."""
        missing, package = error.name or "", sys.modules.get(name.partition(".")[0])
        is_own = owns(getattr(package, "__file__", None) or "")
        if is_own or not (name + ".").startswith(missing + "."):
            return False
        return name.partition(".")[0] != "langgraph" or name.startswith(LANGGRAPH_EXTRAS)

    def import_(
        name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] | None = (), level: int = 0
    ) -> Any:
        try:
            module = builtins.__import__(name, globals, locals, fromlist or (), level)
        except ModuleNotFoundError as error:
            if level or not is_absent(name, error):
                raise
            scene.stand_ins.add(error.name or name)
            if not fromlist:
                return Name(name.partition(".")[0])
            return types.SimpleNamespace(**{it: member(name, it) for it in fromlist if it != "*"})
        if not fromlist and "." not in name and is_bare_folder(module):
            vars(module).setdefault("__getattr__", partial(absent_member, name))
        if fromlist and "*" not in fromlist and not level and may_lack_members(module):
            return types.SimpleNamespace(**{it: member_of(module, it) for it in fromlist})
        return module

    return import_


def is_bare_folder(module: Any) -> bool:
    return getattr(module, "__file__", None) is None and hasattr(module, "__path__")


def absent_member(package: str, name: str) -> Any:
    if name.startswith("_") or importlib.util.find_spec(f"{package}.{name}"):
        raise AttributeError(name)
    scene.stand_ins.add(package)
    return Name(f"{package}.{name}")


def may_lack_members(module: Any) -> bool:
    """`langchain` has dropped many names, and a bare folder may only share its name with an absent package."""
    return is_bare_folder(module) or getattr(module, "__name__", "").partition(".")[0] == "langchain"


def member_of(module: Any, name: str) -> Any:
    try:
        return getattr(module, name)
    except (AttributeError, ImportError):
        scene.stand_ins.add(f"{module.__name__}.{name}")
        return member(module.__name__, name)


def member(module: str, name: str) -> Any:
    if module.startswith("langchain"):
        if CHAT_MODEL.search(name):
            return type(chat_model())
        for part in CORE if module.partition(".")[0] in ("langchain", "langchain_classic") else ():
            if found := getattr(importlib.import_module(f"langchain_core.{part}"), name, None):
                return found
    return Name(f"{module.partition('.')[0]}.{name}")
