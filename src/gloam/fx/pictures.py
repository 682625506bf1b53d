"""Picture files, with all that they hold besides their pixels.

Pillow reads and writes them. It would cut deeper colour to 8 bits, so those pixels go through `deep_pictures`.
"""

import io
import os
import re
import struct
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageSequence, PngImagePlugin, UnidentifiedImageError

from gloam.fx import arrays, deep_pictures
from gloam.fx.arrays import Array
from gloam.fx.notices import warn
from gloam.fx.recipe import HDR_TRANSFERS, ColorSpace
from gloam.shader.files import read_input, write_output
from gloam.source.diagnostic import refusal
from gloam.source.limits import MAX_ANIMATION_BYTES

FORMATS = {
    ".png": "PNG", ".apng": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".tif": "TIFF", ".tiff": "TIFF", ".webp": "WEBP",
    ".avif": "AVIF", ".gif": "GIF", ".bmp": "BMP", ".tga": "TGA", ".dds": "DDS", ".ppm": "PPM", ".qoi": "QOI",
    ".jfif": "JPEG",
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
EXIF_FOLDERS = (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo)
EXIF_TAGS = (
    *EXIF_FOLDERS,
    *(ExifTags.Base[name] for name in ("Make", "Model", "DateTime", "Artist", "Copyright")),
)
XMP_ORIENTATION = re.compile(rb"tiff:Orientation=.\d.|<tiff:Orientation>\d</tiff:Orientation>")
MOST_XMP_BYTES = 65504  # What a JPEG's segment holds.
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, IndexError, RuntimeError, struct.error, ImageCms.PyCMSError)
PLAIN_PRIMARIES = (0, 1, 2)  # In H.273, those of sRGB or none.
PNG_KEPT_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"tEXt", b"zTXt", b"iTXt")


@dataclass
class Picture:
    """Upright RGB or RGBA. An animation has `durations`, in milliseconds. `details` are arguments of `Image.save`."""

    frames: list[Array]
    durations: list[float] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def cicp(self) -> bytes:
        """PNG's tags for its primaries and transfer function, if it has them. Only PNG is written with these."""
        chunks = self.details["pnginfo"].chunks if "pnginfo" in self.details else []
        return next((body for kind, body, _ in chunks if kind == b"cICP" and len(body) == 4), b"")

    @property
    def color_space(self) -> ColorSpace:
        return HDR_TRANSFERS.get(self.cicp[1], "srgb") if self.cicp else "srgb"


def format_of(path: str) -> str | None:
    return "PNG" if path == "-" else FORMATS.get(os.path.splitext(path)[1].casefold())


def read_picture(path: str, is_turned: bool = True) -> Picture:
    data = read_input(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _decoded(path, data, is_turned)
    except UnidentifiedImageError:
        advice = f"pictures are {', '.join(dict.fromkeys(FORMATS.values()))}, and a video needs a video as its output"
        raise refusal(path, "picture", "this is not a picture, or its start is damaged", advice) from None
    except Image.DecompressionBombError as error:
        raise refusal(path, "limit", f"this picture is too large: {error}") from None
    except DAMAGE as error:
        raise refusal(path, "picture", f"cannot read the picture: {error}") from None


def _decoded(path: str, data: bytes, is_turned: bool) -> Picture:
    formats = sorted(set(FORMATS.values()), key=lambda name: name == "TGA")  # Any bytes can pass for a TGA.
    Image.open(io.BytesIO(data), formats=formats).verify()
    image = Image.open(io.BytesIO(data), formats=formats)
    count = getattr(image, "n_frames", 1)
    if count > 1 and image.format == "TIFF":
        raise refusal(path, "picture", f"this has {count} pages", "save each as a picture of its own")
    if count * image.width * image.height * 4 > MAX_ANIMATION_BYTES:
        raise refusal(path, "limit", "this animation is too large to hold in memory", "make a video of it instead")
    picture = Picture([])
    if deep_pictures.is_deep(image, data):
        if count > 1:
            message = "an animation of more than 8 bits a channel would lose them as a picture"
            raise refusal(path, "picture", message, "give the output a name that ends in .mkv")
        picture.frames.append(deep_pictures.read_pixels(image, data))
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
    if picture.durations:  # As the other formats do, count plays. A GIF counts repeats, and has none unless it says so.
        count = picture.details.get("loop")
        picture.details["loop"] = (1 if count is None else count and count + 1) if image.format == "GIF" else count or 0
    return picture


def _pixels(image: Image.Image) -> Array:
    if image.mode.startswith(("I", "F")):
        grey = np.asarray(image)
        fits = image.mode != "I" or 0 <= grey.min() <= grey.max() <= 65535
        return arrays.checked(grey.astype(np.uint16) if fits and image.mode != "F" else grey).repeat(3, axis=2)
    if image.mode in ("L", "CMYK") and (profile := image.info.get("icc_profile")):
        srgb = ImageCms.createProfile("sRGB")
        return np.asarray(ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB"))
    return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))


