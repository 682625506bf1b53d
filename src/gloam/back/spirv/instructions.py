"""Writes the instructions of a function that neither branch nor touch a texture."""

from typing import Final

from librt.strings import BytesWriter, write_u32_le
from librt.vecs import vec
from mypy_extensions import i32

from gloam.back.spirv.declarations import Declarations, is_wrapped
from gloam.back.spirv.words import ABSENT, put, put_list, put_words
from gloam.core import ops
from gloam.core.constants import Constant, composite, filled, u32, zero
from gloam.core.types import (
    HANDLE,
    UNSIGNED_BY_BITS,
    VOID,
    WORKGROUP,
    Matrix,
    Pointer,
    Scalar,
    Struct,
    Type,
    Value,
    Vector,
    scalar_of,
    with_scalar,
)
from gloam.ir.module import Function, Global, Instruction
from gloam.spirv import op, spellings
from gloam.spirv.enums import Capability, MemorySemantics, Scope
from gloam.spirv.spellings import EXTENDED

BARRIER_SEMANTICS: Final = {
    ops.WORKGROUP_MEMORY: MemorySemantics.WorkgroupMemory,
    ops.STORAGE_MEMORY: MemorySemantics.UniformMemory,
    ops.TEXTURE_MEMORY: MemorySemantics.ImageMemory,
}


