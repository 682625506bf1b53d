"""Many lanes at once give what each would alone. The conformance corpus seldom runs more than one."""

import random
import tracemalloc

import numpy as np
import pytest

import gloam
from gloam.devices.cpu.images import rounded
from gloam.devices.formats import FORMATS


class Writer:
    """Random code in which lanes branch, loop, return and index in different ways."""

    def __init__(self, seed):
        self.chance = random.Random(seed)

    def value(self, depth=2):
        if depth == 0:
            return self.chance.choice(["a", "b", "x", "shared_total", "v.y", "3u", "table[a % 5]", "v[b % 3]"])
        return f"({self.value(depth - 1)} {self.chance.choice('+-*/%^|')} ({self.value(depth - 1)} + x / 8))"

    def block(self, depth, in_loop=False):
        return "{ " + " ".join(self.statement(depth, in_loop) for _ in range(self.chance.randint(1, 3))) + " }"

    def statement(self, depth, in_loop):
        test = f"{self.value(1)} % 3 == 0"
        if depth == 0 or self.chance.random() < 0.3:
            place = self.chance.choice(["a", "b", "shared_total", "v.x", "table[2]", "table[b % 5]", "v[a % 3]"])
            jump = self.chance.choice(["return a;", *["break;", "continue;"] * 2 * in_loop])
            return f"{place} += {self.value()};" + f" if {test} {{ {jump} }}" * (self.chance.random() < 0.3)
        first, second, body = (self.block(depth - 1, inside) for inside in (in_loop, in_loop, True))
        return self.chance.choice(
            [
                f"if {test} {first} else {second}",
                f"switch {self.value(1)} % 4 {{ default {first} case 0, 2 {second} case 1 {{}} }}",
                f"for (var n = 0u; n < x % 4; n++) {body}",
                f"{{ var n = 0u; loop {{ {body} continuing {{ n++; bump(&b); break if n > x % 3; }} }} }}",
            ]
        )

    def source(self):
        return f"""
        var<private> shared_total: u32;
        @group(0) @binding(0) var<storage, read_write> out: array<vec2u>;
        fn bump(p: ptr<function, u32>) {{ if *p % 2 == 0 {{ return; }} *p += 5; }}
        fn f(x: u32) -> u32 {{
            var a = x; var b = 7u; var v = vec3(1u, x, 3u); var table = array(1u, 2, 3, 4, 5);
            {self.block(3)} {self.block(3)}
            return a + b + v.x + v.z + table[x % 5];
        }}
        @compute @workgroup_size(6) fn main(@builtin(global_invocation_id) id: vec3u) {{
            out[id.x] = vec2(f(id.x), shared_total);
        }}"""


@pytest.mark.parametrize("seed", range(25))
def test_divergent_code(seed, vulkan):
    shader = gloam.parse(Writer(seed).source())
    options = [{"device": vulkan}, {"device": "cpu"}, {"debug": gloam.Debug(checks=False)}]
    count = 8 if seed % 5 else 800  # Large waves take other paths.
    expected, *found = (
        shader.run("main", {"out": np.zeros((count * 6, 2), np.uint32)}, count, **each)["out"] for each in options
    )
    np.testing.assert_array_equal(found, [expected] * 2)


@pytest.mark.parametrize(
    "name, combine",
    [
        ("Add", np.add), ("Sub", np.subtract), ("Max", np.maximum), ("Min", np.minimum), ("And", np.bitwise_and),
        ("Or", np.bitwise_or), ("Xor", np.bitwise_xor), ("Exchange", lambda old, new: new),
    ],
)  # fmt: skip
@pytest.mark.parametrize("keeps_old", [True, False])
def test_atomics_take_turns(name, combine, keeps_old):
    shader = gloam.parse(f"""
    @group(0) @binding(0) var<storage, read_write> cells: array<atomic<i32>>;
    @group(0) @binding(1) var<storage, read_write> rows: array<vec4i>;
    @compute @workgroup_size(50) fn main(@builtin(global_invocation_id) id: vec3u) {{
        let row = rows[id.x];
        if row.x < 3 {{ {"rows[id.x].z =" if keeps_old else ""} atomic{name}(&cells[row.x], row.y); }}
    }}""")
    rows = np.random.default_rng(0).integers([0, -99, 0, 0], [4, 99, 1, 1], (200, 4), np.int32)
    cells, expected = np.array([5, -1, 0], np.int32), rows.copy()
    results = shader.run("main", {"cells": cells.copy(), "rows": rows}, 4, device="cpu")
    for row in expected:
        if row[0] < 3:
            row[2], cells[row[0]] = cells[row[0]] * keeps_old, combine(cells[row[0]], row[1])
    np.testing.assert_array_equal(results["cells"], cells)
    np.testing.assert_array_equal(rows, expected)


