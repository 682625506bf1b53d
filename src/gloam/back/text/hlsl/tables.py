"""HLSL's words, types, functions and semantics. A matrix's rows are the IR's columns, so products are reversed."""

from typing import Final

from gloam.back.text.dialect import Dialect, Spelling, same_names, shaped_words, words
from gloam.core import ops
from gloam.core.ops import Op
from gloam.core.types import BOOL, F16, F32, F64, I16, I32, I64, U16, U32, U64, VOID, Type

SHADER_MODELS: Final = ["5.1", "6.0", "6.1", "6.2", "6.3", "6.4", "6.5", "6.6", "6.7", "6.8"]
SCALARS: Final[dict[Type, tuple[str, str | None]]] = {
    VOID: ("void", ""), BOOL: ("bool", ""), I32: ("int", ""), U32: ("uint", "u"), F32: ("float", "f"),
    F16: ("float16_t", None), F64: ("double", "L"), I64: ("int64_t", "ll"), U64: ("uint64_t", "ull"),
    I16: ("int16_t", None), U16: ("uint16_t", None),
}  # fmt: skip
SCALAR_MODELS: Final[dict[Type, str]] = {F16: "6.2", I16: "6.2", U16: "6.2", I64: "6.0", U64: "6.0"}
BIT_FUNCTIONS: Final[dict[Type, tuple[str, str]]] = {F16: ("asuint16", "asfloat16"), F32: ("asuint", "asfloat")}

