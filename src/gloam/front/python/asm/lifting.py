"""Turns the instructions that compute into operations of the IR, mostly by reading the table of spellings backwards.

A lifter gives None for an instruction that it cannot express. That one stays raw, and if it is wrong, the validator
says why. Where SPIR-V leaves a result undefined, as for a division by zero, the IR's own meaning applies.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from gloam.core import ops, types
from gloam.core.ops import Op
from gloam.core.terms import Term
from gloam.core.types import BOOL, U32, Array, Matrix, Scalar, Shaped, Struct, Type, Value, Vector, vector, with_scalar
from gloam.front.builtins import BY_SIGNATURE, FUNCTIONS, Builtin
from gloam.front.python.asm.reading import Line
from gloam.front.python.asm.scope import Scope, wrong
from gloam.front.python.builtin_calls import resolve
from gloam.front.python.conversions import concrete
from gloam.front.python.library import MATH
from gloam.front.python.markers import tuple_of
from gloam.front.python.operators import MODULO, PRODUCT, binary
from gloam.front.python.stage_values import require_stage
from gloam.spirv import glsl, grammar, op, spellings
from gloam.spirv.spellings import EXTENDED, Spelling

SIGNED_BY_SIZE: Final[dict[int, Type]] = {1: types.I8, 2: types.I16, 4: types.I32, 8: types.I64}


class Site:
    """An instruction whose operands are all values. `type` is that of its result, unless that is to be inferred."""

    def __init__(self, scope: Scope, line: Line, opcode: int, type: Type | None, values: list[Value]) -> None:
        self.scope = scope
        self.builder = scope.builder
        self.line = line
        self.opcode = opcode
        self.type = type
        self.values = values
        self.terms = [scope.builder.term(value) for value in values]


Lifter = Callable[[Site], Value | None]


def with_sign(term: Term, is_signed: bool) -> Term:
    """SPIR-V takes the signedness of an integer from the instruction, and the IR takes it from the type."""
    if not term.type.is_integer:
        return term
    return term.convert(SIGNED_BY_SIZE[term.type.scalar.size]) if is_signed else term.unsigned()


def signed_for(spelling: Spelling, opcode: int, term: Term) -> Term:
    """The first operand, in a type for which `spelling` gives this opcode if there is one."""
    return term if spelling.for_type(term.type) == opcode else with_sign(term, not term.type.is_signed)


def _reversed(table: dict[Op, Spelling]) -> dict[int, Op]:
    return {code: row for row, each in table.items() for code in (each.real, each.signed, each.unsigned, each.boolean)}


_OPERATIONS: Final = _reversed(spellings.DIRECT)
_ROWS: Final[dict[Op, list[Builtin]]] = {
    each: [row for row in FUNCTIONS if row.op is each and row.matching == BY_SIGNATURE] for each in ops.ALL
}
# These differ from the instructions that the IR is spelt with only where their results are undefined.
_SYNONYMS: Final = {
    EXTENDED + glsl.FMin: EXTENDED + glsl.NMin,
    EXTENDED + glsl.FMax: EXTENDED + glsl.NMax,
    EXTENDED + glsl.FClamp: EXTENDED + glsl.NClamp,
    EXTENDED + glsl.Round: EXTENDED + glsl.RoundEven,
}


def _is_plain(type: Type) -> bool:
    return isinstance(type, (Scalar, Vector))


def _function(site: Site) -> Value | None:
    """An instruction that is a built-in function, whose signatures then check it."""
    opcode = _SYNONYMS.get(site.opcode, site.opcode)
    operation = _OPERATIONS[opcode]
    spelling, terms = spellings.DIRECT[operation], site.terms
    first = signed_for(spelling, opcode, terms[0])
    if operation is ops.EXTRACT_BITS or operation is ops.INSERT_BITS:
        terms = (
            [first]
            + [with_sign(each, first.type.is_signed) for each in terms[1:-2]]
            + [_count(each) for each in terms[-2:]]
        )
    else:
        is_signed = first.type.is_signed or not first.type.is_integer
        terms = [first] + [with_sign(each, is_signed) for each in terms[1:]]
    for row in _ROWS[operation]:
        for given in (terms, [with_sign(each, False) for each in terms]):
            found = resolve(row, [each.type for each in given])
            if found is not None and spelling.for_type(given[0].type) == opcode:
                return site.builder.emit(operation, found.result, [each.value for each in given])
    return None


def _count(term: Term) -> Term:
    return term.convert(U32) if term.type.is_integer else term


def _alike(site: Site, first: Term) -> list[Term] | None:
    """The operands in one type, which must be of the kind that the instruction's name tells."""
    name = site.line.name
    terms = [with_sign(each, first.type.is_signed) for each in site.terms]
    type = first.type
    is_right = type.is_float if name.startswith("OpF") else type.is_bool if "Logical" in name[:9] else type.is_integer
    return terms if is_right and _is_plain(type) and all(each.type is type for each in terms) else None


