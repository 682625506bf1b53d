"""What tables can say of a target: its words, its scalar types, and how it spells each operation."""

import re
from typing import Final

from gloam.core import ops
from gloam.core.expansions import EXPANSIONS
from gloam.core.ops import Op
from gloam.core.types import Matrix, Scalar, Type, Value, Vector

# No target but WGSL takes scalars for these.
_OF_VECTORS: Final = {ops.DOT, ops.LENGTH, ops.DISTANCE, ops.NORMALIZE, ops.FACE_FORWARD, ops.REFLECT, ops.REFRACT}
_PLACEHOLDER: Final = re.compile(r"\$([0-3TNAUIF])")
_CALL: Final = re.compile(r"(?<![$\w])\w+(?=\()")


class Form:
    """A function's name; a call, with `$0` to `$3` for the operands; or, if it ends in `;`, the body of a helper
    function whose parameters are `a` to `d`.

    In the last two, `$T` is the type of the result and `$N` is that without a sign; `$A` is the type of the first
    operand, and `$U`, `$I` and `$F` have its shape in u32, i32 and f32. No name may hide a function that it calls.
    """

    def __init__(self, text: str) -> None:
        self.pieces: list[str] = _PLACEHOLDER.split(text)  # Text and placeholders, in turn.
        self.is_name = text.isidentifier()
        self.is_helper = text.endswith(";")
        self.calls: list[str] = [text] if self.is_name else _CALL.findall(text)


class Spelling:
    """The forms of one operation: by its immediate, unless there is a form for its first operand's kind of type.

    With no form, an operator is used.
    """

    def __init__(self, *forms: str, real: str = "", signed: str = "", vector: str = "", truths: str = "") -> None:
        self.forms = [_form(text) for text in forms]
        self.real = _form(real)
        self.signed = _form(signed)
        self.vector = _form(vector)
        self.truths = _form(truths or vector)  # For a vector of bools.

    def form(self, type: Type, immediate: int) -> Form | None:
        if isinstance(type, Vector):
            special = self.truths if type.is_bool else self.vector
            if special is not None:
                return special
        if type.is_float and self.real is not None:
            return self.real
        if type.is_signed and self.signed is not None:
            return self.signed
        return self.forms[immediate] if self.forms else None

    def calls(self) -> list[str]:
        forms = [*self.forms, self.real, self.signed, self.vector, self.truths]
        return [name for form in forms if form is not None for name in form.calls]


def _form(text: str) -> Form | None:
    return Form(text) if text else None


def same_names(names: str) -> dict[Op, str | Spelling]:
    """Rows for the operations that a target calls what the IR does."""
    wanted = names.split()
    return {op: op.name for op in ops.ALL if op.name in wanted}


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def shaped_words(scalars: str, shapes: str = " 1 2 3 4") -> frozenset[str]:
    """`float`, `float2`, `float2x3` and so on."""
    suffixes = shapes.split(" ") + [f"{columns}x{rows}" for columns in "1234" for rows in "1234"]
    return frozenset([scalar + suffix for scalar in scalars.split() for suffix in suffixes])


class Dialect:
    """`scalars` has the name of each type and the suffix of its literals, or None if they are written as conversions.

    No name may be one of `keywords`, or start with a small letter and end in one of `vendor_suffixes`. Only a member
    may be one of `builtins`, and anything but a struct one of `qualifiers`. `bit_functions` has, for a float type,
    what makes its bits unsigned and what makes them a float again. Where a dialect
    - `allows_unicode`, names may have letters beyond ASCII;
    - `has_do`, a loop can test its condition at the end;
    - `has_precise`, that word on a variable keeps its arithmetic from being fused or reordered;
    - `has_struct_literals`, an array or a struct can be made within an expression;
    - `scopes_counters`, what a `for` declares is gone after it;
    - has `members_hide_types`, as C++ does, a member cannot share its name with the type of another.
    """

    def __init__(
        self,
        name: str,
        scalars: dict[Type, tuple[str, str | None]],
        rows: dict[Op, str | Spelling],
        keywords: frozenset[str],
        builtins: frozenset[str],
        bit_functions: dict[Type, tuple[str, str]] | None = None,
        *,
        vendor_suffixes: tuple[str, ...] = (),
        qualifiers: frozenset[str] = frozenset(),
        allows_unicode: bool = False,
        has_do: bool = True,
        has_precise: bool = False,
        has_struct_literals: bool = True,
        scopes_counters: bool = True,
        members_hide_types: bool = False,
    ) -> None:
        self.name = name
        self.allows_unicode = allows_unicode
        self.has_do = has_do
        self.has_precise = has_precise
        self.has_struct_literals = has_struct_literals
        self.scopes_counters = scopes_counters
        self.members_hide_types = members_hide_types
        self.scalars = scalars
        self.keywords = keywords
        self.vendor_suffixes = vendor_suffixes
        self.qualifiers = qualifiers
        self.bit_functions = bit_functions or {}
        self.spellings: list[Spelling | None] = [None] * len(ops.ALL)
        for op, row in rows.items():
            self.spellings[op.index] = Spelling(row) if isinstance(row, str) else row
        called = [name for spelling in self.spellings if spelling is not None for name in spelling.calls()]
        self.reserved = keywords | builtins | frozenset(called)

    def lacks(self, op: Op, operands: list[Value]) -> bool:
        """Asked of the operations that have an expansion, and of those that work on each component of a matrix."""
        first = operands[0].type
        if op not in EXPANSIONS:
            matrices = isinstance(first, Matrix) + (len(operands) == 2 and isinstance(operands[1].type, Matrix))
            return not (matrices == 2 if op is ops.ADD or op is ops.SUBTRACT else op is ops.MULTIPLY and matrices == 1)
        if op in _OF_VECTORS and (isinstance(first, Scalar) or first.is_integer):
            return True
        spelling = self.spellings[op.index]
        return op is not ops.PRODUCT and (spelling is None or spelling.form(first, 0) is None)
