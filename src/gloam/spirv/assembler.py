"""Assembly text to a binary, word for word as spirv-as makes it."""

import re
from bisect import bisect_right
from contextlib import suppress
from typing import Final

from librt.strings import BytesWriter, write_u32_le
from librt.vecs import append, pop, vec
from mypy_extensions import i64, u32

from gloam.source.diagnostic import Place
from gloam.source.files import NOWHERE, SourceFile, SourceMap, make_span
from gloam.source.limits import MAX_SOURCE_BYTES
from gloam.source.pause import compiling
from gloam.source.report import Reporter, place_of
from gloam.spirv import grammar, op
from gloam.spirv.environment import DEFAULT, environment_named
from gloam.spirv.grammar import Entry
from gloam.spirv.header import HEADER_WORDS, header
from gloam.spirv.literals import NO_ENCODING, float_format, parse_float, parse_integer
from gloam.spirv.parser import PERCENT, Parser, Receiver
from gloam.spirv.scanner import Scanner, Token

MAX_WORDS: Final = 0xFFFF
NAME_BYTES: Final = bytes([int(byte < 128 and (chr(byte).isalnum() or chr(byte) == "_")) for byte in range(256)])
REST_OF_LINE: Final = re.compile(rb"[^;\r\n\0]*")
VERSION_COMMENT: Final = re.compile(rb"(?:\s*+;[^\n]*+\n)*?\s*+; Version: (1\.[0-6])(?![0-9])")


class Encoder(Receiver):
    """Numbers the ids in the order that they appear, around those that are `preserved`."""

    def __init__(self, preserved: set[int]) -> None:
        self.words = vec[u32]([0] * HEADER_WORDS)
        self.start: i64 = 0
        self.starts = vec[i64]()
        self.offsets = vec[i64]()  # In the text, for each of `starts`.
        self.preserved = preserved
        self.next_id: i64 = 1
        self.bound: i64 = 1
        self.first: Token | None = None  # The first two ids of the instruction.
        self.second: Token | None = None

    def begin(self, offset: i64) -> None:
        self.start = len(self.words)
        self.starts = append(self.starts, self.start)
        self.offsets = append(self.offsets, offset)
        self.first = self.second = None
        self.word(0)

    def word(self, value: i64) -> None:
        self.words = append(self.words, u32(value))

    def id(self, token: Token) -> None:
        if not token.id:
            token.id = self.new_id(token)
            self.bound = max(self.bound, token.id + 1)
        if len(self.words) == self.start + 1:
            self.first = token
        elif len(self.words) == self.start + 2:
            self.second = token
        self.word(token.id)

    def new_id(self, token: Token) -> i64:
        if not is_id(token):
            raise ValueError(f"expected an id, which is `%` and letters, digits or `_`, but found `{token.name()}`")
        if self.preserved:
            number = number_of(token)
            if number is not None:
                return number
            while self.next_id in self.preserved:
                self.next_id += 1
        self.next_id += 1
        return self.next_id - 1

    def string(self, value: bytes) -> None:
        word: i64 = 0
        for index in range(len(value)):
            word |= value[index] << 8 * (index & 3)
            if index & 3 == 3:
                self.word(word)
                word = 0
        self.word(word)

    def at(self, position: i64) -> i64:
        return i64(self.words[position])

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
        if entry is None:
            for position in range(start, len(self.words) - 1):
                self.words[position] = self.words[position + 1]
            self.words, _ = pop(self.words)
            return
        size = len(self.words) - start
        if size > MAX_WORDS:
            raise ValueError(f"this instruction has {size} words, but the most is {MAX_WORDS}")
        self.words[start] = u32(size << 16 | entry.value)
        first, second = self.first, self.second
        if entry.has_type and first is not None and second is not None:
            if second.type >= 0:
                raise ValueError(f"{second.name()} is defined twice")
            second.type = first.declaration
        elif entry.has_result and first is not None and entry.value != op.Label and entry.value in grammar.TYPE_OPCODES:
            if first.declaration:
                raise ValueError(f"{first.name()} is defined twice")
            first.declaration = start
        if entry.value == op.TypeFloat and size == 4 and not float_format(self.at(start + 2), self.at(start + 3)):
            raise ValueError(f"this encoding is not {self.at(start + 2)} bits wide")

    def binary(self, version: int) -> bytes:
        for position, word in enumerate(header(version, self.bound & 0xFFFFFFFF)):
            self.words[position] = u32(word)
        out = BytesWriter()
        for each in self.words:
            write_u32_le(out, each)
        return out.getvalue()


def is_id(token: Token) -> bool:
    for position in range(token.start + 1, token.end):
        if not NAME_BYTES[token.text[position]]:
            return False
    return token.first == PERCENT and token.end - token.start > 1


def number_of(token: Token) -> int | None:
    if token.first == PERCENT and token.text[token.start + 1 : token.start + 2].isdigit():
        with suppress(ValueError):
            return parse_integer(token.name()[1:], 32, False)
    return None


def numeric_ids(file: SourceFile) -> set[int]:
    scanner = Scanner(file)
    scanner.rewind()
    while not scanner.at_end:
        scanner.advance()
    return {number for number in [number_of(token) for token in scanner.tokens()] if number is not None}


class Assembly:
    """A binary, with the text that it came from."""

    def __init__(self, text: str | bytes, env: str | None, preserve_numeric_ids: bool, path: str) -> None:
        if isinstance(text, str):
            with suppress(UnicodeEncodeError):  # The disassembler keeps bytes that are not UTF-8 as surrogates.
                text = text.encode("utf-8", "surrogateescape")
        self.sources = SourceMap()
        file = self.sources.add(path, text)
        reporter = Reporter(self.sources)
        if len(file.data) > MAX_SOURCE_BYTES:
            reporter.stop(NOWHERE, "limit", f"the text is longer than {MAX_SOURCE_BYTES} bytes")
        if env is None:
            comment = VERSION_COMMENT.match(file.data)
            env = f"spv{comment[1].decode()}" if comment else DEFAULT
        version = environment_named(env).version
        encoder = Encoder(numeric_ids(file) if preserve_numeric_ids else set())
        parser = Parser(file, reporter, encoder, version)
        parser.parse()
        reporter.raise_errors()
        self.binary = encoder.binary(version)
        self.encoder = encoder
        self.scanner = parser.scanner

    def place(self, position: int) -> Place:
        """The line of the instruction that holds a word, marked up to any comment."""
        start = self.encoder.offsets[bisect_right(list(self.encoder.starts), position) - 1]
        rest = REST_OF_LINE.match(self.scanner.text, start - self.scanner.base)
        return place_of(self.sources, make_span(start, start + (len(rest[0].rstrip()) if rest else 0)))

    def names(self) -> dict[int, bytes]:
        return {token.id: token.spelling()[1:] for token in self.scanner.tokens() if token.id}


def assemble(text: str | bytes, env: str | None = None, *, preserve_numeric_ids: bool = False, path: str = "") -> bytes:
    """The binary, or ShaderError. Its version is `env`'s, or else that of a `; Version:` comment, or the newest."""
    with compiling:
        return Assembly(text, env, preserve_numeric_ids, path).binary
