"""How SPIR-V spells the IR's operations, built-in values and formats."""

from typing import Final

from gloam.core import ops, types
from gloam.core.types import Matrix, Type, Value
from gloam.spirv import glsl, op
from gloam.spirv.enums import BuiltIn, Capability, Dim, ImageFormat, StorageClass

EXTENDED: Final = 1 << 16  # Added to an instruction of GLSL.std.450.


class Spelling:
    """The instruction for each kind of first operand. A kind that is left out takes the one before it."""

    def __init__(self, real: int, signed: int = 0, unsigned: int = 0, boolean: int = 0, capability: int = -1) -> None:
        self.real = real
        self.signed = signed or real
        self.unsigned = unsigned or self.signed
        self.boolean = boolean or self.unsigned
        self.capability = capability

    def for_type(self, type: Type) -> int:
        if type.is_float:
            return self.real
        return self.signed if type.is_signed else self.boolean if type.is_bool else self.unsigned


def _glsl(real: int, signed: int = 0, unsigned: int = 0) -> Spelling:
    return Spelling(real + EXTENDED, signed and signed + EXTENDED, unsigned and unsigned + EXTENDED)


def _reduction(real: int, signed: int = 0, unsigned: int = 0) -> Spelling:
    return Spelling(real, signed, unsigned, capability=Capability.GroupNonUniformArithmetic)


