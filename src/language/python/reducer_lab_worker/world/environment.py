"""Placeholders for the keys and addresses that code expects among its environment variables."""

import os
import re
import sys
from collections.abc import Callable
from typing import Any

from .patches import when_imported, wrap

# Other variables are switches, which stay unset unless the code cannot do without them.
NEEDED = re.compile(
    r"(^|_)(KEY|TOKEN|SECRET|PASSWORD|URL|URI|ENDPOINT|HOST|PORT|MODEL|DEPLOYMENT|VERSION|ID|USER|USERNAME|NAME"
    r"|DATABASE|REGION|BUCKET|INDEX|DIR|PATH)$"
)
ADDRESS = re.compile(r"(URL|URI|ENDPOINT)$")


def placeholder(name: str) -> str:
    # Any of `int`, `float` and `bool` can read a digit.
    is_text = NEEDED.search(name) and not name.endswith(("PORT", "ID"))
    return "https://stand-in.invalid" if ADDRESS.search(name) else "stand-in" if is_text else "1"


def with_required_fields(initialise: Any, settings: Any, /, *arguments: Any, **given: Any) -> None:
    """Settings list the environment and never ask it for a name, so they are given what they turn out to lack."""
    try:
        initialise(settings, *arguments, **given)
    except sys.modules["pydantic"].ValidationError as error:
        missing = [str(it["loc"][0]) for it in error.errors() if it["type"] == "missing"]
        initialise(settings, *arguments, **{name: placeholder(name.upper()) for name in missing} | given)


def install(owns: Callable[[str], bool]) -> None:
    real: Any = type(os.environ)

    def is_for_the_user() -> bool:
        frame: Any = sys._getframe(2)
        return owns((frame.f_back if frame.f_globals is vars(os) else frame).f_code.co_filename)

    class Environment(real):  # type: ignore[misc]
        def __contains__(self, name: Any) -> bool:
            return self.encodekey(name) in self._data or (is_for_the_user() and bool(NEEDED.search(name)))

        def __getitem__(self, name: str) -> Any:
            if self.encodekey(name) not in self._data and is_for_the_user():
                return placeholder(name)
            return super().__getitem__(name)

        def get(self, name: str, default: Any = None) -> Any:
            if self.encodekey(name) in self._data:
                return super().__getitem__(name)
            is_needed = NEEDED.search(name) if is_for_the_user() else name.endswith("_API_KEY")
            return placeholder(name) if is_needed and not default else default

    os.environ.__class__ = Environment
    when_imported("pydantic_settings.main", lambda it: wrap(it.BaseSettings, "__init__", with_required_fields))
    # Clients look for these in other ways too, and refuse to be built without them.
    for provider in ("OPENAI", "ANTHROPIC", "GOOGLE", "GROQ", "MISTRAL", "TAVILY", "DEEPSEEK"):
        os.environ[f"{provider}_API_KEY"] = placeholder("KEY")
