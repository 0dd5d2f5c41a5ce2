"""Lets a function that makes a graph go on past a statement that fails, as a module does."""

import ast
import copy
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from langgraph.graph import StateGraph

from ..world.modules import bound_by, compiled, parsed
from . import helpers

Position = tuple[str, int, int]


class Skipper(ast.NodeTransformer):
    """Rewrites statements so that, if one fails, what it assigns to is a stand-in."""

    def __init__(self) -> None:
        self.positions: set[Position] = set()
        self.file = ""

    def skip(self, frames: list[FrameType], line: int, goal: dict[str, Any] | None) -> ast.stmt | None:
        """The statement on `line` of the last frame, unless the graph would lack a part without it."""
        self.file = frames[-1].f_code.co_filename
        around = list(statements_around(parsed(self.file), line))
        statement = around[-1]
        position = (self.file, statement.lineno, statement.col_offset)
        is_the_goal = goal is not None and goal["file"] == self.file and spans(statement, goal["line"])
        if is_the_goal or position in self.positions or len(around) == 1 or is_needed(statement, frames[-1]):
            return None
        self.positions.add(position)
        rewritten = ast.fix_missing_locations(self.visit(copy.deepcopy(around[0])))
        codes = {identity(it): it for it in codes_in(compiled(rewritten, self.file))}
        # An outer function makes the inner ones anew, from its own code.
        for old in (frame.f_code for frame in frames if identity(frame.f_code) in codes):
            for function in helpers.functions_of(old):
                function.__code__ = codes[identity(old)]
        return statement

    def visit(self, node: ast.AST) -> Any:
        node = self.generic_visit(node)
        if not isinstance(node, ast.stmt) or (self.file, node.lineno, node.col_offset) not in self.positions:
            return node
        lines = [f"{ast.unparse(it)} = {helpers.INSTEAD_OF}({label(it)!r})" for it in targets(node)]
        fallback = ast.parse("\n".join(lines) or "pass").body
        for part in (part for line in fallback for part in ast.walk(line)):
            ast.copy_location(part, node)
        return ast.Try([node], [ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, fallback)], [], [])


def spans(statement: ast.stmt, line: int) -> bool:
    return statement.lineno <= line <= (statement.end_lineno or statement.lineno)


def statements_around(node: ast.AST, line: int) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt) and spans(child, line):
            yield child
            yield from statements_around(child, line)
        elif isinstance(child, (ast.ExceptHandler, ast.match_case)):
            yield from statements_around(child, line)


def is_needed(statement: ast.stmt, frame: FrameType) -> bool:
    """Whether it uses a builder, or decides what its function gives."""
    names = {**frame.f_globals, **frame.f_locals}

    def value(node: ast.AST) -> Any:
        if isinstance(node, ast.Attribute):
            return helpers.attributes(value(node.value)).get(node.attr)
        return names.get(node.id) if isinstance(node, ast.Name) else None

    return any(
        isinstance(it, (ast.Return, ast.Yield)) or isinstance(value(it), StateGraph) for it in ast.walk(statement)
    )


def targets(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        return [ast.Name(name, ast.Load()) for name in sorted(bound_by(node))]
    if isinstance(node, (ast.Assign, ast.Tuple, ast.List)):
        return [it for part in (node.targets if isinstance(node, ast.Assign) else node.elts) for it in targets(part)]
    if isinstance(node, (ast.AnnAssign, ast.Starred)):
        return targets(node.target if isinstance(node, ast.AnnAssign) else node.value)
    return [node] if isinstance(node, (ast.Name, ast.Attribute)) else []


def label(target: ast.expr) -> str:
    return target.attr if isinstance(target, ast.Attribute) else ast.unparse(target)


def codes_in(code: CodeType) -> Iterator[CodeType]:
    for inner in (it for it in code.co_consts if isinstance(it, CodeType)):
        yield inner
        yield from codes_in(inner)


def identity(code: CodeType) -> tuple[Any, ...]:
    return code.co_filename, code.co_firstlineno, code.co_name, code.co_freevars
