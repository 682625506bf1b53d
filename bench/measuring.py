"""How the benchmarks time their work, and how they divide their inputs."""

import sys
import time
import zlib
from pathlib import Path

SIZES = {
    "under 4 KB": range(4 << 10),
    "4 to 100 KB": range(4 << 10, 100 << 10),
    "over 100 KB": range(100 << 10, 1 << 40),
}


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def best_time(work, repeats):
    """The least CPU time of several runs."""
    return min(seconds(work) for _ in range(repeats))


def best_times(works, repeats):
    """That of each. They take turns, so that a busy spell slows all alike."""
    return [min(times) for times in zip(*[[seconds(work) for work in works] for _ in range(repeats)], strict=True)]


def add_half_option(parser):
    help = "`tune` is the half of the files to look at while changing the code, and `report` the half for figures"
    parser.add_argument("--half", choices=["tune", "report"], default="report", help=help)


def half_of(path):
    return "report" if zlib.crc32(Path(path).name.encode()) % 2 else "tune"


def shaders_in(folder):
    paths = sorted(Path(folder).rglob("*.wgsl"))
    if not paths:
        sys.exit(f"no .wgsl file in {folder}")
    return {path: path.read_text(encoding="utf-8-sig") for path in paths}
