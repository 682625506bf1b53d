"""Whether an instruction may use an id: that it is defined, in time, within reach, and is the right sort of thing."""

from typing import Final

from librt.strings import read_u32_le
from mypy_extensions import i64

from gloam.spirv import grammar, op
from gloam.spirv.enums import Capability, Decoration, StorageClass
from gloam.spirv.validator.flow import block_name
from gloam.spirv.validator.model import (
    FLOAT,
    HOLDS_STORED,
    MISSING,
    NO_BLOCK,
    NO_FUNCTION,
    NO_TYPE,
    UNKNOWN,
    Instruction,
    Type,
)
from gloam.spirv.validator.module import Invalid, Module
from gloam.spirv.validator.stages import stages
from gloam.spirv.validator.storage import StorageClasses, storage_name
from gloam.spirv.validator.traits import traits_of

CODE: Final = "id"
TAKING_STORED: Final = grammar.opcodes("Decorate DecorateId CopyObject Store FConvert UConvert SConvert")
TAKING_SAMPLED_IMAGES: Final = grammar.opcodes("""SampledImage ImageSample* ImageSparseSample* ImageGather
    ImageDrefGather ImageSparseGather ImageSparseDrefGather Image ImageQueryLod CopyObject ImageBoxFilterQCOM
    ImageBlockMatch*""")
ROUNDED_STORAGE: Final = StorageClasses("StorageBuffer Uniform PushConstant Input Output PhysicalStorageBuffer")

# The stages that may use a storage class: everywhere, and further in Vulkan.
STORAGE_STAGES: Final = {
    StorageClass.CallableDataKHR: (stages("tracers CallableKHR"), "CallableDataKHR-04704"),
    StorageClass.IncomingCallableDataKHR: (stages("CallableKHR"), "IncomingCallableDataKHR-04705"),
    StorageClass.RayPayloadKHR: (stages("tracers"), "RayPayloadKHR-04698"),
    StorageClass.IncomingRayPayloadKHR: (stages("hit MissKHR"), "IncomingRayPayloadKHR-04699"),
    StorageClass.HitAttributeKHR: (stages("hit IntersectionKHR"), "HitAttributeKHR-04701"),
    StorageClass.ShaderRecordBufferKHR: (stages("rays"), "ShaderRecordBufferKHR-07119"),
    StorageClass.TaskPayloadWorkgroupEXT: (stages("TaskEXT MeshEXT"), ""),
    StorageClass.HitObjectAttributeNV: (stages("tracers"), ""),
    StorageClass.HitObjectAttributeEXT: (stages("tracers"), ""),
}
VULKAN_STORAGE_STAGES: Final = STORAGE_STAGES | {
    StorageClass.Output: (stages("not GLCompute rays"), "None-04644"),
    StorageClass.Workgroup: (stages("workgroups"), "None-04645"),
    StorageClass.TileImageEXT: (stages("Fragment"), "None-08720"),
}


def check_ids(module: Module, user: Instruction) -> None:
    if user.id:
        check_result(module, user)
    for position in range(user.first, user.first + user.operand_count):
        if module.binary.roles[position] == grammar.ID:
            id = i64(read_u32_le(user.data, 4 * position))
            used = module.find(id)
            if used.number >= user.number or used is MISSING:
                check_forward_use(module, user, used, id)
            if not used.is_plain:
                check_special_use(module, user, used)
            if used.block is not user.block and used.function is not NO_FUNCTION and user.function is not NO_FUNCTION:
                check_reach(module, user, used)


def check_result(module: Module, instruction: Instruction) -> None:
    if instruction.id >= module.binary.bound:
        raise Invalid(f"the id {instruction.id} is not below the header's bound of {module.binary.bound}")
    type = instruction.type
    if type is NO_TYPE:
        if instruction.traits.entry.has_type:
            raise Invalid(f"{module.name(module.binary.word(instruction.start + 1))} is not a type declared earlier")
        return
    if type.is_tracked:
        track(module, instruction, type)
    if type.opcode == op.TypeFunction:
        raise Invalid("no value has the type of a function")
    if type.storage != UNKNOWN and module.logical and type.storage != StorageClass.PhysicalStorageBuffer:
        if instruction.traits.makes_variable_pointers or instruction.opcode == op.Function:
            require_variable_pointer(module, instruction, type, "give")
        elif not instruction.traits.makes_pointers:
            if instruction.opcode not in (op.Undef, op.ConstantFunctionPointerINTEL):
                raise Invalid(f"{instruction.entry.name} cannot give a logical pointer")


def require_variable_pointer(module: Module, instruction: Instruction, pointer: Type, verb: str) -> None:
    if not module.allows_variable_pointer(pointer.storage):
        what = f"to {verb} a {storage_name(pointer.storage)} pointer, {instruction.entry.name}"
        if pointer.storage == StorageClass.StorageBuffer:
            module.require(Capability.VariablePointersStorageBuffer, what)
        if pointer.storage == StorageClass.Workgroup:
            module.require(Capability.VariablePointers, what)
        raise Invalid(f"{instruction.entry.name} can {verb} a logical pointer only in StorageBuffer or Workgroup")


def check_reach(module: Module, user: Instruction, used: Instruction) -> None:
    if used.function is not user.function:
        raise Invalid(f"{module.name(used.id)} belongs to another function")
    if used.block is not NO_BLOCK and user.opcode != op.Phi and used.opcode != op.Label:
        if not module.is_available(used, user.block):
            where = f"in the block {block_name(module, used.block.index)}"
            raise Invalid(f"{module.name(used.id)} is defined {where}, which not every path to here passes through")


