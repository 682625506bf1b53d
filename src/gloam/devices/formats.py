"""Texture formats, by WebGPU's names, and how the host holds their texels."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from gloam.core.textures import TEXEL_FORMATS


@dataclass(frozen=True)
class Format:
    """On the host a texel is `components` numbers of `dtype`, in the order of the name: bgra8unorm starts with blue.

    `bits` has the width of each channel. A format that `is_packed` has them all in one uint32, red lowest.
    `encoding` is unorm, snorm, uint, sint, float or ufloat. `aspect` is color, depth or stencil.
    """

    name: str
    bits: tuple[int, ...]
    encoding: str
    aspect: str = "color"

    @property
    def is_packed(self) -> bool:
        return len(set(self.bits)) > 1

    @property
    def is_integer(self) -> bool:
        return self.encoding in ("uint", "sint")

    @property
    def has_srgb_view(self) -> bool:
        return self.name in ("rgba8unorm", "bgra8unorm")

    @property
    def components(self) -> int:
        return 1 if self.is_packed else len(self.bits)

    @property
    def texel_size(self) -> int:
        return sum(self.bits) // 8

    @property
    def dtype(self) -> np.dtype[Any]:
        kind = {"float": "f", "snorm": "i", "sint": "i"}.get(self.encoding, "u")
        return np.dtype(f"{kind}{self.texel_size // self.components}")


def _color_format(name: str) -> Format:
    layout, encoding = re.split(r"(?<=\d)(?=\D+$)", name)
    bits = [int(width) for channels, width in re.findall(r"(\D+)(\d+)", layout) for _ in channels]
    return Format(name, tuple(bits), encoding)


FORMATS = {
    format.name: format
    for format in (
        *map(_color_format, TEXEL_FORMATS),
        Format("depth16unorm", (16,), "unorm", "depth"),
        Format("depth32float", (32,), "float", "depth"),
        Format("stencil8", (8,), "uint", "stencil"),
    )
}
