"""Operands that WGSL refuses when they are constants, though the result is defined when they are not."""

from collections.abc import Callable
from typing import Final

from gloam.core import ops
from gloam.core.constants import Constant
from gloam.core.ops import Op
from gloam.core.types import Array
from gloam.ir.module import Instruction


class Rule:
    """`refuses` takes a component of the operand at `position`, and the same of the constant at `other`."""

    def __init__(self, position: int, other: int, refuses: Callable[[int | float, int | float], bool]) -> None:
        self.position = position
        self.other = other
        self.refuses = refuses


_DIVISOR: Final = Rule(1, 1, lambda divisor, _: divisor == 0)
_SHIFT: Final = Rule(1, 1, lambda amount, _: amount > 31)
RULES: Final[dict[Op, Rule]] = {
    ops.DIVIDE: _DIVISOR,
    ops.REMAINDER: _DIVISOR,
    ops.SHIFT_LEFT: _SHIFT,
    ops.SHIFT_RIGHT: _SHIFT,
    ops.LDEXP: Rule(1, 1, lambda exponent, _: exponent > 16),
    ops.CLAMP: Rule(1, 2, lambda low, high: low > high),
    ops.SMOOTHSTEP: Rule(0, 1, lambda low, high: low == high),
    ops.EXTRACT_BITS: Rule(1, 2, lambda offset, count: offset + count > 32),
    ops.INSERT_BITS: Rule(2, 3, lambda offset, count: offset + count > 32),
}
IS_CHECKED: Final = [op in RULES for op in ops.ALL]


def refused_operand(instruction: Instruction) -> int:
    """The position of a constant that must be hidden from the compiler, or -1."""
    op, operands = instruction.op, instruction.operands
    if op.effect == ops.PURE and op is not ops.CONSTRUCT and all(isinstance(each, Constant) for each in operands):
        return 0  # It could not be folded.
    if op is ops.ACCESS and isinstance(operands[1], Constant) and operands[1].integer:
        array = operands[0].type.element  # Its length may turn out to be less than the index.
        return 1 if isinstance(array, Array) and array.length is not None else -1
    rule = RULES[op] if IS_CHECKED[op.index] else None
    if rule is None or (rule is _DIVISOR and instruction.type.is_float):
        return -1
    checked, other = operands[rule.position], operands[rule.other]
    if isinstance(checked, Constant) and isinstance(other, Constant):
        for mine, theirs in zip(checked.components(), other.components()):
            if rule.refuses(mine.number, theirs.number):
                return rule.position
    return -1


def may_refuse_overrides(instruction: Instruction) -> bool:
    """Whether WGSL would compute or check it as the pipeline is made, even in a branch that never runs."""
    op = instruction.op
    if IS_CHECKED[op.index] or op is ops.ACCESS or op is ops.INDEX:
        return True
    return op.effect == ops.PURE and all(each.id < 0 for each in instruction.operands)
