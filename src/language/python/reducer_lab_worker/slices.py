"""Builds the project's modules from only the statements that Rust picked out."""

import __future__

import builtins
import functools
import sys
from collections.abc import Sequence
from types import CodeType, ModuleType
from typing import Any

from .watchdog import watch

LOAD_PATIENCE = 10.0


class Unloaded(BaseException):
    """A name is missing because its statement failed. User code must not catch this and carry on."""


class UnknownType(type):
    def __getitem__(cls, _: object) -> "UnknownType":
        return cls

    def __getattr__(cls, name: str) -> "UnknownType":
        if name.startswith("_"):
            raise AttributeError(name)
        return cls


class Unknown(metaclass=UnknownType):
    """Stands in for a type that only annotations mention and that could not be loaded."""

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> dict[str, str]:
        return {"type": "any"}


class Mute:
    """Stands in for a logger that could not be loaded, as when its set-up opens files."""

    def __getattr__(self, name: str) -> "Mute":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *_: object, **__: object) -> "Mute":
        return self


class Builtins(dict[str, Any]):
    """The last place where a name is looked up."""

    failed: dict[str, BaseException]

    def __missing__(self, name: str) -> Any:
        if name in self.failed:
            raise Unloaded from self.failed[name]
        raise KeyError(name)


@functools.lru_cache(maxsize=4096)
def compiled(code: str, file: str, line: int, mode: str) -> CodeType:
    """Compiles `code` as if it stood at `line`, with annotations left unevaluated."""
    source = "\n" * (line - 2) + "if 1:\n" + code if code[0].isspace() else "\n" * (line - 1) + code
    result: CodeType = compile(source, file, mode, __future__.annotations.compiler_flag, dont_inherit=True)
    return result


class Slices:
    def __init__(self, plans: list[dict[str, Any]]) -> None:
        self.plans = plans
        self.modules: dict[int, ModuleType] = {}
        self.displaced: dict[str, ModuleType | None] = {}
        self.files = {plan["file"] for plan in plans}

    @property
    def loaded(self) -> list[ModuleType]:
        return list(self.modules.values())

    def owns(self, file: str) -> bool:
        return file in self.files

    def roots(self, target: Any) -> list[Any]:
        return [target]

    def field(self, annotation: dict[str, Any]) -> tuple[Any, str | None]:
        return annotation["code"], self.module(annotation["module"]).__name__

    def load_all(self) -> None:
        for index in range(len(self.plans)):
            self.module(index)
        # Imports under TYPE_CHECKING are there because they would be circular.
        for index in range(len(self.plans)):
            self.run_statements(index, late=True)
        for index, plan in enumerate(self.plans):
            names = vars(self.modules[index])
            names.update({name: Mute() for name in plan["loggers"] if names[name] is Unknown})

    def unload(self) -> None:
        for name, module in self.displaced.items():
            sys.modules.pop(name, None)
            if module is not None:
                sys.modules[name] = module
        self.modules, self.displaced = {}, {}

    def evaluate(self, snippet: dict[str, Any]) -> Any:
        index = snippet["module"]
        code = compiled(f"({snippet['code']}\n)", self.plans[index]["file"], snippet["line"], "eval")
        return eval(code, vars(self.module(index)))

    target = evaluate

    def module(self, index: int) -> ModuleType:
        if index not in self.modules:
            plan = self.plans[index]
            module = self.modules[index] = ModuleType(plan["name"])
            importer = functools.partial(self.import_from, plan["links"])
            vars(module).update(dict.fromkeys(plan["loggers"], Mute()))
            vars(module).update(__file__=plan["file"], __builtins__=vars(builtins) | {"__import__": importer})
            self.displaced.setdefault(plan["name"], sys.modules.get(plan["name"]))
            sys.modules[plan["name"]] = module
            self.run_statements(index, late=False)
        return self.modules[index]

    def run_statements(self, index: int, late: bool) -> None:
        plan, names = self.plans[index], vars(self.modules[index])
        for statement in plan["statements"]:
            if statement["late"] != late:
                continue
            watch.progress += 1
            watch.patience = LOAD_PATIENCE
            try:
                exec(compiled(statement["code"], plan["file"], statement["line"], "exec"), names)
            except BaseException as error:
                if statement["types_only"]:
                    names.update({name: Unknown for name in statement["binds"] if name not in names})
                else:
                    self.fail(names, statement["binds"], error)

    def fail(self, names: dict[str, Any], unbound: list[str], error: BaseException) -> None:
        cause = error.__cause__ if isinstance(error, Unloaded) and error.__cause__ else error
        # A plain dict is faster, so only a module with a failure gets the other kind.
        if not isinstance(names["__builtins__"], Builtins):
            names["__builtins__"] = Builtins(names["__builtins__"])
            names["__builtins__"].failed = {}
        names["__builtins__"].failed.update(dict.fromkeys(unbound, cause))

    def import_from(
        self,
        links: dict[str, int],
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        """`links` maps what an import statement spells to one of the project's modules."""
        path = "." * level + name
        if path not in links:
            return builtins.__import__(name, globals, locals, fromlist or (), level)
        if fromlist:
            module = self.module(links[path])
            failed = getattr(vars(module)["__builtins__"], "failed", {})
            for member in fromlist:
                if member in failed:
                    raise Unloaded from failed[member]
                if (submodule := links.get(f"{path}:{member}")) is not None:
                    setattr(module, member, self.module(submodule))
            return module
        parts = name.split(".")
        chain = [self.module(links[".".join(parts[: count + 1])]) for count in range(len(parts))]
        for parent, child, attribute in zip(chain, chain[1:], parts[1:], strict=False):
            vars(parent).setdefault(attribute, child)
        return chain[0]
