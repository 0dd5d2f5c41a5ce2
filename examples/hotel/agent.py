"""A hotel agent whose model makes two searches in one step. The model is a fake, so it runs anywhere.

reducer-lab check agent.py
reducer-lab fuzz agent.py:graph --input @input.json
python agent.py && reducer-lab fuzz agent.py:graph --checkpoints threads.sqlite
"""

from typing import Annotated, Any

from langchain.agents import AgentState, create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

HOTELS = {"Xi'an": ["HT-001", "HT-002"], "Beijing": ["HT-002", "HT-004"]}


def dedup_ids(existing: list[str], update: list[str]) -> list[str]:
    return existing + [hotel for hotel in update if hotel not in existing]


def merge_orders(existing: dict[str, str], update: dict[str, str]) -> dict[str, str]:
    return {**existing, **update}


class HotelState(AgentState[None]):
    seen_hotel_ids: Annotated[list[str], dedup_ids]
    orders: Annotated[dict[str, str], merge_orders]


@tool
def search_hotels(city: str, runtime: ToolRuntime) -> Command[Any]:
    """Finds a city's hotels, and drafts an order for the first."""
    found = HOTELS[city]
    reply = ToolMessage(", ".join(found), tool_call_id=runtime.tool_call_id)
    # Both searches draft the same order, so one of the two is lost.
    return Command(update={"messages": [reply], "seen_hotel_ids": found, "orders": {"draft": found[0]}})


class FakeModel(BaseChatModel):
    """Searches every city at once, and then answers."""

    @property
    def _llm_type(self) -> str:
        return "fake"

    def bind_tools(self, *_: Any, **__: Any) -> "FakeModel":
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        calls = [{"name": "search_hotels", "args": {"city": city}, "id": f"search-{city}"} for city in HOTELS]
        reply = AIMessage("I found three hotels.") if messages[-1].type == "tool" else AIMessage("", tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=reply)])


graph = create_agent(FakeModel(), [search_hotels], state_schema=HotelState)

if __name__ == "__main__":
    with SqliteSaver.from_conn_string("threads.sqlite") as saver:
        graph.checkpointer = saver
        graph.invoke({"messages": ["A room in Xi'an or Beijing, please."]}, {"configurable": {"thread_id": "1"}})
