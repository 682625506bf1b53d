"""What is particular to the wgpu device."""

import os

import numpy as np
import pytest
from execution import execution_sample, problems_of, require_device
from outside import corpus

import gloam

DOUBLE = gloam.parse("""
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) { data[i] *= 2; }""")


@pytest.fixture(scope="module")
def own():
    """A device as a user would make it, with no optional feature."""
    return require_device("wgpu").gpu.adapter.request_device_sync()


def test_the_users_device_and_buffers_are_adopted(own):
    buffer = own.create_buffer_with_data(data=np.arange(4, dtype=np.uint32), usage="STORAGE|COPY_SRC|COPY_DST")
    DOUBLE.run("main", {"data": buffer}, device=own)
    assert DOUBLE.run("main", {"data": [5, 6, 7, 8]}, device=own)["data"].tolist() == [10, 12, 14, 16]
    assert own.queue.read_buffer(buffer).cast("I").tolist() == [0, 2, 4, 6]
    with pytest.raises(gloam.ShaderError, match="only its own device"):
        DOUBLE.run("main", {"data": buffer}, device="cpu")


def test_a_buffer_that_cannot_be_bound_is_an_error(own):
    with pytest.raises(gloam.ShaderError, match="STORAGE"):
        DOUBLE.run("main", {"data": own.create_buffer(size=16, usage="VERTEX")}, device=own)


def test_a_feature_that_the_users_device_lacks_is_named(own):
    shader = gloam.parse("enable f16; var<private> h: f16; @compute @workgroup_size(1) fn main() { h += 1; }")
    with pytest.raises(gloam.ShaderError, match="lacks what the shader needs: f16"):
        shader.run(device=own)


@pytest.mark.corpus
def test_conformance_sample():
    cases = corpus("wgsl-reports.jsonl") + execution_sample(int(os.environ.get("GLOAM_WGPU_CASES", 600)))
    require_device("wgpu")
    assert {case["id"]: problems[:2] for case in cases if (problems := problems_of(case, "wgpu"))} == {}


@pytest.mark.corpus
def test_what_naga_needs_help_with():
    groups = ("bitcast:vec2h", "_to_vec4h", "frexp:f16", "struct_inner_align", 'shadowingMode="none";isAtomic=true')
    cases = [case for case in corpus("wgsl-execution.jsonl.xz") if any(group in case["id"] for group in groups)]
    require_device("wgpu")
    assert {case["id"]: problems[:2] for case in cases if (problems := problems_of(case, "wgpu"))} == {}


def test_subgroups_run_without_a_complaint_from_naga(caplog):
    shader = gloam.parse("""enable subgroups;
    @group(0) @binding(0) var<storage, read_write> total: u32;
    @compute @workgroup_size(1) fn main() { total = subgroupAdd(3u); }""")
    assert shader.run("main", {"total": 0}, device=require_device("wgpu"))["total"] == 3
    assert "error" not in caplog.text
