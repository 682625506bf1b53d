"""Scans one token at a time into its own fields, and tells template lists from comparisons.

Positions index `data`; the tree's are `base` greater. Nothing is reported from here, because a token may be scanned
more than once: a fault is left in `fault` for the parser.
"""

from typing import Final

from mypy_extensions import i64

from gloam.core.constants import FALSE, Constant, integer, real, round_real
from gloam.core.types import ABSTRACT_FLOAT, ABSTRACT_INT, F32, I32, U32
from gloam.front.wgsl import tokens
from gloam.front.wgsl.literals import read_number
from gloam.front.wgsl.predeclared import PREDECLARED
from gloam.front.wgsl.symbols import SymbolTable
from gloam.front.wgsl.tree import Symbol
from gloam.source.files import SourceFile, SourceMap, make_span
from gloam.source.limits import MAX_TOKENS
from gloam.source.report import Reporter

WORD: Final = bytes([chr(byte).isalnum() or byte == ord("_") if byte < 128 else 0 for byte in range(256)])
IN_PLAIN_LIST: Final = bytes([WORD[byte] or chr(byte) in " ,." for byte in range(256)])
POWERS_OF_TEN: Final = [10.0**power for power in range(23)]  # All that a double holds exactly.
LINE_BREAKS: Final = "\x85\u2028\u2029"
BLANKS: Final = LINE_BREAKS + "\u200e\u200f"
# It differs by process, so names cannot be made to collide.
MULTIPLIER: Final[i64] = hash("gloam") & 0xFFFFF8 | 0x1000005
NO_SYMBOL: Final = Symbol(b"", 0, tokens.INVALID, "", None)


