"""Assembly text to a binary, word for word as spirv-as makes it."""

import re
from bisect import bisect_right
from contextlib import suppress
from typing import Final

from librt.strings import BytesWriter, write_u32_le
from mypy_extensions import i64, u8, u32

from gloam.source.diagnostic import Place
from gloam.source.files import NOWHERE, SourceMap, make_span
from gloam.source.limits import MAX_SOURCE_BYTES
from gloam.source.pause import compiling
from gloam.source.report import Reporter, place_of
from gloam.spirv import grammar, op
from gloam.spirv.environment import DEFAULT, environment_named
from gloam.spirv.grammar import Entry
from gloam.spirv.header import HEADER_WORDS, header
from gloam.spirv.literals import NO_ENCODING, float_format, parse_float, parse_integer
from gloam.spirv.parser import Parser, Receiver
from gloam.spirv.scanner import Scanner, Symbol, Table, Token

MAX_WORDS: Final = 0xFFFF
BYTES_PER_ID: Final = 40  # Fewer than most text has.
EMPTY_HEADER: Final = bytes(4 * HEADER_WORDS)
REST_OF_LINE: Final = re.compile(rb"[^;\r\n\0]*")
VERSION_COMMENT: Final = re.compile(rb"(?:\s*+;[^\n]*+\n)*?\s*+; Version: (1\.[0-6])(?![0-9])")


class Encoder(Receiver):
    """Numbers the ids in the order that they appear, around those that are `preserved`.

    The symbol of an id has its number as `value`. `declaration` is the position at which it is declared as a type, and
    `type` the position at which its own type is.
    """

    def __init__(self, text: bytes, preserved: set[int]) -> None:
        self.out: Final = BytesWriter()
        self.ids: Final = Table(text, BYTES_PER_ID)
        self.preserved = preserved
        self.next_id: i64 = 1
        self.bound: i64 = 1
        self.start: i64 = 0  # Of the instruction in hand.
        self.first: Symbol | None = None  # The ids in its first two words.
        self.second: Symbol | None = None
        self.out.write(EMPTY_HEADER)

    def size(self) -> i64:
        return len(self.out) >> 2

    def at(self, position: i64) -> i64:
        out, offset = self.out, 4 * position
        return i64(out[offset]) | i64(out[offset + 1]) << 8 | i64(out[offset + 2]) << 16 | i64(out[offset + 3]) << 24

    def put(self, position: i64, value: i64) -> None:
        for index in range(i64(4)):
            self.out[4 * position + index] = u8(value >> 8 * index & 0xFF)

    def begin(self, offset: i64) -> None:
        self.start = self.size()
        self.first = self.second = None
        write_u32_le(self.out, 0)

    def word(self, value: i64) -> None:
        write_u32_le(self.out, u32(value))

    def id(self, token: Token) -> None:
        symbol = self.ids.find(token)
        if symbol is None:
            symbol = self.ids.add(token, self.new_id(token))
            self.bound = max(self.bound, symbol.value + 1)
        if self.size() == self.start + 1:
            self.first = symbol
        elif self.size() == self.start + 2:
            self.second = symbol
        write_u32_le(self.out, u32(symbol.value))

    def new_id(self, token: Token) -> i64:
        if not token.is_id:
            raise ValueError(f"expected an id, which is `%` and letters, digits or `_`, but found `{token.name()}`")
        if len(self.preserved):
            number = number_of(token)
            if number is not None:
                return number
            while self.next_id in self.preserved:
                self.next_id += 1
        self.next_id += 1
        return self.next_id - 1

    def string(self, value: bytes) -> None:
        self.out.write(value)
        for _ in range(4 - len(value) % 4):
            self.out.append(0)

    def number(self, token: Token, entry: Entry) -> None:
        first = self.first
        declaration = 0 if first is None else max(first.type, 0) if entry.value == op.Switch else first.declaration
        opcode = self.at(declaration) & 0xFFFF
        if opcode != op.TypeInt and (opcode != op.TypeFloat or entry.value == op.Switch):
            need = "a selector that is an integer" if entry.value == op.Switch else "an integer or float type"
            raise ValueError(f"{entry.name} needs {need}, defined before it, to give this number a size")
        width: int = self.at(declaration + 2)
        third: int = self.at(declaration + 3) if self.at(declaration) >> 16 > 3 else NO_ENCODING
        form = float_format(width, third)
        if opcode == op.TypeInt and 0 < width <= 64:
            bits: int = token.digits() if width >= 32 else -1
            bits = bits if bits >= 0 else parse_integer(token.name(), width, third != 0)
        elif opcode == op.TypeFloat and form is not None:
            bits = parse_float(token.name(), form)
        else:
            raise ValueError(f"a number of {width} bits can only be written as raw words, such as `!0x1`")
        self.word(bits & 0xFFFFFFFF)
        if width > 32:
            self.word(bits >> 32 & 0xFFFFFFFF)

    def finish(self, entry: Entry | None) -> None:
        start = self.start
        size = self.size() - start
        if entry is None:  # The room that `begin` left is not needed.
            for position in range(start, start + size - 1):
                self.put(position, self.at(position + 1))
            self.out.truncate(len(self.out) - 4)
            return
        if size > MAX_WORDS:
            raise ValueError(f"this instruction has {size} words, but the most is {MAX_WORDS}")
        self.put(start, size << 16 | entry.value)
        first, second = self.first, self.second
        if entry.has_type and first is not None and second is not None:
            if second.type >= 0:
                raise ValueError(f"{self.ids.spelling(second).decode()} is defined twice")
            second.type = first.declaration
        elif entry.has_result and first is not None and entry.value != op.Label and entry.value in grammar.TYPE_OPCODES:
            if first.declaration:
                raise ValueError(f"{self.ids.spelling(first).decode()} is defined twice")
            first.declaration = start
        if entry.value == op.TypeFloat and size == 4 and not float_format(self.at(start + 2), self.at(start + 3)):
            raise ValueError(f"this encoding is not {self.at(start + 2)} bits wide")

    def binary(self, version: int) -> bytes:
        for position, word in enumerate(header(version, self.bound & 0xFFFFFFFF)):
            self.put(position, word)
        return self.out.getvalue()


