"""Starts the worker from the sources on the first line of standard input, so nothing is installed."""

import sys

# With `-c` the current folder comes first, where a project's `json.py` would shadow the real one.
sys.path[:] = [entry for entry in sys.path if entry]

import importlib
import json
import os
from importlib.machinery import ModuleSpec
from types import ModuleType

if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit("reducer-lab needs Python 3.10 or later, and this is " + sys.version.split()[0])

PACKAGE = "reducer_lab_worker"


class Embedded:
    def __init__(self, sources: "dict[str, str]") -> None:
        self.sources = sources

    def source(self, name: str) -> "str | None":
        return self.sources.get(name.partition(".")[2].replace(".", "/"))

    def find_spec(self, name: str, *_: object) -> "ModuleSpec | None":
        if name.partition(".")[0] != PACKAGE:
            return None
        return ModuleSpec(name, self, is_package=self.source(name) is None)  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self.source(module.__name__) or "", "<" + module.__name__ + ">", "exec"), vars(module))


requests = os.fdopen(os.dup(0), "rb")
greeting = json.loads(requests.readline())
sys.meta_path.insert(0, Embedded(greeting["sources"]))
importlib.import_module(PACKAGE + ".serve").main(requests, greeting["policy"])