# These take the IR's operands as they are.
DIRECT: Final = {
    ops.NEGATE: Spelling(op.FNegate, op.SNegate),
    ops.ADD: Spelling(op.FAdd, op.IAdd),
    ops.SUBTRACT: Spelling(op.FSub, op.ISub),
    ops.MULTIPLY: Spelling(op.FMul, op.IMul),
    ops.DIVIDE: Spelling(op.FDiv, op.SDiv, op.UDiv),
    ops.REMAINDER: Spelling(op.FRem, op.SRem, op.UMod),
    ops.ADD_CARRY: Spelling(op.IAddCarry),
    ops.SUBTRACT_BORROW: Spelling(op.ISubBorrow),
    ops.MULTIPLY_WIDE: Spelling(op.SMulExtended, unsigned=op.UMulExtended),
    ops.ABS: _glsl(glsl.FAbs, glsl.SAbs),
    ops.SIGN: _glsl(glsl.FSign, glsl.SSign),
    ops.MIN: _glsl(glsl.NMin, glsl.SMin, glsl.UMin),
    ops.MAX: _glsl(glsl.NMax, glsl.SMax, glsl.UMax),
    ops.CLAMP: _glsl(glsl.NClamp, glsl.SClamp, glsl.UClamp),
    ops.EQUAL: Spelling(op.FOrdEqual, op.IEqual, boolean=op.LogicalEqual),
    ops.NOT_EQUAL: Spelling(op.FUnordNotEqual, op.INotEqual, boolean=op.LogicalNotEqual),
    ops.LESS: Spelling(op.FOrdLessThan, op.SLessThan, op.ULessThan),
    ops.LESS_EQUAL: Spelling(op.FOrdLessThanEqual, op.SLessThanEqual, op.ULessThanEqual),
    ops.GREATER: Spelling(op.FOrdGreaterThan, op.SGreaterThan, op.UGreaterThan),
    ops.GREATER_EQUAL: Spelling(op.FOrdGreaterThanEqual, op.SGreaterThanEqual, op.UGreaterThanEqual),
    ops.NOT: Spelling(op.Not, boolean=op.LogicalNot),
    ops.AND: Spelling(op.BitwiseAnd, boolean=op.LogicalAnd),
    ops.OR: Spelling(op.BitwiseOr, boolean=op.LogicalOr),
    ops.XOR: Spelling(op.BitwiseXor, boolean=op.LogicalNotEqual),
    ops.ALL_OF: Spelling(op.All),
    ops.ANY_OF: Spelling(op.Any),
    ops.SHIFT_LEFT: Spelling(op.ShiftLeftLogical),
    ops.SHIFT_RIGHT: Spelling(op.ShiftRightArithmetic, unsigned=op.ShiftRightLogical),
    ops.COUNT_ONE_BITS: Spelling(op.BitCount),
    ops.FIRST_LEADING_BIT: _glsl(glsl.FindSMsb, unsigned=glsl.FindUMsb),
    ops.FIRST_TRAILING_BIT: _glsl(glsl.FindILsb),
    ops.REVERSE_BITS: Spelling(op.BitReverse),
    ops.EXTRACT_BITS: Spelling(op.BitFieldSExtract, unsigned=op.BitFieldUExtract),
    ops.INSERT_BITS: Spelling(op.BitFieldInsert),
    ops.ACOS: _glsl(glsl.Acos),
    ops.ACOSH: _glsl(glsl.Acosh),
    ops.ASIN: _glsl(glsl.Asin),
    ops.ASINH: _glsl(glsl.Asinh),
    ops.ATAN: _glsl(glsl.Atan),
    ops.ATAN2: _glsl(glsl.Atan2),
    ops.ATANH: _glsl(glsl.Atanh),
    ops.COS: _glsl(glsl.Cos),
    ops.COSH: _glsl(glsl.Cosh),
    ops.SIN: _glsl(glsl.Sin),
    ops.SINH: _glsl(glsl.Sinh),
    ops.TAN: _glsl(glsl.Tan),
    ops.TANH: _glsl(glsl.Tanh),
    ops.EXP: _glsl(glsl.Exp),
    ops.EXP2: _glsl(glsl.Exp2),
    ops.LOG: _glsl(glsl.Log),
    ops.LOG2: _glsl(glsl.Log2),
    ops.POW: _glsl(glsl.Pow),
    ops.SQRT: _glsl(glsl.Sqrt),
    ops.INVERSE_SQRT: _glsl(glsl.InverseSqrt),
    ops.CEIL: _glsl(glsl.Ceil),
    ops.FLOOR: _glsl(glsl.Floor),
    ops.ROUND: _glsl(glsl.RoundEven),
    ops.TRUNC: _glsl(glsl.Trunc),
    ops.FRACT: _glsl(glsl.Fract),
    ops.DEGREES: _glsl(glsl.Degrees),
    ops.RADIANS: _glsl(glsl.Radians),
    ops.FMA: _glsl(glsl.Fma),
    ops.MIX: _glsl(glsl.FMix),
    ops.STEP: _glsl(glsl.Step),
    ops.SMOOTHSTEP: _glsl(glsl.SmoothStep),
    ops.LDEXP: _glsl(glsl.Ldexp),
    ops.FREXP: _glsl(glsl.FrexpStruct),
    ops.MODF: _glsl(glsl.ModfStruct),
    ops.QUANTIZE_TO_F16: Spelling(op.QuantizeToF16),
    ops.DOT: Spelling(op.Dot),
    ops.CROSS: _glsl(glsl.Cross),
    ops.LENGTH: _glsl(glsl.Length),
    ops.DISTANCE: _glsl(glsl.Distance),
    ops.NORMALIZE: _glsl(glsl.Normalize),
    ops.FACE_FORWARD: _glsl(glsl.FaceForward),
    ops.REFLECT: _glsl(glsl.Reflect),
    ops.REFRACT: _glsl(glsl.Refract),
    ops.TRANSPOSE: Spelling(op.Transpose),
    ops.DETERMINANT: _glsl(glsl.Determinant),
    ops.PACK_4X8_SNORM: _glsl(glsl.PackSnorm4x8),
    ops.PACK_4X8_UNORM: _glsl(glsl.PackUnorm4x8),
    ops.PACK_2X16_SNORM: _glsl(glsl.PackSnorm2x16),
    ops.PACK_2X16_UNORM: _glsl(glsl.PackUnorm2x16),
    ops.PACK_2X16_FLOAT: _glsl(glsl.PackHalf2x16),
    ops.UNPACK_4X8_SNORM: _glsl(glsl.UnpackSnorm4x8),
    ops.UNPACK_4X8_UNORM: _glsl(glsl.UnpackUnorm4x8),
    ops.UNPACK_2X16_SNORM: _glsl(glsl.UnpackSnorm2x16),
    ops.UNPACK_2X16_UNORM: _glsl(glsl.UnpackUnorm2x16),
    ops.UNPACK_2X16_FLOAT: _glsl(glsl.UnpackHalf2x16),
    ops.INDEX: Spelling(op.VectorExtractDynamic),
    ops.BITCAST: Spelling(op.Bitcast),
}
DIRECT_BY_INDEX: Final = [DIRECT.get(each) for each in ops.ALL]
BROADCASTS: Final = [each in (ops.ADD, ops.SUBTRACT, ops.MULTIPLY, ops.DIVIDE, ops.REMAINDER) for each in ops.ALL]

