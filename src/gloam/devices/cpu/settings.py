"""How to debug a shader."""

from collections.abc import Sequence
from dataclasses import dataclass

from gloam.source.limits import MAX_DEBUGGED_LOOP_PASSES

Location = int | str  # A line, `FILE:LINE`, or the name of a function.


@dataclass(frozen=True)
class Debug:
    """`checks` looks for accesses out of bounds, data races, division by zero and NaN, in every invocation.

    `print_at` and `break_at` follow one: `invocation` is its global id, its pixel, or its index in a call.
    A loop is taken to be endless after `loop_limit` passes, which include those of the loops within it.
    """

    checks: bool = True
    print_at: Sequence[Location] = ()
    break_at: Sequence[Location] = ()
    invocation: Sequence[int] = (0,)
    loop_limit: int = MAX_DEBUGGED_LOOP_PASSES