def _operator(site: Site) -> Value | None:
    operation = _OPERATIONS[site.opcode]
    terms = _alike(site, signed_for(spellings.DIRECT[operation], site.opcode, site.terms[0]))
    if terms is None:
        return None
    if operation is ops.NEGATE:
        return (-with_sign(terms[0], True)).value
    if operation is ops.XOR and terms[0].type.is_bool:
        operation = ops.NOT_EQUAL
    return site.builder.apply(operation, [each.value for each in terms])


def _wide(site: Site) -> Value | None:
    terms = _alike(site, with_sign(site.terms[0], site.opcode == op.SMulExtended))
    if terms is None:
        return None
    pair = terms[0].make(_OPERATIONS[site.opcode], tuple_of([terms[0].type] * 2), terms)
    type = site.type or tuple_of([site.values[0].type] * 2)
    if not isinstance(type, Struct) or [member.type for member in type.members] != [site.values[0].type] * 2:
        return None
    return (
        pair.value
        if type is pair.type
        else pair.make(ops.CONSTRUCT, type, [each.convert(type.part(0).scalar) for each in pair.parts()]).value
    )


def _shift(site: Site) -> Value | None:
    value, amount = site.terms
    if not (value.type.is_integer and amount.type.is_integer and value.type.count == amount.type.count):
        return None
    operation = _OPERATIONS[site.opcode]
    return signed_for(spellings.DIRECT[operation], site.opcode, value).apply(operation, amount.convert(U32)).value


def _modulo(site: Site) -> Value | None:
    terms = _alike(site, with_sign(site.terms[0], True))
    return (
        None
        if terms is None
        else concrete(site.scope.body, binary(site.scope.body, MODULO, terms[0].value, terms[1].value))
    )


def _unordered(*opposites: Op) -> Lifter:
    """A comparison that holds for NaN is the negation of one that does not."""

    def lift(site: Site) -> Value | None:
        terms = _alike(site, site.terms[0])
        if terms is None:
            return None
        holds = terms[0].apply(opposites[0], terms[1])
        holds = holds if len(opposites) == 1 else holds | terms[0].apply(opposites[1], terms[1])
        return (holds if site.opcode == op.FOrdNotEqual else holds.apply(ops.NOT)).value

    return lift


def _classification(name: str) -> Lifter:
    def lift(site: Site) -> Value | None:
        body, value = site.scope.body, site.values[0]
        return concrete(body, MATH[name].call(body, [value])) if value.type.is_float and _is_plain(value.type) else None

    return lift


def _conversion(source: str, target: str) -> Lifter:
    """Each kind is "float", "signed" or "unsigned"."""

    def lift(site: Site) -> Value | None:
        term, type = with_sign(site.terms[0], source == "signed"), site.type
        if type is None:
            raise wrong(f"the type that {site.line.name} converts to cannot be inferred", "write it in place of `_`")
        if not _is_plain(type) or not _is_plain(term.type) or type.count != term.type.count:
            return None
        if (
            term.type.is_bool
            or type.is_bool
            or (term.type.is_float, type.is_float) != (source == "float", target == "float")
        ):
            return None
        return term.convert(with_sign(term.number(type, 0), target == "signed").type.scalar).value

    return lift


def _bitcast(site: Site) -> Value | None:
    source, type = site.values[0].type, site.type
    if type is None or not _is_plain(type) or not _is_plain(source) or type.is_bool or source.is_bool:
        return None
    is_same_size = source.scalar.size * max(source.count, 1) == type.scalar.size * max(type.count, 1)
    return site.builder.emit(ops.BITCAST, type, site.values) if is_same_size else None


def _select(site: Site) -> Value | None:
    test, first, second = site.values
    if (
        first.type is not second.type
        or not _is_plain(first.type)
        or test.type not in (BOOL, with_scalar(first.type, BOOL))
    ):
        return None
    return site.builder.apply(ops.SELECT, [second, first, test])


def _construct(site: Site) -> Value | None:
    values, type = site.values, site.type
    if type is None and values and all(_is_plain(each.type) for each in values):
        count = sum([max(each.type.count, 1) for each in values])
        type = vector(values[0].type.scalar, count) if 2 <= count <= 4 else None
    if isinstance(type, Vector):
        fits = all(_is_plain(each.type) and each.type.scalar is type.scalar for each in values)
        fits = fits and len(values) > 1 and sum([max(each.type.count, 1) for each in values]) == type.count
    elif isinstance(type, (Matrix, Array, Struct)) and type.is_constructible:
        fits = [each.type for each in values] == [type.part(index) for index in range(type.count)]
    else:
        return None
    return site.builder.emit(ops.CONSTRUCT, type, values) if fits else None


def _path(site: Site, whole: Value) -> list[Value]:
    """The composite, and each part on the way to the one that the instruction's literals pick."""
    path = [whole]
    for index in site.line.words:
        type = path[-1].type
        if not isinstance(type, (Shaped, Array, Struct)) or index >= type.count:
            raise wrong(f"{type.name} has no part {index}")
        path.append(site.builder.extract(path[-1], index))
    return path


