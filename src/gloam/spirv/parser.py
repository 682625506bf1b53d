"""Reads assembly text by the grammar, and hands each instruction, operand by operand, to a `Receiver`.

The parser gives ids and typed numbers no meaning: whatever token stands where one belongs goes to the receiver. The
assembler's receiver encodes them, and another may allow spellings of its own.
"""

import re
from typing import Final, NoReturn

from mypy_extensions import i64, mypyc_attr

from gloam.source.files import SourceFile, make_span
from gloam.source.report import Reporter, did_you_mean
from gloam.spirv import grammar, op
from gloam.spirv.environment import version_name
from gloam.spirv.grammar import Entry, Kind, Operand
from gloam.spirv.header import has_magic
from gloam.spirv.literals import SINGLE, parse_float, parse_integer
from gloam.spirv.scanner import BACKSLASH, QUOTE, Scanner, Token

BANG: Final = 33
PERCENT: Final = 37
ESCAPE: Final = re.compile(rb"\\(.)", re.DOTALL)


class Receiver:
    """Any method may raise ValueError, which is reported at the token in hand."""

    def begin(self, offset: i64) -> None:
        """An instruction starts at this offset in the source map."""
        raise NotImplementedError

    def id(self, token: Token) -> None:
        """A result type, a result or another id, in the order of the binary form."""
        raise NotImplementedError

    def word(self, value: i64) -> None:
        raise NotImplementedError

    def string(self, value: bytes) -> None:
        raise NotImplementedError

    def number(self, token: Token, entry: Entry) -> None:
        """A literal that has the type of the constant's result, or of the switch's selector."""
        raise NotImplementedError

    def finish(self, entry: Entry | None) -> None:
        """Without an entry the instruction was raw, and its first word was given like the others."""
        raise NotImplementedError


@mypyc_attr(native_class=False)
class Misspelt(ValueError):
    """A message, a label and a span."""


def starts_raw(token: Token) -> bool:
    return token.first == BANG or (token.entry is None and token.spelling() == b"OpUnknown")


