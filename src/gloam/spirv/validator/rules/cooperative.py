"""Cooperative matrices and vectors, and tensors: what their signature rows leave out."""

from typing import Final

from gloam.spirv import op
from gloam.spirv.enums import (
    Capability,
    ComponentType,
    CooperativeMatrixLayout,
    CooperativeMatrixReduce,
    CooperativeMatrixUse,
    StorageClass,
    TensorAddressingOperands,
    TensorOperands,
)
from gloam.spirv.grammar import either, name_of
from gloam.spirv.validator.model import NO_TYPE, UNKNOWN, Instruction, Type
from gloam.spirv.validator.module import Check, Invalid, Module
from gloam.spirv.validator.rules.functions import function_type
from gloam.spirv.validator.rules.memory import READS, WRITES, check_access, expect_pointer
from gloam.spirv.validator.shapes import (
    COLUMNS,
    INT,
    INT32,
    NUMBERS,
    RESULT,
    ROWS,
    SCOPE,
    USE,
    Shape,
    differ,
    expect,
    expect_constant,
    expect_named_type,
    expect_type,
    mismatch,
    subject,
    type_at,
)
from gloam.spirv.validator.storage import StorageClasses

CODE: Final = "cooperative"
SHARED: Final = StorageClasses("Workgroup StorageBuffer PhysicalStorageBuffer")
# The interpretations under which an input need not have K components.
UNCOUNTED: Final = (UNKNOWN, ComponentType.SignedInt8PackedNV, ComponentType.UnsignedInt8PackedNV)
VALUE_COUNTS: Final = {op.TensorLayoutSetClampValueNV: 1, op.TensorViewSetClipNV: 4}


def expect_shared(module: Module, instruction: Instruction, index: int, vuid: str = "") -> Type:
    pointer = expect_pointer(module, instruction, index)
    if pointer.storage not in SHARED and (module.vulkan or not vuid):
        raise Invalid(f"{subject(module, instruction, index)} must point to {SHARED.describe()}", vuid)
    return pointer


def check_matrix_transfer(module: Module, instruction: Instruction) -> None:
    is_store, is_khr = instruction.type is NO_TYPE, instruction.entry.name.endswith("KHR")
    pointer = expect_shared(module, instruction, 0, "Pointer-08973" if is_khr else "")
    layout = module.constant(instruction.operand(1 + is_store))
    if is_khr and layout != UNKNOWN and instruction.operand_count < 3 + is_store:
        raise Invalid(f"the layout {name_of('CooperativeMatrixLayout', layout)} needs a stride")
    if is_khr and layout >= CooperativeMatrixLayout.RowBlockedInterleavedARM:
        matrix = type_at(module, instruction, 1 if is_store else RESULT)
        check_interleaving(module, matrix, layout, expect_constant(module, instruction, 2 + is_store, INT))
    if instruction.operand_count > 3 + is_store:
        check_access(module, instruction, 3 + is_store, pointer, WRITES if is_store else READS)