def _insert(site: Site) -> Value | None:
    value, path = site.values[0], _path(site, site.values[1])
    if value.type is not path[-1].type:
        return None
    for whole, index in zip(path[-2::-1], site.line.words[::-1], strict=True):
        value = site.builder.emit(ops.INSERT, whole.type, [whole, value], index)
    return value


def _shuffle(site: Site) -> Value | None:
    first, second = site.values[0].type, site.values[1].type
    lanes = [0 if lane == 0xFFFFFFFF else lane for lane in site.line.words]
    if not isinstance(first, Vector) or not isinstance(second, Vector) or first.scalar is not second.scalar:
        return None
    if not 2 <= len(lanes) <= 4 or max(lanes) >= first.count + second.count:
        return None
    return site.builder.emit(ops.SWIZZLE, vector(first.scalar, len(lanes)), site.values, ops.pack_lanes(lanes))


def _dynamic(site: Site) -> Value | None:
    whole, index = site.terms[0], site.terms[-1]
    if not isinstance(whole.type, Vector) or not index.type.is_integer or index.type.count:
        return None
    if site.opcode == op.VectorExtractDynamic:
        return site.builder.index(whole.value, index.convert(U32).value)
    if site.values[1].type is not whole.type.scalar:
        return None
    parts = [index.apply(ops.EQUAL, lane).choose(site.terms[1], part) for lane, part in enumerate(whole.parts())]
    return whole.make(ops.CONSTRUCT, whole.type, parts).value


def _product(left: type, right: type) -> Lifter:
    def lift(site: Site) -> Value | None:
        a, b = site.values
        if not isinstance(a.type, left) or not isinstance(b.type, right):
            return None
        if not a.type.is_float or a.type.scalar is not b.type.scalar:
            return None
        if not b.type.count:
            return site.builder.apply(ops.MULTIPLY, [a, b])
        return concrete(site.scope.body, binary(site.scope.body, PRODUCT, a, b))

    return lift


def _derivative(operation: Op, immediate: int) -> Lifter:
    def lift(site: Site) -> Value | None:
        row = _ROWS[operation][0]
        require_stage(site.scope.body, site.line.name, row.stages)
        found = resolve(row, [site.values[0].type])
        return None if found is None else site.builder.emit(operation, found.result, site.values, immediate)

    return lift


def _lifters() -> dict[int, Lifter]:
    table: dict[int, Lifter] = {code: _function if _ROWS[each] else _operator for code, each in _OPERATIONS.items()}
    table.update(dict.fromkeys(_SYNONYMS, _function))
    for operation, codes in spellings.DERIVATIVES.items():
        table.update({code: _derivative(operation, immediate) for immediate, code in enumerate(codes)})
    by_names: dict[str, Lifter] = {
        "IAddCarry ISubBorrow UMulExtended SMulExtended": _wide,
        "ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic": _shift,
        "SMod FMod": _modulo,
        "FOrdNotEqual FUnordEqual": _unordered(ops.LESS, ops.GREATER),
        "FUnordLessThan": _unordered(ops.GREATER_EQUAL),
        "FUnordLessThanEqual": _unordered(ops.GREATER),
        "FUnordGreaterThan": _unordered(ops.LESS_EQUAL),
        "FUnordGreaterThanEqual": _unordered(ops.LESS),
        "IsNan": _classification("isnan"),
        "IsInf": _classification("isinf"),
        "ConvertFToS": _conversion("float", "signed"),
        "ConvertFToU": _conversion("float", "unsigned"),
        "ConvertSToF": _conversion("signed", "float"),
        "ConvertUToF": _conversion("unsigned", "float"),
        "SConvert": _conversion("signed", "signed"),
        "UConvert": _conversion("unsigned", "unsigned"),
        "FConvert": _conversion("float", "float"),
        "Dot": lambda site: _function(site) if site.values[0].type.is_float else None,
        "Bitcast": _bitcast,
        "Select": _select,
        "CopyObject": lambda site: site.values[0],
        "CompositeConstruct": _construct,
        "CompositeExtract": lambda site: _path(site, site.values[0])[-1],
        "CompositeInsert": _insert,
        "VectorShuffle": _shuffle,
        "VectorExtractDynamic VectorInsertDynamic": _dynamic,
        "VectorTimesScalar": _product(Vector, Scalar),
        "MatrixTimesScalar": _product(Matrix, Scalar),
        "VectorTimesMatrix": _product(Vector, Matrix),
        "MatrixTimesVector": _product(Matrix, Vector),
        "MatrixTimesMatrix": _product(Matrix, Matrix),
    }
    table.update({code: lifter for names, lifter in by_names.items() for code in grammar.opcodes(names)})
    return table


LIFTERS: Final = _lifters()
