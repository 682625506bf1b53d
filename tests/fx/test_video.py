"""`gloam fx` on video."""

import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from gloam.fx.video.reader import pixels_of
from gloam.fx.video.writer import Writer

TIMES = [0, 40, 80, 200, 240, 500, 540, 580, 1000, 1040]  # In milliseconds, and uneven.
COLOUR = np.array([200, 60, 30])


def write_clip(path, codec="libx264", pix_fmt="yuv420p", sound="aac", size=(32, 16), rotation=0, colorspace=1, trc=2):
    """Its top left quarter is COLOUR, and the rest is black."""
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 25, width=size[0], height=size[1], pix_fmt=pix_fmt)
        stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        stream.codec_context.colorspace = colorspace
        stream.codec_context.color_trc = trc
        stream.set_display_rotation(rotation)
        audio = sound and container.add_stream(sound, 48000, layout="mono")
        picture = np.zeros((size[1], size[0], 4), np.uint8)
        picture[: size[1] // 2, : size[0] // 2] = *COLOUR, 255
        for time in TIMES:
            frame = av.VideoFrame.from_ndarray(picture, "rgba").reformat(format=pix_fmt, dst_colorspace=colorspace)
            frame.pts, frame.time_base = time, stream.time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if audio:
            tone = av.AudioFrame.from_ndarray(np.sin(np.arange(48000, dtype="f4") / 9)[None] / 2, "fltp", "mono")
            tone.sample_rate, tone.pts = 48000, 0
            container.mux(audio.encode(tone) + audio.encode())
    return path


def frames_of(path):
    with av.open(path) as container:
        return list(container.decode(video=0))


def sound_of(path):
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux(audio=0) if packet.size]


def rgb(frame):
    return frame.to_ndarray(format="rgb24").astype(int)


@pytest.mark.parametrize("source, destination", [("in.mp4", "out.mp4"), ("in.mkv", "out.mkv"), ("in.mov", "out.mp4")])
def test_times_colours_and_sound_are_kept(fx, invert, source, destination):
    assert fx(invert, write_clip(source), "-o", destination)[0] == 0
    before, after = frames_of(source), frames_of(destination)
    assert [frame.time for frame in after] == [frame.time for frame in before] and len(after) == len(TIMES)
    assert np.abs(rgb(after[3])[3, 3] - (255 - COLOUR)).max() <= 4 and after[0].colorspace == 1
    assert sound_of(destination) == sound_of(source)


@pytest.mark.parametrize("destination", ["out.webm", "out.avi", "out.mov"])
def test_other_containers_get_codecs_that_they_hold(fx, invert, destination):
    assert fx(invert, write_clip("in.mkv", sound="flac"), "-o", destination)[0] == 0
    assert np.abs(rgb(frames_of(destination)[-1])[3, 3] - (255 - COLOUR)).max() <= 8
    with av.open(destination) as container:
        assert 0.95 < sum(each.samples / each.sample_rate for each in container.decode(audio=0)) < 1.1


def test_sound_stops_where_the_frames_do(fx, invert):
    assert fx(invert, write_clip("in.mp4"), "-o", "clips/", "--frames", 3)[0] == 0
    assert len(frames_of("clips/in.mp4")) == 3 and sound_of("clips/in.mp4") == sound_of("in.mp4")[:11]


def test_effects_are_told_the_times_of_frames(fx, effect):
    path = effect("Gap.fx", "Gap / 510", 'uniform float Gap < source = "frametime"; >;')
    clip = write_clip("in.mkv", "ffv1", "bgr0", None, colorspace=0)
    assert fx(path, clip, "-o", "out.mkv", "--frames", 6)[0] == 0
    assert [rgb(frame)[0, 0, 0] for frame in frames_of("out.mkv")][1:] == [20, 20, 60, 20, 130]


