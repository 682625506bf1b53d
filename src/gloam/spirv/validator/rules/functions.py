"""Functions, calls, branches and OpPhi."""

from bisect import bisect_left
from typing import Final

from gloam.spirv import op
from gloam.spirv.enums import AddressingModel, Capability, Decoration, LinkageType, LoopControl, StorageClass
from gloam.spirv.environment import V1_6
from gloam.spirv.validator.calls import function_named
from gloam.spirv.validator.flow import case_words
from gloam.spirv.validator.model import NO_BLOCK, Instruction, Type
from gloam.spirv.validator.module import Check, Invalid, Module
from gloam.spirv.validator.rules.values import check_narrow_literal
from gloam.spirv.validator.shapes import (
    BOOLEAN,
    INT,
    RESULT,
    decorations_of,
    expect,
    expect_type,
    match_logically,
    subject,
)
from gloam.spirv.validator.storage import StorageClasses, storage_name

CODE: Final = "function"
PASSABLE: Final = StorageClasses(
    "UniformConstant Function Private Workgroup AtomicCounter TileImageEXT ShaderRecordBufferKHR StorageBuffer"
)
COUNTED_CONTROLS: Final = LoopControl.DependencyLength | LoopControl.MinIterations | LoopControl.MaxIterations
UNROLLING: Final = LoopControl.Unroll | LoopControl.PeelCount | LoopControl.PartialCount


def function_type(module: Module, instruction: Instruction, index: int) -> Type:
    """The type of the function that an operand names."""
    function = module.argument(instruction, index)
    if function.opcode != op.Function:
        raise Invalid(f"{subject(module, instruction, index)} of {instruction.entry.name} must be a function")
    return module.named_type(function, 1)


def check_function(module: Module, declaration: Instruction) -> None:
    type, function = module.named_type(declaration, 1), function_named(module, declaration.id)
    if type.opcode != op.TypeFunction:
        raise Invalid(f"{subject(module, declaration, 1)} must be an OpTypeFunction")
    expect_type(module, declaration, RESULT, type.element)
    is_imported = declaration.decoration(Decoration.LinkageAttributes) == LinkageType.Import
    if is_imported == (function.block_count > 0):
        raise Invalid(
            "an imported function has no body" if is_imported else "a function needs a body, or to be imported"
        )


def check_parameter(module: Module, parameter: Instruction) -> None:
    type = module.named_type(module.instructions[parameter.function.number], 1)
    index = bisect_left(parameter.function.parameters, parameter.number)
    if type.opcode == op.TypeFunction:
        if index >= len(type.members):
            raise Invalid(f"the type of this function has only {len(type.members)} parameters")
        expect_type(module, parameter, RESULT, type.members[index])


def check_call(module: Module, call: Instruction) -> None:
    type, callee = function_type(module, call, 0), module.argument(call, 0)
    expect_type(module, call, RESULT, callee.type)
    if len(type.members) != call.operand_count - 1:
        raise Invalid(f"{module.name(callee.id)} takes {len(type.members)} arguments, not {call.operand_count - 1}")
    for index, wanted in enumerate(type.members):
        argument = module.argument(call, index + 1)
        if not (module.options.before_hlsl_legalization and pointees_match(argument.type, wanted)):
            expect_type(module, call, index + 1, wanted)
        if module.logical and wanted.is_pointer() and wanted.storage != StorageClass.PhysicalStorageBuffer:
            check_pointer_argument(module, argument, wanted.storage)


def pointees_match(given: Type, wanted: Type) -> bool:
    if not (given.opcode == wanted.opcode == op.TypePointer and decorations_of(given) >= decorations_of(wanted)):
        return False
    return given.element is wanted.element or match_logically(given.element, wanted.element, True)


