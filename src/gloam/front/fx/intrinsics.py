"""The intrinsic functions: their signatures, and the rule of each.

In a signature, T is each of the component types named before the colon, N is 1 to 4, and V, R, K and C are 2 to 4.
The overloads are ReShade's, which decides the type of a result: `max` of two uints is a float there, and so here.
"""

import math
import re
from itertools import product
from typing import Final

from gloam.core import ops
from gloam.core.constants import zero
from gloam.core.expansions import EXPANSIONS, joined
from gloam.core.terms import Term
from gloam.core.types import F32, FUNCTION, U32, Matrix, Type, Vector, vector, with_scalar
from gloam.front.fx import texturing, tree
from gloam.front.fx.rules import CONVERT, ComponentWise, Direct, Formula, Rule
from gloam.front.fx.texturing import Gather, Sample, TexelAtomic
from gloam.front.fx.tree import Function, Variable
from gloam.front.fx.types import SPELLINGS, DataType, Handle, Numeric, handle
from gloam.source.files import NOWHERE

SIZES: Final = {"N": "1234", "V": "234", "R": "234", "K": "234", "C": "234"}
INFINITY_BITS: Final = 0x7F800000


class Intrinsic:
    """`stage` is the only one that may call it. `chosen` remembers the overload for each list of argument types."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.stage = ""
        self.signatures: dict[str, Rule] = {}
        self.chosen: dict[int, Function] = {}
        self._overloads: list[Function] = []

    def overloads(self) -> list[Function]:
        if not self._overloads:
            self._overloads = [
                _overload(self.name, each, rule) for text, rule in self.signatures.items() for each in _instances(text)
            ]
        return self._overloads


def _instances(signature: str) -> list[str]:
    scalars, _, text = signature.rpartition(": ")
    choices = {letter: list(sizes) for letter, sizes in SIZES.items() if letter in text}
    choices["T"] = scalars.split() or [""]
    tables = [str.maketrans(dict(zip(choices, each))) for each in product(*choices.values())]
    return [text.translate(table) for table in tables]


def _overload(name: str, signature: str, rule: Rule) -> Function:
    texts, _, result = signature[1:].partition(")")
    parameters: list[Variable] = []
    for text in re.findall(r"[^, ][^,]*", texts):
        parameter = Variable("", "", _type(text.removeprefix("out ")), NOWHERE, FUNCTION, len(parameters))
        parameter.qualifiers = tree.OUT if text.startswith("out ") else tree.IN
        parameter.access = rule.access
        parameters.append(parameter)
    function = Function(name, "", _type(result.removeprefix(" -> ") or "void"), NOWHERE, parameters)
    function.rule = rule
    return function


def _type(text: str) -> DataType:
    head, _, texel = text.removesuffix(">").partition("<")
    type = SPELLINGS[head]
    inner = SPELLINGS.get(texel)
    return (
        handle(type.kind, type.dimensions, inner) if isinstance(type, Handle) and isinstance(inner, Numeric) else type
    )


def _product(type: Type, a: Term, b: Term) -> Term:
    """A row of FX is a column of the IR, so the operands change places. The IR has no matrices of integers."""
    if isinstance(a.type, Matrix) or isinstance(b.type, Matrix):
        return a.make(ops.PRODUCT, type, [b, a])
    if isinstance(b.type, Vector):
        return joined(type, [row.apply(ops.DOT, b) for row in a.parts()])
    if not isinstance(a.type, Vector):
        return joined(type, [_product(type.element, row, b) for row in a.parts()])
    terms = [row * weight for row, weight in zip(b.parts(), a.parts())]
    return sum(terms[1:], terms[0])


def _magnitude_bits(x: Term) -> Term:
    """Drivers may assume that floats are finite, so only the bits can tell."""
    return x.make(ops.BITCAST, with_scalar(x.type, U32), [x]) & 0x7FFFFFFF


def _from_halves(type: Type, bits: Term) -> Term:
    return joined(type, [each.make(ops.UNPACK_2X16_FLOAT, vector(F32, 2), [each]).part(0) for each in bits.parts()])


def _to_halves(type: Type, x: Term) -> Term:
    pairs = [joined(vector(F32, 2), [each, each.meet(0)]) for each in x.parts()]
    return joined(type, [pair.make(ops.PACK_2X16_FLOAT, U32, [pair]) for pair in pairs])


def _derivative(op: ops.Op, precision: int = 0) -> Rule:
    return Direct(op, precision, Formula(lambda type, x: Term(x.emitter, zero(type))))


UNARY: Final = "(floatN) -> floatN"
BINARY: Final = "(floatN, floatN) -> floatN"
TERNARY: Final = "(floatN, floatN, floatN) -> floatN"
MULTIPLY: Final = ComponentWise(ops.MULTIPLY)
PRODUCT: Final = Formula(_product)
SAME_NAME: Final = "acos asin atan ceil cos cosh degrees exp exp2 floor log log2 radians round saturate sin sinh sqrt"

ROWS: Final[list[tuple[str, str, Rule]]] = [
    *[(op.name, UNARY, Direct(op)) for op in ops.ALL if op.name in f"{SAME_NAME} tan tanh trunc".split()],
    ("frac", UNARY, Direct(ops.FRACT)),
    ("rsqrt", UNARY, Direct(ops.INVERSE_SQRT)),
    ("rcp", UNARY, Formula(lambda type, x: x.meet(1) / x)),
    ("log10", UNARY, Formula(lambda type, x: x.apply(ops.LOG2) * math.log10(2))),
    ("atan2", BINARY, Direct(ops.ATAN2)),
    ("pow", BINARY, Direct(ops.POW)),
    ("step", BINARY, Direct(ops.STEP)),
    ("fmod", BINARY, Direct(ops.REMAINDER)),
    ("lerp", TERNARY, Direct(ops.MIX)),
    ("mad", TERNARY, Direct(ops.FMA)),
    ("smoothstep", TERNARY, Direct(ops.SMOOTHSTEP)),
    ("abs", "int float: (TN) -> TN", Direct(ops.ABS)),
    ("sign", "int float: (TN) -> TN", Direct(ops.SIGN)),
    ("min", "int float: (TN, TN) -> TN", Direct(ops.MIN)),
    ("max", "int float: (TN, TN) -> TN", Direct(ops.MAX)),
    ("clamp", "int uint float: (TN, TN, TN) -> TN", Direct(ops.CLAMP)),
    ("ldexp", "(floatN, intN) -> floatN", Direct(ops.LDEXP)),
    ("frexp", "(floatN, out intN) -> floatN", Direct(ops.FREXP)),
    ("modf", "(floatN, out floatN) -> floatN", Formula(EXPANSIONS[ops.MODF])),
    (
        "sincos",
        "(floatN, out floatN, out floatN)",
        Formula(lambda t, x: joined(t, [x.apply(ops.SIN), x.apply(ops.COS)])),
    ),
    ("isnan", "(floatN) -> boolN", Formula(lambda type, x: _magnitude_bits(x).apply(ops.GREATER, INFINITY_BITS))),
    ("isinf", "(floatN) -> boolN", Formula(lambda type, x: _magnitude_bits(x).apply(ops.EQUAL, INFINITY_BITS))),
    ("all", "(boolN) -> bool", Direct(ops.ALL_OF)),
    ("any", "(boolN) -> bool", Direct(ops.ANY_OF)),
    # Bits.
    ("asfloat", "int uint: (TN) -> floatN", Direct(ops.BITCAST)),
    ("asint", "(floatN) -> intN", Direct(ops.BITCAST)),
    ("asuint", "(floatN) -> uintN", Direct(ops.BITCAST)),
    ("f16tof32", "(uintN) -> floatN", Formula(_from_halves)),
    ("f32tof16", "(floatN) -> uintN", Formula(_to_halves)),
    ("countbits", "(uintN) -> uintN", Direct(ops.COUNT_ONE_BITS)),
    ("reversebits", "(uintN) -> uintN", Direct(ops.REVERSE_BITS)),
    ("firstbitlow", "(uintN) -> uintN", Direct(ops.FIRST_TRAILING_BIT)),
    ("firstbithigh", "int uint: (TN) -> TN", Direct(ops.FIRST_LEADING_BIT)),
    # Geometry and matrices.
    ("dot", "(float, float) -> float", MULTIPLY),
    ("dot", "(floatV, floatV) -> float", Direct(ops.DOT)),
    ("cross", "(float3, float3) -> float3", Direct(ops.CROSS)),
    ("length", "(floatN) -> float", Direct(ops.LENGTH)),
    ("distance", "(floatN, floatN) -> float", Direct(ops.DISTANCE)),
    ("normalize", UNARY, Direct(ops.NORMALIZE)),
    ("faceforward", "(floatV, floatV, floatV) -> floatV", Direct(ops.FACE_FORWARD)),
    (
        "faceforward",
        "(float, float, float) -> float",
        Formula(lambda t, n, a, b: (a * b).apply(ops.LESS, 0).choose(n, -n)),
    ),
    ("reflect", BINARY, Direct(ops.REFLECT)),
    ("refract", "(floatN, floatN, float) -> floatN", Direct(ops.REFRACT)),
    ("determinant", "(floatRxR) -> float", Direct(ops.DETERMINANT)),
    ("transpose", "(floatRxC) -> floatCxR", Direct(ops.TRANSPOSE)),
    ("transpose", "bool int uint: (TRxC) -> TCxR", Formula(EXPANSIONS[ops.TRANSPOSE])),
    ("transpose", "bool int uint float: (T1xC) -> TC", CONVERT),
    ("transpose", "bool int uint float: (TR) -> T1xR", CONVERT),
    ("mul", "int float: (T, TN) -> TN", MULTIPLY),
    ("mul", "int float: (TV, T) -> TV", MULTIPLY),
    ("mul", "int float: (T, TRxC) -> TRxC", MULTIPLY),
    ("mul", "int float: (TRxC, T) -> TRxC", MULTIPLY),
    ("mul", "int float: (TV, TV) -> T", Direct(ops.DOT)),
    ("mul", "int uint float: (TR, TRxC) -> TC", PRODUCT),
    ("mul", "int uint float: (TRxC, TC) -> TR", PRODUCT),
    ("mul", "int uint float: (TRxK, TKxC) -> TRxC", PRODUCT),
    ("mul", "int float: (TR, T1xC) -> TRxC", Formula(lambda type, a, b: joined(type, [b * x for x in a.parts()]))),
    # Neighbours.
    ("ddx", UNARY, _derivative(ops.DERIVATIVE_X)),
    ("ddy", UNARY, _derivative(ops.DERIVATIVE_Y)),
    ("ddx_fine", UNARY, _derivative(ops.DERIVATIVE_X, ops.FINE)),
    ("ddy_fine", UNARY, _derivative(ops.DERIVATIVE_Y, ops.FINE)),
    ("ddx_coarse", UNARY, _derivative(ops.DERIVATIVE_X, ops.COARSE)),
    ("ddy_coarse", UNARY, _derivative(ops.DERIVATIVE_Y, ops.COARSE)),
    ("fwidth", UNARY, _derivative(ops.DERIVATIVE_WIDTH)),
]
BARRIERS: Final = {
    "barrier": ops.WORKGROUP_MEMORY,
    "groupMemoryBarrier": ops.WORKGROUP_MEMORY | ops.WITHOUT_WAITING,
    "memoryBarrier": ops.WORKGROUP_MEMORY | ops.TEXTURE_MEMORY | ops.WITHOUT_WAITING,
}
ATOMICS: Final = {
    "atomicAdd": ops.ATOMIC_ADD,
    "atomicAnd": ops.ATOMIC_AND,
    "atomicOr": ops.ATOMIC_OR,
    "atomicXor": ops.ATOMIC_XOR,
    "atomicMin": ops.ATOMIC_MIN,
    "atomicMax": ops.ATOMIC_MAX,
    "atomicExchange": ops.ATOMIC_EXCHANGE,
    "atomicCompareExchange": ops.ATOMIC_COMPARE_EXCHANGE,
}
# For textures of each number of dimensions, which replaces `#`. What is in brackets may be left out.
TEXTURE_ROWS: Final[list[tuple[str, str, Rule]]] = [
    ("tex#D", "(sampler#D<TN>, float#[, int#]) -> TN", Sample(texturing.IMPLICIT, Sample(texturing.TOPMOST))),
    ("tex#Dlod", "(sampler#D<TN>, float4[, int#]) -> TN", Sample(texturing.IN_COORDS)),
    ("tex#Dgrad", "(sampler#D<TN>, float#, float#, float#[, int#]) -> TN", Sample(texturing.BY_GRADIENTS)),
    ("tex#Dfetch", "(sampler#D<TN>, int#[, int]) -> TN", texturing.FETCH),
    ("tex#Dfetch", "(storage#D<TN>, int#) -> TN", texturing.FETCH),
    ("tex#Dstore", "(storage#D<TN>, int#, TN)", texturing.STORE),
    ("tex#Dsize", "(sampler#D<TN>[, int]) -> int#", texturing.SIZE),
    ("tex#Dsize", "(storage#D<TN>) -> int#", texturing.SIZE),
]


def _table() -> dict[str, Intrinsic]:
    rows = ROWS + [(name, "()", Direct(ops.BARRIER, memory)) for name, memory in BARRIERS.items()]
    for count in "123":
        for name, text, rule in TEXTURE_ROWS:
            text = "int uint float: " + text.replace("#", count)
            for form in (re.sub(r"\[.*\]", "", text), text.replace("[", "").replace("]", "")):
                rows.append((name.replace("#", count), form, rule))
        for name, op in ATOMICS.items():
            values = "T, T" if op is ops.ATOMIC_COMPARE_EXCHANGE else "T"
            rows.append((name, f"int uint: (storage{count}D<T>, int{count}, {values}) -> T", TexelAtomic(op)))
    for channel, letter in enumerate("RGBA"):
        for offsets in (0, 1, 4):
            rows.append((f"tex2Dgather{letter}", f"(sampler2D, float2{', int2' * offsets}) -> float4", Gather(channel)))
    table: dict[str, Intrinsic] = {}
    for name, text, rule in rows:
        table.setdefault(name, Intrinsic(name)).signatures[text] = rule
    for name in BARRIERS:
        table[name].stage = "compute"
    return table


INTRINSICS: Final = _table()
