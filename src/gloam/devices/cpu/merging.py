"""Writes what fragments give into their targets: the stencil test, blending, sRGB and rounding."""

import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from gloam.devices.cpu.images import from_srgb, image_of, lowest_shade, rounded, to_srgb, with_defaults
from gloam.devices.cpu.lanes import Array, Lanes, Tree, choose, clamped, components
from gloam.devices.cpu.raster import Fragments
from gloam.devices.cpu.sampling import COMPARISONS
from gloam.devices.protocol import (
    Blend,
    BlendFactor,
    BlendOperation,
    ColorTarget,
    Draw,
    RenderState,
    Stencil,
    StencilOperation,
    View,
)

ALPHA = 3
BLEND_OPERATIONS: dict[BlendOperation, Callable[[Lanes, Lanes], Lanes]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "reverse-subtract": lambda source, destination: destination - source,
    "min": np.fmin,
    "max": np.fmax,
}
STENCIL_OPERATIONS: dict[StencilOperation, Callable[[Array, int], Any]] = {
    "keep": lambda stored, reference: stored,
    "zero": lambda stored, reference: np.uint32(0),
    "replace": lambda stored, reference: np.uint32(reference),
    "increment-clamp": lambda stored, reference: np.minimum(stored + 1, 255),
    "decrement-clamp": lambda stored, reference: np.maximum(stored, 1) - 1,
    "invert": lambda stored, reference: ~stored,
    "increment-wrap": lambda stored, reference: stored + 1,
    "decrement-wrap": lambda stored, reference: stored - 1,
}


class Spots(NamedTuple):
    """Some pixels: `at` finds them in a picture, and `pick` finds their lanes in a value."""

    at: tuple[Any, Any]
    pick: Callable[[Lanes], Lanes]


def _spots(wave: Fragments, size: tuple[int, int]) -> Spots:
    """Of all the live lanes."""
    if wave.is_tile:
        left, top = int(wave.x[0, 0]), int(wave.y[0, 0])
        rows, columns = min(wave.shape[0], size[1] - top), min(wave.shape[1], size[0] - left)
        if wave.live.count == rows * columns:
            index = slice(top, top + rows), slice(left, left + columns)
            return Spots(index, lambda value: value[:rows, :columns] if value.ndim else value)
    return Spots(
        (wave.gather(wave.live, wave.y), wave.gather(wave.live, wave.x)),
        lambda value: wave.gather(wave.live, value) if value.ndim else value,
    )


def _layers(spots: Spots) -> Iterator[Spots]:
    """The first fragment of each pixel, then the second of those that have two, and so on."""
    rows, columns = spots.at
    pixels = rows << 32 | columns
    order = pixels.argsort(kind="stable")
    depths = np.arange(len(order)) - pixels[order].searchsorted(pixels[order])
    picked: dict[int, Lanes] = {}  # By id, which lasts: the values outlive the layers.

    def layer(members: Array) -> Spots:
        def pick(value: Lanes) -> Lanes:
            if id(value) not in picked:
                picked[id(value)] = spots.pick(value)
            return picked[id(value)][members] if value.ndim else value

        return Spots((rows[members], columns[members]), pick)

    return map(layer, np.split(order[depths.argsort(kind="stable")], np.bincount(depths).cumsum()[:-1]))


def _weighed(factor: BlendFactor, value: Lanes, channel: int, source: list[Lanes], stored: list[Lanes]) -> Lanes:
    if factor in ("zero", "one"):
        return value if factor == "one" else np.float32(0)
    weight = (source if "src" in factor else stored)[ALPHA if factor.endswith("alpha") else channel]
    return value * (1 - weight if factor.startswith("one-minus") else weight)


def _blended(blend: Blend, channel: int, source: list[Lanes], stored: list[Lanes]) -> Lanes:
    new, old = source[channel], stored[channel]
    if blend.operation not in ("min", "max"):
        new = _weighed(blend.src_factor, new, channel, source, stored)
        old = _weighed(blend.dst_factor, old, channel, source, stored)
    return BLEND_OPERATIONS[blend.operation](new, old)


