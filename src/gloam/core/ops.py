"""The operation table. Operations mean what WGSL says, so each is defined for every operand.

A row gives the type of the result, the effect, and for a component-wise operation how to fold it. Rows that fold by
neither kernel have an entry in `expansions` or in `fold`, or can only be run.

The operands of a component-wise operation have one shape. The exceptions are that either side of ADD, SUBTRACT,
MULTIPLY, DIVIDE and REMAINDER, the condition of SELECT, and the offset and count of a bit field may be scalars.
"""

import math
import operator
from collections.abc import Callable
from typing import Final

# How the type of the result follows from the operands.
SAME: Final = 0  # That of the first operand, or of the second if only that is not a scalar.
BOOLEAN: Final = 1  # Bools in that shape.
COMPONENT: Final = 2  # One of its components.
GIVEN: Final = 3

# What an operation may do beyond computing its result.
PURE: Final = 0  # Nothing: equal operands give an equal result.
OBSERVES: Final = 1  # It depends on memory or on other invocations, but can be dropped if its result is not used.
ACTS: Final = 2
JUMPS: Final = 3  # It ends its block.

ALL: Final[list["Op"]] = []


class Op:
    """`integer` and `real` fold one component; `bits` is as `integer`, but first takes the width of the type."""

    def __init__(
        self,
        name: str,
        result: int = SAME,
        effect: int = PURE,
        integer: Callable[..., int] | None = None,
        real: Callable[..., float] | None = None,
        bits: Callable[..., int] | None = None,
    ) -> None:
        self.index = len(ALL)
        self.name = name
        self.result = result
        self.effect = effect
        self.integer = integer
        self.real = real
        self.bits = bits
        ALL.append(self)

    def __repr__(self) -> str:
        return self.name


def _quotient(a: int, b: int) -> int:
    return a if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _real_quotient(a: float, b: float) -> float:
    return a / b if b != 0.0 else a * math.copysign(math.inf, b)


def _power(base: float, exponent: float) -> float:
    """Undefined where exp2(exponent * log2(base)) is."""
    if base < 0.0 or (base == 0.0 and exponent <= 0.0):
        raise ValueError
    return math.pow(base, exponent)


