"""Answers for every provider's chat model. What it says is drawn by Rust."""

import asyncio
import json
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from types import FrameType
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.output_parsers import JsonOutputParser
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import RunnableLambda
from langchain_core.utils.function_calling import convert_to_openai_tool

from .. import values
from . import prompts, scene
from .absent import TEXT, StandIn
from .patches import when_imported, wrap

PARSING = {"model_validate_json", "model_validate", "model_json_schema", "parse_raw", "parse_obj", "loads"}
USAGE: Any = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}


class Models:
    is_users: Callable[[Any], bool]
    owns: Callable[[str], bool]
    # Each tool with its description, by its identity.
    tools: dict[int, tuple[Any, dict[str, Any]]] = {}
    own_tools: set[str] = set()
    # What the user's own fakes replied, by place. It is said again when only the order of tasks is to differ.
    scripted: dict[str, Any] = {}
    repeats_scripted = False
    has_used_a_script = False


def formatted(tool: Any) -> dict[str, Any]:
    """As providers' models keep a tool that is bound to them."""
    if id(tool) not in Models.tools:
        Models.tools[id(tool)] = tool, convert_to_openai_tool(tool)
        if Models.is_users(tool):
            Models.own_tools.add(Models.tools[id(tool)][1]["function"]["name"])
    return Models.tools[id(tool)][1]


def described(tool: Any) -> dict[str, Any]:
    function = formatted(tool).get("function", {})
    name = function.get("name")
    return {"name": name, "schema": function.get("parameters", {}), "is_own": name in Models.own_tools}


def json_schema(schema: Any) -> Any:
    if is_model_class(schema):
        return schema.model_json_schema()
    return schema.get("schema", schema) if isinstance(schema, dict) else described(schema)["schema"]


def is_loose(schema: Any) -> bool:
    """Whether some part of a JSON Schema allows anything."""
    if not isinstance(schema, dict):
        return isinstance(schema, list) and any(map(is_loose, schema))
    is_blank = not schema.keys() - {"title", "description", "default"}
    inner = (it for name, it in schema.items() if name != "default")
    return is_blank or schema.get("additionalProperties") is True or any(map(is_loose, inner))


def note_a_guess(is_one: bool) -> None:
    if is_one and (who := scene.actor.get()):
        who.notes["has_a_guess"] = True


def structured(schema: Any) -> Any:
    scene.scene.stand_ins.add("model")
    drawn = scene.ask("structured", schema=json_schema(schema))
    note_a_guess(is_loose(json_schema(schema)))
    return schema.model_validate_json(json.dumps(drawn)) if is_model_class(schema) else drawn


def reply(options: dict[str, Any]) -> AIMessage:
    scene.scene.stand_ins.add("model")
    who = scene.actor.get()
    if who is None and not scene.scene.is_real_only:
        return AIMessage(TEXT)
    form = options.get("response_format")
    form = form.get("json_schema") if isinstance(form, dict) else form
    form = form or (who and who.form)
    tools = [it for tool in options.get("tools", ()) if (it := described(tool))["name"]]
    choice = options.get("tool_choice")
    choice = choice.get("function", choice).get("name", choice.get("type")) if isinstance(choice, dict) else choice
    chosen = [tool for tool in tools if tool["name"] == choice]
    drawn = scene.ask(
        "reply",
        tools=[] if choice == "none" else chosen or tools,
        must_call=bool(chosen) or choice in ("any", "required", True),
        may_call_several=options.get("parallel_tool_calls") is not False and not chosen,
        schema=json_schema(form) if form else None,
    )
    assert who is not None
    # Code that parses this text takes its form from the prompt, which was not read.
    note_a_guess(not form and drawn["content"].lstrip("-")[:1] in tuple("{0123456789"))
    name = f"{zlib.crc32(who.next_place('id').encode()):08x}"
    calls = [call | {"id": f"call-{name}-{index}"} for index, call in enumerate(drawn.get("tool_calls", ()))]
    return AIMessage(drawn["content"], tool_calls=calls, id=f"reply-{name}", usage_metadata=USAGE)


class Answering:
    """The methods that take the place of a provider's."""

    def bind_tools(self: Any, tools: Sequence[Any], *, parallel_tool_calls: Any = None, **options: Any) -> Any:
        offered = [formatted(it) for it in tools if not isinstance(it, StandIn)]
        settings = getattr(self, "model_kwargs", None)
        if parallel_tool_calls is None and isinstance(settings, dict):
            parallel_tool_calls = settings.get("parallel_tool_calls")
        return self.bind(tools=offered, parallel_tool_calls=parallel_tool_calls, **options)

    def with_structured_output(self: Any, schema: Any = None, *, include_raw: bool = False, **_: Any) -> Any:
        def answer(prompt: Any, **_: Any) -> Any:
            # A stand-in is no prompt.
            with suppress(ValueError, NotImplementedError):
                self._convert_input(prompt)
            parsed = structured(schema or {})
            return {"raw": AIMessage(""), "parsed": parsed, "parsing_error": None} if include_raw else parsed

        async def answer_later(prompt: Any, **_: Any) -> Any:
            await asyncio.sleep(0)
            return answer(prompt)

        return RunnableLambda(answer, answer_later)

    def _generate(self, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=reply(options))])

    async def _agenerate(self, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any) -> ChatResult:
        await asyncio.sleep(0)
        return self._generate(messages, **options)

    def _stream(self, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any) -> Iterator[Any]:
        whole = reply(options)
        yield ChatGenerationChunk(
            message=AIMessageChunk(content=whole.content, tool_calls=whole.tool_calls, id=whole.id)
        )

    def get_num_tokens(self, text: str) -> int:
        return len(text.split())

    def get_num_tokens_from_messages(self, messages: list[Any], *_: Any, **__: Any) -> int:
        return len(messages)

    _astream = BaseChatModel._astream


