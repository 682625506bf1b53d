"""Atomic operations and barriers."""

from typing import Final

from gloam.spirv import op
from gloam.spirv.enums import Capability, StorageClass
from gloam.spirv.environment import V1_3
from gloam.spirv.validator.declarations import CAPABILITIES
from gloam.spirv.validator.model import FLOAT, HOLDS_NON_IEEE, UNKNOWN, Instruction, Type
from gloam.spirv.validator.module import Check, Invalid, Module
from gloam.spirv.validator.scopes import (
    check_execution_scope,
    check_memory_scope,
    check_semantics,
    check_unequal_semantics,
)
from gloam.spirv.validator.shapes import INT, NUMBER, POINTERS, RESULT, Shape, expect, expect_type, mismatch, type_at
from gloam.spirv.validator.stages import stages
from gloam.spirv.validator.storage import StorageClasses, storage_name

CODE: Final = "synchronisation"
ATOMIC_STORAGE: Final = StorageClasses("""Uniform StorageBuffer Workgroup CrossWorkgroup Generic AtomicCounter Image
    Function PhysicalStorageBuffer TaskPayloadWorkgroupEXT""")
VULKAN_STORAGE: Final = StorageClasses(
    "Uniform StorageBuffer Workgroup Image PhysicalStorageBuffer TaskPayloadWorkgroupEXT"
)
EARLY_BARRIER_STAGES: Final = stages("TessellationControl GLCompute Kernel TaskNV MeshNV")
FLOATING: Final = Shape("float")
HALVES: Final = Shape("vec2<float16>|vec4<float16>")
VALUES: Final = {
    op.AtomicLoad: NUMBER,
    op.AtomicStore: NUMBER,
    op.AtomicExchange: NUMBER,
    op.AtomicFAddEXT: FLOATING,
    op.AtomicFMinEXT: FLOATING,
    op.AtomicFMaxEXT: FLOATING,
}


def check_atomic(module: Module, atomic: Instruction) -> None:
    opcode = atomic.opcode
    pointer = expect(module, atomic, 0, POINTERS)
    type = check_value(module, atomic, 3 if opcode == op.AtomicStore else RESULT)
    if pointer.opcode == op.TypePointer and pointer.element is not type:
        raise mismatch(module, atomic, 0, f"point to {module.describe(type)}")
    if module.vulkan and pointer.storage not in VULKAN_STORAGE:
        raise Invalid(f"Vulkan has no atomics in {storage_name(pointer.storage)}", "None-04686")
    if pointer.storage not in ATOMIC_STORAGE or (module.shader and pointer.storage == StorageClass.Function):
        raise Invalid(f"there are no atomics in {storage_name(pointer.storage)}")
    scope = check_memory_scope(module, atomic, 1)
    semantics = check_semantics(module, atomic, 2, scope)
    compares = opcode in (op.AtomicCompareExchange, op.AtomicCompareExchangeWeak)
    if compares:
        unequal = check_semantics(module, atomic, 3, scope)
        if UNKNOWN not in (semantics, unequal):
            check_unequal_semantics(module, semantics, unequal)
    for index in range(4 if compares else 3, atomic.operand_count):
        expect_type(module, atomic, index, type)


def check_value(module: Module, atomic: Instruction, index: int) -> Type:
    shape, type = VALUES.get(atomic.opcode, INT), type_at(module, atomic, index)
    if HALVES.fits(type) and (shape is FLOATING or atomic.opcode == op.AtomicExchange):
        module.require(Capability.AtomicFloat16VectorNV, "an atomic vector")
    else:
        expect(module, atomic, index, shape)
        if shape is FLOATING and module.shader:
            name = f"AtomicFloat{type.width}{'Add' if atomic.opcode == op.AtomicFAddEXT else 'MinMax'}EXT"
            if name in CAPABILITIES.by_name():
                module.require(CAPABILITIES.by_name()[name].value, f"{atomic.entry.name} on {type.width} bits")
    if type.holds & HOLDS_NON_IEEE and index == RESULT:
        raise mismatch(module, atomic, index, "be of an IEEE floating-point type")
    if type.width == 64 and type.scalar != FLOAT:
        module.require(Capability.Int64Atomics, "an atomic integer of 64 bits")
    return type


def check_barrier(module: Module, barrier: Instruction) -> None:
    index = int(barrier.opcode != op.MemoryBarrier)
    if barrier.opcode == op.ControlBarrier:
        if module.version < V1_3:
            module.require_stages(barrier, EARLY_BARRIER_STAGES, "before SPIR-V 1.3, OpControlBarrier")
        check_execution_scope(module, barrier, 0)
    check_semantics(module, barrier, index + 1, check_memory_scope(module, barrier, index))


RULES: Final[dict[str, Check]] = {
    """AtomicLoad AtomicExchange AtomicCompare* AtomicI* AtomicS* AtomicU* AtomicAnd AtomicOr AtomicXor
    AtomicFAddEXT AtomicFMinEXT AtomicFMaxEXT""": check_atomic,
    "ControlBarrier MemoryBarrier MemoryNamedBarrier": check_barrier,
}
