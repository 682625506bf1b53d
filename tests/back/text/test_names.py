"""Whatever the source calls things, the text compiles and means the same."""

import os
import subprocess
import sys

import numpy as np
import pytest
from back.text import targets
from outside import ROOT

import gloam

HOSTILE_NAMES = gloam.parse("""
    struct half { sample: u32, gl_x: u32, a__b: u32, a_b: u32, float3: u32 }
    @group(0) @binding(0) var<storage, read_write> output: half;
    var<private> kernel = 2u;
    fn lerp(Δ: u32, é: u32, t1: u32) -> u32 { let M_PI_F = Δ * é; let texture = M_PI_F + t1; return texture * M_PI_F; }
    @compute @workgroup_size(1) fn main() {
        let min = output.sample + 1;
        let _Main = array(min, 4)[min];
        output = half(lerp(min, kernel, 3), _Main, 7, 8, 9);
    }""")
EVERY_TARGET = [*targets.TARGETS, "opengl", "es"]
# Words of the targets, names like those that Gloam makes, and names that differ only in what a target cannot spell.
WORDS = (
    """
    a b c d i at result parts exponent fraction mask old size input output again unchecked table zeros padding t1 t2
    main main_ gl gl_ GL METAL GLOAM GLOAM_n binding location index std430 local_size_x rgba8 tileImageEXT dotEXT
    subgroupAllEqual textureProjLod i64image2D length64 simd_ballot char8_t VULKAN defer remainder_float add_int
    sink_block size_of_sink run_input frexp_result_f32 x_y x__y _x_y x_y_ x_y_1 é e Δ delta 名 𝒙 x
""".split()
    + ["long" * 300, "long" * 300 + "er", "名" * 100]
)
# How each is declared, and how it is used.
ROLES = {
    "local": (
        "",
        "{{ let {0} = sink[0] * 3; {{ let {0} = sink[1] + 1; sink[0] = {0} * {0}; }} sink[1] = {0} * {0}; }}",
    ),
    "variable": ("var<private> {0}: u32;", "{0} += sink[0]; sink[1] += {0};"),
    "override": ("override {0} = 1u;", "sink[0] += {0};"),
    "function": ("fn {0}(given: f32) -> f32 {{ return given * given; }}", "sink[0] += u32({0}(f32(sink[1])));"),
    "struct": (
        "struct {0} {{ {0}: u32 }} var<private> held{1}: {0};",
        "held{1} = {0}(sink[0]); sink[1] += held{1}.{0};",
    ),
}
EFFECT = r"""
    namespace A { namespace B { uniform float c < ui_label = "*/ }\n#error \"x\\"; > = 1; } }
    namespace A_B { uniform float c < ui_tooltip = "\n// \\"; > = 2; }
    uniform float A_B_c = 3;
    texture kernel < source = "a\"); b.png"; > { Width = 2; Height = 2; };
    sampler fn { Texture = kernel; };
    struct location { float4 var : SV_Position; float2 let : TEXCOORD0; float2 let_ : TEXCOORD1; };
    namespace gl { location main(uint id : SV_VertexID) { location gl; gl.var = id; gl.let = gl.let_ = 0; return gl; } }
    float4 gl_main(location __in) : SV_Target { return tex2D(fn, __in.let + __in.let_) * A::B::c * A_B::c * A_B_c; }
    technique T < ui_label = "\n#error"; > { pass { VertexShader = gl::main; PixelShader = gl_main; } }"""


def with_words_as(role):
    declarations, uses = ("".join(each.format(word, at) for at, word in enumerate(WORDS)) for each in ROLES[role])
    return f"""@group(0) @binding(0) var<storage, read_write> sink: array<u32>; {declarations}
        @compute @workgroup_size(1) fn run() {{ sink[0] = u32(frexp(f32(sink[0]) % 3).exp + i32(sink[1])); {uses} }}"""


@pytest.mark.corpus
@pytest.mark.parametrize("target", EVERY_TARGET)
def test_any_word_can_name_anything(target):
    for role in ROLES:
        targets.check(gloam.parse(with_words_as(role)), target)


@pytest.mark.corpus
@pytest.mark.parametrize("target", EVERY_TARGET)
def test_an_effect_keeps_its_namespaces_apart_and_its_strings_out(target):
    shader = gloam.parse(EFFECT, "fx")
    targets.check(shader, target)
    assert not {'"', "#"} & set(shader.to_wgsl() + shader.to_hlsl())


@pytest.mark.corpus
@pytest.mark.parametrize("target", targets.TARGETS)
def test_clip_distances_clash_with_no_other_output(target):
    shader = gloam.parse("""enable clip_distances;
        struct Out {
            @builtin(position) at: vec4f, @builtin(clip_distances) clip: array<f32, 5>, @location(0) clip0: f32
        }
        @vertex fn main() -> Out { return Out(vec4f(), array(1, 2, 3, 4, 5), 6); }""")
    targets.check(shader, target)
    assert shader.to_hlsl().count(" clip0 :") == 1


def test_the_text_is_the_same_under_any_hash_seed():
    code = """import sys, gloam
for text, language in zip(sys.argv[1:], ["wgsl", "wgsl", "fx"]):
    shader = gloam.parse(text, language)
    last = shader.entry_points[-1].name
    for each in shader.to_wgsl(), shader.to_hlsl(), shader.to_msl(), shader.to_glsl(last, profile="opengl"):
        print(ascii(each), ascii(vars(each)))"""
    shadows = (ROOT / "tests/back/text/snapshots/shadows.wgsl").read_text()
    command = [sys.executable, "-c", code, with_words_as("struct"), shadows, EFFECT]
    outputs = {subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "012"}
    assert len(outputs) == 1


@pytest.mark.corpus
@pytest.mark.parametrize("target", targets.TARGETS)
def test_names_are_made_safe(target):
    words = np.zeros(5, np.uint32)
    targets.run(target, [(HOSTILE_NAMES, "main", {(0, 0): words.view(np.uint8)}, (1, 1, 1), {})])
    assert words.tolist() == [10, 4, 7, 8, 9]


@pytest.mark.parametrize("target", [*targets.TARGETS, "es"])
def test_a_member_clashes_with_no_type_and_no_macro(target):
    shader = gloam.parse("""
        struct light { x: u32 }
        struct Scene { light: light, others: array<light, 2>, GLOAM_n: u32 }
        override n = 3u;
        @group(0) @binding(0) var<storage, read_write> result: u32;
        var<private> scene: Scene;
        @compute @workgroup_size(1) fn main() { result = scene.light.x + scene.others[1].x + scene.GLOAM_n + n; }""")
    targets.check(shader, target)


def test_a_numbered_name_is_not_a_reserved_one():
    lets = "".join(f"{{ let M_PI = x * {number}; x += M_PI * M_PI;" for number in range(2, 6))
    text = gloam.parse("fn f(a: f32) -> f32 { var x = a;" + lets + "x += M_PI; }" * 4 + "return x; }").to_msl()
    assert "M_PI_3" in text and "M_PI_2" not in text
