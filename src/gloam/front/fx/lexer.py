"""Bytes to tokens, one at a time. The loops here see every byte of an effect, so they work on native integers."""

from __future__ import annotations

from typing import Final

from librt.strings import read_i64_le
from mypy_extensions import i64, u8

from gloam.front.fx.origins import Origins
from gloam.front.fx.predefined import NAME_ENDS
from gloam.front.fx.tokens import (
    END_OF_FILE,
    END_OF_LINE,
    KEYWORDS,
    NAME,
    NUMBER,
    PUNCTUATION,
    STRAY,
    STRING,
    Symbol,
    word,
)
from gloam.source.files import LENGTH_BITS, LENGTH_MASK, SourceFile
from gloam.source.limits import MAX_TOKENS

TAB: Final = 9
LINE_FEED: Final = 10
RETURN: Final = 13
SPACE: Final = 32
QUOTE: Final = 34
POUND: Final = 35
STAR: Final = 42
PLUS: Final = 43
MINUS: Final = 45
POINT: Final = 46
SLASH: Final = 47
EQUALS: Final = 61
BACKSLASH: Final = 92
LOWER_CASE: Final = 32
LETTER_E: Final = 101
LETTER_R: Final = 114
LETTER_X: Final = 120

HALF: Final = 0xFFFFFFFF
KNOWN_MASK: Final = (1 << 12) - 1
PADDING: Final = bytes(8)
# The classes of bytes, of which most have none. Those that can be in a word come last.
BLANK: Final = 1  # Or the start of a comment or a splice.
LONE: Final = 2  # Punctuation that no longer token starts with.
DIGIT: Final = 3
LETTER: Final = 4
_MEMBERS: Final = {
    BLANK: "".join(map(chr, range(1, SPACE + 1))) + "/\\",
    LONE: "()[]{},;?~",
    DIGIT: "0123456789",
    LETTER: "".join([chr(c) for c in range(128) if chr(c).isidentifier()]),
}
CLASSES: Final = bytes([sum([each for each, members in _MEMBERS.items() if chr(c) in members]) for c in range(256)])
# The bytes that matter in text that is being skipped.
NOTABLE: Final = bytes([c in b'\0\n"/\\' for c in range(256)])
# Punctuation by its first byte: alone, doubled, and before `=`.
SINGLE: Final = [PUNCTUATION.get(chr(c), END_OF_FILE) for c in range(256)]
DOUBLED: Final = [PUNCTUATION.get(chr(c) * 2) for c in range(256)]
WITH_EQUALS: Final = [PUNCTUATION.get(chr(c) + "=") for c in range(256)]


def _head(text: bytes, start: i64, end: i64) -> i64:
    """The first eight bytes of a word, as one number. Words are hashed and compared so, and not byte by byte."""
    eight = read_i64_le(text, start)
    return eight if end - start >= 8 else eight & (i64(1) << 8 * (end - start)) - 1


def _mixed(hash: i64, eight: i64) -> i64:
    """Words are ASCII, so the sum stays below 2**63."""
    return ((eight & HALF ^ hash) * 0x2545F491 + (eight >> 32) * 0x61C88647) >> 20 & HALF


def _hash(text: bytes, start: i64, end: i64, head: i64) -> i64:
    hash = _mixed(0, head)
    while end - start > 8:
        end -= 8
        hash = _mixed(hash, read_i64_le(text, end))
    return hash


def _known() -> bytes:
    """Marks the hashes of keywords and predefined macros, so that other new words need not be looked up."""
    marks = bytearray(KNOWN_MASK + 1)
    for text in [*KEYWORDS, *NAME_ENDS]:
        data = text.encode() + PADDING
        marks[_hash(data, 0, len(text), _head(data, 0, len(text))) & KNOWN_MASK] = 1
    return bytes(marks)


MAY_BE_KNOWN: Final = _known()


class Text:
    """What is scanned. The zeros at its end stop every loop, even one that looks a little ahead.

    It is also kept as a string of one character a byte, since compiled code searches and slices those far faster.
    """

    def __init__(self, data: bytes, base: int) -> None:
        self.data = data + PADDING
        self.characters = data.decode("latin1")
        self.base: i64 = base


