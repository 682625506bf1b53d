"""What numbers and strings stand for."""

import re
from typing import Final

from mypy_extensions import i64

from gloam.core.constants import integer, real, round_real, wrap
from gloam.core.types import F32, I32, U32
from gloam.front.fx.tree import Literal
from gloam.front.fx.types import FLOAT, INT, UINT

INTEGER: Final = re.compile(r"(?:0[xX]([0-9a-fA-F]{1,99})|(0[0-7]{0,99})|([1-9][0-9]{0,99}))([uU]?)")
REAL: Final = re.compile(r"((?:\d+\.\d*|\.\d+|\d+(?=[eEfFlLhH]))(?:[eE][-+]?\d+)?)[fFlLhH]?")
ESCAPE: Final = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|\r?\n|(.))")
MAX_EXACT_DIGITS: Final = 15
ESCAPED: Final = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


def number(text: str) -> Literal | None:
    """None if the text is malformed. An integer keeps its low 32 bits."""
    plain = _plain(text)
    if plain is not None:
        return plain
    found = REAL.fullmatch(text)
    if found is not None:
        return Literal(FLOAT, 0, real(F32, round_real(F32, float(found[1]))))
    found = INTEGER.fullmatch(text)
    if found is None:
        return None
    value = int(found[1], 16) if found[1] else int(found[2], 8) if found[2] else int(found[3])
    if found[4]:
        return Literal(UINT, 0, integer(U32, wrap(U32, value)))
    return Literal(INT, 0, integer(I32, wrap(I32, value)))


def _plain(text: str) -> Literal | None:
    """Nearly every number is a few digits and perhaps a point, which is several times quicker to read by hand."""
    digits: i64 = 0
    scale = 0.0
    if len(text) > MAX_EXACT_DIGITS:
        return None
    for index in range(len(text)):
        c: i64 = ord(text[index])
        if ord("0") <= c <= ord("9"):
            digits = digits * 10 + c - ord("0")
            scale *= 10.0
        elif c == ord(".") and scale == 0.0:
            scale = 1.0
        elif c != ord("f") or scale == 0.0 or index + 1 < len(text):
            return None
    if scale != 0.0:
        return Literal(FLOAT, 0, real(F32, round_real(F32, float(digits) / scale)))
    return Literal(INT, 0, integer(I32, wrap(I32, digits))) if digits == 0 or text[0] != "0" else None


def string(quoted: str) -> str:
    text = quoted[1:-1]
    if "\\" not in text:
        return text
    # Nearly every escape is a line break in a tooltip.
    plain = text.replace("\\n", "\n")
    return ESCAPE.sub(_unescaped, text) if "\\" in plain or "\\\\" in text else plain


def quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _unescaped(found: re.Match[str]) -> str:
    if found[1] or found[2]:
        return chr(int(found[1], 8) & 255 if found[1] else int(found[2], 16))
    letter: str = found[3] or ""
    return ESCAPED.get(letter, letter)
