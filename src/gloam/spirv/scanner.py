"""Splits assembly text into tokens, on demand. Each spelling has one `Token`, on which what is known of it is kept."""

from typing import Final

from mypy_extensions import i64

from gloam.source.files import SourceFile, make_span
from gloam.spirv.grammar import Entry, Kind

# What a byte does to a token.
PART: Final = 0
BLANK: Final = 1
COMMENT: Final = 2
PUNCTUATION: Final = 3
QUOTING: Final = 4
END: Final = 5
_CLASSES: Final = {b" \t\r\n": BLANK, b";": COMMENT, b",()": PUNCTUATION, b'"\\': QUOTING, b"\0": END}
CLASS: Final = bytes([sum([sort for group, sort in _CLASSES.items() if byte in group]) for byte in range(256)])
NEWLINE: Final = 10
QUOTE: Final = 34
ZERO: Final = 48
EQUALS: Final = 61
BACKSLASH: Final = 92
KEY_MASK: Final = (1 << 54) - 1
KEYED: Final = 6  # How many of the last bytes of a token follow from its key and its other bytes.


class Token:
    def __init__(self, text: bytes, start: i64, end: i64, key: i64, following: "Token | None") -> None:
        self.text = text
        self.start = start
        self.end = end
        self.key = key
        self.following = following  # In the same bucket.
        self.first: i64 = text[start]
        self.is_opcode = end - start > 2 and text[start] == 79 and text[start + 1] == 112 and 64 < text[start + 2] < 91
        # What the token last meant, and as which kind of operand.
        self.kind: Kind | None = None
        self.entry: Entry | None = None
        self.value: i64 = 0
        # For whoever receives the instructions: as an id, its number, what it declares as a type, and its type.
        self.id: i64 = 0
        self.declaration: i64 = 0
        self.type: i64 = -1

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
    """`token` is the current token. `at_boundary` says that it starts an instruction, or that the text has ended."""

    def __init__(self, file: SourceFile) -> None:
        self.text = file.data + b"\0\0"
        self.base = file.base
        self.buckets: list[Token | None] = [None] * (64 << (len(self.text) >> 12).bit_length())
        self.token = Token(self.text, 0, 0, 0, None)
        self.start: i64 = 0
        self.end: i64 = 0
        self.previous_end: i64 = 0
        self.next_start: i64 = 0
        self.at_end = False
        self.at_boundary = False
        self.assigns = False  # An `=` follows, which is not a token of its own.

    def rewind(self) -> None:
        self.next_start = self.skip_blanks(0)
        self.advance()

    def span(self) -> int:
        return make_span(self.base + self.start, self.base + self.end)

    def advance(self) -> None:
        text = self.text
        start = position = self.next_start
        key: i64 = 0
        byte: i64 = text[position]
        while CLASS[byte] == PART:
            key = (key * 257 + byte) & KEY_MASK
            position += 1
            byte = text[position]
        if CLASS[byte] == QUOTING:
            end = self.skip_quoted(position)
            while position < end:
                key = (key * 257 + text[position]) & KEY_MASK
                position += 1
        elif position == start and byte:
            key = byte
            position += 1
        self.previous_end = self.end
        self.start = start
        self.end = position
        self.token = self.intern(start, position, key)
        self.next_start = position = self.skip_blanks(position)
        self.at_end = self.end == start
        self.assigns = text[position] == EQUALS and CLASS[text[position + 1]] != PART
        if self.assigns:
            self.next_start = self.skip_blanks(position + 1)
        self.at_boundary = self.at_end or self.assigns or self.token.is_opcode

    def skip_blanks(self, position: i64) -> i64:
        text = self.text
        while True:
            while CLASS[text[position]] == BLANK:
                position += 1
            if CLASS[text[position]] != COMMENT:
                return position
            while text[position] != NEWLINE and text[position]:
                position += 1

    def skip_quoted(self, position: i64) -> i64:
        text = self.text
        quoted = False
        while text[position] and (quoted or CLASS[text[position]] in (PART, QUOTING)):
            if text[position] == QUOTE:
                quoted = not quoted
            position += 2 if text[position] == BACKSLASH and text[position + 1] else 1
        return position

    def intern(self, start: i64, end: i64, key: i64) -> Token:
        bucket = ((key ^ key >> 24) & 0x3FFFFFFF) * 0x9E3779B1 >> 24 & (len(self.buckets) - 1)
        token = self.buckets[bucket]
        while token is not None:
            if (
                token.key == key
                and token.end - token.start == end - start
                and (end - start <= KEYED or self.repeats(token, start))
            ):
                return token
            token = token.following
        token = self.buckets[bucket] = Token(self.text, start, end, key, self.buckets[bucket])
        return token

    def repeats(self, token: Token, start: i64) -> bool:
        """Whether a token of the same key and length is at `start`."""
        text = self.text
        for index in range(token.end - token.start - KEYED):
            if text[token.start + index] != text[start + index]:
                return False
        return True

    def tokens(self) -> list[Token]:
        """Every distinct token so far."""
        found: list[Token] = []
        for token in self.buckets:
            while token is not None:
                found.append(token)
                token = token.following
        return found
