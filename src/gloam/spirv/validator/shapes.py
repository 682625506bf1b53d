"""Patterns for types, and the demands that rules make with them.

bool  int  uint  float  number  scalar     a scalar; `int` is of either sign, and `int32` or `float16` fix the width
vecN<T>  vec3<T>  anyN<T>                  a vector; `anyN` is a scalar or a vector
mat<T>  mat4x3<T>  coop<T>                 a matrix, and a cooperative matrix
array<T>  array3<T>  ptr<T>  pair          `array` has a fixed length; `pair` is a struct of two members
TypeSampler                                any type that this opcode declares
A|B                                        either
"""

from typing import Final

from mypy_extensions import i64

from gloam.spirv import grammar, op
from gloam.spirv.enums import Capability, CooperativeMatrixUse
from gloam.spirv.grammar import either
from gloam.spirv.validator.model import BOOL, FLOAT, INTEGER, NO_TYPE, UNKNOWN, UNSIGNED, Instruction, Type
from gloam.spirv.validator.module import Invalid, Module

SCALARS: Final = {
    "bool": (BOOL, "bool"),
    "int": (INTEGER, "integer"),
    "uint": (UNSIGNED, "unsigned integer"),
    "float": (FLOAT, "float"),
    "number": (INTEGER | FLOAT, "number"),
    "scalar": (BOOL | INTEGER | FLOAT, "scalar"),
}
SCALAR: Final = 0
VECTOR: Final = 1
SCALAR_OR_VECTOR: Final = 2
MATRIX: Final = 3
COOPERATIVE: Final = 4
ARRAY: Final = 5
POINTER: Final = 6
PAIR: Final = 7
OPCODE: Final = 8
FORMS: Final = {
    "vec": VECTOR,
    "any": SCALAR_OR_VECTOR,
    "mat": MATRIX,
    "coop": COOPERATIVE,
    "array": ARRAY,
    "ptr": POINTER,
    "pair": PAIR,
}
WORDING: Final = {
    VECTOR: "vector of {count}{parts}",
    SCALAR_OR_VECTOR: "{part} scalar or vector",
    MATRIX: "matrix of {parts}",
    COOPERATIVE: "cooperative matrix of {parts}",
    ARRAY: "array of {count}elements, each {a_part}",
    POINTER: "pointer to {a_part}",
    PAIR: "struct of two members",
}


class Shape:
    def __init__(self, pattern: str) -> None:
        pattern, _, others = pattern.partition("|")
        head, _, rest = pattern.removesuffix(">").partition("<")
        self.otherwise = Shape(others) if others else None
        self.inner = Shape(rest) if rest else None
        self.word = head if head.startswith("Type") else head.rstrip("0123456789xN")
        numbers = [int(each) for each in head[len(self.word) :].split("x") if each.isdigit()] + [0, 0]
        self.form = SCALAR if self.word in SCALARS else FORMS.get(self.word, OPCODE)
        self.number = grammar.CORE.by_name()[f"Op{head}"].value if self.form == OPCODE else numbers[0]
        self.rows = numbers[1]
        self.kinds = SCALARS[self.word][0] if self.form == SCALAR else 0

    def fits(self, type: Type) -> bool:
        return self.fits_first(type) or (self.otherwise is not None and self.otherwise.fits(type))

    def fits_first(self, type: Type) -> bool:
        form, inner = self.form, self.inner
        if form == SCALAR:
            return type.is_scalar(self.kinds) and (self.number == 0 or type.width == self.number)
        if form == PAIR:
            return type.opcode == op.TypeStruct and len(type.members) == 2
        if inner is None:
            return type.opcode == self.number
        if form == SCALAR_OR_VECTOR:
            return inner.fits_first(type.element if type.is_vector() else type)
        if self.number and type.count != self.number:
            return False
        if form == MATRIX:
            rows_fit = self.rows == 0 or type.element.count == self.rows
            return type.opcode == op.TypeMatrix and rows_fit and inner.fits(type.component)
        if form == VECTOR:
            return type.is_vector() and inner.fits(type.element)
        if form == COOPERATIVE:
            return type.is_cooperative_matrix() and inner.fits(type.element)
        return type.opcode == (op.TypeArray if form == ARRAY else op.TypePointer) and inner.fits(type.element)

    def noun(self) -> str:
        if self.form == SCALAR:
            return f"{self.number}-bit {SCALARS[self.word][1]}" if self.number else SCALARS[self.word][1]
        if self.form == OPCODE:
            return f"Op{self.word}"
        part = "" if self.inner is None else self.inner.noun()
        count = f"{self.number} " if self.number else ""
        if self.form == SCALAR_OR_VECTOR and part in ("scalar", "number"):
            return "scalar or vector" if part == "scalar" else "numeric scalar or vector"
        noun = WORDING[self.form].format(count=count, part=part, parts=f"{part}s", a_part=with_article(part))
        return f"{self.number}-column, {self.rows}-row {noun}" if self.rows else noun

    def describe(self) -> str:
        nouns: list[str] = []
        shape: Shape | None = self
        while shape is not None:
            nouns.append(with_article(shape.noun()))
            shape = shape.otherwise
        return either(nouns)


def with_article(noun: str) -> str:
    return f"an {noun}" if noun[:1] in "aeiouO8" else f"a {noun}"