class Parser:
    """`version` is the newest SPIR-V whose instructions are known."""

    def __init__(self, file: SourceFile, reporter: Reporter, receiver: Receiver, version: int) -> None:
        self.scanner = Scanner(file)
        self.reporter = reporter
        self.receiver = receiver
        self.version = version
        self.imports: dict[Token, Kind] = {}
        self.entry = grammar.CORE.by_name()["OpNop"]
        self.last_id = self.scanner.token
        self.last_string = b""
        self.opcode_start: i64 = 0
        self.raw = False  # After `!word`, the grammar no longer applies.

    def parse(self) -> None:
        """Reports each faulty instruction, and goes on at the next."""
        scanner = self.scanner
        zero: int = scanner.text.find(b"\0")
        if zero < len(scanner.text) - 2:
            binary = "this is a SPIR-V binary, not assembly text"
            message = (
                binary if has_magic(scanner.text) else "this is not UTF-8 text: it holds a zero byte, as UTF-16 does"
            )
            self.reporter.error(make_span(scanner.base + zero, scanner.base + zero), "assembly", message)
            return
        scanner.rewind()
        while not scanner.at_end:
            try:
                self.instruction()
            except ValueError as error:
                if isinstance(error, Misspelt):
                    self.reporter.error(error.args[2], "assembly", error.args[0], error.args[1])
                else:
                    self.reporter.error(scanner.span(), "assembly", str(error))
                while not scanner.at_end and (not scanner.at_boundary or scanner.start == self.opcode_start):
                    scanner.advance()

    def instruction(self) -> None:
        scanner = self.scanner
        start = scanner.base + scanner.start
        self.receiver.begin(start)
        result = scanner.token if scanner.assigns else None
        if result is not None:
            scanner.advance()
        self.opcode_start = scanner.start
        if result is None and starts_raw(scanner.token):
            self.raw_instruction()
            return
        entry = self.entry = self.opcode()
        scanner.advance()
        if entry.has_result != (result is not None):
            fault = "has no result" if result else f"needs a result: `%name = {entry.name}`"
            raise Misspelt(f"{entry.name} {fault}", "", self.span_from(start))
        self.raw = False
        if entry.has_type:
            if scanner.at_boundary:
                self.missing("result type")
            self.operand(grammar.KINDS[grammar.ID])
        if result is not None:
            self.result(result, start)
        self.operands(entry.operands)
        while self.raw and not scanner.at_boundary:
            self.raw_operand()
        if not scanner.at_boundary and scanner.token.first != BANG:
            raise ValueError(f"{entry.name} takes no more operands")
        if result is not None and entry.value == op.ExtInstImport and not self.raw:
            self.record_import(result, start)
        try:
            self.receiver.finish(entry)
        except ValueError as error:
            raise Misspelt(str(error), "", self.span_from(start)) from None

    def span_from(self, start: int) -> int:
        return make_span(start, self.scanner.base + self.scanner.previous_end)

    def result(self, token: Token, start: int) -> None:
        try:
            self.receiver.id(token)
        except ValueError as error:
            raise Misspelt(str(error), "", make_span(start, start + token.end - token.start)) from None

    def opcode(self) -> Entry:
        token = self.scanner.token
        known = token.entry
        if known is not None and token.kind is grammar.CORE:
            return known
        if not token.is_opcode:
            found = "the end of the text" if self.scanner.at_end else f"`{token.name()}`"
            raise ValueError(f"expected an instruction, but found {found}")
        entry = self.lookup(grammar.CORE, token.name(), "opcode")
        if not (entry.capabilities or entry.extensions or entry.version <= self.version <= entry.last_version):
            raise ValueError(f"{entry.name} is not in SPIR-V {version_name(self.version)}")
        token.kind = grammar.CORE
        token.entry = entry
        return entry

    def record_import(self, result: Token, start: int) -> None:
        name = self.last_string.decode("utf-8", "replace")
        imported = grammar.instruction_set(name)
        if imported is None or result in self.imports:
            message = f"{result.name()} is defined twice" if imported else f"unknown instruction set `{name}`"
            raise Misspelt(message, did_you_mean(name, grammar.SETS), self.span_from(start))
        self.imports[result] = imported

    def missing(self, what: str) -> NoReturn:
        end = self.scanner.base + self.scanner.previous_end
        raise Misspelt(f"{self.entry.name} lacks its {what}", "", make_span(end, end))

    def lookup(self, kind: Kind, name: str, what: str) -> Entry:
        entry = kind.by_name().get(name)
        if entry is None:
            raise Misspelt(f"unknown {what} `{name}`", did_you_mean(name, kind.by_name()), self.scanner.span())
        return entry

    def operands(self, operands: list[Operand]) -> None:
        scanner = self.scanner
        for operand in operands:
            if self.raw:
                return
            if not scanner.at_boundary:
                self.operand(operand.kind)
                while operand.repeats and not scanner.at_boundary and not self.raw:
                    self.operand(operand.kind)
            elif not operand.optional:
                hint = ", which is written without `Op`" if operand.kind.category == grammar.OPERATION else ""
                self.missing(f"operand `{operand.name or operand.kind.name}`{hint}")

    def operand(self, kind: Kind) -> None:
        token = self.scanner.token
        if token.first == BANG:
            self.raw = True
            self.raw_operand()
        elif kind.category == grammar.ID:
            self.receiver.id(token)
            self.last_id = token
            self.scanner.advance()
        elif kind.category == grammar.PAIR:
            self.operands(kind.parts)
        elif kind.category == grammar.STRING:
            self.string(token)
        elif kind.category == grammar.NUMBER:
            self.receiver.number(token, self.entry)
            self.scanner.advance()
        elif kind.category == grammar.EXTENDED:
            self.extended(token)
        else:
            self.single_word(token, kind)

    def single_word(self, token: Token, kind: Kind) -> None:
        """Reads a literal or an enumerant, and then the operands that it brings."""
        if token.kind is not kind:
            token.value = token.digits() if kind.category == grammar.INTEGER else -1
            token.entry = None
            if token.value < 0:
                token.kind = None
                self.interpret(token, kind)
            token.kind = kind
        value, entry = token.value, token.entry
        self.receiver.word(value)
        self.scanner.advance()
        if entry is not None:
            self.operands(entry.operands)
        elif kind.category == grammar.MASK and value:
            for bit in kind.bits(value):
                self.operands(bit.operands)

    def interpret(self, token: Token, kind: Kind) -> None:
        name = token.name()
        entry: Entry | None = None
        if kind.category == grammar.INTEGER:
            value = parse_integer(name, 32, False)
        elif kind.category == grammar.FLOAT:
            value = parse_float(name, SINGLE)
        elif kind.category == grammar.MASK:
            value = 0
            for part in name.split("|"):
                value |= self.lookup(kind, part, kind.name).value
        elif kind.category == grammar.OPERATION:
            entry = grammar.CORE.by_name().get(f"Op{name}")
            if entry is None or entry.value not in grammar.SPECIALISABLE:
                raise ValueError(f"OpSpecConstantOp cannot apply `{name}`")
            value = entry.value
        elif kind.non_semantic and name.isdigit():
            value = parse_integer(name.lstrip("0") or "0", 32, False)
        else:
            entry = self.lookup(kind, name, kind.name if kind.index else f"{kind.name} instruction")
            value = entry.value
        token.entry = entry
        token.value = value

    def string(self, token: Token) -> None:
        spelling = token.spelling()
        if token.first != QUOTE:
            raise ValueError(f"expected a string in quotes, but found `{token.name()}`")
        if len(spelling) < 2 or spelling[-1] != QUOTE:
            raise ValueError("this string has no closing quote")
        self.last_string = ESCAPE.sub(rb"\1", spelling[1:-1]) if BACKSLASH in spelling else spelling[1:-1]
        self.receiver.string(self.last_string)
        self.scanner.advance()

    def extended(self, token: Token) -> None:
        imported = self.imports.get(self.last_id)
        if imported is None:
            raise ValueError(f"{self.last_id.name()} is not the result of an earlier OpExtInstImport")
        self.single_word(token, imported)
        if imported.non_semantic:
            self.operands(grammar.ANY_IDS)

    def raw_instruction(self) -> None:
        """Reads `!word operands` or `OpUnknown(opcode, words) operands`."""
        scanner = self.scanner
        if scanner.token.first == BANG:
            self.raw_operand()
            while not scanner.at_boundary:
                self.raw_operand()
        else:
            scanner.advance()
            opcode, size = self.short_after(b"("), self.short_after(b",")
            if size == 0 or scanner.token.spelling() != b")":
                raise ValueError("expected `OpUnknown(opcode, words)`, with at least one word")
            scanner.advance()
            self.receiver.word(size << 16 | opcode)
            for _ in range(size - 1):
                if scanner.at_boundary:
                    raise ValueError(f"the OpUnknown before this has fewer than its {size} words")
                self.raw_operand()
        self.receiver.finish(None)

    def short_after(self, punctuation: bytes) -> int:
        if self.scanner.token.spelling() != punctuation:
            raise ValueError(f"expected `{punctuation.decode()}`, as in `OpUnknown(opcode, words)`")
        self.scanner.advance()
        value = parse_integer(self.scanner.token.name(), 16, False)
        self.scanner.advance()
        return value

    def raw_operand(self) -> None:
        """Reads an operand by its looks alone."""
        token = self.scanner.token
        if token.first == QUOTE:
            self.string(token)
            return
        name = token.name()
        if token.first == PERCENT:
            self.receiver.id(token)
        elif "." in name:
            self.receiver.word(parse_float(name, SINGLE))
        else:
            self.receiver.word(parse_integer(name.removeprefix("!"), 32, name.startswith("-")) & 0xFFFFFFFF)
        self.scanner.advance()
