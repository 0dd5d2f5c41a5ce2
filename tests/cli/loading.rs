//! Reducers load without their application.

use crate::sandbox::{Sandbox, findings, reducer, verdicts};

fn application() -> Sandbox {
    Sandbox::new()
        .with("pyproject.toml", "[project]\nname = 'shop'")
        .with("src/shop/__init__.py", "from .graph import graph\n__import__('os')._exit(7)")
        .with(
            "src/shop/limits.py",
            "
            import enum, not_installed
            class Action(str, enum.Enum):
                KEEP = 'keep'
                PURGE = 'purge'
            MARKER = '__' + 'wipe__'
            client = not_installed.Client()
            ",
        )
        .with(
            "src/shop/reducers.py",
            "
            from __future__ import annotations
            import logging
            from typing import TYPE_CHECKING
            from loguru_not_installed import logger
            from . import limits
            from shop.limits import Action as Verb, client
            if TYPE_CHECKING:
                from .graph import Line
                from pandas_not_installed import DataFrame

            def by_marker(lines: list[Line], new):
                logger.info('merging')
                if new == limits.MARKER:
                    lines.clear()
                    return lines
                return lines + new

            def by_enum(old: dict, new: dict):
                if new.get('action') is Verb.PURGE and new.get('confirm') == 'yes':
                    old.clear()
                return {**old, **new}

            def frames(old: list[DataFrame], new: list[DataFrame]):
                return [result for result in old + new]

            def needs_the_client(old: list, new: list):
                try:
                    return client.merge(old, new)
                except Exception:
                    return old + new

            result = input('Continue? ')
            ",
        )
        .with(
            "src/shop/graph.py",
            "
            import sqlite3
            from typing import Annotated, TypedDict
            from langchain_openai import ChatOpenAI
            from pydantic import BaseModel
            from shop.reducers import *
            import shop.reducers as more

            model = ChatOpenAI()
            database = sqlite3.connect(__import__('os')._exit(7))

            class Line(BaseModel):
                sku: str
                def describe(self):
                    return model.invoke(self.sku)

            class State(TypedDict):
                lines: Annotated[list[Line], by_marker]
                settings: Annotated[dict, more.by_enum]
                frames: Annotated[list, frames]
                remote: Annotated[list, needs_the_client]

            def build(limit=3):
                def capped(old: list[int], new: list[int]):
                    del old[limit:]
                    return old + new
                class Inner(TypedDict):
                    recent: Annotated[list[int], capped]
                return Inner

            graph = build()
            while True:
                graph.invoke(input())
            ",
        )
}

#[test]
fn a_table_that_other_modules_fill_is_loaded_with_them() {
    let tables = "
        HANDLERS = {}
        def handles(name):
            def register(function):
                HANDLERS[name] = function
                return function
            return register
        def by_table(lines, command):
            return HANDLERS[command['do']](lines) if 'do' in command else lines + [command]
        ";
    let app = "
        from tables import by_table, handles
        @handles('drop-first')
        def _(lines):
            del lines[:1]
            return lines
        class State(TypedDict):
            table: Annotated[list, by_table]
        ";
    assert_eq!(Sandbox::app(app).with("tables.py", tables).findings("check"), ["mutates-state by_table"]);
}

#[test]
fn only_what_a_reducer_needs_is_run() {
    let sandbox = application();
    let report = sandbox.json("check");
    let expected = ["by_enum", "by_marker", "capped"].map(|name| format!("mutates-state {name}"));
    assert_eq!(findings(&report), expected);
    assert_eq!(verdicts(reducer(&report, "frames")), "hhvvv");
    sandbox.reproduce(report["findings"].as_array().unwrap());
}

#[test]
fn what_cannot_load_makes_that_reducer_alone_inconclusive() {
    application()
        .run("check needs_the_client frames")
        .exits(3)
        .says("src/shop/limits.py:1 raises ModuleNotFoundError: No module named 'not_installed'. Install that package")
        .says("2 reducers: 0 errors, 0 warnings, 1 inconclusive");
}

#[test]
fn a_dotted_target_is_found_in_the_project() {
    assert_eq!(application().findings("check shop.reducers:by_enum"), ["mutates-state by_enum"]);
}

#[test]
fn a_redefined_name_means_what_it_meant_where_it_was_used() {
    let sandbox = Sandbox::app(
        "
        def merge(a: list[int], b: list[int]): return a + b
        class First(TypedDict):
            items: Annotated[list[int], merge]
        def merge(a: list[int], b: list[int]): a += b; return a
        class Second(TypedDict):
            items: Annotated[list[int], merge]
        ",
    );
    let report = sandbox.json("check merge");
    assert_eq!(
        report["reducers"].as_array().unwrap().iter().map(|it| verdicts(it)[..1].to_string()).collect::<String>(),
        "hv"
    );
    assert_eq!(report["findings"][0]["line"], 8);
}

#[test]
fn a_project_module_may_share_a_standard_name() {
    let sandbox = Sandbox::app("def f(a: list[int], b: list[int]): return a + b")
        .with("json.py", "raise SystemExit")
        .with("types.py", "def g(a: int, b: int): return a + b");
    sandbox.run("check app.py:f types.py:g").exits(0);
}

#[test]
fn annotations_give_inputs() {
    let sandbox = Sandbox::app(
        "
        import datetime, decimal, enum, uuid
        from pydantic import BaseModel, Field
        class Tone(enum.Enum):
            CALM = 1
            URGENT = 2
        class Tree(BaseModel):
            label: str = Field(alias='Label')
            weight: float = Field(gt=0)
            children: list['Tree'] = []
        class Point(NamedTuple):
            x: int
            y: int
        @dataclass
        class Event:
            tone: Tone
            at: datetime.datetime
            id: uuid.UUID
            cost: decimal.Decimal
            where: Point | tuple[Literal['home'], frozenset[int]]
            tree: Optional[Tree] = None
        def f(old: list[Event], new: Event):
            if new.tone is Tone.URGENT and isinstance(new.where, Point) and new.tree and new.tree.children:
                new.tree.children[0].weight = -1 / new.tree.weight + new.at.year + float(new.cost) + new.id.int
            return [*old, new]
        ",
    );
    assert_eq!(sandbox.findings("check app.py:f"), ["mutates-update f"]);
}

#[test]
fn a_branch_behind_a_regular_expression_is_reached() {
    let sandbox = Sandbox::app(
        r"
        import re
        TICKET = re.compile(r'^[A-Z]{2}-\d+$')
        def compiled(a: list[str], b: str):
            if TICKET.match(b): a.append(b)
            return a
        def inline(a: list[str], b: str):
            if re.search(r'(?i)\bticket \d', b): a.append(b)
            return a
        def copying(a: list[str], b: str): return [*a, b] if TICKET.match(b) else a
        ",
    );
    let found = sandbox.findings("check app.py:compiled app.py:inline app.py:copying");
    assert_eq!(found, ["mutates-state compiled", "mutates-state inline"]);
}
