"""Numeric literals in full. The lexer reads the commonest forms by itself, and comes here for the rest."""

import re
from typing import Final

from gloam.core.constants import Constant, integer, real, round_real
from gloam.core.types import ABSTRACT_FLOAT, ABSTRACT_INT, F16, F32, I32, U32, Scalar

SUFFIXES: Final = {"i": I32, "u": U32, "f": F32, "h": F16}
MAX_DIGITS: Final = 400  # Of an integer or an exponent: with more, it is out of range whatever they are.
_FORMS: Final = rb"""(?x)
    (?P<hex>0[xX](?:[0-9a-fA-F]*\.[0-9a-fA-F]+|[0-9a-fA-F]+\.[0-9a-fA-F]*|[0-9a-fA-F]+(?=[pP][+-]?[0-9])))
        (?:(?P<power>[pP][+-]?[0-9]+)(?P<hex_suffix>[fh]?))?
  | (?P<decimal>(?:[0-9]*\.[0-9]+|[0-9]+\.[0-9]*)(?:[eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+|(?:0|[1-9][0-9]*)(?=[fh]))
        (?P<decimal_suffix>[fh]?)
  | (?P<whole>0[xX][0-9a-fA-F]+|0|[1-9][0-9]*)(?P<whole_suffix>[iu]?)
"""


class Number:
    """A literal that ends at `end`, and what is wrong with it, if anything."""

    def __init__(self, end: int, value: Constant, fault: str = "") -> None:
        self.end = end
        self.value = value
        self.fault = fault


def read_number(data: bytes, start: int) -> Number:
    match = re.compile(_FORMS).match(data, start)
    assert match is not None
    parts = {name: (text or b"").decode() for name, text in match.groupdict().items()}
    suffix = parts["hex_suffix"] or parts["decimal_suffix"] or parts["whole_suffix"]
    type = SUFFIXES.get(suffix, ABSTRACT_INT if parts["whole"] else ABSTRACT_FLOAT)
    too_large = Number(match.end(), integer(type, 0), f"does not fit in {type.name}")
    if parts["whole"]:
        digits = parts["whole"]
        whole = int(digits, 0) if len(digits) < MAX_DIGITS or digits[1] in "xX" else type.highest + 1
        return Number(match.end(), integer(type, whole)) if whole <= type.highest else too_large
    try:
        exact = float.fromhex(parts["hex"] + parts["power"]) if parts["hex"] else float(parts["decimal"])
    except OverflowError:
        return too_large
    if exact > type.largest:
        return too_large
    value = round_real(type, exact)
    inexact = parts["hex"] and not _is_exact(type, value, parts["hex"][2:], parts["power"][1:])
    return Number(match.end(), real(type, value), f"is not exactly an {type.name}" if inexact else "")


def _is_exact(type: Scalar, value: float, significand: str, power: str) -> bool:
    whole, _, fraction = significand.partition(".")
    digits = int(whole + fraction, 16)
    if type.is_abstract or value == 0.0 or len(power) > MAX_DIGITS:
        return type.is_abstract or digits == 0
    numerator, denominator = value.as_integer_ratio()
    shift = int(power) - 4 * len(fraction)
    return numerator << max(-shift, 0) == digits * denominator << max(shift, 0)
