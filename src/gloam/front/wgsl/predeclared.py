"""What names mean when nothing declares them: types, type generators, enumerants and built-in functions."""

from typing import Final

from gloam.core import textures, types
from gloam.core.textures import DEPTH, EXTERNAL, SAMPLED, STORED, texture
from gloam.core.types import BOOL, F16, F32, I32, U32, matrix, vector
from gloam.front.builtins import FUNCTIONS

VECTOR: Final = 0
MATRIX: Final = 1
ARRAY: Final = 2
ATOMIC: Final = 3
POINTER: Final = 4
BUFFER: Final = 5
TEXTURE: Final = 6

ACCESS_MODE: Final = "an access mode"
ADDRESS_SPACE: Final = "an address space"
TEXEL_FORMAT: Final = "a texel format"

SPACES: Final = {
    space.name: space
    for space in (types.FUNCTION, types.PRIVATE, types.WORKGROUP, types.UNIFORM, types.STORAGE, types.IMMEDIATE)
}
SHAPES: Final = {
    SAMPLED: "1d 2d 2d_array 3d cube cube_array multisampled_2d",
    DEPTH: "2d 2d_array cube cube_array multisampled_2d",
    STORED: "1d 2d 2d_array 3d",
}


class Generator:
    """Makes a type from a template list like `form`, which has from `least` to `most` arguments."""

    def __init__(self, family: int, form: str, least: int = 1, most: int = 1, columns: int = 0, rows: int = 0) -> None:
        self.family = family
        self.form = form
        self.least = least
        self.most = most
        self.columns = columns
        self.rows = rows
        self.texture_kind = ""
        self.texture_shape = ""


class Enumerant:
    def __init__(self, kind: str) -> None:
        self.kind = kind


def _table() -> dict[str, object]:
    table: dict[str, object] = {row.name: row for row in FUNCTIONS}
    plain = [BOOL, I32, U32, F32, F16, textures.SAMPLER, textures.COMPARISON_SAMPLER, texture(EXTERNAL, "2d")]
    table.update({type.name: type for type in plain + [texture(DEPTH, shape) for shape in SHAPES[DEPTH].split()]})
    for rows in (2, 3, 4):
        table[f"vec{rows}"] = Generator(VECTOR, "<f32>", rows=rows)
        for suffix, scalar in {"i": I32, "u": U32, "f": F32, "h": F16}.items():
            table[f"vec{rows}{suffix}"] = vector(scalar, rows)
        for columns in (2, 3, 4):
            name = f"mat{columns}x{rows}"
            table[name] = Generator(MATRIX, "<f32>", columns=columns, rows=rows)
            table[name + "f"], table[name + "h"] = matrix(F32, columns, rows), matrix(F16, columns, rows)
    table["array"] = Generator(ARRAY, "<f32, 4>", 1, 2)
    table["atomic"] = Generator(ATOMIC, "<u32>")
    table["ptr"] = Generator(POINTER, "<function, f32>", 2, 3)
    table["buffer"] = Generator(BUFFER, "<64>", 0, 1)
    for kind, prefix, form, count in [
        (SAMPLED, "texture_", "<f32>", 1),
        (STORED, "texture_storage_", "<rgba8unorm, write>", 2),
    ]:
        for shape in SHAPES[kind].split():
            table[prefix + shape] = generator = Generator(TEXTURE, form, count, count)
            generator.texture_kind, generator.texture_shape = kind, shape
    table.update(dict.fromkeys(types.ACCESS_NAMES[1:], Enumerant(ACCESS_MODE)))
    table.update(dict.fromkeys(SPACES, Enumerant(ADDRESS_SPACE)))
    table.update(dict.fromkeys(textures.TEXEL_FORMATS, Enumerant(TEXEL_FORMAT)))
    return table


PREDECLARED: Final = _table()
