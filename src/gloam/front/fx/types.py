"""The types of FX, and how readily one becomes another.

Each has the IR type that holds it. A `floatRxC` is R vectors of C, which makes its rows the IR's columns; a matrix of
integers or bools is an array of its rows. `Nx1` is the same type as a vector, and `1xN` is held as one.
"""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64

from gloam.core import types as core
from gloam.core.types import Type, TypeStore

# The kinds of component, in the order in which an operator promotes them. The reduced ones are held in 32 bits.
BOOLEAN: Final = 0
SIGNED: Final = 2
UNSIGNED: Final = 4
REAL: Final = 6
BASE_NAMES: Final = ["bool", "min16int", "int", "min16uint", "uint", "min16float", "float"]
BASE_SCALARS: Final[list[Type]] = [core.BOOL, core.I32, core.I32, core.U32, core.U32, core.F32, core.F32]
# How well each kind of component (a row) converts to each other (a column).
BASE_RANKS: Final = [
    [5, 4, 4, 4, 4, 4, 4],
    [3, 5, 5, 2, 2, 4, 4],
    [3, 5, 5, 2, 2, 4, 4],
    [3, 1, 1, 5, 5, 4, 4],
    [3, 1, 1, 5, 5, 4, 4],
    [3, 3, 3, 3, 3, 6, 6],
    [3, 3, 3, 3, 3, 6, 6],
]
EXACT_RANK: Final = 32

TEXTURE: Final = "texture"
SAMPLER: Final = "sampler"
STORAGE: Final = "storage"


class DataType:
    """`components` counts the scalars in a value. Only numeric and handle types have an `id`, which is below 256."""

    def __init__(self, name: str, ir: Type = core.VOID, components: int = 0, id: int = 0) -> None:
        self.name = name
        self.ir = ir
        self.components = components
        self.id = id

    def __repr__(self) -> str:
        return self.name


VOID: Final = DataType("void")
STRING: Final = DataType("string")
LIST: Final = DataType("a list in braces")
POISON: Final = DataType("an invalid type")  # Of what has already been reported, so that nothing more is.

_ROW_ARRAYS: Final = TypeStore()


class Numeric(DataType):
    """A scalar, a vector of `rows` components, or a matrix."""

    def __init__(self, base: int, rows: int, columns: int) -> None:
        scalar = BASE_SCALARS[base]
        if rows == 1 or columns == 1:
            ir = core.vector(scalar, rows * columns)
        elif scalar.is_float:
            ir = core.matrix(scalar, rows, columns)
        else:
            ir = _ROW_ARRAYS.array(core.vector(scalar, columns), rows)
        shape = f"{rows}x{columns}" if columns > 1 else str(rows) if rows > 1 else ""
        super().__init__(BASE_NAMES[base] + shape, ir, rows * columns, base * 16 + rows * 4 + columns - 4)
        self.base = base
        self.rows = rows
        self.columns = columns
        self.is_scalar = rows * columns == 1
        self.is_matrix = columns > 1
        self.has_rows = rows > 1 and columns > 1  # In the IR too.
        self.is_float = scalar.is_float


_NUMERICS: Final = [
    Numeric(base, rows, columns) for base in range(7) for rows in range(1, 5) for columns in range(1, 5)
]


def numeric(base: i64, rows: i64 = 1, columns: i64 = 1) -> Numeric:
    return _NUMERICS[base * 16 + rows * 4 + columns - 5]


def rebased(type: Numeric, base: int) -> Numeric:
    return type if base == type.base else numeric(base, type.rows, type.columns)


BOOL: Final = numeric(BOOLEAN)
INT: Final = numeric(SIGNED)
UINT: Final = numeric(UNSIGNED)
FLOAT: Final = numeric(REAL)
FLOAT4: Final = numeric(REAL, 4)


class ArrayType(DataType):
    def __init__(self, element: DataType, length: int, store: TypeStore) -> None:
        super().__init__(f"{element.name}[{length}]", store.array(element.ir, length), element.components * length)
        self.element = element
        self.length = length


class Field:
    """A member of a struct, or whatever else may carry a semantic. `qualifiers` has the bits of `tokens`."""

    def __init__(self, name: str, type: DataType, qualifiers: int, semantic: str, span: int) -> None:
        self.name = name
        self.type = type
        self.qualifiers = qualifiers
        self.semantic = semantic
        self.span = span


