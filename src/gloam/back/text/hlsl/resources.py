"""How HLSL reaches its resources: constant buffers by their packing, storage by bytes, and textures by methods."""

from __future__ import annotations

from typing import Final

from gloam.back.text.code import ATOM, UNSET, Code
from gloam.back.text.hlsl import tables
from gloam.back.text.printer import Printer
from gloam.back.text.slots import BindingMap
from gloam.back.text.structs import Field, Packing, has_natural_strides, innermost, parts_within, structs_within
from gloam.core import ops, textures
from gloam.core.constants import Constant
from gloam.core.layout import STD140, round_up
from gloam.core.textures import DEPTH, STORED, Texture, TextureOperands
from gloam.core.types import F32, I32, U32, VOID, Array, Matrix, Struct, Type, Value, vector, with_scalar
from gloam.ir.module import Instruction, Module
from gloam.passes.target import obeys

REGISTER: Final = 16
COMPARISONS: Final = {ops.ATOMIC_MIN: "<", ops.ATOMIC_MAX: ">"}
CHANNELS: Final = ["Red", "Green", "Blue", "Alpha"]
SAMPLE_METHODS: Final = {
    textures.WITH_REFERENCE | textures.WITH_LEVEL: "SampleCmpLevelZero",
    textures.WITH_REFERENCE: "SampleCmp",
    textures.WITH_BIAS: "SampleBias",
    textures.WITH_LEVEL: "SampleLevel",
    textures.WITH_DDX: "SampleGrad",
    0: "Sample",
}


class RegisterPacking(Packing):
    """A matrix, an array or a struct starts a register, and a vector only keeps from straddling two."""

    def start(self, field: Field, free: int) -> int:
        type = field.type
        fits = not isinstance(type, (Matrix, Array, Struct)) and free % REGISTER + type.size <= REGISTER
        return free if fits else round_up(free, REGISTER)

    def end(self, struct: Struct, free: int) -> int:
        return free

    def can_declare(self, type: Type) -> bool:
        """Compilers differ on whether a member may share a register with the aggregate before it, so none can."""
        if not has_natural_strides(type) or not obeys(type, STD140, 0, set()) or not self.suits_uniform(type):
            return False
        if any(innermost(part).scalar.size not in (0, 4) for part in parts_within(type)):
            return False
        for struct in structs_within([type]):
            fields = self.fields(struct)
            for field, following in zip(fields, fields[1:]):
                if isinstance(field.type, (Matrix, Array, Struct)):
                    used = self._last_register(field.type)
                    if used < REGISTER and self.start(following, used) == used:
                        return False
        return True

    def _last_register(self, type: Type) -> int:
        """How many bytes it takes of the last register that it touches."""
        while isinstance(type, (Matrix, Array, Struct)):
            last = self.fields(type)[-1].type if isinstance(type, Struct) else type.element
            if isinstance(type, Struct) and not isinstance(last, (Matrix, Array, Struct)):
                break
            type = last
        return (type.size - 1) % REGISTER + 1