def _exif_bytes(image: Image.Image, exif: Image.Exif) -> bytes | None:
    """A TIFF keeps these tags among those that describe its pixels."""
    if image.format == "TIFF":
        kept = Image.Exif()
        kept.update({tag: exif.get_ifd(tag) if tag in EXIF_FOLDERS else exif[tag] for tag in EXIF_TAGS if tag in exif})
        exif = kept
    return exif.tobytes() if exif else None


def _details(image: Image.Image, exif: Image.Exif, data: bytes) -> dict[str, Any]:
    details: dict[str, Any] = {name: image.info[name] for name in ("dpi", "loop") if name in image.info}
    if image.mode in ("RGB", "RGBA", "P", "PA") and image.info.get("icc_profile"):
        details["icc_profile"] = image.info["icc_profile"]
    if tags := _exif_bytes(image, exif):
        details["exif"] = tags
    if isinstance(xmp := image.info.get("xmp"), bytes) and len(xmp) < MOST_XMP_BYTES:
        details["xmp"] = XMP_ORIENTATION.sub(b"", xmp)
    details["pnginfo"] = PngImagePlugin.PngInfo()
    for kind, body in _png_chunks(data) if image.format == "PNG" else []:
        if kind in PNG_KEPT_CHUNKS and b"Orientation" not in body:
            details["pnginfo"].add(kind, body)
    if image.format == "AVIF" and "icc_profile" not in details:
        primaries, transfer = deep_pictures.avif_cicp(data)
        if primaries not in PLAIN_PRIMARIES or transfer in HDR_TRANSFERS:
            details["pnginfo"].add(b"cICP", bytes([primaries, transfer, 0, 1]))
    return details


def _png_chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    position = 8
    while position + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, position)
        yield kind, data[position + 8 : position + 8 + length]
        position += length + 12


def write_picture(path: str, picture: Picture) -> None:
    format = format_of(path)
    assert format is not None
    frames = [_fitted(frame, format) for frame in picture.frames]
    if len(frames) > 1 and format not in ANIMATED_FORMATS:
        raise refusal(path, "picture", f"{format} cannot hold an animation", "use .gif, .png, .webp or .mp4")
    if picture.color_space != "srgb" and format != "PNG":
        raise refusal(path, "picture", f"this picture is HDR, and would look washed out as {format}", "use .png")
    _warn_of_losses(path, format, picture, frames[0])
    try:
        data = (_encoded if frames[0].itemsize == 1 else _deep_encoded)(frames, format, picture)
    except (OSError, ValueError, RuntimeError, struct.error) as error:
        raise refusal(path, "picture", f"cannot write the picture as {format}: {error}") from None
    write_output(path, data)


def _warn_of_losses(path: str, format: str, picture: Picture, fitted: Array) -> None:
    first = picture.frames[0]
    for loss, is_lost in {
        "16 bits a channel": fitted.itemsize == 1 < first.itemsize,
        "EXIF": "exif" in picture.details and format == "TIFF" and fitted.itemsize > 1,
        "colour tags": picture.cicp and picture.cicp[0] not in PLAIN_PRIMARIES and format != "PNG",
        "transparency": fitted.shape != first.shape and first[..., 3].min() < arrays.white(first.dtype),
        "colour profile": "icc_profile" in picture.details and format not in PROFILED_FORMATS,
    }.items():
        if is_lost:
            warn(f"{path}: {format} is written without the picture's {loss}, which PNG would keep")


def _fitted(frame: Array, format: str) -> Array:
    """With no more than the format holds."""
    dtype = np.dtype(np.uint16 if frame.itemsize > 1 and format in DEEP_FORMATS else np.uint8)
    if frame.dtype != dtype:
        frame = np.rint(arrays.shades(frame) * arrays.white(dtype)).astype(dtype)
    return np.ascontiguousarray(frame[..., :3] if format in OPAQUE_FORMATS else frame)


def _encoded(frames: list[Array], format: str, picture: Picture) -> bytes:
    first, *rest = map(Image.fromarray, frames)
    animation = {"save_all": True, "append_images": rest, "duration": picture.durations} if rest else {}
    options: dict[str, Any] = QUALITY.get(format, {}) | picture.details | animation
    if format == "TIFF" and "exif" in options:  # Pillow compresses through libtiff, which refuses a camera's tags.
        del options["compression"]
    if format == "GIF" and (plays := options.get("loop")):
        options["loop"] = plays - 1 or None
    first.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def _deep_encoded(frames: list[Array], format: str, picture: Picture) -> bytes:
    (pixels,) = frames
    if format == "TIFF":
        return deep_pictures.as_tiff(pixels, picture.details)
    return deep_pictures.as_png(pixels, _encoded([np.zeros((1, 1, 3), np.uint8)], format, picture))
