"""Tests for zero on an integer within a branch, which llvmpipe gets wrong unless they are disguised."""

import numpy as np

import gloam

TESTS = [
    "x * 2 != 0",
    "x + x != 0",
    "(x << 1) != 0",
    "0 != times(x, 2)",
    "x * 2 != times(x, 0)",
    "bool(x * 2)",
    "(x & 0x7fffffff) > 0",
    "(x & 0x7fffffff) >= 1",
    "(x | 0x80000000) != 0x80000000",
    "x != 0 && x != 0x80000000",
    "f32(min(x & 0x7fffffff, 1)) > 0.5",
    "f32(clamp(x * 2, 0, 1)) > 0.5",
    "f32(sign(i32(x & 0x7fffffff))) > 0.5",
    "all(vec2(x, x) * 2 != vec2u())",
    "is_default(x * 2)",
]
SOURCE = """
@group(0) @binding(0) var<storage, read_write> numbers: array<u32>;

fn times(a: u32, b: u32) -> u32 { return a * b; }
fn is_default(a: u32) -> bool { switch a { case 0: { return false; } default: { return true; } } }

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) i: u32) {
    if i >= numbers[64] || i >= numbers[65] { return; }
    let x = numbers[i];
    var result = x;
    if !(TEST) { result = numbers[i + 64] + 100; }
    numbers[i] = result;
}
"""


def test_a_small_integer_is_not_taken_for_zero(device):
    def is_right(test):
        numbers = np.uint32([0, 1, 2, 3] * 16 + [64] * 64)
        gloam.parse(SOURCE.replace("TEST", test)).run("main", {"numbers": numbers}, 1, device=device)
        return numbers[:64].tolist() == [164, 1, 2, 3] * 16

    assert [test for test in TESTS if not is_right(test)] == []
