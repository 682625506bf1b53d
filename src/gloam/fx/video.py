"""Video files, through PyAV. Frames are decoded and encoded one at a time, and the other tracks are copied."""

from __future__ import annotations

import math
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from gloam.fx import arrays
from gloam.fx.arrays import Array
from gloam.fx.faults import warn
from gloam.shader.files import file_errors, replacing
from gloam.source.diagnostic import refusal

# FFmpeg's defaults are for streaming. These are near what the eye can tell from the original.
QUALITY = {
    "libx264": {"crf": "17"},
    "libx265": {"crf": "19", "x265-params": "log-level=none"},
    "libvpx-vp9": {"crf": "20", "b": "0", "row-mt": "1", "cpu-used": "3"},
    "ffv1": {},
    "prores_ks": {},
}
# The encoders to try for each codec. Any other gives way to the first of FALLBACKS that the container takes.
ENCODERS = {"h264": "libx264", "hevc": "libx265", "vp9": "libvpx-vp9", "prores": "prores_ks"} | dict.fromkeys(
    ["ffv1", "rawvideo", "huffyuv", "ffvhuff", "utvideo", "magicyuv", "png", "qtrle"], "ffv1"
)
FALLBACKS = ["libx264", "libvpx-vp9"]
ALPHA_ENCODERS = {"mov": "prores_ks", "matroska": "ffv1", "avi": "ffv1"}  # By container. They precede FALLBACKS.
ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm", ".avi": "avi"}
# FFmpeg lists these as fit for the container, but then refuses them, or players do.
MISFITS = {
    "mp4": {"ffv1", "prores_ks", "vorbis"},
    "mov": {"ffv1", "libvpx-vp9", "opus", "libopus", "flac", "vorbis"},
    "avi": {"libx265", "libvpx-vp9", "prores_ks", "flac", "vorbis"},
}
ROUNDING = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
BT709, BT601 = 1, 6  # As AVColorSpace numbers them, in which 0 is RGB and 2 is unspecified.
INTERLEAVING = 1  # The seconds by which one track may lag behind another in a file.
SLACK = Fraction(1, 4)  # The seconds by which a whole file may fall short of the length that it states.


class Frame(NamedTuple):
    """Upright RGBA, which comes so many `seconds` after the last frame."""

    pixels: Array
    seconds: float
    original: av.VideoFrame


@contextmanager
def _codec_errors(verb: str, path: str) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise refusal(path, "video", f"cannot {verb} the video: {error.strerror}") from None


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
        self.is_deep, self.has_alpha = _is_deep(first.format), _has_alpha(first.format)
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
        with _codec_errors("read", self.path):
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

    def items(self) -> Iterator[Frame | av.Packet[Any]]:
        """Its frames, among the packets of its other tracks, which wait for them and stop where a limit stops them."""
        waiting: list[av.Packet[Any]] = []
        count, last, end = 0, None, math.inf
        for item in self._items:
            if isinstance(item, av.Packet):
                waiting.append(item)
                continue
            if item.pts is None or (last and _time(item) <= _time(last)):  # A bare stream has no times.
                item.time_base = item.time_base or self.stream.time_base or 1 / self.rate
                item.pts = round((_time(last) + 1 / self.rate) / item.time_base) if last else 0
            if count != self.limit:
                yield from (packet for packet in waiting if _time(packet) < _time(item))
                waiting = [packet for packet in waiting if _time(packet) >= _time(item)]
                yield Frame(self._pixels(item), float(_time(item) - _time(last) if last else 1 / self.rate), item)
                count += 1
            elif _time(item) > (end := min(end, float(_time(item)))) + INTERLEAVING:
                break
            last = item
        yield from (packet for packet in waiting if _time(packet) < end)

    def _pixels(self, frame: av.VideoFrame) -> Array:
        if not frame.format.is_rgb:
            frame.colorspace = self.matrix
        with _codec_errors("read", self.path):
            size = self.first.width, self.first.height
            rgba = self._converter.reformat(frame, *size, self.layout, interpolation=ROUNDING)
        return arrays.upright(rgba.to_ndarray(), *self.turn)


