"""The intermediate representation: structured SSA.

- A block is a list of instructions in evaluation order, of which the last, and only the last, is a jump. A value is
  visible in the rest of its block and in the blocks nested there. There are no use lists.
- A construct owns its blocks, and has `results`, which the jumps that leave it supply.
  - IF (condition) has two blocks, which end in YIELD to go on after it.
  - SWITCH (selector) has a block for each case, exactly one of which `is_default`. They end in BREAK.
  - LOOP (initial values) has a body and a continuing block. The body's parameters take the initial values, and after
    that those of the REPEAT that ends the continuing block. The continuing block's parameters take the values of a
    CONTINUE, and all that it sees of the body is the body's parameters.
- BREAK leaves the innermost LOOP or SWITCH, and CONTINUE goes to the innermost LOOP. BREAK_IF (values..., condition)
  stands directly in a loop's body, or just before its REPEAT; no other jump leaves a continuing block.
- A construct that nothing leaves is followed by UNREACHABLE, except within a continuing block.
- Pointers and handles are never results or parameters of blocks, so their origin is always known. No type is abstract.
- A finished module does not change: passes build a new one.
"""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from gloam.core import ops
from gloam.core.constants import Override
from gloam.core.ops import Op
from gloam.core.types import HANDLE, VOID, AddressSpace, Type, TypeStore, Value
from gloam.source.files import NOWHERE, SourceMap

VERTEX: Final = "vertex"
FRAGMENT: Final = "fragment"
COMPUTE: Final = "compute"

# The bits of a construct's immediate. The first two ask for a loop to be unrolled or a branch flattened, or not.
PREFER_FLAT: Final = 1
PREFER_BRANCHES: Final = 2
WRITTEN_AS_FOR: Final = 4
WRITTEN_AS_WHILE: Final = 8
WRITTEN_AS_DO: Final = 16

FUSIBLE: Final = (ops.ADD, ops.SUBTRACT, ops.MULTIPLY, ops.DIVIDE, ops.REMAINDER, ops.PRODUCT, ops.DOT)


class Instruction(Value):
    """`core.ops` says what the operands and the immediate mean. `name` is a hint, and need not be unique."""

    def __init__(self, id: int, op: Op, type: Type, operands: list[Value], immediate: int, span: int) -> None:
        super().__init__(type, id, "")
        self.op = op
        self.operands = operands
        self.immediate = immediate
        self.span = span
        self.in_scope = True  # While it is being built: whether its block is still open.


class Parameter(Value):
    """A parameter of a function or a block, or a result of a construct."""


class Block:
    def __init__(self) -> None:
        self.parameters: list[Parameter] = []
        self.instructions: list[Instruction] = []
        self.cases: list[int] = []
        self.is_default = False


class Construct(Instruction):
    def __init__(self, id: int, op: Op, operands: list[Value], hints: int, span: int) -> None:
        super().__init__(id, op, VOID, operands, hints, span)
        self.blocks: list[Block] = []
        self.results: list[Parameter] = []


def jump_target(op: Op, around: list[Construct]) -> list[Parameter]:
    """What takes the values of a YIELD, BREAK, BREAK_IF, CONTINUE or REPEAT within these constructs."""
    depth = len(around) - 1
    while op is not ops.YIELD and (
        around[depth].op is ops.IF or (op is ops.CONTINUE and around[depth].op is ops.SWITCH)
    ):
        depth -= 1
    construct = around[depth]
    return (
        construct.blocks[op is ops.CONTINUE].parameters if op is ops.CONTINUE or op is ops.REPEAT else construct.results
    )


class Function:
    """Its parameters are those of `body`. The ids of its values are below `value_count`. It is never recursive."""

    def __init__(self, name: str, result: Type, span: int) -> None:
        self.name = name
        self.result = result
        self.span = span
        self.body = Block()
        self.value_count = 0


class Call(Instruction):
    def __init__(self, id: int, callee: Function, operands: list[Value], span: int) -> None:
        super().__init__(id, ops.CALL, callee.result, operands, 0, span)
        self.callee = callee


