"""Each file of `errors` says beside a line what is reported there. Nothing else may be."""

import random
import re
from pathlib import Path

import pytest
from marked_reports import assert_reports_are_as_marked
from outside import ROOT

import gloam
from gloam.front.wgsl.features import ALL_FEATURES

FILES = sorted((Path(__file__).parent / "errors").glob("*.wgsl"))
EXPLANATIONS = (ROOT / "src/gloam/explanations/wgsl.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_reports(path):
    assert_reports_are_as_marked(path)


@pytest.mark.parametrize(
    "section", [each for each in EXPLANATIONS.split("\n## ") if "```" in each], ids=lambda each: each.split()[0]
)
def test_each_explanation_has_an_example_of_its_code(section):
    assert [each.code for each in gloam.check(section.split("```")[1].removeprefix("wgsl"))] == [section.split()[0]]


def test_every_code_is_explained():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src/gloam/front/wgsl").glob("*.py"))
    used = set(re.findall(r'\b(?:error|reject|bad_value|stop)\(\s*[^"]*?,\s*"([a-z-]+)",', source))
    assert len(used) > 25
    assert used - set(re.findall(r"^## (.*)", EXPLANATIONS, re.M)) == set()


def test_rendering():
    text = (
        "struct Particle { pos: vec2f, velocity: vec2f }\nfn step(p: Particle) {\n    let moved = p.pos + p.velocty;\n}"
    )
    assert str(gloam.check(text, path="step.wgsl")[0]).split("\n") == [
        "error[unknown-member]: `Particle` has no member `velocty`",
        "  --> step.wgsl:3:27",
        "   |",
        " 3 |     let moved = p.pos + p.velocty;",
        "   |                           ^^^^^^^ did you mean `velocity`?",
    ]


def test_a_uniformity_error_leads_from_the_barrier_to_the_value():
    text = """fn wait() { workgroupBarrier(); }
        @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) index: u32) {
            let half = index / 2;
            if half > 1 {
                wait();
            }
        }"""
    [error] = gloam.check(text)
    assert [error.line] + [note.place.line for note in error.notes if note.place] == [5, 1, 4, 3, 2]


NEEDS = {
    "buffer_view": "var<workgroup> b: buffer<16>;",
    "clip_distances": "enable clip_distances;",
    "dual_source_blending": "enable dual_source_blending;",
    "f16": "enable f16;",
    "fragment_depth": "@fragment fn f() -> @builtin(frag_depth, less) f32 { return 0; }",
    "immediate_address_space": "var<immediate> x: u32;",
    "linear_indexing": "@compute @workgroup_size(1) fn f(@builtin(workgroup_index) i: u32) {}",
    "packed_4x8_integer_dot_product": "const x = dot4U8Packed(1, 2);",
    "pointer_composite_access": "fn f(p: ptr<function, vec2f>) { p.x = 1; }",
    "primitive_index": "enable primitive_index;",
    "readonly_and_readwrite_storage_textures": "alias T = texture_storage_2d<r32uint, read>;",
    "subgroup_id": "enable subgroups; struct S { @builtin(num_subgroups) n: u32 }",
    "subgroup_size_control": "enable subgroup_size_control; @compute @workgroup_size(8) @subgroup_size(8) fn f() {}",
    "subgroup_uniformity": "enable subgroups; fn f() { if subgroupAny(true) { _ = subgroupAdd(1); } }",
    "subgroups": "enable subgroups;",
    "swizzle_assignment": "fn f() { var v = vec3f(); v.xy = vec2f(); }",
    "texture_and_sampler_let": "fn f(s: sampler) { let t = s; }",
    "texture_formats_tier1": "alias T = texture_storage_2d<r8unorm, write>;",
    "uniform_buffer_standard_layout": "@group(0) @binding(0) var<uniform> u: array<f32, 4>;",
    "unrestricted_pointer_parameters": "fn f(p: ptr<workgroup, u32>) {}",
}


@pytest.mark.parametrize("feature", sorted(ALL_FEATURES))
def test_features_can_be_withheld(feature):
    assert gloam.check(NEEDS[feature]) == []
    assert len(gloam.check(NEEDS[feature], features=ALL_FEATURES - {feature})) == 1


def test_a_uniform_layout_error_names_the_member_and_its_offset():
    text = "struct A { x: f32 }\nstruct B { n: u32, inner: A }\n@group(0) @binding(0) var<uniform> b: B;"
    [error] = gloam.check(text, features=[])
    assert (error.line, error.message) == (2, "`B.inner` (A) at offset 4 is not aligned to 16")


@pytest.mark.parametrize("seed", range(4))
def test_damaged_source_never_raises(seed):
    chance = random.Random(seed)
    sources = FILES + sorted((ROOT / "examples").glob("*.wgsl"))
    texts = [re.findall(r"\w+|\n|\S", re.sub(r"//.*", "", path.read_text(encoding="utf-8"))) for path in sources]
    for _ in range(100):
        words = list(chance.choice(texts))
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(words))
            words[at : at + chance.randint(0, 3)] = chance.choices(chance.choice(texts), k=chance.randint(0, 2))
        for diagnostic in gloam.check(" ".join(words).replace("- >", "->")):
            assert diagnostic.line >= 1
            assert diagnostic.code in str(diagnostic)


INTACT = """struct Body {
    @location(0) mass: f32,
}
@group(0) @binding(0)
var<uniform> scale: vec2<f32>;

fn pull(body: Body) -> f32 {
    var sum = vec2<f32>(0, 0);
    for (var i = 0; i < 4; i++) {
        if i > 1 {
            sum += scale;
        } else {
            switch i {
                default {
                    sum *= body.mass;
                }
            }
        }
    }
    return sum.x;
}

var<private> kept: f32;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u,
@builtin(local_invocation_id) local: vec3u) {
    kept = pull(Body(f32(id.x + local.x)));
}
"""


@pytest.mark.parametrize("ending", ["\n", "\r"])
@pytest.mark.parametrize("symbol", "{}()@>;")
def test_a_missing_symbol_gives_one_error_near_it(symbol, ending):
    for at in [match.start() for match in re.finditer(re.escape(symbol), INTACT)]:
        text = f"{INTACT[:at]} {INTACT[at + 1 :]}".replace("\n", ending)
        found = gloam.check(text)
        assert len(found) == 1, (text, found)
        line = INTACT.count("\n", 0, at) + 1
        if symbol == "}" and "never closed" in found[0].message:
            assert INTACT.split("\n")[found[0].line - 1].startswith(re.match(" *", INTACT.split("\n")[line - 1])[0])
        else:
            assert abs(found[0].line - line) <= 2, (text, found)