class StandInModel(Answering, BaseChatModel):
    """For a model whose package is absent, or that only a string names."""

    model_config = {"extra": "allow"}
    model_name: Any = TEXT
    model_kwargs: dict[str, Any] = {}

    def __init__(self, *_: Any, model_kwargs: Any = None, **settings: Any) -> None:
        super().__init__()
        self.model_kwargs = settings | (model_kwargs if isinstance(model_kwargs, dict) else {})

    @property
    def _llm_type(self) -> str:
        return TEXT


def is_scripted(cls: type) -> bool:
    """The user's own class, or one of LangChain's fakes."""
    return Models.is_users(cls) or cls.__module__.startswith("langchain_core.")


def take_over(cls: Any) -> None:
    if not is_scripted(cls):
        for name, method in vars(Answering).items():
            if callable(method):
                setattr(cls, name, method)
    for subclass in cls.__subclasses__():
        take_over(subclass)


def keeping_scripts(generate: Any, model: Any, *arguments: Any, **options: Any) -> Any:
    """A fake gives its replies in turn, whoever asks. A real model would answer each task alike in any order."""
    who = scene.actor.get()
    if who is None or type(model)._generate is Answering._generate:
        return generate(model, *arguments, **options)
    place, Models.has_used_a_script = who.next_place("script"), True
    if Models.repeats_scripted and place in Models.scripted:
        return values.fresh(Models.scripted[place])
    result = generate(model, *arguments, **options)
    Models.scripted[place] = values.fresh(result)
    return result


async def keeping_scripts_later(generate: Any, model: Any, *arguments: Any, **options: Any) -> Any:
    who = scene.actor.get()
    if (
        who is not None
        and Models.repeats_scripted
        and f"{who.place}/script{who.counts['script'] + 1}" in Models.scripted
    ):
        return keeping_scripts(None, model)
    result = await generate(model, *arguments, **options)
    return keeping_scripts(lambda _: result, model)


def noting_form(invoke: Any, *arguments: Any, **options: Any) -> Any:
    """Code that parses a reply by itself has the class at hand."""
    if who := scene.actor.get():
        who.form = None
        frame: FrameType | None = sys._getframe()
        while frame is not None and who.form is None:
            if Models.owns(frame.f_code.co_filename) and PARSING & set(frame.f_code.co_names):
                names = [*frame.f_locals.values(), *map(frame.f_globals.get, frame.f_code.co_names)]
                who.form = next((it for it in names if is_model_class(it) and Models.is_users(it)), None)
            frame = frame.f_back
    return invoke(*arguments, **options)


def is_model_class(thing: Any) -> bool:
    return isinstance(thing, type) and values.is_model(thing)


def parsing(parse: Any, parser: Any, result: Any, **options: Any) -> Any:
    """A parser knows the form that the prompt asked for."""
    message = getattr(result[0], "message", None)
    if parser.pydantic_object is not None and scene.actor.get() and (message is None or is_ours(message)):
        result = [ChatGeneration(message=AIMessage(json.dumps(structured(json_schema(parser.pydantic_object)))))]
    return parse(parser, result, **options)


def is_ours(message: Any) -> bool:
    return bool(getattr(message, "usage_metadata", None) == USAGE)


def install(is_users: Callable[[Any], bool], owns: Callable[[str], bool]) -> None:
    Models.is_users, Models.owns = is_users, owns
    take_over(BaseChatModel)
    BaseChatModel.__pydantic_init_subclass__ = classmethod(lambda cls, **_: take_over(cls))  # type: ignore[method-assign,assignment]
    wrap(BaseChatModel, "_generate_with_cache", keeping_scripts)
    wrap(BaseChatModel, "_agenerate_with_cache", keeping_scripts_later)
    wrap(BaseChatModel, "_convert_input", partial(prompts.noting, owns))
    wrap(BaseChatModel, "invoke", noting_form)
    wrap(BaseChatModel, "ainvoke", noting_form)
    wrap(JsonOutputParser, "parse_result", parsing)
    when_imported("langchain.chat_models.base", lambda it: vars(it).update(_init_chat_model_helper=StandInModel))