def check_pointer_argument(module: Module, argument: Instruction, storage: int) -> None:
    if storage not in PASSABLE:
        raise Invalid(f"a pointer to {storage_name(storage)} cannot be passed to a function")
    if storage == StorageClass.StorageBuffer:
        module.require(Capability.VariablePointersStorageBuffer, "passing a StorageBuffer pointer")
    if not (
        argument.is_variable() or argument.opcode == op.FunctionParameter or storage == StorageClass.UniformConstant
    ):
        if not module.allows_variable_pointer(storage):
            raise Invalid(f"the pointer argument {module.name(argument.id)} must be a whole variable or a parameter")


def check_return(module: Module, instruction: Instruction) -> None:
    wanted = module.instructions[instruction.function.number].type
    if (wanted.opcode == op.TypeVoid) != (instruction.opcode == op.Return):
        raise Invalid(f"this function returns {module.describe(wanted)}, so it cannot end in {instruction.entry.name}")
    if instruction.opcode == op.ReturnValue:
        expect_type(module, instruction, 0, wanted)


def check_phi(module: Module, phi: Instruction) -> None:
    type, predecessors = phi.type, phi.block.predecessors
    if type.opcode == op.TypeVoid:
        raise Invalid("the result of OpPhi cannot be void")
    if type.is_pointer() and module.addressing == AddressingModel.Logical:
        module.require(Capability.VariablePointersStorageBuffer, "an OpPhi of pointers")
    if type.opcode == op.TypeSampledImage or (module.shader and type.opcode in (op.TypeImage, op.TypeSampler)):
        if not module.options.before_hlsl_legalization:
            module.require(Capability.BindlessTextureNV, "an OpPhi of images or samplers")
    if phi.operand_count != 2 * len(predecessors) and not phi.function.is_tangled:
        raise Invalid(f"this block has {len(predecessors)} predecessors, but OpPhi lists {phi.operand_count // 2}")
    waiting = set(predecessors)
    for index in range(0, phi.operand_count, 2):
        expect_type(module, phi, index, type)
        value, label = module.argument(phi, index), module.argument(phi, index + 1)
        parent = label.block.index
        if label.opcode != op.Label or parent not in waiting:
            raise Invalid(f"{module.name(label.id)} is listed twice, or is not a block that branches here")
        waiting.remove(parent)
        if value.block is not NO_BLOCK and not module.is_available(value, label.block):
            raise Invalid(f"{module.name(value.id)} is not defined on every path through {module.name(label.id)}")


def check_conditional_branch(module: Module, branch: Instruction) -> None:
    expect(module, branch, 0, BOOLEAN)
    if branch.operand_count not in (3, 5):
        raise Invalid("OpBranchConditional takes two weights or none")
    if module.version >= V1_6 and branch.operand(1) == branch.operand(2):
        raise Invalid("from SPIR-V 1.6, the two targets of a branch must differ")


def check_switch(module: Module, switch: Instruction) -> None:
    selector = expect(module, switch, 0, INT)
    step = case_words(selector)
    cases = (switch.operand_count - 2) // step
    module.require_limit(cases, module.options.max_switch_branches, "the number of cases", "switch-branches")
    for case in range(cases):
        check_narrow_literal(module, selector, switch.operand(step * (case + 1)))


def check_loop_merge(module: Module, merge: Instruction) -> None:
    controls = merge.operand(2)
    if controls & LoopControl.DontUnroll and controls & UNROLLING:
        raise Invalid("DontUnroll excludes Unroll, PeelCount and PartialCount")
    if controls & LoopControl.IterationMultiple and not merge.operand(3 + (controls & COUNTED_CONTROLS).bit_count()):
        raise Invalid("IterationMultiple must be more than 0")


RULES: Final[dict[str, Check]] = {
    "Function": check_function,
    "FunctionParameter": check_parameter,
    "FunctionCall": check_call,
    "Return ReturnValue": check_return,
    "Phi": check_phi,
    "BranchConditional": check_conditional_branch,
    "Switch": check_switch,
    "LoopMerge": check_loop_merge,
}
