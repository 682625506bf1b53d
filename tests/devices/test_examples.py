"""The example kernels, against numpy."""

import re

import numpy as np
import pytest
from outside import ROOT

import gloam


def source_of(example):
    return (ROOT / "examples" / f"{example}.wgsl").read_text()


def prefix_sum(shader, count=700, **options):
    values = np.random.default_rng(0).integers(0, 1000, count, np.uint32)
    blocks = -(-count // 256)
    bindings = {"values": values.copy(), "totals": np.zeros(blocks, np.uint32)}
    shader.run("scan_blocks", bindings, blocks, **options)
    shader.run("scan_totals", bindings, 1, **options)
    shader.run("add_totals", bindings, blocks, **options)
    np.testing.assert_array_equal(bindings["values"], np.cumsum(values))


def matrix_product(shader, **options):
    random = np.random.default_rng(0)
    a, b, c = random.random((37, 50), np.float32), random.random((50, 21), np.float32), np.zeros((37, 21), np.float32)
    shader.run("main", {"sizes": (37, 50, 21), "a": a, "b": b, "c": c}, (2, 3), **options)
    np.testing.assert_allclose(c, a @ b, rtol=1e-5)


def histogram(shader, **options):
    values, counts = np.random.default_rng(0).random(5000, np.float32), np.zeros(32, np.uint32)
    shader.run("main", {"values": values, "counts": counts}, 7, {"BINS": 32}, **options)
    np.testing.assert_array_equal(counts, np.histogram(values, 32, (0, 1))[0])


def blur(shader, **options):
    picture = np.random.default_rng(0).integers(0, 256, (19, 30, 4), np.uint8)
    blurred = np.zeros_like(picture)
    shader.run("main", {"picture": picture, "blurred": blurred}, (4, 3), {"RADIUS": 3}, **options)
    extended = np.pad(picture, [(3, 3), (3, 3), (0, 0)], "edge")
    expected = np.lib.stride_tricks.sliding_window_view(extended, (7, 7), (0, 1)).mean((3, 4))
    np.testing.assert_allclose(blurred, expected, atol=0.51)


EXAMPLES = [prefix_sum, matrix_product, histogram, blur]


@pytest.mark.parametrize("example", EXAMPLES)
def test_example_agrees_with_numpy(example, device):
    example(gloam.parse(source_of(example.__name__)), device=device)


def test_prefix_sum_with_more_blocks_than_lanes(device):
    prefix_sum(gloam.parse(source_of("prefix_sum")), 70_001, device=device)


def test_buffers_can_travel_as_they_do_to_a_discrete_gpu(vulkan):
    staging = type(vulkan)(maps_buffers=False)
    assert staging.buffer(4).storage.mapped is None
    for example in EXAMPLES:
        example(gloam.parse(source_of(example.__name__)), device=staging)


@pytest.mark.parametrize("example", EXAMPLES)
def test_races_are_reported_exactly_when_a_barrier_is_missing(example):
    source = source_of(example.__name__)
    example(gloam.parse(source), debug=True)
    barriers = list(re.finditer(r"workgroupBarrier\(\);", source))
    assert barriers
    for barrier in barriers:
        with pytest.raises(gloam.ShaderError) as report:
            example(gloam.parse(source[: barrier.start()] + source[barrier.end() :]), debug=True)
        assert "race" in report.value.diagnostics[0].code
