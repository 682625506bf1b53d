"""Times the cpu device beside numpy and software Vulkan, as the best of several runs, or runs the corpora on it."""

import argparse
import resource
import sys
import time
from pathlib import Path

import numpy as np

import gloam
from gloam.devices.choice import choose_device
from gloam.devices.formats import FORMATS
from gloam.devices.protocol import ColorTarget, Draw, RenderState, Sampler, TextureLayout, View

ELEMENT_WISE = """
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@compute @workgroup_size(256) fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if i < arrayLength(&y) { y[i] = EXPRESSION; }
}"""
EXPRESSIONS = {
    "2 * x[i]": lambda x, y: 2 * x,
    "2 * x[i] + y[i]": lambda x, y: 2 * x + y,
    "sqrt(x[i]) * sin(y[i]) + exp(-x[i])": lambda x, y: np.sqrt(x) * np.sin(y) + np.exp(-x),
}
PASSES = """
struct Corner { @builtin(position) position: vec4f, @location(0) uv: vec2f }
@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var reader: sampler;

@vertex fn cover(@builtin(vertex_index) i: u32) -> Corner {
    let uv = vec2f(f32(i & 2), f32((i << 1) & 2));
    return Corner(vec4(uv * vec2(2, -2) + vec2(-1, 1), 0, 1), uv);
}
fn near(uv: vec2f, x: f32, y: f32) -> vec3f {
    return textureSample(picture, reader, uv + vec2(x, y) / vec2f(textureDimensions(picture))).rgb;
}
@fragment fn sharpen(corner: Corner) -> @location(0) vec4f {
    let uv = corner.uv;
    let blurred = (near(uv, -0.5, -0.5) + near(uv, 0.5, -0.5) + near(uv, -0.5, 0.5) + near(uv, 0.5, 0.5)) / 4;
    let colour = near(uv, 0, 0);
    let detail = dot(colour - blurred, vec3(0.2126, 0.7152, 0.0722));
    return vec4(saturate(colour + clamp(detail, -0.05, 0.05)), 1);
}
@fragment fn swirl(corner: Corner) -> @location(0) vec4f {
    let out = corner.uv - 0.5;
    let angle = length(out) * 2;
    return textureSample(picture, reader, mat2x2(cos(angle), sin(angle), -sin(angle), cos(angle)) * out + 0.5);
}"""


def best(work, repeats):
    """Processor time, which counts every thread, and then wall time, in milliseconds."""
    times = []
    for _ in range(repeats):
        start = np.array([time.process_time(), time.perf_counter()])
        work()
        times.append(np.array([time.process_time(), time.perf_counter()]) - start)
    return np.min(times, axis=0) * 1000


def report(name, ours, peer, theirs):
    print(
        f"{name:38} cpu {ours[0]:6.1f} ms, {peer} {theirs[0]:5.1f} ms: {ours[0] / theirs[0]:4.1f} times"
        f" ({ours[1] / theirs[1]:.1f} by the clock)"
    )


def element_wise(repeats):
    x, y = np.random.default_rng(0).random((2, 10_000_000), np.float32)
    for expression, in_numpy in EXPRESSIONS.items():
        shader = gloam.parse(ELEMENT_WISE.replace("EXPRESSION", expression))
        expected = in_numpy(x, y)

        def launch(shader=shader):
            shader.run("main", {"x": x, "y": y}, -(-len(y) // 256), device="cpu")

        launch()
        np.testing.assert_allclose(y[::997], expected[::997], rtol=1e-5, atol=1e-6)
        report(expression, best(launch, repeats), "numpy", best(lambda in_numpy=in_numpy: in_numpy(x, y), repeats))


def frame_of(device, fragment, texels):
    """What uploads a picture, draws one pass and fetches the result."""
    module, format = gloam.parse(PASSES).lower(freeze=True), FORMATS["rgba8unorm"]
    entries = {entry.name: entry for entry in module.entry_points}
    source, target = (device.texture(TextureLayout(format, texels.shape[2::-1])) for _ in range(2))
    resources = {"picture": View(source), "reader": Sampler("linear", "linear")}
    pipeline = device.render_pipeline(module, entries["cover"], entries[fragment], RenderState((ColorTarget(format),)))
    batch = device.record([Draw(pipeline, {each: resources[each.name] for each in module.globals}, (View(target),))])

    def frame():
        source.write(texels)
        batch.submit()
        return target.read()

    return frame


def drawing(repeats):
    texels = np.random.default_rng(0).integers(0, 256, (1, 1080, 1920, 4), np.uint8)
    for fragment in ("sharpen", "swirl"):
        ours, theirs = (frame_of(choose_device(name), fragment, texels) for name in ("cpu", "vulkan"))
        assert abs(ours().astype(np.int16) - theirs()).mean() < 1
        report(f"{fragment}, 1920 by 1080", best(ours, repeats), "vulkan", best(theirs, repeats))


def conformance(repeats):
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from execution import problems_of
    from outside import corpus

    for name in ("wgsl-execution.jsonl.xz", "wgsl-reports.jsonl"):
        failures = [case["id"] for case in corpus(name) if problems_of(case, "cpu")]
        print(f"{name}: {len(corpus(name)) - len(failures)} of {len(corpus(name))} pass", *failures, sep="\n")


def main():
    parts = {"element-wise": element_wise, "drawing": drawing, "corpus": conformance}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    parts[arguments.part](arguments.repeats)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    print(f"the process peaked at {peak} MB")


if __name__ == "__main__":
    main()
