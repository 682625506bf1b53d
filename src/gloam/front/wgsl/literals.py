"""Numeric literals in full. The lexer reads the commonest forms by itself, and comes here for the rest."""

from typing import Final

from gloam.core.constants import Constant, integer, real, round_real
from gloam.core.types import ABSTRACT_FLOAT, ABSTRACT_INT, F16, F32, I32, U32, Scalar

SUFFIXES: Final = {ord("i"): I32, ord("u"): U32, ord("f"): F32, ord("h"): F16}
MAX_DIGITS: Final = 400  # Of an integer or an exponent: with more, it is out of range whatever they are.
LOWER_CASE: Final = 32  # The bit that makes a letter small.
DIGITS: Final = bytes(
    [1 if chr(byte) in "0123456789" else 2 if chr(byte) in "abcdefABCDEF" else 0 for byte in range(256)]
)


class Number:
    """A literal that ends at `end`, and what is wrong with it, if anything."""

    def __init__(self, end: int, value: Constant, fault: str = "") -> None:
        self.end = end
        self.value = value
        self.fault = fault


def read_number(data: bytes, start: int) -> Number:
    """`data` must end in two bytes that no literal has."""
    is_hex = data[start] == ord("0") and data[start + 1] | LOWER_CASE == ord("x")
    is_hex = is_hex and DIGITS[data[start + 2 + (data[start + 2] == ord("."))]] > 0
    first = start + 2 if is_hex else start
    whole_end = _digits_end(data, first, is_hex)
    fraction_end = end = _digits_end(data, whole_end + 1, is_hex) if data[whole_end] == ord(".") else whole_end
    if data[end] | LOWER_CASE == (ord("p") if is_hex else ord("e")):
        power = end + 2 if data[end + 1] == ord("+") or data[end + 1] == ord("-") else end + 1
        end = _digits_end(data, power, False) if DIGITS[data[power]] == 1 else end
    if end == whole_end and not is_hex and data[start] == ord("0"):
        end = whole_end = start + 1  # Only a float may have leading zeros.
    text = data[start:end].decode("ascii")
    suffix = SUFFIXES.get(data[end])
    if suffix is not None and not (end == whole_end if suffix.is_integer else not is_hex or end > fraction_end):
        suffix = None
    type = suffix or (ABSTRACT_INT if end == whole_end else ABSTRACT_FLOAT)
    after = end if suffix is None else end + 1
    if type.is_integer:
        whole = int(text, 0) if is_hex or len(text) < MAX_DIGITS else type.highest + 1
        return Number(after, integer(type, whole)) if whole <= type.highest else _too_large(after, type)
    try:
        exact = float.fromhex(text) if is_hex else float(text)
    except OverflowError:
        return _too_large(after, type)
    if exact > type.largest:
        return _too_large(after, type)
    value = round_real(type, exact)
    inexact = is_hex and not _is_exact(type, value, text[2 : fraction_end - start], text[fraction_end - start + 1 :])
    return Number(after, real(type, value), f"is not exactly an {type.name}" if inexact else "")


def _digits_end(data: bytes, position: int, is_hex: bool) -> int:
    while DIGITS[data[position]] == 1 or (is_hex and DIGITS[data[position]] == 2):
        position += 1
    return position


def _too_large(end: int, type: Scalar) -> Number:
    return Number(end, integer(type, 0), f"does not fit in {type.name}")


def _is_exact(type: Scalar, value: float, significand: str, power: str) -> bool:
    whole, _, fraction = significand.partition(".")
    digits = int(whole + fraction, 16)
    if type.is_abstract or value == 0.0 or len(power) > MAX_DIGITS:
        return type.is_abstract or digits == 0
    numerator, denominator = value.as_integer_ratio()
    shift = int(power) - 4 * len(fraction)
    return numerator << max(-shift, 0) == digits * denominator << max(shift, 0)