BOOLEAN: Final = Shape("bool")
INT: Final = Shape("int")
INT32: Final = Shape("int32")
FLOAT32: Final = Shape("float32")
NUMBER: Final = Shape("number")
NUMBERS: Final = Shape("anyN<number>")
POINTERS: Final = Shape("TypePointer|TypeUntypedPointerKHR")
RESULT: Final = -1  # In place of an operand's index.
# The operands of a cooperative matrix's type.
SCOPE: Final = 1
ROWS: Final = 2
COLUMNS: Final = 3
USE: Final = 4


def subject(module: Module, instruction: Instruction, index: i64) -> str:
    """How a message names an operand."""
    if index == RESULT:
        return "the result"
    operands = instruction.entry.operands
    role = operands[index].name if index < len(operands) and not operands[index].repeats else ""
    name = module.name(instruction.operand(index))
    return f"`{role}` ({name})" if role else name


def type_at(module: Module, instruction: Instruction, index: i64) -> Type:
    return instruction.type if index == RESULT else module.type_of(instruction, index)


def mismatch(module: Module, instruction: Instruction, index: i64, demand: str, vuid: str = "") -> Invalid:
    type = type_at(module, instruction, index)
    found = "it is not a value" if type is NO_TYPE else f"its type is {module.describe(type)}"
    return Invalid(
        f"{subject(module, instruction, index)} of {instruction.entry.name} must {demand}, but {found}", vuid
    )


def expect(module: Module, instruction: Instruction, index: i64, shape: Shape, vuid: str = "") -> Type:
    type = type_at(module, instruction, index)
    if not shape.fits(type):
        raise mismatch(module, instruction, index, f"be {shape.describe()}", vuid)
    return type


def expect_type(module: Module, instruction: Instruction, index: i64, wanted: Type) -> None:
    if type_at(module, instruction, index) is not wanted:
        spelling = module.describe(wanted)
        if spelling == module.describe(type_at(module, instruction, index)):
            spelling = f"{module.name(wanted.id)}, which is another declaration of {spelling}"
        raise mismatch(module, instruction, index, f"have the type {spelling}")


def expect_constant(module: Module, instruction: Instruction, index: i64, shape: Shape, vuid: str = "") -> int:
    """Returns the value, where it is an integer that cannot be specialised."""
    expect(module, instruction, index, shape)
    require_constant(module, instruction, index, vuid)
    return module.constant(instruction.operand(index))


def require_constant(module: Module, instruction: Instruction, index: i64, vuid: str = "") -> None:
    if not module.argument(instruction, index).traits.is_constant:
        raise Invalid(f"{subject(module, instruction, index)} of {instruction.entry.name} must be a constant", vuid)


def expect_own_pointer(module: Module, instruction: Instruction, index: i64) -> Type:
    """A pointer that is untyped if the instruction is, and otherwise typed."""
    type, is_untyped = type_at(module, instruction, index), instruction.traits.is_untyped
    if type.opcode != (op.TypeUntypedPointerKHR if is_untyped else op.TypePointer):
        raise mismatch(module, instruction, index, "be an untyped pointer" if is_untyped else "be a typed pointer")
    return type


def expect_named_type(module: Module, instruction: Instruction, index: i64, shape: Shape | None = None) -> Type:
    type = module.named_type(instruction, index)
    if type is NO_TYPE or (shape is not None and not shape.fits(type)):
        wanted = "a type" if shape is None else f"the type of {shape.describe()}"
        raise Invalid(f"{subject(module, instruction, index)} of {instruction.entry.name} must be {wanted}")
    return type


def differ(module: Module, first_id: int, second_id: int) -> bool:
    """Whether two integers are known to differ, however the module is specialised."""
    first, second = module.constant(first_id), module.constant(second_id)
    return first != second and first != UNKNOWN and second != UNKNOWN


def same_extent(module: Module, result: Type, source: Type, converts: bool) -> bool:
    """Whether two types have as many components, or for cooperative matrices, the same scope, size and use."""
    if not (result.is_cooperative_matrix() or source.is_cooperative_matrix()):
        unsized = result.opcode == source.opcode == op.TypeVectorIdEXT and not (result.count and source.count)
        return unsized or result.count == source.count
    if result.opcode != source.opcode:
        return False
    if any(differ(module, result.operand(index), source.operand(index)) for index in (SCOPE, ROWS, COLUMNS)):
        return False
    if converts and module.has(Capability.CooperativeMatrixConversionsNV):
        if module.constant(source.operand(USE)) == CooperativeMatrixUse.MatrixAccumulatorKHR:
            return True
    return not differ(module, result.operand(USE), source.operand(USE))


def match_logically(first: Type, second: Type, with_decorations: bool = False) -> bool:
    """Whether two arrays or structs have the same parts. `with_decorations`, the first has all those of the second."""
    pending = [(first, second)]
    seen = set(pending)
    while pending:
        first, second = pending.pop()
        if first.opcode != second.opcode or (with_decorations and not decorations_of(first) >= decorations_of(second)):
            return False
        if first.opcode == op.TypeArray and first.operand(1) == second.operand(1):
            parts = [(first.element, second.element)]
        elif first.opcode == op.TypeStruct and len(first.members) == len(second.members):
            parts = list(zip(first.members, second.members, strict=True))
        else:
            return False
        for pair in parts:
            if pair[0] is not pair[1] and pair not in seen:
                seen.add(pair)
                pending.append(pair)
    return True


def decorations_of(type: Type) -> set[tuple[int, int, int]]:
    return {(each.kind, each.member, each.value) for each in type.all_decorations()}
