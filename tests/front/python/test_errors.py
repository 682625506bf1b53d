import re
from pathlib import Path

import numpy as np
import pytest
from outside import ROOT

import gloam
from gloam import lang as gl

EXPLANATIONS = re.findall(
    r"^## (\S+)\n.*?^```python\n(.*?)^```", (ROOT / "src/gloam/explanations/python.md").read_text("utf-8"), re.M | re.S
)


def test_each_mistake_is_reported_at_its_line():
    text = (Path(__file__).parent / "mistakes.txt").read_text("utf-8")
    marks = {number: re.search(r"[#;] error\[(.*?)\]: (.*)", line) for number, line in enumerate(text.split("\n"), 1)}
    found = gloam.check(text, "python")
    assert [(each.line, each.code) for each in found] == [(number, mark[1]) for number, mark in marks.items() if mark]
    for each in found:
        assert marks[each.line][2] in " ".join([each.message, *(note.message for note in each.notes)])


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("%a = OpFAdd _ {x} {x}\n%b = OpIAdd _ %a %a", "OpIAdd"),
        ("%a = OpFNegate _ {x}\n%t = OpReadClockKHR typeof{t} {three}", "OpReadClockKHR"),
        ("%f = OpTypeFloat 32\n%v = OpTypeVector %f 7\n%u = OpUndef %v\n%c = OpCopyObject _ %u", "OpTypeVector"),
        ("%a = OpFNegate _ {x}\nOpCapability Kernel", "OpCapability"),
        ("%a = OpFNegate _ {x}\nOpDecorate %a Binding 3", "OpDecorate"),
    ],
)
def test_the_validator_stands_before_the_driver(text, wrong, tmp_path):
    source = f'''from gloam import lang as gl
@gl.compute
def kernel(x: gl.f32):
    gl.asm("""
{text}
    """, x=x, t=gl.vec2u(0), three=3)
'''
    found = gloam.check(source, "python")
    assert found and wrong in source.split("\n")[found[0].line - 1], found


def test_an_error_in_a_function_names_its_caller():
    def inner(x):
        return x.y

    @gl.compute
    def kernel(a: gl.Array[gl.f32]):
        a[0] = inner(a[1])

    with pytest.raises(gloam.ShaderError) as raised:
        kernel.launch(np.zeros(2, np.float32), threads=1)
    [error] = raised.value.diagnostics
    assert (error.path, error.line, error.column) == (__file__, inner.__code__.co_firstlineno + 1, 16)
    assert error.notes[-1].place.excerpt.strip() == "a[0] = inner(a[1])"


@pytest.mark.parametrize(("code", "example"), EXPLANATIONS, ids=[code for code, _ in EXPLANATIONS])
def test_each_explanation_shows_its_error(code, example):
    text = f"from gloam import lang as gl\n{example}"
    with pytest.raises(gloam.ShaderError) as raised:
        gloam.parse(text, "python").to_wgsl()
    assert [each.code for each in raised.value.diagnostics] == [code]
