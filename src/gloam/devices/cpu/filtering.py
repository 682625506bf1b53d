"""Reads a texture between its texels, as Vulkan describes it, with the eight bits of a texel that GPUs keep."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product
from operator import add
from typing import NamedTuple

import numpy as np

from gloam.devices.cpu.images import Image, rounded, to_srgb
from gloam.devices.cpu.lanes import Array, Lanes, choose, clamped, counting, greatest
from gloam.devices.formats import FORMATS
from gloam.devices.protocol import AddressMode, Device, Texels, TextureLayout

SUBTEXELS = 256
SPARSEST_COLUMNS = 8  # Moving whole rows pays if at least one texel in this many is wanted.


class Tap(NamedTuple):
    """A texel's index along one axis, and its weight, where None stands for 1."""

    at: Lanes
    weight: Lanes = None


Taps = list[Tap]


def times(a: Lanes, b: Lanes) -> Lanes:
    return a if b is None else b if a is None else a * b


def _clamped(index: Lanes, size: Lanes) -> Lanes:
    return clamped(index, 0, size - 1)


def _repeated(index: Lanes, size: Lanes) -> Lanes:
    return index - index // size * size  # numpy divides by a scalar much faster than it takes a remainder.


def _mirrored(index: Lanes, size: Lanes) -> Lanes:
    index = _repeated(index, size * 2)
    return np.minimum(index, size * 2 - 1 - index)


ADDRESS_MODES: dict[AddressMode, Callable[[Lanes, Lanes], Lanes]] = {
    "clamp-to-edge": _clamped,
    "clamp-to-border": _clamped,
    "repeat": _repeated,
    "mirror-repeat": _mirrored,
}


def wrapped(tap: Tap, size: Lanes, mode: AddressMode) -> Tap:
    index = ADDRESS_MODES[mode](tap.at, size)
    if mode == "clamp-to-border":
        return Tap(index, times(tap.weight, (index == tap.at).astype(np.float32)))
    return Tap(index, tap.weight)


def straddle(coordinate: Lanes, size: Lanes) -> tuple[Lanes, Lanes]:
    """The texel whose centre is at or before a coordinate, and how far that is on the way to the next."""
    position = np.rint(coordinate * (size * SUBTEXELS).astype(np.float32)) * (1 / SUBTEXELS) - 0.5
    first = np.floor(position)
    return first.astype(np.intp), greatest(position - first, 0)


def taps_at(coordinate: Lanes, size: Lanes, is_linear: Lanes) -> Taps:
    """The texels that a filter reads along one axis, before they are wrapped."""
    if not is_linear.any():
        return [Tap(np.floor(coordinate * size.astype(np.float32)).astype(np.intp))]
    first, fraction = straddle(coordinate, size)
    if is_linear.ndim:
        fraction = choose(is_linear, fraction, (fraction >= 0.5).astype(np.float32))
    return [Tap(first, 1 - fraction), Tap(first + 1, fraction)] if fraction.any() else [Tap(first)]


def corners(image: Image, level: Lanes, xs: Taps, ys: Taps, zs: Taps) -> Taps:
    """Each meeting of the taps along the three axes, by its index in a plane."""
    width, height = image.sizes[level, 0], image.sizes[level, 1]
    rows = [
        Tap(y.at * width + (z.at * height * width + image.starts[level]), times(z.weight, y.weight))
        for z, y in product(zs, ys)
    ]
    return [Tap(row.at + x.at, times(row.weight, x.weight)) for row, x in product(rows, xs)]


def weighted(taps: Taps, read: Callable[[Lanes], Lanes]) -> Lanes:
    return reduce(add, (times(read(tap.at), tap.weight) for tap in taps))