class StructType(DataType):
    def __init__(self, name: str, fields: list[Field]) -> None:
        ir = core.natural_struct(name, {field.name: field.type.ir for field in fields})
        super().__init__(name, ir, sum([field.type.components for field in fields]))
        self.fields = fields
        self.indices = ir.indices


class Handle(DataType):
    """A texture, a sampler or a storage. The IR type of one depends on the texture that is behind it."""

    def __init__(self, kind: str, dimensions: int, texel: Numeric, id: int) -> None:
        super().__init__(f"{kind}{dimensions}D" + ("" if texel is FLOAT4 else f"<{texel.name}>"), core.VOID, 0, id)
        self.kind = kind
        self.dimensions = dimensions
        self.texel = texel


def _handles() -> dict[str, Handle]:
    found: dict[str, Handle] = {}
    texels = [numeric(base, count) for base in (SIGNED, UNSIGNED, REAL) for count in range(1, 5)]
    for kind in (TEXTURE, SAMPLER, STORAGE):
        for dimensions in (1, 2, 3):
            for texel in [FLOAT4] if kind == TEXTURE else texels:
                found[f"{kind}{dimensions}D<{texel.name}>"] = Handle(kind, dimensions, texel, 128 + len(found))
    return found


_HANDLES: Final = _handles()


def handle(kind: str, dimensions: int, texel: Numeric = FLOAT4) -> Handle:
    return _HANDLES[f"{kind}{dimensions}D<{numeric(texel.base + texel.base % 2, texel.rows).name}>"]


def _spellings() -> dict[str, DataType]:
    found: dict[str, DataType] = {"void": VOID, "string": STRING}
    for name, base in [(name, base) for base, name in enumerate(BASE_NAMES)] + [("dword", UNSIGNED), ("half", REAL)]:
        found[name] = numeric(base)
        for rows in range(1, 5):
            found[f"{name}{rows}"] = numeric(base, rows)
            for columns in range(1, 5):
                found[f"{name}{rows}x{columns}"] = numeric(base, rows, columns)
    for kind in (TEXTURE, SAMPLER, STORAGE):
        found[kind] = handle(kind, 2)
        for dimensions in (1, 2, 3):
            found[f"{kind}{dimensions}D"] = handle(kind, dimensions)
    return found


SPELLINGS: Final = _spellings()


def merged(left: Numeric, right: Numeric) -> Numeric:
    """What an operator brings both operands to: a scalar spreads, and otherwise the larger is cut down."""
    if left is right:
        return left
    base = max(left.base, right.base)
    if left.is_scalar or right.is_scalar:
        return rebased(right if left.is_scalar else left, base)
    if left.is_matrix != right.is_matrix:
        vector = right if left.is_matrix else left
        return numeric(base, min(vector.rows, left.components, right.components))
    return numeric(base, min(left.rows, right.rows), min(left.columns, right.columns))


def converts(source: DataType, target: DataType) -> bool:
    """Whether an assignment may make the one into the other."""
    if isinstance(source, Numeric) and isinstance(target, Numeric):
        if source.is_scalar or target.is_scalar:
            return True
        if source.is_matrix == target.is_matrix:
            return source.rows >= target.rows and source.columns >= target.columns
        if source.has_rows or target.has_rows:
            return source.components == target.components
        return source.components >= target.components
    if isinstance(source, ArrayType) and isinstance(target, ArrayType):
        return source.length == target.length and converts(source.element, target.element)
    return source is target


def rank(source: DataType, target: DataType) -> int:
    """How well an argument suits a parameter when overloads compete, or 0 if it does not."""
    if isinstance(source, ArrayType) and isinstance(target, ArrayType):
        return rank(source.element, target.element) if source.length == target.length else 0
    if not isinstance(source, Numeric) or not isinstance(target, Numeric):
        return EXACT_RANK if source is target else int(source is LIST and target.components > 1)
    closeness = BASE_RANKS[source.base][target.base]
    if source.rows == target.rows and source.columns == target.columns:
        return closeness * 4 * source.components
    if source.has_rows or target.has_rows:
        return 0
    if source.components == target.components:  # A vector and a matrix of one row.
        return 1 if target.is_matrix else closeness * 3 * source.components
    if source.is_matrix or target.is_matrix:
        return 0
    return closeness * 2 if source.is_scalar else closeness if source.rows > target.rows else 0
