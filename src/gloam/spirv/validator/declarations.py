"""Records what the global instructions declare. Nothing is judged here, so each must cope with any operands."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from gloam.spirv import grammar, op
from gloam.spirv.enums import AddressingModel, BuiltIn, Capability, Decoration, FPEncoding, StorageClass
from gloam.spirv.validator import model
from gloam.spirv.validator.model import NO_ANNOTATIONS, NO_TYPE, UNKNOWN, WHOLE, Annotation, Instruction, Type
from gloam.spirv.validator.module import Module

BUILT_INS: Final = grammar.KINDS_BY_NAME["BuiltIn"]
CAPABILITIES: Final = grammar.KINDS_BY_NAME["Capability"]
LAYOUT_DECORATIONS: Final = grammar.values(
    "Decoration", "Block BufferBlock Offset OffsetIdEXT ArrayStride ArrayStrideIdEXT MatrixStride RowMajor ColMajor"
)
CONTAINERS: Final = grammar.opcodes("""TypeVector TypeVectorIdEXT TypeMatrix TypeArray TypeRuntimeArray TypeImage
    TypeSampledImage TypeCooperativeMatrixKHR TypeCooperativeMatrixNV TypeTensorARM
    TypeNodePayloadArrayAMDX TypeFunction""")
NULLABLE: Final = grammar.opcodes("""TypeBool TypeInt TypeFloat TypeEvent TypeDeviceEvent TypeReserveId TypeQueue
    TypeArray TypeMatrix TypeCooperativeMatrixNV TypeCooperativeMatrixKHR TypeVectorIdEXT TypeVector TypeStruct
    TypePointer TypeUntypedPointerKHR TypeTensorARM""")
TEXTURES: Final = grammar.opcodes("TypeImage TypeSampler TypeSampledImage")
DESCRIPTORS: Final = grammar.opcodes("TypeBufferEXT TypeImage TypeTensorARM TypeSampler TypeAccelerationStructureKHR")
OPAQUE: Final = TEXTURES | grammar.opcodes(
    "TypeOpaque TypeEvent TypeDeviceEvent TypeReserveId TypeQueue TypePipe TypePipeStorage TypeNamedBarrier"
)
BY_OPCODE: Final = [
    (grammar.opcodes("TypeBool"), model.HOLDS_BOOL | model.HOLDS_USER_BOOL),
    (grammar.opcodes("TypeMatrix"), model.HOLDS_MATRIX),
    (grammar.opcodes("TypeRuntimeArray"), model.HOLDS_RUNTIME_ARRAY),
    (grammar.opcodes("TypeCooperativeMatrix*"), model.HOLDS_COOPERATIVE_MATRIX),
    (grammar.opcodes("TypeVectorIdEXT"), model.HOLDS_VECTOR_ID),
    (TEXTURES | {op.TypeAccelerationStructureKHR}, model.HOLDS_HANDLE),
    (DESCRIPTORS, model.HOLDS_DESCRIPTOR),
    (OPAQUE, model.HOLDS_OPAQUE),
    (grammar.TYPE_OPCODES - NULLABLE, model.HOLDS_NO_NULL),
]
HOLDS_BY_STORAGE: Final = {
    StorageClass.PhysicalStorageBuffer: model.HOLDS_PHYSICAL_POINTER | model.HOLDS_NO_NULL,
    StorageClass.StorageBuffer: model.HOLDS_BUFFER_POINTER,
    StorageClass.Workgroup: model.HOLDS_WORKGROUP_POINTER,
}


def holds_by_opcode() -> vec[i64]:
    table = vec[i64]([0] * len(grammar.INSTRUCTIONS))
    for opcodes, bits in BY_OPCODE:
        for opcode in opcodes:
            table[opcode] |= bits
    return table


HOLDS: Final = holds_by_opcode()


def declare(module: Module, instruction: Instruction) -> None:
    opcode = instruction.opcode
    if isinstance(instruction, Type):
        declare_type(module, instruction)
    elif opcode in (op.Decorate, op.DecorateId):
        annotate(module, instruction, instruction.operand(1), instruction.operand(2), instruction.operand(0), WHOLE)
    elif opcode in (op.MemberDecorate, op.MemberDecorateIdEXT):
        kind, value = instruction.operand(2), instruction.operand(3)
        annotate(module, instruction, kind, value, instruction.operand(0), instruction.operand(1))
    elif opcode in (op.GroupDecorate, op.GroupMemberDecorate):
        apply_group(module, instruction)
    elif instruction.is_variable():
        module.variables.append(instruction)
        instruction.is_tracked = True
    elif opcode in (op.Capability, op.ConditionalCapabilityINTEL):
        declare_capability(module, instruction.operand(instruction.operand_count - 1))
    elif opcode in (op.Extension, op.ConditionalExtensionINTEL):
        module.extensions.add(instruction.string(int(opcode != op.Extension)))
    elif opcode in (op.EntryPoint, op.ConditionalEntryPointINTEL, op.ExecutionMode, op.ExecutionModeId):
        module.headings.append(instruction)
    elif opcode == op.MemoryModel:
        module.addressing, module.memory_model = instruction.operand(0), instruction.operand(1)
        logical = module.addressing in (AddressingModel.Logical, AddressingModel.PhysicalStorageBuffer64)
        module.logical = logical and not module.options.relax_logical_pointer
    elif opcode == op.SamplerImageAddressingModeNV:
        module.handle_bits = instruction.operand(0)
    elif opcode == op.TypeForwardPointer:
        pointer = module.named_type(instruction, 0)
        if pointer.opcode == op.TypePointer:
            pointer.is_forward = True
            declare_pointer(pointer)


def declare_capability(module: Module, capability: int) -> None:
    """Declares those that it implies, too."""
    entry = CAPABILITIES.find(capability)
    if entry is not None and capability not in module.capabilities:
        module.capabilities.add(capability)
        module.shader |= capability == Capability.Shader
        module.variable_pointers |= capability == Capability.VariablePointersStorageBuffer
        for name in entry.capabilities:
            declare_capability(module, CAPABILITIES.by_name()[name].value)


def annotate(module: Module, source: Instruction, kind: int, value: int, target_id: int, member: int) -> None:
    target = module.find(target_id)
    if not target.number:
        return
    if kind == Decoration.LinkageAttributes and source.opcode == op.Decorate:
        value = source.operand(source.operand_count - 1)  # The type of linkage, after the name.
    annotation = Annotation(kind, value, target_id, member, source.number)
    module.annotations.append(annotation)
    if member == WHOLE:
        if target.decorations is NO_ANNOTATIONS:
            target.decorations = []
        target.decorations.append(annotation)
    elif isinstance(target, Type) and member < target.operand_count:
        if not target.member_decorations:
            target.member_decorations = [[] for _ in range(target.operand_count)]
            target.member_kinds = set()
        target.member_decorations[member].append(annotation)
        target.member_kinds.add(kind)
    if kind == Decoration.BuiltIn and value == BuiltIn.WorkgroupSize:
        module.workgroup_size = target
    if kind in (Decoration.BuiltIn, Decoration.NoContraction, Decoration.FPFastMathMode):
        target.is_tracked = True
    target.is_plain = target.is_plain and not target.is_tracked and kind != Decoration.FPRoundingMode


def apply_group(module: Module, instruction: Instruction) -> None:
    group = module.argument(instruction, 0)
    distinct = {each.kind: each.value for each in group.decorations if group.opcode == op.DecorationGroup}
    by_member = instruction.opcode == op.GroupMemberDecorate
    for index in range(1, instruction.operand_count, 2 if by_member else 1):
        member = instruction.operand(index + 1) if by_member else WHOLE
        for kind, value in distinct.items():
            annotate(module, instruction, kind, value, instruction.operand(index), member)


def part(module: Module, type: Type, index: int) -> Type:
    """A type that `type` is made of. Only forward pointers look ahead, so types form no other cycle."""
    found = module.named_type(type, index)
    return found if found.number < type.number or found.is_forward else NO_TYPE


def declare_type(module: Module, type: Type) -> None:
    opcode = type.opcode
    type.holds = HOLDS[opcode]
    if opcode in (op.TypeBool, op.TypeInt, op.TypeFloat):
        declare_scalar(module, type)
    elif opcode in (op.TypePointer, op.TypeUntypedPointerKHR):
        declare_pointer(type)
        type.element = part(module, type, 1)
        if not type.is_forward:
            type.holds |= type.element.holds & model.HOLDS_STORED
            if type.storage == StorageClass.UniformConstant:
                type.holds |= type.element.holds & model.HOLDS_LAYOUT
    elif opcode == op.TypeStruct:
        declare_struct(module, type)
    elif opcode in CONTAINERS:
        declare_container(module, type)
    if HOLDS[opcode] & model.HOLDS_OPAQUE:
        on_heap = opcode in DESCRIPTORS and module.has(Capability.DescriptorHeapEXT)
        if on_heap or (opcode in TEXTURES and module.has(Capability.BindlessTextureNV)):
            type.holds &= ~model.HOLDS_OPAQUE
    if type.decorations and (not type.is_pointer() or type.storage == StorageClass.UniformConstant):
        if any(annotation.kind in LAYOUT_DECORATIONS for annotation in type.decorations):
            type.holds |= model.HOLDS_LAYOUT


def declare_scalar(module: Module, type: Type) -> None:
    type.is_component = True
    type.count = 1
    type.width = 1 if type.opcode == op.TypeBool else type.operand(0)
    type.widest = type.width // 8
    if type.opcode == op.TypeBool:
        type.scalar = model.BOOL
    elif type.opcode == op.TypeInt:
        type.scalar = model.SIGNED if type.operand(1) else model.UNSIGNED
        if module.shader and type.width == 8 and not module.has(Capability.Int8):
            type.holds |= model.HOLDS_STORED_8
        if module.shader and type.width == 16 and not module.has(Capability.Int16):
            type.holds |= model.HOLDS_STORED_16
    else:
        type.scalar = model.FLOAT
        if type.operand_count > 1:
            type.holds |= model.HOLDS_BFLOAT if type.operand(1) == FPEncoding.BFloat16KHR else model.HOLDS_FLOAT8
        elif module.shader and type.width == 16 and not module.has(Capability.Float16):
            type.holds |= model.HOLDS_STORED_16


def declare_pointer(type: Type) -> None:
    type.storage = type.operand(0)
    type.widest = 8
    type.holds = HOLDS_BY_STORAGE.get(type.storage, model.HOLDS_OTHER_POINTER)


def declare_container(module: Module, type: Type) -> None:
    element = type.element = part(module, type, 0)
    if type.opcode == op.TypeFunction:
        type.members = [part(module, type, index) for index in range(1, type.operand_count)]
        return
    type.holds |= element.holds
    type.widest = element.widest
    if type.opcode in (op.TypeVector, op.TypeMatrix):
        type.count = type.operand(1)
    elif type.opcode in (op.TypeArray, op.TypeVectorIdEXT):
        type.count = max(module.constant(type.operand(1)), 0)
    elif type.opcode == op.TypeTensorARM and type.operand_count < 3:
        type.holds |= model.HOLDS_NO_NULL
    if type.is_vector():
        type.holds |= model.HOLDS_LONG_VECTOR if type.count > 4 else 0 if type.count else model.HOLDS_UNSIZED_VECTOR
    if type.is_vector() or type.opcode == op.TypeMatrix or type.is_cooperative_matrix():
        type.inner_component, type.scalar, type.width = element.component, element.scalar, element.width


def declare_struct(module: Module, type: Type) -> None:
    type.members = [part(module, type, index) for index in range(type.operand_count)]
    type.is_block = type.has(Decoration.Block)
    type.is_buffer_block = type.has(Decoration.BufferBlock)
    type.depth = 1
    for member in type.members:
        type.holds |= member.holds
        type.widest = max(type.widest, member.widest)
        type.depth = max(type.depth, member.depth + 1)
    if type.is_any_block():
        type.holds |= model.HOLDS_BLOCK
    type.has_built_ins = type.has_member_with(Decoration.BuiltIn)
    if type.has_built_ins:
        type.holds &= ~model.HOLDS_USER_BOOL
    if type.member_decorations and any(kind in LAYOUT_DECORATIONS for kind in type.member_kinds):
        type.holds |= model.HOLDS_LAYOUT


def heap_of(module: Module, pointer: Instruction) -> Instruction:
    """The descriptor heap or the OpBufferPointerEXT that an untyped pointer comes from, or MISSING."""
    while pointer.traits.is_chain and pointer.traits.is_untyped and not pointer.is_faulty:
        pointer = module.argument(pointer, 1)
    built_in = pointer.decoration(Decoration.BuiltIn) if pointer.opcode == op.UntypedVariableKHR else UNKNOWN
    is_heap = built_in in (BuiltIn.SamplerHeapEXT, BuiltIn.ResourceHeapEXT) or pointer.opcode == op.BufferPointerEXT
    return pointer if is_heap else model.MISSING
