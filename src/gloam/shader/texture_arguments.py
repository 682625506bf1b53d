"""Checks the arrays that are given for textures, and the settings that are given for samplers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from math import prod
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from gloam.core import textures
from gloam.core.types import WRITE
from gloam.devices import protocol
from gloam.devices.arrays import DeviceArray
from gloam.devices.cpu.filtering import srgb_mipmaps
from gloam.devices.formats import FORMATS, Format
from gloam.devices.protocol import Device, GenerateMipmaps, Resource, Sampler, Texels, TextureLayout, View
from gloam.ir.module import Global
from gloam.shader.arguments import Argument, Fixed, Mismatch, require_writable

SAMPLER_CHOICES = {"filter": protocol.Filter, "address": protocol.AddressMode, "compare": protocol.Comparison}


@dataclass(frozen=True)
class Texture:
    """An array to bind as a texture, with what a bare array cannot say.

    `format` is a WebGPU name, such as `rgba8unorm-srgb`. `mipmaps` is True to make them, or the further levels.
    """

    texels: NDArray[Any] | DeviceArray
    format: str | None = None
    mipmaps: bool | Sequence[NDArray[Any]] = False


class TextureArgument(Argument):
    """`levels` are those that the user gave, and any others are made from them."""

    def __init__(self, layout: TextureLayout, levels: list[Any], srgb: bool, is_written: bool) -> None:
        self.layout = layout
        self.levels = levels
        self.srgb = srgb
        self.size = prod(layout.size) * layout.format.texel_size
        self.memory = levels[0] if is_written else None
        self.resident = levels[0] if isinstance(levels[0], DeviceArray) else None
        self.leaves_spare = not self.resident

    def send(self, device: Device, spare: Resource | None) -> Resource:
        if self.resident:
            self.texture = self.resident.as_texture(device, self.layout)
        elif isinstance(spare, View) and spare.texture.layout == self.layout:
            self.texture = spare.texture
        else:
            self.texture = device.texture(self.layout)
        for level, array in enumerate(self.levels):
            if not isinstance(array, DeviceArray):
                self.texture.write(self._texels(array, level), level)
        if len(self.levels) < self.layout.levels and self.srgb:
            first = self._texels(np.asarray(self.levels[0]), 0)
            for level, texels in enumerate(srgb_mipmaps(device, self.layout, first), 1):
                self.texture.write(texels, level)
        elif len(self.levels) < self.layout.levels:
            device.record([GenerateMipmaps(self.texture)]).submit()
        return View(self.texture, srgb=self.srgb)

    def _texels(self, array: NDArray[Any], level: int) -> Texels:
        """No format has three channels, so such an array is made opaque."""
        shape, format = self.layout.shape_at(level), self.layout.format
        if array.size == prod(shape):
            return array.reshape(shape)
        texels = np.full(shape, np.iinfo(format.dtype).max if format.encoding.endswith("norm") else 1, format.dtype)
        texels[..., :3] = array.reshape(*shape[:3], 3)
        return texels

    def fetch(self) -> None:
        if not self.resident:
            self.memory[...] = self.texture.read().reshape(self.memory.shape)


def texture_argument(type: textures.Texture, value: Any) -> TextureArgument:
    given = value if isinstance(value, Texture) else Texture(value)
    array, is_written = given.texels, bool(type.access & WRITE)
    if type.is_multisampled:
        raise Mismatch("is multisampled, and only drawing can fill such a texture")
    if not isinstance(array, (np.ndarray, DeviceArray)):
        raise Mismatch(f"needs a numpy array, not {array.__class__.__name__}")
    if is_written and isinstance(array, np.ndarray):
        require_writable(array)
    size, channels = _measure(type, array.shape)
    if channels == 3 and type.kind != textures.STORED and isinstance(array, np.ndarray):
        channels = 4
    name = type.format or given.format
    format = _format(type, name and name.removesuffix("-srgb"), array.dtype, channels)
    srgb = bool(name and name.endswith("-srgb"))
    if srgb and not format.has_srgb_view:
        raise Mismatch(f"cannot be {name}: only rgba8unorm and bgra8unorm have an sRGB form")
    dimension: Literal["1d", "2d", "3d"] = "1d" if type.dimensions == 1 else "3d" if type.dimensions == 3 else "2d"
    most_levels = max(size[: type.dimensions]).bit_length() if type.has_levels and dimension != "1d" else 1
    levels = [array] if isinstance(given.mipmaps, bool) else [array, *map(np.asarray, given.mipmaps)]
    if len(levels) > most_levels:
        raise Mismatch(f"can have {most_levels} levels at this size, not {len(levels)}")
    layout = TextureLayout(format, size, dimension, most_levels if given.mipmaps is True else len(levels))
    for level, each in enumerate(levels[1:], 1):
        if each.dtype != array.dtype or _measure(type, each.shape) != (
            layout.size_at(level),
            _measure(type, array.shape)[1],
        ):
            width, height, _ = layout.size_at(level)
            raise Mismatch(f"needs {width} by {height} texels like those of level 0 for level {level}")
    return TextureArgument(layout, levels, srgb, is_written)


def _measure(type: textures.Texture, shape: tuple[int, ...]) -> tuple[tuple[int, int, int], int]:
    """The size of the texture that an array of this shape holds, and how many channels it has."""
    axes = ["depth", "height", "width"][-type.dimensions :]
    if type.is_arrayed or type.is_cube:
        axes.insert(0, "layers")
    *extent, channels = shape if len(shape) > len(axes) else (*shape, 1)
    if len(extent) != len(axes) or not 1 <= channels <= 4 or 0 in extent:
        raise Mismatch(f"needs an array of shape ({', '.join(axes)}, channels) with up to 4 channels, not {shape}")
    width, height, depth = (*reversed(extent), 1, 1)[:3]
    if type.is_cube and (width != height or (depth % 6 if type.is_arrayed else depth != 6)):
        raise Mismatch(f"needs six square layers for a cube, not the shape {shape}")
    return (width, height, depth), channels


def _format(type: textures.Texture, name: str | None, dtype: np.dtype[Any], channels: int) -> Format:
    suitable = [format for format in FORMATS.values() if _suits(format, type)]
    candidates = [format for format in suitable if format.name == name or not (name or format.is_packed)]
    for format in candidates:
        if (format.dtype, format.components) == (dtype, channels):
            return format
    if not candidates:
        raise Mismatch(f"cannot be {name}", f"choose from {', '.join(format.name for format in suitable)}")
    dtypes = " or ".join(dict.fromkeys(format.dtype.name for format in candidates))
    counts = " or ".join(dict.fromkeys(str(format.components) for format in candidates))
    raise Mismatch(f"needs texels of {counts} channels of {dtypes}, not of {channels} of {dtype}")


def _suits(format: Format, type: textures.Texture) -> bool:
    if type.kind == textures.DEPTH:
        return format.aspect == "depth"
    return textures.TEXEL_FORMATS.get(format.name) is type.element


def sampler_argument(variable: Global, value: Any) -> Fixed:
    """`value` is a Sampler, its settings by name, or the one filter to use throughout."""
    names = [field.name for field in fields(Sampler)]
    if isinstance(value, str):
        value = {name: value for name in names if name.endswith("filter")}
    if isinstance(value, Mapping):
        if unknown := [name for name in value if name not in names]:
            raise Mismatch(f"has no setting `{unknown[0]}`", f"there are {', '.join(names)}")
        value = Sampler(**value)
    if not isinstance(value, Sampler):
        raise Mismatch(f'needs a `gloam.Sampler`, "linear" or "nearest", not {type(value).__name__}')
    for name in names:
        setting = getattr(value, name)
        choices = next((get_args(kind) for word, kind in SAMPLER_CHOICES.items() if word in name), None)
        if not (setting in choices if choices else isinstance(setting, Real)) and (name, setting) != ("compare", None):
            raise Mismatch(f"cannot have {name}={setting!r}", f"choose from {', '.join(choices)}" if choices else "")
    if (value.compare is None) == (variable.type is textures.COMPARISON_SAMPLER):
        raise Mismatch(f"needs a sampler {'with' if value.compare is None else 'without'} `compare`")
    return Fixed(value)
