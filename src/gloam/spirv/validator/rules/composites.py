"""Making composites and taking them apart, whether they are constants or not."""

from typing import Final

from gloam.spirv import op
from gloam.spirv.enums import Capability
from gloam.spirv.validator.model import UNKNOWN, Instruction, Type
from gloam.spirv.validator.module import Check, Invalid, Module
from gloam.spirv.validator.shapes import RESULT, Shape, differ, expect, expect_type, match_logically, mismatch
from gloam.spirv.validator.signatures import require_computable

CODE: Final = "composite"
MAX_INDEXES: Final = 255
UNDEFINED_COMPONENT: Final = 0xFFFFFFFF
VECTOR: Final = Shape("vecN<scalar>|TypeVector")


def has_elements(type: Type) -> bool:
    """Whether a type is a composite whose parts are all alike."""
    plain = type.is_vector() or type.is_array() or type.opcode == op.TypeMatrix
    return plain or type.is_cooperative_matrix() or type.opcode == op.TypeNodePayloadArrayAMDX


def expect_composite(module: Module, instruction: Instruction) -> Type:
    type = instruction.type
    is_shaped_tensor = type.opcode == op.TypeTensorARM and type.operand_count > 2
    if not (has_elements(type) or type.opcode == op.TypeStruct or is_shaped_tensor):
        raise mismatch(module, instruction, RESULT, "be a composite")
    require_computable(module, type)
    return type


def expect_count(module: Module, type: Type, given: int) -> None:
    wanted = len(type.members) if type.opcode == op.TypeStruct else 1 if type.is_cooperative_matrix() else type.count
    if given != wanted and (wanted or type.opcode == op.TypeStruct):
        raise Invalid(f"{module.describe(type)} has {wanted} parts, but is given {given}")


def check_parts(module: Module, instruction: Instruction, type: Type) -> None:
    expect_count(module, type, instruction.operand_count)
    for index in range(instruction.operand_count):
        expect_type(module, instruction, index, type.members[index] if type.members else type.element)


def check_construct(module: Module, instruction: Instruction) -> None:
    type = expect_composite(module, instruction)
    if type.opcode in (op.TypeRuntimeArray, op.TypeTensorARM):
        raise Invalid(f"{module.describe(type)} cannot be constructed")
    if not type.is_vector():
        check_parts(module, instruction, type)
        return
    if instruction.operand_count < 2 and type.opcode == op.TypeVector and not module.has(Capability.LongVectorEXT):
        raise Invalid("a vector is constructed from at least two parts")
    count = 0
    for index in range(instruction.operand_count):
        given = module.type_of(instruction, index)
        if given is not type.element and not (given.opcode == op.TypeVector and given.element is type.element):
            raise mismatch(module, instruction, index, f"be {module.describe(type.element)} or a vector of that")
        count += 1 if given is type.element else given.count
    expect_count(module, type, count)


def check_constant_parts(module: Module, instruction: Instruction) -> None:
    for index in range(instruction.operand_count):
        given = module.argument(instruction, index)
        if not (given.traits.is_constant or given.opcode in (op.Undef, op.PoisonKHR)):
            raise Invalid(f"{module.name(given.id)} is part of a constant, so it must be a constant")
        if given.traits.is_spec_constant and not instruction.traits.is_spec_constant:
            raise Invalid(f"{module.name(given.id)} can be specialised, so this must be an OpSpecConstantComposite")


def check_constant(module: Module, instruction: Instruction) -> None:
    type = expect_composite(module, instruction)
    check_constant_parts(module, instruction)
    if type.opcode == op.TypeTensorARM:
        check_tensor_parts(module, instruction, type)
    else:
        check_parts(module, instruction, type)


