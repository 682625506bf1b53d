"""GLSL's words, types, functions and built-in variables."""

from typing import Final

from gloam.back.text.dialect import Dialect, Spelling, same_names, words
from gloam.core import ops
from gloam.core.ops import Op
from gloam.core.types import BOOL, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64, VOID, Type

VULKAN: Final = "vulkan"
OPENGL: Final = "opengl"
ES: Final = "es"
VERSIONS: Final = {VULKAN: "460", OPENGL: "430", ES: "310 es"}

SCALARS: Final[dict[Type, tuple[str, str | None]]] = {
    VOID: ("void", ""), BOOL: ("bool", ""), I32: ("int", ""), U32: ("uint", "u"), F32: ("float", ""),
    F16: ("float16_t", "hf"), F64: ("double", "lf"), I64: ("int64_t", "l"), U64: ("uint64_t", "ul"),
    I8: ("int8_t", None), U8: ("uint8_t", None), I16: ("int16_t", None), U16: ("uint16_t", None),
}  # fmt: skip
# Of vectors, matrices and textures. The other scalars lend the IR's names, as in `f16vec2`.
PREFIXES: Final[dict[Type, str]] = {BOOL: "b", I32: "i", U32: "u", F32: "", F64: "d"}
BIT_FUNCTIONS: Final[dict[Type, tuple[str, str]]] = {
    F16: ("float16BitsToUint16", "uint16BitsToFloat16"),
    F32: ("floatBitsToUint", "uintBitsToFloat"),
    F64: ("doubleBitsToUint64", "uint64BitsToDouble"),
}


def _subgroup(name: str) -> Spelling:
    return Spelling(f"subgroup{name}", f"subgroupInclusive{name}", f"subgroupExclusive{name}")


def _derivative(name: str) -> Spelling:
    return Spelling(name, f"{name}Fine", f"{name}Coarse")


