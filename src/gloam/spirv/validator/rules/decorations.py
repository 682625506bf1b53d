"""Decorations: how each is written, and what it may decorate."""

from typing import Final

from gloam.spirv import grammar, op
from gloam.spirv.enums import (
    BuiltIn,
    Capability,
    Decoration,
    ExecutionMode,
    FPFastMathMode,
    FPRoundingMode,
    MemoryModel,
    StorageClass,
)
from gloam.spirv.environment import V1_4
from gloam.spirv.validator.model import HOLDS_DESCRIPTOR, NO_TYPE, UNKNOWN, WHOLE, Annotation, Instruction
from gloam.spirv.validator.module import Check, Invalid, Module
from gloam.spirv.validator.rules.modes import check_fast_math_flags
from gloam.spirv.validator.rules.preamble import expect_member
from gloam.spirv.validator.rules.types import STORAGE_16
from gloam.spirv.validator.scopes import check_execution_scope
from gloam.spirv.validator.shapes import INT32, NUMBERS, expect
from gloam.spirv.validator.storage import StorageClasses

CODE: Final = "decoration"
DECORATIONS: Final = grammar.KINDS_BY_NAME["Decoration"]
MEMBERS_ONLY: Final = DECORATIONS.values("RowMajor ColMajor MatrixStride OffsetIdEXT")
NEVER_MEMBERS: Final = DECORATIONS.values("""SpecId Block BufferBlock ArrayStride* GLSLShared GLSLPacked CPacked Aliased
    Constant Uniform UniformId SaturatedConversion Index Binding DescriptorSet FuncParamAttr FPRoundingMode
    FPFastMathMode LinkageAttributes NoContraction InputAttachmentIndex Alignment* MaxByteOffset* NoSignedWrap
    NoUnsignedWrap NonUniform RestrictPointer AliasedPointer CounterBuffer""")
RIVAL_PAIRS: Final = [
    (Decoration.Block, Decoration.BufferBlock),
    (Decoration.Restrict, Decoration.Aliased),
    (Decoration.RestrictPointer, Decoration.AliasedPointer),
    (Decoration.RowMajor, Decoration.ColMajor),
    (Decoration.Offset, Decoration.OffsetIdEXT),
    (Decoration.NoContraction, Decoration.FPFastMathMode),
]
RIVALS: Final = dict(RIVAL_PAIRS) | {second: first for first, second in RIVAL_PAIRS}

VARIABLES: Final = "Variable UntypedVariableKHR"
# What the decorations of a whole id may be on: in words, and as opcodes.
TARGETS: Final = {
    "SpecId": (
        "a scalar specialisation constant",
        "SpecConstant SpecConstantTrue SpecConstantFalse SpecConstantDataKHR",
    ),
    "Block BufferBlock GLSLShared GLSLPacked CPacked": ("a struct type", "TypeStruct"),
    "ArrayStride": ("an array or pointer type", "TypeArray TypeRuntimeArray TypePointer TypeUntypedPointerKHR"),
    "ArrayStrideIdEXT": ("an array type", "TypeArray TypeRuntimeArray"),
    """NoPerspective Flat Patch Centroid Sample Restrict Aliased Volatile Coherent NonWritable NonReadable XfbBuffer
    XfbStride Component Stream RestrictPointer AliasedPointer PerPrimitiveEXT""": (
        "a variable or a pointer parameter",
        f"{VARIABLES} FunctionParameter RawAccessChainNV BufferPointerEXT",
    ),
    "Invariant Constant Location Index Binding DescriptorSet InputAttachmentIndex": ("a variable", VARIABLES),
    "NoSignedWrap NoUnsignedWrap": ("integer arithmetic", "IAdd ISub IMul ShiftLeftLogical SNegate ExtInst"),
}
TARGETS_OF: Final = {
    kind: (wording, grammar.opcodes(names))
    for kinds, (wording, names) in TARGETS.items()
    for kind in DECORATIONS.values(kinds)
}
# Through a group, the others may be on anything.
CHECKED_THROUGH_GROUPS: Final = DECORATIONS.values(
    "Block BufferBlock Location NoSignedWrap NoUnsignedWrap NonWritable NonReadable"
)
# The storage classes that Vulkan allows some decorations in.
STORAGES: Final = {
    "Location Component": (
        """Input Output RayPayloadKHR IncomingRayPayloadKHR HitAttributeKHR CallableDataKHR IncomingCallableDataKHR
        ShaderRecordBufferKHR HitObjectAttribute* TileImageEXT""",
        "Location-06672",
    ),
    "Index": ("Output", ""),
    "Binding DescriptorSet": ("StorageBuffer Uniform UniformConstant TileAttachmentQCOM", "DescriptorSet-06491"),
    "InputAttachmentIndex": ("UniformConstant", "InputAttachmentIndex-06678"),
    "Flat NoPerspective Centroid Sample": ("Input Output", "Flat-04670"),
    "PerVertexKHR": ("Input", "PerVertexKHR-06777"),
}
STORAGES_OF: Final = {
    kind: (StorageClasses(names), vuid)
    for kinds, (names, vuid) in STORAGES.items()
    for kind in DECORATIONS.values(kinds)
}


