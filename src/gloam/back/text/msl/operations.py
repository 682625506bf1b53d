"""MSL's types, and the operations in which it differs from C."""

from __future__ import annotations

from typing import Final

from gloam.back.text.code import ATOM, OPERATORS, UNSET, Code, filled_lines
from gloam.back.text.msl import tables
from gloam.back.text.printer import Printer
from gloam.back.text.slots import BindingMap
from gloam.back.text.structs import Field, Packing, is_three_wide
from gloam.core import ops, textures
from gloam.core.constants import Constant
from gloam.core.textures import DEPTH, STORED, Sampler, Texture, TextureOperands
from gloam.core.types import (
    ACCESS_NAMES,
    ATOMICS,
    F32,
    READ_WRITE,
    STORAGE,
    TEXEL,
    U32,
    VOID,
    WORKGROUP,
    Array,
    Atomic,
    Pointer,
    Scalar,
    Struct,
    Type,
    Value,
    Vector,
)
from gloam.ir.builder import part_at
from gloam.ir.module import Global, Instruction, Module

RELAXED: Final = "memory_order_relaxed"
QUERIES: Final = {
    ops.TEXTURE_LAYERS: "get_array_size",
    ops.TEXTURE_LEVELS: "get_num_mip_levels",
    ops.TEXTURE_SAMPLES: "get_num_samples",
}
AXES: Final = ["get_width", "get_height", "get_depth"]


class MetalPacking(Packing):
    """A vector of three takes the room of four, unless it is packed."""

    def is_packed(self, type: Type, room: int) -> bool:
        return is_three_wide(type) and room < type.alignment

    def size(self, field: Field) -> int:
        return field.type.alignment if is_three_wide(field.type) and not field.is_packed else field.type.size


