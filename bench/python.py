"""Python shaders: the time to compile one beside that to read its source, and the time to run beside WGSL twins.

python bench/python.py [--repeats N]
"""

import argparse
import ast
import inspect
import math
import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
from measuring import best_times

import gloam
from gloam import lang as gl

EXAMPLES = Path(__file__).parent.parent / "examples" / "python"
STEPS, FAR = 48, 20.0


def march(image: gl.Array[gl.vec4f, 2], spheres: gl.Array[gl.vec4f], eye: gl.vec3f, seconds: gl.f32):
    column, row = gl.global_id().xy
    height, width = image.shape
    uv = (gl.vec2f(column, row) + 0.5) / gl.vec2f(width, height) * 2 - 1
    direction = gl.normalize(gl.vec3f(uv.x * width / height, -uv.y, 1.5))
    light = gl.normalize(gl.vec3f(math.cos(seconds), 0.8, math.sin(seconds)))
    travelled = 0.0
    nearest = -1
    for _ in range(STEPS):
        point = eye + direction * travelled
        gap = point.y + 1.0
        nearest = -1
        for index, sphere in enumerate(spheres):
            distance = gl.length(point - sphere.xyz) - sphere.w
            if distance < gap:
                gap, nearest = distance, index
        travelled += gap
        if gap < 0.001 or travelled > FAR:
            break
    sky = gl.mix(gl.vec3f(0.9, 0.9, 1.0), gl.vec3f(0.2, 0.4, 0.9), max(direction.y, 0.0))
    if travelled > FAR:
        image[row, column] = gl.vec4f(sky, 1)
        return
    point = eye + direction * travelled
    if nearest < 0:
        normal = gl.vec3f(0, 1, 0)
        is_dark = (math.floor(point.x) + math.floor(point.z)) % 2 == 0
        albedo = gl.vec3f(0.2) if is_dark else gl.vec3f(0.8)
    else:
        normal = gl.normalize(point - spheres[nearest].xyz)
        hue = nearest / len(spheres) * 2 * math.pi
        albedo = 0.5 + 0.5 * gl.cos(hue + gl.vec3f(0, 2, 4))
    shadow = 1.0
    for sphere in spheres:
        offset = sphere.xyz - point
        along = gl.dot(offset, light)
        if along <= 0:
            continue
        miss = gl.length(offset - light * along) - sphere.w
        shadow = min(shadow, gl.clamp(8 * miss / along, 0, 1))
    diffuse = max(gl.dot(normal, light), 0.0) * shadow
    halfway = gl.normalize(light - direction)
    specular = max(gl.dot(normal, halfway), 0.0) ** 32 * shadow
    colour = albedo * (0.15 + 0.85 * diffuse) + specular
    fog = 1 - math.exp(-0.004 * travelled * travelled)
    colour = gl.mix(colour, sky, fog)
    if 0 < column < width - 1 and 0 < row < height - 1:
        image[row, column] = gl.vec4f(gl.sqrt(gl.saturate(colour)), 1)
    else:
        image[row, column] = gl.vec4f(0, 0, 0, 1)


@gl.compute(workgroup_size=64)
def saxpy(a: gl.f32, x: gl.Array[gl.f32], y: gl.Array[gl.f32]):
    i = gl.global_id().x
    y[i] += a * x[i]


TWINS = {
    "saxpy": """
        @group(0) @binding(0) var<uniform> a: f32;
        @group(0) @binding(1) var<storage> x: array<f32>;
        @group(0) @binding(2) var<storage, read_write> y: array<f32>;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) { y[id.x] += a * x[id.x]; }""",
    "reduction": """
        @group(0) @binding(0) var<storage> values: array<f32>;
        @group(0) @binding(1) var<storage, read_write> sums: array<f32>;
        var<workgroup> partial: array<f32, 256>;
        @compute @workgroup_size(256)
        fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u,
                @builtin(workgroup_id) group: vec3u) {
            var value = 0.0;
            if id.x < arrayLength(&values) { value = values[id.x]; }
            partial[local.x] = value;
            for (var half = 128u; half > 0; half /= 2) {
                workgroupBarrier();
                if local.x < half { partial[local.x] += partial[local.x + half]; }
            }
            if local.x == 0 { sums[group.x] = partial[0]; }
        }""",
    "matrix product": """
        @group(0) @binding(0) var<storage> a: array<f32>;
        @group(0) @binding(1) var<storage> b: array<f32>;
        @group(0) @binding(2) var<storage, read_write> c: array<f32>;
        @group(0) @binding(3) var<uniform> size: vec3u;
        var<workgroup> a_tile: array<array<f32, 16>, 16>;
        var<workgroup> b_tile: array<array<f32, 16>, 16>;
        @compute @workgroup_size(16, 16)
        fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) at: vec3u) {
            var total = 0.0;
            for (var start = 0u; start < size.y; start += 16) {
                var left = 0.0;
                var right = 0.0;
                if id.y < size.x && start + at.x < size.y { left = a[id.y * size.y + start + at.x]; }
                if start + at.y < size.y && id.x < size.z { right = b[(start + at.y) * size.z + id.x]; }
                a_tile[at.y][at.x] = left;
                b_tile[at.y][at.x] = right;
                workgroupBarrier();
                for (var k = 0u; k < 16; k++) { total += a_tile[at.y][k] * b_tile[k][at.x]; }
                workgroupBarrier();
            }
            if id.y < size.x && id.x < size.z { c[id.y * size.z + id.x] = total; }
        }""",
    "n-body": """
        struct Body { position: vec3f, mass: f32, velocity: vec3f }
        @group(0) @binding(0) var<storage> before: array<Body>;
        @group(0) @binding(1) var<storage, read_write> after: array<Body>;
        @group(0) @binding(2) var<uniform> dt: f32;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            var body = before[id.x];
            var acceleration = vec3f();
            for (var j = 0u; j < arrayLength(&before); j++) {
                let offset = before[j].position - body.position;
                let inverse = inverseSqrt(dot(offset, offset) + 0.01);
                acceleration += offset * before[j].mass * (inverse * inverse * inverse);
            }
            body.velocity += acceleration * dt;
            body.position += body.velocity * dt;
            after[id.x] = body;
        }""",
    "Mandelbrot": """
        @group(0) @binding(0) var<storage, read_write> picture: array<i32>;
        @group(0) @binding(1) var<uniform> corner: vec2f;
        @group(0) @binding(2) var<uniform> size: vec2f;
        @group(0) @binding(3) var<uniform> pixels: vec2u;
        @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
            let c = corner + size * vec2f(id.xy) / vec2f(pixels);
            var z = vec2f();
            var count = 0;
            for (; count < 64; count++) {
                if z.x * z.x + z.y * z.y > 4 { break; }
                z = vec2f(z.x * z.x - z.y * z.y + c.x, 2 * z.x * z.y + c.y);
            }
            picture[id.y * pixels.x + id.x] = count;
        }""",
}


