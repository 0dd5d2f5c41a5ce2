"""Merges an agent's schemas in one order, where LangChain leaves that to their addresses in memory."""

from typing import Any

from ..world.patches import when_imported, wrap
from .declared import declared_reducer, hints


def install() -> None:
    when_imported("langchain.agents.factory", watch_merging)


def watch_merging(module: Any) -> None:
    if "_resolve_schema" in vars(module):
        wrap(module, "_resolve_schema", in_the_worst_order)


def in_the_worst_order(resolve: Any, schemas: Any, *arguments: Any, **keywords: Any) -> Any:
    """The last declaration of a key wins, so one that lacks another's reducer goes last, as it may in any process."""
    if not isinstance(schemas, set):
        return resolve(schemas, *arguments, **keywords)
    reduced = {key for schema in schemas for key, hint in hints(schema).items() if declared_reducer(hint)}

    def rank(schema: Any) -> tuple[int, str, str]:
        lost = sum(key in reduced and not declared_reducer(hint) for key, hint in hints(schema).items())
        return lost, schema.__module__, schema.__qualname__

    return resolve(sorted(schemas, key=rank), *arguments, **keywords)
