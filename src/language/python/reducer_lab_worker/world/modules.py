"""Loads the project's modules whole, as they are written, one top-level statement at a time."""

import __future__

import ast
import builtins
import functools
import importlib
import importlib.util
import os
import sys
import tokenize
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from ..guard import INSTALLED, STANDARD_LIBRARY
from ..watchdog import Hang, watch
from . import scene
from .absent import Name
from .imports import importer

PATIENCE = 10.0
# A folder of the project that has one of these names must not hide the real package.
NEVER_OURS = {*sys.stdlib_module_names, "langgraph", "langchain", "langchain_core", "pydantic", "typing_extensions"}


@dataclass
class Statement:
    code: CodeType
    line: int
    reads: set[str]
    binds: set[str]


@dataclass
class Skipped:
    """A statement that failed. What it would have made is a stand-in."""

    file: str
    line: int
    error: BaseException
    # The values of the names that it reads.
    used: list[Any]


@functools.cache
def parsed(file: str) -> ast.Module:
    with tokenize.open(file) as source:
        return ast.parse(source.read(), file)


@functools.cache
def future_flags(file: str) -> int:
    imports = (it for it in parsed(file).body if isinstance(it, ast.ImportFrom) and it.module == "__future__")
    return sum({getattr(__future__, it.name).compiler_flag for node in imports for it in node.names})


def compiled(node: ast.stmt, file: str) -> CodeType:
    code: CodeType = compile(ast.Module([node], []), file, "exec", future_flags(file), dont_inherit=True)
    return code


@functools.cache
def statements(file: str) -> list[Statement]:
    found = []
    for index, node in enumerate(parsed(file).body):
        # By itself, any text would be taken for the module's docstring.
        if not (index and isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            code = compiled(node, file)
            found.append(Statement(code, node.lineno, set(code.co_names), bound_by(node)))
    return found


@functools.cache
def constants(file: str) -> set[str | int]:
    found: set[str | int] = set()
    pending: list[Any] = [it.code for it in statements(file)]
    while pending:
        part = pending.pop()
        if isinstance(part, (CodeType, tuple, frozenset)):
            pending += part.co_consts if isinstance(part, CodeType) else part
        elif isinstance(part, (str, int)):
            found.add(part)
    return found


def bound_by(node: ast.AST) -> set[str]:
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        return {node.name}
    if isinstance(node, ast.alias):
        return {node.asname or node.name.partition(".")[0]}
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Store) else set()
    return {name for child in ast.iter_child_nodes(node) for name in bound_by(child)}


class Modules:
    """Imports start from `roots`, and the user's code is what lies in `folders`."""

    def __init__(self, folders: list[str], roots: list[str]) -> None:
        self.folders, self.roots = [os.path.join(it, "") for it in folders], roots
        self.builtins = vars(builtins) | {"__import__": importer(self.owns)}
        self.loaded: list[ModuleType] = []
        self.bare_folders: set[str] = set()
        self.skipped: list[Skipped] = []
        self.on_skip: Callable[[Skipped], None] = lambda _: None
        # Libraries that have their own finder come first, as they would.
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    @functools.cache  # noqa: B019 (there is one, for the life of the process)
    def owns(self, file: str) -> bool:
        inside = (file.removeprefix(it).split(os.sep) for it in self.folders if file.startswith(it))
        return not file.startswith(STANDARD_LIBRARY) and any(
            all(part not in INSTALLED for part in parts) for parts in inside
        )

    def find_spec(self, name: str, path: Sequence[str] | None = None, _: Any = None) -> ModuleSpec | None:
        if name in NEVER_OURS:
            return None
        spec = PathFinder.find_spec(name, path or self.roots + sys.path)
        if spec and spec.origin and self.owns(spec.origin) and isinstance(spec.loader, SourceFileLoader):
            spec.loader = Loader(self, name, spec.origin)
        elif spec and spec.origin is None:
            # A namespace package would look for its folders again, on `sys.path` alone.
            spec.submodule_search_locations = list(spec.submodule_search_locations or ())
            if all(self.owns(os.path.join(it, "")) for it in spec.submodule_search_locations):
                self.bare_folders.add(name)
        return spec

    def load(self, file: str, name: str) -> ModuleType:
        if package := name.rpartition(".")[0]:
            importlib.import_module(package)
        known = sys.modules.get(name)
        if known is not None and getattr(known, "__file__", None) == file:
            return known
        name = "_" + name if name in NEVER_OURS else name
        spec = importlib.util.spec_from_file_location(name, file, loader=Loader(self, name, file))
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        self.execute(module)
        return module

    def run_as_script(self, module: ModuleType) -> None:
        """Runs the blocks that ask for the name `__main__`."""
        name, module.__name__ = module.__name__, "__main__"
        for statement in statements(str(module.__file__)):
            if "__main__" in statement.code.co_consts and "__name__" in statement.reads:
                self.run(statement, module)
        module.__name__ = name

    def execute(self, module: ModuleType) -> None:
        self.loaded.append(module)
        vars(module)["__builtins__"] = self.builtins
        for statement in statements(str(module.__file__)):
            self.run(statement, module)

    def run(self, statement: Statement, module: ModuleType) -> None:
        names = vars(module)
        watch.progress += 1
        watch.patience = PATIENCE
        scene.loader.counts.clear()
        try:
            exec(statement.code, names)
        except (Hang, SyntaxError):
            raise
        except BaseException as error:
            used = [names[name] for name in statement.reads if name in names]
            names.update({name: Name(name) for name in statement.binds if name not in names})
            if not isinstance(error, scene.Started):
                self.skipped.append(Skipped(str(module.__file__), statement.line, error, used))
                self.on_skip(self.skipped[-1])

    def unload(self) -> None:
        for name in {module.__name__ for module in self.loaded} | self.bare_folders:
            sys.modules.pop(name, None)
        self.loaded, self.skipped = [], []


class Loader(SourceFileLoader):
    def __init__(self, modules: Modules, name: str, file: str) -> None:
        super().__init__(name, file)
        self.modules = modules

    def exec_module(self, module: ModuleType) -> None:
        self.modules.execute(module)
