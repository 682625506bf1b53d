"""The WebGPU conformance suite's verdicts and values, and the bug reports."""

import pytest
from execution import problems_of, require_device
from outside import corpus
from spirv_checks import validate

import gloam

pytestmark = pytest.mark.corpus
PARTS = 8


def verdict_problem(case):
    found = gloam.check(case["source"])
    errors = [each for each in found if each.severity == "error"]
    if case["phase"] == "pipeline":
        if errors:
            return f"the module is refused: {errors[0]!r}"
        try:
            gloam.parse(case["source"]).to_spirv(case["entry"], case["constants"], freeze=True)
        except gloam.ShaderError as error:
            errors = error.diagnostics
    if bool(errors) == case["valid"]:
        return repr(errors[0]) if errors else "accepted"
    return "no warning" if case["warns"] and not any(each.severity == "warning" for each in found) else None


@pytest.mark.parametrize("part", range(PARTS))
def test_verdicts(part):
    cases = corpus("wgsl-validation.jsonl.xz")[part::PARTS]
    assert {case["id"]: problem for case in cases if (problem := verdict_problem(case))} == {}


def binaries_of(case):
    """Most cases compute values that nothing uses, which only a debug build keeps."""
    shader = gloam.parse(case["source"])
    if case["phase"] == "pipeline":
        return [shader.to_spirv(case["entry"], case["constants"], freeze=True, debug=debug) for debug in (False, True)]
    binaries = []
    for entry in shader.entry_points:
        unset = [each.name for each in shader.lower(entry.name).overrides if each.name and each.default is None]
        constants = dict.fromkeys(unset, 1)
        binaries += [shader.to_spirv(entry.name, constants, freeze=True, debug=debug) for debug in (False, True)]
    return binaries


@pytest.mark.parametrize("part", range(2))
def test_every_valid_entry_point_gives_valid_spirv(part):
    cases = [case for case in corpus("wgsl-validation.jsonl.xz") if case["valid"]][part::2]
    binaries = {binary: case["id"] for case in cases for binary in binaries_of(case)}
    for binary, name in binaries.items():
        try:
            validate(binary)
        except AssertionError as error:
            pytest.fail(f"{name}: {error}")


@pytest.mark.parametrize("part", range(PARTS))
def test_values_on_vulkan(part):
    require_device("vulkan")
    cases = corpus("wgsl-execution.jsonl.xz")[part::PARTS]
    assert {case["id"]: problems[:2] for case in cases if (problems := problems_of(case, "vulkan"))} == {}


def test_reports_on_vulkan():
    require_device("vulkan")
    assert {
        case["id"]: problems for case in corpus("wgsl-reports.jsonl") if (problems := problems_of(case, "vulkan"))
    } == {}