class InstructionWriter:
    def __init__(self, declarations: Declarations, function: Function) -> None:
        self.declarations = declarations
        self.code = BytesWriter()
        self.ids = vec[i32]([0] * function.value_count)

    def id(self, value: Value) -> int:
        return int(self.ids[value.id]) if value.id >= 0 else self.declarations.value(value)

    def all_ids(self, values: list[Value]) -> list[int]:
        return [self.id(value) for value in values]

    def word(self, number: int) -> int:
        return self.declarations.value(u32(number))

    def begin(self, opcode: int, type: int, operand_count: int) -> int:
        """Writes an instruction up to its operands, and gives its id."""
        declarations, code = self.declarations, self.code
        id = declarations.new_id()
        write_u32_le(
            code, operand_count + 3 << 16 | opcode if opcode < EXTENDED else operand_count + 5 << 16 | op.ExtInst
        )
        write_u32_le(code, type)
        write_u32_le(code, id)
        if opcode >= EXTENDED:
            declarations.glsl = declarations.glsl or declarations.new_id()
            write_u32_le(code, declarations.glsl)
            write_u32_le(code, opcode - EXTENDED)
        return id

    def result(self, opcode: int, type: Type, a: int, b: int = ABSENT, c: int = ABSENT, d: int = ABSENT) -> int:
        return self.typed(opcode, self.declarations.type(type), a, b, c, d)

    def typed(self, opcode: int, type: int, a: int, b: int = ABSENT, c: int = ABSENT, d: int = ABSENT) -> int:
        id = self.begin(opcode, type, 1 if b < 0 else 2 if c < 0 else 3 if d < 0 else 4)
        put_words(self.code, a, b, c, d)
        return id

    def result_of_list(self, opcode: int, type: Type, operands: list[int]) -> int:
        id = self.begin(opcode, self.declarations.type(type), len(operands))
        for operand in operands:
            write_u32_le(self.code, operand)
        return id

    def direct(self, opcode: int, type: Type, operands: list[Value]) -> int:
        id = self.begin(opcode, self.declarations.type(type), len(operands))
        for operand in operands:
            write_u32_le(self.code, self.id(operand))
        return id

    def spread(self, value: Value, shape: Type) -> int:
        """A scalar repeated to the shape of a vector; anything else as it is."""
        if value.type.count or not shape.count:
            return self.id(value)
        type = with_scalar(shape, value.type)
        if isinstance(value, Constant):
            return self.id(composite(type, [value] * type.count))
        id = self.id(value)
        return self.result(
            op.CompositeConstruct, type, id, id, id if type.count > 2 else ABSENT, id if type.count > 3 else ABSENT
        )

    def pointer(self, value: Value) -> int:
        if isinstance(value, Global) and is_wrapped(value):
            return self.result(op.AccessChain, value.type, self.id(value), self.word(0))
        return self.id(value)

    def _chain(self, type: Type, operands: list[Value]) -> int:
        root = operands[0]
        if isinstance(root, Global) and is_wrapped(root):
            operands = [root, u32(0)] + operands[1:]
        return self.direct(op.AccessChain, type, operands)

    def handle(self, value: Value) -> int:
        assert isinstance(value, Global) and value.space is HANDLE
        if value.sampler is None:
            return self.result(op.Load, value.type, self.id(value))
        return self.result(op.Image, value.type, self.sampled_image(value, value.sampler))

    def sampled_image(self, texture: Value, sampler: Value) -> int:
        type = self.declarations.combined(texture.type)
        if isinstance(texture, Global) and texture.sampler is not None:
            return self.typed(op.Load, type, self.id(texture))
        return self.typed(op.SampledImage, type, self.handle(texture), self.handle(sampler))

    def compute(self, instruction: Instruction) -> int:
        """Writes an instruction, and gives the id of its result, if any."""
        operation, type, operands = instruction.op, instruction.type, instruction.operands
        spelling = spellings.DIRECT_BY_INDEX[operation.index]
        if spelling is not None:
            if spellings.BROADCASTS[operation.index] and operands[0].type is not operands[1].type:
                return self._broadcast(operation, spelling.for_type(type), type, operands[0], operands[1])
            return self.direct(spelling.for_type(operands[0].type), type, operands)
        if operation is ops.EXTRACT:
            return self.result(op.CompositeExtract, type, self.id(operands[0]), instruction.immediate)
        if operation is ops.LOAD:
            return self.result(op.Load, type, self.pointer(operands[0]))
        if operation is ops.ACCESS:
            return self._chain(type, operands)
        if operation is ops.STORE:
            put(self.code, op.Store, self.pointer(operands[0]), self.id(operands[1]))
            return 0
        if operation is ops.CONSTRUCT:
            is_splat = isinstance(type, Vector) and len(operands) == 1
            return self.spread(operands[0], type) if is_splat else self.direct(op.CompositeConstruct, type, operands)
        if operation is ops.SWIZZLE:
            return self._shuffle(type, self.id(operands[0]), self.id(operands[-1]), instruction.immediate)
        if operation is ops.INSERT:
            return self.result(
                op.CompositeInsert, type, self.id(operands[1]), self.id(operands[0]), instruction.immediate
            )
        if operation is ops.SELECT:
            return self.result(
                op.Select, type, self.spread(operands[2], type), self.id(operands[1]), self.id(operands[0])
            )
        if operation is ops.CONVERT:
            return self.convert(operands[0], type)
        if operation is ops.PRODUCT:
            with_vector = op.MatrixTimesVector if isinstance(operands[0].type, Matrix) else op.VectorTimesMatrix
            return self.direct(op.MatrixTimesMatrix if isinstance(type, Matrix) else with_vector, type, operands)
        return self._rarer(instruction)

    def _shuffle(self, type: Type, first: int, second: int, lanes: int) -> int:
        id = self.begin(op.VectorShuffle, self.declarations.type(type), 2 + type.count)
        put_words(self.code, first, second, ABSENT, ABSENT)
        for position in range(type.count):
            write_u32_le(self.code, ops.lane(lanes, position))
        return id

    def _broadcast(self, operation: ops.Op, opcode: int, type: Type, left: Value, right: Value) -> int:
        if operation is ops.MULTIPLY and type.is_float:
            scaling = op.MatrixTimesScalar if isinstance(type, Matrix) else op.VectorTimesScalar
            whole, scale = (right, left) if isinstance(left.type, Scalar) else (left, right)
            return self.result(scaling, type, self.id(whole), self.id(scale))
        return self.result(opcode, type, self.spread(left, type), self.spread(right, type))

    def convert(self, value: Value, type: Type) -> int:
        source = value.type
        if source is type:
            return self.id(value)
        if source.is_bool:
            return self.direct(op.Select, type, [value, filled(type, 1), filled(type, 0)])
        if type.is_bool:
            return self.direct(spellings.DIRECT[ops.NOT_EQUAL].for_type(source), type, [value, zero(source)])
        if source.is_float:
            opcode = op.FConvert if type.is_float else op.ConvertFToS if type.is_signed else op.ConvertFToU
        elif type.is_float:
            opcode = op.ConvertSToF if source.is_signed else op.ConvertUToF
        elif source.size == type.size:
            opcode = op.Bitcast
        elif type.is_signed and not source.is_signed:  # OpUConvert must give an unsigned type.
            unsigned = with_scalar(type, UNSIGNED_BY_BITS[scalar_of(type).bits])
            return self.result(op.Bitcast, type, self.direct(op.UConvert, unsigned, [value]))
        else:
            opcode = op.SConvert if source.is_signed else op.UConvert
        return self.result(opcode, type, self.id(value))

    def _rarer(self, instruction: Instruction) -> int:
        operation = instruction.op
        if operation in spellings.ATOMICS:
            return self._atomic(instruction)
        if operation in spellings.SUBGROUPS:
            return self._subgroup(instruction)
        if operation in spellings.DERIVATIVES:
            if instruction.immediate:
                self.declarations.require(Capability.DerivativeControl)
            return self.direct(
                spellings.DERIVATIVES[operation][instruction.immediate], instruction.type, instruction.operands
            )
        if operation is ops.ARRAY_LENGTH:
            pointer = instruction.operands[0]
            root = pointer.operands[0] if isinstance(pointer, Instruction) else pointer
            block = root.type.element
            return self.result(
                op.ArrayLength, instruction.type, self.id(root), block.count - 1 if isinstance(block, Struct) else 0
            )
        if operation is ops.BARRIER:
            self._barrier(instruction.immediate)
        elif operation is ops.DISCARD:
            self.declarations.require(Capability.DemoteToHelperInvocation)
            put(
                self.code,
                op.DemoteToHelperInvocation,
            )
        else:
            assert operation is ops.STATEMENT, operation
        return 0

    def _atomic(self, instruction: Instruction) -> int:
        pointer = instruction.operands[0]
        assert isinstance(pointer.type, Pointer)
        opcode = spellings.ATOMICS[instruction.op].for_type(pointer.type.scalar)
        relaxed = [self.word(MemorySemantics.Relaxed)] * (2 if opcode == op.AtomicCompareExchange else 1)
        scope = self.word(Scope.Workgroup if pointer.type.space is WORKGROUP else Scope.Device)
        operands = [self.pointer(pointer), scope] + relaxed + self.all_ids(instruction.operands[:0:-1])
        if instruction.type is not VOID:
            return self.result_of_list(opcode, instruction.type, operands)
        put_list(self.code, opcode, operands)
        return 0

    def _subgroup(self, instruction: Instruction) -> int:
        spelling = spellings.SUBGROUPS[instruction.op]
        self.declarations.require(spelling.capability)
        operands = self.all_ids(instruction.operands)
        if spelling.capability == Capability.GroupNonUniformArithmetic:
            operands.insert(0, instruction.immediate)  # The IR numbers reductions and scans as SPIR-V does.
        elif instruction.op is ops.QUAD_SWAP:
            operands.append(self.word(instruction.immediate - 1))
        return self.result_of_list(
            spelling.for_type(instruction.type), instruction.type, [self.word(Scope.Subgroup)] + operands
        )

    def _barrier(self, bits: int) -> None:
        semantics = MemorySemantics.AcquireRelease + sum(
            [flag for bit, flag in BARRIER_SEMANTICS.items() if bits & bit]
        )
        self.declarations.shares_memory |= bits & (ops.STORAGE_MEMORY | ops.TEXTURE_MEMORY) != 0
        scope = self.word(Scope.Workgroup)
        if bits & ops.WITHOUT_WAITING:
            put(self.code, op.MemoryBarrier, scope, self.word(semantics))
        else:
            put(self.code, op.ControlBarrier, scope, scope, self.word(semantics))
