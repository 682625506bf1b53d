"""`gloam fx` on pictures and folders."""

import io
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import av
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms, ImageOps

from gloam.fx.pictures import Picture, read_picture, write_picture

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
COMMAND = [sys.executable, "-m", "gloam", "fx"]


def pixels(path):
    return np.asarray(Image.open(path))


@pytest.fixture
def photo(noise):
    Image.fromarray(noise[..., :3]).save("in.png")
    return noise[..., :3]


def test_it_says_what_ran_and_what_else_there_is(fx, write, photo):
    path = write("Two.fx", "SHADER(F) { return INPUT; } technique A { pass { DRAW(F) } } technique B { }")
    status, output = fx(path, "in.png", "-o", "out.png")
    assert status == 0 and "running A@Two.fx on cpu" in output and "can also run B@Two.fx" in output
    assert fx(path, "in.png", "-o", "out.png", "-q") == (0, "")


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
def test_alpha_and_the_profile_are_kept(fx, invert, noise, suffix):
    Image.fromarray(noise).save(f"in.{suffix}", icc_profile=PROFILE, lossless=True, exact=True)
    assert fx(invert, f"in.{suffix}", "-o", f"out.{suffix}")[0] == 0
    assert (pixels(f"out.{suffix}") == np.dstack([255 - noise[..., :3], noise[..., 3]])).all()
    assert Image.open(f"out.{suffix}").info["icc_profile"] == PROFILE


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_effects_see_a_picture_upright(fx, effect, photo, orientation, suffix):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: orientation, ExifTags.Base.Model: "Box"})
    Image.fromarray(photo).save(f"in.{suffix}", exif=exif)
    assert fx(effect("Top.fx", "position.y < 1 ? 0 : INPUT"), f"in.{suffix}", "-o", "out.png")[0] == 0
    seen, result = (np.asarray(ImageOps.exif_transpose(Image.open(name))) for name in (f"in.{suffix}", "out.png"))
    assert not result[0].any() and (result[1:] == seen[1:]).all()
    assert Image.open("out.png").getexif()[ExifTags.Base.Model] == "Box"


@pytest.mark.parametrize("channels", [3, 4])
def test_16_bits_are_kept(fx, invert, channels):
    deep = np.random.default_rng(0).integers(0, 65536, (6, 8, channels), np.uint16)
    tifffile.imwrite("in.tif", deep[::-1], photometric="rgb", iccprofile=PROFILE, extratags=[(274, "H", 1, 4)])
    assert fx(invert, "in.tif", "-o", "between.png")[0] == fx(invert, "between.png", "-o", "out.tif")[0] == 0
    assert (pixels("between.png")[..., :3] == 255 - (deep[..., :3] >> 8)).all()
    assert (tifffile.imread("out.tif") == deep).all() and Image.open("out.tif").info["icc_profile"] == PROFILE
    assert "JPEG is written without the picture's 16 bits" in fx(invert, "in.tif", "-o", "out.jpg")[1]


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "I;16", "CMYK"])
def test_other_modes(fx, invert, photo, mode):
    image = Image.fromarray(photo[..., 0] * np.uint16(257)) if mode == "I;16" else Image.fromarray(photo).convert(mode)
    image.save("in.tif")
    assert fx(invert, "in.tif", "-o", "out.png")[0] == 0
    expected = photo[..., :1] if mode == "I;16" else np.asarray(image.convert("RGB"))
    assert (pixels("out.png")[..., :3] == 255 - expected).all()


def test_an_animation_keeps_its_frames_and_their_times(fx, invert):
    first, *rest = (Image.new("RGB", (4, 4), (shade,) * 3) for shade in (0, 100, 200))
    first.save("in.gif", save_all=True, append_images=rest, duration=[30, 70, 200], loop=0)
    assert fx(invert, "in.gif", "-o", "out.gif")[0] == 0
    result = read_picture("out.gif")
    assert [frame[0, 0, 0] for frame in result.frames] == [255, 155, 55] and result.durations == [30, 70, 200]


def test_a_depth_picture(fx, effect, photo):
    path, depth = effect("Depth.fx", "ReShade::GetLinearizedDepth(uv)"), photo[..., 0]
    status, output = fx(path, "in.png", "-o", "out.png")
    assert status == 1 and "--depth FILE" in output and not Path("out.png").exists()
    Image.fromarray(depth * np.uint16(257)).save("depth.png")
    np.save("depth.npy", depth / 255)
    for name in "depth.png", "depth.npy":
        assert (
            fx(path, "in.png", "-o", "out.png", "--depth", name)[0] == 0 and (pixels("out.png")[..., 0] == depth).all()
        )


