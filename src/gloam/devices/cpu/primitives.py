"""Turns vertices into triangles, lines and points in the window, each given as planes.

A plane (a, b, c) has the value a * x + b * y + c at a pixel's centre. A primitive covers the pixels at which none of
its `edges` is negative, and what varies across it is a plane too. Triangles that reach behind the eye are set up in
homogeneous coordinates, and depth is clipped by further edges, so nothing is ever cut into pieces.
"""

from collections.abc import Iterator

import numpy as np

from gloam.devices.cpu.lanes import Array
from gloam.devices.protocol import Topology

PRIMITIVES_AT_ONCE = 1 << 16
SUBPIXELS = 256
# Less than any step in the value of an edge between snapped vertices. It gives a shared edge to one side only.
TIE = 0.5 / SUBPIXELS**2


# How many vertices a primitive has, and how many lie between the start of one and the start of the next.
TOPOLOGIES: dict[Topology, tuple[int, int]] = {
    "point-list": (1, 1),
    "line-list": (2, 2),
    "line-strip": (2, 1),
    "triangle-list": (3, 3),
    "triangle-strip": (3, 1),
}


def assemble(topology: Topology, vertex_count: int) -> Iterator[tuple[int, range, Array]]:
    """Gives runs of primitives: the number of the first, the vertices that they use, and the corners among those."""
    size, step = TOPOLOGIES[topology]
    count = (vertex_count - size) // step + 1
    for first in range(0, count, PRIMITIVES_AT_ONCE):
        corners = np.arange(min(count - first, PRIMITIVES_AT_ONCE))[:, None] * step + np.arange(size)
        if topology == "triangle-strip":
            corners[1::2] = corners[1::2][:, [0, 2, 1]]  # So that all are wound the same way.
        yield first, range(first * step, first * step + int(corners.max()) + 1), corners


class Primitives:
    """Every array has a row for each primitive. `corners` has its vertices, and `clip` their (x, y, z, w).

    `weights` has a plane for each corner which, over `scale`, is that corner's share of a value divided by w.
    `boxes` has the left, top, right and bottom of the pixels that it may cover, and `areas` about how many it does.
    """

    def __init__(self, corners: Array, positions: Array, size: tuple[int, int]) -> None:
        self.corners = corners
        self.clip = clip = positions[corners].astype(np.float64)
        self.size = np.array(size)
        self.scale = np.ones(len(corners))
        self.areas = np.zeros(len(corners))
        self.is_clockwise = np.zeros(len(corners), bool)
        self.edges, self.weights, low, high = (self._points, self._lines, self._triangles)[corners.shape[1] - 1]()
        a, b = self.edges[..., 0], self.edges[..., 1]
        self.edges[..., 2] -= TIE * ((a < 0) | ((a == 0) & (b <= 0)))  # Only left and top edges keep their pixels.
        is_drawn = np.isfinite(self.edges).all(axis=(1, 2)) & (self.scale > 0) & (clip[..., 3] > 0).any(axis=1)
        bounds = np.clip([np.ceil(low - 0.5), np.floor(high + 0.5)], 0, self.size)
        self.boxes = np.where(is_drawn[:, None], np.hstack(list(bounds)), 0).astype(np.intp)
        self.keep_positive(clip[..., 2])
        self.keep_positive(clip[..., 3] - clip[..., 2])

    def plane(self, values: Array) -> Array:
        """The plane of a value over w, from the value at each corner."""
        return (self.weights * values[..., None]).sum(axis=1) / self.scale[:, None]

    def keep_positive(self, distances: Array) -> None:
        """Clips to where a value is not negative."""
        if (distances < 0).any():
            self.edges = np.concatenate([self.edges, self.plane(distances)[:, None]], axis=1)

    def _homogeneous(self, clip: Array) -> Array:
        """The window's (x, y, 1), times w."""
        x, y, _, w = np.moveaxis(clip, -1, 0)
        return np.stack([(w + x) * (self.size[0] / 2), (w - y) * (self.size[1] / 2), w], axis=-1)

    def _snapped(self, clip: Array) -> Array:
        return np.rint(self._homogeneous(clip) / clip[..., 3:] * SUBPIXELS) / SUBPIXELS

    def _triangles(self) -> tuple[Array, Array, Array, Array]:
        w = self.clip[..., 3:]
        in_front: Array = (w > 0).all(axis=1, keepdims=True)
        points: Array = np.where(in_front, self._snapped(self.clip), self._homogeneous(self.clip))
        edges = np.cross(np.roll(points, -1, axis=1), np.roll(points, -2, axis=1))
        determinant = (points[:, 0] * edges[:, 0]).sum(axis=1)
        edges *= np.sign(determinant)[:, None, None]
        self.is_clockwise, self.scale = determinant > 0, abs(determinant)
        self.areas = np.where(in_front[:, 0, 0], self.scale / 2, np.inf)
        low = np.where(in_front[:, 0], points[..., :2].min(axis=1), 0)
        high = np.where(in_front[:, 0], points[..., :2].max(axis=1), self.size)
        return edges, edges / np.where(in_front, w, 1), low, high

    def _lines(self) -> tuple[Array, Array, Array, Array]:
        """A line is a parallelogram, one pixel across along the axis in which it changes less."""
        shares = _in_front(self.clip[..., 2])
        clip = shares @ self.clip
        ends = self._snapped(clip)
        start, change = ends[:, 0], ends[:, 1] - ends[:, 0]
        major = np.eye(3)[(abs(change[:, 1]) > abs(change[:, 0])).astype(np.intp)]
        length = (change * major).sum(axis=1, keepdims=True)
        self.scale = abs(length[:, 0])
        travelled = _through(major * np.sign(length), start)
        remaining = _through(major * -np.sign(length), ends[:, 1])
        aside = np.cross(start, ends[:, 1])
        half = abs(length) * (0, 0, 0.5)
        edges = np.stack([remaining, travelled, half + aside, half - aside], axis=1)
        weights = shares.transpose(0, 2, 1) @ (edges[:, :2] / clip[..., 3:])
        return edges, weights, ends[..., :2].min(axis=1) - 0.5, ends[..., :2].max(axis=1) + 0.5

    def _points(self) -> tuple[Array, Array, Array, Array]:
        centre = self._snapped(self.clip)[:, 0]
        sides = [
            _through(np.broadcast_to(normal, centre.shape), centre) for normal in (*np.eye(3)[:2], *-np.eye(3)[:2])
        ]
        edges = np.stack(sides, axis=1) + (0, 0, 0.5)
        return edges, (0, 0, 1) / self.clip[..., 3:], centre[:, :2] - 0.5, centre[:, :2] + 0.5


def _through(slopes: Array, points: Array) -> Array:
    """The planes that are zero at some points."""
    return slopes - (slopes * points).sum(axis=1, keepdims=True) * (0, 0, 1)


def _in_front(depths: Array) -> Array:
    """How the two ends of the part of each line that is past the near plane are mixed from its vertices."""
    crossing = np.where((depths < 0) & (depths[:, ::-1] > 0), depths / (depths - depths[:, ::-1]), 0)[..., None]
    return (1 - crossing) * np.eye(2) + crossing * np.eye(2)[::-1]