ROWS: Final[dict[Op, str | Spelling]] = {
    **same_names("""
        abs min max clamp saturate all any acos asin atan atan2 cos cosh sin sinh tan tanh exp exp2 log log2 pow sqrt
        ceil floor round trunc degrees radians step smoothstep dot cross length distance normalize reflect refract
        transpose determinant
    """),
    ops.REMAINDER: Spelling(real="return a - b * trunc(a / b);"),
    ops.SIGN: Spelling("$T(sign($0))", signed="sign"),
    ops.AND: Spelling(truths="$T($U($0) & $U($1))"),
    ops.OR: Spelling(truths="$T($U($0) | $U($1))"),
    ops.COUNT_ONE_BITS: Spelling("countbits", signed="$T(countbits($U($0)))"),
    ops.FIRST_LEADING_BIT: Spelling("firstbithigh", signed="$T(firstbithigh($0))"),
    ops.FIRST_TRAILING_BIT: Spelling("firstbitlow", signed="$T(firstbitlow($U($0)))"),
    ops.REVERSE_BITS: Spelling("reversebits", signed="$T(reversebits($U($0)))"),
    ops.INSERT_BITS: (
        "uint mask = d == 0u ? 0u : (0xffffffffu >> (32u - d)) << c;\n"
        "return $T(($U(a) & ~mask) | (($U(b) << (c & 31u)) & mask));"
    ),
    ops.ACOSH: "return log(a + sqrt(a * a - 1));",
    ops.ASINH: "return $T(sign(a)) * log(abs(a) + sqrt(a * a + 1));",
    ops.ATANH: "return log((1 + a) / (1 - a)) / 2;",
    ops.INVERSE_SQRT: "rsqrt",
    ops.FRACT: "frac",
    ops.FMA: "mad",
    ops.MIX: "lerp",
    # In two steps, since the power of two alone can be out of range.
    ops.LDEXP: "return $T($F(a) * exp2($F(b / 2)) * exp2($F(b - b / 2)));",
    # From the bits, since compilers disagree on the type of `frexp`'s exponent and the sign of its fraction.
    ops.FREXP: (
        "$U bits = asuint($F(a));\n"
        "$I exponent = $I((bits >> 23u) & 255u);\n"
        "$I is_normal = min(exponent, ($I)1);\n"
        "$F fraction = asfloat((bits & 0x807fffffu) | 0x3f000000u) * $F(is_normal);\n"
        "$T parts = {$A(fraction), (exponent - 126) * is_normal};\n"
        "return parts;"
    ),
    ops.QUANTIZE_TO_F16: "f16tof32(f32tof16($0))",
    ops.FACE_FORWARD: "faceforward",
    ops.PRODUCT: "mul($1, $0)",
    ops.PACK_2X16_FLOAT: "return f32tof16(a.x) | (f32tof16(a.y) << 16u);",
    ops.UNPACK_2X16_FLOAT: "return f16tof32(uint2(a & 0xffffu, a >> 16u));",
    ops.DERIVATIVE_X: Spelling("ddx", "ddx_fine", "ddx_coarse"),
    ops.DERIVATIVE_Y: Spelling("ddy", "ddy_fine", "ddy_coarse"),
    ops.DERIVATIVE_WIDTH: Spelling(
        "fwidth", "return abs(ddx_fine(a)) + abs(ddy_fine(a));", "return abs(ddx_coarse(a)) + abs(ddy_coarse(a));"
    ),
    ops.SUBGROUP_ADD: Spelling("WaveActiveSum", "return WavePrefixSum(a) + a;", "WavePrefixSum"),
    ops.SUBGROUP_MULTIPLY: Spelling("WaveActiveProduct", "return WavePrefixProduct(a) * a;", "WavePrefixProduct"),
    ops.SUBGROUP_MIN: "WaveActiveMin",
    ops.SUBGROUP_MAX: "WaveActiveMax",
    ops.SUBGROUP_AND: Spelling("WaveActiveBitAnd", signed="$T(WaveActiveBitAnd($U($0)))"),
    ops.SUBGROUP_OR: Spelling("WaveActiveBitOr", signed="$T(WaveActiveBitOr($U($0)))"),
    ops.SUBGROUP_XOR: Spelling("WaveActiveBitXor", signed="$T(WaveActiveBitXor($U($0)))"),
    ops.SUBGROUP_ALL: "WaveActiveAllTrue",
    ops.SUBGROUP_ANY: "WaveActiveAnyTrue",
    ops.SUBGROUP_BALLOT: "WaveActiveBallot",
    ops.SUBGROUP_ELECT: "WaveIsFirstLane",
    ops.SUBGROUP_BROADCAST_FIRST: "WaveReadLaneFirst",
    ops.SUBGROUP_BROADCAST: "WaveReadLaneAt",
    ops.SUBGROUP_SHUFFLE: "WaveReadLaneAt",
    ops.SUBGROUP_SHUFFLE_XOR: "return WaveReadLaneAt(a, WaveGetLaneIndex() ^ b);",
    ops.SUBGROUP_SHUFFLE_UP: "return WaveReadLaneAt(a, WaveGetLaneIndex() - b);",
    ops.SUBGROUP_SHUFFLE_DOWN: "return WaveReadLaneAt(a, WaveGetLaneIndex() + b);",
    ops.QUAD_BROADCAST: "QuadReadLaneAt",
    ops.QUAD_SWAP: Spelling("", "QuadReadAcrossX", "QuadReadAcrossY", "QuadReadAcrossDiagonal"),
}
# The other functions of floats would work in single precision.
OF_DOUBLES: Final = (ops.ABS, ops.SIGN, ops.MIN, ops.MAX, ops.CLAMP, ops.SATURATE, ops.TRANSPOSE)
# What follows `Interlocked`.
ATOMICS: Final = {
    ops.ATOMIC_LOAD: "Or", ops.ATOMIC_STORE: "Exchange", ops.ATOMIC_ADD: "Add", ops.ATOMIC_SUBTRACT: "Add",
    ops.ATOMIC_MAX: "Max", ops.ATOMIC_MIN: "Min", ops.ATOMIC_AND: "And", ops.ATOMIC_OR: "Or", ops.ATOMIC_XOR: "Xor",
    ops.ATOMIC_EXCHANGE: "Exchange", ops.ATOMIC_COMPARE_EXCHANGE: "CompareExchange",
}  # fmt: skip