def check_tensor_parts(module: Module, instruction: Instruction, tensor: Type) -> None:
    shape = module.argument(tensor, 2).operands()
    if shape and module.constant(shape[0]) not in (UNKNOWN, instruction.operand_count):
        raise Invalid(f"this tensor has {module.constant(shape[0])} parts, but is given {instruction.operand_count}")
    for index in range(instruction.operand_count):
        given = module.type_of(instruction, index)
        if len(shape) == 1:
            expect_type(module, instruction, index, tensor.element)
        elif len(shape) > 1:
            inner = module.argument(given, 2).operands() if given.opcode == op.TypeTensorARM else []
            alike = len(inner) == len(shape) - 1 and given.element is tensor.element
            if not alike or any(differ(module, *sizes) for sizes in zip(inner, shape[1:], strict=True)):
                raise mismatch(module, instruction, index, "be a tensor like the result, less its first dimension")


def check_replicate(module: Module, instruction: Instruction) -> None:
    type = expect_composite(module, instruction)
    for wanted in type.members if type.opcode == op.TypeStruct else [type.element]:
        expect_type(module, instruction, 0, wanted)
    if instruction.traits.is_constant:
        check_constant_parts(module, instruction)


def selected_type(module: Module, instruction: Instruction, composite: int) -> Type:
    """Follows the literal indexes that come after the operand `composite`."""
    type = module.type_of(instruction, composite)
    if not 0 < instruction.operand_count - composite - 1 <= MAX_INDEXES:
        raise Invalid(f"{instruction.entry.name} takes 1 to {MAX_INDEXES} indexes")
    for position in range(composite + 1, instruction.operand_count):
        index = instruction.operand(position)
        is_struct = type.opcode == op.TypeStruct
        if not is_struct and not has_elements(type):
            raise Invalid(f"the index {index} is applied to {module.describe(type)}, which has no parts")
        count = len(type.members) if is_struct else 0 if type.opcode == op.TypeVectorIdEXT else type.count
        if index >= count and (count or is_struct):
            raise Invalid(f"the index {index} is out of range for {module.describe(type)}, which has {count} parts")
        type = type.members[index] if is_struct else type.element
    return type


def check_extract(module: Module, instruction: Instruction) -> None:
    expect_type(module, instruction, RESULT, selected_type(module, instruction, 0))
    require_computable(module, instruction.type)


def check_insert(module: Module, instruction: Instruction) -> None:
    expect_type(module, instruction, 1, instruction.type)
    expect_type(module, instruction, 0, selected_type(module, instruction, 1))
    require_computable(module, instruction.type)


def check_shuffle(module: Module, instruction: Instruction) -> None:
    type = expect(module, instruction, RESULT, VECTOR)
    expect_count(module, type, instruction.operand_count - 2)
    first, second = expect(module, instruction, 0, VECTOR), expect(module, instruction, 1, VECTOR)
    if first.element is not type.element or second.element is not type.element:
        wrong = int(first.element is type.element)
        raise mismatch(module, instruction, wrong, f"be a vector of {module.describe(type.element)}")
    for position in range(2, instruction.operand_count):
        index = instruction.operand(position)
        if first.count and second.count and first.count + second.count <= index < UNDEFINED_COMPONENT:
            raise Invalid(f"the index {index} is beyond the {first.count + second.count} components of the two vectors")
    require_computable(module, type)


def check_copy_logical(module: Module, instruction: Instruction) -> None:
    source = module.type_of(instruction, 0)
    if source is instruction.type or not match_logically(source, instruction.type):
        raise mismatch(
            module, instruction, 0, f"be another type with the same parts as {module.describe(instruction.type)}"
        )
    require_computable(module, instruction.type)


RULES: Final[dict[str, Check]] = {
    "CompositeConstruct": check_construct,
    "ConstantComposite SpecConstantComposite": check_constant,
    "CompositeConstructReplicateEXT ConstantCompositeReplicateEXT SpecConstantCompositeReplicateEXT": check_replicate,
    "CompositeExtract": check_extract,
    "CompositeInsert": check_insert,
    "VectorShuffle": check_shuffle,
    "CopyLogical": check_copy_logical,
}
