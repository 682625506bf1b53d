"""The texture operations."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from gloam.core import ops, textures
from gloam.core.ops import Op
from gloam.core.textures import TextureOperands
from gloam.devices.cpu.collectives import derivative
from gloam.devices.cpu.cubes import cube_corners, face_of, on_face
from gloam.devices.cpu.filtering import SUBTEXELS, Tap, Taps, corners, filtered, straddle, taps_at, weighted, wrapped
from gloam.devices.cpu.images import image_of, rounded, with_defaults
from gloam.devices.cpu.lanes import (
    Array,
    Lanes,
    Tree,
    Wave,
    below,
    choose,
    clamped,
    components,
    dtype_of,
    least,
    settled,
    zeros,
)
from gloam.devices.cpu.memory import Address, Effect, Memory
from gloam.devices.cpu.plan import Step
from gloam.devices.protocol import Comparison, Sampler, View

COMPARISONS: dict[Comparison, Callable[[Lanes, Lanes], Lanes]] = {
    "never": lambda a, b: np.False_,
    "less": operator.lt,
    "equal": operator.eq,
    "less-equal": operator.le,
    "greater": operator.gt,
    "not-equal": operator.ne,
    "greater-equal": operator.ge,
    "always": lambda a, b: np.True_,
}
ZERO = np.intp(0)


class TextureCall:
    """A texture operation, with its operands by role."""

    def __init__(self, wave: Wave, step: Step, arguments: Sequence[Any]) -> None:
        self.wave = wave
        self.step = step
        self.arguments = arguments
        self.roles = TextureOperands(step.values, step.immediate)
        self.type = self.roles.type
        self.view: View = arguments[0]
        self.image = image_of(self.view.texture)
        self.levels = self.image.layout.levels - self.view.level if self.type.has_levels else 1
        self.layers = self.image.layout.size[2] // (6 if self.type.is_cube else 1)
        self.coords = components(self.get(textures.WITH_COORDS))

    def get(self, role: int, default: Any = None) -> Any:
        return self.arguments[self.roles.position(role)] if self.roles.has(role) else default

    def size_at(self, level: Lanes) -> list[Lanes]:
        return [self.image.sizes[level, axis] for axis in range(self.type.dimensions)]

    def level(self) -> Lanes:
        """The level of the image that an operation without a sampler means."""
        return _as_index(below(self.get(textures.WITH_LEVEL, ZERO), self.levels)) + self.view.level

    def axes(self, along: list[Taps], layer: Lanes) -> list[Taps]:
        """Taps along x, y and z, from those along the axes that the texture has."""
        return [*along, *[[Tap(ZERO)], [Tap(layer)]][len(along) - 1 :]]

    def result(self, read: Callable[[list[Array]], list[Lanes]]) -> Tree:
        """The texel that `read` finds in planes. It is asked only for the channels that the shader uses."""
        planes, dtype = self.image.seen(self.view.srgb), dtype_of(self.step.type)
        wanted = [channel for channel in range(len(planes)) if self.step.wanted >> channel & 1]
        found = dict(zip(wanted, read([planes[channel] for channel in wanted]), strict=True))
        copy = self.type.kind == textures.STORED  # What is read may be a view of texels that the shader then changes.
        channels = [found.get(channel, ZERO).astype(dtype, copy=copy) for channel in range(len(planes))]
        return with_defaults(channels) if self.step.type.count else channels[0]

    def load(self) -> Tree:
        level = self.level()
        along = [[Tap(_as_index(below(*pair)))] for pair in zip(self.coords, _u32s(self.size_at(level)), strict=True)]
        layer = _as_index(below(self.get(textures.WITH_LAYER, ZERO), self.layers))
        texel = self.result(lambda planes: filtered(self.image, planes, level, *self.axes(along, layer)))
        if self.roles.has(textures.OR_ZERO) and not (inside := self.is_inside()).all():
            return choose(inside, texel, zeros(self.step.type))
        return texel

    def bounds(self) -> list[tuple[Lanes, Lanes]]:
        """The coordinates and any layer of an operation without a sampler, each with the size that it must be below."""
        layer = [(self.get(textures.WITH_LAYER), self.layers)] if self.type.is_arrayed else []
        return [*zip(self.coords, self.size_at(self.level()), strict=True), *layer]

    def is_inside(self) -> Lanes:
        pairs = [*self.bounds(), (self.get(textures.WITH_LEVEL, ZERO), self.levels)]
        return reduce(operator.and_, [(index >= 0) & (index < size) for index, size in pairs])

    def texel_index(self) -> Lanes:
        """Where in a plane an operation without a sampler goes, if that is in bounds."""
        along = [[Tap(_as_index(coordinate))] for coordinate in self.coords]
        return corners(self.image, self.level(), *self.axes(along, _as_index(self.get(textures.WITH_LAYER, 0))))[0].at

    def store(self) -> None:
        """A store out of bounds does nothing."""
        wave, mask = self.wave, self.wave.within(self.wave.writers, self.is_inside())
        index, texel = wave.gather(mask, self.texel_index()), components(self.get(textures.WITH_TEXEL))
        for channel, plane in enumerate(self.image.changing()):
            value = rounded(self.image.format, channel, texel[channel])
            plane[index] = wave.gather(mask, value) if value.ndim else value

    def pointer(self) -> Address:
        """Only textures of one integer channel have atomics."""
        plane = self.image.changing()[0]
        texels = Address(Memory(self.step.values[0].name, plane.view(np.uint8)), self.step.type.element)
        return texels.moved(texels.type, below(self.texel_index(), len(plane)), plane.itemsize)

    def size(self) -> Tree:
        size = _u32s(self.size_at(self.level()))
        return tuple(size) if len(size) > 1 else size[0]


def _as_index(value: Lanes) -> Lanes:
    return np.asarray(value, np.intp)[()]


def _u32s(values: list[Lanes]) -> list[Lanes]:
    return [value.astype(np.uint32) for value in values]


class SamplerCall(TextureCall):
    """A texture operation with a sampler. For a cube, `coords` are within `face`."""

    def __init__(self, wave: Wave, step: Step, arguments: Sequence[Any]) -> None:
        super().__init__(wave, step, arguments)
        self.sampler: Sampler = self.get(textures.WITH_SAMPLER)
        self.direction = self.coords
        self.layer = (
            np.clip(_as_index(self.get(textures.WITH_LAYER)), 0, self.layers - 1) if self.type.is_arrayed else ZERO
        )
        if self.type.is_cube:
            self.face = face_of(self.direction)
            self.coords = on_face(self.face, self.direction)

    def sample(self) -> Tree:
        return self.result(self._across_levels)

    def gather(self) -> Tree:
        level, channel = self.view.level, int(self.get(textures.WITH_COMPONENT, 0))
        planes = self.image.seen(self.view.srgb)
        if channel >= len(planes):
            return (dtype_of(self.step.type).type(channel == 3),) * 4
        firsts = [straddle(*pair)[0] for pair in zip(self.coords, self.size_at(level), strict=True)]
        found = self._corners(level, [[Tap(first), Tap(first + 1)] for first in firsts])
        read, dtype = self._reader(planes[channel]), dtype_of(self.step.type)
        return tuple(weighted([found[corner]], read).astype(dtype, copy=False) for corner in (2, 3, 1, 0))

    def _across_levels(self, planes: list[Array]) -> list[Lanes]:
        sampler, first = self.sampler, self.view.level
        can_blend = not self.image.format.is_integer
        magnifies, minifies = (can_blend and each == "linear" for each in (sampler.mag_filter, sampler.min_filter))
        if self.levels == 1 and magnifies == minifies:
            return self._at_level(planes, first, np.bool_(magnifies))
        detail = self._level_of_detail()
        is_linear = np.bool_(magnifies) if magnifies == minifies else settled((detail > 0) == minifies)
        detail = clamped(detail, 0, self.levels - 1)
        if sampler.mipmap_filter == "nearest" or not can_blend:
            detail = np.ceil(detail - 0.5)
        level = settled(detail.astype(np.intp))
        fraction = detail - level.astype(np.float32)
        finer = self._at_level(planes, first + level, is_linear)
        if not fraction.any():
            return finer
        coarser = self._at_level(planes, first + least(level + 1, self.levels - 1), is_linear)
        return [a + (b - a) * fraction for a, b in zip(finer, coarser, strict=True)]

    def _level_of_detail(self) -> Lanes:
        detail = self.get(textures.WITH_LEVEL)
        if detail is None:
            spans = [self._squared_span(role, axis) for role, axis in ((textures.WITH_DDX, 1), (textures.WITH_DDY, 0))]
            detail = np.log2(np.maximum(*spans)) / 2 + self.get(textures.WITH_BIAS, 0)
        detail = clamped(detail + self.sampler.lod_bias, self.sampler.lod_min_clamp, self.sampler.lod_max_clamp)
        return settled(np.rint(detail * SUBTEXELS) / SUBTEXELS)

    def _squared_span(self, role: int, axis: int) -> Lanes:
        """The square of how many texels a step of one pixel crosses."""
        given = self.get(role)
        change = [derivative(self.wave, part, axis) for part in self.direction] if given is None else components(given)
        if self.type.is_cube:
            moved = on_face(self.face, list(map(operator.add, self.direction, change)))
            change = list(map(operator.sub, moved, self.coords))
        sizes = self.size_at(self.view.level)
        return sum(np.square(part * np.float32(size)) for part, size in zip(change, sizes, strict=True))

    def _at_level(self, planes: list[Array], level: Lanes, is_linear: Lanes) -> list[Lanes]:
        along = [taps_at(part, size, is_linear) for part, size in zip(self.coords, self.size_at(level), strict=True)]
        if self.type.is_cube or self.roles.has(textures.WITH_REFERENCE):
            found = self._corners(level, along)
            return [weighted(found, self._reader(plane)) for plane in planes]
        return filtered(self.image, planes, level, *self._wrapped(level, along))

    def _wrapped(self, level: Lanes, along: list[Taps]) -> list[Taps]:
        if self.roles.has(textures.WITH_OFFSET):
            offsets = zip(along, components(self.get(textures.WITH_OFFSET)), strict=True)
            along = [[Tap(tap.at + offset, tap.weight) for tap in taps] for taps, offset in offsets]
        modes = (self.sampler.address_mode_u, self.sampler.address_mode_v, self.sampler.address_mode_w)
        rows = zip(along, self.size_at(level), modes, strict=False)
        return self.axes([[wrapped(tap, size, mode) for tap in taps] for taps, size, mode in rows], self.layer)

    def _corners(self, level: Lanes, along: list[Taps]) -> Taps:
        if self.type.is_cube:
            return cube_corners(self.image, level, along[0], along[1], self.face, self.layer)
        return corners(self.image, level, *self._wrapped(level, along))

    def _reader(self, plane: Array) -> Callable[[Lanes], Lanes]:
        reference = self.get(textures.WITH_REFERENCE)
        if reference is None:
            return lambda index: plane.take(index)
        if self.image.format.encoding == "unorm":
            reference = np.clip(reference, 0, 1)
        compare = COMPARISONS[self.sampler.compare or "always"]
        return lambda index: compare(reference, plane.take(index)).astype(np.float32)


EFFECTS: dict[Op, Effect] = {
    ops.TEXTURE_SAMPLE: lambda *call: SamplerCall(*call).sample(),
    ops.TEXTURE_GATHER: lambda *call: SamplerCall(*call).gather(),
    ops.TEXTURE_LOAD: lambda *call: TextureCall(*call).load(),
    ops.TEXTURE_STORE: lambda *call: TextureCall(*call).store(),
    ops.TEXEL_POINTER: lambda *call: TextureCall(*call).pointer(),
    ops.TEXTURE_SIZE: lambda *call: TextureCall(*call).size(),
    ops.TEXTURE_LAYERS: lambda *call: np.uint32(TextureCall(*call).layers),
    ops.TEXTURE_LEVELS: lambda *call: np.uint32(TextureCall(*call).levels),
    ops.TEXTURE_SAMPLES: lambda *call: np.uint32(1),
}
