"""Evaluates pure operations on constants, under one of two policies.

STRICT is for WGSL's constant expressions, where a result that is not finite, or an abstract one that overflows, is an
error. RUNTIME gives what a device would, and raises only where devices differ, so that the operation is left to them.
"""

import math
import struct
from collections.abc import Callable
from typing import Final, cast

from mypy_extensions import mypyc_attr

from gloam.core import ops
from gloam.core.constants import FALSE, TRUE, Constant, composite, integer, is_finite, real, round_real, wrap, zero
from gloam.core.expansions import EXPANSIONS, expand
from gloam.core.ops import Op
from gloam.core.terms import Emitter
from gloam.core.types import ABSTRACT_INT, Matrix, Scalar, Type, Value, scalar_of

INTEGER_CODES: Final = {8: "b", 16: "h", 32: "i", 64: "q"}
FLOAT_CODES: Final = {16: "e", 32: "f", 64: "d"}
MAX_COPIED_PARTS: Final = 64  # An INSERT into a larger constant is left to run time.


@mypyc_attr(native_class=False)
class FoldError(Exception):
    """The operation has no constant result. The message says why."""


class Folder(Emitter):
    def __init__(self, strict: bool) -> None:
        self.strict = strict

    def emit(self, op: Op, type: Type, operands: list[Value], immediate: int = 0) -> Value:
        return self.fold(op, type, cast("list[Constant]", operands), immediate)

    def fold(self, op: Op, type: Type, operands: list[Constant], immediate: int = 0) -> Constant:
        if op is ops.CONSTRUCT:
            return _construct(type, operands)
        if op is ops.CONVERT:
            return self.convert(operands[0], type)
        if op.integer is not None or op.real is not None or op.bits is not None:
            return self._component_wise(op, type, operands)
        if op is ops.BITCAST:
            return self._bitcast(operands[0], type)
        if op in EXPANSIONS:
            result = expand(self, op, type, list(operands))
            assert isinstance(result, Constant)
            return result
        return STRUCTURAL[op](type, operands, immediate)

    def _component_wise(self, op: Op, type: Type, operands: list[Constant]) -> Constant:
        if not isinstance(type, Scalar):
            rows = [
                [each if isinstance(each.type, Scalar) else each.part(index) for each in operands]
                for index in range(type.count)
            ]
            return composite(type, [self._component_wise(op, type.element, row) for row in rows])
        if operands[0].type.is_float:
            assert op.real is not None
            try:
                result = float(_call(op.real, operands))
            except OverflowError:
                raise FoldError(f"{_spell(op, operands)} does not fit in {type.name}") from None
            except ValueError:
                raise FoldError(f"{_spell(op, operands)} has no value") from None
            if type.is_bool:
                return TRUE if result else FALSE
            rounded = round_real(type, result)
            if self.strict and not is_finite(rounded):
                fault = "has no value" if math.isnan(result) else f"does not fit in {type.name}"
                raise FoldError(f"{_spell(op, operands)} {fault}")
            return real(type, rounded)
        if op.integer is not None:
            exact = int(_call(op.integer, operands))
        else:
            assert op.bits is not None
            numbers = [operand.integer for operand in operands]
            # An abstract shift is not taken modulo its width; past 64, every amount has the same result.
            exact = op.bits(128, numbers[0], min(numbers[1], 64)) if type.is_abstract else op.bits(type.bits, *numbers)
        if type.is_bool:
            return TRUE if exact & 1 else FALSE
        wrapped = wrap(type, exact)
        if self.strict and wrapped != exact and type.is_abstract and op is not ops.NEGATE and op is not ops.ABS:
            raise FoldError(f"{_spell(op, operands)} does not fit in {type.name}")
        return integer(type, wrapped)

    def convert(self, value: Constant, type: Type) -> Constant:
        source = value.type
        if source is type:
            return value
        if not isinstance(type, Scalar):
            whole = composite(type, [self.convert(part, type.part(index)) for index, part in enumerate(value.parts)])
            whole.name = value.name
            return whole
        if type.is_float:
            number = value.real if source.is_float else float(value.integer)
            if self.strict and abs(number) > type.largest:
                raise FoldError(f"{value!r} does not fit in {type.name}")
            return real(type, round_real(type, number))
        if type.is_bool:
            return TRUE if value.real != 0.0 or value.integer != 0 else FALSE
        if source.is_float:
            if math.isnan(value.real):
                raise FoldError("NaN has no value as an integer")
            low, high = integer_range_as_floats(type, scalar_of(source))
            return integer(type, int(min(max(value.real, low), high)))
        if self.strict and source is ABSTRACT_INT and not type.lowest <= value.integer <= type.highest:
            raise FoldError(f"{value!r} does not fit in {type.name}")
        return integer(type, wrap(type, value.integer))

    def _bitcast(self, value: Constant, type: Type) -> Constant:
        data = struct.pack(_format(value.type), *[part.number for part in value.components()])
        scalar = type.scalar
        numbers = struct.unpack(_format(type), data)
        parts = [real(scalar, number) if scalar.is_float else integer(scalar, number) for number in numbers]
        # A float holds no NaN's payload, so one that is made from bits is left for the device to make.
        if any(math.isnan(part.real) or (self.strict and math.isinf(part.real)) for part in parts):
            raise FoldError(f"the bits of {value!r} are not a finite {scalar.name}")
        return parts[0] if isinstance(type, Scalar) else composite(type, parts)