# These take a scope and memory semantics after the pointer.
ATOMICS: Final = {
    ops.ATOMIC_LOAD: Spelling(op.AtomicLoad),
    ops.ATOMIC_STORE: Spelling(op.AtomicStore),
    ops.ATOMIC_ADD: Spelling(op.AtomicIAdd),
    ops.ATOMIC_SUBTRACT: Spelling(op.AtomicISub),
    ops.ATOMIC_MAX: Spelling(op.AtomicSMax, unsigned=op.AtomicUMax),
    ops.ATOMIC_MIN: Spelling(op.AtomicSMin, unsigned=op.AtomicUMin),
    ops.ATOMIC_AND: Spelling(op.AtomicAnd),
    ops.ATOMIC_OR: Spelling(op.AtomicOr),
    ops.ATOMIC_XOR: Spelling(op.AtomicXor),
    ops.ATOMIC_EXCHANGE: Spelling(op.AtomicExchange),
    ops.ATOMIC_COMPARE_EXCHANGE: Spelling(op.AtomicCompareExchange),
}
# These take a scope first, and if they are arithmetic, a group operation next.
SUBGROUPS: Final = {
    ops.SUBGROUP_ADD: _reduction(op.GroupNonUniformFAdd, op.GroupNonUniformIAdd),
    ops.SUBGROUP_MULTIPLY: _reduction(op.GroupNonUniformFMul, op.GroupNonUniformIMul),
    ops.SUBGROUP_MIN: _reduction(op.GroupNonUniformFMin, op.GroupNonUniformSMin, op.GroupNonUniformUMin),
    ops.SUBGROUP_MAX: _reduction(op.GroupNonUniformFMax, op.GroupNonUniformSMax, op.GroupNonUniformUMax),
    ops.SUBGROUP_AND: _reduction(op.GroupNonUniformBitwiseAnd),
    ops.SUBGROUP_OR: _reduction(op.GroupNonUniformBitwiseOr),
    ops.SUBGROUP_XOR: _reduction(op.GroupNonUniformBitwiseXor),
    ops.SUBGROUP_ALL: Spelling(op.GroupNonUniformAll, capability=Capability.GroupNonUniformVote),
    ops.SUBGROUP_ANY: Spelling(op.GroupNonUniformAny, capability=Capability.GroupNonUniformVote),
    ops.SUBGROUP_BALLOT: Spelling(op.GroupNonUniformBallot, capability=Capability.GroupNonUniformBallot),
    ops.SUBGROUP_ELECT: Spelling(op.GroupNonUniformElect, capability=Capability.GroupNonUniform),
    ops.SUBGROUP_BROADCAST_FIRST: Spelling(
        op.GroupNonUniformBroadcastFirst, capability=Capability.GroupNonUniformBallot
    ),
    ops.SUBGROUP_BROADCAST: Spelling(op.GroupNonUniformBroadcast, capability=Capability.GroupNonUniformBallot),
    ops.SUBGROUP_SHUFFLE: Spelling(op.GroupNonUniformShuffle, capability=Capability.GroupNonUniformShuffle),
    ops.SUBGROUP_SHUFFLE_XOR: Spelling(op.GroupNonUniformShuffleXor, capability=Capability.GroupNonUniformShuffle),
    ops.SUBGROUP_SHUFFLE_UP: Spelling(
        op.GroupNonUniformShuffleUp, capability=Capability.GroupNonUniformShuffleRelative
    ),
    ops.SUBGROUP_SHUFFLE_DOWN: Spelling(
        op.GroupNonUniformShuffleDown, capability=Capability.GroupNonUniformShuffleRelative
    ),
    ops.QUAD_BROADCAST: Spelling(op.GroupNonUniformQuadBroadcast, capability=Capability.GroupNonUniformQuad),
    ops.QUAD_SWAP: Spelling(op.GroupNonUniformQuadSwap, capability=Capability.GroupNonUniformQuad),
}
# By the immediate: the device's choice, fine, coarse.
DERIVATIVES: Final = {
    ops.DERIVATIVE_X: [op.DPdx, op.DPdxFine, op.DPdxCoarse],
    ops.DERIVATIVE_Y: [op.DPdy, op.DPdyFine, op.DPdyCoarse],
    ops.DERIVATIVE_WIDTH: [op.Fwidth, op.FwidthFine, op.FwidthCoarse],
}


