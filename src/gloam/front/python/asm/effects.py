"""Lifts the instructions that touch memory, textures or other invocations.

Each lifter gives the meaning of the result, `DONE` if there is none, or None to leave the instruction raw.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from gloam.core import ops
from gloam.core.constants import Constant, u32, zero
from gloam.core.textures import Sampler, Texture
from gloam.core.types import ATOMICS, STORAGE, U32, VOID, WORKGROUP, Array, Scalar, Shaped, Struct, Type, Value
from gloam.front.builtins import FUNCTIONS
from gloam.front.python.asm.lifting import signed_for, with_sign
from gloam.front.python.asm.reading import Line
from gloam.front.python.asm.scope import PointerTo, Scope, target_of, wrong
from gloam.front.python.builtin_calls import call_builtin, resolve
from gloam.front.python.conversions import concrete
from gloam.front.python.meanings import Reference
from gloam.front.python.memory import atomic_pointer, length_of, load, store
from gloam.front.python.messages import note_barrier
from gloam.front.python.stage_values import discard, require_stage
from gloam.ir.module import COMPUTE, Global
from gloam.spirv import enums, grammar, op, spellings
from gloam.spirv.enums import ImageOperands, MemorySemantics, StorageClass

DONE: Final = object()
MEMORY_BITS: Final = {
    MemorySemantics.WorkgroupMemory: ops.WORKGROUP_MEMORY,
    MemorySemantics.UniformMemory: ops.STORAGE_MEMORY,
    MemorySemantics.ImageMemory: ops.TEXTURE_MEMORY,
}

Lifter = Callable[[Scope, Line, Type | None], object]


class SampledImage:
    """The result of an OpSampledImage, which is written only if a raw instruction uses it."""

    def __init__(self, line: Line, texture: Value, sampler: Value) -> None:
        self.line = line
        self.texture = texture
        self.sampler = sampler


def _number(scope: Scope, id: str) -> int:
    value = scope.value(id)
    return value.integer if isinstance(value, Constant) and value.type.is_integer and not value.type.count else -1


def _variable(scope: Scope, line: Line, type: Type | None) -> object:
    if line.words[0] not in (StorageClass.Function, StorageClass.Generic):
        instead = "pass other memory as an operand, from `gl.shared` or a parameter"
        raise wrong("a variable of inline SPIR-V has the storage class `Function`", instead)
    initial = scope.value(line.ids[0], type and type.element) if line.ids else None
    target = type.element if isinstance(type, PointerTo) else initial.type if initial and type is None else VOID
    if not target.is_constructible or (initial is not None and initial.type is not target):
        raise wrong("OpVariable needs a pointer type, which points to the type of its initial value")
    return scope.body.in_memory(line.result[1:], initial or zero(target))


def _load(scope: Scope, line: Line, type: Type | None) -> object:
    pointer = scope.meaning(line.ids[0])
    if isinstance(pointer, Global):
        return pointer
    if not isinstance(pointer, Reference) or not target_of(pointer).is_constructible or any(line.words):
        return None
    return concrete(scope.body, load(scope.body, pointer))


def _store(scope: Scope, line: Line, type: Type | None) -> object:
    pointer = scope.meaning(line.ids[0])
    if not isinstance(pointer, Reference) or any(line.words):
        return None
    source = scope.meaning(line.ids[1])
    if line.opcode == op.CopyMemory and isinstance(source, Reference):
        value: Value | None = concrete(scope.body, load(scope.body, source))
    else:
        value = scope.value(line.ids[1], target_of(pointer)) if line.opcode == op.Store else None
    if value is None or value.type is not target_of(pointer):
        return None
    store(scope.body, pointer, value)
    return DONE


def _access_chain(scope: Scope, line: Line, type: Type | None) -> object:
    pointer = scope.meaning(line.ids[0])
    if not isinstance(pointer, Reference):
        return None
    for id in line.ids[1:]:
        index, whole = scope.value(id), pointer.type
        if index is None or not index.type.is_integer or index.type.count:
            raise wrong(f"the index `{id}` is not an integer")
        is_known = isinstance(index, Constant) and whole.count > 0
        if not isinstance(whole, (Array, Shaped, Struct)) or (is_known and not 0 <= _number(scope, id) < whole.count):
            raise wrong(f"{whole.name} has no part `{id}`")
        if isinstance(whole, Struct) and not is_known:
            raise wrong(f"the index `{id}` into a struct is not a constant")
        part = whole.part(_number(scope, id))
        pointer = pointer.at(
            u32(_number(scope, id)) if is_known else scope.builder.term(index).convert(U32).value, part
        )
    return pointer


def _array_length(scope: Scope, line: Line, type: Type | None) -> object:
    """A `gl.Array` is the only member of its block."""
    pointer = scope.meaning(line.ids[0])
    if not isinstance(pointer, Reference) or not isinstance(pointer.type, Array) or pointer.type.count or line.words[0]:
        return None
    return scope.builder.term(concrete(scope.body, length_of(scope.body, pointer))).unsigned().value


_ATOMICS: Final = {code: row for row, each in spellings.ATOMICS.items() for code in (each.signed, each.unsigned)} | {
    op.AtomicIIncrement: ops.ATOMIC_ADD,
    op.AtomicIDecrement: ops.ATOMIC_SUBTRACT,
}


def _atomic(scope: Scope, line: Line, type: Type | None) -> object:
    """The IR's atomics are relaxed, and reach every invocation that can see their memory."""
    operation, pointer = _ATOMICS[line.opcode], scope.meaning(line.ids[0])
    owner = pointer.owner if isinstance(pointer, Reference) else None
    if not isinstance(pointer, Reference) or not isinstance(owner, Global) or owner.space not in (STORAGE, WORKGROUP):
        return None
    scalar, first_value = target_of(pointer), 4 if operation is ops.ATOMIC_COMPARE_EXCHANGE else 3
    is_step = line.opcode == op.AtomicIIncrement or line.opcode == op.AtomicIDecrement
    given = [scope.value(id, scalar) for id in line.ids[first_value:]]
    values = [each for each in given[::-1] if each is not None and each.type is scalar]
    if scalar not in ATOMICS or len(values) < len(given) or _number(scope, line.ids[1]) < 0:
        return None
    if any(_number(scope, id) for id in line.ids[2:first_value]):
        return None
    if not is_step and spellings.ATOMICS[operation].for_type(scalar) != line.opcode:
        return None
    values += [scope.builder.term(zero(scalar)).meet(1).value] if is_step else []
    operands = [atomic_pointer(scope.body, pointer, line.name), *values]
    result = scope.builder.emit(operation, scalar if line.result else VOID, operands)
    return result if line.result else DONE


