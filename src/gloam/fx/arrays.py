"""Pictures as users hold them, to and from what a device takes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gloam.fx.recipe import COLOR_SPACES, Canvas, ColorSpace
from gloam.shader.shader import require_choice

Array = NDArray[Any]


def checked(picture: ArrayLike, what: str = "a picture") -> Array:
    """With the axes (row, column, channel). Raises ValueError for an array that is no picture."""
    array = np.asarray(picture)
    if array.ndim not in (2, 3) or array.shape[2:] > (4,) or not array.size:
        raise ValueError(f"{what} has the shape (height, width) or (height, width, 1 to 4), not {array.shape}")
    if array.dtype.kind == "f":
        if not (array.min() >= 0 and array.max() <= 1):
            raise ValueError(f"{what} of floats runs from 0 to 1, not from {array.min():g} to {array.max():g}")
    elif array.dtype.kind != "u" or array.itemsize > 2:
        raise ValueError(f"{what} holds uint8, uint16 or floats, not {array.dtype}")
    return np.atleast_3d(array)


def white(dtype: np.dtype[Any]) -> int:
    return 1 if dtype.kind == "f" else int(np.iinfo(dtype).max)


def shades(picture: Array) -> NDArray[np.float32]:
    """From 0 to 1."""
    return picture.astype(np.float32) / np.float32(white(picture.dtype))


def has_alpha(picture: Array) -> bool:
    return picture.shape[2] in (2, 4)


def canvas_of(picture: Array, color_space: ColorSpace) -> Canvas:
    require_choice("color_space", color_space, list(COLOR_SPACES))
    return Canvas(picture.shape[1], picture.shape[0], picture.dtype != np.uint8, color_space)


def to_pixels(picture: Array) -> Array:
    """RGBA, with floats as uint16."""
    if picture.dtype.kind == "f":
        picture = np.rint(picture.astype(np.float32) * 65535).astype(np.uint16)
    if picture.shape[2] == 4:
        return picture
    pixels = np.full((*picture.shape[:2], 4), white(picture.dtype), picture.dtype)
    for channel, source in enumerate({1: (0, 0, 0), 2: (0, 0, 0, 1), 3: (0, 1, 2)}[picture.shape[2]]):
        pixels[..., channel] = picture[..., source]
    return pixels


def from_pixels(pixels: Array, original: Array) -> Array:
    """In the dtype of the original and with its alpha, since effects use a game's as scrap."""
    result = (shades(pixels) if original.dtype.kind == "f" else pixels).astype(original.dtype, copy=False)
    if not has_alpha(original):
        return np.stack([result[..., channel] for channel in range(3)], axis=2)
    result[..., 3] = original[..., -1]
    return result


def stretched(plane: Array, width: int, height: int) -> Array:
    """By the nearest sample, so that an edge in depth stays an edge."""
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new) for new, old in zip((height, width), plane.shape, strict=True)
    )
    return plane if plane.shape == (height, width) else plane[np.ix_(rows, columns)]


def upright(picture: Array, is_transposed: bool, is_mirrored: bool, is_flipped: bool) -> Array:
    """Exchanges rows with columns, then left with right, then top with bottom."""
    turned = picture.swapaxes(0, 1) if is_transposed else picture
    return turned[:: -1 if is_flipped else 1, :: -1 if is_mirrored else 1]
