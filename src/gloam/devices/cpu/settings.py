"""How to debug a shader."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

from gloam.source.limits import MAX_DEBUGGED_LOOP_PASSES

Location = int | str  # A line, `FILE:LINE`, or the name of a function.


@dataclass(frozen=True)
class Debug:
    """`checks` looks for accesses out of bounds, data races, division by zero and NaN, in every invocation.

    `print_at` and `break_at` follow one: `invocation` is its global id, its pixel, or its index in a call.
    With `follows_first`, they follow instead the first invocation that reaches a place in `break_at`.
    A loop is taken to be endless after `loop_limit` passes, which include those of the loops within it.
    """

    checks: bool = True
    print_at: Sequence[Location] = ()
    break_at: Sequence[Location] = ()
    invocation: Sequence[int] = (0,)
    loop_limit: int = MAX_DEBUGGED_LOOP_PASSES
    follows_first: bool = False

    def __post_init__(self) -> None:
        for name in ("print_at", "break_at", "invocation"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, (Integral, str)) else tuple(given))
        if not 1 <= len(self.invocation) <= 3 or not all(isinstance(each, Integral) for each in self.invocation):
            raise ValueError(f"`invocation` takes one to three whole numbers, not {self.invocation!r}")


def settings_of(debug: bool | Debug) -> Debug | None:
    return debug if isinstance(debug, Debug) else Debug() if debug else None