class Lexer:
    """`scan` leaves the token in `symbol`, `span` and `is_spaced`. A line ends only `in_directive`."""

    def __init__(self, origins: Origins, file: SourceFile) -> None:
        self.origins = origins
        self.file = file
        self.text = Text(file.data, file.base)
        self.position: i64 = 0
        self.in_directive = False
        self.symbol = END_OF_FILE
        self.span = 0
        self.is_spaced = False
        self.table: list[Symbol | None] = [None] * 512
        self.symbol_count: i64 = 0
        self.token_count: i64 = 0

    def scan(self) -> None:
        text, classes = self.text.data, CLASSES
        start = self.position
        if text[start] == SPACE:
            start += 1
        kind: u8 = classes[text[start]]
        if kind == BLANK:
            start = self._after_blanks(start)
            kind = classes[text[start]]
        end = start + 1
        if kind == LETTER:
            while classes[text[end]] >= DIGIT:
                end += 1
            self.symbol = self._intern(start, end)
        elif kind == LONE:
            self.symbol = SINGLE[text[start]]
        elif kind == DIGIT or (text[start] == POINT and classes[text[end]] == DIGIT):
            end = self._scan_number(start)
        else:
            end = self._scan_other(start)
        self.is_spaced = start != self.position
        self.position = end
        self.span = int((self.text.base + start) << LENGTH_BITS | (end - start) & LENGTH_MASK)
        self.token_count += 1
        if self.token_count > MAX_TOKENS and self.text.base:  # Text that macros have pasted has no place.
            self.origins.stop(self.span, "limit", f"the effect has more than {MAX_TOKENS:,} tokens")

    def _after_blanks(self, position: i64) -> i64:
        text = self.text.data
        while True:
            c: i64 = text[position]
            if c <= SPACE:
                if c == 0 or (c == LINE_FEED and self.in_directive):
                    return position
                position += 1
            elif c == SLASH or c == BACKSLASH:
                after = self._after_comment(position) if c == SLASH else self._after_splice(position)
                if after == position:
                    return position
                position = after
            else:
                return position

    def _after_comment(self, start: i64) -> i64:
        characters = self.text.characters
        second: i64 = self.text.data[start + 1]
        if second == SLASH:
            end = characters.find("\n", int(start))
            return end if end >= 0 else len(characters)
        if second != STAR:
            return start
        end = characters.find("*/", int(start + 2))
        if end < 0:
            span = int((self.text.base + start) << LENGTH_BITS | 2)
            self.origins.stop(span, "syntax", "this comment is never closed")
        return end + 2

    def _after_splice(self, start: i64) -> i64:
        """Past a backslash that joins two lines, or that ends the last."""
        position = start + 1
        while self.text.data[position] in (SPACE, TAB, RETURN):
            position += 1
        return position + 1 if self.text.data[position] == LINE_FEED else position if self._is_end(position) else start

    def _after_string(self, start: i64) -> i64:
        """At the closing quote, or at the end of the line if there is none."""
        text = self.text.data
        position = start + 1
        c: i64 = text[position]
        while c != QUOTE and c != LINE_FEED and c != 0:
            if c == BACKSLASH:
                position += 2 if text[position + 1] == RETURN else 1
            position += 1
            c = text[position]
        return min(position, len(text) - len(PADDING))

    def _is_end(self, position: i64) -> bool:
        return position >= len(self.text.characters)

    def _scan_number(self, start: i64) -> i64:
        text = self.text.data
        is_decimal = text[start + 1] | LOWER_CASE != LETTER_X
        may_have_point = is_decimal
        end = start
        while True:
            c: i64 = text[end]
            if c == POINT and may_have_point:
                may_have_point = False
            elif CLASSES[c] == LETTER:
                # In `1.0.xxx` and `1u.xx` the number ends before the swizzle, and so it does in `1.xxx`.
                if is_decimal and text[end - 1] == POINT and (c == LETTER_X or c == LETTER_R):
                    end -= 1
                    break
                may_have_point = False
            elif CLASSES[c] != DIGIT:
                if (c != PLUS and c != MINUS) or not is_decimal or text[end - 1] | LOWER_CASE != LETTER_E:
                    break
            end += 1
        self.symbol = self._intern(start, end)
        return end

    def _scan_other(self, start: i64) -> i64:
        text = self.text.data
        c: i64 = text[start]
        single = SINGLE[c]
        if single is not END_OF_FILE:
            second: i64 = text[start + 1]
            longer = DOUBLED[c] if second == c else WITH_EQUALS[c] if second == EQUALS else None
            if longer is None:
                self.symbol = single
                return start + 1
            longest = PUNCTUATION.get(longer.text + "=") if text[start + 2] == EQUALS else None
            self.symbol = longer if longest is None else longest
            return start + len(self.symbol.text)
        if c == LINE_FEED or self._is_end(start):
            self.symbol = END_OF_LINE if self.in_directive else END_OF_FILE
            return start
        end = start + 1
        kind = STRAY
        if c == QUOTE:
            end = self._after_string(start)
            if text[end] == QUOTE:
                kind = STRING
                end += 1
        else:
            while 128 <= text[end] < 192:
                end += 1
        self.symbol = Symbol(kind, _decoded(self.text.characters[int(start) : int(end)]))
        return end

    def _intern(self, start: i64, end: i64) -> Symbol:
        text = self.text.data
        length = end - start
        head, tail = _head(text, start, end), read_i64_le(text, end - 8) if length > 8 else i64(0)
        hash = _hash(text, start, end, head)
        symbol = self.table[hash & (len(self.table) - 1)]
        while symbol is not None:
            if symbol.head == head and symbol.tail == tail and symbol.hash == hash and len(symbol.text) == length:
                if length <= 16 or symbol.text == self.text.characters[int(start) : int(end)]:
                    return symbol
            symbol = symbol.next
        spelling = self.text.characters[int(start) : int(end)]
        if CLASSES[text[start]] != LETTER:
            made = Symbol(NUMBER, spelling)
        else:
            made = self.new_word(spelling) if MAY_BE_KNOWN[hash & KNOWN_MASK] else Symbol(NAME, spelling)
        made.head, made.tail, made.hash = head, tail, hash
        self._link(made)
        self.symbol_count += 1
        if self.symbol_count > len(self.table):
            symbols = self.symbols()
            self.table = [None] * (8 * len(self.table))
            for each in symbols:
                self._link(each)
        return made

    def symbols(self) -> list[Symbol]:
        found: list[Symbol] = []
        for symbol in self.table:
            while symbol is not None:
                found.append(symbol)
                symbol = symbol.next
        return found

    def _link(self, symbol: Symbol) -> None:
        index = symbol.hash & (len(self.table) - 1)
        symbol.next = self.table[index]
        self.table[index] = symbol

    def new_word(self, text: str) -> Symbol:
        return word(text)

    def is_first_on_line(self) -> bool:
        """Whether only blanks, or a comment, come before the one-byte token that was just scanned."""
        text = self.text.data
        position = self.position - 2
        while position >= 0 and text[position] <= SPACE and text[position] != LINE_FEED:
            position -= 1
        return position < 0 or text[position] == LINE_FEED or text[position] == SLASH

    def skip_line(self) -> None:
        """Goes to the end of the line, without making tokens."""
        text, notable = self.text.data, NOTABLE
        position = self.position
        while True:
            c: u8 = text[position]
            while not notable[c]:
                position += 1
                c = text[position]
            if c == QUOTE:
                position = self._after_string(position)
                position += 1 if text[position] == QUOTE else 0
            elif c == SLASH or c == BACKSLASH:
                after = self._after_comment(position) if c == SLASH else self._after_splice(position)
                position = max(after, position + 1)
            elif c == LINE_FEED or self._is_end(position):
                self.position = position
                return
            else:
                position += 1

    def skip_to_directive(self) -> bool:
        """Goes past the next `#` that starts a line. False at the end of the file."""
        self.in_directive = False
        while True:
            self.skip_line()
            self.position = self._after_blanks(self.position)
            if self._is_end(self.position):
                return False
            if self.text.data[self.position] == POUND:
                self.position += 1
                self.in_directive = True
                return True


def _decoded(characters: str) -> str:
    """Effects are written on Windows, where what is not UTF-8 is most often its Western code page."""
    if characters.isascii():
        return characters
    data = characters.encode("latin1")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")
