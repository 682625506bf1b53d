"""A module under validation: what it declares, the questions that rules ask of it, and the problems found so far."""

from collections.abc import Callable
from typing import Final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from gloam.source.diagnostic import ERROR, WARNING, Note
from gloam.source.limits import MAX_ERRORS
from gloam.spirv import grammar, op
from gloam.spirv.binary import Binary
from gloam.spirv.enums import Capability, StorageClass
from gloam.spirv.environment import Environment
from gloam.spirv.grammar import either
from gloam.spirv.names import friendly_names
from gloam.spirv.validator.dominance import Dominators
from gloam.spirv.validator.model import (
    INTEGER,
    MISSING,
    NO_BLOCK,
    NO_FUNCTION,
    NO_TYPE,
    SIGNED,
    UNKNOWN,
    Annotation,
    Block,
    EntryPoint,
    Function,
    Instruction,
    Type,
)
from gloam.spirv.validator.options import Options
from gloam.spirv.validator.stages import stage_names
from gloam.spirv.validator.storage import storage_name


@mypyc_attr(native_class=False)
class Invalid(Exception):
    """A broken rule: a message, and perhaps a VUID, less any leading `VUID-StandaloneSpirv-`, and then a way out."""


@mypyc_attr(native_class=False)
class Stop(Exception):
    """Nothing more can usefully be checked."""


class Problem:
    def __init__(self, severity: str, code: str, instruction: Instruction, message: str) -> None:
        self.severity = severity
        self.code = code
        self.instruction = instruction
        self.message = message
        self.notes: list[Note] = []


MAX_DESCRIBED_DEPTH: Final = 4
NO_USERS: Final[list[Instruction]] = []
NO_GRAPH: Final = Dominators(vec[vec[i64]]([vec[i64]()]))