def check_spelling(module: Module, instruction: Instruction, member: int) -> None:
    """What is common to OpDecorate, OpMemberDecorate and their forms with ids."""
    first = 1 if member == WHOLE else 2
    kind, target = instruction.operand(first), module.argument(instruction, 0)
    entry = DECORATIONS.find(kind)
    assert entry is not None
    with_ids = instruction.opcode in (op.DecorateId, op.MemberDecorateIdEXT)
    if with_ids != entry.takes_ids:
        raise Invalid(f"{entry.name} takes {'no ' if with_ids else ''}ids, so {instruction.entry.name} cannot apply it")
    if member != WHOLE and kind in NEVER_MEMBERS:
        raise Invalid(f"{entry.name} cannot decorate a member")
    if member == WHOLE and kind in MEMBERS_ONLY and target.opcode != op.DecorationGroup:
        raise Invalid(f"{entry.name} decorates only members")
    if with_ids:
        check_id_parameters(module, instruction, first + 1, kind, target)
    if kind != Decoration.UserSemantic and kind != Decoration.FuncParamAttr and instruction.opcode != op.DecorateId:
        siblings = target.decorations if member == WHOLE else module.declared(target).decorations_of(member)
        for earlier in siblings:
            if earlier.source >= instruction.number:
                break
            if module.instructions[earlier.source].opcode not in (op.GroupDecorate, op.GroupMemberDecorate):
                if earlier.kind == kind:
                    raise Invalid(f"{entry.name} is applied twice")
                if RIVALS.get(kind, UNKNOWN) == earlier.kind:
                    raise Invalid(f"{entry.name} and {DECORATIONS.name_of(earlier.kind)} exclude each other")


def check_id_parameters(module: Module, instruction: Instruction, first: int, kind: int, target: Instruction) -> None:
    if target.opcode == op.DecorationGroup:
        raise Invalid("a group cannot be decorated with ids")
    for index in range(first, instruction.operand_count):
        if module.argument(instruction, index).number >= target.number:
            raise Invalid(f"{module.name(instruction.operand(index))} must be defined before what it decorates")
    if kind == Decoration.UniformId:
        check_execution_scope(module, instruction, first)
    if kind in (Decoration.ArrayStrideIdEXT, Decoration.OffsetIdEXT):
        expect(module, instruction, first, INT32)
        if not module.declared(target).holds & HOLDS_DESCRIPTOR:
            raise Invalid(f"{DECORATIONS.name_of(kind)} is for types that hold descriptors")
        if kind == Decoration.ArrayStrideIdEXT and module.constant(instruction.operand(first)) == 0:
            raise Invalid("a stride cannot be 0")


