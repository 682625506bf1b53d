"""MSL's words, types, functions and attributes."""

from typing import Final

from gloam.back.text.dialect import Dialect, Spelling, same_names, shaped_words, words
from gloam.core import ops
from gloam.core.ops import Op
from gloam.core.types import BOOL, F16, F32, I8, I16, I32, I64, U8, U16, U32, U64, VOID, Type

VERSIONS: Final = ["2.3", "2.4", "3.0", "3.1", "3.2", "4.0"]  # Before these, a discard does not leave a helper.
LIMITS: Final = {"buffer": 31, "texture": 128, "sampler": 16}
SCALARS: Final[dict[Type, tuple[str, str | None]]] = {
    VOID: ("void", ""), BOOL: ("bool", ""), I32: ("int", ""), U32: ("uint", "u"), F32: ("float", "f"),
    F16: ("half", "h"), I64: ("long", "l"), U64: ("ulong", "ul"),
    I8: ("char", None), U8: ("uchar", None), I16: ("short", None), U16: ("ushort", None),
}  # fmt: skip


def _wrapping(symbol: str) -> Spelling:
    """In C++ a signed integer must not overflow."""
    return Spelling(signed=f"return $T($N(a) {symbol} $N(b));")


def _scan(name: str) -> Spelling:
    return Spelling(f"simd_{name}", f"simd_prefix_inclusive_{name}", f"simd_prefix_exclusive_{name}")


ROWS: Final[dict[Op, str | Spelling]] = {
    **same_names("""
        abs min max clamp saturate all any extract_bits insert_bits reverse_bits acos acosh asin asinh atan atan2 atanh
        cos cosh sin sinh tan tanh exp exp2 log log2 pow sqrt ceil floor trunc fract fma mix step smoothstep ldexp dot
        cross length distance normalize reflect refract transpose determinant
    """),
    ops.NEGATE: Spelling(signed="return $T(-$N(a));"),
    ops.ADD: _wrapping("+"),
    ops.SUBTRACT: _wrapping("-"),
    ops.MULTIPLY: _wrapping("*"),
    ops.REMAINDER: Spelling(real="fmod($T($0), $T($1))"),
    ops.SIGN: Spelling("sign", signed="clamp($0, $T(-1), $T(1))"),
    ops.SHIFT_LEFT: Spelling(signed="return $T($N(a) << $N(b));"),
    ops.COUNT_ONE_BITS: "popcount",
    ops.COUNT_LEADING_ZEROS: "clz",
    ops.COUNT_TRAILING_ZEROS: "ctz",
    ops.FIRST_LEADING_BIT: Spelling("return 31u - clz(a);", signed="return 31 - clz(a ^ (a >> 31));"),
    ops.FIRST_TRAILING_BIT: "return select(ctz(a), $T(-1), a == $T(0));",
    ops.INVERSE_SQRT: "rsqrt",
    ops.ROUND: "rint",
    ops.FREXP: "$I exponent;\n$A fraction = frexp(a, exponent);\nreturn $T{fraction, exponent};",
    ops.FACE_FORWARD: "faceforward",
    ops.PACK_4X8_SNORM: "pack_float_to_snorm4x8",
    ops.PACK_4X8_UNORM: "pack_float_to_unorm4x8",
    ops.PACK_2X16_SNORM: "pack_float_to_snorm2x16",
    ops.PACK_2X16_UNORM: "pack_float_to_unorm2x16",
    ops.UNPACK_4X8_SNORM: "unpack_snorm4x8_to_float",
    ops.UNPACK_4X8_UNORM: "unpack_unorm4x8_to_float",
    ops.UNPACK_2X16_SNORM: "unpack_snorm2x16_to_float",
    ops.UNPACK_2X16_UNORM: "unpack_unorm2x16_to_float",
    ops.DERIVATIVE_X: Spelling("dfdx", "dfdx", "dfdx"),
    ops.DERIVATIVE_Y: Spelling("dfdy", "dfdy", "dfdy"),
    ops.DERIVATIVE_WIDTH: Spelling("fwidth", "fwidth", "fwidth"),
    ops.SUBGROUP_ADD: _scan("sum"),
    ops.SUBGROUP_MULTIPLY: _scan("product"),
    ops.SUBGROUP_MIN: "simd_min",
    ops.SUBGROUP_MAX: "simd_max",
    ops.SUBGROUP_AND: "simd_and",
    ops.SUBGROUP_OR: "simd_or",
    ops.SUBGROUP_XOR: "simd_xor",
    ops.SUBGROUP_ALL: "simd_all",
    ops.SUBGROUP_ANY: "simd_any",
    ops.SUBGROUP_BALLOT: "uint4(as_type<uint2>(simd_vote::vote_t(simd_ballot($0))), 0u, 0u)",
    ops.SUBGROUP_ELECT: "simd_is_first",
    ops.SUBGROUP_BROADCAST_FIRST: "simd_broadcast_first",
    ops.SUBGROUP_BROADCAST: "simd_broadcast",
    ops.SUBGROUP_SHUFFLE: "simd_shuffle",
    ops.SUBGROUP_SHUFFLE_XOR: "simd_shuffle_xor",
    ops.SUBGROUP_SHUFFLE_UP: "simd_shuffle_up",
    ops.SUBGROUP_SHUFFLE_DOWN: "simd_shuffle_down",
    ops.QUAD_BROADCAST: "quad_broadcast",
    ops.QUAD_SWAP: Spelling(*[f"quad_shuffle_xor($0, {mask})" for mask in range(4)]),
}
# What follows `atomic_`.
ATOMICS: Final = {
    ops.ATOMIC_LOAD: "load", ops.ATOMIC_STORE: "store", ops.ATOMIC_ADD: "fetch_add", ops.ATOMIC_SUBTRACT: "fetch_sub",
    ops.ATOMIC_MAX: "fetch_max", ops.ATOMIC_MIN: "fetch_min", ops.ATOMIC_AND: "fetch_and", ops.ATOMIC_OR: "fetch_or",
    ops.ATOMIC_XOR: "fetch_xor", ops.ATOMIC_EXCHANGE: "exchange", ops.ATOMIC_COMPARE_EXCHANGE: "compare_exchange_weak",
}  # fmt: skip
MEMORY_FLAGS: Final = {ops.WORKGROUP_MEMORY: "threadgroup", ops.STORAGE_MEMORY: "device", ops.TEXTURE_MEMORY: "texture"}

