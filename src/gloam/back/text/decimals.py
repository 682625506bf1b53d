"""Floats as decimal text."""

import math

from librt.strings import StringWriter
from mypy_extensions import i32, i64

from gloam.core.constants import round_real
from gloam.core.types import F32


def shortest_f32(value: float, suffix: str = "") -> str:
    """The fewest digits that round to this finite f32. The largest is in full, or it would round out of range."""
    magnitude = abs(value)
    if 1e-4 <= magnitude < 1e5 or (magnitude < 1e9 and magnitude == float(int(magnitude))):
        return _positional(value, suffix)
    if 1e9 <= magnitude < 2.0**32:  # glslang folds HLSL in doubles, and so would miss the bounds of the integers.
        return repr(value) + suffix
    for digits in range(6, 10 if magnitude < F32.largest else 0):
        rounded = float(f"{value:.{digits}g}")
        if round_real(F32, rounded) == value:
            return repr(rounded) + suffix
    return repr(value) + suffix


def _positional(value: float, suffix: str) -> str:
    """By arithmetic: formatting and parsing each try would take most of the time for a shader full of weights."""
    magnitude, scale = abs(value), 10.0
    places: i64 = 1
    while 0.0 < magnitude * scale < 1e5:
        scale *= 10.0
        places += 1
    scaled: i64 = int(magnitude * scale + 0.5)
    while round_real(F32, float(int(scaled)) / scale) != magnitude:  # Nine digits are always enough.
        scale *= 10.0
        places += 1
        scaled = int(magnitude * scale + 0.5)
    while places > 1 and scaled % 10 == 0:
        scaled //= 10
        places -= 1
    text = StringWriter()
    if math.copysign(1.0, value) < 0.0:
        text.append(ord("-"))
    _write_digits(text, scaled, places)
    text.write(suffix)
    return text.getvalue()


def _write_digits(text: StringWriter, number: i64, places: i64) -> None:
    """With the last `places` of them after a point."""
    if number >= 10 or places > 0:
        _write_digits(text, number // 10, places - 1)
    if places == 1:
        text.append(ord("."))
    text.append(i32(number % 10 + ord("0")))