class Lexer:
    """`known` has the words that mean something in any source. It is only read, so all lexers can share one."""

    def __init__(self, file: SourceFile, known: SymbolTable, reporter: Reporter) -> None:
        self.reporter = reporter
        self.count: i64 = 0
        self.data = file.data + b"\0\0"  # So that a loop stops, and a byte of lookahead is safe, without a test.
        self.base: i64 = file.base
        self.kind: i64 = tokens.END
        self.start: i64 = 0
        self.end: i64 = 0
        self.previous_end: i64 = 0
        self.symbol = NO_SYMBOL
        self.number: Constant = FALSE
        self.fault = ""
        self.template_end: i64 = -1  # Where the innermost open template list closes.
        self.symbols = SymbolTable()
        self.known = known
        self.template_ends: dict[int, int] = {}
        self.discovered_to: i64 = 0

    def advance(self) -> None:
        data = self.data
        position = self.end
        self.previous_end = position
        while True:
            byte: i64 = data[position]
            if byte == ord(" ") or 9 <= byte <= 13:
                position += 1
            elif byte == ord("/") and (data[position + 1] == ord("/") or data[position + 1] == ord("*")):
                is_line = data[position + 1] == ord("/")
                after = self._line_comment_end(position) if is_line else self._block_comment_end(position)
                if after < 0:
                    self._invalid(position, len(data) - 2, "this comment is never closed")
                    return
                position = after
            elif byte < 128 or _character(data, position) not in BLANKS:
                break
            else:
                position += _sequence_length(byte)
        self.start = position
        self.count += 1
        if self.count > MAX_TOKENS:
            span = make_span(self.base + position, self.base + position)
            self.reporter.stop(span, "limit", f"the source has more than {MAX_TOKENS:,} tokens")
        if ord("0") <= byte <= ord("9") or (byte == ord(".") and ord("0") <= data[position + 1] <= ord("9")):
            self._number(position)
        elif byte >= 128 or WORD[byte]:
            self._word(position)
        else:
            self._punctuation(position, byte)

    def seek(self, position: i64) -> None:
        self.end = position
        self.advance()

    def _punctuation(self, position: i64, byte: i64) -> None:
        kind: i64 = tokens.SINGLE[byte]
        end = position + 1
        if position == self.template_end:
            kind = tokens.TEMPLATE_END
        elif kind >= tokens.BANG:
            following: i64 = self.data[end]
            if following == byte and tokens.DOUBLED[kind]:
                kind = tokens.DOUBLED[kind]
                end += 1
            elif following == ord(">") and kind == tokens.MINUS:
                kind = tokens.ARROW
                end += 1
            if self.data[end] == ord("=") and tokens.WITH_EQUALS[kind]:
                kind = tokens.WITH_EQUALS[kind]
                end += 1
        elif byte == 0:
            kind, end = tokens.END, position
        elif kind == tokens.INVALID:
            self.fault = f"`{chr(byte)}` has no meaning in WGSL"
        self.kind = kind
        self.end = end

    def _word(self, start: i64) -> None:
        data = self.data
        word = WORD
        multiplier = MULTIPLIER
        position = start
        hash: i64 = 0
        while True:
            byte: i64 = data[position]
            if word[byte]:
                position += 1
            elif byte >= 128 and (("" if position == start else "_") + _character(data, position)).isidentifier():
                position += _sequence_length(byte)
            else:
                break
            hash = (hash * multiplier + byte) & 0x7FFFFFFF
        if position == start:
            character = _character(data, start)
            fault = f"`{character}` (U+{ord(character):04X}) has no meaning in WGSL"
            self._invalid(start, start + 1, "the text here is not UTF-8" if character == "\ufffd" else fault)
            return
        self.end = position
        hash ^= hash >> 14  # The tables look at the low bits.
        self.symbol = self.symbols.find(data, start, position, hash) or self._new_symbol(start, position, hash)
        self.kind = self.symbol.kind

    def _new_symbol(self, start: i64, end: i64, hash: i64) -> Symbol:
        known = self.known.find(self.data, start, end, hash)
        if known is not None:
            return self.symbols.add(Symbol(known.data, hash, known.kind, known.name, known.predeclared))
        word = self.data[start:end]
        kind = tokens.RESERVED if word[0] == ord("_") and word.startswith(b"__") else tokens.IDENTIFIER
        return self.symbols.add(Symbol(word, hash, kind, word.decode("utf-8"), None))

    def _number(self, start: i64) -> None:
        """Up to 15 digits, scaled by an exact power of ten, round correctly with one operation."""
        data = self.data
        position = start
        digits: i64 = 0
        point: i64 = -1
        while digits < 100_000_000_000_000:
            byte: i64 = data[position]
            if ord("0") <= byte <= ord("9"):
                digits = digits * 10 + byte - ord("0")
            elif byte == ord(".") and point < 0:
                point = position
            else:
                break
            position += 1
        self.kind = tokens.NUMBER
        self.fault = ""
        suffix: i64 = data[position]
        self.end = position + 1 if WORD[suffix] else position
        if point >= 0 and position - point <= 23 and (suffix == ord("f") or not WORD[suffix]):
            value = float(digits) / POWERS_OF_TEN[position - point - 1]
            self.number = real(F32, round_real(F32, value)) if suffix == ord("f") else real(ABSTRACT_FLOAT, value)
        elif (
            point < 0
            and digits <= 0x7FFFFFFF
            and (data[start] != ord("0") or position == start + 1)
            and (suffix == ord("i") or suffix == ord("u") or not WORD[suffix])
        ):
            self.number = integer(I32 if suffix == ord("i") else U32 if suffix == ord("u") else ABSTRACT_INT, digits)
        else:
            number = read_number(data, start)
            self.end, self.number, self.fault = number.end, number.value, number.fault

    def _invalid(self, start: i64, end: i64, fault: str) -> None:
        self.kind, self.start, self.end, self.fault = tokens.INVALID, start, end, fault

    def _line_comment_end(self, position: i64) -> i64:
        data = self.data
        while True:
            byte: i64 = data[position]
            if byte == 0 or 10 <= byte <= 13:
                return position
            if (byte == 0xC2 or byte == 0xE2) and _character(data, position) in LINE_BREAKS:
                return position
            position += 1

    def _block_comment_end(self, position: i64) -> i64:
        data = self.data
        depth: i64 = 0
        while data[position]:
            if data[position] == ord("/") and data[position + 1] == ord("*"):
                depth += 1
                position += 1
            elif data[position] == ord("*") and data[position + 1] == ord("/"):
                depth -= 1
                position += 1
                if depth == 0:
                    return position + 1
            position += 1
        return -1

    def find_template_end(self) -> i64:
        """Where the `>` is that closes the current `<`, which follows a word; -1 if it is a comparison."""
        data = self.data
        position = self.end
        while IN_PLAIN_LIST[data[position]]:  # Most are settled by the first other character.
            position += 1
        byte: i64 = data[position]
        if byte == ord(">"):
            return position
        if byte == ord(")") or byte == ord(";") or byte == ord("{"):
            return -1
        start = self.start
        if start >= self.discovered_to:
            previous_end, template_end = self.previous_end, self.template_end
            self.template_end = -1
            self._discover_templates()
            self.template_end = template_end
            self.seek(start)
            self.previous_end = previous_end
        return self.template_ends.get(start, -1)

    def _discover_templates(self) -> None:
        """The specification's algorithm, from the current `<` until that and each one within it is settled."""
        starts = [self.start]
        depths: list[i64] = [0]
        depth: i64 = 0
        while starts:
            after_word = self.kind == tokens.IDENTIFIER
            self.advance()
            kind = self.kind
            if kind == tokens.LESS and after_word:
                starts.append(self.start)
                depths.append(depth)
            elif self.data[self.start] == ord(">") and depths[-1] == depth:
                self.template_ends[starts.pop()] = self.start
                depths.pop()
                self.end = self.start + 1
            elif kind == tokens.OPEN_PAREN or kind == tokens.OPEN_BRACKET:
                depth += 1
            elif kind in (tokens.CLOSE_PAREN, tokens.CLOSE_BRACKET, tokens.AND_AND, tokens.OR_OR):
                while depths and depths[-1] >= depth:
                    starts.pop()
                    depths.pop()
                depth -= 1 if kind < tokens.AND_AND else 0
            elif kind in (tokens.END, tokens.SEMICOLON, tokens.OPEN_BRACE, tokens.COLON, tokens.ASSIGN):
                break
        self.discovered_to = self.start


def _sequence_length(first_byte: i64) -> i64:
    return 2 if first_byte < 0xE0 else 3 if first_byte < 0xF0 else 4


def _character(data: bytes, position: i64) -> str:
    return data[position : position + 4].decode("utf-8", "replace")[0]


def _known_words() -> SymbolTable:
    words = [*tokens.WORD_KINDS, *PREDECLARED]
    lexer = Lexer(SourceFile("", " ".join(words).encode(), 0), SymbolTable(), Reporter(SourceMap()))
    for word in words:
        lexer.advance()
        lexer.symbol.kind = tokens.WORD_KINDS.get(word, tokens.IDENTIFIER)
        lexer.symbol.predeclared = PREDECLARED.get(word)
    return lexer.symbols


KNOWN_WORDS: Final = _known_words()
