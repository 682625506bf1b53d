"""The cost of launching a kernel, beside wgpu-py's `compute_with_buffers`, and whether launches leak.

python bench/run.py [--launches N]
"""

import argparse
import gc
from collections import deque
from pathlib import Path

import numpy as np
from measuring import best_time
from wgpu.utils.compute import compute_with_buffers

import gloam
from gloam.devices.choice import NAMES, choose_device

SOURCE = """
@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    y[id.x] = 2.0 * x[id.x] + 1.0;
}
"""
SHADER = gloam.parse(SOURCE)


def launch_time(launch, rounds=7, repeats=20):
    """Of one launch, in milliseconds of CPU time, the driver's threads included."""
    return best_time(lambda: deque((launch() for _ in range(repeats)), 0), rounds) / repeats * 1000


def compare(count):
    x, y = np.arange(count, dtype=np.float32), np.zeros(count, np.float32)
    peer = launch_time(lambda: compute_with_buffers({0: x}, {1: (count, "f")}, SOURCE, n=count // 64))
    print(f"{count:,} floats\n  {'compute_with_buffers':24}{peer:8.3f} ms")
    for device in NAMES:
        y[:] = 0
        ours = launch_time(lambda device=device: SHADER.run("main", {"x": x, "y": y}, count // 64, device=device))
        assert np.array_equal(y, 2 * x + 1)
        print(f"  {device:24}{ours:8.3f} ms  {ours / peer:5.2f} of it")


def resident_megabytes():
    gc.collect()
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmRSS"))
    return int(line.split()[1]) / 1024


def growth(device, launches):
    """Sizes alternate, so that every launch makes new buffers and records new commands."""

    def launch(times):
        for index in range(times):
            x = np.ones(64 * (1 + index % 2), np.float32)
            SHADER.run("main", {"x": x, "y": x.copy()}, len(x) // 64, device=device)
        return resident_megabytes()

    before = launch(1000)
    print(f"  {device:24}{launch(launches) - before:+8.2f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--launches", type=int, default=10_000, help="how many to watch for leaks")
    launches = parser.parse_args().launches
    print(*map(choose_device, NAMES), sep="\n")
    for count in (1 << 10, 1 << 20):
        compare(count)
    print(f"memory gained in {launches:,} launches")
    for device in NAMES:
        growth(device, launches)


if __name__ == "__main__":
    main()