def test_contended_compare_exchange():
    shader = gloam.parse("""
    @group(0) @binding(0) var<storage, read_write> sums: array<atomic<u32>>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        var old = 0u;
        loop {
            let swap = atomicCompareExchangeWeak(&sums[id.x % 3], old, bitcast<u32>(bitcast<f32>(old) + f32(id.x % 5)));
            if swap.exchanged { break; }
            old = swap.old_value;
        }
    }""")
    sums = shader.run("main", {"sums": np.zeros(3, np.uint32)}, 5, device="cpu")["sums"]
    assert sums.view(np.float32).tolist() == np.bincount(np.arange(320) % 3, np.arange(320) % 5).tolist()


def test_built_in_values_across_waves(vulkan):
    shader = gloam.parse("""
    @group(0) @binding(0) var<storage, read_write> out: array<array<vec4u, 4>>;
    var<workgroup> unset: array<u32, 30>;
    @compute @workgroup_size(5, 3, 2) fn main(
        @builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) lane: vec3u,
        @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) i: u32, @builtin(workgroup_index) g: u32,
        @builtin(global_invocation_index) n: u32,
    ) {
        unset[i] += n;
        workgroupBarrier();
        out[n] = array(vec4(id, i), vec4(lane, g), vec4(group, unset[29 - i]), vec4(groups, 0));
    }""")
    outs = [
        shader.run("main", {"out": np.zeros((72_000, 4, 4), np.uint32)}, (20, 12, 10), device=each)
        for each in (vulkan, "cpu")
    ]
    np.testing.assert_array_equal(*(each["out"] for each in outs))


def test_buffer_views(vulkan):
    shader = gloam.parse("""
    @group(0) @binding(0) var<storage, read_write> raw: buffer;
    @group(0) @binding(1) var<storage, read_write> out: array<vec4u>;
    @compute @workgroup_size(20) fn main(@builtin(local_invocation_index) i: u32) {
        let words = bufferArrayView<array<u32>>(&raw, i * 4, 24);
        out[i] = vec4(*bufferView<vec2u>(&raw, i * 8), words[i], arrayLength(words) + bufferLength(&raw));
    }""")
    outs = [
        shader.run("main", {"raw": np.arange(16, dtype=np.uint32), "out": np.zeros((20, 4), np.uint32)}, device=each)
        for each in (vulkan, "cpu")
    ]
    np.testing.assert_array_equal(*(each["out"] for each in outs))


@pytest.mark.parametrize(
    "expression", ["pow(x, y)", "pow(x, 3)", "pow(0.5, y)", "clamp(x, -1, 2)", "select(x, y, x < y)"]
)
def test_large_waves_give_what_small_ones_do(expression):
    shader = gloam.parse(f"fn f(x: f32, y: f32) -> f32 {{ return {expression}; }}")
    numbers = np.array([-3, -2, -0.5, 0, 0.25, 1, 2, 1e20], np.float32)
    small = shader.call("f", numbers[:, None], numbers[:-1])
    large = shader.call("f", np.tile(numbers, 1000)[:, None], numbers[:-1])
    np.testing.assert_allclose(large, np.tile(small, (1000, 1)), rtol=1e-6)


def test_texels_are_rounded_to_halves():
    values = np.random.default_rng(0).integers(0, 1 << 32, 100_000, np.uint32).view(np.float32)
    values = np.r_[values, np.float32([65504, 65519, 65520, 2049, 2051, 2**-25, 3.4028235e38, np.inf])]
    with np.errstate(all="ignore"):
        expected = np.where(np.isinf(values), values, values.clip(-65504, 65504)).astype(np.float16)
        np.testing.assert_array_equal(rounded(FORMATS["r16float"], 0, values), expected)


def test_large_variables_make_waves_small(monkeypatch):
    monkeypatch.setattr("gloam.devices.cpu.plan.WAVE_BYTES", 4 << 20)
    shader = gloam.parse("fn f(i: u32) -> u32 { var big: array<u32, 4096>; big[i % 4096] = i; return big[i % 4096]; }")
    tracemalloc.start()
    try:
        assert shader.call("f", np.arange(8192)).tolist() == list(range(8192))
        assert tracemalloc.get_traced_memory()[1] < 32 << 20  # All at once, they would take 128 MB.
    finally:
        tracemalloc.stop()


def test_a_long_chain_of_calls():
    chain = "".join(
        f"fn f{n}(x: i32) -> i32 {{ if x > 0 {{ return f{n + 1}(x) + 1; }} return 0; }}" for n in range(1000)
    )
    assert gloam.parse(chain + "fn f1000(x: i32) -> i32 { return x; }").call("f0", [0, 1]).tolist() == [0, 1001]
