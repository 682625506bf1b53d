"""Tells which signed integers cannot be negative, which spares the work of Python's indexing and division."""

from typing import Final

from gloam.core import ops
from gloam.core.constants import Constant
from gloam.core.types import Value
from gloam.front.python.body import Body
from gloam.ir.module import Instruction

UNKNOWN: Final = 0
NATURAL_UNLESS_OVERFLOWED: Final = 1
NATURAL: Final = 2
MAX_STEPS: Final = 24

_KEEPING: Final = frozenset([ops.EXTRACT, ops.SWIZZLE, ops.CONSTRUCT, ops.MIN, ops.OR, ops.XOR, ops.DIVIDE])


def natural(body: Body, value: Value) -> Value:
    """Notes that a value is never negative."""
    body.signs[value] = NATURAL
    return value


def sign_of(body: Body, value: Value, steps: int = MAX_STEPS) -> int:
    if not value.type.is_signed:
        return NATURAL if value.type.is_integer or value.type.is_bool else UNKNOWN
    if isinstance(value, Constant):
        return NATURAL if all(part.integer >= 0 for part in value.components()) else UNKNOWN
    sign = body.signs.get(value)
    if sign is None:
        sign = _derived(body, value, steps - 1) if isinstance(value, Instruction) and steps else UNKNOWN
        body.signs[value] = sign
    return sign


def _derived(body: Body, value: Instruction, steps: int) -> int:
    op, operands = value.op, value.operands
    if op is ops.ADD or op is ops.MULTIPLY:
        return min(NATURAL_UNLESS_OVERFLOWED, sign_of(body, operands[0], steps), sign_of(body, operands[1], steps))
    if op in _KEEPING:
        return min([sign_of(body, operand, steps) for operand in operands])
    if op is ops.SELECT:
        return min(sign_of(body, operands[0], steps), sign_of(body, operands[1], steps))
    if op is ops.MAX or op is ops.AND:
        return max(sign_of(body, operands[0], steps), sign_of(body, operands[1], steps))
    if op is ops.SHIFT_RIGHT:
        return sign_of(body, operands[0], steps)
    if op is ops.CONVERT:
        source = operands[0].type
        is_exact = source.is_bool or source.scalar.size < value.type.scalar.size
        return min(sign_of(body, operands[0], steps), NATURAL if is_exact else NATURAL_UNLESS_OVERFLOWED)
    return UNKNOWN