SEMANTICS: Final = {
    "vertex_index": "SV_VertexID",
    "instance_index": "SV_InstanceID",
    "position": "SV_Position",
    "front_facing": "SV_IsFrontFace",
    "frag_depth": "SV_Depth",
    "primitive_index": "SV_PrimitiveID",
    "sample_index": "SV_SampleIndex",
    "sample_mask": "SV_Coverage",
    "local_invocation_id": "SV_GroupThreadID",
    "local_invocation_index": "SV_GroupIndex",
    "global_invocation_id": "SV_DispatchThreadID",
    "workgroup_id": "SV_GroupID",
}
DEPTH_MODES: Final = {"": "", "less": "LessEqual", "greater": "GreaterEqual"}
WAVE_INPUTS: Final = {"subgroup_invocation_id": "WaveGetLaneIndex()", "subgroup_size": "WaveGetLaneCount()"}
QUALIFIERS: Final = {
    "flat": "nointerpolation ",
    "linear": "noperspective ",
    "centroid": "centroid ",
    "sample": "sample ",
}
SHAPES: Final = {
    "1d": "1D", "2d": "2D", "2d_array": "2DArray", "3d": "3D",
    "cube": "Cube", "cube_array": "CubeArray", "multisampled_2d": "2DMS",
}  # fmt: skip

KEYWORDS: Final = (
    shaped_words("""
        bool int uint dword half float double min10float min12int min16float min16int min16uint
        float16_t float32_t float64_t int8_t uint8_t int16_t uint16_t int32_t uint32_t int64_t uint64_t
    """)
    | frozenset(
        [f"{access}Texture{shape}" for access in ("", "RW") for shape in [*SHAPES.values(), "1DArray", "2DMSArray"]]
    )
    | words("""
        AppendStructuredBuffer BlendState Buffer ByteAddressBuffer CompileShader ComputeShader ConstantBuffer
        ConsumeStructuredBuffer DepthStencilState DepthStencilView DomainShader GeometryShader HullShader InputPatch
        LineStream NULL OutputPatch PixelShader PointStream RWBuffer RWByteAddressBuffer RWStructuredBuffer
        RasterizerState RayDesc RayQuery RenderTargetView SamplerComparisonState SamplerState StructuredBuffer
        SubpassInput Technique Texture TextureBuffer TriangleStream VertexShader Pass asm asm_fragment auto break case
        catch cbuffer centroid char class column_major compile compile_fragment const const_cast continue decl default
        defined delete discard do dynamic_cast else enum explicit export extern false for friend fxgroup
        globallycoherent goto groupshared if in indices inline inout interface layout line lineadj linear long matrix
        mutable namespace new nointerpolation noperspective operator out packoffset pass payload pixelfragment point
        precise primitives private protected public register reinterpret_cast return row_major sample sampler sampler1D
        sampler2D sampler3D samplerCUBE sampler_state shared short signed sizeof snorm stateblock stateblock_state
        static static_cast string struct switch tbuffer technique technique10 technique11 template texture texture1D
        texture2D texture3D textureCUBE this throw triangle triangleadj true try typedef typename uniform union unorm
        unsigned using vector vertexfragment vertices virtual void volatile while
        This each expand let var func import module extension property get set is as none nullptr defer functype no_diff
        size_t spirv_asm typealias SubpassInputMS VULKAN
    """)
)
BUILTINS: Final = words("""
    AllMemoryBarrier AllMemoryBarrierWithGroupSync DeviceMemoryBarrier DeviceMemoryBarrierWithGroupSync
    GroupMemoryBarrier GroupMemoryBarrierWithGroupSync WaveGetLaneCount WaveGetLaneIndex abort abs acos all and any
    asdouble asfloat asfloat16 asin asint asint16 asuint asuint16 atan atan2 ceil clamp clip cos cosh countbits cross
    ddx ddx_coarse ddx_fine ddy ddy_coarse ddy_fine degrees determinant distance dot dst errorf exp exp2 f16tof32
    f32tof16 faceforward firstbithigh firstbitlow floor fma fmod frac frexp fwidth isfinite isinf isnan ldexp length
    lerp lit log log10 log2 mad max min modf msad4 mul noise normalize or pow printf radians rcp reflect refract
    reversebits round rsqrt saturate select sign sin sincos sinh smoothstep sqrt step tan tanh tex1D tex2D
    tex2Dbias tex2Dgrad tex2Dlod tex2Dproj tex3D texCUBE transpose trunc
""") | frozenset([f"Interlocked{name}" for name in ATOMICS.values()])

DIALECT: Final = Dialect(
    "HLSL",
    SCALARS,
    ROWS,
    KEYWORDS,
    BUILTINS,
    BIT_FUNCTIONS,
    has_precise=True,
    has_struct_literals=False,
    scopes_counters=False,  # Not before HLSL 2021.
    members_hide_types=True,
)