def filtered(image: Image, planes: Sequence[Array], level: Lanes, xs: Taps, ys: Taps, zs: Taps) -> list[Lanes]:
    """The weighted sum of the taps in each of some planes."""
    is_one_picture = not np.ndim(level) and len(zs) == 1 and zs[0].weight is None and not zs[0].at.ndim
    if is_one_picture and _vary_only_along(xs, 1) and _vary_only_along(ys, 0):
        span = slice(min(x.at.min() for x in xs), max(x.at.max() for x in xs) + 1)
        if span.stop - span.start <= SPARSEST_COLUMNS * xs[0].at.size:
            return _by_rows_and_columns(
                [image.at_level(plane, level)[zs[0].at, :, span] for plane in planes], span.start, xs, ys
            )
    found = corners(image, level, xs, ys, zs)
    return [weighted(found, plane.take) for plane in planes]


def _vary_only_along(taps: Taps, axis: int) -> bool:
    return all(at.ndim and at.shape[1 - axis] == 1 and np.shape(weight) in ((), at.shape) for at, weight in taps)


def _by_rows_and_columns(pictures: Sequence[Array], left: int, xs: Taps, ys: Taps) -> list[Lanes]:
    """Where x follows the wave's columns and y its rows, as in most effects, whole rows are moved at once."""
    columns = [Tap(_Stretch(x.at[0] - left), x.weight) for x in xs]
    rows = [Tap(_Stretch(y.at[:, 0]), y.weight) for y in ys]

    def one(picture: Array) -> Lanes:
        band = weighted(rows, lambda stretch: stretch.rows_of(picture))
        return weighted(columns, lambda stretch: stretch.columns_of(band))

    return [one(picture) for picture in pictures]


class _Stretch:
    """Indices, and the part around their middle that counts up by ones and so can be sliced."""

    def __init__(self, indices: Array) -> None:
        self.indices = indices
        middle = len(indices) // 2
        breaks = np.flatnonzero(indices[1:] - indices[:-1] != 1) + 1
        after = int(breaks.searchsorted(middle, "right"))
        self.start = int(breaks[after - 1]) if after else 0
        self.stop = int(breaks[after]) if after < len(breaks) else len(indices)
        self.source = slice(int(indices[self.start]), int(indices[self.stop - 1]) + 1)
        self.share = (self.stop - self.start) / len(indices)

    def rows_of(self, picture: Array) -> Array:
        return picture[self.source] if self.share == 1 else picture[self.indices]

    def columns_of(self, picture: Array) -> Array:
        if self.share == 1:
            return picture[:, self.source]
        if self.share < 0.5:
            return picture.take(self.indices, axis=1)
        before, after = picture[:, self.indices[: self.start]], picture[:, self.indices[self.stop :]]
        return np.concatenate([before, picture[:, self.source], after], axis=1)


def generate_mipmaps(image: Image) -> None:
    planes, is_linear = image.changing(), np.bool_(image.format.aspect == "color" and not image.format.is_integer)

    def taps(axis: int, level: int, index: Lanes) -> Taps:
        above, size = image.sizes[level - 1 : level + 1, axis]
        centres = (index.astype(np.float32) + 0.5) / np.float32(size)
        return [wrapped(tap, above, "clamp-to-edge") for tap in taps_at(centres, above, is_linear)]

    for level in range(1, image.layout.levels):
        width, height, depth = image.layout.size_at(level)
        xs, ys = taps(0, level, counting(0, width, 1)), taps(1, level, counting(0, height, 0))
        for z in range(depth):
            found = filtered(image, list(planes), level - 1, xs, ys, taps(2, level, np.uint32(z)))
            for channel, values in enumerate(found):
                image.at_level(planes, level)[channel, z] = rounded(image.format, channel, values)


def srgb_mipmaps(device: Device, layout: TextureLayout, texels: Texels) -> list[Texels]:
    """The further levels of an sRGB texture, whose colours must be averaged as light and not as they are stored."""
    stored, light = Image(device, layout), Image(device, replace(layout, format=FORMATS["rgba32float"]))
    stored.write(texels)
    light.changing()[...] = stored.seen(True)
    generate_mipmaps(light)
    stored.changing()[...] = [*map(to_srgb, light.planes[:3]), light.planes[3]]
    return [stored.read(level) for level in range(1, layout.levels)]
