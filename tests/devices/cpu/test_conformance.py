"""The execution corpora on the cpu device. `bench/cpu.py corpus` runs every case."""

import pytest
from execution import execution_sample, problems_of
from outside import corpus

pytestmark = pytest.mark.corpus


@pytest.mark.parametrize(
    "cases",
    [lambda: execution_sample(3000), lambda: corpus("wgsl-reports.jsonl")],
    ids=["execution", "reports"],
)
def test_cases(cases):
    assert {case["id"]: problems[0] for case in cases() if (problems := problems_of(case, "cpu"))} == {}