class MslOperations(Printer):
    def __init__(self, module: Module, version: str | None, binding_map: BindingMap) -> None:
        super().__init__(module, tables.DIALECT, MetalPacking(module.types), binding_map)
        self.choose_version(version, tables.VERSIONS[0], "version")

    # Types

    def spell_type(self, type: Type) -> str:
        if isinstance(type, Array):
            if type.length is not None:
                self.refuse_open_size(self.span)
            return f"array<{self.type_name(type.element)}, {type.count}>"
        if isinstance(type, Texture):
            access = f", access::{ACCESS_NAMES[type.access]}" if type.kind == STORED else ""
            kind = "depth" if type.kind == DEPTH else "texture"
            return f"{kind}{tables.SHAPES[type.shape]}<{self.type_name(type.element)}{access}>"
        if isinstance(type, Atomic):
            return f"atomic_{self.type_name(type.element)}"
        return "sampler" if isinstance(type, Sampler) else super().spell_type(type)

    def declarator(self, type: Type, name: str) -> str:
        if isinstance(type, Array) and not type.count and type.length is None:
            return f"{self.type_name(type.element)} {name}[1]"  # It goes on to the end of the buffer.
        return f"{self.type_name(type)} {name}"

    def field_declarators(self, fields: list[Field]) -> list[str]:
        return ["packed_" * field.is_packed + self.declarator(field.type, field.name) for field in fields]

    def aggregate(self, type: Type, parts: list[str]) -> Code:
        return Code(self.type_name(type) + filled_lines("{", parts, "}"))

    def zero(self, type: Type) -> Code:
        return self.aggregate(type, [])

    def constant_declaration(self, type: Type, name: str, initializer: str) -> str:
        return f"constant {self.declarator(type, name)} = {initializer};"

    # Packed vectors

    def read_part(self, whole: Code, type: Type, index: int) -> Code:
        part = super().read_part(whole, type, index)
        is_packed = isinstance(type, Struct) and self.record(type).members[index].is_packed
        return self.call(self.type_name(type.part(index)), [part.text]) if is_packed else part

    def _is_packed(self, pointer: Value) -> bool:
        if isinstance(pointer, Global):
            return pointer.space.is_buffer
        if not isinstance(pointer, Instruction) or pointer.op is not ops.ACCESS:
            return False
        whole, last = _container(pointer), pointer.operands[-1]
        return (
            isinstance(whole, Struct)
            and isinstance(last, Constant)
            and self.record(whole).members[last.integer].is_packed
        )

    def load(self, pointer: Value) -> Code:
        type, place = pointer.type.element, self.value(pointer)
        return (
            self.call(self.type_name(type), [place.text]) if is_three_wide(type) and self._is_packed(pointer) else place
        )

    def store(self, pointer: Value, value: Value) -> None:
        """Storing a vector of three may change the padding after it, which the host can see."""
        type = pointer.type
        if (
            is_three_wide(value.type)
            and isinstance(type, Pointer)
            and type.space is STORAGE
            and not self._is_packed(pointer)
        ):
            self.line(f"(device packed_{self.type_name(value.type)}&){self.text(pointer)} = {self.text(value)};")
        else:
            super().store(pointer, value)

    # Operations

    def operation(self, instruction: Instruction) -> Code:
        type = instruction.type
        if self.counter is not None and self.cannot_overflow(instruction):
            return self.binary(instruction, OPERATORS[ops.ADD])
        result = super().operation(instruction)
        is_promoted = (
            type.size < 4 and isinstance(type, Scalar) and type.is_integer and instruction.op.integer is not None
        )
        return self.call(self.type_name(type), [result.text]) if is_promoted else result

    def bitcast(self, type: Type, source: Type, text: str) -> str:
        return f"as_type<{self.type_name(type)}>({text})"

    def special(self, instruction: Instruction) -> Code:
        op = instruction.op
        if op is ops.DISCARD:
            return Code("discard_fragment()")
        if op is ops.BARRIER:
            return self._barrier(instruction.immediate)
        if op not in tables.ATOMICS:
            return super().special(instruction)
        pointer, values = instruction.operands[0], self.texts(instruction.operands[1:])
        type = pointer.type
        assert isinstance(type, Pointer)
        if type.space is TEXEL and isinstance(pointer, Instruction):
            return self._texel_atomic(instruction, TextureOperands(pointer.operands, pointer.immediate), values)
        atomic = f"{'threadgroup' if type.space is WORKGROUP else 'device'} {self.type_name(ATOMICS[type.scalar])}*"
        arguments = [self._atomic_pointer(pointer, atomic), *values]
        if op is not ops.ATOMIC_COMPARE_EXCHANGE:
            return self.call(f"atomic_{tables.ATOMICS[op]}_explicit", [*arguments, RELAXED])
        attempt = f"atomic_compare_exchange_weak_explicit(a, &old, c, {RELAXED}, {RELAXED})"
        return self.call(self._compare_exchange(type.scalar, [f"{atomic} a"], attempt), arguments)

    def _atomic_pointer(self, pointer: Value, atomic: str) -> str:
        """An effect can update any integer atomically, even a vector's component, which has no address of its own."""
        if isinstance(pointer.type.element, Atomic):
            return f"&{self.text(pointer)}"
        if isinstance(pointer, Instruction) and isinstance(_container(pointer), Vector):
            whole = self.access(pointer.operands[:-1], pointer.operands[0].type.element)
            return f"({atomic})&{whole.text} + {self.value(pointer.operands[-1]).at(ATOM)}"
        return f"({atomic})&{self.text(pointer)}"

    def _compare_exchange(self, type: Type, place: list[str], attempt: str, first: str = "") -> str:
        """Metal's may fail for no reason, so it is tried again. `first` picks the lane that counts."""
        name = self.type_name(type)
        body = f"{name} old = b;\nwhile (!{attempt} && old{first} == b{first}) {{}}\nreturn old;"
        return self.helper_function("compare_exchange", type, [*place, f"{name} b", f"{name} c"], body)

    def _texel_atomic(self, instruction: Instruction, found: TextureOperands, values: list[str]) -> Code:
        self.require_version("3.1", "atomic operations on textures")
        texture, coordinates = self.text(found.operands[0]), found.get(textures.WITH_COORDS)
        arguments = [self.cast(coordinates, U32)] + [f"{self.type_name(found.type.texel)}({each})" for each in values]
        if instruction.op is ops.ATOMIC_COMPARE_EXCHANGE:
            place = [self.parameter(found.type, "a"), f"uint{coordinates.type.count or ''} at"]
            helper = self._compare_exchange(
                found.type.texel, place, "a.atomic_compare_exchange_weak(at, &old, c)", ".x"
            )
            texel = self.call(helper, [texture, *arguments])
        else:
            texel = self.call(f"{texture}.atomic_{tables.ATOMICS[instruction.op]}", arguments)
        return Code(texel.text + ".x") if instruction.type is not VOID and self.plan.is_used(instruction) else texel

    def _barrier(self, bits: int) -> Code:
        names = [name for bit, name in tables.MEMORY_FLAGS.items() if bits & bit] or ["none"]
        flags = " | ".join([f"mem_flags::mem_{name}" for name in names])
        if not bits & ops.WITHOUT_WAITING:
            return self.call("threadgroup_barrier", [flags])
        self.require_version("3.2", "fence that does not wait")
        return self.call("atomic_thread_fence", [flags, "memory_order_seq_cst"])

    # Textures

    def texture_operation(self, instruction: Instruction, found: TextureOperands) -> Code:
        op, texture, name = instruction.op, found.type, self.text(found.operands[0])
        has_levels = texture.has_levels and texture.dimensions > 1
        if op in QUERIES:
            return self.call(f"{name}.{QUERIES[op]}", [])
        if op is ops.TEXTURE_SIZE:
            level = [self.level_or_sample(found, U32)] if has_levels and found.has(textures.WITH_LEVEL) else []
            sizes = [self.call(f"{name}.{axis}", level).text for axis in AXES[: texture.dimensions]]
            return self.construct(instruction.type, sizes) if len(sizes) > 1 else Code(sizes[0])
        place = self._texel_place(found)
        if found.has(textures.WITH_SAMPLER):
            return self._sample(op is ops.TEXTURE_GATHER, found, name, place)
        if op is ops.TEXTURE_LOAD:
            has_more = has_levels or texture.is_multisampled
            return self.call(f"{name}.read", place + ([self.level_or_sample(found, U32)] if has_more else []))
        self.line(self.call(f"{name}.write", [self.text(found.get(textures.WITH_TEXEL)), *place]).text + ";")
        return Code(f"{name}.fence()") if texture.access == READ_WRITE else UNSET  # Or its own reads may miss it.

    def _texel_place(self, found: TextureOperands) -> list[str]:
        """The coordinates, and any layer."""
        is_sampled = found.has(textures.WITH_SAMPLER)
        place = [self.cast(found.get(textures.WITH_COORDS), F32 if is_sampled else U32)]
        if found.has(textures.WITH_LAYER):
            layer = found.get(textures.WITH_LAYER)
            is_signed = layer.type.is_signed and is_sampled
            place.append(f"uint(max({self.text(layer)}, 0))" if is_signed else self.cast(layer, U32))
        return place

    def _sample(self, gathers: bool, found: TextureOperands, name: str, place: list[str]) -> Code:
        arguments = self.given(found, [textures.WITH_SAMPLER]) + place + self.given(found, [textures.WITH_REFERENCE])
        arguments += self._gather_options(found) if gathers else self._sample_options(found)
        comparing = "_compare" if found.has(textures.WITH_REFERENCE) else ""
        return self.call(f"{name}.{'gather' if gathers else 'sample'}{comparing}", arguments)

    def _sample_options(self, found: TextureOperands) -> list[str]:
        texture = found.type
        if texture.dimensions == 1:  # It has one level.
            if found.has(textures.WITH_OFFSET):
                self.refuse("offsets for a 1D texture")
            return []
        gradient = "gradientcube" if texture.is_cube else f"gradient{texture.dimensions}d"
        choices = [
            ("bias", [textures.WITH_BIAS]),
            ("level", [textures.WITH_LEVEL]),
            (gradient, [textures.WITH_DDX, textures.WITH_DDY]),
        ]
        options = [self.call(name, self.given(found, roles)).text for name, roles in choices if found.has(roles[0])]
        return options + self.given(found, [textures.WITH_OFFSET])

    def _gather_options(self, found: TextureOperands) -> list[str]:
        offset = self.given(found, [textures.WITH_OFFSET])
        component = found.get(textures.WITH_COMPONENT) if found.has(textures.WITH_COMPONENT) else None
        if not isinstance(component, Constant):
            return offset
        return ([] if found.type.is_cube else offset or ["int2(0)"]) + [f"component::{'xyzw'[component.integer]}"]


def _container(access: Instruction) -> Type:
    """The type of what an ACCESS takes its last step into."""
    return part_at(access.operands[0].type.element, access.operands[1:-1])
