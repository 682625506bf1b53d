"""Each file of `errors` says beside a line what is reported there. Nothing else may be."""

import random
import re
from pathlib import Path

import pytest
from marked_reports import assert_reports_are_as_marked
from outside import ROOT

import gloam
from gloam.ir.verify import verify

HERE = Path(__file__).parent
FILES = sorted((HERE / "errors").glob("*.fx"))
EXPLANATIONS = ROOT / "src/gloam/explanations"
SECTIONS = (EXPLANATIONS / "fx.md").read_text(encoding="utf-8").split("\n## ")[1:]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_reports(path):
    assert_reports_are_as_marked(path)


@pytest.mark.parametrize("section", SECTIONS, ids=lambda each: each.split()[0])
def test_each_explanation_has_an_example_of_its_code(section, tmp_path):
    path = tmp_path / "Example.fx"
    path.write_text(section.split("```")[1].removeprefix("fx"))
    assert [each.code for each in gloam.check(path.read_text(), path=str(path))] == [section.split()[0]]


def test_every_code_is_explained():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src/gloam/front/fx").glob("*.py"))
    used = set(re.findall(r'\b(?:error|warn|fail|stop)\(\s*[^"]*?,\s*"([a-z-]+)",', source))
    pages = "".join((EXPLANATIONS / name).read_text(encoding="utf-8") for name in ("fx.md", "wgsl.md"))
    assert len(used) > 20
    assert used - set(re.findall(r"^## (.*)", pages, re.M)) == set()


@pytest.mark.parametrize(
    "source",
    [
        "int A = " + "(" * 5000 + "1" + ")" * 5000 + ";",
        "int F(int x) { return " + "-~" * 5000 + "x; }",
        "int F(int x) { return x" + " + x" * 5000 + "; }",
        "int A[1] = " + "{" * 5000,
        "void F() " + "{" * 5000,
        "void F(int x) { " + "if (x) x++; else " * 5000 + "; }",
        "void F(int x) { " + "switch (x) { case 0: " * 5000,
        "namespace A { " * 5000,
        "struct S0 { int a; };" + "".join(f"struct S{n + 1} {{ S{n} a; }};" for n in range(300)),
        "struct S0 { int a; };" + "".join(f"struct S{n + 1} {{ S{n} a, b; }};" for n in range(40)),
        "struct S { float4 a[60000]; }; void F(float x) { S s; " + "s = (S)x;" * 20 + "}",
        "".join(f"namespace N{n} {{ void F() {{}} }}" for n in range(3000)),
        pytest.param(";" * 3_000_001, marks=pytest.mark.corpus),
    ],
    ids=lambda source: source[:30],
)
def test_what_is_too_deep_or_large_is_refused(source):
    assert [each.code for each in gloam.check(source, "fx")] == ["limit"]


def test_a_long_chain_of_calls_compiles():
    chain = "".join(f"float F{n + 1}(float x) {{ return F{n}(x) + 1; }}\n" for n in range(3000))
    source = (
        f"float F0(float x) {{ return x; }}\n{chain}float4 V(uint i : SV_VertexID) : SV_Position {{ return F3000(i); }}"
    )
    assert gloam.parse(source + "technique T { pass { VertexShader = V; } }", "fx").to_spirv()


@pytest.mark.parametrize("seed", range(4))
def test_damaged_source_never_raises(seed):
    chance = random.Random(seed)
    sources = [*HERE.glob("*/*.fx"), *(ROOT / "examples").glob("*.fx")]
    texts = [re.sub(r"//.*", "", path.read_text(encoding="utf-8")) for path in sorted(sources)]
    texts = [re.findall(r'"[^"\n]*"|[\w.]+|\n|[-+*/<>=!&|:#]+|\S', text) for text in texts]
    for _ in range(100):
        words = list(chance.choice(texts))
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(words))
            words[at : at + chance.randint(0, 2)] = chance.choices(chance.choice(texts), k=chance.randint(0, 2))
        try:
            shader = gloam.parse(" ".join(words), "fx")
        except gloam.ShaderError as error:
            assert all(each.line >= 1 and each.code in str(each) for each in error.diagnostics)
        else:
            for entry in shader.entry_points:
                verify(shader.lower(entry.name))
