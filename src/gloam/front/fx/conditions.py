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
from gloam.front.fx.macros import Expander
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
    STRING,
    Symbol,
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


class ConditionReader(Expander):
    """Evaluates a condition as it reads it. A part that is not `live` cannot fail."""

    def exists(self, path: str) -> bool:
        raise NotImplementedError

    def condition(self) -> bool:
        self.advance()
        value = self._infix_condition(CHOICE_PRECEDENCE, True, 0)
        self._require(NEWLINE, "an operator")
        return value != 0

    def _require(self, kind: int, wanted: str) -> None:
        if self.symbol.kind != kind:
            raise BadCondition(self.span, f"expected {wanted}, found {describe(self.symbol)}")

    def _infix_condition(self, lowest: int, live: bool, depth: int) -> int:
        left = self._prefix_condition(live, depth)
        while self.kind < NAME and self.symbol.detail >= lowest:
            symbol, span = self.symbol, self.span
            self.advance()
            if symbol.kind == QUESTION:
                accepted = self._infix_condition(CHOICE_PRECEDENCE, live and left != 0, depth + 1)
                self._require(COLON, "`:`")
                self.advance()
                rejected = self._infix_condition(CHOICE_PRECEDENCE, live and left == 0, depth + 1)
                left = accepted if left else rejected
                continue
            matters = live and symbol.text != ("||" if left else "&&")
            right = self._infix_condition(symbol.detail + 1, matters, depth + 1)
            if right == 0 and live and symbol.text in ("/", "%"):
                raise BadCondition(span, "the condition divides by zero")
            left = wrap(I32, int(BINARY[symbol.text](left, right)))
        return left

    def _prefix_condition(self, live: bool, depth: int) -> int:
        symbol = self.symbol
        if depth > MAX_MACRO_DEPTH:
            raise BadCondition(self.span, f"the condition is nested more than {MAX_MACRO_DEPTH} deep")
        if symbol.kind == SIGN or symbol.kind == PREFIX:
            self.advance()
            return wrap(I32, int(UNARY[symbol.text](self._prefix_condition(live, depth + 1))))
        if symbol.kind == OPEN:
            self.advance()
            value = self._infix_condition(CHOICE_PRECEDENCE, live, depth + 1)
            self._require(CLOSE, "`)`")
        elif symbol.text == "defined" or symbol.text == "exists":
            value = int(self._query(symbol.text == "defined"))
        else:
            value = 0 if symbol.kind >= NAME else self._integer(symbol)
        self.advance()
        return value

    def _integer(self, symbol: Symbol) -> int:
        if symbol.kind == NUMBER and symbol.literal is None:
            symbol.literal = literals.number(symbol.text)
        if symbol.literal is None or symbol.literal.value.type.is_float:
            raise BadCondition(self.span, f"expected an integer, found {describe(symbol)}")
        return wrap(I32, symbol.literal.value.integer)

    def _query(self, of_macro: bool) -> bool:
        """Reads the operand of `defined`, which is not expanded, or of `exists`."""
        self._step(of_macro)
        is_enclosed = self.symbol.kind == OPEN
        if is_enclosed:
            self._step(of_macro)
        operand = self.symbol
        if not of_macro or operand.kind < NAME:
            self._require(NAME if of_macro else STRING, "the name of a macro" if of_macro else "a path in quotes")
        if is_enclosed:
            self.read()
            self._require(CLOSE, "`)`")
        return operand.macro is not None if of_macro else self.exists(operand.text[1:-1])

    def _step(self, as_written: bool) -> None:
        if as_written:
            self.read()
        else:
            self.advance()