def check_forward_use(module: Module, user: Instruction, used: Instruction, id: i64) -> None:
    if used is MISSING:
        raise Invalid(f"{module.name(id)} is never defined")
    traits = user.traits
    if traits.looks_ahead:
        return
    if (traits.takes_labels and used.opcode == op.Label) or (traits.takes_functions and used.opcode == op.Function):
        return
    if traits.is_type and isinstance(used, Type) and used.is_forward and (op.TypeForwardPointer, id) in module.facts:
        return
    if user.is_debug_info() and not user.is_non_semantic():
        if used.opcode == op.Function and user.entry.name in ("DebugFunction", "DebugTypeComposite"):
            return
        if used.is_debug_info() and user.entry.name == "DebugTypeComposite":
            return
    raise Invalid(f"{module.name(id)} is used before it is defined")


def check_special_use(module: Module, user: Instruction, used: Instruction) -> None:
    if used.type.holds & HOLDS_STORED and not used.type.is_pointer() and user.opcode not in TAKING_STORED:
        only = "which may only be decorated, stored or converted"
        way_out = "remove this name, or" if user.opcode == op.Name else "to use it here,"
        message = f"{module.name(used.id)} has the type {module.describe(used.type)}, {only}"
        raise Invalid(message, "", f"{way_out} declare the capability Int8, Int16 or Float16")
    if user.traits.annotates:
        return
    informs = user.imported is not None and (user.is_non_semantic() or user.is_debug_info())
    if used.is_tracked and (user.function is not NO_FUNCTION or (user.id and not informs)):
        track(module, user, used)
    if used.imported is not None and used.is_non_semantic() and not user.is_non_semantic():
        raise Invalid(f"only a non-semantic instruction may use the non-semantic {module.name(used.id)}")
    if informs:
        return
    if used.type is NO_TYPE:
        check_untyped_use(module, user, used)
    elif used.opcode == op.Function:
        if not user.traits.takes_functions:
            raise Invalid(f"{module.name(used.id)} is a function, not a value")
    elif used.type.storage != UNKNOWN:
        is_logical = module.logical and used.type.storage != StorageClass.PhysicalStorageBuffer
        if is_logical and not user.traits.takes_pointers:
            if not user.traits.takes_variable_pointers:
                raise Invalid(f"{user.entry.name} cannot take the logical pointer {module.name(used.id)}")
            require_variable_pointer(module, user, used.type, "take")
    else:
        check_value_use(module, user, used)


def check_untyped_use(module: Module, user: Instruction, used: Instruction) -> None:
    if isinstance(used, Type):
        operation = traits_of(user.entry.value) if user.opcode == op.SpecConstantOp else user.traits
        if not operation.takes_types and used.number < user.number:
            raise Invalid(f"{module.name(used.id)} is a type, not a value")
        if used.opcode == op.TypeFunction and user.opcode not in (op.Function, op.AsmINTEL):
            if not (user.opcode == op.TypePointer and module.has(Capability.FunctionPointersINTEL)):
                raise Invalid(f"only a function may have the type {module.name(used.id)}")
    elif used.opcode == op.Label:
        if not user.traits.takes_labels:
            raise Invalid(f"{module.name(used.id)} is a block, not a value")
    elif used.opcode == op.DecorationGroup:
        raise Invalid(f"{module.name(used.id)} is a group of decorations, not a value")


def check_value_use(module: Module, user: Instruction, used: Instruction) -> None:
    if used.opcode == op.SampledImage and not (user.opcode == op.Phi and module.options.before_hlsl_legalization):
        if user.opcode not in TAKING_SAMPLED_IMAGES:
            if not (user.opcode == op.Store and module.has(Capability.BindlessTextureNV)):
                raise Invalid(f"{user.entry.name} cannot take {module.name(used.id)}, the result of OpSampledImage")
        if user.block is not used.block:
            raise Invalid(f"{module.name(used.id)}, the result of OpSampledImage, may be used only in its own block")
    if module.shader and user.opcode != op.FConvert and used.has(Decoration.FPRoundingMode):
        pointer = module.type_of(user, 0)
        is_half = pointer.element.scalar == FLOAT and pointer.element.width == 16
        if user.opcode != op.Store or not is_half or pointer.storage not in ROUNDED_STORAGE:
            message = "has an FPRoundingMode, so it may only be stored as a 16-bit float in a buffer or an output"
            raise Invalid(f"{module.name(used.id)} {message}")


def track(module: Module, user: Instruction, used: Instruction) -> None:
    if used.function is not NO_FUNCTION:
        return
    users = module.users.get(used.id)
    if users is None:
        module.users[used.id] = [user]
    elif user.function is NO_FUNCTION or users[-1].function is not user.function:
        users.append(user)
    else:
        return
    if user.function is NO_FUNCTION:
        user.is_tracked = True
        user.is_plain = False
    elif used.is_variable():
        limit = (VULKAN_STORAGE_STAGES if module.vulkan else STORAGE_STAGES).get(used.operand(0))
        if limit is not None and user.function.stages & ~limit[0]:
            what = f"the {storage_name(used.operand(0))} variable {module.name(used.id)}"
            module.require_stages(user, limit[0], what, limit[1])
