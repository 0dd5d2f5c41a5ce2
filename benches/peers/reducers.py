"""The reducers that reducer-lab and Hypothesis are both timed on."""

from typing import TypedDict

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.graph import add_messages


class Record(TypedDict):
    status: str
    amount: int


def merge(old: dict[str, Record], new: dict[str, Record]) -> dict[str, Record]:
    return {**old, **new}


def unique(old: list[str], new: list[str]) -> list[str]:
    return list(dict.fromkeys(old + new))


def messages(old: list[HumanMessage | AIMessage], new: list[HumanMessage | AIMessage]) -> object:
    return add_messages([*old], [*new])
