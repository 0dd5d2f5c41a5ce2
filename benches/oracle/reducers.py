"""Makes small pure reducers from a seed, as source text, each with a plain way to draw its values."""

import random
import string
from collections.abc import Callable
from typing import Any, NamedTuple

Draw = Callable[[random.Random], Any]


class Kind(NamedTuple):
    annotation: str
    start: Any
    # Over `a` and `b`. `{n}` is a constant of any size, `{k}` a small one, and `{t}` a text.
    tests: list[str]
    results: list[str]
    # Given how large numbers get.
    draw: Callable[[int], Draw]


def text(rng: random.Random, most: int = 12) -> str:
    return "".join(rng.choices(string.ascii_letters + string.digits + " ,-é", k=rng.randint(0, most)))


def key(rng: random.Random) -> str:
    return rng.choice("abcdefgh")


def json(rng: random.Random, size: int, depth: int = 3) -> Any:
    match rng.randrange(8 if depth else 4):
        case 0:
            return None
        case 1:
            return text(rng, 5)
        case 2 | 3:
            return rng.randint(-size, size)
        case 4:
            return [json(rng, size, depth - 1) for _ in range(rng.randint(0, 3))]
    return {rng.choice("abcd"): json(rng, size, depth - 1) for _ in range(rng.randint(0, 3))}


NUMBER_TESTS = [
    "b > a",
    "b > a + {k}",
    "b > a + {n}",
    "b > {n}",
    "a > {n}",
    "a + b > {n}",
    "abs(a - b) < {k}",
    "b < -{n}",
]
NUMBER_RESULTS = [
    "a",
    "b",
    "a + b",
    "max(a, b)",
    "min(a, b)",
    "min(a + b, {n})",
    "max(a, b, {n})",
    "max(a, min(b, {n}))",
]
KINDS = {
    "int": Kind(
        "int",
        0,
        [*NUMBER_TESTS, "b % {k} == 0", "b == {n}", "a == b", "b > a * {k}", "a // {n} == b // {n}", "b & {k}"],
        [*NUMBER_RESULTS, "a | b", "(a + b) % {n}", "max(a, b - b % {k})", "max(a, abs(b))", "max(a, b)", "a + b"],
        lambda size: lambda rng: rng.randint(-size, size),
    ),
    "float": Kind(
        "float",
        0.0,
        [*NUMBER_TESTS, "b > a * 1.{k}", "abs(a - b) < 0.{k}", "round(a) == round(b)"],
        [*NUMBER_RESULTS, "max(a, round(b, 1))", "(a + b) / 2", "max(a, b)", "max(a, b)"],
        lambda size: lambda rng: rng.uniform(-size, size),
    ),
    "text": Kind(
        "str",
        "",
        [
            *["len(b) > len(a) + {k}", "len(b) > {k}", "len(a) > {n}", "b in a", "b.lower() == a.lower()", "b > a"],
            *["b[:1] == a[:1]", "b.startswith({t})", "{t} in b", "b.isdigit()", "b != b.strip()", "b.isupper()"],
        ],
        [
            *["a", "b", "max(a, b)", "max(a, b)", "a + b", "(a + b)[:{n}]", "(a + b)[-{k}:]", "max(a, b.lower())"],
            *["max(a, b[:{k}])", "max(a, b, key=len)", "max(a, b.strip())", "max(a, b, key=lambda it: (len(it), it))"],
        ],
        lambda _: text,
    ),
    "list": Kind(
        "list[int]",
        [],
        [
            *["len(b) > {k}", "len(a) > {k}", "len(a) + len(b) > {n}", "sum(b) > {n}", "set(b) <= set(a)", "not b"],
            *["b[:1] == a[-1:]", "max(b, default=0) > {n}", "b == sorted(b)", "len(set(b)) < len(b)"],
        ],
        [
            *[
                "a",
                "b",
                "a + b",
                "sorted(set(a + b))",
                "sorted(set(a + b))",
                "sorted(a + b)",
                "sorted(set(a + b))[:{k}]",
            ],
            *["sorted(set(a + b))[-{n}:]", "sorted(set(a) | set(x for x in b if x < {n}))", "(a + b)[-{k}:]"],
            *["sorted(set(a) | set(b[:{k}]))", "sorted(set(a) | set(x % {n} for x in b))"],
        ],
        lambda size: lambda rng: [rng.randint(-size, size) for _ in range(rng.randint(0, 10))],
    ),
    "map": Kind(
        "dict[str, int]",
        {},
        ["len(b) > {k}", "len(a) > {k}", "a.keys() & b.keys()", "sum(b.values()) > {n}", "b.keys() <= a.keys()"],
        [
            *["a", "a | b", "b | a", "each(max, a, b)", "each(max, a, b)", "each(lambda x, y: x + y, a, b)"],
            *["each(lambda x, y: y if y > x + {k} else x, a, b)", "each(lambda x, y: min(max(x, y), {n}), a, b)"],
            *["each(lambda x, y: max(x, y) if y < {n} else x, a, b)", "dict(sorted(each(max, a, b).items())[:{k}])"],
        ],
        lambda size: lambda rng: {key(rng): rng.randint(-size, size) for _ in range(rng.randint(0, 6))},
    ),
    "json": Kind(
        "dict[str, Any]",
        {},
        ["depth(b) > 2", "depth(a) > depth(b)", "None in b.values()", "any(type(it) is list for it in b.values())"],
        [
            *["a | b", "deep(a, b, lambda x, y: y)", "deep(a, b, lambda x, y: x)", "deep(a, b, lambda x, y: y or x)"],
            *["deep(a, b, lambda x, y: x + y if type(x) is type(y) is list else y)", "each(larger, a, b)"],
            *["deep(a, b, lambda x, y: x if y is None else y)", "deep(a, b, larger)", "each(larger, a, b)"],
        ],
        lambda size: lambda rng: {rng.choice("abcd"): json(rng, size) for _ in range(rng.randint(0, 3))},
    ),
}

