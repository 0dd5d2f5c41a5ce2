"""Notes the tool calls and results that a model is sent."""

from collections.abc import Callable
from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage

from . import scene
from .turns import callers


def turn(message: Any) -> Any:
    if isinstance(message, ToolMessage):
        return {"result": str(message.tool_call_id)}
    calls = getattr(message, "tool_calls", None)
    return {"calls": [str(call["id"]) for call in calls]} if calls else "other"


def history_in(state: dict[str, Any]) -> list[Any]:
    """The longest list of messages, if it has any tool call or result."""
    lists = (it for it in state.values() if type(it) is list and it and isinstance(it[-1], BaseMessage))
    turns = [turn(it) for it in max(lists, key=len, default=[])]
    return turns if any(it != "other" for it in turns) else []


def noting(owns: Callable[[str], bool], convert: Any, model: Any, given: Any) -> Any:
    """Takes the place of the method through which every chat model's input passes."""
    prompt, who = convert(model, given), scene.actor.get()
    turns = [turn(it) for it in prompt.to_messages()] if who else []
    if who and any(it != "other" for it in turns):
        frame = next((it for it in callers() if owns(it.f_code.co_filename)), None)
        place = frame and {"file": frame.f_code.co_filename, "line": frame.f_lineno}
        sender = who.site.rpartition("/")[2]
        who.notes.setdefault("prompts", []).append({"sender": sender, "location": place, "turns": turns})
    return prompt
