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

ELEMENT: Final = 0
COMPONENT: Final = 1
FIRST: Final = 2
SECOND: Final = 3
COUNT: Final = 4
WIDTH: Final = 5
IDENTITY: Final = 6
STEPS: Final = ["element", "component", "first", "second", "count", "width"]
STEP_WORDING: Final = ["element", "component type", "first member", "second member", "length", "width"]
CONVERSIONS: Final = frozenset(range(op.ConvertFToU, op.FConvert + 1))


class Path:
    def __init__(self, names: list[str]) -> None:
        steps = [STEPS.index(name) for name in names if name and name != "type"]
        self.steps = [step for step in steps if step < COUNT]
        self.measure = steps[-1] if steps and steps[-1] >= COUNT else IDENTITY

    def follow(self, type: Type) -> Type:
        for step in self.steps:
            type = (
                type.element if step == ELEMENT else type.component if step == COMPONENT else type.member(step - FIRST)
            )
        return type

    def value(self, type: Type) -> int:
        if self.measure == IDENTITY:
            return type.id
        return type.count if self.measure == COUNT else type.width

    def describe(self) -> str:
        steps = self.steps if self.measure == IDENTITY else [*self.steps, self.measure]
        return "'s ".join([STEP_WORDING[step] for step in steps]) or "type"


class Relation:
    """Where the right side gives no property, it is the same as the left's."""

    def __init__(self, text: str) -> None:
        left, _, right = text.partition("=")
        self.negated = left.endswith("!")
        self.left = Path(left.removesuffix("!").split("."))
        self.other = RESULT if right[0] == "R" else ord(right[0]) - ord("A")
        self.right = Path(right[1:].split(".")) if len(right) > 1 else self.left
        self.is_reflexive = self.right is self.left and not self.negated  # It holds between any type and itself.

    def holds(self, module: Module, instruction: Instruction, type: Type) -> bool:
        other = instruction.type if self.other == RESULT else module.type_of(instruction, self.other)
        if type is other and self.is_reflexive:
            return True
        own, other = self.left.follow(type), self.right.follow(other)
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
    def __init__(self, text: str, index: int) -> None:
        words = text.split()
        self.index = index
        self.stands_alone = any("=" not in word and word != "_" for word in words)
        self.is_constant = "const" in words
        self.is_scope = "scope" in words
        self.forbidden = HOLDS_NON_IEEE if "ieee" in words else 0
        self.is_computable = "computable" in words
        self.storage: StorageClasses | None = None
        self.shapes: list[tuple[Path, Shape]] = []
        self.relations: list[Relation] = []
        for word in words:
            prefix, _, rest = word.rpartition(":")
            if "=" in word:
                self.relations.append(Relation(word))
            elif prefix == "in":
                self.storage = StorageClasses(rest.replace("|", " "))
            elif word not in ("const", "scope", "ieee", "computable", "_"):
                self.shapes.append((Path([prefix]), Shape(rest)))

    def check_alone(self, module: Module, instruction: Instruction) -> None:
        type = type_at(module, instruction, self.index)
        for path, shape in self.shapes:
            if not shape.fits(path.follow(type)):
                verb = f"have as its {path.describe()}" if path.steps else "be"
                raise mismatch(module, instruction, self.index, f"{verb} {shape.describe()}")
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

    def check_relations(self, module: Module, instruction: Instruction) -> None:
        type = type_at(module, instruction, self.index)
        for relation in self.relations:
            if type is NO_TYPE or not relation.holds(module, instruction, type):
                raise mismatch(module, instruction, self.index, relation.demand(module, instruction))


def require_computable(module: Module, type: Type) -> None:
    if type.holds & HOLDS_STORED and not type.is_pointer():
        message = f"values of the type {module.describe(type)} may only be loaded, stored and converted"
        raise Invalid(message, "", "to compute with them, declare the capability Int8, Int16 or Float16")


class Signature:
    """A row is parsed when it is first used. Optional operands that are absent are not checked."""

    def __init__(self, row: str) -> None:
        self.row = row
        self.alone: list[Term] = []
        self.related: list[Term] = []
        self.is_parsed = not row.strip()

    def parse(self) -> None:
        result, _, operands = self.row.partition("<-")
        terms = [Term(result, RESULT)] + [Term(text, index) for index, text in enumerate(operands.split(","))]
        self.related = [term for term in terms if term.relations]
        self.alone = [term for term in terms if term.stands_alone]
        self.is_parsed = True

    def check(self, module: Module, instruction: Instruction) -> None:
        if not self.is_parsed:
            self.parse()
        for term in self.alone:
            if term.index < instruction.operand_count:
                term.check_alone(module, instruction)
        for term in self.related:
            if term.index < instruction.operand_count:
                term.check_relations(module, instruction)
