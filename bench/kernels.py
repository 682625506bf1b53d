"""Runs five public compute shaders on Vulkan as Gloam, naga and Tint compile them, each with its default safety checks.

FOLDER must hold the files named in KERNELS. Times are the best CPU time of the process, which on software Vulkan is the
kernel's. Building is from the text to the end of a first, small dispatch, because that is when some drivers compile.
"""

import argparse
import importlib
import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from measuring import best_time
from wgsl_peers import PACKAGES

RANDOM = np.random.default_rng(1)


def floats(count):
    return RANDOM.uniform(-1, 1, count).astype(np.float32)


def words(count, below=1 << 31):
    return RANDOM.integers(0, below, count, dtype=np.uint32)


# Each has the end of its path, its workgroups, and the buffers of group 0.
KERNELS = {
    "boids": (
        "computeBoids/updateSprites.wgsl",
        (24, 1, 1),
        [np.float32([0.04, 0.1, 0.025, 0.025, 0.02, 0.05, 0.005, 0]), floats(6144), floats(6144)],
    ),
    "game of life": (
        "gameOfLife/compute.wgsl",
        (64, 64, 1),
        [np.uint32([512, 512]), words(512 * 512, 2), words(512 * 512)],
    ),
    "collatz": ("hello_compute/shader.wgsl", (20000, 1, 1), [words(20000, 100000) + 1]),
    "merge": ("alpenglow/vec2u_merge.wgsl", (400, 1, 1), [np.sort(words(2600)), np.sort(words(2000)), words(4600)]),
    "radix scatter": (
        "alpenglow/vec2u_radix_ex_06_scatter.wgsl",
        (256, 1, 1),
        [words(262144), words(131072, 1000), words(262144)],
    ),
}


def on_gloam():
    import gloam
    from gloam.devices.choice import choose_device
    from gloam.devices.protocol import Dispatch

    device = choose_device("vulkan")

    def prepare(arrays):
        buffers = [device.buffer(array.nbytes) for array in arrays]

        def build(text):
            module = gloam.parse(text).lower("main", freeze=True)
            bindings = {variable: buffers[variable.binding] for variable in module.globals if variable.binding >= 0}
            return device.compute_pipeline(module, module.entry_points[0]), bindings

        def run(built, workgroups):
            for buffer, array in zip(buffers, arrays, strict=True):
                buffer.write(array.view(np.uint8))
            device.record([Dispatch(*built, workgroups)]).submit()
            buffers[-1].read(np.zeros(4, np.uint8))

        return build, run

    return prepare


def on_peer(name):
    wgpu = importlib.import_module(PACKAGES[name])
    adapter = wgpu.gpu.request_adapter_sync()
    assert adapter.info["backend_type"] == "Vulkan", adapter.info
    device = adapter.request_device_sync()

    def prepare(arrays):
        buffers = [
            device.create_buffer(size=array.nbytes, usage="STORAGE|UNIFORM|COPY_SRC|COPY_DST") for array in arrays
        ]
        entries = [{"binding": index, "resource": {"buffer": buffer}} for index, buffer in enumerate(buffers)]

        def build(text):
            stage = {"module": device.create_shader_module(code=text), "entry_point": "main"}
            return device.create_compute_pipeline(layout="auto", compute=stage)

        def run(pipeline, workgroups):
            for buffer, array in zip(buffers, arrays, strict=True):
                device.queue.write_buffer(buffer, 0, array)
            encoder = device.create_command_encoder()
            compute = encoder.begin_compute_pass()
            compute.set_pipeline(pipeline)
            compute.set_bind_group(
                0, device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
            )
            compute.dispatch_workgroups(*workgroups)
            compute.end()
            device.queue.submit([encoder.finish()])
            device.queue.read_buffer(buffers[-1], 0, 4)

        return build, run

    return prepare


def measure(prepare, text, workgroups, arrays):
    build, run = prepare(arrays)
    spaces = itertools.count()  # Dawn caches modules by their text.
    building = best_time(lambda: run(build(text + " " * next(spaces)), (1, 1, 1)), 7)
    pipeline = build(text)
    idle = best_time(lambda: run(pipeline, (1, 1, 1)), 15)
    return (best_time(lambda: run(pipeline, workgroups), 15) - idle) * 1000, (building - idle) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--only", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.only:
        prepare = on_gloam() if arguments.only == "Gloam" else on_peer(arguments.only)
        texts = [
            next(Path(arguments.folder).rglob(path)).read_text(encoding="utf-8") for path, _, _ in KERNELS.values()
        ]
        print(json.dumps([measure(prepare, text, *row[1:]) for text, row in zip(texts, KERNELS.values(), strict=True)]))
        return
    names = ["Gloam", *PACKAGES]
    environment = os.environ | {"MESA_SHADER_CACHE_DISABLE": "true"}
    outputs = [
        subprocess.check_output([sys.executable, __file__, arguments.folder, "--only", name], env=environment)
        for name in names
    ]
    columns = [json.loads(output.splitlines()[-1]) for output in outputs]
    print(f"{'ms':14}" + "".join(f"{f'{what} {name}':>13}" for what in ("run", "build") for name in names))
    for row, kernel in enumerate(KERNELS):
        print(f"{kernel:14}" + "".join(f"{column[row][what]:13.2f}" for what in (0, 1) for column in columns))


if __name__ == "__main__":
    main()
