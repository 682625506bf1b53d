"""Colour of more than 8 bits a channel, which Pillow would cut to 8. PyAV and tifffile handle these pixels instead.

A file that they cannot read whole raises ValueError.
"""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import ExifTags

from gloam.fx import arrays
from gloam.fx.arrays import Array

PNG_HEADER_BYTES = 33  # The signature and IHDR.


def is_deep(image: Any, data: bytes) -> bool:
    """`image` is what Pillow has opened, and not yet loaded."""
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "TIFF":
        return bool(max(image.tag_v2[ExifTags.Base.BitsPerSample]) > 8)
    if image.format == "AVIF":
        return bool(_avif_stream(data)[0] > 8)
    return any(re.search(r";16B|65535", str(tile.args)) for tile in image.tile)


def avif_cicp(data: bytes) -> tuple[int, int]:
    """Its primaries and transfer function, as H.273 numbers them. Pillow reports neither."""
    return _avif_stream(data)[1:]


@contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    import av

    try:
        with av.open(io.BytesIO(data), "r") as container:
            yield container
    except av.FFmpegError as error:
        raise ValueError(error.strerror) from None


def _avif_stream(data: bytes) -> tuple[int, int, int]:
    with _opened(data) as container:
        codec = container.streams.video[0].codec_context
        return codec.format.components[0].bits if codec.format else 8, codec.color_primaries, codec.color_trc


def read_pixels(image: Any, data: bytes) -> Array:
    """RGB or RGBA, as it is stored. A TIFF has not been turned."""
    pixels = _tiff_pixels(image, data) if image.format == "TIFF" else _av_pixels(image, data)
    if sorted(pixels.shape[:2]) != sorted(image.size):
        raise ValueError("it is cropped or in tiles, and so cannot be read at its full depth; save it as PNG")
    return pixels


def _tiff_pixels(image: Any, data: bytes) -> Array:
    """tifffile lacks some kinds of compression, such as LZW. FFmpeg has those, but misreads tiles."""
    import tifffile

    with tifffile.TiffFile(io.BytesIO(data)) as file:
        page = file.pages.first
        if page.compression in tifffile.TIFF.DECOMPRESSORS:
            try:
                samples = np.moveaxis(page.asarray(), page.axes.index("S"), 2)
            except Exception as error:  # Each decompressor has its own.
                raise ValueError(error) from None
            return samples[..., : len(image.mode)]
        if page.is_tiled or file.is_bigtiff:
            raise ValueError("its compression needs `pip install imagecodecs`")
    return _av_pixels(image, data)


def _av_pixels(image: Any, data: bytes) -> Array:
    from gloam.fx.video.formats import ROUNDING

    with _opened(data) as container:
        frames = [frame for packet in container.demux(container.streams.video) for frame in packet.decode()]
        if not frames:
            raise ValueError("it has no pixels")
        frames.sort(key=lambda frame: len(frame.format.components) == 1)  # AVIF keeps alpha as a grey picture.
        layout = "rgba64le" if image.has_transparency_data else "rgb48le"
        pixels: Array = frames[0].to_ndarray(format=layout, interpolation=ROUNDING)
        if image.format == "AVIF" and image.has_transparency_data:
            pixels[..., 3] = frames[-1].to_ndarray(format="gray16le")
        return pixels


def as_tiff(pixels: Array, details: dict[str, Any]) -> bytes:
    import tifffile

    options: dict[str, Any] = {
        "iccprofile": details.get("icc_profile"),
        "resolution": tuple(map(float, details.get("dpi", (72, 72)))),
    }
    tifffile.imwrite(file := io.BytesIO(), pixels, photometric="rgb", compression="zlib", metadata=None, **options)
    return file.getvalue()


def as_png(pixels: Array, model: bytes) -> bytes:
    """The chunks between the header and the pixels are those of `model`, another PNG."""
    import av

    frame = av.VideoFrame.from_ndarray(pixels, "rgba64be" if arrays.has_alpha(pixels) else "rgb48be")
    codec = av.CodecContext.create("png", "w")
    assert isinstance(codec, av.VideoCodecContext)
    codec.width, codec.height, codec.pix_fmt = frame.width, frame.height, frame.format.name
    body = b"".join(map(bytes, codec.encode(frame) + codec.encode(None)))
    chunks = model[PNG_HEADER_BYTES : model.rindex(b"IDAT") - 4]
    return body[:PNG_HEADER_BYTES] + chunks + body[body.index(b"IDAT") - 4 :]
