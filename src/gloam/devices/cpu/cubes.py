"""Directions as places on the six faces of a cube, in the order +x, -x, +y, -y, +z, -z."""

from itertools import product

import numpy as np

from gloam.devices.cpu.filtering import Tap, Taps, corners, times
from gloam.devices.cpu.images import Image
from gloam.devices.cpu.lanes import Lanes, Tree, choose

# For each face: the directions in which u and v grow, and the one that it faces.
_AXES = np.array(
    [
        [(0, 0, -1), (0, -1, 0), (1, 0, 0)],
        [(0, 0, 1), (0, -1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, 1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(1, 0, 0), (0, -1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, -1, 0), (0, 0, -1)],
    ],
    np.float32,
)


def face_of(direction: Tree) -> Lanes:
    x, y, z = direction
    faces = [np.intp(2 * axis) + (part < 0) for axis, part in enumerate(direction)]
    return choose(abs(z) >= np.maximum(abs(x), abs(y)), faces[2], choose(abs(y) >= abs(x), faces[1], faces[0]))


def on_face(face: Lanes, direction: Tree) -> Tree:
    """Where a direction meets the plane of a face, from 0 to 1 within it."""
    u, v, out = (sum(_AXES[face, row, axis] * part for axis, part in enumerate(direction)) for row in range(3))
    return (u / out + 1) / 2, (v / out + 1) / 2


def cube_corners(image: Image, level: Lanes, xs: Taps, ys: Taps, face: Lanes, cube: Lanes) -> Taps:
    """As `corners`. A tap that is over the edge of its face reads the nearest texel of the next."""
    size = image.sizes[level, 0]
    found = []
    for y, x in product(ys, xs):
        u, v = ((tap.at * 2 + 1) / size - 1 for tap in (x, y))
        direction = [_AXES[face, 0, axis] * u + _AXES[face, 1, axis] * v + _AXES[face, 2, axis] for axis in range(3)]
        reached = face_of(direction)
        column, row = (np.clip((part * size).astype(np.intp), 0, size - 1) for part in on_face(reached, direction))
        found += corners(image, level, [Tap(column, times(x.weight, y.weight))], [Tap(row)], [Tap(cube * 6 + reached)])
    return found
