"""The built-in functions of WGSL, which Python shaders share: one row for each, from signatures to an operation."""

from __future__ import annotations

from typing import Final

from gloam.core import ops
from gloam.core.ops import Op
from gloam.core.overloads import Signature, Vocabulary
from gloam.core.types import ABSTRACT_FLOAT, ABSTRACT_INT, BOOL, F16, F32, I32, U32, Type, natural_struct, with_scalar
from gloam.ir.module import COMPUTE, FRAGMENT

# How a call is matched to a row.
BY_SIGNATURE: Final = 0
BY_TEXTURE: Final = 1  # `texture_calls` has the forms.
BY_POINTER: Final = 2
BY_TEMPLATE: Final = 3

# What a built-in asks of uniformity.
INDEPENDENT: Final = 0
SYNCHRONIZES: Final = 1
DIFFERENTIATES: Final = 2
SUBGROUP_WIDE: Final = 3  # Its result is the same throughout a subgroup.
SUBGROUP_LANE: Final = 4
_STAGES: Final = {
    SYNCHRONIZES: (COMPUTE,),
    DIFFERENTIATES: (FRAGMENT,),
    SUBGROUP_WIDE: (COMPUTE, FRAGMENT),
    SUBGROUP_LANE: (COMPUTE, FRAGMENT),
}


class Builtin:
    """`stages` is empty if any stage may call it."""

    def __init__(
        self,
        name: str,
        op: Op,
        *signatures: str,
        immediate: int = 0,
        matching: int = BY_SIGNATURE,
        collective: int = INDEPENDENT,
        feature: str = "",
    ) -> None:
        self.name = name
        self.op = op
        self.texts = signatures
        self.immediate = immediate
        self.matching = matching
        self.collective = collective
        self.feature = "subgroups" if collective >= SUBGROUP_WIDE else feature
        self.is_atomic = op.name.startswith("atomic")
        self.stages: tuple[str, ...] = (COMPUTE, FRAGMENT) if self.is_atomic else _STAGES.get(collective, ())
        self.is_const = op.effect == ops.PURE and matching != BY_TEXTURE and matching != BY_POINTER
        self.parsed: list[Signature] = []
        self.resolutions: dict[int, Resolution] = {}  # By the ids of the argument types.

    def signatures(self) -> list[Signature]:
        if not self.parsed:
            self.parsed = [Signature(text, VOCABULARY) for text in self.texts]
        return self.parsed


class Resolution:
    """A built-in with the types that one call gives it."""

    def __init__(self, builtin: Builtin, parameters: list[Type], result: Type, immediate: int) -> None:
        self.builtin = builtin
        self.parameters = parameters
        self.result = result
        self.immediate = immediate
        is_product = builtin.op is ops.MULTIPLY and min([each.depth for each in parameters]) > 0
        self.op = ops.PRODUCT if is_product and max([each.depth for each in parameters]) == 2 else builtin.op


def scalar_converts(source: Type, target: Type) -> bool:
    if source is ABSTRACT_INT:
        return target.is_integer or target.is_float
    return source is target or (source is ABSTRACT_FLOAT and target.is_float)


_result_structs: Final[dict[str, Type]] = {}


def result_struct(function: str, type: Type) -> Type:
    """What frexp, modf or atomicCompareExchangeWeak gives for an argument of this type."""
    scalar = "abstract" if type.is_abstract else type.scalar.name
    name = f"__{function}_result_{f'vec{type.count}_' if type.count else ''}{scalar}"
    if name not in _result_structs:
        members = {
            "frexp": {"fract": type, "exp": with_scalar(type, ABSTRACT_INT if type.is_abstract else I32)},
            "modf": {"fract": type, "whole": type},
            "atomic_compare_exchange": {"old_value": type, "exchanged": BOOL},
        }
        _result_structs.setdefault(name, natural_struct(name, members[function]))
    return _result_structs[name]


def _allowing(*scalars: Type) -> list[Type]:
    return [each for each in (ABSTRACT_INT, I32, U32, ABSTRACT_FLOAT, F32, F16, BOOL) if each in scalars]


