"""Lets writes land in the scratch folder, where later reads find them. A secret file reads as empty."""

import builtins
import io
import os
import shutil
import sqlite3
import tempfile
from typing import Any

from .. import guard
from .patches import wrap

connect = sqlite3.connect


class Overlay:
    def __init__(self) -> None:
        self.scratch = os.path.join(os.path.realpath(tempfile.gettempdir()), "")
        self.folder, self.is_used = tempfile.mkdtemp(), False
        self.at_load: str | None = None

    def copy_of(self, path: Any) -> str | None:
        """Where the changed file would lie, unless it can be changed where it is."""
        if not isinstance(path, (str, bytes, os.PathLike)) or os.fsdecode(path) in guard.NO_FILES:
            return None
        absolute = os.path.abspath(os.fsdecode(path))
        return None if absolute.startswith((self.scratch, tempfile.gettempdir())) else self.folder + absolute

    def for_writing(self, path: Any, keeps_content: bool) -> Any:
        if (copy := self.copy_of(path)) is None:
            return path
        self.is_used = True
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        if keeps_content and os.path.isfile(path) and not os.path.exists(copy):
            shutil.copyfile(path, copy)
        return copy

    def for_reading(self, path: Any) -> Any:
        copy = self.copy_of(path)
        if copy is not None and self.is_used and os.path.isfile(copy):
            return copy
        return os.devnull if copy is not None and guard.is_secret(os.fsdecode(path)) else path

    def open(self, original: Any, file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
        writes = set(mode) & set("wax+")
        path = self.for_writing(file, "w" not in mode) if writes else self.for_reading(file)
        return original(path, mode, *arguments, **keywords)

    def make_folder(self, original: Any, path: Any, *arguments: Any, **keywords: Any) -> None:
        """The overlay's folders are made as their files are."""
        if self.copy_of(path) is None:
            original(path, *arguments, **keywords)

    def connect(self, original: Any, database: Any, *arguments: Any, **keywords: Any) -> Any:
        if keywords.pop("uri", False):
            database = os.fsdecode(database).removeprefix("file:").partition("?")[0]
        if len(arguments) < 4:
            keywords["check_same_thread"] = False
        return original(self.for_writing(database, keeps_content=True), *arguments, **keywords)

    def forget_all(self) -> None:
        self.folder, self.is_used, self.at_load = tempfile.mkdtemp(), False, None

    def forget_runs(self) -> None:
        """What was written while the modules loaded stays."""
        self.at_load = self.at_load or self.folder
        if self.folder is self.at_load or os.listdir(self.folder):
            self.folder = shutil.copytree(self.at_load, tempfile.mkdtemp(), dirs_exist_ok=True)


def install() -> Overlay:
    overlay = Overlay()
    wrap(io, "open", overlay.open)
    vars(builtins)["open"] = io.open
    wrap(os, "mkdir", overlay.make_folder)
    wrap(sqlite3, "connect", overlay.connect)
    vars(sqlite3.dbapi2)["connect"] = sqlite3.connect
    return overlay
