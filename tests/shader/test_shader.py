import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from outside import ROOT

import gloam

TRIANGLE = ROOT / "examples/triangle.wgsl"


def python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, check=True
    ).stdout


def test_entry_points():
    assert [(each.name, each.stage) for each in gloam.load(TRIANGLE).entry_points] == [
        ("corner", "vertex"),
        ("shade", "fragment"),
    ]


def test_parse_raises_what_check_returns():
    with pytest.raises(gloam.ShaderError) as raised:
        gloam.parse("const a = b; const c = d;", path="two.wgsl")
    assert str(raised.value) == "\n\n".join(map(str, gloam.check("const a = b; const c = d;", path="two.wgsl")))
    assert len(raised.value.diagnostics) == 2


def test_compiling_imports_neither_numpy_nor_a_driver():
    code = f"import sys, gloam; gloam.load({str(TRIANGLE)!r}).to_spirv(); print(*sys.modules)"
    assert {b"gloam", b"numpy", b"vulkan", b"wgpu"} & set(python(code).split()) == {b"gloam"}


def test_output_does_not_depend_on_hashes_threads_or_the_build():
    path = ROOT / "tests/ir/snapshots/tally.wgsl"
    shader = gloam.load(path)
    with ThreadPoolExecutor(4) as pool:
        outputs = set(pool.map(lambda _: shader.to_spirv(constants={"divisor": 2}).hex(), range(16)))
    code = f"import gloam; print(gloam.load({str(path)!r}).to_spirv(constants={{'divisor': 2}}).hex())"
    outputs |= {python(code, PYTHONHASHSEED=seed, PYTHONPATH=str(ROOT / "src")).decode().strip() for seed in "12"}
    assert len(outputs) == 1


@pytest.mark.parametrize("enabled", [False, True])
def test_the_interpreter_is_left_as_it_was(enabled):
    limit = sys.getrecursionlimit()
    (gc.enable if enabled else gc.disable)()
    try:
        gloam.check("fn")
        gloam.load(TRIANGLE).to_spirv()
        assert (gc.isenabled(), sys.getrecursionlimit()) == (enabled, limit)
    finally:
        gc.enable()


def test_compiles_leave_nothing_behind():
    def blocks_after(numbers):
        for n in numbers:
            array = f"struct S{n} {{ a: array<u32, {n + 1}> }} var<private> v{n}: S{n};"
            gloam.parse(f"{array} @fragment fn e{n}() -> @location(0) u32 {{ return v{n}.a[0]; }}").to_spirv()
            gloam.check(f"#define M{n} {n + 1}\nstatic float A{n}[M{n}]; int B = C{n};", "fx")
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(range(20))
    assert blocks_after(range(20, 320)) - before < 150
