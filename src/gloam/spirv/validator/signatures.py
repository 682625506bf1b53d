"""Checks the types of an instruction against a row such as `anyN<bool> <- anyN<int> count=R, =A`.

Before the arrow is the result, and after it the operands. Each is a list of demands:

    a shape          see `shapes`; after `first:` or `second:`, it is for that member
    =R               the same type as the result; A, B, C and D are the operands
    count=A.element  a property of this type equals one of another; `!=` says that it differs
    const            a constant
    scope            an execution scope
    ieee             not a bfloat16 or an 8-bit float
    computable       not a narrow number that may only be stored
    in:Input|Output  a variable in one of these storage classes
    _                anything

A property is a path of `element`, `component`, `first` and `second`, which may end in `type`, `count` or `width`.
"""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from gloam.spirv import op
from gloam.spirv.validator.model import (
    HOLDS_NON_IEEE,
    HOLDS_STORED,
    NO_TYPE,
    Instruction,
    Type,
)
from gloam.spirv.validator.module import Invalid, Module
from gloam.spirv.validator.scopes import check_execution_scope
from gloam.spirv.validator.shapes import RESULT, Shape, mismatch, require_constant, same_extent, subject, type_at
from gloam.spirv.validator.storage import StorageClasses

# Indexes in STEPS.
ELEMENT: Final = 0
COMPONENT: Final = 1
FIRST: Final = 2
COUNT: Final = 4
IDENTITY: Final = 6
STEPS: Final = ["element", "component", "first", "second", "count", "width"]
STEP_WORDING: Final = ["element", "component type", "first member", "second member", "length", "width"]
CONVERSIONS: Final = frozenset(range(op.ConvertFToU, op.FConvert + 1))


class Path:
    def __init__(self, names: list[str]) -> None:
        steps = [STEPS.index(name) for name in names if name and name != "type"]
        self.steps = vec[i64]([step for step in steps if step < COUNT])
        self.measure = steps[-1] if steps and steps[-1] >= COUNT else IDENTITY

    def follow(self, type: Type) -> Type:
        for step in self.steps:
            if step >= FIRST:
                type = type.member(step - FIRST)
            else:
                type = type.element if step == ELEMENT else type.component
        return type

    def value(self, type: Type) -> int:
        if self.measure == IDENTITY:
            return type.id
        return type.count if self.measure == COUNT else type.width

    def describe(self) -> str:
        steps = list(self.steps) + ([] if self.measure == IDENTITY else [self.measure])
        return "'s ".join([STEP_WORDING[step] for step in steps]) or "type"


class Relation:
    """Between the operand `index` and `other`. Where the right side gives no property, it is the same as the left's."""

    def __init__(self, text: str, index: i64) -> None:
        self.index = index
        left, _, right = text.partition("=")
        self.negated = left.endswith("!")
        self.left = Path(left.removesuffix("!").split("."))
        self.other: i64 = RESULT if right[0] == "R" else ord(right[0]) - ord("A")
        self.right = Path(right[1:].split(".")) if len(right) > 1 else self.left
        self.is_reflexive = self.right is self.left and not self.negated  # It holds between any type and itself.

    def check(self, module: Module, instruction: Instruction) -> None:
        type, other = type_at(module, instruction, self.index), type_at(module, instruction, self.other)
        is_evident = type is other and self.is_reflexive
        if type is NO_TYPE or not (is_evident or self.holds(module, instruction, type, other)):
            raise mismatch(module, instruction, self.index, self.demand(module, instruction))

    def holds(self, module: Module, instruction: Instruction, left: Type, right: Type) -> bool:
        own, other = self.left.follow(left), self.right.follow(right)
        if own is other and self.left.measure == self.right.measure:
            return not self.negated
        if self.left.measure == COUNT and not (own.count and other.count):
            result, source = (other, own) if self.other == RESULT else (own, other)
            return same_extent(module, result, source, instruction.opcode in CONVERSIONS)
        if self.left.measure == IDENTITY and own.opcode == other.opcode and own.scalar and not self.negated:
            # Cooperative types whose sizes are different constants may still be the same.
            cooperative = own.is_cooperative_matrix() or own.opcode == op.TypeVectorIdEXT
            return cooperative and own.component is other.component and same_extent(module, own, other, False)
        return (self.left.value(own) == self.right.value(other)) != self.negated

    def demand(self, module: Module, instruction: Instruction) -> str:
        other = self.right.follow(type_at(module, instruction, self.other))
        value = module.describe(other) if self.right.measure == IDENTITY or not other.count else self.right.value(other)
        source = f"the {self.right.describe()} of {subject(module, instruction, self.other)}"
        return f"{'not ' if self.negated else ''}have the {self.left.describe()} {value}, which is {source}"


