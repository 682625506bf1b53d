"""Tokens. A token is a symbol and a span; all that is known about a spelling is kept on its symbol."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64, mypyc_attr

from gloam.front.fx import tree
from gloam.front.fx.tree import Declaration, Literal, Variable
from gloam.front.fx.types import SPELLINGS, DataType
from gloam.source.files import SourceFile

# The preprocessor acts on the first two kinds, and keeps the next two to itself.
END: Final = 0
HASH: Final = 1
PASTE: Final = 2
NEWLINE: Final = 3
STRAY: Final = 4
NUMBER: Final = 5
STRING: Final = 6
OPEN: Final = 7
CLOSE: Final = 8
OPEN_BRACKET: Final = 9
CLOSE_BRACKET: Final = 10
OPEN_BRACE: Final = 11
CLOSE_BRACE: Final = 12
COMMA: Final = 13
SEMICOLON: Final = 14
COLON: Final = 15
SCOPE: Final = 16
DOT: Final = 17
QUESTION: Final = 18
ASSIGN: Final = 19
COMPOUND_ASSIGN: Final = 20
STEP: Final = 21  # `++` and `--`.
LESS: Final = 22
GREATER: Final = 23
SIGN: Final = 24  # `+` and `-`.
PREFIX: Final = 25  # `!` and `~`.
INFIX: Final = 26
# Words, any of which can be the name of a macro.
NAME: Final = 27
TYPE: Final = 28
TEMPLATE: Final = 29  # `vector` and `matrix`.
QUALIFIER: Final = 30
TRUE: Final = 31
FALSE: Final = 32
IF: Final = 33
ELSE: Final = 34
SWITCH: Final = 35
CASE: Final = 36
DEFAULT: Final = 37
FOR: Final = 38
WHILE: Final = 39
DO: Final = 40
BREAK: Final = 41
CONTINUE: Final = 42
RETURN: Final = 43
DISCARD: Final = 44
STRUCT: Final = 45
NAMESPACE: Final = 46
TECHNIQUE: Final = 47
PASS: Final = 48

NO_DECLARATIONS: Final[list[Declaration]] = []
NO_USES: Final[list[int]] = []


class Symbol:
    """`detail` is the precedence of an infix operator, or the bits of a qualifier.

    Words and numbers are interned for one compile. Punctuation, which never changes, is shared by all.
    """

    def __init__(self, kind: int, text: str, detail: int = 0, type: DataType | None = None) -> None:
        self.kind = kind
        self.text = text
        self.detail = detail
        self.type = type
        self.macro: Macro | None = None
        self.local: Variable | None = None
        self.globals = NO_DECLARATIONS  # In every namespace. The list is replaced, never changed.
        self.is_namespace = False
        self.literal: Literal | None = None
        self.head: i64 = 0  # These four place it in the lexer's table.
        self.tail: i64 = 0
        self.hash: i64 = 0
        self.next: Symbol | None = None


@mypyc_attr(free_list_len=1)
class Token:
    """`is_spaced` says that blanks came before it. One that `is_final` is not to be expanded, macro or not."""

    def __init__(self, symbol: Symbol, span: int, is_spaced: bool, is_final: bool = False) -> None:
        self.symbol = symbol
        self.span = span
        self.is_spaced = is_spaced
        self.is_final = is_final


class Macro:
    """Most macros are never used, so the text from `start` in `file` is only read when one first is."""

    def __init__(self, name: str, span: int, file: SourceFile, start: int, takes_arguments: bool) -> None:
        self.name = name
        self.span = span
        self.file = file
        self.start = start
        self.takes_arguments = takes_arguments
        self.is_dynamic = False  # It stands for something about the place where it is used.
        self.is_active = False
        self.definition: Definition | None = None


class Definition:
    """The last parameter of a variadic macro is `__VA_ARGS__`. A plain one has no parameters and pastes nothing.

    Unless it is plain, `uses` has the number of the parameter that each token of the body is, or -1.
    """

    def __init__(self, parameters: list[Symbol], body: list[Token]) -> None:
        self.parameters = parameters
        self.is_plain = not parameters and all(token.symbol.kind != PASTE for token in body)
        self.uses = NO_USES if self.is_plain else [-1] * len(body)
        for number, parameter in enumerate(parameters):
            for index, token in enumerate(body):
                if token.symbol is parameter:
                    self.uses[index] = number
        self.is_variadic = len(parameters) > 0 and parameters[-1].text == "__VA_ARGS__"
        self.body = body


ASSIGNMENT_PRECEDENCE: Final = 1
CHOICE_PRECEDENCE: Final = 2
SHIFT_PRECEDENCE: Final = 10
PREFIX_PRECEDENCE: Final = 13
_PRECEDENCES: Final = {
    text: precedence
    for precedence, level in enumerate(
        ["= += -= *= /= %= &= |= ^= <<= >>=", "?", "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -"]
        + ["* / %"],
        ASSIGNMENT_PRECEDENCE,
    )
    for text in level.split()
}
_PUNCTUATION_KINDS: Final = {
    HASH: "#",
    PASTE: "##",
    OPEN: "(",
    CLOSE: ")",
    OPEN_BRACKET: "[",
    CLOSE_BRACKET: "]",
    OPEN_BRACE: "{",
    CLOSE_BRACE: "}",
    COMMA: ",",
    SEMICOLON: ";",
    COLON: ":",
    SCOPE: "::",
    DOT: ".",
    QUESTION: "?",
    ASSIGN: "=",
    COMPOUND_ASSIGN: "+= -= *= /= %= &= |= ^= <<= >>=",
    STEP: "++ --",
    LESS: "<",
    GREATER: ">",
    SIGN: "+ -",
    PREFIX: "! ~",
    INFIX: "|| && | ^ & == != <= >= << >> * / %",
}
PUNCTUATION: Final = {
    text: Symbol(kind, text, _PRECEDENCES.get(text, 0))
    for kind, texts in _PUNCTUATION_KINDS.items()
    for text in texts.split()
}
END_OF_FILE: Final = Symbol(END, "")
END_OF_LINE: Final = Symbol(NEWLINE, "")

_KEYWORD_KINDS: Final = {
    TEMPLATE: "vector matrix",
    TRUE: "true TRUE",
    FALSE: "false FALSE",
    IF: "if",
    ELSE: "else",
    SWITCH: "switch",
    CASE: "case",
    DEFAULT: "default",
    FOR: "for",
    WHILE: "while",
    DO: "do",
    BREAK: "break",
    CONTINUE: "continue",
    RETURN: "return",
    DISCARD: "discard",
    STRUCT: "struct",
    NAMESPACE: "namespace",
    TECHNIQUE: "technique",
    PASS: "pass",
}
_QUALIFIERS: Final = {
    "in": tree.IN,
    "out": tree.OUT,
    "inout": tree.IN | tree.OUT,
    "const": tree.CONST,
    "static": tree.STATIC,
    "uniform": tree.UNIFORM,
    "extern": tree.UNIFORM,
    "groupshared": tree.GROUPSHARED,
    "nointerpolation": tree.NOINTERPOLATION,
    "noperspective": tree.NOPERSPECTIVE,
    "centroid": tree.CENTROID,
    "linear": tree.WITHOUT_EFFECT,
    "precise": tree.PRECISE,
    "volatile": tree.WITHOUT_EFFECT,
    "inline": tree.WITHOUT_EFFECT,
}


def _keywords() -> dict[str, Symbol]:
    found = [Symbol(kind, text) for kind, texts in _KEYWORD_KINDS.items() for text in texts.split()]
    found += [Symbol(QUALIFIER, text, bits) for text, bits in _QUALIFIERS.items()]
    for text, type in SPELLINGS.items():
        # ReShade lacks `float1` and `float1x3`, so effects are free to use such words as names.
        is_free = "1x" in text or (text.endswith("1") and not text.endswith("x1"))
        found.append(Symbol(NAME if is_free else TYPE, text, 0, type))
    return {symbol.text: symbol for symbol in found}


KEYWORDS: Final = _keywords()


def word(text: str) -> Symbol:
    keyword = KEYWORDS.get(text)
    return Symbol(NAME, text) if keyword is None else Symbol(keyword.kind, text, keyword.detail, keyword.type)


def describe(symbol: Symbol) -> str:
    if symbol.kind == END or symbol.kind == NEWLINE:
        return "the end of the file" if symbol.kind == END else "the end of the line"
    return "a string" if symbol.kind == STRING else f"`{symbol.text}`"
