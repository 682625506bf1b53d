from gloam.back.text.dialect import Dialect, Spelling
from gloam.core import ops
from gloam.core.constants import zero
from gloam.core.types import F32, I32

ROWS = {ops.CLAMP: Spelling(real="return $T(lower(raise_to(a, b), c));")}
DIALECT = Dialect("a target", {}, ROWS, frozenset(), frozenset())


def test_an_operation_is_expanded_for_the_types_that_its_row_leaves_out():
    assert [DIALECT.lacks(ops.CLAMP, [zero(type)] * 3) for type in (F32, I32)] == [False, True]


def test_a_row_reserves_the_functions_that_it_calls():
    assert DIALECT.reserved == {"lower", "raise_to"}
