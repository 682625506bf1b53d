"""The files that textures start from, read as ReShade reads them: with no regard to orientation or colour profile."""

import re
from pathlib import Path

import numpy as np
from PIL import Image

from gloam.devices.protocol import TextureLayout
from gloam.fx import arrays
from gloam.fx.arrays import Array
from gloam.fx.library import text_of
from gloam.fx.pictures import read_picture
from gloam.shader.files import read_input
from gloam.source.diagnostic import refusal

FAINTEST = 0.5 / 255


def read_texture(path: Path, layout: TextureLayout) -> Array:
    """What a shader is to read, with the axes (channel, depth, row, column)."""
    format, (width, height, depth) = layout.format, layout.size
    if path.suffix.casefold() == ".cube":
        planes = _read_cube(path)
    else:
        pixels = arrays.to_pixels(read_picture(str(path), is_turned=False).frames[0])
        planes = np.moveaxis(pixels if format.is_integer else arrays.shades(pixels), 2, 0)[:, np.newaxis]
        if format.encoding == "float" and format.bits[0] == 32:  # ReShade's loader takes floats to be linear light.
            planes[:3] **= 2.2
    planes = planes[: len(format.bits)]
    if planes.shape[1:] == (depth, height, width):
        return planes
    if depth > 1 or planes.shape[1] > 1:
        found, wanted = (" by ".join(map(str, size)) for size in (planes.shape[:0:-1], layout.size))
        raise refusal(path, "picture", f"this is {found}, and cannot be resized to fill a texture of {wanted}")
    resized = _resized(planes, width, height)
    if len(planes) == 4 and not format.is_integer and planes[3].min() < 1:  # Colour counts as far as it is opaque.
        weighted, alpha = _resized(planes[:3] * planes[3], width, height), resized[3]
        np.divide(weighted, alpha, out=resized[:3], where=alpha > FAINTEST)
    return resized


def _resized(planes: Array, width: int, height: int) -> Array:
    images = (Image.fromarray(np.ascontiguousarray(plane, np.float32)) for (plane,) in planes)
    return np.array([[image.resize((width, height), Image.Resampling.BICUBIC)] for image in images])


def _read_cube(path: Path) -> Array:
    """A table of colours in which red changes fastest. ReShade applies its domain to the colours themselves."""
    lines = [line.split() for line in text_of(read_input(str(path))).splitlines()]
    keywords = {words[0]: words[1:] for words in lines if words and words[0][0].isalpha()}
    try:
        (side,) = map(int, keywords.get("LUT_3D_SIZE") or keywords["LUT_1D_SIZE"])
        low, high = (np.array(keywords.get(f"DOMAIN_{end}", plain), float) for end, plain in (("MIN", 0), ("MAX", 1)))
        colours = np.array([words for words in lines if words and re.match(r"[-+.\d]", words[0])], float)
        table = (colours * (high - low) + low).reshape(
            (side,) * 3 + (3,) if "LUT_3D_SIZE" in keywords else (1, 1, side, 3)
        )
    except (KeyError, ValueError):
        message = (
            "this is not a whole Cube table: it needs a LUT_3D_SIZE or LUT_1D_SIZE, and three numbers for each entry"
        )
        raise refusal(path, "picture", message) from None
    return np.array([*np.moveaxis(table, 3, 0), np.ones(table.shape[:3])], np.float32)
