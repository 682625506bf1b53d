from __future__ import annotations

import io
import linecache
import subprocess
import sys
import types

import numpy as np
import pytest
from front.python.kernels import check_on_all_targets, imported
from outside import ROOT
from spirv_checks import compile_checked, validate

import gloam
from gloam import lang as gl
from gloam.lang import logs

SCALE = 2
SETTINGS = types.SimpleNamespace(shift=0, table=[1, 2], weights=np.zeros(2, np.int32))


@gl.compute(workgroup_size=64)
def saxpy(a: gl.f32, x: gl.Array[gl.f32], y: gl.Array[gl.f32]) -> None:
    i = gl.global_id().x
    y[i] += a * x[i]


@pytest.mark.parametrize("threads", [0, 1, 64, 100])
def test_exactly_this_many_invocations(threads, device):
    x, y = np.ones(130, np.float32), np.zeros(130, np.float32)
    x.flags.writeable = False
    saxpy.launch(2, x, y=y, threads=threads, device=device)
    assert y.tolist() == [2] * threads + [0] * (130 - threads)


@pytest.mark.parametrize("threads", [2 * 70_001, 2 * 70_001 - 1])
def test_more_workgroups_than_one_axis_takes(threads, device):
    @gl.compute(workgroup_size=2)
    def kernel(out: gl.Array[gl.i32]):
        out[gl.global_id().x] += gl.workgroup_id().x + gl.num_workgroups().x + gl.global_id().y

    out = np.zeros(threads + 9, np.int32)
    kernel.launch(out, threads=threads, device=device)
    np.testing.assert_array_equal(out, [*(np.arange(threads) // 2 + 70_001), *[0] * 9])


def test_the_shader_is_an_ordinary_one(device):
    compile_checked(saxpy.shader)
    x, y = np.ones(64, np.float32), np.zeros(64, np.float32)
    saxpy.shader.run("saxpy", {"a": 3.0, "x": x, "y": y}, device=device)
    assert y.tolist() == [3] * 64
    assert list(saxpy.shader.bindings) == ["a", "x", "y"]


def test_arrays_stay_on_a_device(device):
    x, y = (gloam.to_device(np.ones(10, np.float32), device) for _ in range(2))
    for _ in range(3):
        saxpy.launch(2.0, x, y, threads=10)
    assert y.numpy().tolist() == [7] * 10


def test_many_uniforms_and_push_constants(device):
    Push = gl.PushConstant[int]

    @gl.compute
    def kernel(
        out: gl.Array[int],
        a: int,
        b: int,
        c: int,
        d: int,
        e: int,
        f: int,
        g: int,
        h: bool,
        i: gl.vec2i,
        p: Push,
        q: Push,
    ):
        out[0] = a + b + c + d + e + f + g + (i.y if h else 0) + p * q

    out = np.zeros(1, np.int32)
    kernel.launch(out, *range(7), True, gl.vec2i(0, 100), 1000, 2, threads=1, device=device)
    assert out[0] == 2121


def test_what_is_refused_before_a_launch():
    @gl.compute(workgroup_size=8)
    def waits(a: gl.Array[gl.vec3f, 2]):
        gl.workgroup_barrier()
        a[0, 0].x = 1

    y = np.zeros(4, np.float32)
    for launch, message in [
        (lambda: saxpy.launch(1, np.ones(4), y, threads=4), r"float32, not of float64(.|\n)*astype\(np.float32\)"),
        (lambda: saxpy.launch(1, np.ones(16, np.uint8), y, threads=4), "not of uint8"),
        (lambda: saxpy.launch(1, y, [0.0] * 4, threads=4), "needs a numpy array, not list"),
        (lambda: saxpy.launch("1", y.copy(), y, threads=4), "`a` cannot take this value"),
        (lambda: waits.launch(np.zeros((2, 2, 3), np.float32), threads=12), "has barriers, so `threads` must fill"),
        (lambda: waits.launch(np.zeros((4, 3), np.float32), threads=8), "needs 3 axes"),
        (lambda: waits.launch(np.zeros((2, 2, 2), np.float32), threads=8), r"last axes must be \(3,\)"),
    ]:
        with pytest.raises(gloam.ShaderError, match=message):
            launch()
    for launch in [lambda: saxpy.launch(1, y, y), lambda: saxpy.launch(1, y, threads=1), lambda: saxpy(1, y, y)]:
        with pytest.raises(TypeError):
            launch()
    assert not y.any()


def test_no_captured_value_goes_stale(monkeypatch):
    def helper(x):
        return x * SCALE + SETTINGS.shift + SETTINGS.table[x] + SETTINGS.weights[x]

    bias = 0

    @gl.compute
    def kernel(out: gl.Array[gl.i32]):
        out[0] = helper(gl.global_id().x + 1) + bias

    def result():
        out = np.zeros(1, np.int32)
        kernel.launch(out, threads=1, device="cpu")
        return out[0]

    assert result() == 4
    shader = kernel.shader
    assert kernel.shader is shader
    monkeypatch.setitem(globals(), "SCALE", 5)
    assert result() == 7
    bias = 10
    assert result() == 17
    monkeypatch.setattr(SETTINGS, "shift", 100)
    assert result() == 117
    SETTINGS.table[1] = 0
    assert result() == 115
    SETTINGS.weights[1] = 1000
    assert result() == 1115
    helper = abs  # noqa: F811
    assert result() == 11
    assert kernel.shader is not shader


def test_print(device, capsys):
    @gl.struct
    class Point:
        at: gl.vec2f
        is_set: bool

    @gl.compute(workgroup_size=2)
    def kernel(x: gl.Array[gl.f32]):
        i = gl.global_id().x
        print("item", i, x[i], f"{x[i]:.3f} {i=:03d}", i > 0, sep="|")
        if i == 1:
            print(Point(gl.vec2f(x[0], 2), True), (i, gl.i64(i) << 40), [gl.u8(i), 2], "{}", end="!\n")

    kernel.launch(np.array([0.1, -2, 3e10], np.float32), threads=3, device=device)
    assert capsys.readouterr().out.splitlines() == [
        "item|0|0.1|0.100 i=000|False",
        "item|1|-2.0|-2.000 i=001|True",
        "Point(at=vec2f(0.1, 2.0), is_set=True) (1, 1099511627776) [1, 2] {}!",
        f"item|2|{np.float32(3e10)!s}|30000001024.000 i=002|True",
    ]
    assert list(kernel.shader.bindings) == ["x"]


def test_printing_too_much_is_said(capsys, monkeypatch):
    @gl.compute
    def kernel():
        print(gl.global_id().x)

    monkeypatch.setitem(logs.CAPACITIES, "printed", 52)
    kernel.launch(threads=100, device="cpu")
    printed = capsys.readouterr()
    assert len(printed.out.split()) == 10 and "the rest were lost" in printed.err


def test_a_failed_assertion_stops_its_invocation(device):
    def checked(step):
        assert step > 0, f"a step of {step}"
        return step

    @gl.compute
    def kernel(steps: gl.Array[gl.i32]):
        i = gl.global_id().x
        step, position = checked(steps[i]), 0
        while position < 10:
            position += step
        steps[i] = position

    steps = np.array([3, 4, 0, -1], np.int32)
    with pytest.raises(AssertionError, match=r"invocation \(2, 0, 0\): a step of 0") as raised:
        kernel.launch(steps, threads=4, device=device)
    assert raised.value.diagnostics[0].line == checked.__code__.co_firstlineno + 1
    assert steps.tolist() == [12, 12, 0, -1]
    kernel.launch(steps, threads=2, device=device)


def test_an_assertion_before_a_barrier(device):
    @gl.compute(workgroup_size=4)
    def kernel(out: gl.Array[gl.i32]):
        assert gl.local_index() != 1
        gl.workgroup_barrier()
        out[gl.local_index()] = 1

    with pytest.raises(gloam.ShaderError, match=r"\(1, 0, 0\)"):
        kernel.launch(np.zeros(4, np.int32), threads=4, device=device)


def test_breakpoint(capsys, monkeypatch):
    @gl.compute
    def kernel(out: gl.Array[gl.i32]):
        doubled = out[gl.global_id().x] * 2
        if doubled > 10:
            breakpoint()
        out[gl.global_id().x] = doubled

    monkeypatch.setattr(sys, "stdin", io.StringIO("print doubled\ncontinue\n"))
    out = np.array([4, 21], np.int32)
    kernel.launch(out, threads=2)
    assert "42" in capsys.readouterr().out
    assert out.tolist() == [8, 42]


SOURCE = "from gloam import lang as gl\n@gl.compute\ndef k(out: gl.Array[int]):\n    out[0] = 5  # café\n"


def test_a_notebook_cell():
    """IPython keeps the source of a cell in `linecache`."""
    linecache.cache["<cell 1>"] = len(SOURCE), None, SOURCE.splitlines(True), "<cell 1>"
    names, out = {}, np.zeros(1, np.int32)
    exec(compile(SOURCE, "<cell 1>", "exec"), names)
    names["k"].launch(out, threads=1, device="cpu")
    assert out[0] == 5


def test_source_that_is_nowhere():
    names = {}
    exec(compile(SOURCE, "<nowhere>", "exec"), names)
    with pytest.raises(gloam.ShaderError, match="source of `k` cannot be read"):
        names["k"].shader.to_spirv()


def test_a_file_that_is_edited_after_its_import(tmp_path):
    path, out = tmp_path / "edited.py", np.zeros(1, np.int32)
    path.write_text(SOURCE, encoding="utf-8")
    module = imported(path)
    path.write_text("\n" + SOURCE.replace("5", "66"), encoding="utf-8")
    module.k.launch(out, threads=1, device="cpu")
    assert out[0] == 5


def test_files_as_people_save_them():
    saved = b"\xef\xbb\xbf" + SOURCE.replace("\n", "\r\n").replace("    ", "\t").encode()
    assert gloam.parse(saved, "python").to_spirv() == gloam.parse(SOURCE, "python").to_spirv()


def test_a_file_whose_kernels_share_names():
    shader = gloam.parse(
        SOURCE
        + "@gl.function\ndef lane() -> int:\n    return gl.local_index()\n"
        + "@gl.compute\ndef other(n: int, out: gl.Array[float]):\n    out[lane()] = n\n",
        "python",
    )
    check_on_all_targets(shader)
    assert {name: each.binding for name, each in shader.bindings.items()} == {"out": 0, "n": 0, "other_out": 1}


def test_commands(tmp_path):
    def run(*arguments):
        return subprocess.run([sys.executable, "-m", "gloam", *map(str, arguments)], capture_output=True, cwd=tmp_path)

    (tmp_path / "good.wgsl").write_text("fn f() {}")
    (tmp_path / "bad.py").write_text("print('ran')\nopen('ran', 'w')\n1 / 0\n")
    assert run("check", ".").returncode == 0 and not (tmp_path / "ran").exists()
    done = run("check", "bad.py")
    assert done.returncode == 1 and b"bad.py:3:1" in done.stderr and b"Traceback" not in done.stderr
    done = run("build", ROOT / "examples/python/triangle.py", "--to", "spirv", "-o", "-")
    validate(done.stdout)
