"""Numbers between their text and their bits, spelt as spirv-as and spirv-dis spell them."""

import re
import struct
from typing import Final

from librt.strings import BytesWriter, read_f32_le, read_u32_le, write_f32_le, write_f64_le, write_u32_le

from gloam.spirv.enums import FPEncoding

INTEGER: Final = re.compile(r"([-+]?)(?:0[xX]([0-9a-fA-F]{1,100})|(0[0-7]{0,100})|([1-9][0-9]{0,100}))")
DECIMAL_FLOAT: Final = re.compile(r"([-+]?)(?=\.?[0-9])([0-9]*)\.?([0-9]*)(?:[eE]([-+]?[0-9]+))?")
HEX_FLOAT: Final = re.compile(r"(-?)0[xX]([0-9a-fA-F]*)\.?([0-9a-fA-F]*)p([-+]?[0-9]{1,9})")
NO_ENCODING: Final = -1


class FloatFormat:
    """`largest` is the bits of the greatest finite value."""

    def __init__(self, name: str, exponent_bits: int, fraction_bits: int, largest: int) -> None:
        self.name = name
        self.fraction_bits = fraction_bits
        self.width = 1 + exponent_bits + fraction_bits
        self.bias = (1 << exponent_bits - 1) - 1
        self.sign = 1 << exponent_bits + fraction_bits
        self.largest = largest


SINGLE: Final = FloatFormat("float", 8, 23, 0x7F7FFFFF)
DOUBLE: Final = FloatFormat("double", 11, 52, 0x7FEFFFFFFFFFFFFF)
IEEE_FORMATS: Final = {16: FloatFormat("half", 5, 10, 0x7BFF), 32: SINGLE, 64: DOUBLE}
ENCODED_FORMATS: Final = {
    FPEncoding.BFloat16KHR: FloatFormat("bfloat16", 8, 7, 0x7F7F),
    FPEncoding.Float8E4M3EXT: FloatFormat("fp8e4m3", 4, 3, 0x7E),
    FPEncoding.Float8E5M2EXT: FloatFormat("fp8e5m2", 5, 2, 0x7B),
}


def float_format(width: int, encoding: int) -> FloatFormat | None:
    found = IEEE_FORMATS.get(width) if encoding == NO_ENCODING else ENCODED_FORMATS.get(encoding)
    return found if found is not None and found.width == width else None


def parse_integer(text: str, width: int, signed: bool) -> int:
    """The value, or ValueError. Hexadecimal gives the bits, so `0xFF` is -1 as a signed byte."""
    match = INTEGER.fullmatch(text)
    if match is None:
        raise ValueError(f"`{text}` is not an integer")
    sign, hexadecimal, octal, decimal = match.groups()
    value = int(hexadecimal, 16) if hexadecimal else int(octal, 8) if octal else int(decimal)
    half = 1 << width >> 1
    if sign == "-":
        if signed and value <= half:
            return -value
    elif value < (half if signed and not hexadecimal else 1 << width):
        return value - (1 << width) if signed and value >= half else value
    raise ValueError(f"{text} does not fit in {'a signed' if signed else 'an unsigned'} integer of {width} bits")


def parse_float(text: str, form: FloatFormat) -> int:
    """The bits, or ValueError. Hexadecimal is cut short, and reaches infinity and NaN by the exponent above the last.

    Decimal is rounded to the nearest float or double; the narrower formats then take that float, cut short.
    """
    bits = _ordinary_single(text) if form is SINGLE else -1
    if bits >= 0:
        return bits
    sign = form.sign if text.startswith("-") else 0
    match = HEX_FLOAT.fullmatch(text)
    if match is not None:
        bits = _truncate(int(f"0{match[2]}{match[3]}", 16), int(match[4]) - 4 * len(match[3]), form)
        return sign | (bits if bits < form.sign else form.largest + 1)
    if DECIMAL_FLOAT.fullmatch(text) is None:
        raise ValueError(f"`{text}` is not a floating-point number")
    magnitude = text.lstrip("+-")
    bits = _double_bits(float(magnitude))
    if form is not DOUBLE:
        bits = _nearest_single(magnitude, bits)
        if form is not SINGLE:
            significand, exponent = _split(bits, SINGLE)
            bits = _truncate(significand, exponent, form) if bits <= SINGLE.largest else form.sign
    if bits > form.largest:
        raise ValueError(f"{text} is too large for a float of {form.width} bits")
    return sign | bits


def _ordinary_single(text: str) -> int:
    """A shortcut for a plain decimal that is not near a tie or the ends of the range. It gives -1 for any other."""
    points = 0
    for index in range(int(text.startswith("-")), len(text)):
        code = ord(text[index])
        points += 1 if code == ord(".") else 0 if ord("0") <= code <= ord("9") else 2
    if points > 1 or not 0 < len(text) < 30 or text[-1] in ".-":
        return -1
    out = BytesWriter()
    value = float(text)
    write_f64_le(out, value)
    write_f32_le(out, value)
    both = out.getvalue()
    return -1 if read_u32_le(both, 0) & 0x1FFFFFFF == 0x10000000 else int(read_u32_le(both, 8))


def _double_bits(value: float) -> int:
    return int.from_bytes(struct.pack("<d", value), "little")


def _split(bits: int, form: FloatFormat) -> tuple[int, int]:
    """A magnitude as an integer and the power of two that scales it."""
    biased, fraction = bits >> form.fraction_bits, bits & (1 << form.fraction_bits) - 1
    return fraction | (1 << form.fraction_bits if biased else 0), max(biased, 1) - form.bias - form.fraction_bits


def _truncate(significand: int, exponent: int, form: FloatFormat) -> int:
    if not significand:
        return 0
    biased = max(significand.bit_length() - 1 + exponent + form.bias, 1)
    shift = exponent - (biased - form.bias - form.fraction_bits)
    return (biased - 1 << form.fraction_bits) + (significand << shift if shift >= 0 else significand >> -shift)


def _nearest_single(text: str, double: int) -> int:
    significand, exponent = _split(double, DOUBLE)
    below = _truncate(significand, exponent, SINGLE)
    low, scale = _split(below, SINGLE)
    if not significand or below > SINGLE.largest:
        return below
    halfway = 2 * low + 1 << scale - 1 - exponent
    if significand != halfway:
        return below + int(significand > halfway)
    from decimal import Decimal  # Rounding to a double made this look like a tie, so ask the text itself.

    exact, rounded = Decimal(text), Decimal(float(text))
    return below + (below & 1 if exact == rounded else int(exact > rounded))


def spell_float(bits: int, form: FloatFormat) -> str:
    """Decimal for ordinary floats and doubles, and hexadecimal for the rest."""
    magnitude = bits & form.sign - 1
    if magnitude == 0 or 1 << form.fraction_bits <= magnitude <= form.largest:
        if form is SINGLE:
            out = BytesWriter()
            write_u32_le(out, bits)
            value = read_f32_le(out.getvalue(), 0)
            return str(int(value)) if 1 <= value < 1e9 and value == int(value) else format(value, ".9g")
        if form is DOUBLE:
            return format(struct.unpack("<d", bits.to_bytes(8, "little"))[0], ".17g")
    sign = "-" if bits & form.sign else ""
    if magnitude == 0:
        return f"{sign}0x0p+0"
    significand, exponent = _split(magnitude, form)
    places = significand.bit_length() - 1
    fraction = format(significand << -places % 4, "x")[1:].rstrip("0")
    return f"{sign}0x1{'.' if fraction else ''}{fraction}p{exponent + places:+d}"
