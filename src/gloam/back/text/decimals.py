"""Floats as decimal text."""

import math

from librt.strings import StringWriter
from mypy_extensions import i64

from gloam.core.constants import round_real
from gloam.core.types import F32


def shortest_f32(value: float, suffix: str = "") -> str:
    """The fewest digits that round to this finite f32. The largest is in full, or it would round out of range."""
    magnitude = abs(value)
    if 1e-4 <= magnitude < 1e5 or (magnitude < 1e9 and magnitude == float(int(magnitude))):
        return _positional(value, suffix)
    for digits in range(6, 10 if magnitude < F32.largest else 0):
        rounded = float(f"{value:.{digits}g}")
        if round_real(F32, rounded) == value:
            return repr(rounded) + suffix
    return repr(value) + suffix


def _positional(value: float, suffix: str) -> str:
    """By arithmetic: formatting and parsing each try would take most of the time for a shader full of weights."""
    magnitude, scale = abs(value), 10.0
    while 0.0 < magnitude * scale < 1e5:
        scale *= 10.0
    scaled: i64 = int(magnitude * scale + 0.5)
    while round_real(F32, float(int(scaled)) / scale) != magnitude:  # Nine digits are always enough.
        scale *= 10.0
        scaled = int(magnitude * scale + 0.5)
    one: i64 = int(scale)
    unit = one
    while unit * 10 <= scaled:
        unit *= 10
    text = StringWriter()
    if math.copysign(1.0, value) < 0.0:
        text.append(ord("-"))
    while scaled or unit * 10 >= one:
        digit = scaled // unit
        text.append(ord("0") + digit)
        if unit == one:
            text.append(ord("."))
        scaled -= digit * unit
        unit //= 10
    text.write(suffix)
    return text.getvalue()