class Target:
    def __init__(self, state: ColorTarget, view: View) -> None:
        self.image = image = image_of(view.texture)
        self.pictures = image.at_level(image.changing(), view.level)[:, 0]
        self.channels = [channel for channel in range(len(self.pictures)) if state.write_mask >> channel & 1]
        self.srgb = state.srgb
        self.blend = None if image.format.is_integer or state.blend == (Blend(), Blend()) else state.blend
        # A sum comes out the same in any order, so the fragments of one pixel need not take turns.
        self.only_adds = not self.srgb and all(
            blend.operation == "add" and blend.dst_factor == "one" and "dst" not in blend.src_factor
            for blend in self.blend or [Blend()]
        )

    def _source(self, spots: Spots, colour: Tree) -> list[Lanes]:
        source = list(with_defaults([spots.pick(channel) for channel in components(colour)]))
        lowest = lowest_shade(self.image.format)
        return source if self.blend is None or lowest is None else [clamped(it, lowest, 1) for it in source]

    def write(self, spots: Spots, colour: Tree, passes: Lanes) -> None:
        source = self._source(spots, colour)
        if self.blend is not None:
            stored = list(with_defaults([picture[spots.at] for picture in self.pictures]))
            if self.srgb:
                stored[:ALPHA] = map(from_srgb, stored[:ALPHA])
            source = [_blended(self.blend[channel == ALPHA], channel, source, stored) for channel in range(4)]
        for channel in self.channels:
            value = to_srgb(source[channel]) if self.srgb and channel != ALPHA else source[channel]
            value, picture = rounded(self.image.format, channel, value), self.pictures[channel]
            picture[spots.at] = value if passes is np.True_ else np.where(passes, value, picture[spots.at])

    def add(self, spots: Spots, colour: Tree) -> None:
        assert self.blend is not None
        source, format = self._source(spots, colour), self.image.format
        for channel in self.channels:
            term = _weighed(self.blend[channel == ALPHA].src_factor, source[channel], channel, source, [])
            picture = self.pictures[channel]
            np.add.at(picture, spots.at, rounded(format, channel, term))
            picture[spots.at] = rounded(format, channel, picture[spots.at])


class Framebuffer:
    """All that a draw writes to."""

    def __init__(self, state: RenderState, command: Draw) -> None:
        self.targets = [Target(*pair) for pair in zip(state.targets, command.targets, strict=True)]
        self.test = state.stencil
        self.stencil = None if command.stencil is None else image_of(command.stencil)
        view = command.targets[0] if self.stencil is None else View(self.stencil)
        self.size = view.texture.layout.size_at(view.level)[:2]

    def merge(self, wave: Fragments, outputs: Mapping[str | int, Tree]) -> None:
        spots = _spots(wave, self.size)
        written = [(target, outputs[at]) for at, target in enumerate(self.targets) if at in outputs]
        # numpy assigns in order, so where fragments only replace one another the last wins with no more ado.
        takes_turns = not wave.is_tile and (self.test is not None or any(target.blend for target, _ in written))
        if takes_turns and self.test is None and all(target.only_adds for target, _ in written):
            for target, colour in written:
                target.add(spots, colour)
            return
        for layer in _layers(spots) if takes_turns else [spots]:
            passes = np.True_ if self.test is None else self._stencil_test(self.test, layer)
            for target, colour in written:
                target.write(layer, colour, passes)

    def _stencil_test(self, test: Stencil, spots: Spots) -> Lanes:
        assert self.stencil is not None
        picture = self.stencil.at_level(self.stencil.changing(), 0)[0, 0]
        stored, reference = picture[spots.at], test.reference & 0xFF
        passes = COMPARISONS[test.compare](reference & test.read_mask, stored & test.read_mask)
        outcomes = [STENCIL_OPERATIONS[operation](stored, reference) for operation in (test.pass_op, test.fail_op)]
        picture[spots.at] = stored ^ (stored ^ choose(passes, *outcomes)) & test.write_mask & 0xFF
        return passes
