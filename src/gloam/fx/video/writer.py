"""Writes a video that is as like the one read as its container allows."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from gloam.fx.arrays import Array
from gloam.fx.notices import warn
from gloam.fx.video.formats import ROUNDING, codec_errors, container_of, has_alpha, is_deep
from gloam.fx.video.reader import Frame, Reader, time_of
from gloam.shader.files import replacing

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
# FFmpeg lists these as fit for the container, but then refuses them, or players do.
MISFITS = {
    "mp4": {"ffv1", "prores_ks", "vorbis"},
    "mov": {"ffv1", "libvpx-vp9", "opus", "libopus", "flac", "vorbis"},
    "avi": {"libx265", "libvpx-vp9", "prores_ks", "flac", "vorbis"},
}


class Writer:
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
        reader = self.reader
        wanted = [ENCODERS.get(reader.stream.codec_context.codec.canonical_name), *FALLBACKS]
        if reader.has_alpha:
            wanted.insert(1, ALPHA_ENCODERS.get(self.container.format.name))
        name = next(name for name in wanted if name in self.codecs)
        stream: Any = self.container.add_stream(name, reader.rate, QUALITY[name])
        codec, ratio = stream.codec_context, reader.stream.sample_aspect_ratio
        codec.width, codec.height = reader.size
        codec.pix_fmt = self._pixel_format(codec.codec)
        self._tag_colours(codec)
        if name == "libx265" and self.container.format.name in ("mp4", "mov"):
            codec.codec_tag = "hvc1"  # Apple's players refuse FFmpeg's default.
        is_even = self.container.format.name == "avi"  # It has no times, only a rate.
        stream.time_base = codec.time_base = 1 / reader.rate if is_even else reader.stream.time_base
        codec.thread_type = "AUTO"
        if ratio:
            codec.sample_aspect_ratio = 1 / ratio if reader.turn[0] else ratio
        for loss, is_lost in {
            "transparency": reader.has_alpha and not has_alpha(codec.format),
            "bit depth": reader.is_deep and not is_deep(codec.format),
        }.items():
            if is_lost:
                warn(f"{self.path}: {name} cannot keep the video's {loss}")
        return stream

    def _tag_colours(self, codec: Any) -> None:
        first, is_rgb = self.reader.first, codec.format.is_rgb
        codec.colorspace = 0 if is_rgb else self.reader.matrix
        is_full = is_rgb or (first.color_range == ColorRange.JPEG and not first.format.is_rgb)
        codec.color_range = ColorRange.JPEG if is_full else ColorRange.MPEG
        codec.color_primaries, codec.color_trc = first.color_primaries, first.color_trc

    def _pixel_format(self, encoder: Any) -> str:
        """The reader's own if it has colour and suits the size, or else the nearest."""
        supported = {each.name for each in encoder.video_formats}
        if encoder.name == "libvpx-vp9":  # It lists more formats with alpha, but calls them experimental.
            supported = {each for each in supported if each == "yuva420p" or not has_alpha(av.VideoFormat(each))}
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
        decoder = stream.codec_context
        codec = decoder and decoder.codec
        names = {codec.name, codec.canonical_name} if codec else set()
        if stream.type in ("audio", "subtitle") and names & self.codecs:
            self.tracks[stream.index] = self.container.add_stream_from_template(stream)
            if stream.type == "audio" and decoder.layout.name.endswith(" channels"):  # MP4 must say which they are.
                with suppress(ValueError):
                    self.tracks[stream.index].codec_context.layout = f"{decoder.channels}c"
        elif stream.type == "audio" and codec:
            name = "libopus" if self.container.format.name == "webm" else "aac"
            made: Any = self.container.add_stream(name, 48000, layout=f"{decoder.channels}c")
            made.codec_context.bit_rate = 96_000 * decoder.channels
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
        made.pts = self._last_time = max(round(time_of(original) / codec.time_base), self._last_time + 1)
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
        elif packet.stream_index in self.tracks:
            packet.stream = self.tracks[packet.stream_index]
            self.container.mux(packet)

    def _recode(self, stream: Any, packet: av.Packet[Any] | None) -> None:
        with codec_errors("read", self.reader.path):
            sounds = stream.decode(packet)
        for sound in sounds if packet else [*sounds, None]:
            self.container.mux(self.tracks[stream.index].encode(sound))

    def finish(self) -> None:
        self._encode(None)
        for stream in self.recoded:
            self._recode(stream, None)


@contextmanager
def writing(path: str, reader: Reader) -> Iterator[Writer]:
    """The file appears only once it is whole."""
    with replacing(path) as draft, codec_errors("write", path):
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