def jobs():
    """For each twin: the kernel, its arguments, which of them is written, those of the twin alone, and workgroups."""

    def example(name, kernel):
        return runpy.run_path(str(EXAMPLES / f"{name}.py"))[kernel]

    def numbers(*shape):
        return np.random.default_rng(len(shape)).random(shape, np.float32)

    bodies = numbers(2048, 8).view(example("nbody", "Body").dtype)[:, 0]
    yield "saxpy", saxpy, {"a": 2.0, "x": numbers(4_000_000), "y": numbers(4_000_000)}, "y", {}, 62_500
    given = {"values": numbers(1 << 20), "sums": numbers(4096)}
    yield "reduction", example("reduction", "partial_sums"), given, "sums", {}, 4096
    given = {name: numbers(256, 256) for name in "abc"}
    yield "matrix product", example("matrix_product", "tiled_product"), given, "c", {"size": (256,) * 3}, (16, 16)
    yield "n-body", example("nbody", "step"), {"before": bodies, "after": bodies, "dt": 0.01}, "after", {}, 32
    given = {"picture": np.zeros((1024, 1024), np.int32), "corner": (-2, -1.25), "size": (3, 2.5)}
    yield "Mandelbrot", example("mandelbrot", "mandelbrot"), given, "picture", {"pixels": (1024, 1024)}, (128, 128)


def time_compiling(repeats):
    """Each compile starts from a function that has just been decorated."""
    kernels = [gl.compute(workgroup_size=(8, 8))(march) for _ in range(repeats)]
    return best_times([lambda: kernels.pop().shader.to_spirv(), lambda: ast.parse(inspect.getsource(march))], repeats)


def time_running(repeats, name, kernel, given, written, extra, workgroups):
    ours, theirs = (
        {key: gloam.to_device(each, "vulkan") if isinstance(each, np.ndarray) else each for key, each in given.items()}
        for _ in range(2)
    )
    twin, small = gloam.parse(TWINS[name]), np.zeros(1, np.float32)

    def waiting(launch):
        # A launch on resident arrays returns early, and one that brings a result back waits for it.
        return lambda: (launch(), saxpy.launch(0, small.copy(), small, threads=1, device="vulkan"))

    times = best_times(
        [
            waiting(lambda: kernel.launch(**ours, workgroups=workgroups)),
            waiting(lambda: twin.run("main", theirs | extra, workgroups)),
        ],
        repeats,
    )
    results = [each[written].numpy() for each in (ours, theirs)]
    same = np.isclose(*[each["velocity"] if each.dtype.names else each for each in results], 1e-3)
    assert same.mean() > 0.999, f"{name} and its twin disagree"
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=25)
    parser.add_argument("--first", action="store_true", help="print the times of this process's first compile alone")
    arguments = parser.parse_args()
    if arguments.first:
        print(*time_compiling(1))
        return
    quiet = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Its threads spin for a while after numpy is imported.
    firsts = [subprocess.check_output([sys.executable, __file__, "--first"], env=quiet).split() for _ in range(5)]
    first = [min(map(float, times)) for times in zip(*firsts, strict=True)]
    lines = len(inspect.getsourcelines(march)[0])
    for title, (ours, reading) in [("first in a process", first), ("later", time_compiling(arguments.repeats))]:
        print(
            f"{lines} lines to SPIR-V, {title}: {ours * 1e3:.2f} ms, {ours / reading:.1f} times {reading * 1e3:.2f} ms"
        )
    for job in jobs():
        ours, twin = time_running(arguments.repeats, *job)
        print(f"{job[0]}: {ours * 1e3:.1f} ms, {ours / twin:.2f} times its twin's {twin * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
