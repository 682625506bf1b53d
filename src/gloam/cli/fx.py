"""`gloam fx`."""

import argparse
import logging
import os
import signal
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from gloam.cli.debugging import add_debug_options, debug_settings
from gloam.cli.options import add_device_option, add_effect_options, name_value
from gloam.cli.reporting import UsageError, print_diagnostics
from gloam.devices.cpu.settings import Debug
from gloam.source.diagnostic import ShaderError, refusal

POLL_SECONDS = 0.2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("effect", metavar="EFFECT.fx|PRESET.ini")
    add("input", metavar="INPUT", help="a picture, a folder of pictures or a video; - is a picture on standard input")
    add("-o", "--output", required=True, help="its suffix gives the format; - is a PNG on standard output")
    add("--shaders", action="append", default=[], metavar="ROOT", help="a folder to search for effects and textures")
    add("--technique", action="append", default=[], metavar="NAME", help="run these, in this order, and no others")
    add("--set", type=name_value, action="append", default=[], metavar="[File.fx:]NAME=VALUE", help="change a setting")
    add("--depth", metavar="FILE|none", help="a depth picture; a folder of them for a folder, or a video for a video")
    add(
        "--depth-kind",
        choices=["linear", "inverse", "raw"],
        default="linear",
        help="black is near (the default), white is near, or it is a game's depth buffer",
    )
    add("--frames", type=_count, metavar="N", help="frames to run on a still, or to take from a video")
    add("--seed", type=int, default=0, metavar="N", help="for the uniforms that are random")
    add_device_option(parser)
    add("--watch", action="store_true", help="render again whenever a file that was read is saved")
    add("--dump", metavar="DIR", help="write the targets of every pass as pictures")
    add("-q", "--quiet", action="store_true", help="show no progress, and do not say what ran")
    add_effect_options(parser)
    add_debug_options(parser, "--pixel", "X,Y", "the pixel")


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def run(arguments: argparse.Namespace) -> int:
    if arguments.watch and "-" in (arguments.input, arguments.output):
        raise UsageError("--watch needs files, not standard input or output")
    log, handler = logging.getLogger("gloam"), logging.StreamHandler()
    level, on_termination = log.level, signal.signal(signal.SIGTERM, signal.default_int_handler)  # To remove drafts.
    log.addHandler(handler)
    log.setLevel(logging.WARNING if arguments.quiet else logging.INFO)
    try:
        if arguments.watch:
            _watch(arguments)
        _render(arguments, set())
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        signal.signal(signal.SIGTERM, on_termination)
    return 0


def _render(arguments: argparse.Namespace, paths: set[str]) -> None:
    """Adds the files that it reads to `paths`."""
    from gloam.fx import Chain

    options = {name: getattr(arguments, name) for name in ("shaders", "include", "depth_kind", "seed", "device")}
    settings, defines, debug = dict(arguments.set), dict(arguments.defines), _debug(arguments)
    chain = Chain(
        arguments.effect, techniques=arguments.technique, settings=settings, defines=defines, debug=debug, **options
    )
    try:
        chain.convert(
            arguments.input,
            arguments.output,
            depth=arguments.depth,
            frames=arguments.frames,
            dump=arguments.dump,
            progress=not (arguments.quiet or debug),
        )
    except MemoryError:
        raise refusal(arguments.input, "limit", "there is not enough memory for this") from None
    finally:
        paths.update(map(str, chain.paths))


def _debug(arguments: argparse.Namespace) -> Debug | Literal[False]:
    """A pixel alone stops at the start of each pass."""
    if arguments.invocation and not (arguments.print_at or arguments.break_at or arguments.debug):
        return Debug(checks=False, invocation=arguments.invocation)
    return debug_settings(arguments)


def _watch(arguments: argparse.Namespace) -> None:
    """Goes on until it is interrupted."""
    paths = {arguments.effect, arguments.input, arguments.depth or arguments.input}
    while True:
        started, stamps = time.time_ns(), _stamps(paths)
        try:
            _render(arguments, paths)
            print(f"gloam: wrote {arguments.output}; watching for changes", file=sys.stderr)
        except ShaderError as error:
            print_diagnostics(error.diagnostics)
            paths |= {each.path for each in error.diagnostics} - {arguments.output}
        # What was saved during the render counts as a change, even in a file that only the render brought to light.
        for path, stamp in _stamps(paths - stamps.keys()).items():
            stamps[path] = [(saved, size) for saved, size in stamp if saved < started]
        while _stamps(paths) == stamps:
            time.sleep(POLL_SECONDS)
        time.sleep(POLL_SECONDS)  # An editor may save in several steps.


def _stamps(paths: Iterable[str]) -> dict[str, list[tuple[int, int]]]:
    """What changes when each file, or a file in each folder, is saved."""
    stamps: dict[str, list[tuple[int, int]]] = {path: [] for path in paths}
    for path in stamps:
        with suppress(OSError):
            files = (
                sorted(entry.path for entry in os.scandir(path) if entry.is_file()) if os.path.isdir(path) else [path]
            )
            stamps[path] = [(status.st_mtime_ns, status.st_size) for status in map(os.stat, files)]
    return stamps
