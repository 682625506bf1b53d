"""What built-ins require of the values of their arguments, whether or not the whole call is constant."""

from collections.abc import Callable
from typing import Final

from gloam.core import ops
from gloam.core.constants import Constant
from gloam.core.textures import WITH_COMPONENT, WITH_OFFSET
from gloam.core.types import POISON, scalar_of
from gloam.front.builtins import LANE_OPS, Resolution
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.tree import CONST, Expression

Rule = Callable[[Checker, Resolution, list[Expression]], None]


def _known(argument: Expression) -> list[Constant]:
    return [] if argument.value is None else argument.value.components()


def _pairs(left: Expression, right: Expression) -> list[tuple[Constant, Constant]]:
    firsts, seconds = _known(left), _known(right)
    count = max(len(firsts), len(seconds)) if firsts and seconds else 0
    return [(firsts[index % len(firsts)], seconds[index % len(seconds)]) for index in range(count)]


def _within(
    checker: Checker, argument: Expression, what: str, low: int, high: int, must_be_const: bool = False
) -> None:
    if must_be_const and argument.stage != CONST:
        checker.reject(argument, "not-constant", f"{what} must be a const-expression")
        return
    for part in _known(argument):
        if not low <= part.integer <= high:
            checker.bad_value(
                argument, "out-of-range", f"{what} must be from {low} to {high}, but this is {part.integer}"
            )
            return


def _division(checker: Checker, call: Resolution, arguments: list[Expression]) -> None:
    if not call.result.is_integer:
        return
    if any(part.integer == 0 for part in _known(arguments[1])):
        checker.bad_value(arguments[1], "constant-evaluation", "this divides an integer by zero")
    elif any(a.integer == scalar_of(a.type).lowest and b.integer == -1 for a, b in _pairs(arguments[0], arguments[1])):
        checker.bad_value(
            arguments[1], "constant-evaluation", f"the lowest {call.result.scalar.name} divided by -1 overflows"
        )


def _shift(checker: Checker, call: Resolution, arguments: list[Expression]) -> None:
    if not call.result.is_abstract:
        _within(checker, arguments[1], "the shift amount", 0, 31)
    if call.op is ops.SHIFT_LEFT and arguments[1].type is not POISON:
        type = scalar_of(call.result)
        for value, amount in _pairs(arguments[0], arguments[1]):
            if not type.lowest <= value.integer << min(amount.integer, 64) <= type.highest:
                checker.bad_value(
                    arguments[1], "constant-evaluation", f"{value!r} << {amount!r} does not fit in {type.name}"
                )
                return


def _clamp(checker: Checker, call: Resolution, arguments: list[Expression]) -> None:
    for low, high in _pairs(arguments[1], arguments[2]):
        if low.real > high.real or low.integer > high.integer:
            checker.bad_value(arguments[1], "out-of-range", f"the low bound {low!r} is above the high bound {high!r}")
            return


def _smoothstep(checker: Checker, call: Resolution, arguments: list[Expression]) -> None:
    if any(low.real == high.real for low, high in _pairs(arguments[0], arguments[1])):
        checker.bad_value(arguments[1], "out-of-range", "the two edges of `smoothstep` are equal")


def _bit_field(checker: Checker, call: Resolution, arguments: list[Expression]) -> None:
    for offset, count in _pairs(arguments[-2], arguments[-1]):
        if offset.integer + count.integer > 32:
            checker.bad_value(arguments[-1], "out-of-range", f"{count!r} bits from bit {offset!r} do not fit in 32")


def _ldexp(checker: Checker, call: Resolution, arguments: list[Expression]) -> None:
    most = scalar_of(call.result).max_exponent + 1
    if any(part.integer > most for part in _known(arguments[1])):
        checker.bad_value(
            arguments[1], "out-of-range", f"for {call.result.scalar.name}, the exponent may be at most {most}"
        )


def _texture(checker: Checker, call: Resolution, arguments: list[Expression]) -> None:
    if call.immediate & WITH_COMPONENT:
        _within(checker, arguments[0], "the component", 0, 3, True)
    if call.immediate & WITH_OFFSET:
        _within(checker, arguments[-1], "the offset", -8, 7, True)


def _lane(checker: Checker, call: Resolution, arguments: list[Expression]) -> None:
    is_broadcast = call.op is ops.SUBGROUP_BROADCAST or call.op is ops.QUAD_BROADCAST
    what = f"the second argument of `{call.builtin.name}`"
    _within(checker, arguments[1], what, 0, 3 if call.op is ops.QUAD_BROADCAST else 127, is_broadcast)


_BY_OP: Final[dict[ops.Op, Rule]] = {
    ops.DIVIDE: _division,
    ops.REMAINDER: _division,
    ops.SHIFT_LEFT: _shift,
    ops.SHIFT_RIGHT: _shift,
    ops.CLAMP: _clamp,
    ops.SMOOTHSTEP: _smoothstep,
    ops.EXTRACT_BITS: _bit_field,
    ops.INSERT_BITS: _bit_field,
    ops.LDEXP: _ldexp,
    ops.TEXTURE_SAMPLE: _texture,
    ops.TEXTURE_GATHER: _texture,
    **dict.fromkeys(LANE_OPS, _lane),
}
RULES: Final = [_BY_OP.get(op) for op in ops.ALL]