ATTRIBUTES: Final = {
    "vertex_index": "vertex_id",
    "instance_index": "instance_id",
    "position": "position",
    "point_size": "point_size",
    "clip_distances": "clip_distance",
    "front_facing": "front_facing",
    "primitive_index": "primitive_id",
    "sample_index": "sample_id",
    "sample_mask": "sample_mask",
    "local_invocation_id": "thread_position_in_threadgroup",
    "local_invocation_index": "thread_index_in_threadgroup",
    "global_invocation_id": "thread_position_in_grid",
    "workgroup_id": "threadgroup_position_in_grid",
    "num_workgroups": "threadgroups_per_grid",
    "subgroup_invocation_id": "thread_index_in_simdgroup",
    "subgroup_size": "threads_per_simdgroup",
    "subgroup_id": "simdgroup_index_in_threadgroup",
    "num_subgroups": "simdgroups_per_threadgroup",
}
SHAPES: Final = {
    "1d": "1d", "2d": "2d", "2d_array": "2d_array", "3d": "3d",
    "cube": "cube", "cube_array": "cube_array", "multisampled_2d": "2d_ms",
}  # fmt: skip

_NUMBERS: Final = "bool char uchar short ushort int uint long ulong half float double bfloat"
# Macros are among these, since they too would break a member's name.
KEYWORDS: Final = (
    shaped_words(_NUMBERS + "".join([f" packed_{name}" for name in _NUMBERS.split()]))
    | frozenset(
        [
            f"{prefix}_{limit}"
            for prefix in ("FLT", "HALF", "DBL")
            for limit in "DIG EPSILON MANT_DIG MAX MAX_10_EXP MAX_EXP MIN MIN_10_EXP MIN_EXP RADIX".split()
        ]
    )
    | frozenset(
        [
            f"M_{name}{suffix}"
            for name in "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2".split()
            for suffix in ("", "_F", "_H")
        ]
    )
    | words("""
        alignas alignof and and_eq asm assert auto bitand bitor break case catch char16_t char32_t class compl const
        const_cast constant constexpr continue decltype default defined delete device do dynamic_cast else enum explicit
        export extern false for fragment friend goto if inline kernel mutable namespace new noexcept not not_eq nullptr
        object_data operator or or_eq private protected public ray_data register reinterpret_cast return signed sizeof
        static static_assert static_cast struct switch template this thread thread_local threadgroup
        threadgroup_imageblock throw true try typedef typeid typename typeof union unsigned using vertex virtual void
        volatile wchar_t while xor xor_eq array atomic_int atomic_uint sampler NULL NAN INFINITY HUGE_VALF HUGE_VALH
        MAXFLOAT MAXHALF CHAR_BIT CHAR_MAX CHAR_MIN INT_MAX INT_MIN LONG_MAX LONG_MIN SHRT_MAX SHRT_MIN UCHAR_MAX
        UINT_MAX ULONG_MAX USHRT_MAX FP_ILOGB0 FP_ILOGBNAN char8_t
    """)
)
# What `using namespace metal` brings in.
BUILTINS: Final = (
    frozenset([kind + shape for kind in ("texture", "depth") for shape in [*SHAPES.values(), "1d_array", "_buffer"]])
    | frozenset([f"atomic_{name}_explicit" for name in ATOMICS.values()])
    | words("""
        main metal abs absdiff access acos acosh addsat address all any array_ref as_type asin asinh atan atan2 atanh
        atomic atomic_bool atomic_float bias border_color ceil clamp clz compare_func component coord copysign cos cosh
        cospi cross ctz determinant dfdx dfdy discard_fragment distance distance_squared divide dot exp exp10 exp2
        extract_bits fabs faceforward fast fdim filter floor fma fmax fmax3 fmedian3 fmin fmin3 fmod fract frexp fwidth
        gradient2d gradient3d gradientcube hadd ilogb imageblock insert_bits int8_t int16_t int32_t int64_t interpolant
        interpolation is_function_constant_defined isfinite isinf isnan isnormal isordered isunordered ldexp length
        length_squared level lod_clamp log log10 log2 mad24 madhi madsat mag_filter matrix max max3 max_anisotropy
        median3 mem_flags memory_order memory_order_relaxed memory_order_seq_cst mesh min min3 min_filter min_lod_clamp
        mip_filter mix modf mul24 mulhi nextafter normalize numeric_limits popcount pow powr precise ptrdiff_t
        r_address raytracing reflect refract reverse_bits rhadd rint rotate round rsqrt s_address saturate select sign
        signbit simd simd_vote sin sincos sinh sinpi size_t smoothstep sqrt step subsat t_address tan tanh tanpi
        threadgroup_barrier topology transpose trunc uint8_t uint16_t uint32_t uint64_t uniform vec
    """)
)

DIALECT: Final = Dialect("MSL", SCALARS, ROWS, KEYWORDS, BUILTINS, members_hide_types=True)