def check_decorate(module: Module, instruction: Instruction) -> None:
    check_spelling(module, instruction, WHOLE)
    kind, target = instruction.operand(1), module.argument(instruction, 0)
    if module.vulkan and kind in (Decoration.GLSLShared, Decoration.GLSLPacked):
        raise Invalid(f"Vulkan does not have the decoration {DECORATIONS.name_of(kind)}", "GLSLShared-04669")
    if kind == Decoration.FPFastMathMode:
        check_fast_math_flags(instruction.operand(2))
    if target.opcode == op.DecorationGroup:
        return
    if kind == Decoration.BuiltIn:
        is_size = module.shader and instruction.operand(2) == BuiltIn.WorkgroupSize
        if not (target.traits.is_constant if is_size else target.is_variable()):
            raise Invalid(f"this built-in must be a {'constant' if is_size else 'variable, or a member of a struct'}")
    check_target(module, kind, target)
    if kind == Decoration.UTFEncodedKHR and not (
        module.declared(target).is_array() and module.declared(target).element.width == 8
    ):
        raise Invalid(f"UTFEncodedKHR decorates an array of 8-bit integers, which {module.name(target.id)} is not")
    storages = STORAGES_OF.get(kind) if module.vulkan else None
    if storages is not None and target.type.storage not in storages[0]:
        raise Invalid(f"{DECORATIONS.name_of(kind)} is for variables in {storages[0].describe()}", storages[1])


def check_target(module: Module, kind: int, target: Instruction) -> None:
    targets = TARGETS_OF.get(kind)
    if targets is not None:
        wording, allowed = targets
        if target.opcode not in allowed or (target.opcode == op.FunctionParameter and not target.type.is_pointer()):
            raise Invalid(f"{DECORATIONS.name_of(kind)} decorates {wording}, which {module.name(target.id)} is not")


def check_member_decorate(module: Module, instruction: Instruction) -> None:
    expect_member(module, instruction, 0)
    check_spelling(module, instruction, instruction.operand(1))


def check_group_decorate(module: Module, instruction: Instruction) -> None:
    if (
        module.argument(instruction, 0).opcode != op.DecorationGroup
        or module.argument(instruction, 0).number > instruction.number
    ):
        raise Invalid(f"{module.name(instruction.operand(0))} is not an earlier OpDecorationGroup")
    if instruction.opcode == op.GroupMemberDecorate:
        for index in range(1, instruction.operand_count, 2):
            expect_member(module, instruction, index)
        return
    targets = instruction.operands(1)
    if len(set(targets)) < len(targets) or any(module.find(id).opcode == op.DecorationGroup for id in targets):
        raise Invalid("the targets of OpGroupDecorate must be distinct, and none may be a group")


def check_annotations(module: Module) -> None:
    """Checks what each decoration means for its target, whether it came directly or through a group."""
    for annotation in module.annotations:
        if module.is_sound(annotation):
            try:
                check_meaning(module, annotation, module.find(annotation.target))
            except Invalid as invalid:
                module.refuse(module.instructions[annotation.source], CODE, invalid)


