"""Holds `reducer-lab check` against a plain random search, on generated reducers.

    compare.py BINARY FIRST_SEED COUNT [--hide-constants]

It prints each miss and each false claim, and then the counts as JSON.
"""

import json
import math
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

from reducers import HELPERS, Made, make

CASES = 1_000
LAWS: dict[str, Callable[..., tuple[Any, Any]]] = {
    "associativity": lambda f, s, a, b: (f(f(s, a), b), f(s, f(a, b))),
    "commutativity": lambda f, s, a, b: (f(f(s, a), b), f(f(s, b), a)),
    "idempotence": lambda f, s, a, b=None: (f(f(s, a), a), f(s, a)),
}


def differ(left: Any, right: Any) -> bool:
    return not math.isclose(left, right, abs_tol=1e-9) if isinstance(left, float) else bool(left != right)


def broken_by_chance(made: Made, f: Callable[..., Any]) -> set[str]:
    rng, broken = random.Random(made.name), set()
    for _ in range(CASES):
        state = reduce(f, [made.draw(rng) for _ in range(rng.randint(0, 3))], made.start)
        a, b = made.draw(rng), made.draw(rng)
        broken |= {law for law, sides in LAWS.items() if differ(*sides(f, state, a, b))}
    return broken


def decoded(tagged: dict[str, Any]) -> Any:
    for tag, build in (("$float", float), ("$int", int), ("$map", dict)):
        if tag in tagged:
            return build(tagged[tag])
    return tagged


def is_true(law: str, f: Callable[..., Any], witness: dict[str, Any]) -> bool:
    left, right = LAWS[law](f, reduce(f, witness["history"], witness["start"]), *witness["updates"])
    return bool(left != right)


def check(binary: str, source: str, names: list[str]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "made.py").write_text(source)
        command = [binary, "check", "--format=json", "--python", sys.executable, *(f"made.py:{it}" for it in names)]
        return json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE).stdout, object_hook=decoded)


def main(binary: str, first: str, count: str, *options: str) -> None:
    made = {
        it.name: it for seed in range(int(count)) for it in [make(int(first) + seed, "--hide-constants" in options)]
    }
    source, functions = HELPERS + "".join(it.source for it in made.values()), {}
    exec(source, functions)
    report = check(str(Path(binary).resolve()), source, list(made))
    counts = dict.fromkeys(["broken", "found", "found_besides", "false"], 0)
    for reducer in report["reducers"]:
        one, f = made[reducer["name"]], functions[reducer["name"]]
        expected = broken_by_chance(one, f)
        witnesses = {law: it for law in LAWS if (it := reducer["laws"][law].get("witness"))}
        found = {law for law, it in witnesses.items() if it.get("only") not in ("edge", "rounding")}
        false = {law for law, it in witnesses.items() if not is_true(law, f, it)}
        for what, laws in (("missed", expected - found), ("false", false)):
            if laws:
                print(what, sorted(laws), one.source, end="")
        for name, laws in zip(counts, (expected, expected & found, found - expected, false), strict=True):
            counts[name] += len(laws)
    # The reducers are pure, and take every value of their types.
    for finding in report["findings"]:
        print("finding", finding["rule"], finding["message"], made[finding["subject"]].source, end="")
    print(json.dumps(counts | {"reducers": len(report["reducers"]), "findings": len(report["findings"])}))


main(*sys.argv[1:])