ROWS: Final[dict[Op, str | Spelling]] = {
    **same_names("""
        abs sign min max clamp all any acos acosh asin asinh atan atanh cos cosh sin sinh tan tanh exp exp2 log log2 pow
        sqrt ceil floor trunc fract degrees radians fma mix step smoothstep ldexp dot cross length distance normalize
        reflect refract transpose determinant
    """),
    ops.REMAINDER: Spelling(real="return a - b * trunc(a / b);"),
    ops.EQUAL: Spelling(vector="equal"),
    ops.NOT_EQUAL: Spelling(vector="notEqual"),
    ops.LESS: Spelling(vector="lessThan"),
    ops.LESS_EQUAL: Spelling(vector="lessThanEqual"),
    ops.GREATER: Spelling(vector="greaterThan"),
    ops.GREATER_EQUAL: Spelling(vector="greaterThanEqual"),
    ops.NOT: Spelling(truths="not"),
    ops.AND: Spelling(truths="$T($U($0) & $U($1))"),
    ops.OR: Spelling(truths="$T($U($0) | $U($1))"),
    ops.COUNT_ONE_BITS: Spelling("$T(bitCount($0))", signed="bitCount"),
    ops.FIRST_LEADING_BIT: Spelling("$T(findMSB($0))", signed="findMSB"),
    ops.FIRST_TRAILING_BIT: Spelling("$T(findLSB($0))", signed="findLSB"),
    ops.REVERSE_BITS: "bitfieldReverse",
    ops.EXTRACT_BITS: "bitfieldExtract($0, int($1), int($2))",
    ops.INSERT_BITS: "bitfieldInsert($0, $1, int($2), int($3))",
    ops.ATAN2: "atan",
    ops.INVERSE_SQRT: "inversesqrt",
    ops.ROUND: "roundEven",
    ops.FREXP: "$I exponent;\n$A fraction = frexp(a, exponent);\nreturn $T(fraction, exponent);",
    ops.QUANTIZE_TO_F16: Spelling(
        "unpackHalf2x16(packHalf2x16(vec2($0))).x",
        vector=(
            "for (int i = 0; i < a.length(); i++) {\n"
            "    a[i] = unpackHalf2x16(packHalf2x16(vec2(a[i]))).x;\n"
            "}\n"
            "return a;"
        ),
    ),
    ops.FACE_FORWARD: "faceforward",
    ops.PACK_4X8_SNORM: "packSnorm4x8",
    ops.PACK_4X8_UNORM: "packUnorm4x8",
    ops.PACK_2X16_SNORM: "packSnorm2x16",
    ops.PACK_2X16_UNORM: "packUnorm2x16",
    ops.PACK_2X16_FLOAT: "packHalf2x16",
    ops.UNPACK_4X8_SNORM: "unpackSnorm4x8",
    ops.UNPACK_4X8_UNORM: "unpackUnorm4x8",
    ops.UNPACK_2X16_SNORM: "unpackSnorm2x16",
    ops.UNPACK_2X16_UNORM: "unpackUnorm2x16",
    ops.UNPACK_2X16_FLOAT: "unpackHalf2x16",
    ops.DERIVATIVE_X: _derivative("dFdx"),
    ops.DERIVATIVE_Y: _derivative("dFdy"),
    ops.DERIVATIVE_WIDTH: _derivative("fwidth"),
    ops.SUBGROUP_ADD: _subgroup("Add"),
    ops.SUBGROUP_MULTIPLY: _subgroup("Mul"),
    ops.SUBGROUP_MIN: "subgroupMin",
    ops.SUBGROUP_MAX: "subgroupMax",
    ops.SUBGROUP_AND: "subgroupAnd",
    ops.SUBGROUP_OR: "subgroupOr",
    ops.SUBGROUP_XOR: "subgroupXor",
    ops.SUBGROUP_ALL: "subgroupAll",
    ops.SUBGROUP_ANY: "subgroupAny",
    ops.SUBGROUP_BALLOT: "subgroupBallot",
    ops.SUBGROUP_ELECT: "subgroupElect",
    ops.SUBGROUP_BROADCAST_FIRST: "subgroupBroadcastFirst",
    ops.SUBGROUP_BROADCAST: "subgroupBroadcast",
    ops.SUBGROUP_SHUFFLE: "subgroupShuffle",
    ops.SUBGROUP_SHUFFLE_XOR: "subgroupShuffleXor",
    ops.SUBGROUP_SHUFFLE_UP: "subgroupShuffleUp",
    ops.SUBGROUP_SHUFFLE_DOWN: "subgroupShuffleDown",
    ops.QUAD_BROADCAST: "subgroupQuadBroadcast",
    ops.QUAD_SWAP: Spelling("", "subgroupQuadSwapHorizontal", "subgroupQuadSwapVertical", "subgroupQuadSwapDiagonal"),
}
# The last part of the name of each GL_KHR_shader_subgroup extension.
SUBGROUP_EXTENSIONS: Final = {
    op: extension
    for extension, names in {
        "basic": "subgroup_elect",
        "vote": "subgroup_all subgroup_any",
        "arithmetic": "subgroup_add subgroup_multiply subgroup_min subgroup_max subgroup_and subgroup_or subgroup_xor",
        "ballot": "subgroup_ballot subgroup_broadcast subgroup_broadcast_first",
        "shuffle": "subgroup_shuffle subgroup_shuffle_xor",
        "shuffle_relative": "subgroup_shuffle_up subgroup_shuffle_down",
        "quad": "quad_broadcast quad_swap",
    }.items()
    for op in same_names(names)
}
# What follows `atomic` or `imageAtomic`.
ATOMICS: Final = {
    ops.ATOMIC_LOAD: "Or", ops.ATOMIC_STORE: "Exchange", ops.ATOMIC_ADD: "Add", ops.ATOMIC_SUBTRACT: "Add",
    ops.ATOMIC_MAX: "Max", ops.ATOMIC_MIN: "Min", ops.ATOMIC_AND: "And", ops.ATOMIC_OR: "Or", ops.ATOMIC_XOR: "Xor",
    ops.ATOMIC_EXCHANGE: "Exchange", ops.ATOMIC_COMPARE_EXCHANGE: "CompSwap",
}  # fmt: skip
MEMORY_BARRIERS: Final = {
    ops.WORKGROUP_MEMORY: "memoryBarrierShared",
    ops.STORAGE_MEMORY: "memoryBarrierBuffer",
    ops.TEXTURE_MEMORY: "memoryBarrierImage",
}

