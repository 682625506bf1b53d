"""The operators, as rows like those of the built-in functions."""

from typing import Final

from gloam.core import ops
from gloam.front.builtins import Builtin, alike
from gloam.front.wgsl import tokens

_ARITHMETIC: Final = (alike("number", 2), "<T: number>(vecN<T>, T) -> vecN<T>", "<T: number>(T, vecN<T>) -> vecN<T>")
_MATRICES: Final = alike("float", 2, "matCxR<T>", "matCxR<T>")
_ORDERED: Final = alike("number", 2, "anyN<bool>")
_SHIFT: Final = "<T: integer>(anyN<T>, anyN<u32>) -> anyN<T>"

UNARY_OPERATORS: Final = {
    tokens.MINUS: Builtin("-", ops.NEGATE, alike("signed", 1)),
    tokens.BANG: Builtin("!", ops.NOT, "(anyN<bool>) -> anyN<bool>"),
    tokens.TILDE: Builtin("~", ops.NOT, alike("integer", 1)),
}
_BINARY: Final = [
    Builtin("+", ops.ADD, *_ARITHMETIC, _MATRICES),
    Builtin("-", ops.SUBTRACT, *_ARITHMETIC, _MATRICES),
    Builtin(
        "*",
        ops.MULTIPLY,
        *_ARITHMETIC,
        "<T: float>(matCxR<T>, T) -> matCxR<T>",
        "<T: float>(T, matCxR<T>) -> matCxR<T>",
        "<T: float>(matCxR<T>, vecC<T>) -> vecR<T>",
        "<T: float>(vecR<T>, matCxR<T>) -> vecC<T>",
        "<T: float>(matKxR<T>, matCxK<T>) -> matCxR<T>",
    ),
    Builtin("/", ops.DIVIDE, *_ARITHMETIC),
    Builtin("%", ops.REMAINDER, *_ARITHMETIC),
    Builtin("<<", ops.SHIFT_LEFT, _SHIFT),
    Builtin(">>", ops.SHIFT_RIGHT, _SHIFT),
    Builtin("&", ops.AND, alike("integer_or_bool", 2)),
    Builtin("|", ops.OR, alike("integer_or_bool", 2)),
    Builtin("^", ops.XOR, alike("integer", 2)),
    Builtin("<", ops.LESS, _ORDERED),
    Builtin(">", ops.GREATER, _ORDERED),
    Builtin("<=", ops.LESS_EQUAL, _ORDERED),
    Builtin(">=", ops.GREATER_EQUAL, _ORDERED),
    Builtin("==", ops.EQUAL, alike("scalar", 2, "anyN<bool>")),
    Builtin("!=", ops.NOT_EQUAL, alike("scalar", 2, "anyN<bool>")),
    Builtin("&&", ops.AND, "(bool, bool) -> bool"),
    Builtin("||", ops.OR, "(bool, bool) -> bool"),
]
_BY_SPELLING: Final = {row.name: row for row in _BINARY}
BINARY_OPERATORS: Final = [
    _BY_SPELLING.get(tokens.SPELLINGS.get(kind, ""), _BINARY[0]) for kind in range(tokens.OR_OR + 1)
]
