"""Finds sums such as `(s + y) - s`, which are written only for how they round, and which a driver would simplify."""

from typing import Final

from gloam.core import ops
from gloam.core.constants import Constant
from gloam.core.types import Value
from gloam.ir.module import Instruction

DEPTH: Final = 3  # Enough for Kahan's sum, and for Knuth's and Dekker's exact sums and products.


def cancels(result: Value) -> bool:
    """Whether a sum of floats has one term with both signs."""
    added: list[Value] = []
    taken: list[Value] = []
    _collect(result, DEPTH, added, taken)
    return any(_is_same(a, b) for a in added for b in taken)


def _collect(value: Value, depth: int, added: list[Value], taken: list[Value]) -> None:
    added.append(value)
    if depth and isinstance(value, Instruction) and (value.op is ops.ADD or value.op is ops.SUBTRACT):
        _collect(value.operands[0], depth - 1, added, taken)
        if value.op is ops.SUBTRACT:
            added, taken = taken, added
        _collect(value.operands[1], depth - 1, added, taken)


def _is_same(a: Value, b: Value) -> bool:
    if isinstance(a, Constant) and isinstance(b, Constant):
        numbers = [each.number for each in a.components()]
        return any(numbers) and numbers == [each.number for each in b.components()]
    if isinstance(a, Instruction) and isinstance(b, Instruction) and a.op is ops.LOAD and b.op is ops.LOAD:
        return a.operands[0] is b.operands[0]
    return a is b
