"""Gives each expression its meaning."""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Callable
from operator import contains
from typing import Final

from gloam.core import ops
from gloam.core.constants import FALSE, TRUE, Constant, zero
from gloam.core.types import BOOL, Scalar, Type, Value, Vector
from gloam.front.program import Program
from gloam.front.python.attributes import attribute, special_method
from gloam.front.python.body import Alias, Body
from gloam.front.python.calls import call, call_expression
from gloam.front.python.captures import in_python, read_attribute
from gloam.front.python.comprehensions import comprehension
from gloam.front.python.conversions import adopt, coerce, common_type, concrete, parts_of, truth, unpacked
from gloam.front.python.definitions import Definition, FunctionNode
from gloam.front.python.faults import Reported, unsupported
from gloam.front.python.markers import Annotation, Record, annotation_of
from gloam.front.python.meanings import Closure, Imported, Reference, describe, is_literal, is_record, is_static
from gloam.front.python.memory import subscript
from gloam.front.python.messages import formatted
from gloam.front.python.names import assign, check_assigned, look_up, with_captures
from gloam.front.python.operators import EQUAL, NOT_EQUAL, OPERATORS, Operator, binary, unary
from gloam.front.python.sequences import displayed, items_of, refuse_generator

Later = Callable[[], object]

_FIXED: Final = "use a list of a fixed size, or a `gl.struct`"
UNSUPPORTED: Final[dict[type, tuple[str, str]]] = {
    ast.Dict: ("make a dict", _FIXED),
    ast.DictComp: ("make a dict", _FIXED),
    ast.Set: ("make a set", _FIXED),
    ast.SetComp: ("make a set", _FIXED),
    ast.Yield: ("yield", "write the results to an array"),
    ast.YieldFrom: ("yield", "write the results to an array"),
}


def locate(body: Body, node: ast.expr) -> object:
    if isinstance(node, ast.Name):
        body.at(node)
        meaning = look_up(body, node.id)
        check_assigned(body, node.id)
        if body.sharing.takes_objects:
            body.sharing.note_parameters(meaning)
        return meaning
    if isinstance(node, ast.Constant):
        return node.value
    body.deeper(node)
    start = len(body.sharing.mentions)
    meaning = _compound(body, node)
    body.sharing.note_made(meaning, start)
    body.unit.depth -= 1
    return meaning


def _compound(body: Body, node: ast.expr) -> object:
    if isinstance(node, ast.BinOp):
        left = body.evaluate(node.left)
        right = body.evaluate_beside(left, node.right)
        body.at(node)
        return operate(body, OPERATORS[type(node.op)], left, right)
    if isinstance(node, ast.Attribute):
        base = body.locate(node.value)
        body.at(node)
        return attribute(body, base, node.attr)
    if isinstance(node, ast.Call):
        return call_expression(body, node)
    if isinstance(node, ast.Subscript):
        return _item(body, body.locate(node.value), node)
    if isinstance(node, ast.Compare):
        return _comparison(body, node, body.evaluate(node.left), 0)
    if isinstance(node, ast.Tuple):
        return tuple(displayed(body, node.elts))
    if isinstance(node, ast.UnaryOp):
        return _unary(body, node)
    if isinstance(node, ast.BoolOp):
        return _logical(body, node, 0, False)
    return _rarer(body, node)


def _item(body: Body, base: object, node: ast.Subscript) -> object:
    index = body.evaluate_beside(base, node.slice)
    body.at(node)
    program = read_attribute(base, "program") if isinstance(index, str) else None
    return Imported(program, str(index)) if isinstance(program, Program) else subscript(body, base, index)


def locate_target(body: Body, node: ast.expr) -> object:
    if not isinstance(node, ast.Subscript):
        return locate(body, node)
    base = locate(body, node.value)
    item = _item(body, base, node)
    if isinstance(base, (tuple, list)) and isinstance(item, Reference):  # Python would leave that array as it is.
        raise unsupported("replace an array in a list that was written out of arrays", "name that list first")
    return item


def _rarer(body: Body, node: ast.expr) -> object:
    if isinstance(node, ast.IfExp):
        return _conditional(body, node)
    if isinstance(node, ast.List):
        return displayed(body, node.elts)
    if isinstance(node, (ast.ListComp, ast.GeneratorExp)):
        return comprehension(body, node)
    if isinstance(node, ast.JoinedStr):
        return formatted(body, node)
    if isinstance(node, ast.Lambda):
        closure = with_captures(body, inner_function(body, node))
        body.sharing.note_parameters(closure)
        return closure
    if isinstance(node, ast.NamedExpr):
        meaning = body.evaluate(node.value)
        body.at(node)
        bound = body.names.get(node.target.id)
        if isinstance(bound, Alias) and is_literal(bound.meaning) and node.target.id not in body.hints.in_memory:
            body.move_to_memory(node.target.id)  # Only statements are counted, so it was taken for a constant.
            raise Reported()
        assign(body, node.target.id, meaning)
        if not body.sharing.assigned:
            return meaning
        body.sharing.end_assignments(body.builder.block)
        body.sharing.take(meaning)
        return look_up(body, node.target.id)  # A change to it is a change to the variable.
    if isinstance(node, ast.Slice):
        bounds = [None if each is None else body.evaluate(each) for each in (node.lower, node.upper, node.step)]
        return in_python(slice, bounds)
    body.at(node)
    what, instead = UNSUPPORTED.get(type(node), ("use this kind of expression", ""))
    raise unsupported(what, instead)