HELPERS = """import json
from typing import Any
def each(pick, a, b):
    return a | {k: pick(a[k], v) if k in a else v for k, v in b.items()}
def deep(a, b, pick):
    return each(lambda x, y: deep(x, y, pick), a, b) if type(a) is type(b) is dict else pick(a, b)
def larger(x, y):
    return max(x, y, key=lambda it: json.dumps(it, sort_keys=True))
def depth(it):
    return 1 + max(map(depth, it.values()), default=0) if type(it) is dict else 0
"""


class Made(NamedTuple):
    name: str
    source: str
    start: Any
    draw: Draw


def make(seed: int, hides_constants: bool) -> Made:
    """A Rust closure shows no constants, and with `hides_constants` neither does this."""
    rng = random.Random(seed)
    name, kind = rng.choice(list(KINDS.items()))
    size = rng.choice([20, 100, 1_000])

    def filled(template: str) -> str:
        n, k, t = rng.randint(4, size), rng.randint(2, 9), text(rng, 2) or "x"
        if hides_constants and "." + "{k}" not in template:
            return template.format(n=f"int('{n}')", k=f"int('{k}')", t=f"{t[::-1]!r}[::-1]")
        return template.format(n=n, k=k, t=repr(t))

    body = filled(rng.choice(kind.results))
    for _ in range(rng.choice([0, 1, 1, 1, 2])):
        condition = " and ".join(filled(test) for test in rng.sample(kind.tests, rng.choice([1, 1, 2])))
        body = f"{filled(rng.choice(kind.results))} if {condition} else {body}"
    source = f"def {name}_{seed}(a: {kind.annotation}, b: {kind.annotation}):\n    return {body}\n"
    return Made(f"{name}_{seed}", source, kind.start, kind.draw(size))
