"""Two reducers that tutorials teach, and a sound replacement for each."""

from typing import TypedDict


def merge_orders(existing: dict, update: dict) -> dict:
    """Of two writes to one order, the later wins."""
    return {**(existing or {}), **update}


def dedup_ids(existing: list[str], update: list[str]) -> list[str]:
    """An id that one write repeats is kept twice."""
    known = existing or []
    return known + [item for item in update if item not in known]


class Order(TypedDict):
    version: int
    status: str


def latest_orders(existing: dict[str, Order] | None, update: dict[str, Order] | None) -> dict[str, Order]:
    """The highest version wins, and content breaks a tie, so task order cannot matter."""
    merged = dict(existing or {})
    for key, order in (update or {}).items():
        merged[key] = max(merged.get(key, order), order, key=lambda it: (it["version"], it["status"]))
    return merged


def unique_ids(existing: list[str] | None, update: list[str] | None) -> list[str]:
    """Keeps the first copy of each id, wherever the others are."""
    return list(dict.fromkeys([*(existing or []), *(update or [])]))
