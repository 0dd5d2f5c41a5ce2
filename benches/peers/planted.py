"""Hypothesis on the planted faults that one property states. Prints the CPU-seconds of each, or null for a miss."""

import copy
import inspect
import json
import re
import sys
import time
from typing import Any, get_args, get_type_hints

import faults
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

RULES = ("mutates-state", "mutates-update", "nondeterministic", "crashes")


class Found(Exception):
    pass


def seconds_to_find(key: str, rule: str) -> float | None:
    field, f = get_args(get_type_hints(faults.State, include_extras=True)[key])
    hints = get_type_hints(f) if inspect.isfunction(f) else {}
    state, update = (st.from_type(hints.get(name, field)) for name in ("old", "new"))

    @seed(int(sys.argv[1]))
    @settings(database=None, deadline=None, report_multiple_bugs=False, suppress_health_check=list(HealthCheck))
    @given(state, update)
    def holds(s: Any, u: Any) -> None:
        before = repr((s, u))
        try:
            again, result = f(*copy.deepcopy((s, u))), f(s, u)
        except Exception as error:
            if rule == "crashes":
                raise Found from error
            return
        if repr(again) != repr(result) if rule == "nondeterministic" else repr((s, u)) != before:
            raise Found

    started = time.process_time()
    try:
        holds()
    except Exception as error:
        # A fault with hidden state fails as flaky. A type that it cannot generate is a miss.
        if isinstance(error, Found) or "Flaky" in type(error).__name__:
            return time.process_time() - started
    return None


planted = re.findall(r"(\w+): Annotated.*# (\S+)", inspect.getsource(faults.State))
print(json.dumps([(key, rule, seconds_to_find(key, rule)) for key, rule in planted if rule in RULES]))
