"""Parses inline SPIR-V with the assembler's parser, and finds each of its lines in the Python file."""

from __future__ import annotations

import re
from typing import Final

from mypy_extensions import i64

from gloam.front.python.body import Body
from gloam.front.python.faults import Fault, Reported
from gloam.source.files import SourceMap, make_span, span_start
from gloam.source.report import Reporter
from gloam.spirv.environment import V1_6
from gloam.spirv.grammar import Entry
from gloam.spirv.parser import Parser, Receiver
from gloam.spirv.scanner import Token

INFERRED: Final = "_"
ID: Final = re.compile(r"%\w+|(typeof\*?)?\{\w+\}|_")


class Number:
    """A literal whose width is that of a type."""

    def __init__(self, text: str) -> None:
        self.text = text


class Line:
    """An instruction. An operand is the spelling of an id, a word, or a `Number`. `type` and `result` may be empty."""

    def __init__(self, entry: Entry, operands: list[str | int | Number], span: int) -> None:
        self.entry = entry
        self.name = entry.name
        self.opcode = int(entry.value)
        self.span = span
        self.type = str(operands[0]) if entry.has_type else ""
        self.result = str(operands[int(entry.has_type)]) if entry.has_result else ""
        self.operands = operands[int(entry.has_type) + int(entry.has_result) :]
        self.ids = [each for each in self.operands if isinstance(each, str)]
        self.words = [each for each in self.operands if isinstance(each, int)]


class Collector(Receiver):
    """`spans` has the place in the Python file of each line of the text."""

    def __init__(self, sources: SourceMap, spans: list[int]) -> None:
        self.file = sources.files[0]
        self.spans = spans
        self.lines: list[Line] = []
        self.operands: list[str | int | Number] = []
        self.span = 0
        self.text = b""

    def begin(self, offset: i64) -> None:
        self.operands = []
        line = self.file.line_of(offset)
        start, end = self.file.line_range(line)
        self.span, self.text = self.spans[line - 1], self.file.data[start:end]

    def id(self, token: Token) -> None:
        name = token.name()
        if not ID.fullmatch(name):
            constant = "; a constant is declared first, as in `%one = OpConstant typeof{x} 1`" if name.isdigit() else ""
            raise ValueError(f"expected an id such as `%name`, `{{name}}` or `typeof{{name}}`, not `{name}`{constant}")
        self.operands.append(name)

    def word(self, value: i64) -> None:
        self.operands.append(int(value))

    def string(self, value: bytes) -> None:
        for start in range(0, len(value) + 1, 4):
            self.operands.append(int.from_bytes(value[start : start + 4], "little"))

    def number(self, token: Token, entry: Entry) -> None:
        self.operands.append(Number(token.name()))

    def finish(self, entry: Entry | None) -> None:
        if entry is None or b"!" in re.sub(rb'".*"|;.*', b"", self.text):
            raise ValueError("inline SPIR-V cannot have raw words: write instructions and operands by their names")
        self.lines.append(Line(entry, self.operands, self.span))


def read(body: Body, text: str) -> list[Line]:
    sources = SourceMap()
    reporter = Reporter(sources)
    file = sources.add("", text)
    collector = Collector(sources, _spans(body, re.split(rb"\r\n?|\n", file.data)))
    Parser(file, reporter, collector, V1_6).parse()
    for found in reporter.diagnostics:
        body.report(Fault("assembly", found.message, found.label, collector.spans[max(found.line, 1) - 1]))
    if reporter.diagnostics:
        raise Reported()
    return collector.lines


def _spans(body: Body, lines: list[bytes]) -> list[int]:
    """A line that is not in the file as it stands, because it was computed, is placed at the call."""
    file, call = body.definition.file, body.builder.span
    position = span_start(call) - file.base
    spans = []
    for line in [each.strip() for each in lines]:
        start = file.data.find(line, position)
        start = file.data.find(line) if start < 0 else start
        position = position if start < 0 else start + len(line)
        spans.append(call if start < 0 or not line else make_span(file.base + start, file.base + position))
    return spans