def number_of(token: Token) -> int | None:
    if token.text[token.start + 1 : token.start + 2].isdigit():
        with suppress(ValueError):
            return parse_integer(token.name()[1:], 32, False)
    return None


def numeric_ids(text: bytes) -> set[int]:
    scanner, seen = Scanner(text), Table(text, BYTES_PER_ID)
    while not scanner.at_end:
        if scanner.token.is_id and seen.find(scanner.token) is None:
            number = number_of(scanner.token)
            seen.add(scanner.token, -1 if number is None else number)
        scanner.advance()
    return {symbol.value for symbol in seen.symbols() if symbol.value >= 0}


def read_text(text: str | bytes, path: str) -> SourceMap:
    if isinstance(text, str):
        with suppress(UnicodeEncodeError):  # The disassembler keeps bytes that are not UTF-8 as surrogates.
            text = text.encode("utf-8", "surrogateescape")
    sources = SourceMap()
    if len(sources.add(path, text).data) > MAX_SOURCE_BYTES:
        Reporter(sources).stop(NOWHERE, "limit", f"the text is longer than {MAX_SOURCE_BYTES} bytes")
    return sources


def encode(sources: SourceMap, env: str | None, encoder: Encoder) -> bytes:
    file, reporter = sources.files[0], Reporter(sources)
    if env is None:
        comment = VERSION_COMMENT.match(file.data)
        env = f"spv{comment[1].decode()}" if comment else DEFAULT
    version = environment_named(env).version
    Parser(file, reporter, encoder, version).parse()
    reporter.raise_errors()
    return encoder.binary(version)


class Tracer(Encoder):
    """An encoder that can say where in the text each word came from."""

    def __init__(self, sources: SourceMap) -> None:
        super().__init__(sources.files[0].data, set())
        self.sources = sources
        self.starts: list[int] = []
        self.offsets: list[int] = []  # In the source map, for each of `starts`.

    def begin(self, offset: i64) -> None:
        super().begin(offset)
        self.starts.append(self.start)
        self.offsets.append(offset)

    def place(self, position: int) -> Place:
        """The line of the instruction that holds a word, marked up to any comment."""
        file, start = self.sources.files[0], self.offsets[bisect_right(self.starts, position) - 1]
        rest = REST_OF_LINE.match(file.data, start - file.base)
        return place_of(self.sources, make_span(start, start + (len(rest[0].rstrip()) if rest else 0)))

    def names(self) -> dict[int, bytes]:
        return {symbol.value: self.ids.spelling(symbol)[1:] for symbol in self.ids.symbols()}


def assemble(text: str | bytes, env: str | None = None, *, preserve_numeric_ids: bool = False, path: str = "") -> bytes:
    """The binary, or ShaderError. Its version is `env`'s, or else that of a `; Version:` comment, or the newest."""
    with compiling:
        sources = read_text(text, path)
        data = sources.files[0].data
        return encode(sources, env, Encoder(data, numeric_ids(data) if preserve_numeric_ids else set()))