def _barrier(scope: Scope, line: Line, type: Type | None) -> object:
    if line.opcode == op.ControlBarrier:
        note_barrier(scope.body)
    numbers = [_number(scope, id) for id in line.ids]
    bits = sum([bit for flag, bit in MEMORY_BITS.items() if numbers[-1] & flag])
    is_ordinary = numbers[-1] & ~sum(MEMORY_BITS) == MemorySemantics.AcquireRelease and bits != 0
    if not is_ordinary or set(numbers[:-1]) != {enums.Scope.Workgroup}:
        return None
    require_stage(scope.body, line.name, (COMPUTE,))
    scope.builder.append(
        ops.BARRIER, VOID, [], bits if line.opcode == op.ControlBarrier else bits | ops.WITHOUT_WAITING
    )
    return DONE


_SUBGROUPS: Final = {
    code: row for row, each in spellings.SUBGROUPS.items() for code in (each.real, each.signed, each.unsigned)
}


def _subgroup(scope: Scope, line: Line, type: Type | None) -> object:
    operation, builder = _SUBGROUPS[line.opcode], scope.builder
    spelling, immediate = spellings.SUBGROUPS[operation], line.words[0] if line.words else 0
    ids = line.ids[1:]
    if operation is ops.QUAD_SWAP:
        immediate, ids = _number(scope, ids[1]) + 1, ids[:1]
    terms = [builder.term(each) for each in [scope.value(id) for id in ids] if each is not None]
    if _number(scope, line.ids[0]) != enums.Scope.Subgroup or len(terms) < len(ids):
        return None
    terms = [signed_for(spelling, line.opcode, each) for each in terms[:1]] + [
        with_sign(each, False) for each in terms[1:]
    ]
    needs_constant = operation is ops.SUBGROUP_BROADCAST or operation is ops.QUAD_BROADCAST
    if terms and (spelling.for_type(terms[0].type) != line.opcode or (needs_constant and _number(scope, ids[1]) < 0)):
        return None
    for row in FUNCTIONS:
        found = (
            resolve(row, [each.type for each in terms]) if (row.op, row.immediate) == (operation, immediate) else None
        )
        if found is not None:
            require_stage(scope.body, line.name, row.stages)
            return builder.emit(operation, found.result, [each.value for each in terms], immediate)
    return None