class Form:
    """An instruction of SPIR-V as a user wrote it, with the instructions that decorate its result.

    A word is a number, a type, a constant, the form of another declaration, or an `ir.raw.Operand`.
    """

    def __init__(self, name: str, opcode: int, words: list[object], span: int) -> None:
        self.name = name
        self.opcode = opcode
        self.words = words
        self.span = span
        self.type: Type | None = None
        self.has_result = False
        self.decorations: list[Form] = []


class Varying:
    """An input or an output of a stage: a built-in value by its WGSL name (or point_size), or else a location.

    An input is the entry function's parameter number `parameter`, and an output is its result; or, unless `member` is
    -1, that member of it.
    """

    def __init__(self, name: str, type: Type, parameter: int = 0, member: int = -1) -> None:
        self.name = name
        self.type = type
        self.parameter = parameter
        self.member = member
        self.builtin = ""
        self.location = -1
        self.blend_source = -1
        self.interpolation = "perspective"  # Or linear or flat.
        self.sampling = "center"  # Or centroid or sample; when flat, first or either.
        self.is_invariant = False
        self.depth_mode = ""  # Or less or greater.

    def at(self, parameter: int, member: int) -> Varying:
        """The same input or output at another place in a signature."""
        moved = Varying(self.name, self.type, parameter, member)
        moved.builtin, moved.location, moved.blend_source = self.builtin, self.location, self.blend_source
        moved.interpolation, moved.sampling = self.interpolation, self.sampling
        moved.is_invariant, moved.depth_mode = self.is_invariant, self.depth_mode
        return moved


class Global(Value):
    """A variable of the module. As a value it is a pointer to `store_type`, or the handle itself.

    A private variable starts as `initializer`, which is a constant, an override or a value of the prelude, or else as
    zero, as workgroup memory does. A resource has a `group` and a `binding`. A texture that has a `sampler` is used
    with no other, and a target that combines the two binds them in the texture's place.
    """

    def __init__(
        self, types: TypeStore, name: str, space: AddressSpace, store_type: Type, access: int, span: int
    ) -> None:
        super().__init__(store_type if space is HANDLE else types.pointer(space, store_type, access), -1, name)
        self.space = space
        self.store_type = store_type
        self.access = access
        self.span = span
        self.group = -1
        self.binding = -1
        self.sampler: Global | None = None
        self.initializer: Value | None = None
        self.varying: Varying | None = None  # In the input and output spaces.


class EntryPoint:
    """The sizes are constants or overrides. `globals` has all that it uses, if only in code that was dropped."""

    def __init__(self, name: str, stage: str, function: Function) -> None:
        self.name = name
        self.stage = stage
        self.function = function
        self.inputs: list[Varying] = []
        self.outputs: list[Varying] = []
        self.workgroup_size: list[Value] = []
        self.subgroup_size: Value | None = None
        self.preamble: list[Form] = []  # Capabilities, extensions and execution modes, for SPIR-V alone.
        self.globals: list[Global] = []


def is_fusible(instruction: Instruction) -> bool:
    """Whether a driver may merge it with its neighbours, and so round less often, unless the module is precise."""
    return instruction.op in FUSIBLE and instruction.type.is_float


class Module:
    """`functions` lists each callee before its callers.

    `prelude` is straight-line pure code that computes values from overrides: those of `derived`, and initializers.
    `size` is how many instructions have been built, weighted by the memory that they take.
    If it `is_precise`, a driver must not fuse or reorder any of its arithmetic on floats.
    """

    def __init__(self, sources: SourceMap, types: TypeStore) -> None:
        self.sources = sources
        self.types = types
        self.structs: list[Type] = []  # Those that the source declares, for reflection. It need not have all.
        self.globals: list[Global] = []
        self.overrides: list[Override] = []
        self.derived: dict[Override, Value] = {}
        self.prelude = Function("prelude", VOID, NOWHERE)
        self.functions: list[Function] = []
        self.entry_points: list[EntryPoint] = []
        self.size: i64 = 0
        self.is_precise = False
