"""A binary to assembly text, character for character as spirv-dis writes it."""

import re
from typing import Final

from librt.strings import BytesWriter
from mypy_extensions import i64, u8

from gloam.source.pause import compiling
from gloam.spirv import grammar, op
from gloam.spirv.binary import Binary, decode, instruction_entry
from gloam.spirv.environment import version_name
from gloam.spirv.grammar import Kind
from gloam.spirv.literals import SINGLE, spell_float
from gloam.spirv.names import friendly_names
from gloam.spirv.nesting import Block, arrange
from gloam.spirv.scanner import BACKSLASH, NEWLINE, PERCENT, QUOTE, SPACE, ZERO

OPCODE_COLUMN: Final = 15
COMMENT_COLUMN: Final = 50
MAX_COMMENT_COLUMN: Final = 256
SPACES: Final = [b" " * count for count in range(OPCODE_COLUMN + 1)]
RESET: Final = b"\x1b[0m"
GREY: Final = b"\x1b[1;30m"
RED: Final = b"\x1b[31m"
GREEN: Final = b"\x1b[32m"
YELLOW: Final = b"\x1b[33m"
BLUE: Final = b"\x1b[34m"
COLOUR_CODE: Final = re.compile(rb"\x1b[^m]*m")
SECTIONS: Final = [
    (b"Annotations", grammar.DECORATING_OPCODES),
    (b"Debug Information", grammar.DEBUG_OPCODES),
    (b"Types, variables and constants", grammar.TYPE_OPCODES),
]


