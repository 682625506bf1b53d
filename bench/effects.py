"""Measures `gloam fx`.

survey     runs the real effects on two devices, compares their pictures and draws contact sheets
video      finds our share of the time on a 1080p clip, and the memory after 100 and 1,000 frames
sharpen    times one effect on a 1080p picture, on cpu and on vulkan
"""

import argparse
import json
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
from PIL import Image, ImageDraw

import gloam
from gloam.fx.video import reader, writer

ROOT = Path(__file__).parent.parent
CORPUS = ROOT.parent / "shared" / "corpus" / "fx-real.jsonl"
THUMBNAIL, COLUMNS, ROWS = (240, 135), 8, 8


def apart(work, *arguments, seconds=None):
    """The result of some work in a process of its own, whose memory and crashes are its own too."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=lambda: sender.send(work(*arguments)))
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(seconds) else "it ran out of time"
    except EOFError:
        return "it crashed"
    finally:
        process.kill()
        process.join()


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


def picture_at(path, size):
    return np.asarray(Image.open(path).convert("RGB").resize(size))


def run_effect(row, arguments, device, photograph, depth):
    def local(place, key):
        return arguments.effects / place["repo"].replace("/", "+") / place["commit"] / place[key]

    include = [local(each, "dir") for each in row["include"]]
    try:
        return gloam.fx.apply(local(row, "path"), photograph, depth=depth, frames=3, include=include, device=device)
    except gloam.ShaderError as error:
        first = next(each for each in error.diagnostics if each.severity == "error")
        return f"{first.code}: {first.message}"


def verdict(pictures, photograph):
    if failures := [each for each in pictures if isinstance(each, str)]:
        return "lacks a texture" if failures[0].startswith("missing-texture") else "fails", failures[0]
    first, second = (each.astype(float) for each in (pictures[0], pictures[-1]))
    if (gap := np.abs(first - second).mean()) > 2:
        return "disagrees", f"by {gap:.1f}"
    return "unchanged" if np.abs(first - photograph).max() <= 1 else "flat" if first.std(
        (0, 1)
    ).max() < 1 else "agrees", ""


def survey(arguments):
    """Pictures that are already in the output folder are not made again."""
    photograph, depth = picture_at(arguments.photograph, (640, 360)), np.asarray(Image.open(arguments.depth))
    rows = [json.loads(line) for line in CORPUS.read_text().splitlines()]
    arguments.output.mkdir(parents=True, exist_ok=True)
    cells, verdicts = [], {}
    for number, row in enumerate(rows):
        name, pictures = f"{number}-{Path(row['path']).stem}", []
        if arguments.only and not any(part in name for part in arguments.only):
            continue
        for device in arguments.devices:
            path = arguments.output / f"{name}.{device}.png"
            if path.exists():
                pictures.append(np.asarray(Image.open(path)))
                continue
            pictures.append(apart(run_effect, row, arguments, device, photograph, depth, seconds=arguments.seconds))
            if not isinstance(pictures[-1], str):
                Image.fromarray(pictures[-1]).save(path, compress_level=1)
        kind, detail = verdict(pictures, photograph)
        verdicts.setdefault(kind, []).append(name)
        cells.append((f"{name} {kind * (kind != 'agrees')}", pictures[0]))
        if detail:
            print(name, kind, detail, flush=True)
    for kind, names in verdicts.items():
        print(f"{kind}: {len(names)}", *(names if kind != "agrees" else []))
    for page, first in enumerate(range(0, len(cells), COLUMNS * ROWS)):
        contact_sheet(cells[first : first + COLUMNS * ROWS]).save(arguments.output / f"sheet-{page}.png")


def contact_sheet(cells):
    (width, height), sheet = THUMBNAIL, Image.new("RGB", (COLUMNS * THUMBNAIL[0], ROWS * THUMBNAIL[1]), "purple")
    for index, (label, picture) in enumerate(cells):
        corner = index % COLUMNS * width, index // COLUMNS * height
        if not isinstance(picture, str):
            sheet.paste(Image.fromarray(picture).resize(THUMBNAIL), corner)
        ImageDraw.Draw(sheet).text(corner, label, "yellow", font_size=12, stroke_width=2, stroke_fill="black")
    return sheet


def write_clip(path, photograph, count):
    """A slow pan."""
    wide = picture_at(photograph, (1920 + count, 1080))
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "ultrafast"}, width=1920, height=1080)
        for index in range(count):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(wide[:, index : index + 1920].copy())))
        container.mux(stream.encode())


def convert_clip(effect, clip, frames):
    """Ours is all that the main thread does outside the codec: compiling, copies, and its calls to the driver too."""
    in_codec = 0.0

    def counted(function):
        def call(*arguments, **options):
            nonlocal in_codec
            start = time.thread_time()
            try:
                return function(*arguments, **options)
            finally:
                in_codec += time.thread_time() - start

        return call

    def reformatter(kind=reader.VideoReformatter):
        return SimpleNamespace(reformat=counted(kind().reformat))

    def demux(self, demux=reader.Reader._demux):
        items = demux(self)
        return iter(lambda: counted(next)(items, None), None)

    reader.VideoReformatter = writer.VideoReformatter = reformatter
    reader.Reader._demux, writer.Writer._encode = demux, counted(writer.Writer._encode)
    gloam.fx.Chain(effect, device="vulkan").convert(clip, clip.with_stem("out"), frames=frames, depth="none")
    return time.thread_time() - in_codec, time.process_time(), peak_megabytes()


def measure_video(arguments):
    with tempfile.TemporaryDirectory() as folder:
        apart(write_clip, clip := Path(folder, "clip.mp4"), arguments.photograph, max(arguments.frames))
        for frames in arguments.frames:
            ours, total, memory = apart(convert_clip, arguments.effect, clip, frames)
            print(f"{frames} frames: {ours:.2f} s ours of {total:.1f} s of CPU time ({ours / total:.1%}), {memory} MB")


def time_frames(effect, picture, device):
    chain, times = gloam.fx.Chain(effect, device=device), []
    for _ in range(6):
        start = time.process_time()
        chain.step(picture, depth="none")
        times.append(time.process_time() - start)
    return times[0], min(times), peak_megabytes()


def sharpen(arguments):
    picture, best = np.dstack([picture_at(arguments.photograph, (1920, 1080)), np.full((1080, 1920), 255, "u1")]), {}
    for device in ("vulkan", "cpu"):
        first, best[device], memory = apart(time_frames, arguments.effect, picture, device)
        print(
            f"{device}: {best[device] * 1000:.0f} ms of CPU time a frame, {first * 1000:.0f} ms at first, {memory} MB"
        )
    print(f"cpu takes {best['cpu'] / best['vulkan']:.1f} times as long")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for name, work, paths in [
        ("survey", survey, ["effects", "photograph", "depth", "output"]),
        ("video", measure_video, ["effect", "photograph"]),
        ("sharpen", sharpen, ["effect", "photograph"]),
    ]:
        command = commands.add_parser(name)
        command.set_defaults(work=work)
        for path in paths:
            command.add_argument(path, type=Path)
    commands.choices["survey"].add_argument("--devices", nargs="+", default=["vulkan", "cpu"])
    commands.choices["survey"].add_argument("--only", nargs="+", metavar="NAME")
    commands.choices["survey"].add_argument("--seconds", type=float, default=300, help="the most for one effect")
    commands.choices["video"].add_argument("--frames", type=int, nargs="+", default=[100, 1000])
    arguments = parser.parse_args()
    arguments.work(arguments)


if __name__ == "__main__":
    main()
