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
from gloam.spirv.scanner import BACKSLASH, BANG, PERCENT, QUOTE, Scanner, Token

NOT_ASSEMBLY: Final = "this is a SPIR-V binary, not assembly text"
NOT_TEXT: Final = "this is not UTF-8 text: it holds a zero byte, as UTF-16 does"
NOP: Final = grammar.CORE.by_name()["OpNop"]
RESULT_TYPE: Final = grammar.parse_operands("IdRef")
ESCAPE: Final = re.compile(rb"\\(.)", re.DOTALL)


class Receiver:
    """Any method may raise ValueError, which is reported at the token in hand. A token moves on after the call."""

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


class Parser:
    """`version` is the newest SPIR-V whose instructions are known."""

    def __init__(self, file: SourceFile, reporter: Reporter, receiver: Receiver, version: int) -> None:
        self.scanner: Final = Scanner(file.data)
        self.token: Final = self.scanner.token
        self.base: i64 = file.base
        self.reporter = reporter
        self.receiver: Final = receiver
        self.version = version
        self.imports: dict[bytes, Kind] = {}
        self.entry = NOP
        self.result: Final = Token(self.scanner.text)  # Written before the opcode, but handed on after the type.
        self.last_string = b""
        self.opcode_start: i64 = 0
        self.raw = False  # After `!word`, the grammar no longer applies.

    def parse(self) -> None:
        """Reports each faulty instruction, and goes on at the next."""
        scanner = self.scanner
        zero: int = scanner.text.find(b"\0")
        if zero < len(scanner.text) - 2:
            message = NOT_ASSEMBLY if has_magic(scanner.text) else NOT_TEXT
            self.reporter.error(self.span(zero, zero), "assembly", message)
            return
        while not scanner.at_end:
            try:
                self.instruction()
            except ValueError as error:
                if isinstance(error, Misspelt):
                    self.reporter.error(error.args[2], "assembly", error.args[0], error.args[1])
                else:
                    self.reporter.error(self.span(self.token.start, self.token.end), "assembly", str(error))
                while not scanner.at_end and (not scanner.at_boundary or self.token.start == self.opcode_start):
                    scanner.advance()

    def instruction(self) -> None:
        scanner, token = self.scanner, self.token
        start, assigns = token.start, scanner.assigns
        self.receiver.begin(self.base + start)
        if assigns:
            self.result.move_to(token)
            scanner.advance()
        self.opcode_start = token.start
        entry = grammar.CORE.spelt_as(token)
        if entry is None:
            if assigns or not (token.first == BANG or token.spelling() == b"OpUnknown"):
                self.refuse_opcode()
            self.raw_instruction()
            return
        if not (entry.in_any_module or entry.version <= self.version <= entry.last_version):
            if not (entry.capabilities or entry.extensions):
                raise ValueError(f"{entry.name} is not in SPIR-V {version_name(self.version)}")
        scanner.advance()
        if entry.has_result != assigns:
            fault = "has no result" if assigns else f"needs a result: `%name = {entry.name}`"
            raise Misspelt(f"{entry.name} {fault}", "", self.span_from(start))
        self.all_operands(entry)
        if entry.value == op.ExtInstImport and not self.raw:
            self.record_import()
        try:
            self.receiver.finish(entry)
        except ValueError as error:
            raise Misspelt(str(error), "", self.span_from(start)) from None

    def all_operands(self, entry: Entry) -> None:
        scanner = self.scanner
        self.entry = entry
        self.raw = False
        if entry.has_type:
            if scanner.at_boundary:
                self.missing("result type")
            self.operands(RESULT_TYPE)
        if entry.has_result:
            try:
                self.receiver.id(self.result)
            except ValueError as error:
                raise Misspelt(str(error), "", self.span(self.result.start, self.result.end)) from None
        self.operands(entry.operands)
        while self.raw and not scanner.at_boundary:
            self.raw_operand()
        if not scanner.at_boundary and self.token.first != BANG:
            raise ValueError(f"{entry.name} takes no more operands")

    def span(self, start: i64, end: i64) -> int:
        return make_span(self.base + start, self.base + end)

    def span_from(self, start: i64) -> int:
        return self.span(start, self.scanner.previous_end)

    def missing(self, what: str) -> NoReturn:
        raise Misspelt(f"{self.entry.name} lacks its {what}", "", self.span_from(self.scanner.previous_end))

    def unknown(self, kind: Kind, name: str, what: str) -> NoReturn:
        span = self.span(self.token.start, self.token.end)
        raise Misspelt(f"unknown {what} `{name}`", did_you_mean(name, kind.by_name()), span)

    def refuse_opcode(self) -> NoReturn:
        if self.scanner.at_opcode:
            self.unknown(grammar.CORE, self.token.name(), "opcode")
        found = "the end of the text" if self.scanner.at_end else f"`{self.token.name()}`"
        raise ValueError(f"expected an instruction, but found {found}")

    def record_import(self) -> None:
        name, id = self.last_string.decode("utf-8", "replace"), self.result.spelling()
        imported = grammar.instruction_set(name)
        if imported is None or id in self.imports:
            message = f"{self.result.name()} is defined twice" if imported else f"unknown instruction set `{name}`"
            raise Misspelt(message, did_you_mean(name, grammar.SETS), self.span_from(self.result.start))
        self.imports[id] = imported

    def operands(self, operands: list[Operand]) -> None:
        for operand in operands:
            if self.scanner.at_boundary and not (operand.optional or self.raw):
                hint = ", which is written without `Op`" if operand.kind.category == grammar.OPERATION else ""
                self.missing(f"operand `{operand.name or operand.kind.name}`{hint}")
            while not (self.scanner.at_boundary or self.raw):
                if self.token.first == BANG:
                    self.raw = True
                    self.raw_operand()
                elif operand.kind.category == grammar.ID:
                    self.receiver.id(self.token)
                    self.scanner.advance()
                else:
                    self.literal(operand.kind)
                if not operand.repeats:
                    break

    def literal(self, kind: Kind) -> None:
        """Reads any operand but an id, and then the operands that it brings."""
        if kind.category == grammar.ENUM or kind.category == grammar.MASK:
            self.enumerant(kind)
        elif kind.category == grammar.INTEGER:
            value = self.token.digits()
            self.word(value if value >= 0 else parse_integer(self.token.name(), 32, False))
        elif kind.category == grammar.NUMBER:
            self.receiver.number(self.token, self.entry)
            self.scanner.advance()
        elif kind.category == grammar.STRING:
            self.string()
        elif kind.category == grammar.PAIR:
            self.operands(kind.parts)
        elif kind.category == grammar.EXTENDED:
            self.extended()
        elif kind.category == grammar.FLOAT:
            self.word(parse_float(self.token.name(), SINGLE))
        else:
            self.operation()

    def word(self, value: i64) -> None:
        self.receiver.word(value)
        self.scanner.advance()

    def enumerant(self, kind: Kind) -> None:
        entry = kind.spelt_as(self.token)
        if entry is not None:
            self.word(entry.value)
            self.operands(entry.operands)
            return
        name = self.token.name()
        if kind.category == grammar.MASK:
            self.mask(kind, name.split("|"))
        elif kind.non_semantic and name.isdigit():
            self.word(parse_integer(name.lstrip("0") or "0", 32, False))
        else:
            self.unknown(kind, name, kind.name if kind.index else f"{kind.name} instruction")

    def mask(self, kind: Kind, names: list[str]) -> None:
        value: i64 = 0
        for name in names:
            if name not in kind.by_name():
                self.unknown(kind, name, kind.name)
            value |= kind.by_name()[name].value
        self.word(value)
        for bit in kind.bits(value):
            self.operands(bit.operands)

    def operation(self) -> None:
        entry = grammar.CORE.by_name().get(f"Op{self.token.name()}")
        if entry is None or entry.value not in grammar.SPECIALISABLE:
            raise ValueError(f"OpSpecConstantOp cannot apply `{self.token.name()}`")
        self.word(entry.value)
        self.operands(entry.operands)

    def string(self) -> None:
        token = self.token
        if token.first != QUOTE:
            raise ValueError(f"expected a string in quotes, but found `{token.name()}`")
        if token.end - token.start < 2 or token.text[token.end - 1] != QUOTE:
            raise ValueError("this string has no closing quote")
        inside = token.text[token.start + 1 : token.end - 1]
        self.last_string = ESCAPE.sub(rb"\1", inside) if BACKSLASH in inside else inside
        self.receiver.string(self.last_string)
        self.scanner.advance()

    def extended(self) -> None:
        id = self.scanner.text[self.scanner.previous_start : self.scanner.previous_end]
        imported = self.imports.get(id)
        if imported is None:
            raise ValueError(f"{id.decode('utf-8', 'replace')} is not the result of an earlier OpExtInstImport")
        self.enumerant(imported)
        if imported.non_semantic:
            self.operands(grammar.ANY_IDS)

    def raw_instruction(self) -> None:
        """Reads `!word operands` or `OpUnknown(opcode, words) operands`."""
        scanner = self.scanner
        if self.token.first == BANG:
            self.raw_operand()
            while not scanner.at_boundary:
                self.raw_operand()
        else:
            scanner.advance()
            opcode, size = self.short_after(b"("), self.short_after(b",")
            if size == 0 or self.token.spelling() != b")":
                raise ValueError("expected `OpUnknown(opcode, words)`, with at least one word")
            scanner.advance()
            self.receiver.word(size << 16 | opcode)
            for _ in range(size - 1):
                if scanner.at_boundary:
                    raise ValueError(f"the OpUnknown before this has fewer than its {size} words")
                self.raw_operand()
        self.receiver.finish(None)

    def short_after(self, punctuation: bytes) -> int:
        if self.token.spelling() != punctuation:
            raise ValueError(f"expected `{punctuation.decode()}`, as in `OpUnknown(opcode, words)`")
        self.scanner.advance()
        value = parse_integer(self.token.name(), 16, False)
        self.scanner.advance()
        return value

    def raw_operand(self) -> None:
        """Reads an operand by its looks alone."""
        token = self.token
        if token.first == QUOTE:
            self.string()
            return
        name = token.name()
        if token.first == PERCENT:
            self.receiver.id(token)
        elif "." in name:
            self.receiver.word(parse_float(name, SINGLE))
        else:
            self.receiver.word(parse_integer(name.removeprefix("!"), 32, name.startswith("-")) & 0xFFFFFFFF)
        self.scanner.advance()
