"""Appends instructions to a function. It folds constants and reuses equal pure values as it goes."""

from typing import Final, NoReturn

from mypy_extensions import i64

from gloam.core import ops
from gloam.core.constants import Constant, is_finite, same_value
from gloam.core.fold import RUNTIME, FoldError
from gloam.core.ops import Op
from gloam.core.terms import Emitter, Term, result_type
from gloam.core.types import FUNCTION, READ, READ_WRITE, VOID, Pointer, Type, Value
from gloam.ir.module import Block, Call, Construct, Function, Instruction, Module, Parameter
from gloam.ir.shortcuts import shortcut
from gloam.source.limits import MAX_INSTRUCTIONS
from gloam.source.report import Reporter

# What an empty one of each counts as, in instructions.
FUNCTION_SIZE: Final = 8
BLOCK_SIZE: Final = 2
HASH_MASK: Final = (1 << 30) - 1
MORE_USERS: Final[list[Instruction | None]] = [None] * 32


class Builder(Emitter):
    """New instructions go to the end of `block`, with the span `span`. With `reuse` off, none is shared."""

    def __init__(self, module: Module, function: Function, reuse: bool = True) -> None:
        self.module = module
        self.types = module.types
        self.function = function
        self.reuse = reuse
        self.span = function.span
        self.block = function.body
        self.outer_blocks: list[Block] = []
        self.reusable: dict[int, Instruction] = {}
        self.first_users: list[Instruction | None] = []  # By id.
        self._spend(FUNCTION_SIZE)

    def _spend(self, size: i64) -> None:
        self.module.size += size
        if self.module.size > MAX_INSTRUCTIONS:
            self.refuse(f"the output would have more than {MAX_INSTRUCTIONS:,} instructions")

    def refuse(self, message: str) -> NoReturn:
        Reporter(self.module.sources).stop(self.span, "limit", message)

    def new_id(self) -> int:
        self._spend(1)
        id = self.function.value_count
        self.function.value_count = id + 1
        return id

    def parameter(self, type: Type, name: str) -> Parameter:
        """A value for the caller to add to the parameters of a block or the results of a construct."""
        return Parameter(type, self.new_id(), name)

    def add_parameter(self, type: Type, name: str) -> Parameter:
        parameter = self.parameter(type, name)
        self.function.body.parameters.append(parameter)
        return parameter

    def append(self, op: Op, type: Type, operands: list[Value], immediate: int = 0) -> Instruction:
        """Appends exactly this instruction."""
        instruction = Instruction(self.new_id(), op, type, operands, immediate, self.span)
        self.block.instructions.append(instruction)
        return instruction

    def emit(self, op: Op, type: Type, operands: list[Value], immediate: int = 0) -> Value:
        """The value of an operation: a constant, an earlier value or a new instruction, which keeps `operands`."""
        if op.effect != ops.PURE and (op is not ops.LOAD or not _is_read_only(operands[0].type)):
            return self.append(op, type, operands, immediate)
        if len(operands) > 4:
            self._spend(len(operands) >> 1)
        newest: i64 = -1
        for operand in operands:
            if operand.id > newest:
                newest = operand.id
        simpler = _folded(op, type, operands, immediate) if newest < 0 else None
        if simpler is not None:
            self._spend(1 + min(type.count, 2))  # A constant takes memory too.
            return simpler
        simpler = shortcut(self, op, type, operands, immediate) if operands else None
        if simpler is not None:
            return simpler
        if not self.reuse:
            return self.append(op, type, operands, immediate)
        return self._shared(op, type, operands, immediate, newest)

    def _shared(self, op: Op, type: Type, operands: list[Value], immediate: int, newest: i64) -> Instruction:
        """Most instructions are the first to use their newest operand, and so need not be hashed to be found."""
        if newest >= 0:
            while newest >= len(self.first_users):
                self.first_users += MORE_USERS
            first = self.first_users[newest]
            if first is None:
                made = self.first_users[newest] = self.append(op, type, operands, immediate)
                return made
            if _same(first, op, type, operands, immediate) and first.in_scope:
                return first
        key = _hash(op, operands, immediate)
        earlier = self.reusable.get(key)
        if earlier is not None and earlier.in_scope and _same(earlier, op, type, operands, immediate):
            return earlier
        instruction = self.reusable[key] = self.append(op, type, operands, immediate)
        return instruction

    def apply(self, op: Op, operands: list[Value]) -> Value:
        """For an operation whose type follows from its operands."""
        return self.emit(op, result_type(op, operands), operands)

    def term(self, value: Value) -> Term:
        return Term(self, value)

    def extract(self, composite: Value, index: int) -> Value:
        return self.emit(ops.EXTRACT, composite.type.part(index), [composite], index)

    def index(self, composite: Value, index: Value) -> Value:
        if isinstance(index, Constant):
            return self.extract(composite, clamped_index(index, composite.type))
        return self.emit(ops.INDEX, composite.type.element, [composite, index])

    def access(self, pointer: Value, indices: list[Value]) -> Value:
        if not indices:
            return pointer
        type = pointer.type
        assert isinstance(type, Pointer)
        reached = part_at(type.element, indices)
        operands = [pointer, indices[0]] if len(indices) == 1 else [pointer] + indices
        return self.emit(ops.ACCESS, self.types.pointer(type.space, reached, type.access), operands)

    def variable(self, initial: Value, name: str = "") -> Instruction:
        variable = self.append(ops.VARIABLE, self.types.pointer(FUNCTION, initial.type, READ_WRITE), [initial])
        variable.name = name
        return variable

    def load(self, pointer: Value) -> Value:
        return self.emit(ops.LOAD, pointer.type.element, [pointer])

    def store(self, pointer: Value, value: Value) -> None:
        self.append(ops.STORE, VOID, [pointer, value])

    def call(self, callee: Function, arguments: list[Value]) -> Call:
        call = Call(self.new_id(), callee, arguments, self.span)
        self.block.instructions.append(call)
        return call

    def construct(self, op: Op, operands: list[Value], hints: int = 0) -> Construct:
        construct = Construct(self.new_id(), op, operands, hints, self.span)
        self.block.instructions.append(construct)
        return construct

    def open_block(self, construct: Construct) -> Block:
        self._spend(BLOCK_SIZE)
        self.outer_blocks.append(self.block)
        self.block = Block()
        construct.blocks.append(self.block)
        return self.block

    def close_block(self) -> None:
        for instruction in self.block.instructions:
            instruction.in_scope = False
        self.block = self.outer_blocks.pop()


