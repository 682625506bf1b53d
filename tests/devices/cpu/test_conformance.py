"""The execution corpora on the cpu device."""

import pytest
from execution import problems_of
from outside import corpus

pytestmark = pytest.mark.corpus


@pytest.mark.parametrize(
    "cases",
    [lambda: corpus("wgsl-execution.jsonl.xz"), lambda: corpus("wgsl-reports.jsonl")],
    ids=["execution", "reports"],
)
def test_cases(cases):
    assert {case["id"]: problems[0] for case in cases() if (problems := problems_of(case, "cpu"))} == {}
