"""Pieces of text: expressions that know how tightly they bind, and lists that wrap.

The levels are coarse enough that one set of parentheses suits every target.
"""

from typing import Final

from gloam.core import ops

INDENT: Final = "    "
LINE_WIDTH: Final = 100  # At which lists are wrapped.
LANES: Final = [".x", ".y", ".z", ".w"]

BRACES: Final = 0  # A list that can only initialise a declaration.
CHOICE: Final = 1
LOGIC: Final = 2
BITS: Final = 3  # Shifts too, since WGSL wants them bracketed wherever C would not.
COMPARISON: Final = 4
SUM: Final = 5
PRODUCT: Final = 6
PREFIX: Final = 7
ATOM: Final = 8


class Code:
    def __init__(self, text: str, level: int = ATOM) -> None:
        self.text = text
        self.level = level

    def at(self, level: int) -> str:
        """The text, in parentheses if it binds less tightly than `level`."""
        return self.text if self.level >= level else f"({self.text})"


UNSET: Final = Code("")


class Operator:
    """`operand_level` is the least that needs no parentheses on the right; one that `chains` asks less on the left."""

    def __init__(self, symbol: str, level: int, operand_level: int, chains: bool = True) -> None:
        self.symbol = symbol
        self.spaced = f" {symbol} "
        self.level = level
        self.operand_level = operand_level
        self.chains = chains
        self.can_assign = level > COMPARISON or level == BITS


class Binary(Code):
    operator: Operator

    def __init__(self, left: Code, operator: Operator, right: Code) -> None:
        least = operator.operand_level
        continues = operator.chains and left.level == operator.level
        if continues and operator.level < COMPARISON:  # These may not be mixed.
            continues = isinstance(left, Binary) and left.operator is operator
        super().__init__(
            f"{left.text if continues else left.at(least)}{operator.spaced}{right.at(least)}", operator.level
        )
        self.left = left
        self.operator = operator
        self.right = right


def prefixed(symbol: str, operand: Code) -> Code:
    return Code(symbol + operand.at(ATOM), PREFIX)


def wrapped(opening: str, items: list[str], closing: str) -> str:
    """On one line if that is short, and otherwise an item a line."""
    line = ", ".join(items)
    if len(opening) + len(line) <= LINE_WIDTH:
        return f"{opening}{line}{closing}"
    return opening + ",".join([f"\n{INDENT}{item}" for item in items]) + f"\n{closing}"


def filled_lines(opening: str, items: list[str], closing: str) -> str:
    """On one line if that is short, and otherwise as many to a line as fit."""
    line = ", ".join(items)
    if len(items) < 2 or len(line) <= LINE_WIDTH:
        return f"{opening}{line}{closing}"
    count = max(LINE_WIDTH * len(items) // len(line), 1)
    rows = [f"\n{INDENT}{', '.join(items[at : at + count])}" for at in range(0, len(items), count)]
    return f"{opening}{','.join(rows)}\n{closing}"


LOGICAL_AND: Final = Operator("&&", LOGIC, COMPARISON)
LOGICAL_OR: Final = Operator("||", LOGIC, COMPARISON)
OPERATORS: Final = {
    ops.ADD: Operator("+", SUM, PRODUCT),
    ops.SUBTRACT: Operator("-", SUM, PRODUCT),
    ops.MULTIPLY: Operator("*", PRODUCT, PREFIX),
    ops.PRODUCT: Operator("*", PRODUCT, PREFIX),
    ops.DIVIDE: Operator("/", PRODUCT, PREFIX),
    ops.REMAINDER: Operator("%", PRODUCT, PREFIX),
    ops.EQUAL: Operator("==", COMPARISON, SUM, chains=False),
    ops.NOT_EQUAL: Operator("!=", COMPARISON, SUM, chains=False),
    ops.LESS: Operator("<", COMPARISON, SUM, chains=False),
    ops.LESS_EQUAL: Operator("<=", COMPARISON, SUM, chains=False),
    ops.GREATER: Operator(">", COMPARISON, SUM, chains=False),
    ops.GREATER_EQUAL: Operator(">=", COMPARISON, SUM, chains=False),
    ops.AND: Operator("&", BITS, PREFIX),
    ops.OR: Operator("|", BITS, PREFIX),
    ops.XOR: Operator("^", BITS, PREFIX),
    ops.SHIFT_LEFT: Operator("<<", BITS, PREFIX, chains=False),
    ops.SHIFT_RIGHT: Operator(">>", BITS, PREFIX, chains=False),
}
OPERATOR_BY_INDEX: Final = [OPERATORS.get(op) for op in ops.ALL]
# What each comparison of integers becomes when it is negated.
OPPOSITES: Final = {
    ops.EQUAL: ops.NOT_EQUAL,
    ops.NOT_EQUAL: ops.EQUAL,
    ops.LESS: ops.GREATER_EQUAL,
    ops.GREATER_EQUAL: ops.LESS,
    ops.GREATER: ops.LESS_EQUAL,
    ops.LESS_EQUAL: ops.GREATER,
}
