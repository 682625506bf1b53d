import numpy as np
import pytest
from execution import require_device
from front.python.kernels import check_on_all_targets, imported
from outside import ROOT

import gloam
from gloam import lang as gl
from gloam.devices.formats import FORMATS
from gloam.devices.protocol import ColorTarget, Draw, RenderState, TextureLayout, View

FOLDER = ROOT / "examples" / "python"
EXAMPLES = {path.stem: imported(path) for path in sorted(FOLDER.glob("*.py"))}
RANDOM = np.random.default_rng(8)


@pytest.mark.parametrize("name", sorted(EXAMPLES.keys() - {"inline_spirv"}))
def test_valid_on_all_five_targets(name):
    check_on_all_targets(gloam.load(FOLDER / f"{name}.py"))


def test_reduction(device):
    values = RANDOM.random(70_001, np.float32)
    assert EXAMPLES["reduction"].total(values, device) == pytest.approx(values.sum(dtype=np.float64), rel=1e-6)


def test_matrix_product(device):
    a, b = RANDOM.random((37, 50), np.float32), RANDOM.random((21, 50), np.float32).T
    np.testing.assert_allclose(EXAMPLES["matrix_product"].product(a, b, device), a @ b, rtol=1e-5)


def test_nbody(device):
    example = EXAMPLES["nbody"]
    before = np.zeros(100, example.Body.dtype)
    for name in ("position", "mass", "velocity"):
        before[name] = RANDOM.random(before[name].shape)
    after = np.empty_like(before)
    example.step.launch(before, after, threads=100, device=device)
    offsets = before["position"][None] - before["position"][:, None].astype(np.float64)
    pulls = offsets * (before["mass"] * ((offsets**2).sum(-1) + example.SOFTENING) ** -1.5)[..., None]
    velocity = before["velocity"] + pulls.sum(1) * 0.01
    np.testing.assert_allclose(after["velocity"], velocity, atol=1e-4)
    np.testing.assert_allclose(after["position"], before["position"] + velocity * 0.01, atol=1e-5)
    np.testing.assert_array_equal(after["mass"], before["mass"])


def test_mandelbrot(device):
    example = EXAMPLES["mandelbrot"]
    c = (-2 + 3 * np.arange(75) / 75) + 1j * (-1.25 + 2.5 * np.arange(50) / 50)[:, None]
    z, expected = np.zeros_like(c), np.zeros(c.shape, int)
    for _ in range(example.LIMIT):
        inside = abs(z) <= 2
        expected += inside
        z = np.where(inside, z * z + c, z)
    assert (example.draw(75, 50, device) != expected).mean() < 0.003  # On the edge, rounding decides.


def test_on_wgpu():
    require_device("wgpu")
    for test in (test_reduction, test_matrix_product, test_nbody, test_mandelbrot, test_a_wide_product_runs_anywhere):
        test("wgpu")


def test_triangle(device):
    device, example = require_device(device), EXAMPLES["triangle"]
    module = gl.shader(example.place, example.shade).lower(freeze=True)
    target = device.texture(TextureLayout(FORMATS["rgba32float"], (16, 16, 1)))
    transform = device.buffer(16)
    transform.write(np.array([-1, 0, 0, 1], np.float32).view(np.uint8))
    pipeline = device.render_pipeline(module, *module.entry_points, RenderState((ColorTarget(target.layout.format),)))
    device.record([Draw(pipeline, {module.globals[0]: transform}, (View(target),))]).submit()
    x, y = np.meshgrid(1 - (np.arange(16) + 0.5) / 8, 1 - (np.arange(16) + 0.5) / 8)
    red = (y + 1) / 2
    expected = np.dstack([red, (1 - red - x) / 2, (1 - red + x) / 2, np.ones_like(x)])
    np.testing.assert_allclose(target.read()[0], expected * (expected >= 0).all(-1, keepdims=True), atol=1e-5)


def test_a_wide_product_runs_anywhere(device):
    squares = EXAMPLES["inline_spirv"].squares
    numbers, results = RANDOM.integers(0, 1 << 32, 100, np.uint32), np.zeros((100, 2), np.uint32)
    squares.launch(numbers, results, threads=100, device=device)
    np.testing.assert_array_equal(results.view(np.uint64)[:, 0], numbers.astype(np.uint64) ** 2)
    check_on_all_targets(squares.shader)


def test_an_instruction_that_only_vulkan_has_runs_there():
    require_device("vulkan")
    add_up, numbers, total = EXAMPLES["inline_spirv"].add_up, np.arange(100, dtype=np.float32), np.zeros(1, np.float32)
    add_up.launch(numbers, total, threads=100, device="vulkan")
    assert total[0] == 4950
    with pytest.raises(gloam.ShaderError, match="spirv"):
        add_up.launch(numbers, total, threads=100, device="cpu")
    with pytest.raises(gloam.ShaderError, match="OpAtomicFAddEXT can only be compiled to SPIR-V") as raised:
        add_up.shader.to_msl()
    assert "%before" in raised.value.diagnostics[0].place.excerpt