def lacks(operation: ops.Op, operands: list[Value]) -> bool:
    if operation is ops.DOT:
        return operands[0].type.is_integer
    if operation is ops.MULTIPLY:
        return isinstance(operands[0].type, Matrix) and isinstance(operands[1].type, Matrix)
    if operation.real is not None:
        return True  # It is only asked about these for matrices.
    return operation is not ops.PRODUCT and DIRECT_BY_INDEX[operation.index] is None


STORAGE_CLASSES: Final = {
    types.FUNCTION: StorageClass.Function,
    types.PRIVATE: StorageClass.Private,
    types.WORKGROUP: StorageClass.Workgroup,
    types.UNIFORM: StorageClass.Uniform,
    types.STORAGE: StorageClass.StorageBuffer,
    types.IMMEDIATE: StorageClass.PushConstant,
    types.HANDLE: StorageClass.UniformConstant,
    types.INPUT: StorageClass.Input,
    types.OUTPUT: StorageClass.Output,
    types.TEXEL: StorageClass.Image,
}
SCALAR_CAPABILITIES: Final[dict[Type, int]] = {
    types.I8: Capability.Int8,
    types.U8: Capability.Int8,
    types.I16: Capability.Int16,
    types.U16: Capability.Int16,
    types.I64: Capability.Int64,
    types.U64: Capability.Int64,
    types.F16: Capability.Float16,
    types.F64: Capability.Float64,
}
EIGHT_BIT_CAPABILITIES: Final = {
    types.STORAGE: Capability.StorageBuffer8BitAccess,
    types.UNIFORM: Capability.UniformAndStorageBuffer8BitAccess,
    types.IMMEDIATE: Capability.StoragePushConstant8,
}
SIXTEEN_BIT_CAPABILITIES: Final = {
    types.STORAGE: Capability.StorageBuffer16BitAccess,
    types.UNIFORM: Capability.UniformAndStorageBuffer16BitAccess,
    types.IMMEDIATE: Capability.StoragePushConstant16,
    types.INPUT: Capability.StorageInputOutput16,
    types.OUTPUT: Capability.StorageInputOutput16,
}
# With the capability that each needs. A fragment shader's position is FragCoord.
BUILTINS: Final = {
    "vertex_index": (BuiltIn.VertexIndex, Capability.Shader),
    "instance_index": (BuiltIn.InstanceIndex, Capability.Shader),
    "clip_distances": (BuiltIn.ClipDistance, Capability.ClipDistance),
    "position": (BuiltIn.Position, Capability.Shader),
    "point_size": (BuiltIn.PointSize, Capability.Shader),
    "front_facing": (BuiltIn.FrontFacing, Capability.Shader),
    "frag_depth": (BuiltIn.FragDepth, Capability.Shader),
    "primitive_index": (BuiltIn.PrimitiveId, Capability.Geometry),
    "sample_index": (BuiltIn.SampleId, Capability.SampleRateShading),
    "sample_mask": (BuiltIn.SampleMask, Capability.Shader),
    "local_invocation_id": (BuiltIn.LocalInvocationId, Capability.Shader),
    "local_invocation_index": (BuiltIn.LocalInvocationIndex, Capability.Shader),
    "global_invocation_id": (BuiltIn.GlobalInvocationId, Capability.Shader),
    "workgroup_id": (BuiltIn.WorkgroupId, Capability.Shader),
    "num_workgroups": (BuiltIn.NumWorkgroups, Capability.Shader),
    "subgroup_invocation_id": (BuiltIn.SubgroupLocalInvocationId, Capability.GroupNonUniform),
    "subgroup_size": (BuiltIn.SubgroupSize, Capability.GroupNonUniform),
    "subgroup_id": (BuiltIn.SubgroupId, Capability.GroupNonUniform),
    "num_subgroups": (BuiltIn.NumSubgroups, Capability.GroupNonUniform),
}
DIMENSIONS: Final = {1: Dim.Dim1D, 2: Dim.Dim2D, 3: Dim.Dim3D}
# SPIR-V has no name for bgra8unorm.
FORMATS: Final = {
    "rgba32float": ImageFormat.Rgba32f,
    "rgba16float": ImageFormat.Rgba16f,
    "r32float": ImageFormat.R32f,
    "rgba8unorm": ImageFormat.Rgba8,
    "rgba8snorm": ImageFormat.Rgba8Snorm,
    "rgba32sint": ImageFormat.Rgba32i,
    "rgba16sint": ImageFormat.Rgba16i,
    "rgba8sint": ImageFormat.Rgba8i,
    "r32sint": ImageFormat.R32i,
    "rgba32uint": ImageFormat.Rgba32ui,
    "rgba16uint": ImageFormat.Rgba16ui,
    "rgba8uint": ImageFormat.Rgba8ui,
    "r32uint": ImageFormat.R32ui,
}
EXTENDED_FORMATS: Final = {
    "rg32float": ImageFormat.Rg32f,
    "rg16float": ImageFormat.Rg16f,
    "rg11b10ufloat": ImageFormat.R11fG11fB10f,
    "r16float": ImageFormat.R16f,
    "rgba16unorm": ImageFormat.Rgba16,
    "rgb10a2unorm": ImageFormat.Rgb10A2,
    "rg16unorm": ImageFormat.Rg16,
    "rg8unorm": ImageFormat.Rg8,
    "r16unorm": ImageFormat.R16,
    "r8unorm": ImageFormat.R8,
    "rgba16snorm": ImageFormat.Rgba16Snorm,
    "rg16snorm": ImageFormat.Rg16Snorm,
    "rg8snorm": ImageFormat.Rg8Snorm,
    "r16snorm": ImageFormat.R16Snorm,
    "r8snorm": ImageFormat.R8Snorm,
    "rg32sint": ImageFormat.Rg32i,
    "rg16sint": ImageFormat.Rg16i,
    "rg8sint": ImageFormat.Rg8i,
    "r16sint": ImageFormat.R16i,
    "r8sint": ImageFormat.R8i,
    "rgb10a2uint": ImageFormat.Rgb10a2ui,
    "rg32uint": ImageFormat.Rg32ui,
    "rg16uint": ImageFormat.Rg16ui,
    "rg8uint": ImageFormat.Rg8ui,
    "r16uint": ImageFormat.R16ui,
    "r8uint": ImageFormat.R8ui,
}