@pytest.mark.parametrize(
    "codec, pix_fmt, size",
    [("libx264", "yuv420p10le", (32, 16)), ("libx264", "yuv444p", (33, 17)), ("ffv1", "bgra", (32, 16))],
)
def test_the_pixel_format_is_kept(fx, invert, codec, pix_fmt, size):
    assert (
        fx(invert, write_clip("in.mkv", codec, pix_fmt, None, size, colorspace=codec != "ffv1"), "-o", "out.mkv")[0]
        == 0
    )
    (before, *_), (after, *_) = frames_of("in.mkv"), frames_of("out.mkv")
    assert (after.format.name, after.width, after.height) == (pix_fmt, *size)
    assert np.abs(rgb(after)[3, 3] - (255 - COLOUR)).max() <= 8
    assert (after.to_ndarray(format="rgba")[..., 3] == before.to_ndarray(format="rgba")[..., 3]).all()


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_a_rotated_video_comes_out_upright(fx, effect, rotation):
    assert fx(effect("Same.fx", "INPUT"), write_clip("in.mp4", rotation=rotation), "-o", "out.mp4")[0] == 0
    before, after = frames_of("in.mp4")[0], frames_of("out.mp4")[0]
    assert after.rotation == 0 and np.abs(rgb(after) - np.rot90(rgb(before), rotation // 90)).mean() < 4


def test_a_depth_video(fx, effect):
    path = effect("Depth.fx", "ReShade::GetLinearizedDepth(uv)")
    assert fx(path, write_clip("in.mp4"), "-o", "out.mp4", "--depth", write_clip("depth.mkv"))[0] == 0
    assert np.abs(rgb(frames_of("out.mp4")[-1])[3, 3] - COLOUR[0]).max() <= 4


@pytest.mark.parametrize("name", ["in.mp4", "in.mkv"])
def test_a_video_that_is_cut_short_leaves_nothing(fx, invert, name):
    os.truncate(write_clip(name, "ffv1"), os.path.getsize(name) * 6 // 10)
    status, output = fx(invert, name, "-o", "out.mp4")
    assert status == 1 and "error[video]" in output and name in output and not list(Path().glob("out*"))


@pytest.mark.parametrize("name, codec", [("in.mkv", "ffv1"), ("in.webm", "libvpx-vp9")])
def test_matroska_that_lacks_only_its_last_frame_is_refused(fx, invert, name, codec):
    with av.open(write_clip(name, codec, sound=None)) as container:
        last = max(packet.pos for packet in container.demux() if packet.size)
    os.truncate(name, last)
    status, output = fx(invert, name, "-o", "out.mp4")
    assert status == 1 and "cut short" in output and not list(Path().glob("out*"))


def test_matroska_of_unknown_size_is_read(fx, invert):
    data = Path(write_clip("in.mkv", "ffv1")).read_bytes()
    size = data.index(b"\x18\x53\x80\x67") + 4
    Path("in.mkv").write_bytes(data[:size] + b"\x01" + b"\xff" * 7 + data[size + 8 :])
    assert fx(invert, "in.mkv", "-o", "out.mp4")[0] == 0 and len(frames_of("out.mp4")) == len(TIMES)


def test_tags_need_not_be_utf8(fx, invert):
    data = Path(write_clip("in.mkv", "ffv1")).read_bytes()
    Path("in.mkv").write_bytes(data.replace(b"Lavf", b"Caf\xe9"))
    assert fx(invert, "in.mkv", "-o", "out.mkv")[0] == 0


def test_an_interrupt_leaves_nothing(fx, invert, monkeypatch):
    def interrupt(writer):
        assert list(Path().glob("out*"))
        raise KeyboardInterrupt

    monkeypatch.setattr(Writer, "finish", interrupt)
    assert fx(invert, write_clip("in.mkv", "ffv1"), "-o", "out.mkv")[0] == 130 and not list(Path().glob("out*"))


def test_a_full_disk_leaves_nothing(invert):
    resource = pytest.importorskip("resource")
    done = subprocess.run(
        [sys.executable, "-B", "-m", "gloam", "fx", invert, write_clip("in.mp4"), "-o", "out.mp4"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        capture_output=True,
    )
    assert done.returncode == 1 and b"cannot write" in done.stderr and not list(Path().glob("out*"))


@pytest.mark.parametrize(
    "source, codec, pix_fmt, destination",
    [
        ("in.webm", "libvpx-vp9", "yuva420p", "out.webm"),
        ("in.mov", "qtrle", "argb", "out.mov"),
        ("in.mov", "qtrle", "argb", "out.webm"),
    ],
)
def test_alpha_is_kept(fx, invert, source, codec, pix_fmt, destination):
    assert fx(invert, write_clip(source, codec, pix_fmt, None), "-o", destination, "-q") == (0, "")
    frames = list(pixels_of(destination))
    alpha = frames[-1][..., 3] / np.iinfo(frames[-1].dtype).max
    assert len(frames) == len(TIMES) and alpha[3, 3] > 0.95 and alpha[-1, -1] < 0.05


def test_sound_whose_channels_have_no_names_goes_into_mp4(fx, invert):
    assert fx(invert, write_clip("in.mkv", sound="pcm_s16le"), "-o", "out.mp4")[0] == 0
    assert b"".join(sound_of("out.mp4")) == b"".join(sound_of("in.mkv"))


def test_h265_is_tagged_for_apples_players(fx, invert):
    assert fx(invert, write_clip("in.mov", "libx265", size=(64, 64)), "-o", "out.mov")[0] == 0
    with av.open("out.mov") as container:
        assert container.streams.video[0].codec_tag == "hvc1" and len(list(container.decode(video=0))) == len(TIMES)


@pytest.mark.parametrize("trc, space", [(1, 1), (16, 3), (18, 4)])
def test_effects_are_told_of_hdr(fx, effect, trc, space):
    path = effect("Space.fx", "BUFFER_COLOR_SPACE / 10.0")
    assert fx(path, write_clip("in.mp4", pix_fmt="yuv420p10le", trc=trc), "-o", "out.mp4")[0] == 0
    last = frames_of("out.mp4")[-1]
    assert last.color_trc == trc and abs(next(pixels_of("out.mp4")).mean((0, 1))[0] / 6553.5 - space) < 0.1
