"""What a generated program does, apart from how it is spelt. Values and tests are Python source text."""

import random
from dataclasses import dataclass, field
from typing import Any

START, END = "START", "END"
TOPIC = "topic"
FLAGS = ["urgent", "verbose", "trusted"]
TEXT, NUMBER, LIST, MAP, FLAG = "str", "int", "list[str]", "dict[str, str]", "bool"
EMPTY: dict[str, Any] = {TEXT: "", NUMBER: 0, LIST: [], MAP: {}, FLAG: False}
# No node writes these, so a write that holds one has echoed it.
HELD: dict[str, Any] = {TEXT: "held", NUMBER: 1000, LIST: ["held"], MAP: {"held": "held"}}

# The type of each kind of key, and the reducers that it may have.
KINDS: dict[str, tuple[str, list[str]]] = {
    "text": (TEXT, [""]),
    "number": (NUMBER, [""]),
    "items": (LIST, [""]),
    "table": (MAP, [""]),
    "log": (LIST, ["operator.add", "operator.add", "concatenate", "lambda old, new: old + new"]),
    "total": (NUMBER, ["operator.add"]),
    "unique": (LIST, ["add_unique"]),
    "merged": (MAP, ["operator.or_", "merge"]),
    "latest": (TEXT, ["keep_last"]),
    "latest items": (LIST, ["keep_last"]),
}
PLAIN = ["text", "number", "items", "table"]
GATHERING = ["log", "log", "total", "unique", "merged"]

NOUNS = "answer budget citations draft evidence findings grades history images journal labels metrics notes outline"
NOUNS += " prices quotes ratings sources tickets updates verdict warnings summary reviews options payload"
VERBS = "audit book check classify collect enrich fetch filter grade index label load notify parse plan price"
VERBS += " publish rank render review route scan score search store tag translate verify weigh write"


@dataclass
class Key:
    name: str
    kind: str
    type: str
    reducer: str = ""
    # Every caller passes it, so nodes may read it without a default.
    given: bool = False
    # A note follows the reducer, so LangGraph drops it.
    lost: bool = False


@dataclass
class Choice:
    """Goes to `then` if `test` holds or is empty. With `sends`, the one target gets a Send for each of those items."""

    test: str
    then: list[str]
    otherwise: list[str] = field(default_factory=list)
    sends: str = ""


@dataclass
class Node:
    name: str
    writes: dict[str, str] = field(default_factory=dict)
    statements: list[str] = field(default_factory=list)
    # Written only if `test` holds.
    extra: dict[str, str] = field(default_factory=dict)
    test: str = ""
    # Written by a second Command.
    second: dict[str, str] = field(default_factory=dict)
    goto: Choice | None = None
    router: Choice | None = None
    input_keys: list[Key] | None = None
    subgraph: "Graph | None" = None
    is_sent: bool = False
    is_deferred: bool = False
    # No other task shares its step.
    is_alone: bool = False
    writes_back: bool = False


@dataclass
class Graph:
    name: str
    schema: str = "State"
    # None where the schema is the program's.
    keys: list[Key] | None = None
    input_keys: list[Key] | None = None
    output_keys: list[Key] | None = None
    nodes: list[Node] = field(default_factory=list)
    edges: list[tuple[str | list[str], str]] = field(default_factory=list)


class Program:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.rng = rng = random.Random(seed)
        self.style = rng.choice(["typeddict", "typeddict", "typeddict", "dataclass", "pydantic"])
        self.flags = FLAGS[: rng.randint(2, 3)]
        self.topic = Key(TOPIC, "text", TEXT, given=True)
        self.keys = [self.topic, *(Key(it, "flag", FLAG, given=True) for it in self.flags)]
        self.private_keys: list[Key] = []
        self.main = Graph("graph")
        self.subgraphs: list[Graph] = []
        self.faults: list[str] = []
        self._nouns, self._verbs = self._names(NOUNS), self._names(VERBS)

    def _names(self, words: str) -> list[str]:
        shuffled = self.rng.sample(words.split(), len(words.split()))
        return [word + suffix for suffix in ("_last", "_more", "") for word in shuffled]

    def key(self, *kinds: str, given: bool = False, private: bool = False) -> Key:
        kind = self.rng.choice(kinds)
        type_, reducers = KINDS[kind]
        key = Key(self._nouns.pop(), kind, type_, self.rng.choice(reducers), given)
        (self.private_keys if private else self.keys).append(key)
        return key

    def node(self, *keys: Key, graph: Graph | None = None, is_alone: bool = False) -> Node:
        node = Node(self._verbs.pop(), is_alone=is_alone)
        node.writes = {key.name: self.value(key, node) for key in keys}
        (graph or self.main).nodes.append(node)
        return node

    def value(self, key: Key, node: Node) -> str:
        """A value of the key's type that no other node writes."""
        text = f'"{node.name}"'
        number = str(90 - len(self._verbs))
        return {TEXT: text, NUMBER: number, LIST: f"[{text}]", MAP: f'{{{text}: "done"}}'}[key.type]

    def edge(self, source: Node | list[Node], target: Node) -> None:
        self.main.edges.append(([it.name for it in source] if isinstance(source, list) else source.name, target.name))

    def place(self, name: str) -> str:
        return f'state["{name}"]' if self.style == "typeddict" else f"state.{name}"

    def read(self, key: Key) -> str:
        if self.style == "typeddict" and not ((key.given or key.reducer) and self.rng.random() < 0.7):
            return f'state.get("{key.name}", {EMPTY[key.type]!r})'
        return self.place(key.name)

    def flag(self) -> str:
        return self.rng.choice(["", "", "not "]) + self.read(self.rng.choice(self.keys[1 : 1 + len(self.flags)]))

    def misspelt(self, name: str) -> str:
        return self.rng.choice([name[:-1], name + "_", name[0] + name[2:], name.capitalize()])
