"""How operators, conversions and intrinsics are carried out. The same rule folds constants and builds IR."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from gloam.core import ops
from gloam.core.ops import Op
from gloam.core.terms import Emitter, Term, by_formula
from gloam.core.types import I32, U32, Scalar, Type, Value, Vector, vector, with_scalar


class Rule:
    """A rule that takes derivatives has a `fallback`, for the stages that have none. `access` is to its storage."""

    def __init__(self, folds: bool = True, fallback: Rule | None = None, access: int = 0) -> None:
        self.folds = folds
        self.fallback = fallback
        self.access = access

    def apply(self, emitter: Emitter, type: Type, operands: list[Value]) -> Value:
        raise NotImplementedError


class Direct(Rule):
    """One operation of the IR."""

    def __init__(self, op: Op, immediate: int = 0, fallback: Rule | None = None) -> None:
        super().__init__(op.effect == ops.PURE, fallback)
        self.op = op
        self.immediate = immediate

    def apply(self, emitter: Emitter, type: Type, operands: list[Value]) -> Value:
        return emitter.emit(self.op, type, operands, self.immediate)


class Formula(Rule):
    """`formula` takes the type of the result and then the operands."""

    def __init__(self, formula: Callable[..., Term], folds: bool = True, access: int = 0) -> None:
        super().__init__(folds, None, access)
        self.formula = formula

    def apply(self, emitter: Emitter, type: Type, operands: list[Value]) -> Value:
        return by_formula(emitter, self.formula, type, operands)


class ComponentWise(Rule):
    """An operator. It takes matrices, and the operands of a choice, part by part."""

    def __init__(self, op: Op) -> None:
        super().__init__()
        self.op = op

    def apply(self, emitter: Emitter, type: Type, operands: list[Value]) -> Value:
        op = self.op
        if not isinstance(type, (Scalar, Vector)):
            parts = [
                self.apply(emitter, type.part(index), [_part_or_scalar(emitter, each, index) for each in operands])
                for index in range(type.count)
            ]
            return emitter.emit(ops.CONSTRUCT, type, parts) if parts else operands[0]
        if op is ops.SHIFT_LEFT or op is ops.SHIFT_RIGHT:
            return emitter.emit(op, type, [operands[0], convert(emitter, operands[1], with_scalar(type, U32))])
        return emitter.emit(op, type, operands)


class Choice(Rule):
    """Its operands stand as in the source, and so are evaluated in that order, which is the reverse of the IR's."""

    def apply(self, emitter: Emitter, type: Type, operands: list[Value]) -> Value:
        return SELECT.apply(emitter, type, operands[::-1])


class ThroughIntegers(Rule):
    """A compound assignment to bools, which have no arithmetic of their own."""

    def __init__(self, rule: Rule) -> None:
        super().__init__()
        self.rule = rule

    def apply(self, emitter: Emitter, type: Type, operands: list[Value]) -> Value:
        wide = with_scalar(type, I32)
        result = self.rule.apply(emitter, wide, [convert(emitter, operand, wide) for operand in operands])
        return convert(emitter, result, type)


class Conversion(Rule):
    def apply(self, emitter: Emitter, type: Type, operands: list[Value]) -> Value:
        return convert(emitter, operands[0], type)


class Assembly(Rule):
    """Fills a value with the components of the operands, in order, whatever their shapes."""

    def apply(self, emitter: Emitter, type: Type, operands: list[Value]) -> Value:
        return _assemble(emitter, type, pieces_of(emitter, operands)[::-1])


CONVERT: Final = Conversion()
ASSEMBLE: Final = Assembly()
CONSTRUCT: Final = Direct(ops.CONSTRUCT)
SELECT: Final = ComponentWise(ops.SELECT)
CHOOSE: Final = Choice()


def part(emitter: Emitter, value: Value, index: int) -> Value:
    return emitter.emit(ops.EXTRACT, value.type.part(index), [value], index)


def _part_or_scalar(emitter: Emitter, value: Value, index: int) -> Value:
    return value if isinstance(value.type, Scalar) else part(emitter, value, index)


def swizzle(emitter: Emitter, value: Value, lanes: list[int]) -> Value:
    """The lanes of a matrix are numbered four to a row."""
    scalar = value.type.scalar
    if not isinstance(value.type, Vector):
        cells = [part(emitter, part(emitter, value, lane >> 2), lane & 3) for lane in lanes]
        return emitter.emit(ops.CONSTRUCT, vector(scalar, len(lanes)), cells)
    if len(lanes) == 1:
        return part(emitter, value, lanes[0])
    return emitter.emit(ops.SWIZZLE, vector(scalar, len(lanes)), [value], ops.pack_lanes(lanes))


def convert(emitter: Emitter, value: Value, type: Type) -> Value:
    """Spreads a scalar, cuts anything larger down, and converts the components."""
    source = value.type
    if source is type:
        return value
    if not isinstance(type, (Scalar, Vector)):
        parts = [convert(emitter, _part_or_scalar(emitter, value, at), type.part(at)) for at in range(type.count)]
        return emitter.emit(ops.CONSTRUCT, type, parts)
    if not isinstance(source, (Scalar, Vector)):
        return convert(emitter, part(emitter, value, 0), type)
    if source.count and source.count != type.count:
        value = swizzle(emitter, value, [min(lane, source.count - 1) for lane in range(max(type.count, 1))])
    if source.scalar is not type.scalar:
        value = emitter.emit(ops.CONVERT, type if source.count else type.scalar, [value])
    return value if value.type is type else emitter.emit(ops.CONSTRUCT, type, [value])


def pieces_of(emitter: Emitter, values: list[Value]) -> list[Value]:
    """The scalars and vectors within some values, in order."""
    pieces: list[Value] = []
    for value in values:
        if isinstance(value.type, (Scalar, Vector)):
            pieces.append(value)
        else:
            pieces += pieces_of(emitter, [part(emitter, value, index) for index in range(value.type.count)])
    return pieces


def _assemble(emitter: Emitter, type: Type, pieces: list[Value]) -> Value:
    """Takes what it needs from the end of `pieces`."""
    if not isinstance(type, (Scalar, Vector)):
        return emitter.emit(
            ops.CONSTRUCT, type, [_assemble(emitter, type.part(at), pieces) for at in range(type.count)]
        )
    taken: list[Value] = []
    missing = max(type.count, 1)
    while missing:
        piece = pieces.pop()
        count = max(piece.type.count, 1)
        if count > missing:
            pieces.append(swizzle(emitter, piece, list(range(missing, count))))
            piece, count = swizzle(emitter, piece, list(range(missing))), missing
        taken.append(convert(emitter, piece, vector(type.scalar, count)))
        missing -= count
    return taken[0] if len(taken) == 1 else emitter.emit(ops.CONSTRUCT, type, taken)