VOCABULARY: Final = Vocabulary(
    {
        "scalar": _allowing(ABSTRACT_INT, ABSTRACT_FLOAT, I32, U32, F32, F16, BOOL),
        "number": _allowing(ABSTRACT_INT, ABSTRACT_FLOAT, I32, U32, F32, F16),
        "signed": _allowing(ABSTRACT_INT, ABSTRACT_FLOAT, I32, F32, F16),
        "float": _allowing(ABSTRACT_FLOAT, F32, F16),
        "integer": _allowing(ABSTRACT_INT, I32, U32),
        "integer_or_bool": _allowing(ABSTRACT_INT, I32, U32, BOOL),
        "concrete_number": _allowing(I32, U32, F32, F16),
        "concrete_integer": _allowing(I32, U32),
        "signed_integer": _allowing(ABSTRACT_INT, I32),
    },
    scalar_converts,
    {"frexp": lambda type: result_struct("frexp", type), "modf": lambda type: result_struct("modf", type)},
)


def alike(kind: str, count: int, result: str = "anyN<T>", shape: str = "anyN<T>") -> str:
    return f"<T: {kind}>({', '.join([shape] * count)}) -> {result}"


_FLOAT: Final = alike("float", 1)
_BITS: Final = alike("concrete_integer", 1)
_DERIVATIVE: Final = "(anyN<f32>) -> anyN<f32>"
_ACROSS: Final = alike("concrete_number", 1)
_FROM_LANE: Final = "<T: concrete_number, I: concrete_integer>(anyN<T>, I) -> anyN<T>"
_BY_DISTANCE: Final = "<T: concrete_number>(anyN<T>, u32) -> anyN<T>"
_PACKED: Final = "packed_4x8_integer_dot_product"