def _whole(rounding: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: math.copysign(float(rounding(x)), x)


def _insert_bits(width: int, value: int, bits: int, offset: int, count: int) -> int:
    offset = min(offset, width)
    mask = (1 << min(count, width - offset)) - 1 << offset
    return value & ~mask | bits << offset & mask


# Arithmetic. On matrices too these are component-wise.
NEGATE: Final = Op("negate", integer=operator.neg, real=operator.neg)
ADD: Final = Op("add", integer=operator.add, real=operator.add)
SUBTRACT: Final = Op("subtract", integer=operator.sub, real=operator.sub)
MULTIPLY: Final = Op("multiply", integer=operator.mul, real=operator.mul)
DIVIDE: Final = Op("divide", integer=_quotient, real=_real_quotient)
REMAINDER: Final = Op("remainder", integer=lambda a, b: a - b * _quotient(a, b) if b else 0, real=math.fmod)
ABS: Final = Op("abs", integer=abs, real=abs)
SIGN: Final = Op("sign", integer=lambda x: (x > 0) - (x < 0), real=lambda x: float((x > 0) - (x < 0)))
MIN: Final = Op("min", integer=min, real=lambda a, b: b if a != a else min(a, b))  # NaN gives way to a number.
MAX: Final = Op("max", integer=max, real=lambda a, b: b if a != a else max(a, b))
CLAMP: Final = Op("clamp")
SATURATE: Final = Op("saturate")
# These give a struct of two integers like their operands: the low half of the result, then what did not fit in it.
ADD_CARRY: Final = Op("add_carry", GIVEN)  # Unsigned, as is the next.
SUBTRACT_BORROW: Final = Op("subtract_borrow", GIVEN)
MULTIPLY_WIDE: Final = Op("multiply_wide", GIVEN)

# Comparisons and logic. AND and OR evaluate both sides; with NOT, they take bools or integers.
EQUAL: Final = Op("equal", BOOLEAN, integer=operator.eq, real=operator.eq)
NOT_EQUAL: Final = Op("not_equal", BOOLEAN, integer=operator.ne, real=operator.ne)
LESS: Final = Op("less", BOOLEAN, integer=operator.lt, real=operator.lt)
LESS_EQUAL: Final = Op("less_equal", BOOLEAN, integer=operator.le, real=operator.le)
GREATER: Final = Op("greater", BOOLEAN, integer=operator.gt, real=operator.gt)
GREATER_EQUAL: Final = Op("greater_equal", BOOLEAN, integer=operator.ge, real=operator.ge)
NOT: Final = Op("not", integer=operator.invert)
AND: Final = Op("and", integer=operator.and_)
OR: Final = Op("or", integer=operator.or_)
XOR: Final = Op("xor", integer=operator.xor)
ALL_OF: Final = Op("all", COMPONENT)
ANY_OF: Final = Op("any", COMPONENT)
SELECT: Final = Op("select")  # (if false, if true, condition), of scalars or vectors.

# Bits. Shift amounts, offsets and counts are u32.
SHIFT_LEFT: Final = Op("shift_left", bits=lambda width, a, b: a << b % width)
SHIFT_RIGHT: Final = Op("shift_right", bits=lambda width, a, b: a >> b % width)
COUNT_ONE_BITS: Final = Op("count_one_bits", bits=lambda width, x: (x % (1 << width)).bit_count())
COUNT_LEADING_ZEROS: Final = Op("count_leading_zeros")
COUNT_TRAILING_ZEROS: Final = Op("count_trailing_zeros")
FIRST_LEADING_BIT: Final = Op("first_leading_bit", integer=lambda x: max(x, ~x).bit_length() - 1)
FIRST_TRAILING_BIT: Final = Op("first_trailing_bit", integer=lambda x: (x & -x).bit_length() - 1)
REVERSE_BITS: Final = Op("reverse_bits", bits=lambda width, x: int(f"{x % (1 << width):b}".zfill(width)[::-1], 2))
EXTRACT_BITS: Final = Op("extract_bits")  # (value, offset, count)
INSERT_BITS: Final = Op("insert_bits", bits=_insert_bits)  # (value, new bits, offset, count)

# Functions of floats.
ACOS: Final = Op("acos", real=math.acos)
ACOSH: Final = Op("acosh", real=math.acosh)
ASIN: Final = Op("asin", real=math.asin)
ASINH: Final = Op("asinh", real=math.asinh)
ATAN: Final = Op("atan", real=math.atan)
ATAN2: Final = Op("atan2", real=math.atan2)
ATANH: Final = Op("atanh", real=math.atanh)
COS: Final = Op("cos", real=math.cos)
COSH: Final = Op("cosh", real=math.cosh)
SIN: Final = Op("sin", real=math.sin)
SINH: Final = Op("sinh", real=math.sinh)
TAN: Final = Op("tan", real=math.tan)
TANH: Final = Op("tanh", real=math.tanh)
EXP: Final = Op("exp", real=math.exp)
EXP2: Final = Op("exp2", real=math.exp2)
LOG: Final = Op("log", real=math.log)
LOG2: Final = Op("log2", real=math.log2)
POW: Final = Op("pow", real=_power)
SQRT: Final = Op("sqrt", real=math.sqrt)
INVERSE_SQRT: Final = Op("inverse_sqrt")
CEIL: Final = Op("ceil", real=_whole(math.ceil))
FLOOR: Final = Op("floor", real=_whole(math.floor))
ROUND: Final = Op("round", real=_whole(round))  # Ties to even.
TRUNC: Final = Op("trunc", real=_whole(math.trunc))
FRACT: Final = Op("fract")
DEGREES: Final = Op("degrees")
RADIANS: Final = Op("radians")
FMA: Final = Op("fma")
MIX: Final = Op("mix")
STEP: Final = Op("step")
SMOOTHSTEP: Final = Op("smoothstep")
LDEXP: Final = Op("ldexp", real=math.ldexp)  # (floats, i32s)
FREXP: Final = Op("frexp", GIVEN)  # A struct of the fraction and the exponent.
MODF: Final = Op("modf", GIVEN)  # A struct of the fraction and the whole part.
QUANTIZE_TO_F16: Final = Op("quantize_to_f16")

# Geometry and matrices.
DOT: Final = Op("dot", COMPONENT)
CROSS: Final = Op("cross")
LENGTH: Final = Op("length", COMPONENT)
DISTANCE: Final = Op("distance", COMPONENT)
NORMALIZE: Final = Op("normalize")
FACE_FORWARD: Final = Op("face_forward")
REFLECT: Final = Op("reflect")
REFRACT: Final = Op("refract")
PRODUCT: Final = Op("product", GIVEN)  # Of linear algebra: two matrices, or a matrix and a vector either way round.
TRANSPOSE: Final = Op("transpose", GIVEN)
DETERMINANT: Final = Op("determinant", COMPONENT)

# Packing into a u32, first component lowest. The signedness of PACK_4X8 and its kin is that of the vector.
PACK_4X8_SNORM: Final = Op("pack_4x8_snorm", GIVEN)
PACK_4X8_UNORM: Final = Op("pack_4x8_unorm", GIVEN)
PACK_2X16_SNORM: Final = Op("pack_2x16_snorm", GIVEN)
PACK_2X16_UNORM: Final = Op("pack_2x16_unorm", GIVEN)
PACK_2X16_FLOAT: Final = Op("pack_2x16_float", GIVEN)
PACK_4X8: Final = Op("pack_4x8", GIVEN)
PACK_4X8_CLAMPED: Final = Op("pack_4x8_clamped", GIVEN)
UNPACK_4X8_SNORM: Final = Op("unpack_4x8_snorm", GIVEN)
UNPACK_4X8_UNORM: Final = Op("unpack_4x8_unorm", GIVEN)
UNPACK_2X16_SNORM: Final = Op("unpack_2x16_snorm", GIVEN)
UNPACK_2X16_UNORM: Final = Op("unpack_2x16_unorm", GIVEN)
UNPACK_2X16_FLOAT: Final = Op("unpack_2x16_float", GIVEN)
UNPACK_4X8: Final = Op("unpack_4x8", GIVEN)
DOT_4X8: Final = Op("dot_4x8", GIVEN)  # Signed if its result is.

# Composites and conversions.
CONSTRUCT: Final = Op("construct", GIVEN)  # From its parts. A vector also takes smaller vectors, or one scalar for all.
EXTRACT: Final = Op("extract", GIVEN)  # (composite); the immediate is the index.
INSERT: Final = Op("insert")  # (composite, part); the immediate is the index.
INDEX: Final = Op("index", GIVEN)  # (vector, matrix or array, index that is not a constant)
SWIZZLE: Final = Op("swizzle", GIVEN)  # (one vector or two); the immediate holds lanes, as `pack_lanes` has it.
CONVERT: Final = Op("convert", GIVEN)  # Component-wise. Floats saturate when they become integers.
BITCAST: Final = Op("bitcast", GIVEN)

# Memory.
# A VARIABLE is set each time that it is reached. In debug mode its immediate may be where its scope ends in the source.
VARIABLE: Final = Op("variable", GIVEN, OBSERVES)  # (initial value) -> pointer
ACCESS: Final = Op("access", GIVEN)  # (pointer, indices...) -> pointer; a struct's index is a constant.
BUFFER_VIEW: Final = Op("buffer_view", GIVEN)  # (pointer to a buffer, u32 byte offset[, u32 byte size]) -> pointer
ARRAY_LENGTH: Final = Op("array_length", GIVEN)  # (pointer); of a buffer, in bytes.
LOAD: Final = Op("load", GIVEN, OBSERVES)
STORE: Final = Op("store", GIVEN, ACTS)  # (pointer, value)
UNIFORM_LOAD: Final = Op("uniform_load", GIVEN, ACTS)  # A load, atomic if need be, between two workgroup barriers.
BARRIER: Final = Op("barrier", GIVEN, ACTS)  # The immediate has the bits below.
WORKGROUP_MEMORY: Final = 1
STORAGE_MEMORY: Final = 2
TEXTURE_MEMORY: Final = 4
WITHOUT_WAITING: Final = 8  # Orders memory, but does not wait for the other invocations.

# Atomics take a pointer to an atomic, and give the value that it held before.
ATOMIC_LOAD: Final = Op("atomic_load", GIVEN, ACTS)
ATOMIC_STORE: Final = Op("atomic_store", GIVEN, ACTS)
ATOMIC_ADD: Final = Op("atomic_add", GIVEN, ACTS)
ATOMIC_SUBTRACT: Final = Op("atomic_subtract", GIVEN, ACTS)
ATOMIC_MAX: Final = Op("atomic_max", GIVEN, ACTS)
ATOMIC_MIN: Final = Op("atomic_min", GIVEN, ACTS)
ATOMIC_AND: Final = Op("atomic_and", GIVEN, ACTS)
ATOMIC_OR: Final = Op("atomic_or", GIVEN, ACTS)
ATOMIC_XOR: Final = Op("atomic_xor", GIVEN, ACTS)
ATOMIC_EXCHANGE: Final = Op("atomic_exchange", GIVEN, ACTS)
ATOMIC_COMPARE_EXCHANGE: Final = Op("atomic_compare_exchange", GIVEN, ACTS)  # (pointer, expected, new); never spurious.

# Textures. `core.textures` describes the operands. Sampling without a level or gradients takes derivatives.
TEXTURE_SAMPLE: Final = Op("texture_sample", GIVEN, OBSERVES)
TEXTURE_SAMPLE_CLAMPED: Final = Op("texture_sample_clamped", GIVEN, OBSERVES)  # Level 0, half a texel inside the edges.
TEXTURE_GATHER: Final = Op("texture_gather", GIVEN, OBSERVES)
TEXTURE_LOAD: Final = Op("texture_load", GIVEN, OBSERVES)
TEXTURE_STORE: Final = Op("texture_store", GIVEN, ACTS)
TEXEL_POINTER: Final = Op("texel_pointer", GIVEN, OBSERVES)  # To the atomic at coords that are in bounds.
TEXTURE_SIZE: Final = Op("texture_size", GIVEN)  # These four give u32s.
TEXTURE_LAYERS: Final = Op("texture_layers", GIVEN)
TEXTURE_LEVELS: Final = Op("texture_levels", GIVEN)
TEXTURE_SAMPLES: Final = Op("texture_samples", GIVEN)

# Derivatives. The immediate is 0 to let the device choose, or one of these.
DERIVATIVE_X: Final = Op("derivative_x", SAME, OBSERVES)
DERIVATIVE_Y: Final = Op("derivative_y", SAME, OBSERVES)
DERIVATIVE_WIDTH: Final = Op("derivative_width", SAME, OBSERVES)
FINE: Final = 1
COARSE: Final = 2

# Subgroups. The immediate of SUBGROUP_ADD and SUBGROUP_MULTIPLY is 0 for a reduction, or one of these for a scan.
INCLUSIVE: Final = 1
EXCLUSIVE: Final = 2
SUBGROUP_ADD: Final = Op("subgroup_add", SAME, OBSERVES)
SUBGROUP_MULTIPLY: Final = Op("subgroup_multiply", SAME, OBSERVES)
SUBGROUP_MIN: Final = Op("subgroup_min", SAME, OBSERVES)
SUBGROUP_MAX: Final = Op("subgroup_max", SAME, OBSERVES)
SUBGROUP_AND: Final = Op("subgroup_and", SAME, OBSERVES)
SUBGROUP_OR: Final = Op("subgroup_or", SAME, OBSERVES)
SUBGROUP_XOR: Final = Op("subgroup_xor", SAME, OBSERVES)
SUBGROUP_ALL: Final = Op("subgroup_all", SAME, OBSERVES)
SUBGROUP_ANY: Final = Op("subgroup_any", SAME, OBSERVES)
SUBGROUP_BALLOT: Final = Op("subgroup_ballot", GIVEN, OBSERVES)
SUBGROUP_ELECT: Final = Op("subgroup_elect", GIVEN, OBSERVES)
SUBGROUP_BROADCAST_FIRST: Final = Op("subgroup_broadcast_first", SAME, OBSERVES)
SUBGROUP_BROADCAST: Final = Op("subgroup_broadcast", SAME, OBSERVES)  # (value, constant u32)
SUBGROUP_SHUFFLE: Final = Op("subgroup_shuffle", SAME, OBSERVES)  # The shuffles take (value, u32).
SUBGROUP_SHUFFLE_XOR: Final = Op("subgroup_shuffle_xor", SAME, OBSERVES)
SUBGROUP_SHUFFLE_UP: Final = Op("subgroup_shuffle_up", SAME, OBSERVES)
SUBGROUP_SHUFFLE_DOWN: Final = Op("subgroup_shuffle_down", SAME, OBSERVES)
QUAD_BROADCAST: Final = Op("quad_broadcast", SAME, OBSERVES)  # (value, constant u32)
QUAD_SWAP: Final = Op("quad_swap", SAME, OBSERVES)  # The immediate is what to XOR the lane with: 1, 2 or 3.

RAW: Final = Op("raw", GIVEN, ACTS)  # An instruction of SPIR-V, which `ir.raw` describes.

# Control flow, which `ir.module` describes.
CALL: Final = Op("call", GIVEN, ACTS)
IF: Final = Op("if", GIVEN, OBSERVES)
SWITCH: Final = Op("switch", GIVEN, OBSERVES)
LOOP: Final = Op("loop", GIVEN, ACTS)
BREAK_IF: Final = Op("break_if", GIVEN, ACTS)
DISCARD: Final = Op("discard", GIVEN, ACTS)  # The invocation goes on as a helper, with no effect on memory or outputs.
STATEMENT: Final = Op("statement", GIVEN, ACTS)  # Marks where a source statement starts, in debug mode.
YIELD: Final = Op("yield", GIVEN, JUMPS)
BREAK: Final = Op("break", GIVEN, JUMPS)
CONTINUE: Final = Op("continue", GIVEN, JUMPS)
REPEAT: Final = Op("repeat", GIVEN, JUMPS)
RETURN: Final = Op("return", GIVEN, JUMPS)
KILL: Final = Op("kill", GIVEN, JUMPS)  # Ends the invocation. It appears only after legalising.
UNREACHABLE: Final = Op("unreachable", GIVEN, JUMPS)


def pack_lanes(lanes: list[int]) -> int:
    """The immediate of a SWIZZLE. The lanes of a second vector are numbered after those of the first."""
    packed = 0
    for position, each in enumerate(lanes):
        packed |= each << 3 * position
    return packed


def lane(packed: int, position: int) -> int:
    return packed >> 3 * position & 7
