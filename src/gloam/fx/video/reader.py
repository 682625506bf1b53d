"""Reads a video as upright RGBA frames, among the packets of its other tracks."""

from __future__ import annotations

import math
import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple

import av
from av.video.reformatter import VideoReformatter

from gloam.fx import arrays
from gloam.fx.arrays import Array
from gloam.fx.video.formats import ROUNDING, codec_errors, has_alpha, is_deep
from gloam.shader.files import file_errors
from gloam.source.diagnostic import refusal

ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
BT709, BT601 = 1, 6  # As AVColorSpace numbers them, in which 0 is RGB and 2 is unspecified.
INTERLEAVING = 1  # The seconds by which one track may lag behind another in a file.
SLACK = Fraction(1, 4)  # The seconds by which a whole file may fall short of the length that it states.
# A Matroska or WebM file starts with a short header, and then the id and the size of the segment that holds the rest.
MATROSKA_START = re.compile(rb"\x1a\x45\xdf\xa3.*?\x18\x53\x80\x67(.{8})", re.DOTALL)
# Tags that are not UTF-8 stop PyAV 18, the last for Python 3.11, unless it is told. Later ones refuse to be told.
LENIENCE: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


class Frame(NamedTuple):
    """Upright RGBA, which comes so many `seconds` after the last frame."""

    pixels: Array
    seconds: float
    original: av.VideoFrame


class Reader:
    """Its first frame says what all are taken to be: their size, their depth and their orientation."""

    def __init__(self, path: str, container: av.container.InputContainer, limit: int | None) -> None:
        self.path = path
        self.container = container
        self.limit = limit
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or not stream.codec_context:
            raise refusal(path, "video", "this file has no video in it that can be decoded")
        self.stream = stream
        self._decoder = _decoder(stream)
        self.rate = stream.guessed_rate or stream.average_rate or Fraction(25)
        items, held = self._demux(), []
        for item in items:
            held.append(item)
            if isinstance(item, av.VideoFrame):
                break
        if not held or not isinstance(first := held[-1], av.VideoFrame):
            raise refusal(path, "video", "this video has no frames")
        self.first = first
        self._items = chain(held, items)
        self.is_deep, self.has_alpha = is_deep(first.format), has_alpha(first.format)
        self.layout = "rgba64le" if self.is_deep else "rgba"
        self.turn = _turn(first)
        self.size = (first.height, first.width) if self.turn[0] else (first.width, first.height)
        # Players take untagged high definition to be BT.709, but FFmpeg would not.
        is_untagged = first.colorspace == 2 or first.format.is_rgb
        self.matrix = (
            (BT709 if first.width >= 1280 or first.height > 576 else BT601) if is_untagged else first.colorspace
        )
        self._converter = VideoReformatter()

    @property
    def count(self) -> int | None:
        """Roughly how many frames there are."""
        stated = self.stream.frames or round((self.container.duration or 0) * self.rate / av.time_base)
        return min(filter(None, [stated, self.limit]), default=None)

    def _demux(self) -> Iterator[av.VideoFrame | av.Packet[Any]]:
        end = Fraction(0)
        with codec_errors("read", self.path):
            for packet in self.container.demux():
                if packet.is_corrupt:
                    raise refusal(
                        self.path, "video", f"the video is damaged or cut short after {float(end):.2f} seconds"
                    )
                if packet.pts is not None and packet.time_base:
                    end = max(end, (packet.pts + (packet.duration or 0)) * packet.time_base)
                if packet.stream is self.stream:
                    yield from self._decoder.decode(packet)
                elif packet.size:
                    yield packet
        stated = Fraction(self.container.duration or 0, av.time_base)
        if end and end + SLACK + 1 / self.rate < stated:
            message = f"the video is cut short: it ends after {float(end):.2f} of its {float(stated):.2f} seconds"
            raise refusal(self.path, "video", message)
        if _lacks_bytes(self.path):
            raise refusal(self.path, "video", "the video is cut short: the file is smaller than its header says")

    def items(self) -> Iterator[Frame | av.Packet[Any]]:
        """Its frames, among the packets of its other tracks, which wait for them and stop where a limit stops them."""
        waiting: list[av.Packet[Any]] = []
        count, last, end = 0, None, math.inf
        for item in self._items:
            if isinstance(item, av.Packet):
                waiting.append(item)
                continue
            if item.pts is None or (last and time_of(item) <= time_of(last)):  # A bare stream has no times.
                item.time_base = item.time_base or self.stream.time_base or 1 / self.rate
                item.pts = round((time_of(last) + 1 / self.rate) / item.time_base) if last else 0
            if count != self.limit:
                yield from (packet for packet in waiting if time_of(packet) < time_of(item))
                waiting = [packet for packet in waiting if time_of(packet) >= time_of(item)]
                yield Frame(self._pixels(item), float(time_of(item) - time_of(last) if last else 1 / self.rate), item)
                count += 1
            elif time_of(item) > (end := min(end, float(time_of(item)))) + INTERLEAVING:
                break
            last = item
        yield from (packet for packet in waiting if time_of(packet) < end)

    def _pixels(self, frame: av.VideoFrame) -> Array:
        if not frame.format.is_rgb:
            frame.colorspace = self.matrix
        with codec_errors("read", self.path):
            size = self.first.width, self.first.height
            rgba = self._converter.reformat(frame, *size, self.layout, interpolation=ROUNDING)
        return arrays.upright(rgba.to_ndarray(), *self.turn)


def _lacks_bytes(path: str) -> bool:
    """FFmpeg reads a Matroska file that is cut short with no error, but the file says how long it should be."""
    if not os.path.isfile(path):
        return False
    with file_errors("read", path), open(path, "rb") as file:
        start = MATROSKA_START.match(file.read(128))
    if start is None:
        return False
    length = 9 - start[1][0].bit_length()  # Of the size, whose first set bit says how many bytes it has.
    unknown = (1 << 7 * length) - 1
    size = int.from_bytes(start[1][:length]) & unknown
    return size != unknown and os.path.getsize(path) < start.start(1) + length + size


def _decoder(stream: av.VideoStream) -> Any:
    """WebM keeps alpha beside the frames, where only libvpx looks for it."""
    decoder: Any = stream.codec_context
    is_tagged = any(key.casefold() == "alpha_mode" and value == "1" for key, value in stream.metadata.items())
    if is_tagged and decoder.name in ALPHA_DECODERS:
        decoder = av.CodecContext.create(ALPHA_DECODERS[decoder.name], "r")
    decoder.thread_type, decoder.options = "AUTO", {"err_detect": "crccheck+explode"}
    return decoder


def time_of(item: av.VideoFrame | av.Packet[Any]) -> Fraction:
    return (item.pts or 0) * (item.time_base or Fraction(0))


def _turn(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """The arguments of `arrays.upright`, from the matrix that takes (x, y) to (ax + cy, bx + dy)."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix)) if matrix else (1, 0, 0, 0, 1)
    return abs(b) > abs(a), a + c < 0, b + d < 0


@contextmanager
def reading(path: str, limit: int | None = None) -> Iterator[Reader]:
    """A playlist cannot lead it to the network."""
    with file_errors("read", path):
        open(path, "rb").close()
    with codec_errors("read", path):
        options = {"protocol_whitelist": "file"}
        container = av.open(f"file:{path}", "r", container_options=options, **LENIENCE)
    with container:
        yield Reader(path, container, limit)


def pixels_of(path: str) -> Iterator[Array]:
    with reading(path) as reader:
        yield from (item.pixels for item in reader.items() if isinstance(item, Frame))