class HlslResources(Printer):
    def __init__(self, module: Module, shader_model: str | None, binding_map: BindingMap) -> None:
        super().__init__(module, tables.DIALECT, RegisterPacking(module.types), binding_map)
        self.choose_version(shader_model, tables.SHADER_MODELS[0], "shader model")

    # Byte-address buffers

    def _view(self, pointer: Value) -> tuple[str, str] | None:
        """The buffer and the offset, if it points into one."""
        if isinstance(pointer, Instruction) and pointer.op is ops.BUFFER_VIEW:
            return self.text(pointer.operands[0]), self.text(pointer.operands[1])
        return None

    def _method_suffix(self, type: Type) -> str:
        if type.scalar.size == 4:
            return str(type.count or "")
        self.require_version("6.2", f"{type.scalar.name} in buffers")
        return f"<{self.type_name(type)}>"

    def load(self, pointer: Value) -> Code:
        view, type = self._view(pointer), pointer.type.element
        if view is None:
            return self.value(pointer)
        words = f"{view[0]}.Load{self._method_suffix(type)}({view[1]})"
        return Code(words if type.scalar.size != 4 else self.bitcast(type, with_scalar(type, U32), words))

    def store(self, pointer: Value, value: Value) -> None:
        view, type = self._view(pointer), value.type
        if view is None:
            super().store(pointer, value)
            return
        words = self.text(value)
        if type.scalar.size == 4:
            words = self.bitcast(with_scalar(type, U32), type, words) if type.is_float else self.cast(value, U32)
        offset = view[1]
        # glslang evaluates the arguments again for each word, and so would see the words that it has stored.
        if type.count and f"{view[0]}.Load" in offset:
            offset = self.temporary(U32, Code(offset)).text
        if type.count and f"{view[0]}.Load" in words:
            words = self.temporary(with_scalar(type, U32) if type.scalar.size == 4 else type, Code(words)).text
        self.line(f"{view[0]}.Store{self._method_suffix(type)}({offset}, {words});")

    def length_of(self, pointer: Value) -> Code:
        buffer = self.text(pointer)
        size = "size" if buffer != "size" else "bytes"
        body = f"uint {size};\n{buffer}.GetDimensions({size});\nreturn {size};"
        return self.call(self.helper_function(f"size_of_{buffer}", U32, [], body), [])

    def atomic(self, instruction: Instruction) -> Code:
        op, pointer = instruction.op, instruction.operands[0]
        type, name, view = pointer.type.scalar, f"Interlocked{tables.ATOMICS[op]}", self._view(pointer)
        if view is not None and type is I32 and op in COMPARISONS:
            return self.call(self._signed_extreme(op, view[0]), [view[1], self.text(instruction.operands[1])])
        values = self.atomic_values(instruction)
        is_wanted = instruction.type is not VOID and self.plan.is_used(instruction)
        old = self.result_place(instruction, type) if is_wanted or "Exchange" in name else UNSET
        opening = f"{name}({self.text(pointer)}" if view is None else f"{view[0]}.{name}({view[1]}"
        self.line(", ".join([opening, *values] + [old.text] * (old is not UNSET)) + ");")
        return old if is_wanted else UNSET

    def _signed_extreme(self, op: ops.Op, buffer: str) -> str:
        """Compilers differ on whether a byte-address buffer's minimum and maximum can be signed, so this swaps."""
        at, value, seen, old = [each + "_" * (each == buffer) for each in ("at", "value", "seen", "old")]
        lines = [
            f"uint {seen};",
            f"{buffer}.InterlockedOr({at}, 0u, {seen});",
            f"[allow_uav_condition] while ({value} {COMPARISONS[op]} int({seen})) {{",
            f"    uint {old} = {seen};",
            f"    {buffer}.InterlockedCompareExchange({at}, {old}, uint({value}), {seen});",
            f"    if ({seen} == {old}) break;",
            "}",
            f"return int({seen});",
        ]
        return self.helper_function(f"{op.name}_{buffer}", I32, [f"uint {at}", f"int {value}"], "\n".join(lines))

    # Textures

    def texture_type(self, type: Texture) -> str:
        texel = self.type_name(type.element if _is_scalar(type) else type.texel)
        encoding = f"{type.format[-5:]} " if type.format.endswith("norm") else ""
        return f"{'RW' if type.kind == STORED else ''}Texture{tables.SHAPES[type.shape]}<{encoding}{texel}>"

    def texture_operation(self, instruction: Instruction, found: TextureOperands) -> Code:
        op, texture, name = instruction.op, found.type, self.text(found.operands[0])
        if found.has(textures.WITH_SAMPLER):
            return self._sample(op is ops.TEXTURE_GATHER, found, name)
        if not found.has(textures.WITH_COORDS):
            return self._query(op, found, name)
        coordinates = self.coordinates(found, U32 if texture.kind == STORED else I32)
        if texture.is_multisampled:
            return self.call(f"{name}.Load", [coordinates, self.level_or_sample(found, I32)])
        if texture.kind != STORED:
            count = texture.coordinates + texture.is_arrayed + 1
            return Code(f"{name}.Load(int{count}({coordinates}, {self.level_or_sample(found, I32)}))")
        texel = f"{name}[{coordinates}]"
        if op is ops.TEXTURE_STORE:
            value = self.value(found.get(textures.WITH_TEXEL))
            return Code(f"{texel} = {value.at(ATOM)}.x" if _is_scalar(texture) else f"{texel} = {value.text}")
        is_widened = op is ops.TEXTURE_LOAD and _is_scalar(texture)
        return Code(f"{self.type_name(texture.texel)}({texel}, 0, 0, 1)" if is_widened else texel)

    def _sample(self, gathers: bool, found: TextureOperands, name: str) -> Code:
        first = textures.WITH_REFERENCE if found.has(textures.WITH_REFERENCE) else textures.WITH_LEVEL
        roles = [first, textures.WITH_BIAS, textures.WITH_DDX, textures.WITH_DDY, textures.WITH_OFFSET]
        if not gathers:
            method = next(each for wanted, each in SAMPLE_METHODS.items() if found.roles & wanted == wanted)
            if found.type.element.is_integer:
                self.require_version("6.7", "sampling of integer textures")
        elif found.has(textures.WITH_COMPONENT):
            component = found.get(textures.WITH_COMPONENT)
            assert isinstance(component, Constant)
            method = f"Gather{CHANNELS[component.integer]}"
        else:
            method = "GatherCmp" if found.has(textures.WITH_REFERENCE) else "Gather"
        arguments = [self.text(found.get(textures.WITH_SAMPLER)), self.coordinates(found, F32)]
        return self.call(f"{name}.{method}", arguments + self.given(found, roles))

    def _query(self, op: ops.Op, found: TextureOperands, name: str) -> Code:
        """One helper gives the size, then any layers, and in `w` the levels or samples."""
        texture = found.type
        lanes = "xyz"[: texture.dimensions + texture.is_arrayed] + "w" * (texture.kind != STORED)
        results = ", ".join(["b"] * texture.has_levels + [f"extent.{lane}" for lane in lanes])
        body = f"uint4 extent = (uint4)0u;\na.GetDimensions({results});\nreturn extent;"
        parameters = [self.parameter(texture, "a")] + ["uint b"] * texture.has_levels
        helper = self.helper_function("texture_extent", vector(U32, 4), parameters, body)
        extent = self.call(helper, [name] + ([self.level_or_sample(found, U32)] if texture.has_levels else []))
        wanted = "xyz"[: texture.dimensions] if op is ops.TEXTURE_SIZE else "z" if op is ops.TEXTURE_LAYERS else "w"
        return Code(f"{extent.text}.{wanted}")


def _is_scalar(texture: Texture) -> bool:
    """Atomics need a texel of one word to be declared as one, and so do loads on the oldest devices."""
    return texture.kind == DEPTH or texture.format.startswith("r32")
