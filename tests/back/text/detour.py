"""A pytest plugin: the vulkan device gets its SPIR-V by way of the text target in GLOAM_DETOUR."""

import os

import pytest
from back.text import compilers
from back.text.targets import with_entry_name

from gloam.back.text.glsl.printer import write_glsl
from gloam.back.text.hlsl.printer import write_hlsl


def write_spirv(module, target):
    (entry,) = module.entry_points
    if os.environ["GLOAM_DETOUR"] == "glsl":
        binary = compilers.glslang(write_glsl(module, target.checks_bounds, {}, "vulkan").text, entry.stage)
    else:
        written = write_hlsl(module, target.checks_bounds, {}, None)
        binary = compilers.hlsl(written.text, written.version, entry.stage, written.entry_names[entry.name])
    return with_entry_name(binary, entry.name)


@pytest.fixture(autouse=True)
def detour(monkeypatch):
    monkeypatch.setattr("gloam.devices.vulkan.pipelines.write_spirv", write_spirv)
