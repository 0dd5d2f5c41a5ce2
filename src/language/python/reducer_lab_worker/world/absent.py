"""Inert stand-ins for what an absent package or a service would give."""

import importlib
import sys
import types
import zlib
from collections.abc import AsyncIterator, Generator, Iterator
from typing import Any

from .environment import NEEDED
from .scene import actor, scene, spend

TEXT = "stand-in"
# A result may be text. Any other method of `str`, such as `find` or `index`, more likely belongs to a client.
TEXT_METHODS = {
    *("lower", "upper", "casefold", "strip", "lstrip", "rstrip", "split", "rsplit", "splitlines", "partition"),
    *("startswith", "endswith", "replace", "encode", "isdigit", "removeprefix", "removesuffix"),
}
ONLY_MODELS_HAVE = ("bind_tools", "with_structured_output", "_llm_type")
# A loop over a result then has more than one turn.
ITEMS = 2


def chat_model() -> Any:
    # Importing it is what installs the other.
    importlib.import_module("langchain_core.language_models.chat_models")
    return importlib.import_module(".models", __package__).StandInModel()


def is_prompt(value: Any) -> bool:
    """Whether it is something that only a chat model is given."""
    messages, prompts = (sys.modules.get(f"langchain_core.{it}") for it in ("messages", "prompt_values"))
    if isinstance(value, list) and value and messages:
        first = value[0]
        return isinstance(first, (messages.BaseMessage, tuple)) or (isinstance(first, dict) and "role" in first)
    return prompts is not None and isinstance(value, prompts.PromptValue)


class StandIn:
    _name: str

    def __getattr__(self, name: str) -> Any:
        if name in ("__name__", "__qualname__"):
            return self._name.rpartition(".")[2]
        if name in ONLY_MODELS_HAVE:
            return getattr(chat_model(), name)
        if name.startswith("_"):
            raise AttributeError(name)
        return type(self)(f"{self._name.partition('.')[0]}.{name}")  # type: ignore[call-arg]

    def _result(self, *_: Any) -> Any:
        spend(f"`{self._name.partition('.')[0]}`")
        return Result(self._name.partition(".")[0])

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        first, method = arguments[0] if arguments else None, self._name.partition(".")[2]
        if len(arguments) == 1 and not keywords and isinstance(first, (types.FunctionType, type)):
            return first  # It is used as a decorator.
        if method == "get" and len(arguments) == 2 and type(arguments[1]) in (int, float):
            return arguments[1]  # It says that a number is expected.
        if is_prompt(first) and (who := actor.get()):
            who.notes["has_a_guess"] = True  # It may not be a chat model.
        if is_prompt(first) and method in ("invoke", "ainvoke", "stream", "astream"):
            return getattr(chat_model(), method)(first)
        if is_prompt(first) and not isinstance(first, list):
            return chat_model().invoke(first)
        return self._result()

    __getitem__ = __enter__ = __neg__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _result
    __invert__ = __and__ = __rand__ = __floordiv__ = __rfloordiv__ = __rshift__ = __matmul__ = __abs__ = _result

    def __or__(self, _: Any) -> Any:
        return self

    __ror__ = __or__

    def __add__(self, other: Any) -> Any:
        return [self, *other] if isinstance(other, list) else format(self) + other if type(other) is str else self

    def __radd__(self, other: Any) -> Any:
        return [*other, self] if isinstance(other, list) else other + format(self) if type(other) is str else self

    def __iter__(self) -> Iterator[Any]:
        return iter([self._result() for _ in range(ITEMS)])

    async def __aiter__(self) -> AsyncIterator[Any]:
        for item in self:
            yield item

    def __await__(self) -> Generator[None, None, Any]:
        yield from ()
        return self

    async def __aenter__(self) -> Any:
        return self

    async def __aexit__(self, *_: Any) -> None:
        return None

    def __exit__(self, *_: Any) -> None:
        return None

    def __setitem__(self, *_: Any) -> None:
        return None

    def __len__(self) -> int:
        return ITEMS

    def __bool__(self) -> bool:
        if not scene.runs_graphs:
            code = sys._getframe(1).f_code
            scene.guessers.append((code.co_filename, code.co_name))
        return True

    def __int__(self) -> int:
        return 1

    __index__ = __int__

    def __round__(self, *_: Any) -> int:
        return 1

    def __float__(self) -> float:
        return 1.0

    def __lt__(self, _: Any) -> bool:
        return False

    __le__ = __gt__ = __ge__ = __contains__ = __instancecheck__ = __subclasscheck__ = __lt__

    def __format__(self, _: str = "") -> str:
        return TEXT

    def __repr__(self) -> str:
        return TEXT

    def __reduce__(self) -> Any:
        return type(self), (self._name,)

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type, ...]:
        is_first = next(it for it in bases if isinstance(it, StandIn)) is self
        has_metaclass = any(isinstance(it, type) and type(it) not in (type, Lenient) for it in bases)
        return () if not is_first else (Base,) if has_metaclass else (LenientBase,)

    def __get_pydantic_core_schema__(self, *_: Any) -> dict[str, str]:
        return {"type": "any"}


class Name(StandIn):
    """A module, or a class or function of one. Unlike a text, it can stand in an annotation."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getitem__(self, _: Any) -> Any:
        return self


class Result(StandIn, str):
    """What a call gave. It is a text too, since most code formats, joins or validates it as one."""

    def __new__(cls, name: str, text: str | None = None) -> "Result":
        who = actor.get()
        # A service gives each task an id of its own.
        result = super().__new__(cls, text or (f"{TEXT}-{zlib.crc32(who.place.encode()):08x}" if who else TEXT))
        result._name = name
        return result

    def __format__(self, _: str = "") -> str:
        return str.__str__(self)

    def __repr__(self) -> str:
        return format(self)

    def __reduce__(self) -> Any:
        return Result, (self._name, format(self))

    def __getattr__(self, name: str) -> Any:
        found = super().__getattr__(name)
        return Result(found._name, format(self)) if isinstance(found, Result) else found

    def __getitem__(self, _: Any) -> Any:
        return Result(self._result()._name, format(self))

    def encode(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return str.encode(self, *arguments, **keywords)
        except (LookupError, TypeError, ValueError):
            return self._result()  # It is a tokenizer or an embedder.

    def __getattribute__(self, name: str) -> Any:
        if name in vars(str) and name[0] != "_" and name not in TEXT_METHODS:
            raise AttributeError(name)
        return super().__getattribute__(name)


class Base:
    """What a class of the user's inherits from a stand-in, such as settings or a table."""

    def __init_subclass__(cls, **_: Any) -> None:
        fields = sys.modules.get("pydantic.fields")
        for name, value in list(vars(cls).items()):
            if fields and isinstance(value, fields.FieldInfo):
                value = Result(name) if value.is_required() else value.get_default(call_default_factory=True)
                setattr(cls, name, value)
            # Settings would take it from the environment.
            if (value is None or (type(value) is str and not value)) and NEEDED.search(name.upper()):
                setattr(cls, name, Result(name))

    def __init__(self, *_: Any, **fields: Any) -> None:
        vars(self).update(fields)

    def __getattr__(self, name: str) -> Any:
        return getattr(Result(type(self).__name__), name)

    def __class_getitem__(cls, _: Any) -> type:
        return cls

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> dict[str, str]:
        return {"type": "any"}


class Lenient(type):
    def __getattr__(cls, name: str) -> Any:
        return getattr(Result(cls.__name__), name)


class LenientBase(Base, metaclass=Lenient):
    """Its class has every attribute too, as a table has its queries."""