def _demote(scope: Scope, line: Line, type: Type | None) -> object:
    discard(scope.body)
    return DONE


def _sampled_image(scope: Scope, line: Line, type: Type | None) -> object:
    texture, sampler = scope.value(line.ids[0]), scope.value(line.ids[1])
    if (
        texture is None
        or sampler is None
        or not isinstance(texture.type, Texture)
        or not isinstance(sampler.type, Sampler)
    ):
        return None
    return SampledImage(line, texture, sampler)


# For an opcode and its image operands, the function that takes the same arguments.
TEXTURE_FUNCTIONS: Final = {
    (op.ImageSampleImplicitLod, 0): "texture_sample",
    (op.ImageSampleImplicitLod, ImageOperands.Bias): "texture_sample_bias",
    (op.ImageSampleExplicitLod, ImageOperands.Lod): "texture_sample_level",
    (op.ImageSampleExplicitLod, ImageOperands.Grad): "texture_sample_grad",
    (op.ImageFetch, ImageOperands.Lod): "texture_load",
    (op.ImageFetch, ImageOperands.Sample): "texture_load",
    (op.ImageRead, 0): "texture_load",
    (op.ImageWrite, 0): "texture_store",
    (op.ImageQuerySize, 0): "texture_dimensions",
    (op.ImageQuerySizeLod, 0): "texture_dimensions",
    (op.ImageQueryLevels, 0): "texture_num_levels",
    (op.ImageQuerySamples, 0): "texture_num_samples",
}


def _texture(scope: Scope, line: Line, type: Type | None) -> object:
    name = TEXTURE_FUNCTIONS.get((line.opcode, line.words[0] if line.words else 0))
    first = scope.meaning(line.ids[0])
    arguments: list[object] = [first.texture, first.sampler] if isinstance(first, SampledImage) else [first]
    texture = arguments[0].type if isinstance(arguments[0], Value) else VOID
    if name is None or not isinstance(texture, Texture) or texture.is_arrayed or isinstance(texture.texel, Scalar):
        return None
    return call_builtin(scope.body, name, arguments + [scope.meaning(id) for id in line.ids[1:]]) or DONE


def _lifters() -> dict[int, Lifter]:
    by_names: dict[str, Lifter] = {
        "Variable": _variable,
        "Load": _load,
        "Store CopyMemory": _store,
        "AccessChain InBoundsAccessChain CopyObject": _access_chain,
        "ArrayLength": _array_length,
        "ControlBarrier MemoryBarrier": _barrier,
        "DemoteToHelperInvocation": _demote,
        "SampledImage": _sampled_image,
    }
    table = {code: lifter for names, lifter in by_names.items() for code in grammar.opcodes(names)}
    table.update(dict.fromkeys(_ATOMICS, _atomic))
    table.update(dict.fromkeys(_SUBGROUPS, _subgroup))
    table.update({code: _texture for code, _ in TEXTURE_FUNCTIONS})
    return table


EFFECTS: Final = _lifters()