def part_at(type: Type, indices: list[Value]) -> Type:
    for index in indices:
        type = type.part(index.integer) if isinstance(index, Constant) else type.element
    return type


def clamped_index(index: Constant, type: Type) -> int:
    """Out of bounds, an index selects the last part, as it does at run time."""
    return index.integer if 0 <= index.integer < type.count else type.count - 1


def _is_read_only(pointer: Type) -> bool:
    return isinstance(pointer, Pointer) and pointer.access == READ


def _folded(op: Op, type: Type, operands: list[Value], immediate: int) -> Value | None:
    for operand in operands:
        if not isinstance(operand, Constant):
            return None
    try:
        return RUNTIME.emit(op, type, operands, immediate)
    except FoldError:
        return None


def _hash(op: Op, operands: list[Value], immediate: int) -> int:
    mixed: i64 = op.index + (immediate << 8) & HASH_MASK
    for operand in operands:
        part: i64 = operand.id
        if part < 0:
            part = _hash_constant(operand) if isinstance(operand, Constant) else hash(operand) & HASH_MASK
        mixed = mixed * 1000003 + part & HASH_MASK
    return int(mixed)


def _hash_constant(constant: Constant) -> i64:
    mixed: i64 = constant.integer & HASH_MASK
    if constant.real != 0.0 and is_finite(constant.real):
        mixed = int(constant.real * 4194301.0 % 1073741824.0)
    if constant.type.depth == 1:
        for part in constant.parts:
            mixed = mixed * 31 + _hash_constant(part) & HASH_MASK
    elif constant.type.depth == 2 and constant.parts:
        mixed = _hash_constant(constant.parts[0])
    return mixed


def _same(earlier: Instruction, op: Op, type: Type, operands: list[Value], immediate: int) -> bool:
    if earlier.op is not op or earlier.type is not type or earlier.immediate != immediate:
        return False
    if len(earlier.operands) != len(operands):
        return False
    for index in range(len(operands)):
        if not same_value(earlier.operands[index], operands[index]):
            return False
    return True
