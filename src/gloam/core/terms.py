"""Formulas over values, written with Python's operators. The same formula folds constants or builds IR."""

from __future__ import annotations

from collections.abc import Callable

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


@mypyc_attr(free_list_len=1)
class Term:
    """A value and its emitter. A plain number that meets a term takes its type."""

    def __init__(self, emitter: Emitter, value: Value) -> None:
        self.emitter = emitter
        self.value = value
        self.type = value.type

    def make(self, op: Op, type: Type, operands: list[Term], immediate: int = 0) -> Term:
        return Term(self.emitter, self.emitter.emit(op, type, [operand.value for operand in operands], immediate))

    def apply(self, op: Op, *others: Term | int | float) -> Term:
        operands = [self.value]
        for other in others:
            operands.append(self.meet(other).value)
        return self._applied(op, operands)

    def _unary(self, op: Op, type: Type, immediate: int = 0) -> Term:
        return Term(self.emitter, self.emitter.emit(op, type, [self.value], immediate))

    def _binary(self, op: Op, other: Term | int | float) -> Term:
        return self._applied(op, [self.value, self.meet(other).value])

    def _applied(self, op: Op, operands: list[Value]) -> Term:
        return Term(self.emitter, self.emitter.emit(op, result_type(op, operands), operands))

    def meet(self, other: Term | int | float) -> Term:
        return other if isinstance(other, Term) else self.number(self.type, other)

    def number(self, type: Type, number: int | float) -> Term:
        return Term(self.emitter, filled(type, number))

    def part(self, index: int) -> Term:
        return self._unary(ops.EXTRACT, self.type.part(index), index)

    def parts(self) -> list[Term]:
        return [self] if isinstance(self.type, Scalar) else [self.part(index) for index in range(self.type.count)]

    def spread(self, shape: Type) -> Term:
        """A scalar repeated to the shape of a vector."""
        type = with_scalar(shape, self.type.scalar)
        return self if type is self.type else self._unary(ops.CONSTRUCT, type)

    def convert(self, scalar: Type) -> Term:
        return self if self.type.scalar is scalar else self._unary(ops.CONVERT, with_scalar(self.type, scalar))

    def unsigned(self) -> Term:
        return self.convert(UNSIGNED_BY_BITS[scalar_of(self.type).bits])

    def choose(self, if_true: Term, if_false: Term | int | float) -> Term:
        return if_true.meet(if_false).apply(ops.SELECT, if_true, self)

    def __neg__(self) -> Term:
        return self.apply(ops.NEGATE)

    def __add__(self, other: Term | int | float) -> Term:
        return self._binary(ops.ADD, other)

    def __sub__(self, other: Term | int | float) -> Term:
        return self._binary(ops.SUBTRACT, other)

    def __mul__(self, other: Term | int | float) -> Term:
        return self._binary(ops.MULTIPLY, other)

    def __truediv__(self, other: Term | int | float) -> Term:
        return self._binary(ops.DIVIDE, other)

    def __and__(self, other: Term | int) -> Term:
        return self._binary(ops.AND, other)

    def __or__(self, other: Term | int) -> Term:
        return self._binary(ops.OR, other)


def by_formula(emitter: Emitter, formula: Callable[..., Term], type: Type, operands: list[Value]) -> Value:
    """A formula takes the type of the result, and then the operands."""
    if len(operands) == 1:  # Unpacking a list would cost more than most formulas do.
        return formula(type, Term(emitter, operands[0])).value
    if len(operands) == 2:
        return formula(type, Term(emitter, operands[0]), Term(emitter, operands[1])).value
    return formula(type, *[Term(emitter, operand) for operand in operands]).value
