"""The operands that give scopes and memory semantics."""

from typing import Final

from gloam.spirv import op
from gloam.spirv.enums import Capability, MemoryModel, MemorySemantics, Scope
from gloam.spirv.environment import V1_0
from gloam.spirv.grammar import name_of
from gloam.spirv.validator.model import UNKNOWN, Instruction
from gloam.spirv.validator.module import Invalid, Module
from gloam.spirv.validator.shapes import INT32, expect, subject
from gloam.spirv.validator.stages import stages

WORKGROUP_STAGES: Final = stages("workgroups TessellationControl")
WIDE_BARRIER_STAGES: Final = stages("workgroups TessellationControl Kernel CallableKHR")
NOT_CONTROL: Final = stages("not TessellationControl")
RAYS: Final = stages("rays")

ACQUIRING: Final = MemorySemantics.Acquire | MemorySemantics.AcquireRelease
RELEASING: Final = MemorySemantics.Release | MemorySemantics.AcquireRelease
ORDERS: Final = ACQUIRING | RELEASING | MemorySemantics.SequentiallyConsistent
MEMORIES: Final = (
    MemorySemantics.UniformMemory
    | MemorySemantics.WorkgroupMemory
    | MemorySemantics.ImageMemory
    | MemorySemantics.OutputMemory
)
OF_VULKAN_MODEL: Final = (
    MemorySemantics.OutputMemory
    | MemorySemantics.MakeAvailable
    | MemorySemantics.MakeVisible
    | MemorySemantics.Volatile
)


def fixed_value(module: Module, instruction: Instruction, index: int) -> int:
    """A shader gives scopes and semantics as constants. Elsewhere they may be UNKNOWN."""
    expect(module, instruction, index, INT32)
    value = module.constant(instruction.operand(index))
    if value == UNKNOWN and module.shader:
        if not (module.has(Capability.CooperativeMatrixNV) and module.argument(instruction, index).traits.is_constant):
            raise Invalid(f"in a shader, {subject(module, instruction, index)} must be an OpConstant")
    return value


def check_scope(module: Module, instruction: Instruction, index: int) -> int:
    scope = fixed_value(module, instruction, index)
    if scope > Scope.ShaderCallKHR:
        raise Invalid(f"{subject(module, instruction, index)} is {scope}, which is not a scope")
    return scope


def check_execution_scope(module: Module, instruction: Instruction, index: int) -> None:
    scope = check_scope(module, instruction, index)
    if scope == UNKNOWN or scope == Scope.Subgroup:
        return
    what = f"the execution scope {name_of('Scope', scope)}"
    if instruction.entry.name.startswith("OpGroupNonUniform"):
        if (
            module.environment.vulkan > V1_0
            or scope != Scope.Workgroup
            or instruction.opcode != op.GroupNonUniformRotateKHR
        ):
            raise Invalid(f"{instruction.entry.name} cannot have {what}: it must be Subgroup", "None-04642")
    if module.vulkan:
        if scope != Scope.Workgroup:
            raise Invalid(f"Vulkan does not have {what}: it must be Workgroup or Subgroup", "None-04636")
        if instruction.opcode == op.ControlBarrier:
            module.require_stages(instruction, WIDE_BARRIER_STAGES, what, "OpControlBarrier-04682")
        module.require_stages(instruction, WORKGROUP_STAGES, what, "None-04637")


def check_memory_scope(module: Module, instruction: Instruction, index: int) -> int:
    scope = check_scope(module, instruction, index)
    if scope == Scope.QueueFamily:
        module.require(Capability.VulkanMemoryModel, "the memory scope QueueFamily")
    elif scope == Scope.Device and module.has(Capability.VulkanMemoryModel):
        module.require(Capability.VulkanMemoryModelDeviceScope, "in the Vulkan memory model, the scope Device")
    elif module.vulkan:
        if scope == Scope.CrossDevice:
            raise Invalid("Vulkan does not have the memory scope CrossDevice", "None-04638")
        if scope == Scope.Subgroup and module.environment.vulkan == V1_0 and not module.has(Capability.SubgroupVoteKHR):
            module.require(Capability.SubgroupBallotKHR, "in Vulkan 1.0, the scope Subgroup", "SubgroupVoteKHR-07951")
        if scope == Scope.ShaderCallKHR:
            module.require_stages(instruction, RAYS, "the memory scope ShaderCallKHR", "None-04640")
        if scope == Scope.Workgroup:
            module.require_stages(instruction, WORKGROUP_STAGES, "the memory scope Workgroup", "None-07321")
            if module.memory_model == MemoryModel.GLSL450:
                what = "without the Vulkan memory model, the memory scope Workgroup"
                module.require_stages(instruction, NOT_CONTROL, what, "ExecutionModel-07320")
    return scope


