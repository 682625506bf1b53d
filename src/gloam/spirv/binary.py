"""Reads a module by the grammar, once, into flat arrays that the disassembler and the validator share.

Positions count words from the start of the module. Instructions are numbered from 1, so that 0 can mean "none".
"""

from array import array
from typing import Final

from librt.strings import read_u32_le
from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr, u8

from gloam.source.diagnostic import Place, refusal
from gloam.source.files import BYTE_ORDER_MARK
from gloam.source.limits import MAX_SPIRV_BYTES, MAX_SPIRV_INSTRUCTIONS
from gloam.spirv import grammar, op
from gloam.spirv.environment import V1_0, V1_6, version_name
from gloam.spirv.grammar import Entry, Kind, Operand
from gloam.spirv.header import HEADER_WORDS, LITTLE_MAGIC, has_magic
from gloam.spirv.literals import NO_ENCODING, FloatFormat, float_format, spell_float

MALFORMED: Final = "malformed-binary"


@mypyc_attr(native_class=False)
class Malformed(Exception):
    pass


@mypyc_attr(native_class=False)
class Unknown(Malformed):
    """The words may be sound, but name something that the grammar lacks."""


class Binary:
    """A module in little-endian order, whose every instruction fits the grammar.

    `roles` holds, for the first word of each operand, the index of its kind in `grammar.KINDS`, and 0 for other words.
    `is_ordinary` says of each instruction that any shader may use its opcode and its enumerants.
    """

    def __init__(self, data: bytes) -> None:
        size = len(data) // 4
        self.data: Final = data
        self.version = int(read_u32_le(data, 4))
        self.generator = int(read_u32_le(data, 8))
        self.bound = int(read_u32_le(data, 12))
        self.schema = int(read_u32_le(data, 16))
        self.starts = vec[i64]([0], capacity=size // 3)
        self.roles = vec[u8]([0] * size)
        self.is_ordinary = vec[bool]([False] * size)  # By the position at which it starts.
        self.imports: dict[int, Kind] = {}
        self.spellings: dict[int, bytes] = {}
        self.unknown: set[int] = set()  # Where the instructions start that were skipped.
        # The bound can be huge in a small module, so ids beyond its size go in a dictionary.
        self.definitions = vec[i64]([0] * min(self.bound, size))
        self.far_definitions: dict[int, int] = {}

    def word(self, position: i64) -> i64:
        return i64(read_u32_le(self.data, 4 * position))

    def string(self, position: i64) -> bytes:
        return self.data[4 * position : string_end(self.data, 4 * position)]

    def ids(self, first: i64, end: i64) -> list[int]:
        """The operands between two positions that are ids."""
        return [self.word(position) for position in range(first, end) if self.roles[position] == grammar.ID]

    def definition(self, id: i64) -> i64:
        """The number of the instruction that defines `id`."""
        if id < len(self.definitions):
            return self.definitions[id]
        return self.far_definitions.get(id, 0)

    def number_type(self, start: i64) -> i64:
        """Where the type is declared that the literals of a constant or a switch have."""
        definition = self.starts[self.definition(self.word(start + 1))]
        if self.word(start) & 0xFFFF == op.Switch:
            selector = instruction_entry(self.word(definition) & 0xFFFF) if definition else None
            if selector is not None and selector.has_type:
                definition = self.starts[self.definition(self.word(definition + 1))]
                if self.word(definition) & 0xFFFF == op.TypeInt:
                    return definition
            raise Malformed("has a selector that is not an integer defined before it")
        if self.word(definition) & 0xFFFF not in (op.TypeInt, op.TypeFloat):
            raise Malformed("has a type that is not an integer or float declared before it")
        return definition

    def float_format(self, declaration: i64) -> FloatFormat | None:
        encoded = self.word(declaration) >> 16 > 3
        return float_format(self.word(declaration + 2), self.word(declaration + 3) if encoded else NO_ENCODING)

    def spell_number(self, start: i64, position: i64) -> bytes:
        """Remembered, since a constant's name and its line both need it."""
        if position not in self.spellings:
            self.spellings[position] = self.number_text(start, position).encode()
        return self.spellings[position]

    def number_text(self, start: i64, position: i64) -> str:
        declaration = self.number_type(start)
        size: int = (self.word(declaration + 2) + 31) // 32
        bits = int(self.word(position))
        if size > 1:
            bits = int.from_bytes(self.data[4 * position : 4 * (position + size)], "little")
        if self.word(declaration) & 0xFFFF == op.TypeFloat:
            form = self.float_format(declaration)
            if form is not None:
                return spell_float(bits, form)
        elif size <= 2:
            negative = self.word(declaration + 3) and bits >> 32 * size - 1
            return str(bits - (1 << 32 * size) if negative else bits)
        return " ".join([f"!{self.word(position + index)}" for index in range(size)])


def string_end(data: bytes, offset: i64) -> i64:
    while offset < len(data) and data[offset]:
        offset += 1
    return offset


def instruction_entry(opcode: i64) -> Entry | None:
    return grammar.INSTRUCTIONS[opcode] if opcode < len(grammar.INSTRUCTIONS) else None


class Decoder:
    def __init__(self, binary: Binary) -> None:
        self.binary: Final = binary
        self.start: i64 = HEADER_WORDS
        self.end: i64 = HEADER_WORDS

    def read(self, skip_unknown: bool) -> None:
        binary = self.binary
        size: i64 = len(binary.roles)
        while self.end < size and len(binary.starts) <= MAX_SPIRV_INSTRUCTIONS:
            head = i64(read_u32_le(binary.data, 4 * self.end))
            self.start = self.end
            self.end += head >> 16
            binary.starts = append(binary.starts, self.start)
            if self.end == self.start:
                raise Malformed("has a length of zero")
            if self.end > size:
                raise Malformed("is cut short by the end of the file")
            try:
                self.instruction(head & 0xFFFF)
            except Unknown:
                if not skip_unknown:
                    raise
                binary.unknown.add(self.start)

    def instruction(self, opcode: i64) -> None:
        binary = self.binary
        entry = instruction_entry(opcode)
        if entry is None:
            raise Unknown("is not in the grammar")
        binary.is_ordinary[self.start] = entry.in_any_shader
        position = self.start + 1
        if entry.has_type:
            if position == self.end or not read_u32_le(binary.data, 4 * position):
                raise Malformed("lacks its result type")
            binary.roles[position] = grammar.RESULT_TYPE
            position += 1
        if entry.has_result:
            self.define(position)
            position += 1
        if self.operands(entry.operands, position) != self.end:
            raise Malformed("has more words than its operands take")
        if entry.value == op.ExtInstImport:
            name = binary.string(self.start + 2).decode("utf-8", "replace")
            imported = grammar.instruction_set(name)
            if imported is None:
                raise Malformed(f"imports the unknown instruction set `{name}`")
            binary.imports[binary.word(self.start + 1)] = imported

    def define(self, position: i64) -> None:
        binary = self.binary
        if position == self.end or not read_u32_le(binary.data, 4 * position):
            raise Malformed("lacks its result")
        id = i64(read_u32_le(binary.data, 4 * position))
        binary.roles[position] = grammar.RESULT
        if binary.definition(id):
            raise Malformed(f"defines %{id}, as instruction {binary.definition(id)} already did")
        if id < len(binary.definitions):
            binary.definitions[id] = len(binary.starts) - 1
        else:
            binary.far_definitions[id] = len(binary.starts) - 1

    def operands(self, operands: list[Operand], position: i64) -> i64:
        """Reads what is there of `operands`, and returns the position after them."""
        for operand in operands:
            if position == self.end and not operand.optional:
                raise Malformed(f"lacks its operand `{operand.name or operand.kind.name}`")
            while position < self.end:
                self.binary.roles[position] = u8(operand.role)
                word = i64(read_u32_le(self.binary.data, 4 * position))
                if operand.role <= grammar.FLOAT:
                    if not word and operand.role == grammar.ID:
                        raise Malformed("uses the id 0")
                    position += 1
                elif operand.kind.category == grammar.ENUM:
                    position = self.enumerant(operand.kind, word, position + 1)
                else:
                    position = self.compound(operand.kind, word, position)
                if not operand.repeats:
                    break
        return position

    def compound(self, kind: Kind, word: i64, position: i64) -> i64:
        """Reads an operand that can be longer than a word, or can bring others with it."""
        binary = self.binary
        if kind.category == grammar.MASK:
            position += 1
            if not word and kind.find(0) is not None:  # `None` may need a capability too.
                return self.enumerant(kind, 0, position)
            while word:
                position = self.enumerant(kind, word & -word, position)
                word &= word - 1
            return position
        if kind.category == grammar.PAIR:
            return self.operands(kind.parts, position)
        if kind.category == grammar.EXTENDED:
            return self.extended(word, position + 1)
        if kind.category == grammar.OPERATION:
            if word not in grammar.SPECIALISABLE:
                raise Malformed(f"cannot apply {grammar.CORE.name_of(word)}")
            return self.enumerant(grammar.CORE, word, position + 1)
        if kind.category == grammar.STRING:
            terminator = string_end(binary.data, 4 * position)
            if terminator >= 4 * self.end:
                raise Malformed("has a string with no end")
            return terminator // 4 + 1
        end = position + (binary.word(binary.number_type(self.start) + 2) + 31) // 32
        if not position < end <= self.end:
            raise Malformed("has a number that is not as wide as its type")
        return end

    def enumerant(self, kind: Kind, value: i64, position: i64) -> i64:
        entry = kind.find(value)
        if entry is None:
            raise Unknown(f"has the unknown {kind.name} {value}")
        if not entry.in_any_shader:
            self.binary.is_ordinary[self.start] = False
        return self.operands(entry.operands, position) if entry.operands else position

    def extended(self, number: i64, position: i64) -> i64:
        imported = self.binary.imports.get(self.binary.word(self.start + 3))
        if imported is None:
            raise Malformed("names a set that no OpExtInstImport before it defines")
        if not imported.non_semantic or imported.find(number) is not None:
            position = self.enumerant(imported, number, position)
        return self.operands(grammar.ANY_IDS, position) if imported.non_semantic else position


def decode(data: bytes, path: str, skip_unknown: bool = False) -> Binary:
    """Takes either byte order. Raises ShaderError at the first thing that does not fit the grammar."""
    if not has_magic(data):
        looks_like_text = data.removeprefix(BYTE_ORDER_MARK).lstrip()[:1] in (b";", b"O", b"%")
        reason = "it looks like text, so assemble it first" if looks_like_text else "the magic number is missing"
        raise refusal(path, MALFORMED, f"this is not a SPIR-V binary: {reason if data else 'the file is empty'}")
    if len(data) % 4 or len(data) < 4 * HEADER_WORDS:
        raise refusal(path, MALFORMED, f"the file is cut short: {len(data)} bytes are not a header and whole words")
    if len(data) > MAX_SPIRV_BYTES:
        raise refusal(path, "limit", f"a module may have at most {MAX_SPIRV_BYTES >> 20} MiB")
    if not data.startswith(LITTLE_MAGIC):
        words = array("I", data)
        words.byteswap()
        data = words.tobytes()
    binary = Binary(data)
    if binary.version & 0xFF or not V1_0 <= binary.version <= V1_6:
        known = f"{version_name(V1_0)} to {version_name(V1_6)}"
        raise refusal(path, MALFORMED, f"the header's version, {binary.version:#010x}, is none of {known}")
    decoder = Decoder(binary)
    try:
        decoder.read(skip_unknown)
    except Malformed as error:
        opcode = binary.word(decoder.start) & 0xFFFF
        name = grammar.CORE.name_of(opcode) if instruction_entry(opcode) else f"opcode {opcode}"
        message = f"{name} at byte {4 * decoder.start} {error}"
        raise refusal(Place(path, len(binary.starts) - 1, 1), MALFORMED, message) from None
    if 4 * decoder.end < len(data):
        raise refusal(path, "limit", f"a module may have at most {MAX_SPIRV_INSTRUCTIONS:,} instructions")
    return binary
