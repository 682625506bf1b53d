"""`gloam run`."""

import shutil

import numpy as np
import pytest
from outside import ROOT

from gloam.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, vulkan):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    np.save("välues.npy", np.array([0.1, 0.6, 0.7], np.float32))
    np.save("doubles.npy", np.zeros(3))


def test_saving_a_result(device):
    options = f"--set BINS=2 --workgroups 2,1,1 --save counts=out.npy --device {device.name}"
    assert main(f"run histogram.wgsl values=välues.npy 0,1=zeros:2 {options}".split()) == 0
    assert np.load("out.npy").tolist() == [1, 2]


def test_results_are_printed_and_values_can_be_json(capsys):
    sizes = 'sizes={"rows":1,"inner":2,"columns":1}'
    assert main(f"run matrix_product.wgsl --entry main {sizes} a=[1,2] b=[3,4] c=zeros".split()) == 0
    assert capsys.readouterr().out == "c = [11.]\n"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("counts=zeros:16", 1, "`values` is not given"),
        ("values=[] counts=zeros:16", 1, "needs at least 4 bytes"),
        ("values=zeros:0 counts=zeros:16", 1, "needs at least 4 bytes"),
        ("values=[1] --save counts=out.npy --save values=./out.npy", 2, "saved to one file"),
        ("values=doubles.npy counts=zeros:16", 1, "needs an array of float32, not of float64"),
        ("values=absent.npy counts=zeros:16", 1, "cannot read the file"),
        ("values=blur.wgsl counts=zeros:16", 1, "not an array that numpy saved"),
        ("value=[1] counts=zeros:16", 1, "did you mean `values`?"),
        ("values=[1 counts=zeros:16", 2, "is not JSON"),
        ("values=[1] 0,0=[2]", 2, "given twice"),
        ("values=[1] counts=zeros:99999999999999999999", 2, "too large"),
        ("values=[1] counts=zeros:16 --save values=other.npy", 2, "only reads it"),
        ("values=[1] counts=zeros:16 --workgroups 9999999999", 1, "too many workgroups"),
    ],
)
def test_refusals_leave_the_output_as_it_was(capsys, tmp_path, words, status, message):
    (tmp_path / "out.npy").write_text("before")
    assert main(f"run histogram.wgsl {words} --save counts=out.npy".split()) == status
    assert message in capsys.readouterr().err
    assert (tmp_path / "out.npy").read_text() == "before"


def test_debugging_finds_a_fault_and_prints_variables(capsys):
    command = "run matrix_product.wgsl sizes=[1,3,1] a=[1,2] b=[3,4,5] c=zeros"
    assert main(f"{command} --debug".split()) == 1
    assert "matrix_product.wgsl:21" in capsys.readouterr().err
    assert main(f"{command} --print-at 43 --invocation 3,2".split()) == 0
    assert "(3, 2, 0)" in "".join(capsys.readouterr())
    assert main(f"{command} --debug --device vulkan".split()) == 1
    assert "only the cpu device can debug" in capsys.readouterr().err


def test_textures():
    np.save("grey.npy", np.full((3, 5, 3), 7, np.uint8))
    assert main("run blur.wgsl picture=grey.npy blurred=zeros:3,5 --save blurred=out.npy".split()) == 0
    np.testing.assert_array_equal(np.load("out.npy"), np.full((3, 5, 4), [7, 7, 7, 255]))
