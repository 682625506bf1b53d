"""Values that are known before a shader runs. Constants are not interned: compare values with `same_value`."""

from __future__ import annotations

import math
from typing import Final

from mypy_extensions import mypyc_attr

from gloam.core.types import BOOL, F16, F32, I32, U32, Scalar, Type, Value

NO_PARTS: Final[list[Constant]] = []


@mypyc_attr(free_list_len=1)
class Constant(Value):
    """A float is in `real`, and an integer or a bool in `integer`. A composite without `parts` is all zeros."""

    def __init__(self, type: Type, integer: int, real: float, parts: list[Constant]) -> None:
        super().__init__(type, -1, "")
        self.integer = integer
        self.real = real
        self.parts = parts

    def part(self, index: int) -> Constant:
        return self.parts[index] if self.parts else zero(self.type.part(index))

    def components(self) -> list[Constant]:
        """The scalars of a scalar or a vector, or the parts of any other composite."""
        if isinstance(self.type, Scalar):
            return [self]
        return self.parts or [self.part(index) for index in range(self.type.count)]

    @property
    def number(self) -> int | float:
        return self.real if self.type.is_float else self.integer

    def __repr__(self) -> str:
        if isinstance(self.type, Scalar):
            return ("true" if self.integer else "false") if self.type.is_bool else repr(self.number)
        return f"{self.type.name}({', '.join([repr(part) for part in self.parts])})"


class Override(Value):
    """A scalar that the host may set when it builds a pipeline, through `constant_id`.

    One that is computed from others has its value in `Module.derived`. It has no name if it stands for an expression.
    """

    def __init__(self, type: Type, name: str, constant_id: int, default: Constant | None, span: int) -> None:
        super().__init__(type, -1, name)
        self.constant_id = constant_id
        self.is_numbered = constant_id >= 0  # By the source, rather than later by Gloam.
        self.default = default
        self.span = span


def zero(type: Type) -> Constant:
    return Constant(type, 0, 0.0, NO_PARTS)


def integer(type: Type, value: int) -> Constant:
    return Constant(type, value, 0.0, NO_PARTS)


def real(type: Type, value: float) -> Constant:
    """`value` must already be rounded to the type."""
    return Constant(type, 0, value, NO_PARTS)


def composite(type: Type, parts: list[Constant]) -> Constant:
    return Constant(type, 0, 0.0, parts)


def u32(value: int) -> Constant:
    return integer(U32, value)


def i32(value: int) -> Constant:
    return integer(I32, value)


TRUE: Final = integer(BOOL, 1)
FALSE: Final = integer(BOOL, 0)


def filled(type: Type, number: int | float) -> Constant:
    """A scalar, vector or matrix with `number`, rounded or wrapped to fit, in every component."""
    if isinstance(type, Scalar):
        return real(type, round_real(type, float(number))) if type.is_float else integer(type, wrap(type, int(number)))
    return composite(type, [filled(type.element, number)] * type.count)


def wrap(type: Scalar, value: int) -> int:
    if type.lowest <= value <= type.highest:
        return value
    return (value - type.lowest) % (type.highest - type.lowest + 1) + type.lowest


def round_real(type: Type, value: float) -> float:
    """The nearest value of a float type, ties to even; infinite if it is too large."""
    if type is F32:
        return _round(value, 536870913.0, 1.1754943508222875e-38, 3.4028235677973366e38)
    return _round(value, 4398046511105.0, 6.103515625e-05, 65520.0) if type is F16 else value


def _round(value: float, splitter: float, least_normal: float, overflow: float) -> float:
    # Arithmetic alone, because a trip through `struct` would cost more than all else that is done for a literal.
    magnitude = abs(value)
    if magnitude >= overflow:
        return math.copysign(math.inf, value)
    if magnitude < least_normal:
        bias = least_normal * (splitter - 1.0)  # Its last bit is worth the least subnormal.
        return math.copysign(magnitude + bias - bias, value)
    scaled = value * splitter  # Veltkamp's splitting: `splitter` is 2**dropped_bits + 1.
    return scaled - (scaled - value)


def is_finite(value: float) -> bool:
    return value - value == 0.0


def same_value(left: Value, right: Value) -> bool:
    if left is right:
        return True
    if not isinstance(left, Constant) or not isinstance(right, Constant) or left.type is not right.type:
        return False
    if left.integer != right.integer or left.real != right.real or len(left.parts) != len(right.parts):
        return False
    if left.type.depth > 2:  # Deeper constants can share parts, and so be far larger than the text that made them.
        return not left.parts
    for index in range(len(left.parts)):
        if not same_value(left.parts[index], right.parts[index]):
            return False
    return left.real != 0.0 or math.copysign(1.0, left.real) == math.copysign(1.0, right.real)


def is_filled_with(value: Value, number: int) -> bool:
    """Whether `value` is a constant scalar or vector with `number` in every component."""
    if not isinstance(value, Constant) or value.type.depth > 1:
        return False
    if not value.parts:
        return value.real == number if value.type.is_float else value.integer == number
    return all(is_filled_with(part, number) for part in value.parts)
