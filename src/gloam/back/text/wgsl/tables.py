"""WGSL's words, types and functions, most of which are the front end's own tables read backwards."""

from typing import Final

from gloam.back.text.dialect import Dialect, Spelling
from gloam.core import ops, textures
from gloam.core.ops import Op
from gloam.core.types import BOOL, F16, F32, I32, U32, Type
from gloam.front.builtins import BY_SIGNATURE, FUNCTIONS
from gloam.front.wgsl.predeclared import PREDECLARED
from gloam.front.wgsl.tokens import WORD_KINDS

# These have a name for each signedness, or give a struct that cannot be named.
EXPANDED: Final = (ops.PACK_4X8, ops.PACK_4X8_CLAMPED, ops.UNPACK_4X8, ops.DOT_4X8, ops.MODF)
NAMES: Final = {(row.op, row.immediate): row.name for row in FUNCTIONS}
ROW_BY_OP: Final = {row.op: row for row in FUNCTIONS if row.matching == BY_SIGNATURE}
SHORT_SCALARS: Final[dict[Type, str]] = {F32: "f", F16: "h", I32: "i", U32: "u"}
BARRIERS: Final = {
    memory: f"{NAMES[ops.BARRIER, memory]}();"
    for memory in (ops.WORKGROUP_MEMORY, ops.STORAGE_MEMORY, ops.TEXTURE_MEMORY)
}
SAMPLE_SUFFIXES: Final = {
    textures.WITH_REFERENCE: "Compare",
    textures.WITH_BIAS: "Bias",
    textures.WITH_LEVEL: "Level",
    textures.WITH_DDX: "Grad",
}
BUILTIN_EXTENSIONS: Final = {
    "clip_distances": "clip_distances",
    "primitive_index": "primitive_index",
    **dict.fromkeys(["subgroup_invocation_id", "subgroup_size", "subgroup_id", "num_subgroups"], "subgroups"),
}


def _rows() -> dict[Op, str | Spelling]:
    rows: dict[Op, str | Spelling] = {
        op: Spelling(*[NAMES.get((op, immediate), "") for immediate in range(4)])
        for op in ROW_BY_OP
        if op not in EXPANDED and op is not ops.BARRIER
    }
    rows[ops.FREXP] = "let parts = frexp(a);\nreturn $T(parts.fract, parts.exp);"
    return rows


DIALECT: Final = Dialect(
    "WGSL",
    {BOOL: ("bool", ""), I32: ("i32", ""), U32: ("u32", "u"), F32: ("f32", ""), F16: ("f16", "h")},
    _rows(),
    frozenset(WORD_KINDS),
    frozenset(PREDECLARED),
    allows_unicode=True,
    has_do=False,
)
