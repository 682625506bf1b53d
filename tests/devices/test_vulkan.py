"""What is particular to the vulkan device."""

import numpy as np
import pytest

import gloam


def test_the_driver_does_not_check_bounds_for_us(vulkan):
    assert "robustBufferAccess" not in vulkan.driver.enabled


def test_a_subgroup_size_is_passed_on_or_refused(vulkan):
    shader = gloam.parse("""
    enable subgroups, subgroup_size_control;
    override size: u32;
    @group(0) @binding(0) var<storage, read_write> found: u32;
    @compute @workgroup_size(128) @subgroup_size(size) fn main() { found = subgroupAdd(1u); }""")
    for size in (4, 8, 16, 32, 64, 128):
        if size in vulkan.driver.subgroup_sizes:
            assert shader.run("main", {"found": 0}, 1, {"size": size}, vulkan)["found"] == size
        else:
            with pytest.raises(gloam.ShaderError, match="subgroup"):
                shader.run("main", {"found": np.uint32(0)}, 1, {"size": size}, vulkan)
