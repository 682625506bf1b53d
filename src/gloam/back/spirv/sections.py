"""The sections of a binary that come before its functions, and its ids."""

from typing import NoReturn

from librt.strings import BytesWriter, write_u32_le

from gloam.back.spirv.trie import Trie
from gloam.back.spirv.words import ABSENT, put, put_list, string
from gloam.core.types import (
    FINITE_IDS,
)
from gloam.ir.module import Module
from gloam.source.report import Reporter
from gloam.spirv import op
from gloam.spirv.enums import Capability


class Sections:
    def __init__(self, module: Module, debug: bool) -> None:
        self.module = module
        self.debug = debug
        self.next_id = 1
        self.capabilities = {Capability.Shader: None}
        self.extensions: dict[str, None] = {}
        self.strings = BytesWriter()
        self.names = BytesWriter()
        self.decorations = BytesWriter()
        self.section = BytesWriter()
        self.glsl = 0
        self.imports = BytesWriter()  # Of the other instruction sets.
        self.known = Trie(FINITE_IDS)  # An instruction starts at node 0, and a scalar constant at its type's id.

    def new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def require(self, capability: int) -> None:
        self.capabilities[capability] = None

    def name(self, id: int, name: str) -> None:
        if self.debug and name:
            put_list(self.names, op.Name, [id] + string(name))

    def decorate(self, id: int, decoration: int, value: int = ABSENT) -> None:
        put(self.decorations, op.Decorate, id, decoration, value)

    def refuse(self, span: int, code: str, message: str) -> NoReturn:
        Reporter(self.module.sources).stop(span, code, message)

    def declare(self, opcode: int, type: int, operands: list[int]) -> int:
        """`type` is 0 for an instruction that declares a type."""
        id = self.new_id()
        write_u32_le(self.section, len(operands) + (3 if type else 2) << 16 | opcode)
        if type:
            write_u32_le(self.section, type)
        write_u32_le(self.section, id)
        for operand in operands:
            write_u32_le(self.section, operand)
        return id

    def unique(self, opcode: int, type: int, operands: list[int]) -> int:
        known = self.known
        node = known.step(0, len(operands) << 16 | opcode)
        for operand in operands:
            node = known.step(node, operand)
        return known.get(node, type) or known.add(node, type, self.declare(opcode, type, operands))
