"""Picture files, with all that they hold besides their pixels.

Pillow reads and writes them. It would cut 16-bit colour to 8 bits, so those pixels go through PyAV and tifffile.
"""

import io
import os
import re
import struct
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageSequence, PngImagePlugin, UnidentifiedImageError

from gloam.fx import arrays
from gloam.fx.arrays import Array
from gloam.fx.faults import fault, warn
from gloam.shader.files import read_input, write_output
from gloam.source.limits import MAX_ANIMATION_BYTES

FORMATS = {
    ".png": "PNG", ".apng": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".tif": "TIFF", ".tiff": "TIFF", ".webp": "WEBP",
    ".avif": "AVIF", ".gif": "GIF", ".bmp": "BMP", ".tga": "TGA", ".dds": "DDS", ".ppm": "PPM", ".qoi": "QOI",
}  # fmt: skip
QUALITY: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "exact": True},
    "AVIF": {"quality": 90, "subsampling": "4:4:4"},
    "TIFF": {"compression": "tiff_adobe_deflate"},
    "GIF": {"disposal": 2},
}
DEEP_FORMATS = ("PNG", "TIFF")
ANIMATED_FORMATS = ("PNG", "GIF", "WEBP", "AVIF")
OPAQUE_FORMATS = ("JPEG", "BMP", "PPM")
PROFILED_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "AVIF")
# The arguments of `arrays.upright` for each EXIF orientation.
ORIENTATIONS = {
    2: (False, True, False), 3: (False, True, True), 4: (False, False, True), 5: (True, False, False),
    6: (True, True, False), 7: (True, True, True), 8: (True, False, True),
}  # fmt: skip
PNG_HEADER_BYTES = 33  # The signature and IHDR.
PNG_KEPT_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"tEXt", b"zTXt", b"iTXt")


@dataclass
class Picture:
    """Upright RGB or RGBA. An animation has `durations`, in milliseconds. `details` are arguments of `Image.save`."""

    frames: list[Array]
    durations: list[float] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)


def format_of(path: str) -> str | None:
    return "PNG" if path == "-" else FORMATS.get(os.path.splitext(path)[1].casefold())


def read_picture(path: str, is_turned: bool = True) -> Picture:
    data = read_input(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _decoded(path, data, is_turned)
    except UnidentifiedImageError:
        advice = f"pictures are {', '.join(dict.fromkeys(FORMATS.values()))}, and a video needs a video as its output"
        raise fault(path, "picture", "this is not a picture, or its start is damaged", advice) from None
    except Image.DecompressionBombError as error:
        raise fault(path, "limit", f"this picture is too large: {error}") from None
    except (OSError, ValueError, SyntaxError, EOFError, IndexError, struct.error, ImageCms.PyCMSError) as error:
        raise fault(path, "picture", f"cannot read the picture: {error}") from None


def _decoded(path: str, data: bytes, is_turned: bool) -> Picture:
    formats = sorted(set(FORMATS.values()), key=lambda name: name == "TGA")  # Any bytes can pass for a TGA.
    Image.open(io.BytesIO(data), formats=formats).verify()
    image = Image.open(io.BytesIO(data), formats=formats)
    count = getattr(image, "n_frames", 1)
    if count > 1 and image.format == "TIFF":
        raise fault(path, "picture", f"this has {count} pages", "save each as a picture of its own")
    if count * image.width * image.height * 4 > MAX_ANIMATION_BYTES:
        raise fault(path, "limit", "this animation is too large to hold in memory", "make a video of it instead")
    picture = Picture([])
    if _is_deep_colour(image):
        picture.frames.append(_deep_pixels(data, image.has_transparency_data))
    elif count > 1 and image.format in ANIMATED_FORMATS:
        for frame in ImageSequence.Iterator(image):
            picture.frames.append(np.asarray(frame.convert("RGBA")))
            picture.durations.append(frame.info.get("duration", 100))
    else:
        picture.frames.append(_pixels(image))
    exif = image.getexif()  # Pillow turns a TIFF as it loads it, and then drops the tag.
    if is_turned and (turn := ORIENTATIONS.get(exif.pop(ExifTags.Base.Orientation, 1))):
        picture.frames = [arrays.upright(frame, *turn) for frame in picture.frames]
    picture.details = _details(image, exif, data)
    return picture


def _is_deep_colour(image: Any) -> bool:
    if image.format == "TIFF":
        return image.mode in ("RGB", "RGBA") and max(image.tag_v2[ExifTags.Base.BitsPerSample]) > 8
    return image.mode in ("RGB", "RGBA") and any(re.search(r";16B|65535", str(tile.args)) for tile in image.tile)


def _deep_pixels(data: bytes, has_alpha: bool) -> Array:
    import av

    try:
        with av.open(io.BytesIO(data), "r") as container:
            for frame in container.decode(video=0):
                return frame.to_ndarray(format="rgba64le" if has_alpha else "rgb48le")
    except av.FFmpegError as error:
        raise ValueError(error.strerror) from None
    raise ValueError("it has no pixels")


def _pixels(image: Image.Image) -> Array:
    if image.mode.startswith(("I", "F")):
        grey = np.asarray(image)
        fits = image.mode != "I" or 0 <= grey.min() <= grey.max() <= 65535
        return arrays.checked(grey.astype(np.uint16) if fits and image.mode != "F" else grey).repeat(3, axis=2)
    if image.mode in ("L", "CMYK") and (profile := image.info.get("icc_profile")):
        srgb = ImageCms.createProfile("sRGB")
        return np.asarray(ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB"))
    return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))


