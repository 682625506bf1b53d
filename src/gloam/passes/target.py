"""What the legaliser must know about a target."""

from collections.abc import Callable

from gloam.core.layout import Rules, round_up
from gloam.core.ops import Op
from gloam.core.types import Array, Matrix, Struct, Type, Value, required_alignment


class Target:
    """`lacks(op, operands)` says which operations to expand.

    A uniform buffer whose layout breaks `uniform_rules` is read as plain words. A target that `demotes` has a discard
    that keeps the invocation running as a helper. With `checks_bounds` off, indices are trusted.
    """

    def __init__(
        self, lacks: Callable[[Op, list[Value]], bool], uniform_rules: Rules, demotes: bool, checks_bounds: bool
    ) -> None:
        self.lacks = lacks
        self.uniform_rules = uniform_rules
        self.demotes = demotes
        self.checks_bounds = checks_bounds


def obeys(type: Type, rules: Rules, matrix_stride: int, passed: set[Type]) -> bool:
    """Whether a type's offsets and strides are allowed by `rules`. `passed` has the structs known to be."""
    if isinstance(type, Matrix):
        return (matrix_stride or type.stride) % required_alignment(type, rules) == 0
    if isinstance(type, Array):
        return type.stride % required_alignment(type, rules) == 0 and obeys(type.element, rules, matrix_stride, passed)
    if not isinstance(type, Struct) or type in passed:
        return True
    free = 0
    for member in type.members:
        alignment = required_alignment(member.type, rules)
        if (
            member.offset < free
            or member.offset % alignment
            or not obeys(member.type, rules, member.matrix_stride, passed)
        ):
            return False
        free = member.offset + member.type.size
        if isinstance(member.type, (Array, Struct)):
            free = round_up(free, alignment)
    passed.add(type)
    return True