INPUTS: Final = {
    "vertex_index": "uint(gl_VertexIndex)",
    "instance_index": "uint(gl_InstanceIndex)",
    "position": "gl_FragCoord",
    "front_facing": "gl_FrontFacing",
    "primitive_index": "uint(gl_PrimitiveID)",
    "sample_index": "uint(gl_SampleID)",
    "sample_mask": "uint(gl_SampleMaskIn[0])",
    "local_invocation_id": "gl_LocalInvocationID",
    "local_invocation_index": "gl_LocalInvocationIndex",
    "global_invocation_id": "gl_GlobalInvocationID",
    "workgroup_id": "gl_WorkGroupID",
    "num_workgroups": "gl_NumWorkGroups",
    "subgroup_invocation_id": "gl_SubgroupInvocationID",
    "subgroup_size": "gl_SubgroupSize",
    "subgroup_id": "gl_SubgroupID",
    "num_subgroups": "gl_NumSubgroups",
}
OPENGL_INPUTS: Final = INPUTS | {"vertex_index": "uint(gl_VertexID)", "instance_index": "uint(gl_InstanceID)"}
OUTPUTS: Final = {
    "position": "gl_Position",
    "point_size": "gl_PointSize",
    "clip_distances": "gl_ClipDistance",
    "frag_depth": "gl_FragDepth",
    "sample_mask": "gl_SampleMask[0]",
}
QUALIFIERS: Final = {"flat": "flat ", "linear": "noperspective ", "centroid": "centroid ", "sample": "sample "}
# What OpenGL ES needs for a built-in value or a way to interpolate.
ES_EXTENSIONS: Final = {
    "primitive_index": "GL_EXT_geometry_shader",
    "sample_index": "GL_OES_sample_variables",
    "sample_mask": "GL_OES_sample_variables",
    "clip_distances": "GL_EXT_clip_cull_distance",
    "linear": "GL_NV_shader_noperspective_interpolation",
    "sample": "GL_OES_shader_multisample_interpolation",
}

SHAPES: Final = {
    "1d": "1D", "2d": "2D", "2d_array": "2DArray", "3d": "3D",
    "cube": "Cube", "cube_array": "CubeArray", "multisampled_2d": "2DMS",
}  # fmt: skip
_ENCODINGS: Final = {"unorm": "", "snorm": "_snorm", "uint": "ui", "sint": "i", "float": "f"}
IMAGE_FORMATS: Final = {
    f"{channels}{bits}{encoding}": f"{channels}{bits}{suffix}"
    for channels in ("r", "rg", "rgba")
    for bits in (8, 16, 32)
    for encoding, suffix in _ENCODINGS.items()
} | {"rgb10a2unorm": "rgb10_a2", "rgb10a2uint": "rgb10_a2ui", "rg11b10ufloat": "r11f_g11f_b10f"}
ES_FORMATS: Final = words("""
    rgba32f rgba16f r32f rgba8 rgba8_snorm rgba32i rgba16i rgba8i r32i rgba32ui rgba16ui rgba8ui r32ui
""")

