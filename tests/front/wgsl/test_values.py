"""Runs each file of `kernels` on Vulkan. Its comments give the words of `input`, and those due in `output`."""

import re
from pathlib import Path

import numpy as np
import pytest
from execution import require_device
from spirv_checks import compile_checked

import gloam

KERNELS = sorted((Path(__file__).parent / "kernels").glob("*.wgsl"))
BUFFERS = (Path(__file__).parent / "buffers.wgsl").read_text(encoding="utf-8")


def numbers(text, label):
    return [int(word, 0) for line in re.findall(rf"// {label}:(.*)", text) for word in line.split()]


@pytest.mark.parametrize("path", KERNELS, ids=lambda path: path.stem)
def test_kernel(path):
    require_device("vulkan")
    text = path.read_text(encoding="utf-8")
    shader = gloam.parse(text + BUFFERS)
    expected = numbers(text, "output")
    output = np.zeros(len(expected), np.int32)
    bindings = {"input": np.array(numbers(text, "input") or [0], np.int32), "output": output}
    for name, words in re.findall(r"// buffer (\w+):(.*)", text):
        bindings[name] = np.array([int(word, 0) for word in words.split()], np.uint32).view(np.uint8)
    shader.run("main", bindings, workgroups=(numbers(text, "workgroups") or [1])[0], device="vulkan")
    assert output.tolist() == expected


@pytest.mark.parametrize("options", [{}, {"debug": True}, {"target_env": "vulkan1.3"}], ids=str)
@pytest.mark.parametrize("path", KERNELS, ids=lambda path: path.stem)
def test_kernel_is_valid(path, options):
    compile_checked(gloam.parse(path.read_text(encoding="utf-8") + BUFFERS), **options)
