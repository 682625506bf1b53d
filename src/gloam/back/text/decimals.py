"""Floats as decimal text."""

from typing import Final

from gloam.core.constants import round_real
from gloam.core.types import F32

POWERS_OF_TEN: Final = [float(10**exponent) for exponent in range(16)]
LEADING_ZEROS: Final = ["0." + "0" * count for count in range(16)]


def shortest_f32(value: float) -> str:
    """The fewest digits that round to this finite f32. The largest is in full, or it would round out of range."""
    magnitude = abs(value)
    if magnitude < 1e9 and magnitude == float(int(magnitude)):
        return f"{int(value)}.0" if value else repr(value)
    if 1e-4 <= magnitude < 1e5:
        return _positional(magnitude) if value > 0.0 else "-" + _positional(magnitude)
    for digits in range(6, 10 if magnitude < F32.largest else 0):
        rounded = float(f"{value:.{digits}g}")
        if round_real(F32, rounded) == value:
            return repr(rounded)
    return repr(value)


def _positional(value: float) -> str:
    """By arithmetic: formatting and parsing each try would take most of the time for a shader full of weights."""
    places = 1
    while value * POWERS_OF_TEN[places] < 1e5:
        places += 1
    scaled = int(value * POWERS_OF_TEN[places] + 0.5)
    while round_real(F32, float(scaled) / POWERS_OF_TEN[places]) != value:  # Nine digits are always enough.
        places += 1
        scaled = int(value * POWERS_OF_TEN[places] + 0.5)
    while scaled % 10 == 0:
        scaled //= 10
        places -= 1
    digits = str(scaled)
    whole = len(digits) - places
    return f"{digits[:whole]}.{digits[whole:]}" if whole > 0 else LEADING_ZEROS[-whole] + digits
