"""Spells a program as one Python file, whose compiled graph is `graph`."""

import re

from spell_nodes import block, name_of, names_of, spell_node, spell_router

from model import EMPTY, LIST, MAP, Graph, Key, Program

IMPORTS = """\
import operator
from dataclasses import dataclass, field, replace
from functools import partial, wraps
from typing import Annotated, Literal

from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Overwrite, Send
from pydantic import BaseModel
from typing_extensions import TypedDict"""

HELPERS = {
    "concatenate": "def concatenate(old, new):\n    return [*old, *new]",
    "add_unique": "def add_unique(old, new):\n    return list(dict.fromkeys(old + new))",
    "merge": "def merge(old, new):\n    return {**old, **new}",
    "keep_last": "def keep_last(old, new):\n    return new",
    "Job": "class Job(TypedDict):\n    item: str",
    "traced": """\
def traced(function):
    @wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper""",
}


def spell_field(p: Program, key: Key) -> str:
    note = ', "What was gathered"' if key.lost else ""
    declared = f"{key.name}: " + (f"Annotated[{key.type}, {key.reducer}{note}]" if key.reducer else key.type)
    if p.style == "dataclass" and key.type in (LIST, MAP):
        return f"{declared} = field(default_factory={key.type[:4]})"
    return declared if p.style == "typeddict" else f"{declared} = {EMPTY[key.type]!r}"


def spell_schema(p: Program, name: str, keys: list[Key]) -> str:
    head = {
        "typeddict": "class {}(TypedDict):",
        "dataclass": "@dataclass\nclass {}:",
        "pydantic": "class {}(BaseModel):",
    }
    return block(head[p.style].format(name), [spell_field(p, it) for it in keys])


def spell_graph(p: Program, graph: Graph, may_await: bool) -> list[str]:
    blocks, calls, schemas = [], [], graph.schema
    if graph.keys is not None:
        blocks.append(spell_schema(p, graph.schema, graph.keys))
    for side, keys in (("input", graph.input_keys), ("output", graph.output_keys)):
        if keys is not None:
            blocks.append(spell_schema(p, graph.schema + side.title(), keys))
            schemas += f", {side}_schema={graph.schema}{side.title()}"
    for node in graph.nodes:
        if node.input_keys is not None:
            blocks.append(spell_schema(p, f"{node.name.title()}Input", node.input_keys))
        spelt = spell_node(p, node, graph.schema, may_await)
        blocks += spelt.blocks
        is_self_named = spelt.arguments == node.name and p.rng.random() < 0.3
        calls.append(f"add_node({node.name})" if is_self_named else f'add_node("{node.name}", {spelt.arguments})')
    for source, target in graph.edges:
        sources = f"[{names_of(source)}]" if isinstance(source, list) else name_of(source)
        calls.append(f"add_edge({sources}, {name_of(target)})")
    for node in graph.nodes:
        if node.router:
            spelt = spell_router(p, node, node.router, graph.schema)
            blocks += spelt.blocks
            calls.append(f'add_conditional_edges("{node.name}", {spelt.arguments})')
    return blocks + spell_builder(p, graph.name, f"StateGraph({schemas})", calls)


def spell_builder(p: Program, name: str, made: str, calls: list[str]) -> list[str]:
    def lines(builder: str) -> list[str]:
        return [f"{builder} = {made}", *(f"{builder}.{it}" for it in calls)]

    match p.rng.choice(["module", "module", "chain", "factory", "class"]):
        case "module":
            return ["\n".join([*lines(f"{name}_builder"), f"{name} = {name}_builder.compile()"])]
        case "chain":
            return [block(f"{name} = (", [made, *(f".{it}" for it in calls), ".compile()"]) + "\n)"]
        case "factory":
            factory = block(f"def build_{name}():", [*lines("builder"), "return builder.compile()"])
            return [factory, f"{name} = build_{name}()"]
    method = block("def __init__(self):", [*lines("self.builder"), "self.app = self.builder.compile()"])
    return [block(f"class {name.title()}Owner:", [method]), f"{name} = {name.title()}Owner().app"]


def spell(p: Program) -> str:
    blocks = [spell_schema(p, "State", p.keys)]
    for graph in p.subgraphs:
        # A node may call a subgraph with `invoke`, which cannot run async nodes.
        blocks += spell_graph(p, graph, may_await=False)
    blocks += spell_graph(p, p.main, may_await=p.rng.random() < 0.2)
    words = set(re.findall(r"\w+", "\n".join(blocks)))
    helpers = [source for name, source in HELPERS.items() if name in words]
    return "\n\n\n".join([IMPORTS, *helpers, *blocks]) + "\n"