def inner_function(body: Body, node: FunctionNode) -> Closure:
    outer = body.definition
    definition = outer.inner.get(node) or outer.inner.setdefault(node, Definition(node, outer.file, outer.line_offsets))
    closure = Closure(definition, body.closure.home)
    closure.renamed, arguments = body.renamed, node.args
    defaults: list[tuple[str, ast.expr | None]] = [
        *zip(definition.positional[::-1], arguments.defaults[::-1], strict=False)
    ]
    defaults += zip([each.arg for each in arguments.kwonlyargs], arguments.kw_defaults, strict=True)
    closure.defaults = {name: body.evaluate(each) for name, each in defaults if each is not None}
    annotations = [(each.arg, each.annotation) for each in definition.parameters]
    annotations.append(("return", node.returns if isinstance(node, ast.FunctionDef) else None))
    closure.annotations = {name: body.evaluate(each) for name, each in annotations if each is not None}
    return closure


def operate(body: Body, row: Operator, left: object, right: object) -> object:
    if is_record(left) or is_record(right):
        if row is NOT_EQUAL and special_method(body, left, row.method) is None:
            return body.builder.emit(ops.NOT, BOOL, [truth(body, operate(body, EQUAL, left, right))])
        if isinstance(left, Value) and isinstance(left.type, Record) and left.type.generates(row.method):
            if row is EQUAL and isinstance(right, Value) and left.type is right.type:
                return _have_equal_parts(body, left, right)
            what = f"run the `{row.method}` that `dataclasses` wrote on {describe(left)} and {describe(right)}"
            raise unsupported(what, "compare their members")
        tries = [(left, row.method, right), (right, row.reflected, left)]
        for receiver, name, other in tries[::-1] if _overrides(right, left, row.reflected) else tries:
            method = special_method(body, receiver, name)
            answer = NotImplemented if method is None else call(body, method, [other], {})
            if answer is not NotImplemented:
                return answer
    result = binary(body, row, left, right)
    return result if isinstance(result, Value) else adopt(body, result)


def _overrides(right: object, left: object, method: str) -> bool:
    """Whether the right operand is of a subclass with a reflected method of its own, which Python tries first."""
    a, b = [each.type if isinstance(each, Value) else None for each in (left, right)]
    if not isinstance(a, Record) or not isinstance(b, Record) or not issubclass(b.cls, a.cls):
        return False
    return getattr(a.cls, method, None) is not getattr(b.cls, method, None)


def _have_equal_parts(body: Body, left: Value, right: Value) -> Value:
    same: Value = TRUE
    pairs = list(zip(parts_of(body, left), parts_of(body, right), strict=True))
    if isinstance(left.type, Record):
        pairs = [pair for pair, field in zip(pairs, dataclasses.fields(left.type.cls), strict=True) if field.compare]
    for first, second in pairs:
        a, b = concrete(body, first), concrete(body, second)
        is_whole = isinstance(a.type, (Scalar, Record))
        part = truth(body, operate(body, EQUAL, a, b)) if is_whole else _have_equal_parts(body, a, b)
        same = body.builder.apply(ops.AND, [same, part])
    return same


def _unary(body: Body, node: ast.UnaryOp) -> object:
    if isinstance(node.op, ast.Not):
        return _settled(body.builder.emit(ops.NOT, BOOL, [condition(body, node.operand)]))
    operand, row = body.evaluate(node.operand), OPERATORS[type(node.op)]
    body.at(node)
    method = special_method(body, operand, row.method)
    return unary(body, row, operand) if method is None else call(body, method, [], {})


def _settled(truth_value: Value) -> object:
    return truth_value.integer != 0 if isinstance(truth_value, Constant) else truth_value


def condition(body: Body, node: ast.expr) -> Value:
    """Whether an expression is true. Here the sides of `and` and `or` need not have one type."""
    meaning = _logical(body, node, 0, True) if isinstance(node, ast.BoolOp) else body.evaluate(node)
    body.at(node)
    return truth(body, meaning)


def _logical(body: Body, node: ast.BoolOp, position: int, as_condition: bool) -> object:
    operand = node.values[position]
    first = condition(body, operand) if as_condition else body.evaluate(operand)
    if position + 1 == len(node.values):
        return first
    body.at(operand)
    is_true = truth(body, first)
    is_slight = _is_slight(node.values[position + 1], 2) and position + 2 == len(node.values)

    def rest() -> object:
        body.deeper(node)
        meaning = _logical(body, node, position + 1, as_condition)
        body.unit.depth -= 1
        return meaning

    if isinstance(node.op, ast.And):
        return choose(body, is_true, rest, lambda: FALSE if first is is_true else first, is_slight)
    return choose(body, is_true, lambda: TRUE if first is is_true else first, rest, is_slight)


