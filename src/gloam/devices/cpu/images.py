"""Textures as a shader sees them: a plane of 32-bit numbers for each channel, rounded to what the format holds."""

import numpy as np

from gloam.core.types import F16
from gloam.devices.cpu.lanes import Array, Lanes, Tree, choose, clamped, greatest, least
from gloam.devices.formats import Format
from gloam.devices.protocol import Device, Texels, Texture, TextureLayout


def _highest(format: Format, channel: int) -> int:
    return (1 << format.bits[channel] - (format.encoding in ("snorm", "sint"))) - 1


def lowest_shade(format: Format) -> int | None:
    """Where a normalised format's range starts."""
    return {"unorm": 0, "snorm": -1}.get(format.encoding)


def _encoded(format: Format, channel: int, value: Lanes) -> Lanes:
    """The number that is stored for a channel, though perhaps not yet in the dtype that stores it."""
    highest, lowest = _highest(format, channel), lowest_shade(format)
    if lowest is not None:
        return np.rint(clamped(value, lowest, 1) * highest)
    if format.encoding == "sint":  # An effect may see a texture with the other signedness.
        return clamped(value.astype(np.int32, copy=False), -highest - 1, highest)
    if format.encoding == "uint":
        return least(value.astype(np.uint32, copy=False), highest)
    if format.encoding == "ufloat":  # A half without its sign and its last bits.
        return np.clip(value, 0, F16.largest).astype(np.float16).view(np.uint16) >> 15 - format.bits[channel]
    return value.astype(format.dtype, copy=False)


def _decoded(format: Format, channel: int, stored: Lanes) -> Lanes:
    if format.encoding == "ufloat":
        return (stored.astype(np.uint16) << 15 - format.bits[channel]).view(np.float16)
    if lowest_shade(format) is None:
        return stored
    shade = np.divide(stored, _highest(format, channel), dtype=np.float32)
    return greatest(shade, -1) if format.encoding == "snorm" else shade


def rounded(format: Format, channel: int, value: Lanes) -> Lanes:
    """The nearest value that a channel holds."""
    if format.encoding == "float" and format.bits[channel] == 16 and value.dtype == np.float32:
        return _to_half_precision(value)
    return _decoded(format, channel, _encoded(format, channel, value))


def _to_half_precision(value: Lanes) -> Lanes:
    """Several times faster than numpy's conversion there and back."""
    power = (value.view(np.uint32) & 0x7F800000).view(np.float32).clip(2.0**-14, 2.0**15)
    bias = power * (3 << 12)  # Its last bit is worth a half's.
    nearest = (value + bias - bias).clip(-F16.largest, F16.largest)  # As in Direct3D, no number overflows.
    return choose(np.isinf(value), value, nearest)


def with_defaults(channels: list[Lanes]) -> Tree:
    """Four channels, from the first few."""
    return (*channels, *map(channels[0].dtype.type, (0, 0, 0, 1)[len(channels) :]))


def to_srgb(linear: Lanes) -> Lanes:
    curved = 1.055 * np.exp2(np.log2(greatest(linear, 0.003)) / 2.4) - 0.055
    return choose(linear > 0.0031308, curved, linear * 12.92)


_SHADES = np.arange(256) / 255
_LINEAR_SHADES = np.where(_SHADES <= 0.04045, _SHADES / 12.92, ((_SHADES + 0.055) / 1.055) ** 2.4).astype(np.float32)


def from_srgb(shades: Array) -> Array:
    """For values that eight bits hold."""
    return _LINEAR_SHADES.take((shades * 255 + 0.5).astype(np.uint8))


class Image(Texture):
    """Each of `planes` has the texels of every level, one level after another from its place in `starts`."""

    def __init__(self, device: Device, layout: TextureLayout) -> None:
        super().__init__(device, layout)
        self.format = layout.format
        self.sizes = np.array([layout.size_at(level) for level in range(layout.levels)], np.intp)
        self.starts = np.r_[0, self.sizes.prod(axis=1).cumsum()]
        dtype = {"uint": np.uint32, "sint": np.int32}.get(self.format.encoding, np.float32)
        self.planes: Array = np.zeros((len(self.format.bits), self.starts[-1]), dtype)
        self._linear: list[Array] = []

    def at_level(self, plane: Array, level: int) -> Array:
        """A level of one plane, or of all, with the axes (depth or layer, row, column) last."""
        shape = (*plane.shape[:-1], *self.sizes[level, ::-1])
        return plane[..., self.starts[level] : self.starts[level + 1]].reshape(shape)

    def seen(self, srgb: bool) -> list[Array]:
        """The planes to read."""
        if srgb and not self._linear:
            self._linear = [*map(from_srgb, self.planes[:3]), self.planes[3]]
        return self._linear if srgb else list(self.planes)

    def changing(self) -> Array:
        """The planes to write."""
        self._linear = []
        return self.planes

    def _host_order(self) -> list[int]:
        return [2, 1, 0, 3] if self.format.name.startswith("bgra") else list(range(len(self.planes)))

    def write(self, texels: Texels, level: int = 0) -> None:
        format, planes = self.format, self.at_level(self.changing(), level)
        for position, channel in enumerate(self._host_order()):
            if format.is_packed:
                stored = texels[..., 0] >> sum(format.bits[:channel]) & (1 << format.bits[channel]) - 1
            else:
                stored = texels[..., position]
            planes[channel] = _decoded(format, channel, stored)

    def read(self, level: int = 0) -> Texels:
        format, planes = self.format, self.at_level(self.planes, level)
        texels: Texels = np.zeros(self.layout.shape_at(level), format.dtype)
        for position, channel in enumerate(self._host_order()):
            stored = _encoded(format, channel, planes[channel])
            if format.is_packed:
                texels[..., 0] |= stored.astype(np.uint32) << sum(format.bits[:channel])
            else:
                texels[..., position] = stored
        return texels


def image_of(texture: Texture) -> Image:
    assert isinstance(texture, Image)
    return texture
