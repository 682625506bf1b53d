"""The arithmetic of `#if`: 32-bit integers, in which any name that is left over is 0."""

import operator
from collections.abc import Callable
from typing import Final

from mypy_extensions import mypyc_attr

from gloam.core.constants import i32, wrap
from gloam.core.fold import RUNTIME
from gloam.core.ops import DIVIDE, REMAINDER
from gloam.core.types import I32
from gloam.front.fx import literals
from gloam.front.fx.tokens import (
    CHOICE_PRECEDENCE,
    CLOSE,
    COLON,
    NAME,
    NEWLINE,
    NUMBER,
    OPEN,
    PREFIX,
    QUESTION,
    SIGN,
    Token,
    describe,
)
from gloam.source.limits import MAX_MACRO_DEPTH

UNARY: Final[dict[str, Callable[[int], int]]] = {
    "+": operator.pos,
    "-": operator.neg,
    "~": operator.invert,
    "!": operator.not_,
}
BINARY: Final[dict[str, Callable[[int, int], int]]] = {
    "||": lambda a, b: a != 0 or b != 0,
    "&&": lambda a, b: a != 0 and b != 0,
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "<<": lambda a, b: a << (b & 31),
    ">>": lambda a, b: a >> (b & 31),
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: RUNTIME.fold(DIVIDE, I32, [i32(a), i32(b)]).integer,
    "%": lambda a, b: RUNTIME.fold(REMAINDER, I32, [i32(a), i32(b)]).integer,
}


@mypyc_attr(native_class=False)
class BadCondition(Exception):
    def __init__(self, span: int, message: str) -> None:
        super().__init__(message)
        self.span = span


class Condition:
    """`tokens` are expanded already, and end with the end of the line. A part that is not `live` cannot fail."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.position = 0

    def holds(self) -> bool:
        value = self._binary(CHOICE_PRECEDENCE, True, 0)
        self._expect(NEWLINE, "an operator")
        return value != 0

    def _next(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def _expect(self, kind: int, wanted: str) -> None:
        token = self._next()
        if token.symbol.kind != kind:
            raise BadCondition(token.span, f"expected {wanted}, found {describe(token.symbol)}")

    def _binary(self, lowest: int, live: bool, depth: int) -> int:
        left = self._unary(live, depth)
        while self.tokens[self.position].symbol.kind < NAME and self.tokens[self.position].symbol.detail >= lowest:
            token = self._next()
            text = token.symbol.text
            if token.symbol.kind == QUESTION:
                accepted = self._binary(CHOICE_PRECEDENCE, live and left != 0, depth + 1)
                self._expect(COLON, "`:`")
                rejected = self._binary(CHOICE_PRECEDENCE, live and left == 0, depth + 1)
                left = accepted if left else rejected
                continue
            matters = live and text != ("||" if left else "&&")
            right = self._binary(token.symbol.detail + 1, matters, depth + 1)
            if right == 0 and live and text in ("/", "%"):
                raise BadCondition(token.span, "the condition divides by zero")
            left = wrap(I32, int(BINARY[text](left, right)))
        return left

    def _unary(self, live: bool, depth: int) -> int:
        token = self._next()
        symbol = token.symbol
        if depth > MAX_MACRO_DEPTH:
            raise BadCondition(token.span, f"the condition is nested more than {MAX_MACRO_DEPTH} deep")
        if symbol.kind == SIGN or symbol.kind == PREFIX:
            return wrap(I32, int(UNARY[symbol.text](self._unary(live, depth + 1))))
        if symbol.kind == OPEN:
            value = self._binary(CHOICE_PRECEDENCE, live, depth + 1)
            self._expect(CLOSE, "`)`")
            return value
        if symbol.kind >= NAME:
            return 0
        if symbol.kind == NUMBER and symbol.literal is None:
            symbol.literal = literals.number(symbol.text)
        if symbol.literal is None or symbol.literal.value.type.is_float:
            raise BadCondition(token.span, f"expected an integer, found {describe(symbol)}")
        return wrap(I32, symbol.literal.value.integer)
