"""Texture and sampler types, and the operands that texture operations take."""

from typing import Final

from mypy_extensions import mypyc_attr

from gloam.core.types import ACCESS_NAMES, F32, I32, READ, U32, VOID, Type, Value, vector

SAMPLED: Final = "sampled"
DEPTH: Final = "depth"
STORED: Final = "storage"
EXTERNAL: Final = "external"  # One plane of RGBA, bound as a sampled texture is.

_LAYOUTS: Final = {
    "unorm snorm uint sint": "r8 rg8 rgba8",
    "unorm snorm uint sint float": "r16 rg16 rgba16",
    "uint sint float": "r32 rg32 rgba32",
    "unorm uint": "rgb10a2",
    "unorm": "bgra8",
    "ufloat": "rg11b10",
}
# The formats of storage textures, by WebGPU's names, with the type of a channel as a shader sees it.
TEXEL_FORMATS: Final[dict[str, Type]] = {
    layout + encoding: {"uint": U32, "sint": I32}.get(encoding, F32)
    for encodings, layouts in _LAYOUTS.items()
    for layout in layouts.split()
    for encoding in encodings.split()
}


class Texture(Type):
    """`element` is the type of a channel. `shape` is 1d, 2d, 2d_array, 3d, cube, cube_array or multisampled_2d."""

    def __init__(self, name: str, kind: str, shape: str, channel: Type, format: str, access: int) -> None:
        super().__init__(name, True, channel)
        self.kind = kind
        self.shape = shape
        self.format = format
        self.access = access
        self.is_arrayed = shape.endswith("_array")
        self.is_cube = shape.startswith("cube")
        self.is_multisampled = shape.startswith("multisampled")
        self.has_levels = kind != STORED and not self.is_multisampled
        self.dimensions: int = {"1d": 1, "3d": 3}.get(shape, 2)  # Of its size.
        self.coordinates: int = 3 if self.is_cube else self.dimensions
        self.texel: Type = F32 if kind == DEPTH else vector(channel, 4)


_textures: Final[dict[str, Texture]] = {}


def texture(kind: str, shape: str, channel: Type = F32, format: str = "", access: int = READ) -> Texture:
    if kind == SAMPLED:
        name = f"texture_{shape}<{channel.name}>"
    elif kind == STORED:
        name, channel = f"texture_storage_{shape}<{format}, {ACCESS_NAMES[access]}>", TEXEL_FORMATS[format]
    else:
        name = f"texture_depth_{shape}" if kind == DEPTH else "texture_external"
    return _textures.get(name) or _textures.setdefault(name, Texture(name, kind, shape, channel, format, access))


class Sampler(Type):
    def __init__(self, name: str) -> None:
        super().__init__(name, True, VOID)


SAMPLER: Final = Sampler("sampler")
COMPARISON_SAMPLER: Final = Sampler("sampler_comparison")


def is_handle(type: Type) -> bool:
    return isinstance(type, (Texture, Sampler))


# A texture operation takes the texture and then those of these operands whose bits are in its immediate, in this order.
WITH_SAMPLER: Final = 1
WITH_COORDS: Final = 2  # Floats with a sampler, and otherwise integers.
WITH_LAYER: Final = 4  # An integer.
WITH_REFERENCE: Final = 8
WITH_BIAS: Final = 16
WITH_LEVEL: Final = 32  # An f32 with a sampler, and otherwise an integer.
WITH_DDX: Final = 64
WITH_DDY: Final = 128
WITH_SAMPLE: Final = 256
WITH_OFFSET: Final = 512  # A constant.
WITH_COMPONENT: Final = 1024  # A constant.
WITH_TEXEL: Final = 2048
OR_ZERO: Final = 4096  # No operand: a load out of bounds gives zero, as in Direct3D, rather than some texel.


@mypyc_attr(free_list_len=1)
class TextureOperands:
    """The operands of a texture operation by role."""

    def __init__(self, operands: list[Value], roles: int) -> None:
        type = operands[0].type
        assert isinstance(type, Texture)
        self.type = type
        self.operands = operands
        self.roles = roles

    def has(self, role: int) -> bool:
        return self.roles & role != 0

    def position(self, role: int) -> int:
        position, earlier = 1, self.roles & role - 1
        while earlier:  # Compiled, this is far quicker than calling `bit_count`.
            position, earlier = position + 1, earlier & earlier - 1
        return position

    def get(self, role: int) -> Value:
        return self.operands[self.position(role)]
