"""Times whole runs of `gloam check` by the clock: on one small file, and on a folder of 1,000 on one core and on two.

The folder is filled with copies of the WGSL files of the one given.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import shaders_in

GLOAM = [sys.executable, "-c", "import sys; from gloam.cli import main; sys.exit(main())"]  # What the script does.
EXAMPLE = Path(__file__).parent.parent / "examples" / "triangle.wgsl"


def best_milliseconds(runs, repeats):
    """The runs take turns, so that they meet the same load. Each is a command and the cores that it may use."""
    best = [float("inf")] * len(runs)
    for _, (index, (command, cores)) in itertools.product(range(repeats), enumerate(runs)):
        os.sched_setaffinity(0, cores)
        start = time.perf_counter()
        subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
        best[index] = min(best[index], time.perf_counter() - start)
    return [seconds * 1000 for seconds in best]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    texts = itertools.cycle(shaders_in(parser.parse_args().folder).values())
    two = sorted(os.sched_getaffinity(0))[:2]
    commands = [
        [sys.executable, "-c", "pass"],
        [*GLOAM, "check", EXAMPLE],
        [*GLOAM, "build", EXAMPLE, "--to", "spirv", "-o", os.devnull],
    ]
    bare, check, build = best_milliseconds([(command, two) for command in commands], 30)
    print(f"python -c pass {bare:.1f} ms; check {check:.1f} ms ({check / bare:.1f} times); build {build:.1f} ms")
    with tempfile.TemporaryDirectory() as folder:
        for number in range(1000):
            Path(folder, f"{number}.wgsl").write_text(next(texts), encoding="utf-8")
        one, both = best_milliseconds([([*GLOAM, "check", folder], cores) for cores in (two[:1], two)], 15)
    print(f"1,000 files: {one:.0f} ms on one core, {both:.0f} ms on two ({one / both:.2f} times as fast)")


if __name__ == "__main__":
    main()
