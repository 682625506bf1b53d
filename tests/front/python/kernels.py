"""Small ways to run and to check Python shaders."""

import importlib.util

import numpy as np
from back.text import targets
from spirv_checks import compile_checked

from gloam import lang as gl


def mapped(function, inputs, dtype=np.int32, result=None, device="cpu"):
    """What a function gives for each input, in a kernel whose IR and SPIR-V are checked too."""
    inputs = np.array(inputs, dtype)
    outputs = np.zeros(len(inputs), result or dtype)
    source, target = inputs.dtype.type, outputs.dtype.type

    @gl.compute
    def each(xs: gl.Array[source], ys: gl.Array[target]):
        i = gl.global_id().x
        ys[i] = function(xs[i])

    each.launch(inputs, outputs, threads=len(inputs), device=device)
    compile_checked(each.shader, debug=device == "cpu")
    return outputs.tolist()


def check_on_all_targets(shader):
    compile_checked(shader)
    for target in targets.TARGETS:
        targets.check(shader, target)


def imported(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