def _details(image: Image.Image, exif: Image.Exif, data: bytes) -> dict[str, Any]:
    details: dict[str, Any] = {name: image.info[name] for name in ("dpi", "loop") if name in image.info}
    if image.mode in ("RGB", "RGBA", "P", "PA") and image.info.get("icc_profile"):
        details["icc_profile"] = image.info["icc_profile"]
    if "exif" in image.info and exif:
        details["exif"] = exif.tobytes()
    if image.format == "PNG":
        details["pnginfo"] = PngImagePlugin.PngInfo()
        position = 8
        while position + 8 <= len(data):
            length, kind = struct.unpack_from(">I4s", data, position)
            body = data[position + 8 : position + 8 + length]
            if kind in PNG_KEPT_CHUNKS and b"Orientation" not in body:
                details["pnginfo"].add(kind, body)
            position += length + 12
    return details


def write_picture(path: str, picture: Picture) -> None:
    format = format_of(path)
    assert format is not None
    frames = [_fitted(frame, format) for frame in picture.frames]
    if len(frames) > 1 and format not in ANIMATED_FORMATS:
        raise fault(path, "picture", f"{format} cannot hold an animation", "use .gif, .png, .webp or .mp4")
    first = picture.frames[0]
    for loss, is_lost in {
        "16 bits a channel": frames[0].itemsize == 1 < first.itemsize,
        "transparency": frames[0].shape != first.shape and first[..., 3].min() < arrays.white(first.dtype),
        "colour profile": "icc_profile" in picture.details and format not in PROFILED_FORMATS,
    }.items():
        if is_lost:
            warn(f"{path}: {format} cannot hold the picture's {loss}, as PNG can")
    try:
        data = (_encoded if frames[0].itemsize == 1 else _deep_encoded)(frames, format, picture)
    except (OSError, ValueError) as error:
        raise fault(path, "picture", f"cannot write the picture as {format}: {error}") from None
    write_output(path, data)


def _fitted(frame: Array, format: str) -> Array:
    """With no more than the format holds."""
    dtype = np.dtype(np.uint16 if frame.itemsize > 1 and format in DEEP_FORMATS else np.uint8)
    if frame.dtype != dtype:
        frame = np.rint(arrays.shades(frame) * arrays.white(dtype)).astype(dtype)
    return np.ascontiguousarray(frame[..., :3] if format in OPAQUE_FORMATS else frame)


def _encoded(frames: list[Array], format: str, picture: Picture) -> bytes:
    first, *rest = map(Image.fromarray, frames)
    animation = {"save_all": True, "append_images": rest, "duration": picture.durations} if rest else {}
    first.save(file := io.BytesIO(), format, **QUALITY.get(format, {}), **picture.details, **animation)
    return file.getvalue()


def _deep_encoded(frames: list[Array], format: str, picture: Picture) -> bytes:
    (pixels,), details = frames, picture.details
    if format == "TIFF":
        import tifffile

        options: dict[str, Any] = {
            "iccprofile": details.get("icc_profile"),
            "resolution": tuple(map(float, details.get("dpi", (72, 72)))),
        }
        tifffile.imwrite(file := io.BytesIO(), pixels, photometric="rgb", compression="zlib", metadata=None, **options)
        return file.getvalue()
    import av

    frame = av.VideoFrame.from_ndarray(pixels, "rgba64be" if arrays.has_alpha(pixels) else "rgb48be")
    codec = av.CodecContext.create("png", "w")
    assert isinstance(codec, av.VideoCodecContext)
    codec.width, codec.height, codec.pix_fmt = frame.width, frame.height, frame.format.name
    body = b"".join(map(bytes, codec.encode(frame) + codec.encode(None)))
    # The chunks between the header and the pixels are those that Pillow writes for a picture of one pixel.
    stub = _encoded([np.zeros((1, 1, 3), np.uint8)], format, picture)
    return body[:PNG_HEADER_BYTES] + stub[PNG_HEADER_BYTES : stub.rindex(b"IDAT") - 4] + body[body.index(b"IDAT") - 4 :]
