"""Formulas over values, written with Python's operators. The same formula folds constants or builds IR."""

from __future__ import annotations

from mypy_extensions import mypyc_attr

from gloam.core import ops
from gloam.core.constants import filled
from gloam.core.ops import Op
from gloam.core.types import BOOL, UNSIGNED_BY_BITS, Scalar, Type, Value, scalar_of, with_scalar


@mypyc_attr(allow_interpreted_subclasses=True)  # The cpu device has one.
class Emitter:
    """Whatever can carry out an operation."""

    def emit(self, op: Op, type: Type, operands: list[Value], immediate: int = 0) -> Value:
        raise NotImplementedError


def result_type(op: Op, operands: list[Value]) -> Type:
    """For an operation whose result is not GIVEN."""
    type = operands[0].type
    if len(operands) == 2 and isinstance(type, Scalar) and operands[1].type.scalar is type:
        type = operands[1].type
    if op.result == ops.COMPONENT:
        return type.scalar
    return with_scalar(type, BOOL) if op.result == ops.BOOLEAN else type


class Term:
    """A value and its emitter. A plain number that meets a term takes its type."""

    def __init__(self, emitter: Emitter, value: Value) -> None:
        self.emitter = emitter
        self.value = value
        self.type = value.type

    def make(self, op: Op, type: Type, operands: list[Term], immediate: int = 0) -> Term:
        return Term(self.emitter, self.emitter.emit(op, type, [operand.value for operand in operands], immediate))

    def apply(self, op: Op, *others: Term | int | float) -> Term:
        operands = [self.value] + [self.meet(other).value for other in others]
        return Term(self.emitter, self.emitter.emit(op, result_type(op, operands), operands))

    def meet(self, other: Term | int | float) -> Term:
        return other if isinstance(other, Term) else self.number(self.type, other)

    def number(self, type: Type, number: int | float) -> Term:
        return Term(self.emitter, filled(type, number))

    def part(self, index: int) -> Term:
        return self.make(ops.EXTRACT, self.type.part(index), [self], index)

    def parts(self) -> list[Term]:
        return [self] if isinstance(self.type, Scalar) else [self.part(index) for index in range(self.type.count)]

    def spread(self, shape: Type) -> Term:
        """A scalar repeated to the shape of a vector."""
        type = with_scalar(shape, self.type.scalar)
        return self if type is self.type else self.make(ops.CONSTRUCT, type, [self])

    def convert(self, scalar: Type) -> Term:
        return self.make(ops.CONVERT, with_scalar(self.type, scalar), [self])

    def unsigned(self) -> Term:
        return self.convert(UNSIGNED_BY_BITS[scalar_of(self.type).bits])

    def choose(self, if_true: Term, if_false: Term | int | float) -> Term:
        return if_true.meet(if_false).apply(ops.SELECT, if_true, self)

    def __neg__(self) -> Term:
        return self.apply(ops.NEGATE)

    def __add__(self, other: Term | int | float) -> Term:
        return self.apply(ops.ADD, other)

    def __sub__(self, other: Term | int | float) -> Term:
        return self.apply(ops.SUBTRACT, other)

    def __mul__(self, other: Term | int | float) -> Term:
        return self.apply(ops.MULTIPLY, other)

    def __truediv__(self, other: Term | int | float) -> Term:
        return self.apply(ops.DIVIDE, other)

    def __and__(self, other: Term | int) -> Term:
        return self.apply(ops.AND, other)

    def __or__(self, other: Term | int) -> Term:
        return self.apply(ops.OR, other)
