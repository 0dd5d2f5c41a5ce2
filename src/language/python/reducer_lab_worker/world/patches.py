"""Changes to libraries, each made once its library has been imported."""

import functools
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any


class Waiting:
    """A finder that finds nothing itself."""

    def __init__(self) -> None:
        self.patches: dict[str, list[Callable[[Any], None]]] = {}

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if not (patches := self.patches.pop(name, None)):
            return None
        spec = importlib.util.find_spec(name)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_patch(module: Any) -> None:
            execute(module)
            for patch in patches:
                patch(module)

        vars(spec.loader)["exec_module"] = execute_and_patch
        return spec


waiting = Waiting()


def when_imported(name: str, patch: Callable[[Any], None]) -> None:
    if name in sys.modules:
        return patch(sys.modules[name])
    if waiting not in sys.meta_path:
        sys.meta_path.insert(0, waiting)
    waiting.patches.setdefault(name, []).append(patch)


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """`wrapper` is given the original, and then its arguments."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(*arguments: Any, **keywords: Any) -> Any:
        return wrapper(original, *arguments, **keywords)

    setattr(owner, name, wrapped)
