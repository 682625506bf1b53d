"""Splits assembly text into tokens, on demand, and finds a token in a table without slicing it out of the text."""

from typing import Final

from librt.strings import read_i64_le
from librt.vecs import vec
from mypy_extensions import i64

# What a byte does to a token. The first two are part of it.
LETTER: Final = 0  # Or a digit, or `_`.
MARK: Final = 1
BLANK: Final = 2
COMMENT: Final = 3
PUNCTUATION: Final = 4
QUOTING: Final = 5
END: Final = 6
_GROUPS: Final = {b" \t\r\n": BLANK, b";": COMMENT, b",()": PUNCTUATION, b'"\\': QUOTING, b"\0": END, b"_": LETTER}
_CLASSES: Final = {byte: sort for group, sort in _GROUPS.items() for byte in group}
CLASS: Final = bytes([_CLASSES.get(byte, LETTER if bytes([byte]).isalnum() else MARK) for byte in range(256)])
NEWLINE: Final = 10
SPACE: Final = 32
BANG: Final = 33
QUOTE: Final = 34
PERCENT: Final = 37
ZERO: Final = 48
EQUALS: Final = 61
BACKSLASH: Final = 92
KEY_MASK: Final = (1 << 62) - 1
KEYED: Final = 7  # How many of the last bytes of a token follow from its key and its other bytes.


class Token:
    """A run of `text`, whose hash is `key`. A scanner has just one, which it moves along."""

    def __init__(self, text: bytes) -> None:
        self.text: Final = text
        self.start: i64 = 0
        self.end: i64 = 0
        self.key: i64 = 0
        self.first: i64 = 0  # Its first byte.
        self.is_id = False

    def move_to(self, other: "Token") -> None:
        self.start = other.start
        self.end = other.end
        self.key = other.key
        self.first = other.first
        self.is_id = other.is_id

    def spelling(self) -> bytes:
        return self.text[self.start : self.end]

    def name(self) -> str:
        try:
            return self.spelling().decode()  # Much quicker than with a handler for errors.
        except UnicodeDecodeError:
            return self.spelling().decode("utf-8", "replace")

    def digits(self) -> i64:
        """The value of up to nine plain decimal digits, which is nearly every integer, or -1."""
        value: i64 = 0
        if self.end - self.start > 9 or (self.first == ZERO and self.end - self.start > 1):
            return -1
        for position in range(self.start, self.end):
            digit: i64 = self.text[position] - ZERO
            if not 0 <= digit <= 9:
                return -1
            value = 10 * value + digit
        return value


class Scanner:
    """`at_boundary` says that `token` starts an instruction, or that the text has ended."""

    def __init__(self, data: bytes) -> None:
        self.text: Final = data + b"\0\0"
        self.token: Final = Token(self.text)
        self.previous_start: i64 = 0
        self.previous_end: i64 = 0
        self.next_start: i64 = 0
        self.at_end = False
        self.at_boundary = False
        self.at_opcode = False
        self.assigns = False  # An `=` follows, which is not a token of its own.
        self.next_start = skip_blanks(self.text, 0)
        self.advance()

    def advance(self) -> None:
        text, token = self.text, self.token
        start = position = self.next_start
        key: i64 = 0
        marks: i64 = 0
        first: i64 = text[position]
        byte = first
        sort: i64 = CLASS[byte]
        while sort <= MARK:
            key = (key * 257 + byte) & KEY_MASK
            marks += sort
            position += 1
            byte = text[position]
            sort = CLASS[byte]
        token.is_id = first == PERCENT and marks == 1 and position > start + 1 and sort != QUOTING
        if sort == QUOTING:
            position = skip_quoted(text, position)
            key = -1  # No table holds such a token.
        elif position == start and byte:
            position += 1
        self.previous_start, self.previous_end = token.start, token.end
        token.start, token.end, token.key, token.first = start, position, key, first
        self.at_end = position == start
        self.at_opcode = first == ord("O") and text[start + 1] == ord("p") and ord("A") <= text[start + 2] <= ord("Z")
        position = skip_blanks(text, position)
        self.assigns = text[position] == EQUALS and CLASS[text[position + 1]] > MARK
        self.next_start = skip_blanks(text, position + 1) if self.assigns else position
        self.at_boundary = self.at_end or self.assigns or self.at_opcode


def skip_blanks(text: bytes, position: i64) -> i64:
    while True:
        while text[position] == SPACE:  # Half of most listings.
            position += 1
        sort: i64 = CLASS[text[position]]
        if sort == BLANK:
            position += 1
        elif sort == COMMENT:
            while text[position] != NEWLINE and text[position]:
                position += 1
        else:
            return position


def skip_quoted(text: bytes, position: i64) -> i64:
    quoted = False
    while text[position] and (quoted or CLASS[text[position]] in (LETTER, MARK, QUOTING)):
        if text[position] == QUOTE:
            quoted = not quoted
        position += 2 if text[position] == BACKSLASH and text[position + 1] else 1
    return position


class Symbol:
    """A spelling in a table. `value`, `declaration` and `type` mean what the table's owner says."""

    def __init__(self, token: Token, value: i64, following: "Symbol | None") -> None:
        self.start = token.start
        self.length = token.end - token.start
        self.key = token.key
        self.following = following  # In the same bucket.
        self.value = value
        self.declaration: i64 = 0
        self.type: i64 = -1


class Table:
    """Symbols that are all spelt in one text, which also says how many to expect."""

    def __init__(self, text: bytes, bytes_per_symbol: i64) -> None:
        size: i64 = 16
        while size * bytes_per_symbol < len(text):
            size *= 2
        self.text: Final = text
        self.buckets = vec[Symbol | None]([None] * size)

    def bucket(self, key: i64) -> i64:
        return ((key ^ key >> 28) & 0x3FFFFFFF) * 0x9E3779B1 >> 24 & (len(self.buckets) - 1)

    def find(self, token: Token) -> Symbol | None:
        symbol = self.buckets[self.bucket(token.key)]
        while symbol is not None and not (symbol.key == token.key and self.spells(symbol, token)):
            symbol = symbol.following
        return symbol

    def spells(self, symbol: Symbol, token: Token) -> bool:
        """For a symbol that has the token's key."""
        if symbol.length != token.end - token.start:
            return False
        for index in range(i64(0), symbol.length - KEYED, 8):
            if read_i64_le(self.text, symbol.start + index) != read_i64_le(token.text, token.start + index):
                return False
        return True

    def add(self, token: Token, value: i64) -> Symbol:
        bucket = self.bucket(token.key)
        symbol = self.buckets[bucket] = Symbol(token, value, self.buckets[bucket])
        return symbol

    def spelling(self, symbol: Symbol) -> bytes:
        return self.text[symbol.start : symbol.start + symbol.length]

    def symbols(self) -> list[Symbol]:
        found: list[Symbol] = []
        for symbol in self.buckets:
            while symbol is not None:
                found.append(symbol)
                symbol = symbol.following
        return found


def table_of(words: list[str]) -> Table:
    """The value of each word is its index."""
    scanner = Scanner(" ".join(words).encode())
    table = Table(scanner.text, 8)
    for index in range(len(words)):
        table.add(scanner.token, index)
        scanner.advance()
    return table
