"""What an effect declares, described fully enough to run it. Formats and states have WebGPU's names where it has one.

Names are qualified by their namespaces, as in `ReShade::BackBuffer`.
"""

import struct
from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

Number = bool | int | float
Annotations = dict[str, str | Number | tuple[Number, ...]]

# Where things are bound. In SPIR-V a sampler is one combined image sampler in TEXTURE_GROUP. The other targets have
# its texture there, and its filtering state at the same binding of SAMPLER_GROUP.
UNIFORM_GROUP: Final = 0
TEXTURE_GROUP: Final = 1
STORAGE_GROUP: Final = 2
SAMPLER_GROUP: Final = 3


class Uniform(NamedTuple):
    """A setting, or with a `source` something that the host supplies.

    `default`, `offsets` and `constant_ids` have an item for each component, row by row. In performance mode a setting
    has `constant_ids` and no place in the block; otherwise it is the other way round.
    """

    name: str
    type: str  # As written: `float3`, `int2[4]`.
    scalar: str  # bool, int, uint or float.
    default: tuple[Number, ...]
    annotations: Annotations
    source: str
    offset: int
    size: int
    offsets: tuple[int, ...]
    constant_ids: tuple[int, ...]


class Texture(NamedTuple):
    """One with a `semantic` (COLOR, DEPTH) is the host's, and its size and format here mean nothing."""

    name: str
    dimensions: int
    semantic: str
    annotations: Annotations
    width: int = 1
    height: int = 1
    depth: int = 1
    levels: int = 1
    format: str = "rgba8unorm"


class Sampler(NamedTuple):
    """A filter is nearest or linear. The border of clamp-to-border is zero."""

    name: str
    texture: Texture
    annotations: Annotations
    min_filter: str = "linear"
    mag_filter: str = "linear"
    mipmap_filter: str = "linear"
    anisotropic: bool = False
    address_mode_u: str = "clamp-to-edge"
    address_mode_v: str = "clamp-to-edge"
    address_mode_w: str = "clamp-to-edge"
    lod_min_clamp: float = 0.0
    lod_max_clamp: float = 32.0
    lod_bias: float = 0.0
    srgb: bool = False


class Storage(NamedTuple):
    name: str
    texture: Texture
    level: int = 0


class Target(NamedTuple):
    """What a pixel shader's output number `location` is written to, and how. No `texture` means the back buffer."""

    location: int
    texture: Texture | None
    write_mask: int = 15
    blend: bool = False
    color_source: str = "one"
    color_destination: str = "zero"
    color_operation: str = "add"
    alpha_source: str = "one"
    alpha_destination: str = "zero"
    alpha_operation: str = "add"


class Stencil(NamedTuple):
    compare: str = "always"
    reference: int = 0
    read_mask: int = 255
    write_mask: int = 255
    pass_op: str = "keep"
    fail_op: str = "keep"
    depth_fail_op: str = "keep"


class Entry(NamedTuple):
    """An entry point, with what the module that is built for it alone has at each binding.

    The two entries of a pass never disagree about a binding. A module of several entry points binds each sampler and
    storage at its index in the effect instead.
    """

    name: str
    stage: str
    samplers: dict[int, Sampler]
    storages: dict[int, Storage]
    workgroup_size: tuple[int, ...]


class Pass(NamedTuple):
    """It has `compute` and `dispatch`, or else `vertex` and `targets`. A draw covers the whole of its targets."""

    name: str
    vertex: Entry | None
    pixel: Entry | None
    compute: Entry | None
    targets: list[Target]
    stencil: Stencil | None
    dispatch: tuple[int, ...]
    topology: str = "triangle-list"
    vertex_count: int = 3
    clear: bool = False
    srgb_write: bool = False
    generate_mipmaps: bool = True


class Technique(NamedTuple):
    name: str
    annotations: Annotations
    passes: list[Pass]


class Effect(NamedTuple):
    """`size` is that of the back buffer, which is compiled in. `uniform_size` is that of the block, in bytes."""

    size: tuple[int, int]
    uniform_size: int
    uniforms: list[Uniform]
    textures: list[Texture]
    samplers: list[Sampler]
    storages: list[Storage]
    entries: list[Entry]
    techniques: list[Technique]


def uniform_block(effect: Effect, values: Mapping[str, Sequence[Number]]) -> bytearray:
    """The bytes of the block: the components in `values`, then defaults, or zeros for a uniform with a source."""
    block = bytearray(effect.uniform_size)
    for uniform in effect.uniforms:
        given = list(values.get(uniform.name, ()))
        numbers = given if uniform.source else given + list(uniform.default[len(given) :])
        for offset, number in zip(uniform.offsets, numbers):
            if uniform.scalar == "float":
                struct.pack_into("<f", block, offset, number)
            else:
                struct.pack_into("<I", block, offset, bool(number) if uniform.scalar == "bool" else int(number) % 2**32)
    return block


def sampler_state(sampler: Sampler) -> dict[str, object]:
    """The keywords of a `gloam.Sampler` that filters as this one does."""
    return {
        name: value
        for name, value in sampler._asdict().items()
        if name.endswith("filter") or name.startswith(("address", "lod"))
    }


def constant_names(uniform: Uniform) -> list[str]:
    """What `constants=` calls the components of a setting in performance mode: `Gain`, or `Tint[0]` and so on."""
    count = len(uniform.constant_ids)
    return [uniform.name] if count == 1 else [f"{uniform.name}[{index}]" for index in range(count)]