class Term:
    """The demands on one operand, or on the result, that do not speak of another."""

    def __init__(self, words: list[str], index: i64) -> None:
        self.index = index
        self.is_constant = "const" in words
        self.is_scope = "scope" in words
        self.forbidden = HOLDS_NON_IEEE if "ieee" in words else 0
        self.is_computable = "computable" in words
        self.storage: StorageClasses | None = None
        self.shape: Shape | None = None
        self.part_shapes: list[tuple[Path, Shape]] = []
        for word in words:
            prefix, _, rest = word.rpartition(":")
            if prefix == "in":
                self.storage = StorageClasses(rest.replace("|", " "))
            elif prefix:
                self.part_shapes.append((Path([prefix]), Shape(rest)))
            elif word not in ("const", "scope", "ieee", "computable"):
                self.shape = Shape(word)

    def check(self, module: Module, instruction: Instruction) -> None:
        type = type_at(module, instruction, self.index)
        if self.shape is not None and not self.shape.fits(type):
            raise mismatch(module, instruction, self.index, f"be {self.shape.describe()}")
        for path, shape in self.part_shapes:
            if not shape.fits(path.follow(type)):
                raise mismatch(module, instruction, self.index, f"have as its {path.describe()} {shape.describe()}")
        if type.holds & self.forbidden:
            raise mismatch(module, instruction, self.index, "be of an IEEE floating-point type")
        if self.is_computable:
            require_computable(module, type)
        if self.is_scope:
            check_execution_scope(module, instruction, self.index)
        if self.is_constant:
            require_constant(module, instruction, self.index)
        if self.storage is not None:
            if module.argument(instruction, self.index).opcode != op.Variable or type.storage not in self.storage:
                raise mismatch(module, instruction, self.index, f"be a variable in {self.storage.describe()}")


def require_computable(module: Module, type: Type) -> None:
    if type.holds & HOLDS_STORED and not type.is_pointer():
        message = f"values of the type {module.describe(type)} may only be loaded, stored and converted"
        raise Invalid(message, "", "to compute with them, declare the capability Int8, Int16 or Float16")


class Signature:
    """A row is parsed when it is first used. Optional operands that are absent are not checked."""

    def __init__(self, row: str) -> None:
        self.row = row
        self.terms: list[Term] = []
        self.relations: list[Relation] = []
        self.is_parsed = False

    def parse(self) -> None:
        result, _, operands = self.row.partition("<-")
        terms: list[Term] = []
        relations: list[Relation] = []
        for index, text in enumerate([result, *operands.split(",")], RESULT):
            relations += [Relation(word, index) for word in text.split() if "=" in word]
            if words := [word for word in text.split() if "=" not in word and word != "_"]:
                terms.append(Term(words, index))
        self.terms, self.relations, self.is_parsed = terms, relations, True

    def check(self, module: Module, instruction: Instruction) -> None:
        if not self.is_parsed:
            self.parse()
        for term in self.terms:
            if term.index < instruction.operand_count:
                term.check(module, instruction)
        for relation in self.relations:
            if relation.index < instruction.operand_count:
                relation.check(module, instruction)
