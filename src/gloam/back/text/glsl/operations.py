"""GLSL's types, constants and operations."""

from __future__ import annotations

from gloam.back.text.code import ATOM, UNSET, Code
from gloam.back.text.dialect import Form
from gloam.back.text.glsl import tables
from gloam.back.text.glsl.tables import ES, OPENGL
from gloam.back.text.glsl.textures import GlslTextures
from gloam.back.text.structs import innermost, parts_within
from gloam.core import ops
from gloam.core.constants import Constant
from gloam.core.types import F16, TEXEL, Array, Matrix, Pointer, Scalar, Type, Value, Vector
from gloam.ir.module import Instruction


class GlslOperations(GlslTextures):
    def spell_type(self, type: Type) -> str:
        if isinstance(type, Array):
            return self.declarator(type, "").replace(" [", "[", 1)
        if isinstance(type, (Vector, Matrix)):
            self.type_name(type.scalar)
            shape = f"mat{type.count}" if type.count == type.element.count else type.name.partition("<")[0]
            return tables.PREFIXES.get(type.scalar, type.scalar.name) + shape
        if isinstance(type, Scalar) and type not in tables.PREFIXES:
            self.require(f"GL_EXT_shader_explicit_arithmetic_types_{'float' if type.is_float else 'int'}{type.bits}")
        return super().spell_type(type)

    def composite(self, constant: Constant) -> Code:
        if self.profile == ES or not _is_misfolded(constant.type):
            return super().composite(constant)
        only, name = self.at_module_scope(constant.part(0)), self.names.claim("element")
        self.tables.append(f"{self.declarator(constant.type.element, name)} = {only};")
        return self.aggregate(constant.type, [name])

    def constant_declaration(self, type: Type, name: str, initializer: str) -> str:
        declaration = super().constant_declaration(type, name, initializer)
        is_computed = self.profile != ES and any(_has_misfolded(part) for part in parts_within(type))
        return declaration.removeprefix("const ") if is_computed else declaration

    def spell(self, instruction: Instruction, form: Form) -> Code:
        op = instruction.op
        if op.effect != ops.PURE:
            if op in tables.SUBGROUP_EXTENSIONS:
                self.require(f"GL_KHR_shader_subgroup_{tables.SUBGROUP_EXTENSIONS[op]}")
                if instruction.type.scalar is F16:
                    self.require("GL_EXT_shader_subgroup_extended_types_float16")
            elif instruction.immediate:
                self.require("GL_ARB_derivative_control", OPENGL)
        return super().spell(instruction, form)

    def select_lanes(self, instruction: Instruction) -> Code:
        if not instruction.type.is_float:
            self.require("GL_EXT_shader_integer_mix", OPENGL)
        return self.call("mix", self.texts(instruction.operands))

    def length_of(self, pointer: Value) -> Code:
        return Code(f"uint({self.text(pointer)}.length())")

    def special(self, instruction: Instruction) -> Code:
        op, operands = instruction.op, instruction.operands
        if op is ops.BARRIER:
            waits = not instruction.immediate & ops.WITHOUT_WAITING
            for memory, name in tables.MEMORY_BARRIERS.items():
                if instruction.immediate & memory and not (waits and memory == ops.WORKGROUP_MEMORY):
                    self.line(f"{name}();")
            return Code("barrier()") if waits else UNSET
        if op not in tables.ATOMICS:
            return super().special(instruction)
        pointer = operands[0].type
        name = "imageAtomic" if isinstance(pointer, Pointer) and pointer.space is TEXEL else "atomic"
        values = self.atomic_values(instruction)
        return self.call(name + tables.ATOMICS[op], [self.value(operands[0]).at(ATOM), *values])


def _is_misfolded(type: Type) -> bool:
    """glslang makes nonsense of `mat2[1][3](x)` if x is a constant, so there it is given a variable."""
    return type.count == 1 and isinstance(type.element, Array) and isinstance(innermost(type), Matrix)


def _has_misfolded(type: Type) -> bool:
    return isinstance(type, Array) and (_is_misfolded(type) or _has_misfolded(type.element))
