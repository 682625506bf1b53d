"""Fixed samples of the corpora. `bench/text.py` runs more."""

import os
import random
import subprocess
import sys

import pytest
from back.text import metal, targets
from back.text.compilers import Rejected
from execution import execution_sample
from outside import ROOT, corpus, program

import gloam

pytestmark = pytest.mark.corpus


@pytest.mark.parametrize("target", targets.TARGETS)
def test_values_are_right(target):
    problems = targets.execution_problems(target, execution_sample(200))
    assert {id: found for id, found in problems.items() if found} == {}


@pytest.mark.parametrize("target", ["glsl", "hlsl"])
def test_textures_and_drawing_give_the_same_values(target):
    """The vulkan device's own tests. It binds an effect's samplers combined, which HLSL cannot."""
    program("glslang")
    files = ["tests/devices/test_textures.py", "tests/devices/test_drawing.py"]
    files += ["tests/fx/test_probes.py"] * (target == "glsl")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "back.text.detour", "-k", "vulkan", *files]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | {"GLOAM_DETOUR": target}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def texture_shaders():
    """A few valid shaders from each test of a texture function, since no execution case has a texture."""
    groups = {}
    for case in corpus("wgsl-validation.jsonl.xz"):
        if case["valid"] and "builtin/texture" in case["id"]:
            groups.setdefault(":".join(case["id"].split(":")[:2]), []).append(case["source"])
    chosen = [source for group in groups.values() for source in random.Random(0).sample(group, min(len(group), 4))]
    # A result that nothing uses would be dropped. This keeps it, for any type.
    sink = "@group(3) @binding(9) var<storage, read_write> sink: u32; fn keep(x: bool) { sink = u32(x); }"
    kept = [source.replace("_ = v;", "keep(any(v == v));") + sink for source in chosen]
    return [gloam.parse(source) for source in kept if not gloam.check(source)]


@pytest.mark.parametrize("target", [*targets.TARGETS, "opengl"])
def test_texture_functions_are_accepted(target):
    shaders, rejected = texture_shaders(), []
    if target == "msl":
        metal.compile_together([shader.to_msl() for shader in shaders])
        return
    for shader in shaders:
        try:
            targets.check(shader, target)
        except Rejected as error:
            rejected.append(f"{shader.to_wgsl()}\n{error}")
    assert rejected == []
