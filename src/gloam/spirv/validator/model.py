"""The parts of a module. An instruction is a view of its words, and refers to others by id or by number.

Lookups never fail: an undefined id gives MISSING, a value without a type has NO_TYPE, and a word past the end is 0. So
a rule can be written for a sound module and still be safe on any other.
"""

from typing import Final, cast

from librt.strings import read_u32_le
from librt.vecs import vec
from mypy_extensions import i64

from gloam.spirv import op
from gloam.spirv.binary import string_end
from gloam.spirv.enums import Decoration
from gloam.spirv.grammar import Kind
from gloam.spirv.validator.traits import Traits, traits_of

WHOLE: Final = -1  # In place of a member's index.
UNKNOWN: Final = -1  # In place of a constant's value.
DEBUG_SETS: Final = ("DebugInfo", "OpenCL.DebugInfo.100", "NonSemantic.Shader.DebugInfo.")

# The kinds of scalar.
BOOL: Final = 1
SIGNED: Final = 2
UNSIGNED: Final = 4
FLOAT: Final = 8
INTEGER: Final = SIGNED | UNSIGNED

# What a type is or holds, at any depth short of a pointer.
HOLDS_BOOL: Final = 1 << 0
HOLDS_USER_BOOL: Final = 1 << 1  # Outside any struct of built-ins.
HOLDS_MATRIX: Final = 1 << 2
HOLDS_RUNTIME_ARRAY: Final = 1 << 3
HOLDS_BLOCK: Final = 1 << 4
HOLDS_LAYOUT: Final = 1 << 5  # Decorations of explicit layout.
HOLDS_STORED_8: Final = 1 << 6  # A narrow number that the module may store, but not compute with.
HOLDS_STORED_16: Final = 1 << 7
HOLDS_BFLOAT: Final = 1 << 8
HOLDS_FLOAT8: Final = 1 << 9
HOLDS_HANDLE: Final = 1 << 10
HOLDS_DESCRIPTOR: Final = 1 << 11
HOLDS_OPAQUE: Final = 1 << 12  # What Vulkan keeps out of structs.
HOLDS_NO_NULL: Final = 1 << 13
HOLDS_COOPERATIVE_MATRIX: Final = 1 << 14
HOLDS_VECTOR_ID: Final = 1 << 15
HOLDS_LONG_VECTOR: Final = 1 << 16
HOLDS_UNSIZED_VECTOR: Final = 1 << 17
HOLDS_PHYSICAL_POINTER: Final = 1 << 18
HOLDS_BUFFER_POINTER: Final = 1 << 19
HOLDS_WORKGROUP_POINTER: Final = 1 << 20
HOLDS_OTHER_POINTER: Final = 1 << 21
HOLDS_NON_IEEE: Final = HOLDS_BFLOAT | HOLDS_FLOAT8
HOLDS_STORED: Final = HOLDS_STORED_8 | HOLDS_STORED_16
HOLDS_LOGICAL_POINTER: Final = HOLDS_BUFFER_POINTER | HOLDS_WORKGROUP_POINTER | HOLDS_OTHER_POINTER


class Annotation:
    """One decoration of one target. `value` is its first parameter, and `source` the number of its instruction."""

    def __init__(self, kind: i64, value: int, target: i64, member: int, source: i64) -> None:
        self.kind = kind
        self.value = value
        self.target = target
        self.member = member
        self.source = source


def value_in(annotations: list[Annotation], kind: i64) -> int:
    for annotation in annotations:
        if annotation.kind == kind:
            return annotation.value
    return UNKNOWN


class Function:
    """`entry_points` has a bit for each entry point that reaches it, and `stages` for each of their models."""

    def __init__(self, number: i64) -> None:
        self.number = number
        self.parameters: list[int] = []
        self.first_block = 0
        self.block_count = 0
        self.calls = vec[i64]()  # The ids called. Once the module is linked, they are functions, and distinct.
        self.entry_points = 0
        self.stages = 0
        self.last_caller: i64 = 0  # By its number, or 0 if nothing calls this function.
        self.caller_count: i64 = 0  # Among the functions that an entry point reaches.
        self.is_tangled = False  # Its branches make no graph, so nothing is known of dominance.
        # Where the function is itself an entry point: as which models, and the instruction that sets each mode.
        self.models = 0
        self.modes: dict[int, int] = {}


class Block:
    """Blocks are indexed from 1 across the module. `label`, `merge` and `terminator` are instructions' numbers."""

    def __init__(self, index: i64, label: i64) -> None:
        self.index = index
        self.label = label
        self.merge: i64 = 0
        self.terminator: i64 = 0
        self.successors = vec[i64]()
        self.predecessors = vec[i64]()


NO_FUNCTION: Final = Function(0)
NO_BLOCK: Final = Block(0, 0)
# Empty collections that are shared, and so must be replaced and never added to.
NO_ANNOTATIONS: Final[list[Annotation]] = []
NO_MEMBER_ANNOTATIONS: Final[list[list[Annotation]]] = []
NO_MEMBERS: Final[list["Type"]] = []
NO_KINDS: Final[set[int]] = set()