def test_a_folder_is_one_batch_with_no_memory_between_pictures(fx, write):
    path = write(
        "Sum.fx",
        """texture T; sampler S { Texture = T; }; SHADER(Copy) { return INPUT; } SHADER(Show) { return tex2D(S, uv); }
        technique Sum { pass { DRAW(Copy) RenderTarget = T; BlendEnable = true; DestBlend = ONE; }
            pass { DRAW(Show) } }""",
    )
    write("in/notes.txt", "")
    write("in/b.png", "not a picture")
    for name, size, shade in ("a.png", 4, 10), ("c.PNG", 4, 20), ("d.bmp", 7, 30):
        Image.new("RGB", (size, size), (shade,) * 3).save(f"in/{name}")
    status, output = fx(path, "in", "-o", "out", "--frames", 2)
    assert status == 1 and "b.png" in output and output.count("running") == 1
    assert {each.name: pixels(each)[0, 0, 0] for each in Path("out").iterdir()} == {
        "a.png": 20,
        "c.PNG": 40,
        "d.bmp": 60,
    }


@pytest.mark.parametrize("name", ["in.png", "in.jpg", "in.webp", "in.tif", "deep.png", "deep.tif"])
def test_a_damaged_picture_leaves_what_was_there(fx, invert, write, name):
    dtype = np.uint16 if name.startswith("deep") else np.uint8
    write_picture(name, Picture([np.random.default_rng(0).integers(0, 256, (64, 64, 3), dtype)]))
    os.truncate(name, os.path.getsize(name) * 3 // 4)
    kept = write("out.png", "as it was")
    status, output = fx(invert, name, "-o", "out.png")
    assert status == 1 and "error[picture]" in output and name in output and kept.read_text() == "as it was"


def test_an_input_is_never_the_output(fx, invert, photo):
    os.link("in.png", "link.png")
    for source, destination in ("in.png", "in.png"), ("in.png", "link.png"), ("in.png", "."), (".", "."):
        assert "cannot be the output" in fx(invert, source, "-o", destination)[1]
    assert (pixels("in.png") == photo).all()


def test_a_full_disk_leaves_nothing(invert, photo):
    resource = pytest.importorskip("resource")
    done = subprocess.run(
        [*COMMAND, invert, "in.png", "-o", "out.png"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
        capture_output=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert done.returncode == 1 and b"cannot write" in done.stderr and not list(Path().glob("out*"))


def test_standard_input_and_output(invert, photo):
    done = subprocess.run([*COMMAND, invert, "-", "-o", "-"], input=Path("in.png").read_bytes(), capture_output=True)
    assert (pixels(io.BytesIO(done.stdout)) == 255 - photo).all()


def test_dump_writes_every_target(fx, write, photo):
    path = write(
        "Two.fx",
        """texture T { Format = R32F; }; sampler S { Texture = T; };
        SHADER(Fill) { return 2.5; } SHADER(Show) { return tex2D(S, uv).r / 5; }
        technique Two { pass Fill { DRAW(Fill) RenderTarget = T; } pass { DRAW(Show) } }""",
    )
    assert fx(path, "in.png", "-o", "out.png", "--dump", "passes")[0] == 0
    assert sorted(os.listdir("passes")) == ["001-Two-Fill-T.npy", "001-Two-Fill-T.png", "002-Two-1-BackBuffer.png"]
    assert np.load("passes/001-Two-Fill-T.npy") == 2.5
    assert (pixels("passes/002-Two-1-BackBuffer.png") == pixels("out.png")).all()


def test_a_pixel_goes_into_the_debugger(fx, write, photo, monkeypatch):
    path = write(
        "D.fx", "SHADER(F) {\n float seen = position.x * 10;\n return seen;\n}\ntechnique D { pass { DRAW(F) } }"
    )
    words = path, "in.png", "-o", "out.png", "--pixel"
    output = fx(*words, "3,1", "--print-at", 7)[1]
    assert "seen: f32 = 35" in output and "(0.4375, 0.25)" in output
    assert "no pixel (8, 2)" in fx(*words, "8,2")[1]
    assert "no function `G`" in fx(*words, "3,2", "--break", "G")[1]
    monkeypatch.setattr(sys, "stdin", io.StringIO("next\nprint seen\ncontinue\n"))
    status, output = fx(*words, "3,2")
    assert status == 0 and "35" in output


def test_watch_renders_on_every_save(effect, write, photo):
    def wait_for(text):
        assert any(text in line for line in watcher.stderr)

    path, _ = effect("W.fx", "SHADE", '#include "shade.fxh"'), write("shade.fxh", "#define SHADE 0")
    with subprocess.Popen([*COMMAND, path, "in.png", "-o", "out.png", "--watch"], stderr=-1, text=True) as watcher:
        (deadline := threading.Timer(120, watcher.kill)).start()
        try:
            wait_for("watching")
            write("shade.fxh", "#define SHADE oops")
            wait_for("oops")
            write("shade.fxh", "#define SHADE 1")
            wait_for("watching")
        finally:
            deadline.cancel()
            watcher.send_signal(signal.SIGTERM)
    assert watcher.returncode == 130 and (pixels("out.png") == 255).all()


@pytest.mark.parametrize("names", [("in.jpg", "out.tif"), ("in.tif", "out.jpg"), ("in.tif", "out.tif")])
def test_a_cameras_tags_are_kept(fx, invert, photo, names):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = tags = {ExifTags.Base.DateTimeOriginal: "2020:01:02 03:04:05"}
    Image.fromarray(photo).save(names[0], exif=exif.tobytes())
    assert fx(invert, names[0], "-o", names[1])[0] == 0
    assert Image.open(names[1]).getexif().get_ifd(ExifTags.IFD.Exif) == tags


def test_xmp_is_kept_without_its_orientation(fx, invert, photo):
    Image.fromarray(photo).save("in.jpg", xmp=b'<x tiff:Orientation="6" xmp:Rating="5"/>')
    assert fx(invert, "in.jpg", "-o", "out.jpg")[0] == 0
    assert Image.open("out.jpg").info["xmp"] == b'<x  xmp:Rating="5"/>' and Image.open("out.jpg").size == (6, 8)


@pytest.mark.parametrize(
    "options", [{"tile": (16, 16)}, {"bigtiff": True}, {"byteorder": ">"}, {"extratags": [(274, "H", 1, 3)]}]
)
def test_layouts_of_a_deep_tiff(fx, invert, options):
    deep = np.random.default_rng(0).integers(0, 65536, (40, 50, 3), np.uint16)
    tifffile.imwrite("in.tif", deep, photometric="rgb", **options)
    assert fx(invert, "in.tif", "-o", "out.tif", "-q") == (0, "")
    assert (tifffile.imread("out.tif") == 65535 - (deep[::-1, ::-1] if "extratags" in options else deep)).all()


def write_deep_avif(trc):
    """A ramp of 256 greys that spans only 64 levels of 8 bits."""
    ramp = np.broadcast_to((20000 + 64 * np.arange(256, dtype=np.uint16))[:, None], (64, 256, 3)).copy()
    with av.open("in.avif", "w", "avif") as container:
        stream = container.add_stream("libsvtav1", 1, {"crf": "1"}, width=256, height=64, pix_fmt="yuv420p10le")
        stream.codec_context.color_trc = trc
        container.mux(stream.encode(av.VideoFrame.from_ndarray(ramp, "rgb48le")) + stream.encode())
    return ramp


def test_a_deep_avif_is_read_at_its_depth(fx, invert):
    ramp = write_deep_avif(13)
    assert fx(invert, "in.avif", "-o", "out.png")[0] == 0
    result = 65535 - read_picture("out.png").frames[0].astype(int)
    assert len(np.unique(result[9, :, 1])) > 150 and np.abs(result - ramp).max() < 400
    assert "without the picture's 16 bits" in fx(invert, "in.avif", "-o", "out.avif")[1]


def test_an_hdr_picture_stays_hdr(fx, effect):
    write_deep_avif(16)
    path = effect("Space.fx", "BUFFER_COLOR_SPACE / 65535.0")
    for source, destination in ("in.avif", "once.png"), ("once.png", "twice.png"):
        assert fx(path, source, "-o", destination)[0] == 0
        assert (read_picture(destination).frames[0] == 3).all()
    assert "is HDR" in fx(path, "once.png", "-o", "out.jpg")[1] and not Path("out.jpg").exists()


@pytest.mark.parametrize("repeats, plays", [(None, 1), (0, 0), (2, 3)])
def test_an_animation_plays_as_often_as_it_did(fx, invert, photo, repeats, plays):
    Image.fromarray(photo).save("in.gif", save_all=True, append_images=[Image.fromarray(~photo)], loop=repeats)
    assert fx(invert, "in.gif", "-o", "out.webp")[0] == fx(invert, "out.webp", "-o", "out.gif")[0] == 0
    assert (Image.open("out.webp").info["loop"], Image.open("out.gif").info.get("loop")) == (plays, repeats)