def _call(kernel: Callable[..., int | float], operands: list[Constant]) -> int | float:
    return kernel(operands[0].number) if len(operands) == 1 else kernel(operands[0].number, operands[1].number)


def integer_range_as_floats(target: Scalar, source: Scalar) -> tuple[float, float]:
    """The least and the greatest value that an integer type and a float type both hold."""
    spare = max(target.highest.bit_length() - source.significand_bits, 0)
    return max(float(target.lowest), -source.largest), min(float(target.highest >> spare << spare), source.largest)


def _spell(op: Op, operands: list[Constant]) -> str:
    symbol = SYMBOLS.get(op)
    texts = [repr(operand) for operand in operands]
    return f"{op.name}({', '.join(texts)})" if symbol is None else f" {symbol} ".join(texts)


def _format(type: Type) -> str:
    scalar = scalar_of(type)
    code = FLOAT_CODES[scalar.bits] if scalar.is_float else INTEGER_CODES[scalar.bits]
    return f"<{max(type.count, 1)}{code.upper() if scalar.is_integer and not scalar.is_signed else code}"


def _construct(type: Type, operands: list[Constant]) -> Constant:
    if not operands:
        return zero(type)
    if len(operands) == type.count:
        return composite(type, operands)
    if isinstance(type, Matrix):
        rows = type.element.count
        return composite(
            type, [composite(type.element, operands[at : at + rows]) for at in range(0, len(operands), rows)]
        )
    parts = [part for operand in operands for part in operand.components()]
    return composite(type, parts * type.count if len(parts) == 1 else parts)


def _insert(type: Type, operands: list[Constant], index: int) -> Constant:
    if type.count > MAX_COPIED_PARTS:
        raise FoldError("the constant is too large to copy")
    parts = list(operands[0].components())
    parts[index] = operands[1]
    return composite(type, parts)


def _swizzle(type: Type, operands: list[Constant], lanes: int) -> Constant:
    parts = [part for operand in operands for part in operand.components()]
    return composite(type, [parts[ops.lane(lanes, position)] for position in range(type.count)])


def _select(type: Type, operands: list[Constant], immediate: int) -> Constant:
    condition = operands[2]
    if isinstance(condition.type, Scalar):
        return operands[condition.integer]
    return composite(type, [operands[each.integer].part(index) for index, each in enumerate(condition.components())])


def _frexp(type: Type, operands: list[Constant], immediate: int) -> Constant:
    pairs = [math.frexp(part.real) for part in operands[0].components()]
    fractions = [real(type.part(0).scalar, fraction) for fraction, _ in pairs]
    exponents = [integer(type.part(1).scalar, exponent) for _, exponent in pairs]
    if len(pairs) == 1:
        return composite(type, fractions + exponents)
    return composite(type, [composite(type.part(0), fractions), composite(type.part(1), exponents)])


SYMBOLS: Final = {
    ops.ADD: "+",
    ops.SUBTRACT: "-",
    ops.MULTIPLY: "*",
    ops.DIVIDE: "/",
    ops.REMAINDER: "%",
    ops.SHIFT_LEFT: "<<",
}
STRUCTURAL: Final[dict[Op, Callable[[Type, list[Constant], int], Constant]]] = {
    ops.EXTRACT: lambda type, operands, index: operands[0].part(index),
    ops.INSERT: _insert,
    ops.SWIZZLE: _swizzle,
    ops.SELECT: _select,
    ops.FREXP: _frexp,
}
STRICT: Final = Folder(True)
RUNTIME: Final = Folder(False)