def _is_slight(node: ast.expr, depth: int) -> bool:
    """Whether an expression is so small, and so free of effects, that computing it always is better than a branch."""
    if depth and isinstance(node, ast.Compare):
        return all(_is_slight(each, depth - 1) for each in [node.left, *node.comparators])
    if depth and isinstance(node, ast.UnaryOp):
        return _is_slight(node.operand, depth - 1)
    return isinstance(node, (ast.Name, ast.Constant))


def _conditional(body: Body, node: ast.IfExp) -> object:
    is_slight = _is_slight(node.body, 1) and _is_slight(node.orelse, 1)
    test = condition(body, node.test)
    return choose(body, test, lambda: body.evaluate(node.body), lambda: body.evaluate(node.orelse), is_slight)


def choose(body: Body, test: Value, if_true: Later, if_false: Later, is_slight: bool) -> object:
    """One of two meanings, of which only the chosen one is computed, unless both are slight."""
    builder = body.builder
    if isinstance(test, Constant):
        return if_true() if test.integer else if_false()
    span, depth = builder.span, len(builder.frames)
    if is_slight and not body.hints.doubted:  # To read a name that is in doubt can fail.
        return _select(body, test, if_true(), if_false(), span)
    body.check_nesting()
    builder.begin_if(test)
    first = original = if_true()
    kept = None
    if not is_static(first):
        first = concrete(body, first)
        kept = body.temporary(zero(first.type), depth)
        builder.write(kept, first)
    builder.begin_else()
    second = if_false()
    builder.span = span
    type = common_type(body, [first, second])
    # The first arm has ended, so if its value must be converted, that is done after both.
    is_late = kept is not None and kept.type is not type
    result = kept if kept and not is_late else body.temporary(zero(type) if kept else coerce(body, first, type), depth)
    builder.write(result, coerce(body, second, type))
    builder.end()
    if kept is not None and is_late:
        return _select(body, test, builder.read(kept), builder.read(result), span)
    chosen = body.unit.captures.derive([original, second], builder.read(result))
    return unpacked(body, body.note_literals(chosen, [first, second]))


def _select(body: Body, test: Value, first: object, second: object, span: int) -> object:
    builder = body.builder
    builder.span = span
    type: Type = common_type(body, [first, second])
    a, b = coerce(body, first, type), coerce(body, second, type)
    if b is FALSE or a is TRUE:
        return builder.apply(ops.AND, [test, a]) if b is FALSE else builder.apply(ops.OR, [test, b])
    if isinstance(type, (Scalar, Vector)):
        return body.note_literals(builder.apply(ops.SELECT, [b, a, test]), [first, second])
    return choose(body, test, lambda: a, lambda: b, False)


def _comparison(body: Body, node: ast.Compare, left: object, position: int) -> object:
    right = body.evaluate(node.comparators[position])
    body.at(node)
    outcome = _compared(body, node.ops[position], left, right)
    if position + 1 == len(node.ops):
        return outcome
    is_slight = all(_is_slight(each, 1) for each in node.comparators[position + 1 :])
    test = truth(body, outcome)
    body.deeper(node)
    outcome = choose(body, test, lambda: _comparison(body, node, right, position + 1), lambda: False, is_slight)
    body.unit.depth -= 1
    return outcome


def _compared(body: Body, operator: ast.cmpop, left: object, right: object) -> object:
    if isinstance(left, Annotation) or isinstance(right, Annotation):
        if isinstance(operator, (ast.Is, ast.Eq, ast.IsNot, ast.NotEq)):
            return _is_same_type(left, right) == isinstance(operator, (ast.Is, ast.Eq))
        if isinstance(operator, (ast.In, ast.NotIn)) and isinstance(right, (tuple, list)):
            return any(_is_same_type(left, each) for each in right) == isinstance(operator, ast.In)
    if isinstance(operator, (ast.Is, ast.IsNot)):
        if not (is_static(left) and is_static(right)) and left is not None and right is not None:
            raise unsupported(f"tell whether {describe(left)} `is` {describe(right)}", "compare with `==`")
        return (left is right) == isinstance(operator, ast.Is)
    if not isinstance(operator, (ast.In, ast.NotIn)):
        return operate(body, OPERATORS[type(operator)], left, right)
    if is_static(left) and is_static(right):
        found = truth(body, body.unit.captures.compute(contains, [right, left]))
    else:
        found = FALSE
        refuse_generator(right)
        for item in items_of(body, right):
            matches = truth(body, operate(body, EQUAL, left, item))
            found = matches if found is FALSE else body.builder.apply(ops.OR, [found, matches])
    return _settled(found if isinstance(operator, ast.In) else body.builder.emit(ops.NOT, BOOL, [found]))


def _is_same_type(left: object, right: object) -> bool:
    """A type has several spellings, such as `gl.f32`, `float` and `np.float32`."""
    a, b = annotation_of(left), annotation_of(right)
    return a is not None and b is not None and a.type is b.type and a.rank == b.rank
