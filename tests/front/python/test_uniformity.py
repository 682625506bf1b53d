"""Collective operations that only some invocations may reach are reported, and no others."""

import textwrap

import numpy as np
import pytest

import gloam
from gloam import lang as gl

HEAD = """
import gloam
from gloam import lang as gl
wait = gl.workgroup_barrier
library = gloam.parse('''
    var<private> kept: i32;
    fn keep(x: i32) { kept = x; }
    fn recall() -> i32 { return kept; }
    fn wait() { workgroupBarrier(); }''')
@gl.struct
class Job:
    lane: int
    count: int
    def take(self, count):
        self.count = count
def wait_if(x):
    if x: wait()
def sign(x):
    if x < 0: return -1
    return 1
def both(a, b):
    return a, b
@gl.compute(workgroup_size=64)
def kernel(a: gl.Array[int], n: int):
    lane, tile = gl.local_index(), gl.shared(int, 64)
"""
FRAGMENT = """
from gloam import lang as gl
@gl.fragment
def shade(uv: gl.vec2f, layer: int, picture: gl.Texture2D[gl.f32], sampler: gl.Sampler):
"""
DIVERGENT = """
if lane < 3: wait()
if gl.global_id().x >= n: return | wait()
for i in range(lane): wait()
while a[lane]: gl.storage_barrier()
for i in range(n): |   wait() |   if a[lane]: break
for i in range(n): |   if a[lane]: continue |   wait()
for i in range(n): |   wait() |   if a[lane]: return
x = 0 | if lane: x = 1 | wait_if(x)
x = y = 0 | for i in range(n): |   wait_if(y) |   y = x |   x = lane
x = 0 | while x < lane: x += 1 | wait_if(x)
wait_if(n) | wait_if(sign(lane - 3))
if lane: wait_if(n)
items = [0, 0] | items[lane % 2] = 1 | wait_if(items[0])
items = [0, 0] | for i in range(n): |   wait_if(items[1]) |   items[1] = lane
job = Job(0, n) | job.take(lane) | wait_if(job.count)
wait_if(gl.atomic_add(a[0], 1))
wait_if(gl.subgroup_id())
x = lane > 1 and gl.workgroup_uniform_load(tile[0]) > 0
library.keep(lane) | wait_if(library.recall())
if lane: library.wait()
if lane: gl.asm("OpControlBarrier {s} {s} {m}", s=2, m=0)
"""
UNIFORM = """
if n < 3: wait()
if gl.workgroup_id().x >= n: return | wait()
if gl.global_id().y >= n: return | wait()
row, column = gl.global_id().yx | wait_if(row)
for i in range(len(a)): |   if lane < i: a[i] = 1 |   wait()
for i in range(n): |   wait() |   if lane: continue |   a[i] = 1
for i in range(lane): |   if a[i]: break | wait()
if n: |   if lane: return | else: wait()
tile[lane] = a[lane] | wait() | while tile[0]: |   wait() |   tile[lane] -= 1 |   wait()
for i in range(a[gl.workgroup_id().x]): wait()
wait_if(gl.workgroup_uniform_load(tile[0]))
a[lane] = sign(lane) | wait_if(sign(n))
wait_if(both(lane, n)[1])
job = Job(lane, 0) | job.take(n) | wait_if(job.count)
for i in range(lane): s = i | a[0] = s | s = 32 | while s: |   wait() |   s //= 2
step = 1 | while step < 64: |   x = tile[lane - step] * (lane >= step) |   wait() |   tile[lane] += x |   step *= 2
library.keep(n) | wait_if(library.recall())
if gl.subgroup_id() == 0: a[0] = gl.subgroup_add(lane)
if gl.subgroup_any(lane > n): a[0] = gl.subgroup_add(lane)
"""


def found_in(head, case):
    found = gloam.check(head + textwrap.indent(case.replace(" | ", "\n"), "    "), "python")
    return [(each.severity, each.code) for each in found]


@pytest.mark.parametrize("case", DIVERGENT.strip().split("\n"))
def test_a_barrier_that_some_may_miss(case):
    assert found_in(HEAD, case) == [("error", "uniformity")]


@pytest.mark.parametrize("case", UNIFORM.strip().split("\n"))
def test_what_all_reach(case):
    assert found_in(HEAD, case) == []


def test_derivatives():
    level = "return gl.texture_sample_level(picture, sampler, uv, 0)"
    sample = "return gl.texture_sample(picture, sampler, uv)"
    assert found_in(FRAGMENT, f"if uv.x > 0: return gl.vec4f(0) | {sample}") == [("warning", "uniformity")]
    assert found_in(FRAGMENT, f"if layer: return gl.vec4f(0) | if uv.x > 0: gl.discard() | {sample}") == []
    assert found_in(FRAGMENT, f"if uv.x > 0: {level} | return gl.vec4f(0)") == []


def test_a_launch_names_the_barrier_and_the_branch():
    @gl.compute
    def kernel(a: gl.Array[int]):
        if gl.global_id().x >= len(a):
            return
        gl.workgroup_barrier()

    with pytest.raises(gloam.ShaderError) as raised:
        kernel.launch(np.zeros(3, np.int32), workgroups=1, device="cpu")
    [error] = raised.value.diagnostics
    assert error.place.excerpt.strip() == "gl.workgroup_barrier()"
    assert error.notes[0].place.excerpt.strip() == "if gl.global_id().x >= len(a):"


@pytest.mark.filterwarnings("error")
def test_a_subgroup_operation_warns_only_of_the_kernels_own_branches():
    @gl.compute(workgroup_size=4)
    def kernel(a: gl.Array[int]):
        i = gl.global_id().x
        assert i < 9
        if not is_branching or i > 0:
            a[i] = gl.subgroup_add(1)

    a, is_branching = np.zeros(3, np.int32), False
    kernel.launch(a, threads=3, device="cpu")
    is_branching = True
    with pytest.warns(UserWarning, match="only some of the invocations"):
        kernel.launch(a, threads=3, device="cpu")
    assert a.tolist() == [3, 2, 2]


def test_the_check_of_barriers_can_be_turned_off(device):
    def rows(sums: gl.Array[int]):
        row, parts = gl.global_id().x // 4, gl.shared(int, 4)
        if row >= len(sums):
            return
        parts[gl.local_index()] = gl.global_id().x
        gl.workgroup_barrier()
        if gl.local_index() == 0:
            sums[row] = sum(parts)

    sums = np.zeros(2, np.int32)
    with pytest.raises(gloam.ShaderError, match="check_barriers=False"):
        gl.compute(workgroup_size=4)(rows).launch(sums, workgroups=3, device=device)
    gl.compute(workgroup_size=4, check_barriers=False)(rows).launch(sums, workgroups=3, device=device)
    assert sums.tolist() == [6, 22]