class Instruction:
    """Operands count from after the result; in OpExtInst and OpSpecConstantOp, from after the operation, `entry`."""

    def __init__(self, data: bytes, start: i64, number: i64, traits: Traits, result_type: "Type | None") -> None:
        entry = traits.entry
        skipped: i64 = 3 if entry.has_type else 2 if entry.has_result else 1
        self.data: Final = data
        self.start = start
        self.number = number
        self.traits: Final = traits
        self.entry = entry
        self.opcode: int = entry.value
        self.first: i64 = start + skipped
        self.operand_count: int = i64(read_u32_le(data, 4 * start) >> 16) - skipped
        self.id = int(read_u32_le(data, 4 * (self.first - 1))) if entry.has_result else 0
        self.imported: Kind | None = None
        self.function = NO_FUNCTION
        self.block = NO_BLOCK
        self.decorations = NO_ANNOTATIONS
        self.is_plain = False  # Any instruction may use it as a value.
        self.is_tracked = False  # The module keeps a list of its users.
        self.is_faulty = False
        self.type: Final[Type] = cast(Type, self) if result_type is None else result_type

    @property
    def end(self) -> i64:
        return self.first + self.operand_count

    def operand(self, index: i64) -> int:
        return int(read_u32_le(self.data, 4 * (self.first + index))) if index < self.operand_count else 0

    def operands(self, first: int = 0) -> list[int]:
        return [self.operand(index) for index in range(first, self.operand_count)]

    def string(self, index: int) -> str:
        offset = 4 * (self.first + index)
        return self.data[offset : string_end(self.data, offset)].decode("utf-8", "replace")

    def after_string(self, index: int) -> int:
        return string_end(self.data, 4 * (self.first + index)) // 4 + 1 - self.first

    def decoration(self, kind: i64) -> int:
        """The first parameter of a decoration, which is 0 if it has none, or UNKNOWN if the decoration is absent."""
        return value_in(self.decorations, kind)

    def has(self, kind: i64) -> bool:
        return self.decoration(kind) != UNKNOWN

    def has_stride(self) -> bool:
        return self.has(Decoration.ArrayStride) or self.has(Decoration.ArrayStrideIdEXT)

    def is_variable(self) -> bool:
        return self.opcode == op.Variable or self.opcode == op.UntypedVariableKHR

    def is_non_semantic(self) -> bool:
        return self.imported is not None and self.imported.non_semantic

    def is_debug_info(self) -> bool:
        return self.imported is not None and self.imported.name in DEBUG_SETS


class Type(Instruction):
    """`element` is what a vector, matrix or array is made of, what a pointer points to, or what a function returns.

    `component` is the scalar in a scalar, vector or matrix, whose kind and bits are `scalar` and `width`. `count` is
    the number of elements: 1 for a scalar, and 0 where no constant fixes it.
    """

    def __init__(self, data: bytes, start: i64, number: i64, traits: Traits, nothing: "Type | None") -> None:
        super().__init__(data, start, number, traits, nothing)
        self.element = self.type
        self.inner_component = self.type
        self.is_component = False
        self.members: list[Type] = NO_MEMBERS  # Of a struct, or the parameters of a function.
        self.member_decorations = NO_MEMBER_ANNOTATIONS
        self.member_kinds = NO_KINDS  # Of its members' decorations.
        self.scalar = 0
        self.width = 0
        self.count = 0
        self.storage = UNKNOWN
        self.holds = 0
        self.widest = 0  # The size in bytes of the widest scalar in it.
        self.depth = 0  # Of structs directly within structs.
        self.is_forward = False
        self.is_block = False
        self.is_buffer_block = False
        self.has_built_ins = False

    @property
    def component(self) -> "Type":
        return self if self.is_component else self.inner_component  # A type that held itself would never be freed.

    def is_scalar(self, kinds: int) -> bool:
        return self.is_component and self.scalar & kinds != 0

    def is_vector(self) -> bool:
        return self.opcode == op.TypeVector or self.opcode == op.TypeVectorIdEXT

    def is_array(self) -> bool:
        return self.opcode == op.TypeArray or self.opcode == op.TypeRuntimeArray

    def is_pointer(self) -> bool:
        return self.storage != UNKNOWN

    def is_cooperative_matrix(self) -> bool:
        return self.opcode == op.TypeCooperativeMatrixKHR or self.opcode == op.TypeCooperativeMatrixNV

    def is_any_block(self) -> bool:
        return self.is_block or self.is_buffer_block

    def unarrayed(self) -> "Type":
        return self.element if self.is_array() else self

    def innermost(self) -> "Type":
        type = self
        while type.is_array():
            type = type.element
        return type

    def has_member_with(self, kind: int) -> bool:
        return self.member_kinds is not NO_KINDS and kind in self.member_kinds

    def member(self, index: int) -> "Type":
        return self.members[index] if 0 <= index < len(self.members) else self.type

    def decorations_of(self, member: int) -> list[Annotation]:
        return self.member_decorations[member] if member < len(self.member_decorations) else NO_ANNOTATIONS

    def member_decoration(self, member: int, kind: int) -> int:
        return value_in(self.decorations_of(member), kind)

    def all_decorations(self) -> list[Annotation]:
        return self.decorations + [annotation for member in self.member_decorations for annotation in member]


NO_TYPE: Final = Type(b"\0\0\1\0", 0, 0, traits_of(op.Nop), None)
MISSING: Final = Instruction(NO_TYPE.data, 0, 0, NO_TYPE.traits, NO_TYPE)


class EntryPoint:
    def __init__(self, instruction: Instruction, function: Function, stage: int, first: int) -> None:
        """`first` is the operand that holds the model."""
        self.instruction = instruction
        self.function = function
        self.stage = stage
        self.name = instruction.string(first + 2)
        self.listed: dict[int, bool] = {}  # For each id, whether it is there more than once.
        start = instruction.after_string(first + 2)
        for index in range(start, instruction.operand_count):
            id = instruction.operand(index)
            self.listed[id] = id in self.listed
        self.repeats = len(self.listed) < instruction.operand_count - start
