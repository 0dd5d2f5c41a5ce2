"""Which lines of the user's code have run."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any

from .watchdog import watch


class Coverage:
    def __init__(self, owns: Callable[[str], bool]) -> None:
        self.owns = owns
        # Keyed by place, because reloading makes new code objects.
        self.missing: dict[tuple[str, int, str], set[int]] = {}
        self.by_code: dict[CodeType, set[int]] = {}
        self.hit: set[tuple[str, int]] = set()
        self.novel: list[int] = []

    @contextmanager
    def tracing(self, novel: list[int]) -> Iterator[None]:
        """Adds to `novel` the position of each call of a batch that runs a new line."""
        self.novel = novel
        sys.settrace(self.on_call)
        try:
            yield
        finally:
            sys.settrace(None)

    def on_call(self, frame: FrameType, _: str, __: Any) -> Any:
        code = frame.f_code
        # Hashing a code object walks all of it, and this runs for each call in every library.
        if not self.owns(code.co_filename):
            return None
        missing = self.by_code.get(code)
        if missing is None:
            lines = {line for _, _, line in code.co_lines() if line and line != code.co_firstlineno}
            place = (code.co_filename, code.co_firstlineno, code.co_name)
            missing = self.by_code[code] = self.missing.setdefault(
                place, set() if code.co_name == "<module>" else lines
            )
        return self.on_line if missing else None

    def on_line(self, frame: FrameType, _: str, __: Any) -> Any:
        missing = self.by_code[frame.f_code]
        if frame.f_lineno in missing:
            missing.discard(frame.f_lineno)
            if (place := (frame.f_code.co_filename, frame.f_lineno)) not in self.hit:
                self.hit.add(place)
                self.novel.append(len(watch.results))
        return self.on_line

    def unreached(self) -> list[dict[str, Any]]:
        places = {(file, line) for (file, _, _), lines in self.missing.items() for line in lines}
        return [{"file": file, "line": line} for file, line in sorted(places - self.hit)]