class Module:
    def __init__(self, binary: Binary, environment: Environment, options: Options) -> None:
        self.binary: Final = binary
        self.environment = environment
        self.options: Final = options
        self.version = binary.version
        self.vulkan = environment.vulkan != 0
        self.instructions = vec[Instruction]([MISSING] * len(binary.starts))
        self.functions: list[Function] = []
        self.blocks = vec[Block]([NO_BLOCK])
        self.entry_points: list[EntryPoint] = []
        self.headings: list[Instruction] = []  # What declares entry points, or sets their modes.
        self.variables: list[Instruction] = []  # The global ones.
        self.annotations: list[Annotation] = []
        self.capabilities: set[int] = set()
        self.extensions: set[str] = set()
        self.addressing = UNKNOWN
        self.memory_model = UNKNOWN
        self.handle_bits = 0  # Of a bindless image or sampler.
        self.workgroup_size = MISSING  # What the built-in of that name decorates.
        self.shader = False
        self.logical = False  # The rules of logical pointers apply.
        self.variable_pointers = False
        self.users: dict[int, list[Instruction]] = {}  # Of a tracked id: global ones, and the first in each function.
        self.roots: dict[Instruction, Instruction] = {}  # Of the chains of pointers that have been followed.
        self.sources: dict[Instruction, list[str]] = {}
        self.dominators: Dominators = NO_GRAPH
        self.facts: set[object] = set()  # Whatever a rule must remember having seen.
        self.problems: list[Problem] = []
        self.error_count = 0
        self.names: dict[int, bytes] | None = None

    # Questions.

    def has(self, capability: int) -> bool:
        return capability in self.capabilities

    def find(self, id: i64) -> Instruction:
        if id < len(self.binary.definitions):
            return self.instructions[self.binary.definitions[id]]
        return self.instructions[self.binary.definition(id)]

    def argument(self, instruction: Instruction, index: i64) -> Instruction:
        return self.find(instruction.operand(index))

    def type_of(self, instruction: Instruction, index: i64) -> Type:
        """The type of the value that an operand names."""
        return self.find(instruction.operand(index)).type

    def named_type(self, instruction: Instruction, index: i64) -> Type:
        """The type that an operand names."""
        return self.declared(self.find(instruction.operand(index)))

    def declared(self, instruction: Instruction) -> Type:
        return instruction if isinstance(instruction, Type) else NO_TYPE

    def data_type(self, variable: Instruction) -> Type:
        return self.named_type(variable, 1) if variable.traits.is_untyped else variable.type.element

    def constant(self, id: int) -> int:
        """The bits of an integer constant that no specialisation can change, or UNKNOWN."""
        found = self.find(id)
        if not found.type.is_scalar(INTEGER):
            return UNKNOWN
        if found.opcode == op.Constant:
            return found.operand(0) | found.operand(1) << 32
        if found.opcode == op.ConstantSizeOfEXT:
            return self.options.descriptors.get(self.argument(found, 0).opcode, (UNKNOWN, 0))[0]
        return 0 if found.opcode == op.ConstantNull else UNKNOWN

    def import_of(self, instruction: Instruction) -> Instruction:
        return self.find(self.binary.word(instruction.start + 3))

    def is_available(self, value: Instruction, block: Block) -> bool:
        """Whether every path to a block passes through that of a value."""
        return (
            value.block is block
            or self.dominators is NO_GRAPH
            or not self.dominators.reaches(block.index)
            or self.dominators.dominates(value.block.index, block.index)
        )

    def is_negative(self, value: Instruction) -> bool:
        signed = value.opcode == op.Constant and value.type.scalar == SIGNED
        return signed and value.operand(value.operand_count - 1) >= 1 << 31

    def is_new(self, fact: object) -> bool:
        known = len(self.facts)
        self.facts.add(fact)
        return len(self.facts) > known

    def reaching(self, mask: int) -> list[EntryPoint]:
        """The entry points in a mask, such as `Function.entry_points`."""
        found: list[EntryPoint] = []
        while mask:
            found.append(self.entry_points[(mask & -mask).bit_length() - 1])
            mask &= mask - 1
        return found

    def dependents(self, instruction: Instruction) -> list[Instruction]:
        """A tracked instruction, the global ones built on it, and the first user of each of those in each function."""
        found = [instruction]
        seen = {instruction}
        for each in found:
            if each.function is NO_FUNCTION and each.id in self.users:
                for user in self.users[each.id]:
                    if user not in seen:
                        seen.add(user)
                        found.append(user)
        return found

    def entry_points_using(self, instruction: Instruction) -> list[EntryPoint]:
        mask = instruction.function.entry_points
        for user in self.users.get(instruction.id, NO_USERS):
            mask |= user.function.entry_points
            if user.function is NO_FUNCTION:
                for each in self.dependents(user):
                    mask |= each.function.entry_points
        return self.reaching(mask)

    def is_sound(self, annotation: Annotation) -> bool:
        """Whether a decoration and its target have passed their own checks, and the target is not a group."""
        source, target = self.instructions[annotation.source], self.find(annotation.target)
        return not (source.is_faulty or target.is_faulty or target.opcode == op.DecorationGroup)

    # Demands that many rules make.

    def require(self, capability: int, what: str, vuid: str = "") -> None:
        if capability not in self.capabilities:
            name = grammar.name_of("Capability", capability)
            raise Invalid(f"{what} needs the capability {name}", vuid, f"add `OpCapability {name}`")

    def require_stages(self, instruction: Instruction, allowed: int, what: str, vuid: str = "") -> None:
        if instruction.function.stages & ~allowed:
            entry = [each for each in self.reaching(instruction.function.entry_points) if each.stage & ~allowed][0]
            message = f"{what} is not allowed in the {stage_names(entry.stage)[0]} entry point `{entry.name}`"
            raise Invalid(message, vuid, f"it is for {either(stage_names(allowed))} shaders" if allowed else "")

    def require_limit(self, count: int, limit: int, what: str, flag: str) -> None:
        if count > limit:
            raise Invalid(f"{what} is {count}, but the limit is {limit}", "", f"--max-{flag} raises the limit")

    def allows_variable_pointer(self, storage: int) -> bool:
        if storage == StorageClass.StorageBuffer:
            return self.variable_pointers
        return storage == StorageClass.Workgroup and self.has(Capability.VariablePointers)

    # Problems.

    def friendly_names(self) -> dict[int, bytes]:
        if self.names is None:
            self.names = friendly_names(self.binary)
        return self.names

    def name(self, id: int) -> str:
        return f"%{self.friendly_names().get(id, b'').decode() or id}"

    def describe(self, type: Type, depth: int = 0) -> str:
        if type is NO_TYPE:
            return "no type"
        if type.opcode == op.TypeBool or type.opcode == op.TypeVoid:
            return type.entry.name[6:].lower()
        if type.is_component and type.operand_count < (3 if type.opcode == op.TypeInt else 2):
            return f"{'f' if type.opcode == op.TypeFloat else 'i' if type.scalar == SIGNED else 'u'}{type.width}"
        if depth < MAX_DESCRIBED_DEPTH and type.element is not NO_TYPE:
            element = self.describe(type.element, depth + 1)
            if type.opcode == op.TypeVector:
                return f"vec{type.count}<{element}>"
            if type.opcode == op.TypeMatrix:
                return f"mat{type.count}x{type.element.count}<{self.describe(type.component, depth + 1)}>"
            if type.opcode == op.TypePointer:
                return f"ptr<{storage_name(type.storage)}, {element}>"
            if type.is_array():
                return f"array<{element}, {type.count}>" if type.count else f"array<{element}>"
        return self.name(type.id)

    def error(self, instruction: Instruction, code: str, message: str, vuid: str = "", help: str = "") -> Problem:
        problem = Problem(ERROR, code, instruction, message)
        if vuid:
            problem.notes.append(Note("note", vuid if vuid.startswith("VUID") else f"VUID-StandaloneSpirv-{vuid}"))
        if help:
            problem.notes.append(Note("help", help))
        if self.error_count == MAX_ERRORS:
            self.problems.append(Problem(ERROR, "limit", MISSING, f"stopped after {MAX_ERRORS} errors"))
            raise Stop
        self.error_count += 1
        self.problems.append(problem)
        return problem

    def refuse(self, instruction: Instruction, code: str, invalid: Invalid) -> None:
        self.error(instruction, code, *invalid.args)

    def unchecked(self, instruction: Instruction, what: str) -> None:
        if self.is_new(what):
            self.problems.append(Problem(WARNING, "unchecked", instruction, f"Gloam has no rules for {what}"))


Check = Callable[[Module, Instruction], None]
