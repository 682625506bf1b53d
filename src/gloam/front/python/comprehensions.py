"""Comprehensions and generator expressions. They are written out in full, so their lengths must be constant."""

from __future__ import annotations

import ast
from collections.abc import Callable

from gloam.core import ops
from gloam.core.constants import TRUE, Constant
from gloam.core.types import BOOL
from gloam.front.python.body import Alias, Body
from gloam.front.python.faults import Fault, unsupported
from gloam.front.python.meanings import is_static, size_of
from gloam.front.python.sequences import Listed, each_item, unpack


def comprehension(body: Body, node: ast.ListComp | ast.GeneratorExp) -> object:
    items: list[object] = []
    before = body.function.value_count
    _Clauses(body, node.generators, lambda: items.append(body.evaluate(node.elt))).run(0)
    body.spend(size_of(items))
    if isinstance(node, ast.ListComp):
        return items
    return Listed(body, items, body.function.value_count > before or not is_static(items))


def quantified(body: Body, node: ast.GeneratorExp, is_any: bool) -> object:
    """`any` or `all`, which compute no item after the one that decides."""
    builder = body.builder
    is_open = body.temporary(TRUE, len(builder.frames))

    def decide() -> None:
        test = builder.read(is_open)
        if isinstance(test, Constant) and not test.integer:
            return
        if not isinstance(test, Constant):
            body.check_nesting()
            builder.begin_if(test)
        holds = body.condition(node.elt)
        builder.write(is_open, builder.emit(ops.NOT, BOOL, [holds]) if is_any else holds)
        if not isinstance(test, Constant):
            builder.end()

    _Clauses(body, node.generators, decide).run(0)
    result = builder.emit(ops.NOT, BOOL, [builder.read(is_open)]) if is_any else builder.read(is_open)
    return result.integer != 0 if isinstance(result, Constant) else result


class _Clauses:
    """Calls `visit` with the names of the clauses bound to each choice of items that passes their conditions."""

    def __init__(self, body: Body, clauses: list[ast.comprehension], visit: Callable[[], None]) -> None:
        self.body = body
        self.clauses = clauses
        self.visit = visit

    def run(self, level: int) -> None:
        if level == len(self.clauses):
            self.visit()
            return
        body, clause = self.body, self.clauses[level]
        iterable = body.evaluate(clause.iter)
        body.at(clause.iter)
        items = each_item(body, iterable)
        names = [node.id for node in ast.walk(clause.target) if isinstance(node, ast.Name)]
        outer = {name: body.names[name] for name in names if name in body.names}
        body.waiting.append(iterable)
        try:
            for item in items:
                body.spend(1)
                self._bind(clause.target, item)
                if all(self._passes(test) for test in clause.ifs):
                    self.run(level + 1)
        finally:
            body.waiting.pop()
            for name in names:
                body.names.pop(name, None)
            body.names.update(outer)

    def _passes(self, test: ast.expr) -> bool:
        outcome = self.body.condition(test)
        if not isinstance(outcome, Constant):
            instead = "keep every item and choose its value, as in `x if wanted else 0`, or write a `for` loop"
            raise Fault("growing-list", "the length of a list cannot depend on what happens at run time", instead)
        return outcome.integer != 0

    def _bind(self, target: ast.expr, item: object) -> None:
        if isinstance(target, ast.Name):
            self.body.names[target.id] = Alias(item, self.body.builder.block)
        elif isinstance(target, (ast.Tuple, ast.List)):
            for part, each in zip(target.elts, unpack(self.body, item, len(target.elts)), strict=True):
                self._bind(part, each)
        else:
            raise unsupported("assign to this in a comprehension", "use a name")