FUNCTIONS: Final = [
    Builtin("abs", ops.ABS, alike("number", 1)),
    Builtin("acos", ops.ACOS, _FLOAT),
    Builtin("acosh", ops.ACOSH, _FLOAT),
    Builtin("all", ops.ALL_OF, "(anyN<bool>) -> bool"),
    Builtin("any", ops.ANY_OF, "(anyN<bool>) -> bool"),
    Builtin("asin", ops.ASIN, _FLOAT),
    Builtin("asinh", ops.ASINH, _FLOAT),
    Builtin("atan", ops.ATAN, _FLOAT),
    Builtin("atan2", ops.ATAN2, alike("float", 2)),
    Builtin("atanh", ops.ATANH, _FLOAT),
    Builtin("bitcast", ops.BITCAST, matching=BY_TEMPLATE),
    Builtin("ceil", ops.CEIL, _FLOAT),
    Builtin("clamp", ops.CLAMP, alike("number", 3)),
    Builtin("cos", ops.COS, _FLOAT),
    Builtin("cosh", ops.COSH, _FLOAT),
    Builtin("countLeadingZeros", ops.COUNT_LEADING_ZEROS, _BITS),
    Builtin("countOneBits", ops.COUNT_ONE_BITS, _BITS),
    Builtin("countTrailingZeros", ops.COUNT_TRAILING_ZEROS, _BITS),
    Builtin("cross", ops.CROSS, "<T: float>(vec3<T>, vec3<T>) -> vec3<T>"),
    Builtin("degrees", ops.DEGREES, _FLOAT),
    Builtin("determinant", ops.DETERMINANT, "<T: float>(matNxN<T>) -> T"),
    Builtin("distance", ops.DISTANCE, alike("float", 2, "T")),
    Builtin("dot", ops.DOT, "<T: number>(vecN<T>, vecN<T>) -> T"),
    Builtin("exp", ops.EXP, _FLOAT),
    Builtin("exp2", ops.EXP2, _FLOAT),
    Builtin("extractBits", ops.EXTRACT_BITS, "<T: concrete_integer>(anyN<T>, u32, u32) -> anyN<T>"),
    Builtin("faceForward", ops.FACE_FORWARD, "<T: float>(vecN<T>, vecN<T>, vecN<T>) -> vecN<T>"),
    Builtin("firstLeadingBit", ops.FIRST_LEADING_BIT, _BITS),
    Builtin("firstTrailingBit", ops.FIRST_TRAILING_BIT, _BITS),
    Builtin("floor", ops.FLOOR, _FLOAT),
    Builtin("fma", ops.FMA, alike("float", 3)),
    Builtin("fract", ops.FRACT, _FLOAT),
    Builtin("frexp", ops.FREXP, "<T: float>(anyN<T>) -> frexp<anyN<T>>"),
    Builtin("insertBits", ops.INSERT_BITS, "<T: concrete_integer>(anyN<T>, anyN<T>, u32, u32) -> anyN<T>"),
    Builtin("inverseSqrt", ops.INVERSE_SQRT, _FLOAT),
    Builtin("ldexp", ops.LDEXP, "<T: float, I: signed_integer>(anyN<T>, anyN<I>) -> anyN<T>"),
    Builtin("length", ops.LENGTH, alike("float", 1, "T")),
    Builtin("log", ops.LOG, _FLOAT),
    Builtin("log2", ops.LOG2, _FLOAT),
    Builtin("max", ops.MAX, alike("number", 2)),
    Builtin("min", ops.MIN, alike("number", 2)),
    Builtin("mix", ops.MIX, alike("float", 3), "<T: float>(vecN<T>, vecN<T>, T) -> vecN<T>"),
    Builtin("modf", ops.MODF, "<T: float>(anyN<T>) -> modf<anyN<T>>"),
    Builtin("normalize", ops.NORMALIZE, "<T: float>(vecN<T>) -> vecN<T>"),
    Builtin("pow", ops.POW, alike("float", 2)),
    Builtin("quantizeToF16", ops.QUANTIZE_TO_F16, "(anyN<f32>) -> anyN<f32>"),
    Builtin("radians", ops.RADIANS, _FLOAT),
    Builtin("reflect", ops.REFLECT, "<T: float>(vecN<T>, vecN<T>) -> vecN<T>"),
    Builtin("refract", ops.REFRACT, "<T: float>(vecN<T>, vecN<T>, T) -> vecN<T>"),
    Builtin("reverseBits", ops.REVERSE_BITS, _BITS),
    Builtin("round", ops.ROUND, _FLOAT),
    Builtin("saturate", ops.SATURATE, _FLOAT),
    Builtin(
        "select",
        ops.SELECT,
        "<T: scalar>(anyN<T>, anyN<T>, bool) -> anyN<T>",
        "<T: scalar>(vecN<T>, vecN<T>, vecN<bool>) -> vecN<T>",
    ),
    Builtin("sign", ops.SIGN, alike("signed", 1)),
    Builtin("sin", ops.SIN, _FLOAT),
    Builtin("sinh", ops.SINH, _FLOAT),
    Builtin("smoothstep", ops.SMOOTHSTEP, alike("float", 3)),
    Builtin("sqrt", ops.SQRT, _FLOAT),
    Builtin("step", ops.STEP, alike("float", 2)),
    Builtin("tan", ops.TAN, _FLOAT),
    Builtin("tanh", ops.TANH, _FLOAT),
    Builtin("transpose", ops.TRANSPOSE, "<T: float>(matCxR<T>) -> matRxC<T>"),
    Builtin("trunc", ops.TRUNC, _FLOAT),
    Builtin("pack2x16float", ops.PACK_2X16_FLOAT, "(vec2<f32>) -> u32"),
    Builtin("pack2x16snorm", ops.PACK_2X16_SNORM, "(vec2<f32>) -> u32"),
    Builtin("pack2x16unorm", ops.PACK_2X16_UNORM, "(vec2<f32>) -> u32"),
    Builtin("pack4x8snorm", ops.PACK_4X8_SNORM, "(vec4<f32>) -> u32"),
    Builtin("pack4x8unorm", ops.PACK_4X8_UNORM, "(vec4<f32>) -> u32"),
    Builtin("pack4xI8", ops.PACK_4X8, "(vec4<i32>) -> u32", feature=_PACKED),
    Builtin("pack4xU8", ops.PACK_4X8, "(vec4<u32>) -> u32", feature=_PACKED),
    Builtin("pack4xI8Clamp", ops.PACK_4X8_CLAMPED, "(vec4<i32>) -> u32", feature=_PACKED),
    Builtin("pack4xU8Clamp", ops.PACK_4X8_CLAMPED, "(vec4<u32>) -> u32", feature=_PACKED),
    Builtin("unpack2x16float", ops.UNPACK_2X16_FLOAT, "(u32) -> vec2<f32>"),
    Builtin("unpack2x16snorm", ops.UNPACK_2X16_SNORM, "(u32) -> vec2<f32>"),
    Builtin("unpack2x16unorm", ops.UNPACK_2X16_UNORM, "(u32) -> vec2<f32>"),
    Builtin("unpack4x8snorm", ops.UNPACK_4X8_SNORM, "(u32) -> vec4<f32>"),
    Builtin("unpack4x8unorm", ops.UNPACK_4X8_UNORM, "(u32) -> vec4<f32>"),
    Builtin("unpack4xI8", ops.UNPACK_4X8, "(u32) -> vec4<i32>", feature=_PACKED),
    Builtin("unpack4xU8", ops.UNPACK_4X8, "(u32) -> vec4<u32>", feature=_PACKED),
    Builtin("dot4I8Packed", ops.DOT_4X8, "(u32, u32) -> i32", feature=_PACKED),
    Builtin("dot4U8Packed", ops.DOT_4X8, "(u32, u32) -> u32", feature=_PACKED),
    Builtin("dpdx", ops.DERIVATIVE_X, _DERIVATIVE, collective=DIFFERENTIATES),
    Builtin("dpdxCoarse", ops.DERIVATIVE_X, _DERIVATIVE, immediate=ops.COARSE, collective=DIFFERENTIATES),
    Builtin("dpdxFine", ops.DERIVATIVE_X, _DERIVATIVE, immediate=ops.FINE, collective=DIFFERENTIATES),
    Builtin("dpdy", ops.DERIVATIVE_Y, _DERIVATIVE, collective=DIFFERENTIATES),
    Builtin("dpdyCoarse", ops.DERIVATIVE_Y, _DERIVATIVE, immediate=ops.COARSE, collective=DIFFERENTIATES),
    Builtin("dpdyFine", ops.DERIVATIVE_Y, _DERIVATIVE, immediate=ops.FINE, collective=DIFFERENTIATES),
    Builtin("fwidth", ops.DERIVATIVE_WIDTH, _DERIVATIVE, collective=DIFFERENTIATES),
    Builtin("fwidthCoarse", ops.DERIVATIVE_WIDTH, _DERIVATIVE, immediate=ops.COARSE, collective=DIFFERENTIATES),
    Builtin("fwidthFine", ops.DERIVATIVE_WIDTH, _DERIVATIVE, immediate=ops.FINE, collective=DIFFERENTIATES),
    Builtin("textureDimensions", ops.TEXTURE_SIZE, matching=BY_TEXTURE),
    Builtin("textureGather", ops.TEXTURE_GATHER, matching=BY_TEXTURE),
    Builtin("textureGatherCompare", ops.TEXTURE_GATHER, matching=BY_TEXTURE),
    Builtin("textureLoad", ops.TEXTURE_LOAD, matching=BY_TEXTURE),
    Builtin("textureNumLayers", ops.TEXTURE_LAYERS, matching=BY_TEXTURE),
    Builtin("textureNumLevels", ops.TEXTURE_LEVELS, matching=BY_TEXTURE),
    Builtin("textureNumSamples", ops.TEXTURE_SAMPLES, matching=BY_TEXTURE),
    Builtin("textureSample", ops.TEXTURE_SAMPLE, matching=BY_TEXTURE, collective=DIFFERENTIATES),
    Builtin("textureSampleBaseClampToEdge", ops.TEXTURE_SAMPLE_CLAMPED, matching=BY_TEXTURE),
    Builtin("textureSampleBias", ops.TEXTURE_SAMPLE, matching=BY_TEXTURE, collective=DIFFERENTIATES),
    Builtin("textureSampleCompare", ops.TEXTURE_SAMPLE, matching=BY_TEXTURE, collective=DIFFERENTIATES),
    Builtin("textureSampleCompareLevel", ops.TEXTURE_SAMPLE, matching=BY_TEXTURE),
    Builtin("textureSampleGrad", ops.TEXTURE_SAMPLE, matching=BY_TEXTURE),
    Builtin("textureSampleLevel", ops.TEXTURE_SAMPLE, matching=BY_TEXTURE),
    Builtin("textureStore", ops.TEXTURE_STORE, matching=BY_TEXTURE),
    Builtin("arrayLength", ops.ARRAY_LENGTH, "(ptr<array<T>>) -> u32", matching=BY_POINTER),
    Builtin("atomicLoad", ops.ATOMIC_LOAD, "(ptr<atomic<T>>) -> T", matching=BY_POINTER),
    Builtin("atomicStore", ops.ATOMIC_STORE, "(ptr<atomic<T>>, T)", matching=BY_POINTER),
    Builtin("atomicAdd", ops.ATOMIC_ADD, "(ptr<atomic<T>>, T) -> T", matching=BY_POINTER),
    Builtin("atomicSub", ops.ATOMIC_SUBTRACT, "(ptr<atomic<T>>, T) -> T", matching=BY_POINTER),
    Builtin("atomicMax", ops.ATOMIC_MAX, "(ptr<atomic<T>>, T) -> T", matching=BY_POINTER),
    Builtin("atomicMin", ops.ATOMIC_MIN, "(ptr<atomic<T>>, T) -> T", matching=BY_POINTER),
    Builtin("atomicAnd", ops.ATOMIC_AND, "(ptr<atomic<T>>, T) -> T", matching=BY_POINTER),
    Builtin("atomicOr", ops.ATOMIC_OR, "(ptr<atomic<T>>, T) -> T", matching=BY_POINTER),
    Builtin("atomicXor", ops.ATOMIC_XOR, "(ptr<atomic<T>>, T) -> T", matching=BY_POINTER),
    Builtin("atomicExchange", ops.ATOMIC_EXCHANGE, "(ptr<atomic<T>>, T) -> T", matching=BY_POINTER),
    Builtin(
        "atomicCompareExchangeWeak",
        ops.ATOMIC_COMPARE_EXCHANGE,
        "(ptr<atomic<T>>, T, T) -> result",
        matching=BY_POINTER,
    ),
    Builtin(
        "bufferView", ops.BUFFER_VIEW, "<T>(ptr<buffer>, offset) -> ptr<T>", matching=BY_POINTER, feature="buffer_view"
    ),
    Builtin(
        "bufferArrayView",
        ops.BUFFER_VIEW,
        "<T>(ptr<buffer>, offset, size) -> ptr<T>",
        matching=BY_POINTER,
        feature="buffer_view",
    ),
    Builtin("bufferLength", ops.ARRAY_LENGTH, "(ptr<buffer>) -> u32", matching=BY_POINTER, feature="buffer_view"),
    Builtin(
        "workgroupUniformLoad",
        ops.UNIFORM_LOAD,
        "(ptr<T> in workgroup memory) -> T",
        matching=BY_POINTER,
        collective=SYNCHRONIZES,
    ),
    Builtin("workgroupBarrier", ops.BARRIER, "()", immediate=ops.WORKGROUP_MEMORY, collective=SYNCHRONIZES),
    Builtin("storageBarrier", ops.BARRIER, "()", immediate=ops.STORAGE_MEMORY, collective=SYNCHRONIZES),
    Builtin(
        "textureBarrier",
        ops.BARRIER,
        "()",
        immediate=ops.TEXTURE_MEMORY,
        collective=SYNCHRONIZES,
        feature="readonly_and_readwrite_storage_textures",
    ),
    Builtin("subgroupAdd", ops.SUBGROUP_ADD, _ACROSS, collective=SUBGROUP_WIDE),
    Builtin("subgroupExclusiveAdd", ops.SUBGROUP_ADD, _ACROSS, immediate=ops.EXCLUSIVE, collective=SUBGROUP_LANE),
    Builtin("subgroupInclusiveAdd", ops.SUBGROUP_ADD, _ACROSS, immediate=ops.INCLUSIVE, collective=SUBGROUP_LANE),
    Builtin("subgroupMul", ops.SUBGROUP_MULTIPLY, _ACROSS, collective=SUBGROUP_WIDE),
    Builtin("subgroupExclusiveMul", ops.SUBGROUP_MULTIPLY, _ACROSS, immediate=ops.EXCLUSIVE, collective=SUBGROUP_LANE),
    Builtin("subgroupInclusiveMul", ops.SUBGROUP_MULTIPLY, _ACROSS, immediate=ops.INCLUSIVE, collective=SUBGROUP_LANE),
    Builtin("subgroupMax", ops.SUBGROUP_MAX, _ACROSS, collective=SUBGROUP_WIDE),
    Builtin("subgroupMin", ops.SUBGROUP_MIN, _ACROSS, collective=SUBGROUP_WIDE),
    Builtin("subgroupAnd", ops.SUBGROUP_AND, _BITS, collective=SUBGROUP_WIDE),
    Builtin("subgroupOr", ops.SUBGROUP_OR, _BITS, collective=SUBGROUP_WIDE),
    Builtin("subgroupXor", ops.SUBGROUP_XOR, _BITS, collective=SUBGROUP_WIDE),
    Builtin("subgroupAll", ops.SUBGROUP_ALL, "(bool) -> bool", collective=SUBGROUP_WIDE),
    Builtin("subgroupAny", ops.SUBGROUP_ANY, "(bool) -> bool", collective=SUBGROUP_WIDE),
    Builtin("subgroupBallot", ops.SUBGROUP_BALLOT, "(bool) -> vec4<u32>", collective=SUBGROUP_WIDE),
    Builtin("subgroupBroadcast", ops.SUBGROUP_BROADCAST, _FROM_LANE, collective=SUBGROUP_WIDE),
    Builtin("subgroupBroadcastFirst", ops.SUBGROUP_BROADCAST_FIRST, _ACROSS, collective=SUBGROUP_WIDE),
    Builtin("subgroupElect", ops.SUBGROUP_ELECT, "() -> bool", collective=SUBGROUP_LANE),
    Builtin("subgroupShuffle", ops.SUBGROUP_SHUFFLE, _FROM_LANE, collective=SUBGROUP_LANE),
    Builtin("subgroupShuffleDown", ops.SUBGROUP_SHUFFLE_DOWN, _BY_DISTANCE, collective=SUBGROUP_LANE),
    Builtin("subgroupShuffleUp", ops.SUBGROUP_SHUFFLE_UP, _BY_DISTANCE, collective=SUBGROUP_LANE),
    Builtin("subgroupShuffleXor", ops.SUBGROUP_SHUFFLE_XOR, _BY_DISTANCE, collective=SUBGROUP_LANE),
    Builtin("quadBroadcast", ops.QUAD_BROADCAST, _FROM_LANE, collective=SUBGROUP_LANE),
    Builtin("quadSwapX", ops.QUAD_SWAP, _ACROSS, immediate=1, collective=SUBGROUP_LANE),
    Builtin("quadSwapY", ops.QUAD_SWAP, _ACROSS, immediate=2, collective=SUBGROUP_LANE),
    Builtin("quadSwapDiagonal", ops.QUAD_SWAP, _ACROSS, immediate=3, collective=SUBGROUP_LANE),
]

# The second argument of each of these picks another invocation.
LANE_OPS: Final = (
    ops.SUBGROUP_BROADCAST,
    ops.QUAD_BROADCAST,
    ops.SUBGROUP_SHUFFLE,
    ops.SUBGROUP_SHUFFLE_UP,
    ops.SUBGROUP_SHUFFLE_DOWN,
    ops.SUBGROUP_SHUFFLE_XOR,
)