def check_meaning(module: Module, annotation: Annotation, target: Instruction) -> None:
    kind, is_whole = annotation.kind, annotation.member == WHOLE
    if kind in (Decoration.Coherent, Decoration.Volatile) and module.memory_model == MemoryModel.Vulkan:
        raise Invalid(
            f"the Vulkan memory model replaces the decoration {DECORATIONS.name_of(kind)} with memory operands"
        )
    if module.instructions[annotation.source].opcode == op.GroupDecorate and kind in CHECKED_THROUGH_GROUPS:
        check_target(module, kind, target)
    if kind == Decoration.Component:
        check_component(module, annotation, target)
    elif not is_whole:
        return
    elif kind in (Decoration.NonWritable, Decoration.NonReadable):
        check_access_limit(module, kind, target)
    elif kind in (Decoration.Uniform, Decoration.UniformId) and target.type.opcode in (op.Nop, op.TypeVoid):
        raise Invalid(f"{DECORATIONS.name_of(kind)} decorates a value, which {module.name(target.id)} is not")
    elif kind == Decoration.RelaxedPrecision and target.traits.is_type:
        raise Invalid("RelaxedPrecision cannot decorate a type")
    elif kind == Decoration.FPRoundingMode and module.shader:
        if target.opcode != op.FConvert:
            raise Invalid("in a shader, FPRoundingMode decorates only OpFConvert")
        if module.vulkan and module.capabilities.isdisjoint(STORAGE_16):
            module.require(Capability.StorageBuffer16BitAccess, "the decoration FPRoundingMode")
        if module.vulkan and annotation.value not in (FPRoundingMode.RTE, FPRoundingMode.RTZ):
            raise Invalid("Vulkan rounds only by RTE or RTZ", "FPRoundingMode-04675")
    elif kind == Decoration.NoContraction or (
        kind == Decoration.FPFastMathMode and annotation.value & FPFastMathMode.Fast
    ):
        for entry in module.entry_points_using(target) if module.has(Capability.FloatControls2) else []:
            if ExecutionMode.FPFastMathDefault in entry.function.modes:
                raise Invalid(f"`{entry.name}` has FPFastMathDefault, which replaces NoContraction and the flag Fast")


def check_access_limit(module: Module, kind: int, target: Instruction) -> None:
    storage, type = target.type.storage, module.data_type(target).unarrayed()
    if target.opcode == op.BufferPointerEXT:
        allowed = storage != StorageClass.Uniform or kind != Decoration.NonWritable
    elif storage in (StorageClass.Function, StorageClass.Private):
        allowed = target.is_variable() and kind == Decoration.NonWritable and module.version >= V1_4
    elif storage == StorageClass.UniformConstant:
        allowed = type.opcode == op.TypeTensorARM or (type.opcode == op.TypeImage and type.operand(5) == 2)
    elif storage in (StorageClass.Uniform, StorageClass.StorageBuffer):
        allowed = type.is_any_block() or type is NO_TYPE or target.opcode == op.RawAccessChainNV
    else:
        allowed = storage == StorageClass.TileAttachmentQCOM or target.opcode == op.RawAccessChainNV
    if not allowed:
        raise Invalid(
            f"{DECORATIONS.name_of(kind)} decorates a buffer or a storage image, which {module.name(target.id)} is not"
        )


def check_component(module: Module, annotation: Annotation, target: Instruction) -> None:
    type, first = module.declared(target).member(annotation.member), annotation.value
    if annotation.member == WHOLE:
        is_interface = target.opcode == op.Variable and target.type.storage in (StorageClass.Input, StorageClass.Output)
        if not is_interface and target.opcode != op.FunctionParameter:
            raise Invalid("Component decorates inputs and outputs")
        type = target.type.element
    if not module.vulkan:
        return
    type = type.innermost()
    if not NUMBERS.fits(type):
        raise Invalid("Component decorates numbers, vectors and arrays of them", "Component-10583")
    if first > 3:
        raise Invalid("a location has the components 0 to 3", "Component-04920")
    if type.width == 64 and (type.count > 2 or first % 2):
        vuid = "Component-07703" if type.count > 2 else "Component-04923"
        raise Invalid("64-bit numbers start at component 0 or 2, and at most two of them fit", vuid)
    if type.width >= 16 and first + type.count * (2 if type.width == 64 else 1) > 4:
        vuid = "Component-04922" if type.width == 64 else "Component-04921"
        raise Invalid(f"{module.describe(type)} does not fit in a location from component {first}", vuid)


RULES: Final[dict[str, Check]] = {
    "Decorate DecorateId": check_decorate,
    "MemberDecorate MemberDecorateIdEXT": check_member_decorate,
    "GroupDecorate GroupMemberDecorate": check_group_decorate,
}