class Printer:
    """Writes single instructions to `out`."""

    def __init__(self, binary: Binary, names: dict[int, bytes], margin: int = 0, colour: bool = False) -> None:
        self.binary = binary
        self.margin: i64 = margin
        self.colour = colour
        self.out = BytesWriter()
        # By the number of the defining instruction, since a list is quicker than `names`.
        self.names = [b""] * len(binary.starts)
        self.undefined_names = names
        for id, name in names.items():
            self.names[binary.definition(id)] = name

    def take(self) -> bytes:
        text = self.out.getvalue()
        self.out = BytesWriter()
        return text

    def paint(self, code: bytes) -> None:
        if self.colour:
            self.out.write(code)

    def integer(self, value: i64) -> None:
        if value >= 10:
            self.integer(value // 10)
        self.out.append(u8(ZERO + value % 10))

    def name(self, id: i64) -> bytes:
        definition = self.binary.definition(id)
        return self.names[definition] if definition else self.undefined_names.get(id, b"")

    def id(self, id: i64) -> None:
        self.out.append(PERCENT)
        name = self.name(id)
        if len(name):
            self.out.write(name)
        else:
            self.integer(id)

    def instruction(self, start: i64, indent: i64 = 0) -> None:
        binary = self.binary
        head = binary.word(start)
        entry = instruction_entry(head & 0xFFFF)
        assert entry is not None
        if entry.has_result:
            self.result(binary.word(start + (2 if entry.has_type else 1)))
        else:
            self.out.write(SPACES[self.margin])
        if indent:
            self.out.write(b" " * indent)
        self.out.write(entry.spelling)
        self.operands(start, start + 1)

    def result(self, id: i64) -> None:
        width: i64 = len(self.name(id))
        rest = 0 if width else id
        while rest:
            width += 1
            rest //= 10
        self.paint(BLUE)
        if width + 4 < self.margin:
            self.out.write(SPACES[self.margin - width - 4])
        self.id(id)
        self.paint(RESET)
        self.out.write(b" = ")

    def operands(self, start: i64, first: i64) -> None:
        binary = self.binary
        for position in range(first, start + (binary.word(start) >> 16)):
            role = i64(binary.roles[position])
            if role == grammar.NOTHING or role == grammar.RESULT:
                continue
            self.out.append(SPACE)
            if role <= grammar.ID:
                self.paint(YELLOW)
                self.id(binary.word(position))
            elif role == grammar.STRING:
                self.string(binary.string(position))
            elif role <= grammar.OPERATION:
                self.paint(RED)
                self.literal(role, start, position)
            else:
                self.enumerant(grammar.KINDS[role], binary.word(position))
            self.paint(RESET)

    def string(self, value: bytes) -> None:
        self.out.append(QUOTE)
        self.paint(GREEN)
        for index in range(len(value)):
            if value[index] == QUOTE or value[index] == BACKSLASH:
                self.out.append(BACKSLASH)
            self.out.append(u8(value[index]))
        self.paint(RESET)
        self.out.append(QUOTE)

    def literal(self, role: i64, start: i64, position: i64) -> None:
        binary = self.binary
        word = binary.word(position)
        if role == grammar.INTEGER:
            self.integer(word)
        elif role == grammar.EXTENDED:
            self.enumerant(binary.imports[binary.word(start + 3)], word)
        elif role == grammar.OPERATION:
            self.out.write(grammar.CORE.name_of(word).removeprefix("Op").encode())
        elif role == grammar.FLOAT:
            self.out.write(spell_float(word, SINGLE).encode())
        else:
            self.out.write(binary.spell_number(start, position))

    def enumerant(self, kind: Kind, value: i64) -> None:
        entry = kind.find(value)
        if kind.category == grammar.MASK and value & value - 1:
            self.out.write(b"|".join([bit.spelling for bit in kind.bits(value)]))
        elif entry is not None:
            self.out.write(entry.spelling)
        else:
            self.integer(value)


class Listing:
    """Writes instructions with what surrounds them: comments, headings and the indentation of blocks."""

    def __init__(self, printer: Printer, nested: bool, reorder: bool, offsets: bool, comment: bool) -> None:
        self.printer = printer
        self.binary = printer.binary
        self.nested = nested
        self.reorder = reorder
        self.offsets = offsets
        self.comment = comment
        self.lines: list[bytes] = []
        self.sections = list(SECTIONS)
        self.decorations: dict[int, list[bytes]] = {}
        self.comment_column = 0

    def write(self) -> bytes:
        blocks: list[Block] = []
        for number in range(1, len(self.binary.starts)):
            opcode = self.opcode(number)
            if opcode == op.Label and (self.nested or self.reorder) and self.is_known(number):
                blocks.append(Block(number))
            elif blocks and opcode != op.FunctionEnd:
                blocks[-1].last = number
            else:
                self.blocks(blocks)
                self.line(number, 0)
        self.blocks(blocks)
        return b"".join([line + b"\n" for line in self.lines])

    def opcode(self, number: int) -> int:
        return self.binary.word(self.binary.starts[number]) & 0xFFFF

    def is_known(self, number: int) -> bool:
        return self.binary.starts[number] not in self.binary.unknown

    def blocks(self, blocks: list[Block]) -> None:
        ordered = arrange(self.binary, blocks) if blocks else []
        for block in ordered if self.reorder else blocks:
            if self.nested:
                self.lines.append(b"")
            for number in range(block.first, block.last + 1):
                self.line(number, 2 * (max(block.depth, 0) + int(number != block.first)) if self.nested else 0)
        blocks.clear()

    def line(self, number: int, indent: int) -> None:
        start = self.binary.starts[number]
        if not self.is_known(number):
            size = self.binary.word(start) >> 16
            words = "".join([f" {self.binary.word(start + index)}" for index in range(1, size)])
            text = f"OpUnknown({self.opcode(number)}, {size}){words} ; the bound may not cover an id defined here"
            self.lines.append(SPACES[self.printer.margin] + text.encode())
            return
        if self.comment:
            self.headings(start, self.opcode(number))
        self.printer.instruction(start, indent)
        line = self.printer.take()
        remarks = self.remarks(start, self.opcode(number))
        if remarks:
            length = len(COLOUR_CODE.sub(b"", line))
            column = max(length + 2, self.comment_column, COMMENT_COLUMN) + 3 & ~3
            line += b" " * (column - length) + b"; " + b", ".join(remarks)
        self.comment_column = min(column, MAX_COMMENT_COLUMN) if remarks else 0
        self.lines.append(line)

    def headings(self, start: int, opcode: int) -> None:
        margin = SPACES[self.printer.margin]
        if opcode == op.Function:
            self.printer.id(self.binary.word(start + 2))
            self.lines += [b""] * (2 if self.nested else 1) + [margin + b"; Function " + self.printer.take()[1:]]
        for title, members in list(self.sections):
            if opcode in members:
                self.sections.remove((title, members))
                self.lines += [b"", margin + b"; " + title]

    def remarks(self, start: int, opcode: int) -> list[bytes]:
        binary = self.binary
        found: list[bytes] = []
        if self.offsets:
            offset = f"0x{4 * start:08x}".encode()
            found.append(GREY + offset + RESET if self.printer.colour else offset)
        if self.comment and opcode == op.Name:
            found.append(f"id %{binary.word(start + 1)}".encode())
        elif self.comment and opcode == op.Decorate:
            self.printer.operands(start, start + 2)
            self.decorations.setdefault(binary.word(start + 1), []).append(self.printer.take()[1:])
        for position in range(start + 1, min(start + 3, len(binary.roles))):
            if binary.roles[position] == grammar.RESULT and position < start + (binary.word(start) >> 16):
                found += self.decorations.get(binary.word(position), [])
        return found


def _header(binary: Binary) -> str:
    tool = grammar.name_of("Generator", binary.generator >> 16)
    return (
        f"; SPIR-V\n; Version: {version_name(binary.version)}\n"
        f"; Generator: {f'Unknown({tool})' if tool.isdigit() else tool}; {binary.generator & 0xFFFF}\n"
        f"; Bound: {binary.bound}\n; Schema: {binary.schema}\n"
    )


def disassemble(
    binary: bytes | bytearray | memoryview,
    *,
    header: bool = True,
    indent: bool = True,
    raw_id: bool = False,
    nested_indent: bool = False,
    reorder_blocks: bool = False,
    offsets: bool = False,
    comment: bool = False,
    color: bool = False,
    handle_unknown_opcodes: bool = False,
    path: str = "",
) -> str:
    """The text, or ShaderError. The options are spirv-dis's. Bytes that are not UTF-8 come out as surrogates."""
    with compiling:
        module = decode(bytes(binary), path, handle_unknown_opcodes)
        printer = Printer(module, {} if raw_id else friendly_names(module), OPCODE_COLUMN if indent else 0, color)
        if nested_indent or reorder_blocks or offsets or comment or module.unknown:
            text = Listing(printer, nested_indent, reorder_blocks, offsets, comment).write()
        else:
            for number in range(1, len(module.starts)):
                printer.instruction(module.starts[number])
                printer.out.append(NEWLINE)
            text = printer.take()
    return (_header(module) if header else "") + text.decode("utf-8", "surrogateescape")
