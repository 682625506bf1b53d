import re
import subprocess

import numpy as np
import pytest
from execution import require_device
from outside import program
from spirv_checks import compile_checked, validate

import gloam

SOURCE = """
    @id(7) override pairs = 2u;
    override scale: f32;
    override crew = pairs * 2;
    override wide = scale > 1 && pairs > 0;
    var<workgroup> shelf: array<u32, crew + 1>;
    var<private> start = sqrt(scale);
    @group(0) @binding(0) var<storage, read_write> out: array<u32>;
    @compute @workgroup_size(crew) fn main(@builtin(local_invocation_index) me: u32) {
        shelf[me + 1] = me;
        workgroupBarrier();
        out[me] = shelf[me] + u32(start) * 10 + u32(wide) * 100;
    }
"""


def spec_ids(binary):
    text = subprocess.run([program("spirv-dis"), "-"], input=binary, capture_output=True, check=True).stdout.decode()
    return sorted(map(int, re.findall(r"SpecId (\d+)", text)))


@pytest.mark.parametrize("target_env", ["vulkan1.1", "vulkan1.2", "vulkan1.3"])
@pytest.mark.parametrize(
    ("constants", "ids"), [({}, [0, 7]), ({"scale": 1}, [7]), ({7: np.uint32(3)}, [0, 1]), ({"crew": 1}, [0, 7])]
)
def test_what_is_not_fixed_stays_open(constants, ids, target_env):
    assert spec_ids(compile_checked(gloam.parse(SOURCE), constants=constants, target_env=target_env)) == ids


def test_values_reach_everything_derived_from_them():
    require_device("vulkan")
    out = np.zeros(7, np.uint32)
    gloam.parse(SOURCE).run("main", {"out": out}, constants={"pairs": 3, "scale": 4}, device="vulkan")
    assert out.tolist() == [120, 120, 121, 122, 123, 124, 0]


def test_specialising_open_overrides_resizes_the_workgroup_and_its_array():
    arguments = ["--set-spec-const-default-value", "7:5", "--freeze-spec-const", "--fold-spec-const-op-composite"]
    binary = gloam.parse(SOURCE).to_spirv()
    binary = subprocess.run(
        [program("spirv-opt"), *arguments, "-", "-o", "-"], input=binary, capture_output=True
    ).stdout
    validate(binary)
    text = subprocess.run([program("spirv-dis"), "-"], input=binary, capture_output=True).stdout.decode()
    assert re.search(r"OpTypeArray %uint %uint_11\b", text)
    assert re.search(r"OpConstantComposite %v3uint %uint_10\w* %uint_1\w* %uint_1", text)


@pytest.mark.parametrize(
    ("constants", "said"),
    [
        ({}, "`scale` has no default"),
        ({"scale": 1, "pars": 2}, "did you mean `pairs`?"),
        ({"scale": 1, "pairs": -1}, "cannot hold -1"),
        ({"scale": 1, "pairs": 1.5}, "cannot hold 1.5"),
        ({"scale": 1e39}, "cannot hold 1e+39"),
        ({"scale": "1"}, "cannot hold '1'"),
        ({"scale": -1}, "sqrt(-1.0) has no value"),
        ({"scale": 1, "pairs": 0}, "must be positive"),
    ],
)
def test_pipeline_errors(constants, said):
    with pytest.raises(gloam.ShaderError) as raised:
        gloam.parse(SOURCE).to_spirv(constants=constants, freeze=True)
    assert len(raised.value.diagnostics) == 1
    assert said in str(raised.value)


def test_only_the_chosen_entry_point_is_evaluated():
    shader = gloam.parse("override n = 0; @fragment fn good() {} @fragment fn bad() { _ = 1 / n; }")
    compile_checked(shader, "good", freeze=True)
    with pytest.raises(gloam.ShaderError, match="by zero"):
        shader.to_spirv("bad", freeze=True)


@pytest.mark.parametrize(
    "text",
    [
        "override n = 4.0; @compute @workgroup_size(u32(n)) fn a() {}",
        "override n = 4; @compute @workgroup_size(n) fn a() {} @compute @workgroup_size(1) fn b() {}",
        "override n = 4; var<workgroup> b: buffer<n>; @compute @workgroup_size(1) fn a() { _ = bufferLength(&b); }",
    ],
)
def test_a_size_that_cannot_stay_open_asks_for_a_value(text):
    with pytest.raises(gloam.ShaderError, match="give values"):
        gloam.parse(text).to_spirv()
    compile_checked(gloam.parse(text), constants={"n": 8})


def test_entry_points_can_share_an_open_size():
    compile_checked(
        gloam.parse("override n = 4;" + "".join(f"@compute @workgroup_size(n * 2) fn {name}() {{}}" for name in "ab"))
    )