def check_interleaving(module: Module, matrix: Type, layout: int, stride: int) -> None:
    module.require(Capability.CooperativeMatrixLayoutsARM, "an interleaved layout")
    if stride not in (UNKNOWN, 1, 2, 4):
        raise Invalid("the stride of an interleaved layout is 1, 2 or 4")
    rows, columns = 4, max(128 // max(matrix.width, 1), 1)
    if layout == CooperativeMatrixLayout.RowBlockedInterleavedARM:
        columns *= max(stride, 1)
    else:
        rows *= max(stride, 1)
    height, width = [max(module.constant(matrix.operand(axis)), 0) for axis in (ROWS, COLUMNS)]
    if height % rows or width % columns:
        raise Invalid(f"in this layout, a matrix is made of whole blocks of {rows} rows and {columns} columns")


def check_tensor_transfer(module: Module, instruction: Instruction) -> None:
    is_store = instruction.type is NO_TYPE
    index = check_access(module, instruction, 3, expect_shared(module, instruction, 0), WRITES if is_store else READS)
    mask = instruction.operand(index)
    if mask & TensorAddressingOperands.TensorView:
        index += 1
        expect(module, instruction, index, Shape("TypeTensorViewNV"))
    if mask & TensorAddressingOperands.DecodeFunc:
        decode, dimensions = function_type(module, instruction, index + 1), module.type_of(instruction, 2).operand(0)
        coordinates = [decode.member(1), decode.member(2)]
        if (
            is_store
            or decode.element is not instruction.type.element
            or decode.member(0).storage != StorageClass.PhysicalStorageBuffer
            or any(each.opcode != op.TypeArray or differ(module, each.operand(1), dimensions) for each in coordinates)
        ):
            raise Invalid(
                "a load's DecodeFunc takes a physical pointer and two arrays of coordinates, and gives a component"
            )


def check_length(module: Module, instruction: Instruction) -> None:
    suffix = "KHR" if instruction.entry.value == op.CooperativeMatrixLengthKHR else "NV"
    expect_named_type(module, instruction, 0, Shape(f"TypeCooperativeMatrix{suffix}"))


def expect_equal(module: Module, what: str, ids: list[int]) -> None:
    if len({module.constant(id) for id in ids} - {UNKNOWN}) > 1:
        raise Invalid(f"the matrices disagree on {what}")


def expect_use(module: Module, instruction: Instruction, index: int, uses: list[int]) -> None:
    if module.constant(type_at(module, instruction, index).operand(USE)) not in [UNKNOWN] + uses:
        names = either([name_of("CooperativeMatrixUse", use) for use in uses])
        raise mismatch(module, instruction, index, f"have the use {names}")


def check_multiply_add(module: Module, instruction: Instruction) -> None:
    a, b, c, result = [type_at(module, instruction, index) for index in [0, 1, 2, RESULT]]
    if instruction.opcode == op.CooperativeMatrixMulAddKHR:
        for index in range(3):  # The uses A, B and Accumulator are numbered as the operands are.
            expect_use(module, instruction, index, [index])
    expect_equal(module, "the scope", [each.operand(SCOPE) for each in [a, b, c, result]])
    expect_equal(module, "M, the rows", [each.operand(ROWS) for each in [a, c, result]])
    expect_equal(module, "N, the columns", [each.operand(COLUMNS) for each in [b, c, result]])
    expect_equal(module, "K, the columns of A and the rows of B", [a.operand(COLUMNS), b.operand(ROWS)])


def check_change_of_use(module: Module, instruction: Instruction) -> None:
    result, source = instruction.type, module.type_of(instruction, 0)
    transposes = instruction.opcode == op.CooperativeMatrixTransposeNV
    expect_use(module, instruction, 0, [CooperativeMatrixUse.MatrixAccumulatorKHR])
    uses = [CooperativeMatrixUse.MatrixAKHR, CooperativeMatrixUse.MatrixBKHR]
    expect_use(module, instruction, RESULT, uses[1:] if transposes else uses)
    expect_equal(module, "the scope", [result.operand(SCOPE), source.operand(SCOPE)])
    expect_equal(module, "the rows", [result.operand(ROWS), source.operand(COLUMNS if transposes else ROWS)])
    expect_equal(module, "the columns", [result.operand(COLUMNS), source.operand(ROWS if transposes else COLUMNS)])


def check_reduce(module: Module, instruction: Instruction) -> None:
    result, source, mask = instruction.type, module.type_of(instruction, 0), instruction.operand(1)
    for index in [RESULT, 0]:
        expect_use(module, instruction, index, [CooperativeMatrixUse.MatrixAccumulatorKHR])
    expect_equal(module, "the scope", [result.operand(SCOPE), source.operand(SCOPE)])
    if not 0 < mask <= CooperativeMatrixReduce.CooperativeMatrixReduce2x2:
        raise Invalid("a reduction is over rows, columns, both, or squares of 2 by 2")
    for axis, alone in [(ROWS, CooperativeMatrixReduce.Row), (COLUMNS, CooperativeMatrixReduce.Column)]:
        before, after = module.constant(source.operand(axis)), module.constant(result.operand(axis))
        factor = 2 if mask == CooperativeMatrixReduce.CooperativeMatrixReduce2x2 else int(mask == alone)
        if factor and UNKNOWN not in (before, after) and before != after * factor:
            raise Invalid(f"this reduction cannot turn {before} {'rows' if axis == ROWS else 'columns'} into {after}")
    combine = function_type(module, instruction, 2)
    if [combine.element, *combine.members] != [result.element] * 3:
        raise Invalid("the function must take two components, and give one")


def check_per_element(module: Module, instruction: Instruction) -> None:
    function, component = function_type(module, instruction, 1), instruction.type.element
    extra = [module.type_of(instruction, index) for index in range(2, instruction.operand_count)]
    wanted = [component] + [component if each is instruction.type else each for each in extra]
    if (
        function.element is not component
        or function.members[2:] != wanted
        or not all(map(INT32.fits, function.members[:2]))
    ):
        raise Invalid(
            "the function must take a row, a column, a component and the other operands, and give a component"
        )


def check_vector_operation(module: Module, instruction: Instruction) -> None:
    opcode = instruction.opcode
    multiplies = opcode in (op.CooperativeVectorMatrixMulNV, op.CooperativeVectorMatrixMulAddNV)
    has_bias = opcode == op.CooperativeVectorMatrixMulAddNV
    for index in [2, 5] if has_bias else [2] if multiplies else [0]:
        pointer = expect_shared(module, instruction, index)
        if not (pointer.element.is_array() and NUMBERS.fits(pointer.element.element)):
            raise mismatch(module, instruction, index, "point to an array of numbers or vectors")
    if multiplies:
        rows, columns = instruction.operand(8 if has_bias else 5), instruction.operand(9 if has_bias else 6)
        interpretation = module.constant(instruction.operand(1))
        if differ(module, rows, instruction.type.operand(1)):
            raise mismatch(module, instruction, RESULT, "have M components")
        if interpretation not in UNCOUNTED and differ(module, columns, module.type_of(instruction, 0).operand(1)):
            raise mismatch(module, instruction, 0, "have K components")
    elif opcode in (op.CooperativeVectorLoadNV, op.CooperativeVectorStoreNV):
        is_store = opcode == op.CooperativeVectorStoreNV
        if instruction.operand_count > 2 + is_store:
            check_access(
                module, instruction, 2 + is_store, module.type_of(instruction, 0), WRITES if is_store else READS
            )


def check_tensor_setting(module: Module, instruction: Instruction) -> None:
    dimensions = module.constant(instruction.type.operand(0))
    per_dimension = 2 if instruction.opcode == op.TensorLayoutSliceNV else 1
    count = VALUE_COUNTS.get(instruction.opcode, per_dimension * dimensions)
    if count > 0 and instruction.operand_count - 1 != count:
        raise Invalid(f"{instruction.entry.name} takes {count} values here, not {instruction.operand_count - 1}")
    for index in range(1, instruction.operand_count):
        expect(module, instruction, index, INT32)


def check_tensor_access(module: Module, instruction: Instruction) -> None:
    tensor, reads = module.type_of(instruction, 0), instruction.opcode == op.TensorReadARM
    if tensor.operand_count < 2:
        raise mismatch(module, instruction, 0, "have a rank")
    if instruction.opcode == op.TensorQuerySizeARM:
        if 0 < module.constant(tensor.operand(1)) <= module.constant(instruction.operand(1)):
            raise Invalid(f"{subject(module, instruction, 1)} must be less than the rank of the tensor")
        return
    if differ(module, tensor.operand(1), module.type_of(instruction, 1).operand(1)):
        raise mismatch(module, instruction, 1, "have an element for each dimension of the tensor")
    if type_at(module, instruction, RESULT if reads else 2).unarrayed() is not tensor.element:
        raise mismatch(module, instruction, RESULT if reads else 2, f"be of {module.describe(tensor.element)}")
    mask = instruction.operand(2 if reads else 3)
    publishing = TensorOperands.MakeElementVisibleARM | TensorOperands.MakeElementAvailableARM
    barred = (
        TensorOperands.MakeElementAvailableARM
        if reads
        else TensorOperands.MakeElementVisibleARM | TensorOperands.OutOfBoundsValueARM
    )
    if mask & barred or (mask & publishing and not mask & TensorOperands.NonPrivateElementARM):
        raise Invalid(f"these tensor operands do not suit {instruction.entry.name}")
    if mask & TensorOperands.OutOfBoundsValueARM:
        expect_type(module, instruction, 3, tensor.element)


RULES: Final[dict[str, Check]] = {
    """CooperativeMatrixLoadNV CooperativeMatrixStoreNV CooperativeMatrixLoadKHR
    CooperativeMatrixStoreKHR""": check_matrix_transfer,
    "CooperativeMatrixLoadTensorNV CooperativeMatrixStoreTensorNV": check_tensor_transfer,
    "CooperativeMatrixLength*": check_length,
    "CooperativeMatrixMulAdd*": check_multiply_add,
    "CooperativeMatrixConvertNV CooperativeMatrixTransposeNV": check_change_of_use,
    "CooperativeMatrixReduceNV": check_reduce,
    "CooperativeMatrixPerElementOpNV": check_per_element,
    "CooperativeVector*": check_vector_operation,
    "TensorLayout* TensorView*": check_tensor_setting,
    "TensorReadARM TensorWriteARM TensorQuerySizeARM": check_tensor_access,
}