_TYPES: Final = (
    [name for name, _ in SCALARS.values()]
    + [
        f"{prefix}{shape}"
        for prefix in " b i u d h f i8 u8 i16 u16 i32 u32 i64 u64 f16 f32 f64".split(" ")
        for shape in "vec2 vec3 vec4 mat2 mat3 mat4".split() + [f"mat{c}x{r}" for c in "234" for r in "234"]
    ]
    + [
        f"{prefix}{kind}{shape}{shadow}"
        for prefix in ("", "i", "u", "i64", "u64")
        for kind in ("sampler", "texture", "image")
        for shape in [*SHAPES.values(), "1DArray", "2DMSArray", "2DRect", "3DRect", "Buffer"]
        for shadow in ("", "Shadow")
    ]
)
KEYWORDS: Final = frozenset(_TYPES) | words("""
    active asm atomic_uint attribute break buffer case cast centroid class coherent common const continue default
    defined demote devicecoherent discard do else enum extern external false filter fixed flat float32_t float64_t for
    goto half highp if in inline inout input int32_t interface invariant isubpassInput isubpassInputMS layout long lowp
    mediump namespace noinline nonprivate noperspective out output packed partition patch precise
    precision public queuefamilycoherent readonly resource restrict return sample sampler samplerShadow
    shadercallcoherent shared short sizeof smooth static struct subgroupcoherent subpassInput
    subpassInputMS subroutine superp switch template terminateInvocation this true typedef uint32_t uniform union
    unsigned using usubpassInput usubpassInputMS varying void volatile while workgroupcoherent writeonly VULKAN
    nontemporal length length64
""")
_SCANS: Final = ("Inclusive", "Exclusive", "Clustered")
BUILTINS: Final = words("""
    main abs acos acosh all any asin asinh atan atanh barrier bitCount bitfieldExtract bitfieldInsert bitfieldReverse
    ceil clamp cos cosh cross degrees determinant dFdx dFdxCoarse dFdxFine dFdy dFdyCoarse dFdyFine distance dot equal
    exp exp2 faceforward findLSB findMSB floatBitsToInt floatBitsToUint floor fma fract frexp ftransform fwidth
    fwidthCoarse fwidthFine greaterThan greaterThanEqual groupMemoryBarrier imageLoad imageSamples imageSize imageStore
    imulExtended intBitsToFloat interpolateAtCentroid interpolateAtOffset interpolateAtSample inverse inversesqrt isinf
    isnan ldexp lessThan lessThanEqual log log2 matrixCompMult max memoryBarrier memoryBarrierBuffer memoryBarrierImage
    memoryBarrierShared min mix mod modf noise1 noise2 noise3 noise4 normalize not notEqual outerProduct packDouble2x32
    packHalf2x16 packSnorm2x16 packSnorm4x8 packUnorm2x16 packUnorm4x8 pow radians reflect refract round roundEven sign
    sin sinh smoothstep sqrt step tan tanh texelFetch texelFetchOffset texture textureGather textureGatherOffset
    textureGatherOffsets textureGrad textureGradOffset textureLod textureLodOffset textureOffset textureProj
    textureQueryLevels textureQueryLod textureSamples textureSize transpose trunc uaddCarry uintBitsToFloat umulExtended
    unpackDouble2x32 unpackHalf2x16 unpackSnorm2x16 unpackSnorm4x8 unpackUnorm2x16 unpackUnorm4x8 usubBorrow
    min3 max3 mid3 average averageRounded absoluteDifference addSaturate subtractSaturate countLeadingZeros
    countTrailingZeros pack8 pack16 pack32 pack64 unpack8 unpack16 unpack32 allInvocations anyInvocation controlBarrier
    atomicLoad atomicStore packFloat2x16 unpackFloat2x16 packInt2x16 packUint2x16 unpackInt2x16 unpackUint2x16
    atomicCounter atomicCounterDecrement atomicCounterIncrement memoryBarrierAtomicCounter controlBarrierArrive
    controlBarrierWait imageAtomicLoad imageAtomicStore textureProjGrad textureProjGradOffset textureProjLod
    textureProjLodOffset textureProjOffset multiply32x16 doubleBitsToInt64 int64BitsToDouble float16BitsToInt16
    int16BitsToFloat16 halfBitsToInt16 halfBitsToUint16 int16BitsToHalf uint16BitsToHalf packInt2x32 packInt4x16
    packUint2x32 packUint4x16 unpackInt2x32 unpackInt4x16 unpackUint2x32 unpackUint4x16 subgroupAllEqual
    subgroupBallotBitCount subgroupBallotBitExtract subgroupBallotExclusiveBitCount subgroupBallotInclusiveBitCount
    subgroupBallotFindLSB subgroupBallotFindMSB subgroupInverseBallot subgroupBarrier subgroupMemoryBarrier
    subgroupMemoryBarrierBuffer subgroupMemoryBarrierImage subgroupMemoryBarrierShared subgroupQuadAll subgroupQuadAny
    subgroupRotate subgroupClusteredRotate halhBitsToInt16
""") | frozenset(
    [prefix + name for name in ATOMICS.values() for prefix in ("atomic", "imageAtomic")]
    + [name for pair in BIT_FUNCTIONS.values() for name in pair]
    + [f"subgroup{scan}{name}" for scan in _SCANS for name in ("Add", "Mul", "Min", "Max", "And", "Or", "Xor")]
)
VENDOR_SUFFIXES: Final = ("AMD", "ARB", "ARM", "EXT", "KHR", "NV", "OES", "QCOM")
# glslang cannot read one of these in a `layout` once it is the name of a type.
LAYOUT_WORDS: Final = frozenset(IMAGE_FORMATS.values()) | words("""
    binding constant_id depth_greater depth_less index local_size_x local_size_x_id local_size_y local_size_y_id
    local_size_z local_size_z_id location push_constant set std140 std430
""")

_CORE: Final = {type: SCALARS[type] for type in (VOID, BOOL, I32, U32, F32)}
_ES_ROWS: Final = {op: row for op, row in ROWS.items() if op is not ops.FMA} | {
    ops.DERIVATIVE_X: Spelling("dFdx", "dFdx", "dFdx"),
    ops.DERIVATIVE_Y: Spelling("dFdy", "dFdy", "dFdy"),
    ops.DERIVATIVE_WIDTH: Spelling("fwidth", "fwidth", "fwidth"),
}
DIALECTS: Final = {
    profile: Dialect(
        name,
        scalars,
        rows,
        KEYWORDS,
        BUILTINS,
        BIT_FUNCTIONS,
        vendor_suffixes=VENDOR_SUFFIXES,
        qualifiers=LAYOUT_WORDS,
        has_precise=True,
    )
    for profile, name, scalars, rows in [
        (VULKAN, "GLSL", SCALARS, ROWS),
        (OPENGL, "GLSL 4.30", _CORE | {F64: SCALARS[F64]}, ROWS),
        (ES, "GLSL ES 3.10", _CORE, _ES_ROWS),
    ]
}