def _decoder(stream: av.VideoStream) -> Any:
    """WebM keeps alpha beside the frames, where only libvpx looks for it."""
    decoder: Any = stream.codec_context
    has_alpha = any(key.casefold() == "alpha_mode" and value == "1" for key, value in stream.metadata.items())
    if has_alpha and decoder.name in ALPHA_DECODERS:
        decoder = av.CodecContext.create(ALPHA_DECODERS[decoder.name], "r")
    decoder.thread_type, decoder.options = "AUTO", {"err_detect": "crccheck+explode"}
    return decoder


def _is_deep(format: av.VideoFormat) -> bool:
    return any(each.bits > 8 for each in format.components)


def _has_alpha(format: av.VideoFormat) -> bool:
    return any(each.is_alpha for each in format.components)


def _time(item: av.VideoFrame | av.Packet[Any]) -> Fraction:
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
    with _codec_errors("read", path):
        options = {"protocol_whitelist": "file"}
        container = av.open(f"file:{path}", "r", container_options=options, metadata_errors="replace")
    with container:
        yield Reader(path, container, limit)


def pixels_of(path: str) -> Iterator[Array]:
    with reading(path) as reader:
        yield from (item.pixels for item in reader.items() if isinstance(item, Frame))


class Writer:
    """Writes a video that is as like the reader's as its container allows."""

    def __init__(self, path: str, container: av.container.OutputContainer, reader: Reader) -> None:
        self.path = path
        self.container = container
        self.reader = reader
        self.codecs = container.supported_codecs - MISFITS.get(container.format.name, set())
        self.tracks: dict[int, Any] = {}
        self.recoded: list[Any] = []
        self._converter = VideoReformatter()
        self._last_time = -(1 << 62)
        self._durations: dict[int | None, int] = {}
        container.metadata.update(reader.container.metadata)
        container.set_chapters(reader.container.chapters())
        for stream in reader.container.streams:
            if stream is reader.stream:
                self.stream = made = self._add_video()
            elif (made := self._add_track(stream)) is None:
                warn(f"{path} cannot hold track {stream.index} of the input ({stream.type}), so that is left out")
                continue
            made.metadata.update(stream.metadata)
            made.disposition = stream.disposition

    def _add_video(self) -> Any:
        reader, first = self.reader, self.reader.first
        wanted = [ENCODERS.get(reader.stream.codec.canonical_name), *FALLBACKS]
        if reader.has_alpha:
            wanted.insert(1, ALPHA_ENCODERS.get(self.container.format.name))
        name = next(name for name in wanted if name in self.codecs)
        stream: Any = self.container.add_stream(name, reader.rate, QUALITY[name])
        codec, ratio = stream.codec_context, reader.stream.sample_aspect_ratio
        codec.width, codec.height = reader.size
        supported = {each.name for each in codec.codec.video_formats}
        if name == "libvpx-vp9":  # It lists more formats with alpha, but calls them experimental.
            supported = {each for each in supported if each == "yuva420p" or not _has_alpha(av.VideoFormat(each))}
        codec.pix_fmt = self._pixel_format(supported)
        if name == "libx265" and self.container.format.name in ("mp4", "mov"):
            codec.codec_tag = "hvc1"  # Apple's players refuse FFmpeg's default.
        is_rgb = codec.format.is_rgb
        codec.colorspace = 0 if is_rgb else reader.matrix
        is_full = is_rgb or (first.color_range == ColorRange.JPEG and not first.format.is_rgb)
        codec.color_range = ColorRange.JPEG if is_full else ColorRange.MPEG
        codec.color_primaries, codec.color_trc = first.color_primaries, first.color_trc
        is_even = self.container.format.name == "avi"  # It has no times, only a rate.
        stream.time_base = codec.time_base = 1 / reader.rate if is_even else reader.stream.time_base
        codec.thread_type = "AUTO"
        if ratio:
            codec.sample_aspect_ratio = 1 / ratio if reader.turn[0] else ratio
        for loss, is_lost in {
            "transparency": reader.has_alpha and not _has_alpha(codec.format),
            "bit depth": reader.is_deep and not _is_deep(codec.format),
        }.items():
            if is_lost:
                warn(f"{self.path}: {name} cannot keep the video's {loss}")
        return stream

    def _pixel_format(self, supported: set[str]) -> str:
        """The reader's own if it has colour and suits the size, or else the nearest."""
        reader, own = self.reader, self.reader.first.format
        is_odd, bits = any(side % 2 for side in reader.size), "10le" if reader.is_deep else ""
        suits = len(own.components) > 2 and not (is_odd and own.chroma_width(2) == 1)
        with_alpha = ["gbrap16le" if reader.is_deep else "bgra", f"yuva444p{bits}", "yuva444p10le", "yuva420p"]
        without = [
            "gbrp16le" if reader.is_deep else "bgr0",
            f"yuv{444 if is_odd else 420}p{bits}",
            "yuv444p10le",
            "yuv420p",
        ]
        wanted = [own.name.replace("yuvj", "yuv")] * suits + with_alpha * reader.has_alpha + without
        return next(name for name in wanted if name in supported)

    def _add_track(self, stream: Any) -> Any:
        """A copy if the container takes the codec. If not, sound is encoded again."""
        codec = stream.codec_context and stream.codec_context.codec
        names = {codec.name, codec.canonical_name} if codec else set()
        if stream.type in ("audio", "subtitle") and names & self.codecs:
            self.tracks[stream.index] = self.container.add_stream_from_template(stream)
            if stream.type == "audio" and stream.layout.name.endswith(" channels"):  # MP4 must say which they are.
                with suppress(ValueError):
                    self.tracks[stream.index].codec_context.layout = f"{stream.channels}c"
        elif stream.type == "audio" and codec:
            name = "libopus" if self.container.format.name == "webm" else "aac"
            made: Any = self.container.add_stream(name, 48000, layout=f"{stream.channels}c")
            made.bit_rate = 96_000 * stream.channels
            self.tracks[stream.index] = made
            self.recoded.append(stream)
        return self.tracks.get(stream.index)

    def write(self, pixels: Array, frame: Frame) -> None:
        """`pixels` take the place of a frame's, but for its alpha."""
        if self.reader.has_alpha:
            pixels[..., 3] = frame.pixels[..., 3]
        codec, original = self.stream.codec_context, frame.original
        rgba = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), self.reader.layout)
        rgba.colorspace = self.reader.matrix
        made = self._converter.reformat(
            rgba, format=codec.pix_fmt, dst_color_range=codec.color_range, interpolation=ROUNDING
        )
        # A container that only has a rate could round two frames to one time.
        made.pts = self._last_time = max(round(_time(original) / codec.time_base), self._last_time + 1)
        made.time_base = codec.time_base
        seconds = original.duration * (original.time_base or 0) or 1 / self.reader.rate
        self._durations[made.pts] = round(seconds / codec.time_base)
        self._encode(made)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self.stream.encode(frame):
            packet.duration = self._durations.pop(packet.pts, 0)
            self.container.mux(packet)

    def copy(self, packet: av.Packet[Any]) -> None:
        if packet.stream in self.recoded:
            self._recode(packet.stream, packet)
        elif packet.stream.index in self.tracks:
            packet.stream = self.tracks[packet.stream.index]
            self.container.mux(packet)

    def _recode(self, stream: Any, packet: av.Packet[Any] | None) -> None:
        with _codec_errors("read", self.reader.path):
            sounds = stream.decode(packet)
        for sound in sounds if packet else [*sounds, None]:
            self.container.mux(self.tracks[stream.index].encode(sound))

    def finish(self) -> None:
        self._encode(None)
        for stream in self.recoded:
            self._recode(stream, None)


def container_of(path: str) -> str | None:
    return CONTAINERS.get(os.path.splitext(path)[1].casefold())


@contextmanager
def writing(path: str, reader: Reader) -> Iterator[Writer]:
    """The file appears only once it is whole."""
    with replacing(path) as draft, _codec_errors("write", path):
        container = av.open(f"file:{draft}", "w", container_of(path))
        try:
            writer = Writer(path, container, reader)
            yield writer
            writer.finish()
        except BaseException:
            with suppress(av.FFmpegError):
                container.close()
            raise
        container.close()
