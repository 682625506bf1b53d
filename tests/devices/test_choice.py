"""Choosing a device. What depends on the state of the process is tried in a new one."""

import os
import subprocess
import sys

import pytest

import gloam
from gloam.devices.choice import choose_device
from gloam.devices.needs import features_of

LAUNCH = """
import gloam
shader = gloam.parse("@group(0) @binding(0) var<storage, read_write> n: u32; "
                     "@compute @workgroup_size(1) fn f() { n++; }")
try:
    for _ in range(2):
        print(shader.run("f", {"n": 1})["n"])
except gloam.ShaderError as error:
    print(error)
"""


def launch(without=(), then="", **environment):
    hidden = f"import sys; sys.modules.update(dict.fromkeys({without!r}))"
    environment = os.environ | {"GLOAM_DEVICE": ""} | environment
    return subprocess.run(
        [sys.executable, "-c", hidden + LAUNCH + then], env=environment, capture_output=True, text=True
    )


def test_auto_says_once_that_it_found_no_gpu():
    finished = launch()
    assert finished.stdout == "2\n2\n"
    assert finished.stderr.count("found no GPU") == (not choose_device("auto").is_gpu)


@pytest.mark.parametrize(
    ("use", "extra"),
    [
        *[(use, "run") for use in ("shader.run()", "shader.call('f')", "shader.bindings['n'].dtype", "gloam.Sampler")],
        ("import gloam.fx", "fx"),
    ],
)
def test_the_library_names_the_extra_that_brings_numpy(use, extra):
    assert f"pip install 'gloam[{extra}]'" in launch(["numpy"], use).stderr


@pytest.mark.parametrize(("name", "extra"), [("vulkan", "gloam[run]"), ("wgpu", "gloam[wgpu]")])
def test_an_absent_package_says_how_to_install_it(name, extra):
    assert f"pip install '{extra}'" in launch([name], GLOAM_DEVICE=name).stdout


def test_an_absent_driver_says_how_to_install_it():
    assert "mesa-vulkan-drivers" in launch(GLOAM_DEVICE="vulkan", VK_DRIVER_FILES=os.devnull).stdout


def test_wgpu_does_not_settle_for_opengl():
    printed = launch(GLOAM_DEVICE="wgpu", WGPU_BACKEND_TYPE="OpenGL").stdout
    assert "error[device]" in printed and "use the cpu device" in printed


def test_auto_needs_only_numpy():
    finished = launch(["vulkan", "wgpu"])
    assert finished.stdout == "2\n2\n" and "using cpu" in finished.stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")
def test_a_forked_child_leaves_the_parents_driver_alone(vulkan):
    child = """
import os, signal
if os.fork():
    os.wait()
else:
    signal.alarm(20)
    print(shader.run("f", {"n": 5})["n"])
    shader.run("f", {"n": 5}, device="vulkan")
"""
    finished = launch(then=child, PYTHONUNBUFFERED="1")
    assert finished.stdout == "2\n2\n6\n" and "before this process forked" in finished.stderr


def test_an_unknown_name_lists_the_devices():
    with pytest.raises(gloam.ShaderError, match="use one of auto, vulkan, wgpu, cpu"):
        choose_device("cuda")


@pytest.mark.parametrize(
    ("source", "features"),
    [
        ("@compute @workgroup_size(1) fn f() {}", set()),
        (
            "enable f16; struct S { h: vec2h } var<immediate> s: S; @compute @workgroup_size(1) fn f() { _ = s; }",
            {"f16", "immediates"},
        ),
        ("enable subgroups; @compute @workgroup_size(1) fn f(@builtin(num_subgroups) n: u32) {}", {"subgroups"}),
        ("enable subgroups; fn g() -> bool { return subgroupElect(); } @fragment fn f() { _ = g(); }", {"subgroups"}),
    ],
)
def test_the_features_that_a_shader_needs(source, features):
    assert features_of(gloam.parse(source).lower().entry_points) == features
