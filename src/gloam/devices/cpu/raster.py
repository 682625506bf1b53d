"""Finds the pixels that primitives cover, as waves of whole quads in the order of the primitives."""

from collections.abc import Iterator
from functools import cached_property
from math import isqrt

import numpy as np

from gloam.devices.cpu.collectives import whole_quads
from gloam.devices.cpu.lanes import Array, Lanes, Wave
from gloam.devices.cpu.primitives import Primitives

LARGE_AREA = 4096  # A triangle of this many pixels is worth waves of its own.
QUADS_TESTED = 1 << 15


class Fragments(Wave):
    """The pixels (`x`, `y`) of the primitives numbered `primitive`. Those that are covered are `live`."""

    noun = "pixel"
    subgroup_size = 4
    has_quads = True

    def __init__(self, primitives: Primitives, primitive: Lanes, x: Array, y: Array) -> None:
        super().__init__(len(y), x.shape[1])
        self.primitive = primitive
        self.x = x
        self.y = y
        self.centres = x + 0.5, y + 0.5
        conditions = [self._holds(primitives.edges[:, edge]) for edge in range(primitives.edges.shape[1])]
        for condition in (x < primitives.size[0], y < primitives.size[1], *conditions):
            self.live = self.within(self.live, condition)
        self.mask = self.within(self.mask, whole_quads(self, self.live.lanes))

    @property
    def is_tile(self) -> bool:
        """Whether the lanes are a rectangle of the window, under one primitive."""
        return not np.ndim(self.primitive)

    @property
    def ids(self) -> tuple[Lanes, ...]:
        return self.x, self.y

    @cached_property
    def seats(self) -> Array:
        row, column = np.indices(self.shape, np.uint32)
        return (row // 2 * (self.shape[1] // 2) + column // 2) * 4 + row % 2 * 2 + column % 2

    def _terms(self, planes: Array) -> tuple[Lanes, Lanes]:
        """Two halves of the value of a plane. Each is a scalar if it does not vary, so that the sum may stay small."""
        a, b, c = (planes[self.primitive, term] for term in range(3))
        return a * self.centres[0] + c if a.any() else c, b * self.centres[1] if b.any() else np.float64(0)

    def _holds(self, edges: Array) -> Lanes:
        across, down = self._terms(edges)
        return np.True_ if self.is_tile and across.min() + down.min() >= 0 else across >= -down

    def evaluate(self, planes: Array) -> Lanes:
        across, down = self._terms(planes)
        return (across + down).astype(np.float32)


def rasterise(primitives: Primitives, most_lanes: int) -> Iterator[Fragments]:
    boxes = primitives.boxes
    drawn = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(axis=1))
    start = 0
    for large in np.flatnonzero(primitives.areas[drawn] >= LARGE_AREA).tolist():
        yield from _quads(primitives, drawn[start:large], most_lanes)
        yield from _tiles(primitives, int(drawn[large]), most_lanes)
        start = large + 1
    yield from _quads(primitives, drawn[start:], most_lanes)


def _even_parts(start: int, stop: int, longest: int) -> list[Array]:
    """Runs of whole pairs, of about one length, that cover a range."""
    pairs = np.arange(start // 2 * 2, stop + stop % 2).reshape(-1, 2)
    return [part.reshape(-1) for part in np.array_split(pairs, -(-len(pairs) // max(longest // 2, 1)))]


def _tiles(primitives: Primitives, primitive: int, most_lanes: int) -> Iterator[Fragments]:
    left, top, right, bottom = primitives.boxes[primitive].tolist()
    for x in _even_parts(left, right, isqrt(most_lanes) * 16):
        for y in _even_parts(top, bottom, most_lanes // len(x)):
            wave = Fragments(primitives, primitive, x[None, :], y[:, None])
            if wave.live.count:
                yield wave


def _quads(primitives: Primitives, chosen: Array, most_lanes: int) -> Iterator[Fragments]:
    """Small primitives share waves, of two rows, in which their quads stand side by side."""
    boxes = primitives.boxes[chosen]
    origins = boxes[:, :2] // 2
    extents = (boxes[:, 2:] + 1) // 2 - origins
    starts = np.r_[0, extents.prod(axis=1).cumsum()]

    def wave_of(quads: Array) -> Fragments:
        owner = starts.searchsorted(quads, "right") - 1
        row, column = np.divmod(quads - starts[owner], extents[owner, 0])
        x = ((origins[owner, 0] + column)[:, None] * 2 + (0, 1)).reshape(1, -1)
        y = (origins[owner, 1] + row).repeat(2) * 2 + np.array([[0], [1]])
        return Fragments(primitives, chosen[owner].repeat(2)[None, :], x, y)

    at_once = max(most_lanes // 4, 1)
    for first in range(0, starts[-1], QUADS_TESTED):
        candidates = np.arange(first, min(first + QUADS_TESTED, starts[-1]))
        tested = wave_of(candidates)
        covered = candidates[tested.spread(tested.mask.lanes)[0, ::2]]
        for start in range(0, len(covered), at_once):
            yield wave_of(covered[start : start + at_once])