def follows_vulkan(module: Module) -> bool:
    return module.vulkan or module.memory_model == MemoryModel.Vulkan


def check_semantics(module: Module, instruction: Instruction, index: int, scope: int) -> int:
    value = fixed_value(module, instruction, index)
    if value == UNKNOWN:
        return value
    opcode, order = instruction.opcode, value & ORDERS
    if value & MemorySemantics.UniformMemory:
        module.require(Capability.Shader, "the semantics UniformMemory")
    if value & OF_VULKAN_MODEL:
        module.require(Capability.VulkanMemoryModel, "each of OutputMemory, MakeAvailable, MakeVisible and Volatile")
    if order & order - 1:
        raise Invalid("the semantics give more than one memory order", "MemorySemantics-10865")
    if order == MemorySemantics.SequentiallyConsistent and follows_vulkan(module):
        raise Invalid("Vulkan does not have the order SequentiallyConsistent", "MemorySemantics-10866")
    if order & ACQUIRING and opcode in (op.AtomicStore, op.AtomicFlagClear):
        raise Invalid("a store cannot acquire", "MemorySemantics-10867")
    if order & RELEASING and opcode == op.AtomicLoad:
        raise Invalid("a load cannot release", "MemorySemantics-10868")
    if follows_vulkan(module):
        check_ordered_memory(opcode, order, value & MEMORIES)
    if value & MemorySemantics.MakeAvailable and not order & RELEASING:
        raise Invalid("MakeAvailable needs the order Release or AcquireRelease", "MemorySemantics-10872")
    if value & MemorySemantics.MakeVisible and not order & ACQUIRING:
        raise Invalid("MakeVisible needs the order Acquire or AcquireRelease", "MemorySemantics-10873")
    if value & MemorySemantics.Volatile and not instruction.entry.name.startswith("OpAtomic"):
        raise Invalid("only an atomic operation can be Volatile", "MemorySemantics-13551")
    if order and scope == Scope.Invocation and follows_vulkan(module):
        raise Invalid("at the scope Invocation, the memory order must be relaxed", "None-04641")
    return value


def check_ordered_memory(opcode: int, order: int, memories: int) -> None:
    if opcode == op.MemoryBarrier and not order:
        raise Invalid("a memory barrier must acquire or release", "MemorySemantics-10869")
    if order and not memories:
        message = "semantics that acquire or release must name Uniform, Workgroup, Image or Output memory"
        raise Invalid(message, "MemorySemantics-10870")
    if memories and not order:
        raise Invalid("semantics that name a kind of memory must acquire or release", "MemorySemantics-10871")


def check_unequal_semantics(module: Module, equal: int, unequal: int) -> None:
    """Those of a compare-and-exchange that fails may be no stronger than those of one that succeeds."""
    if unequal & RELEASING:
        raise Invalid("`Unequal` cannot release", "UnequalMemorySemantics-10875")
    if unequal & ~equal & MemorySemantics.SequentiallyConsistent or (unequal & ORDERS and not equal & ORDERS):
        raise Invalid("`Unequal` has a stronger memory order than `Equal`", "UnequalMemorySemantics-10876")
    if follows_vulkan(module):
        if unequal & ~equal & MEMORIES:
            raise Invalid("`Unequal` names a kind of memory that `Equal` does not", "UnequalMemorySemantics-10877")
        if unequal & ~equal & MemorySemantics.MakeVisible:
            raise Invalid("`Unequal` has MakeVisible, but `Equal` does not", "UnequalMemorySemantics-10878")
        if (unequal ^ equal) & MemorySemantics.Volatile:
            raise Invalid("`Equal` and `Unequal` must agree on Volatile", "UnequalMemorySemantics-10879")
