"""Comprehensions and generator expressions. They are written out in full, so their lengths must be constant."""

from __future__ import annotations

import ast
from collections.abc import Callable

from gloam.core import ops
from gloam.core.constants import TRUE, Constant
from gloam.core.types import BOOL
from gloam.front.python.body import Body
from gloam.front.python.faults import Fault, unsupported
from gloam.front.python.meanings import is_static, size_of
from gloam.front.python.sequences import Listed, each_item, refuse_generator, unpack


def comprehension(body: Body, node: ast.ListComp | ast.GeneratorExp) -> object:
    items: list[object] = []
    before = body.function.value_count
    _Clauses(body, node, lambda: items.append(body.evaluate(node.elt))).run()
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

    _Clauses(body, node, decide).run()
    result = builder.emit(ops.NOT, BOOL, [builder.read(is_open)]) if is_any else builder.read(is_open)
    return result.integer != 0 if isinstance(result, Constant) else result


class _Clauses:
    """Calls `visit` with the names of the clauses bound to each choice of items that passes their conditions.

    They are kept under keys of their own, since a function that is defined outside must not see them.
    """

    def __init__(self, body: Body, node: ast.ListComp | ast.GeneratorExp, visit: Callable[[], None]) -> None:
        self.body = body
        self.node = node
        self.visit = visit

    def run(self) -> None:
        body, clauses = self.body, self.node.generators
        first, outer = body.evaluate(clauses[0].iter), body.renamed
        names = [each.id for clause in clauses for each in ast.walk(clause.target) if isinstance(each, ast.Name)]
        # Each comprehension costs a step, so no two have the same count.
        keys = {name: f"{name} {body.unit.hints.steps}" for name in names}
        body.renamed = outer | keys
        try:
            self._go_over(first, 0)
        finally:
            body.renamed = outer
        # A function that was made within it goes on seeing the last items.
        if not any(isinstance(each, ast.Lambda) for each in ast.walk(self.node)):
            for key in keys.values():
                body.names.pop(key, None)
                body.placed.pop(key, None)

    def _go_over(self, iterable: object, level: int) -> None:
        body, clauses = self.body, self.node.generators
        clause = clauses[level]
        body.at(clause.iter)
        refuse_generator(iterable)
        body.waiting.append(iterable)
        for item in each_item(body, iterable):
            body.spend(1)
            self._bind(clause.target, item)
            if all(self._passes(test) for test in clause.ifs):
                if level + 1 == len(clauses):
                    self.visit()
                else:
                    self._go_over(body.evaluate(clauses[level + 1].iter), level + 1)
        body.waiting.pop()

    def _passes(self, test: ast.expr) -> bool:
        outcome = self.body.condition(test)
        if not isinstance(outcome, Constant):
            instead = "keep every item and choose its value, as in `x if wanted else 0`, or write a `for` loop"
            raise Fault("growing-list", "the length of a list cannot depend on what happens at run time", instead)
        return outcome.integer != 0

    def _bind(self, target: ast.expr, item: object) -> None:
        if isinstance(target, ast.Name):
            self.body.alias(self.body.renamed[target.id], item)
        elif isinstance(target, (ast.Tuple, ast.List)):
            for part, each in zip(target.elts, unpack(self.body, item, target.elts), strict=True):
                self._bind(part, each)
        else:
            raise unsupported("assign to this in a comprehension", "use a name")
