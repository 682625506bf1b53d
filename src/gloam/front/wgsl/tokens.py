"""The kinds of token. They are small ints, so that byte strings can serve as tables of them."""

from typing import Final

END: Final = 0
INVALID: Final = 1
IDENTIFIER: Final = 2
NUMBER: Final = 3
RESERVED: Final = 4
TEMPLATE_END: Final = 5
OPEN_PAREN: Final = 6
CLOSE_PAREN: Final = 7
OPEN_BRACKET: Final = 8
CLOSE_BRACKET: Final = 9
OPEN_BRACE: Final = 10
CLOSE_BRACE: Final = 11
COMMA: Final = 12
DOT: Final = 13
COLON: Final = 14
SEMICOLON: Final = 15
AT: Final = 16
ARROW: Final = 17
BANG: Final = 18
TILDE: Final = 19
ASSIGN: Final = 20
INCREMENT: Final = 21

# The binary operators, in runs of one precedence. `a--b` is a subtraction, which makes DECREMENT one of them.
STAR: Final = 22
SLASH: Final = 23
PERCENT: Final = 24
PLUS: Final = 25
MINUS: Final = 26
DECREMENT: Final = 27
SHIFT_LEFT: Final = 28
SHIFT_RIGHT: Final = 29
AMPERSAND: Final = 30
BAR: Final = 31
CARET: Final = 32
LESS: Final = 33
GREATER: Final = 34
LESS_EQUAL: Final = 35
GREATER_EQUAL: Final = 36
EQUAL: Final = 37
NOT_EQUAL: Final = 38
AND_AND: Final = 39
OR_OR: Final = 40
COMPOUND: Final = 20  # Added to an operator from STAR to CARET, it gives that operator's compound assignment.

UNDERSCORE: Final = 60
ALIAS: Final = 61
BREAK: Final = 62
CASE: Final = 63
CONST: Final = 64
CONST_ASSERT: Final = 65
CONTINUE: Final = 66
CONTINUING: Final = 67
DEFAULT: Final = 68
DIAGNOSTIC: Final = 69
DISCARD: Final = 70
ELSE: Final = 71
ENABLE: Final = 72
FALSE: Final = 73
FN: Final = 74
FOR: Final = 75
IF: Final = 76
LET: Final = 77
LOOP: Final = 78
OVERRIDE: Final = 79
REQUIRES: Final = 80
RETURN: Final = 81
STRUCT: Final = 82
SWITCH: Final = 83
TRUE: Final = 84
VAR: Final = 85
WHILE: Final = 86

_PUNCTUATION: Final = "( ) [ ] { } , . : ; @ -> ! ~ = ++ * / % + - -- << >> & | ^ < > <= >= == != && ||"
_KEYWORDS: Final = """
    _ alias break case const const_assert continue continuing default diagnostic discard else enable false fn for if let
    loop override requires return struct switch true var while
"""
_RESERVED: Final = """
    NULL Self abstract active alignas alignof as asm asm_fragment async attribute auto await become cast catch class
    co_await co_return co_yield coherent column_major common compile compile_fragment concept const_cast consteval
    constexpr constinit crate debugger decltype delete demote demote_to_helper do dynamic_cast enum explicit export
    extends extern external fallthrough filter final finally friend from fxgroup get goto groupshared highp impl
    implements import inline instanceof interface layout lowp macro macro_rules match mediump meta mod module move mut
    mutable namespace new nil noexcept noinline nointerpolation non_coherent noncoherent noperspective null nullptr of
    operator package packoffset partition pass patch pixelfragment precise precision premerge priv protected pub public
    readonly ref regardless register reinterpret_cast require resource restrict self set shared sizeof smooth snorm
    static static_assert static_cast std subroutine super target template this thread_local throw trait try type typedef
    typeid typename typeof union unless unorm unsafe unsized use using varying virtual volatile wgsl where with
    writeonly yield
"""

SPELLINGS: Final = {TEMPLATE_END: ">"} | dict(enumerate(_PUNCTUATION.split(), OPEN_PAREN))
SPELLINGS.update({kind + COMPOUND: SPELLINGS[kind] + "=" for kind in range(STAR, CARET + 1) if kind != DECREMENT})
WORD_KINDS: Final = {word: kind for kind, word in enumerate(_KEYWORDS.split(), UNDERSCORE)}
WORD_KINDS.update(dict.fromkeys(_RESERVED.split(), RESERVED))

_KINDS: Final = {spelling: kind for kind, spelling in SPELLINGS.items()}
# By first byte; then by kind, for a token that goes on with `=` or with its own character again, and 0 if it cannot.
SINGLE: Final = bytes([_KINDS.get(chr(byte), INVALID) for byte in range(256)])
WITH_EQUALS: Final = bytes([_KINDS.get(SPELLINGS.get(kind, "?") + "=", 0) for kind in range(OR_OR + 1)])
DOUBLED: Final = bytes([_KINDS.get(SPELLINGS.get(kind, "?") * 2, 0) for kind in range(OR_OR + 1)])
