"""Finds the syntax tree of a function, and the names that it assigns."""

from __future__ import annotations

import ast
import inspect
import linecache
from tokenize import TokenError
from types import CodeType, FunctionType
from typing import Final

from gloam.front.python.faults import Fault
from gloam.source.files import SourceFile, make_span

FunctionNode = ast.FunctionDef | ast.Lambda
INDENTED: Final = "if 1:\n"  # It makes an indented definition a whole program, with every column as it was.


class Source:
    """The lines of a function's file. They are taken early, since the file may be edited before the first launch."""

    def __init__(self, function: FunctionType, lines: list[str] | None = None) -> None:
        self.code = function.__code__
        self.path = self.code.co_filename
        if lines is None:
            linecache.checkcache(self.path)
        self.lines = lines or linecache.getlines(self.path, function.__globals__)
        self._node: FunctionNode | None = None
        self.first_line = 1  # The line of the file that the tree calls 1.

    def node(self) -> FunctionNode:
        if self._node is None:
            try:
                self._node = self._lambda() if self.code.co_name == "<lambda>" else self._definition()
            except (SyntaxError, TokenError, IndexError):
                self._node = None
        if self._node is None:
            problem = "has changed since it was imported" if self.lines else "cannot be read"
            instead = "define shaders in a file or a notebook's cell, and import the file again after editing it"
            raise Fault("no-source", f"the source of `{self.code.co_name}` {problem}", instead)
        return self._node

    def _definition(self) -> FunctionNode | None:
        block = inspect.getblock(self.lines[self.code.co_firstlineno - 1 :])
        is_indented = block[0][:1] in " \t"
        self.first_line = self.code.co_firstlineno - int(is_indented)
        node = ast.parse(INDENTED * is_indented + "".join(block)).body[0]
        if isinstance(node, ast.If):
            node = node.body[0]
        if isinstance(node, ast.AsyncFunctionDef):
            raise Fault("unsupported", "a shader cannot be `async`", "write a plain `def`")
        return node if isinstance(node, ast.FunctionDef) and node.name == self.code.co_name else None

    def _lambda(self) -> FunctionNode | None:
        """Several can share a line, so it is the outermost one whose body lies within the code's instructions."""
        fitting = [
            node
            for node in ast.walk(ast.parse("".join(self.lines)))
            if isinstance(node, ast.Lambda) and node.lineno == self.code.co_firstlineno and _holds(node.body, self.code)
        ]
        return fitting[-1] if fitting else None


def _holds(node: ast.expr, code: CodeType) -> bool:
    start, end = (node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0)
    for line, _, column, end_column in code.co_positions():
        if line and end_column and not start <= (line, column or 0) < end:
            return False
    return True


class Definition:
    """A function's tree in one compile. `assignments` counts the statements that bind each local name."""

    def __init__(self, node: FunctionNode, file: SourceFile, line_offsets: list[int]) -> None:
        self.node = node
        self.name = node.name if isinstance(node, ast.FunctionDef) else "lambda"
        self.file = file
        self.line_offsets = line_offsets
        arguments = node.args
        self.positional = [each.arg for each in arguments.posonlyargs + arguments.args]
        self.parameters = arguments.posonlyargs + arguments.args + arguments.kwonlyargs
        self.assignments: dict[str, int] = {each.arg: 1 for each in self.parameters}
        self.statements: list[ast.stmt] = (
            node.body if isinstance(node, ast.FunctionDef) else [ast.copy_location(ast.Return(node.body), node.body)]
        )
        count_assignments(self.statements, self.assignments, False)
        self.changed: set[str] = set()  # The parameters that it is known to change.
        self.inner: dict[FunctionNode, Definition] = {}  # The functions that are defined within it.

    def span(self, node: ast.expr | ast.stmt | ast.arg) -> int:
        start = self.line_offsets[node.lineno] + node.col_offset
        return make_span(start, self.line_offsets[node.end_lineno or node.lineno] + (node.end_col_offset or 0))

    def name_span(self) -> int:
        node = self.node
        if isinstance(node, ast.Lambda):
            return self.span(node)
        start = self.line_offsets[node.lineno] + node.col_offset + len("def ")
        return make_span(start, start + len(node.name.encode()))


def define(source: Source, file: SourceFile) -> Definition:
    node = source.node()
    before = source.lines[: max(source.first_line - 1, 0)]
    offsets = [0, file.base + len("".join(before).encode("utf-8", "surrogatepass"))]
    for line in source.lines[len(before) : len(before) + (node.end_lineno or 0)]:
        offsets.append(offsets[-1] + len(line.encode("utf-8", "surrogatepass")))
    return Definition(node, file, offsets)


def count_assignments(statements: list[ast.stmt], counts: dict[str, int], with_parts: bool) -> None:
    """`with_parts` also counts a name when an element or a member of it is assigned."""
    pending = list(statements)
    while pending:
        statement = pending.pop()
        if isinstance(statement, ast.Assign):
            for target in statement.targets:
                count_target(target, counts, with_parts)
        elif isinstance(statement, (ast.AugAssign, ast.AnnAssign)):
            count_target(statement.target, counts, with_parts)
        elif isinstance(statement, (ast.If, ast.While, ast.For)):
            pending += statement.body + statement.orelse
            if isinstance(statement, ast.For):
                count_target(statement.target, counts, with_parts)
        elif isinstance(statement, ast.FunctionDef):
            counts[statement.name] = counts.get(statement.name, 0) + 1


def count_target(target: ast.expr, counts: dict[str, int], with_parts: bool) -> None:
    while with_parts and isinstance(target, (ast.Attribute, ast.Subscript)):
        target = target.value
    if isinstance(target, ast.Name):
        counts[target.id] = counts.get(target.id, 0) + 1
    elif isinstance(target, (ast.Tuple, ast.List)):
        for part in target.elts:
            count_target(part, counts, with_parts)
