"""Times one peer at its fastest settings, and prints the units done and the CPU-seconds taken."""

import asyncio
import operator
import sys
import time
from collections.abc import Callable
from typing import Annotated, Any, TypedDict

import reducers
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.graph import START, StateGraph

KEY = st.sampled_from("abcdefghijkl")
VALUES: dict[str, st.SearchStrategy[Any]] = {
    "merge": st.dictionaries(KEY, st.fixed_dictionaries({"status": KEY, "amount": st.integers(0, 9)}), max_size=8),
    "unique": st.lists(KEY, max_size=8),
    "messages": st.lists(st.builds(HumanMessage, KEY, id=KEY) | st.builds(AIMessage, KEY, id=KEY), max_size=8),
}


def hypothesis(name: str) -> Callable[[], int]:
    f, value, cases = getattr(reducers, name), VALUES[name], []

    @settings(
        max_examples=150, database=None, deadline=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    @given(value, value, value)
    def laws(s: Any, a: Any, b: Any) -> None:
        after = f(s, a)
        cases.extend([f(after, b) == f(s, f(a, b)), f(after, a) == after])

    def run() -> int:
        cases.clear()
        laws()
        return len(cases)

    return run


class State(TypedDict):
    items: Annotated[list[int], operator.add]


def langgraph() -> Callable[[], int]:
    async def append(_: State) -> State:
        return {"items": [1]}

    builder = StateGraph(State)
    for task in range(8):
        builder.add_node(str(task), append).add_edge(START, str(task))
    graph = builder.compile()

    async def runs() -> int:
        return len([await graph.ainvoke({"items": []}) for _ in range(50)])

    return lambda: asyncio.run(runs())


work = langgraph() if sys.argv[1] == "langgraph" else hypothesis(sys.argv[1])
work()  # Warms its caches.
started = time.process_time()
print([work(), time.process_time() - started])
