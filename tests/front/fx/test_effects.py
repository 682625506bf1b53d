"""What an effect says about itself, and the modules that are made of it."""

import json
import os
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from back.text import targets
from outside import ROOT, corpus, program
from spirv_checks import compile_checked, validate

import gloam
from gloam import spirv
from gloam.front.fx.effect import Stencil, uniform_block

EXAMPLE = ROOT / "examples" / "Vignette.fx"
COVER = '#include "ReShade.fxh"\n'


def draw(pixel="Main", vertex="PostProcessVS", states=""):
    return f"technique T {{ pass {{ VertexShader = {vertex}; PixelShader = {pixel}; {states} }} }}"


def assembly(shader, entry, **options):
    binary = compile_checked(shader, entry, **options)
    return subprocess.run([program("spirv-dis"), "-"], input=binary, capture_output=True, check=True).stdout.decode()


def test_precise_marks_the_modules_that_reach_it():
    source = """uniform float3x3 M; uniform float S;
        float3 Exact(float3 v) { precise float3 r = mul(M, v) * S; for (float x = 0; x < S; x++) r -= x; return r; }
        float4 Main(float4 at : SV_Position) : SV_Target { return dot(Exact(at.xyz), at.yzx) + at; }"""
    shader = gloam.parse(COVER + source + draw(), "fx")
    assert assembly(shader, "Main").count("NoContraction") == 7
    assert "NoContraction" not in assembly(shader, "PostProcessVS")
    assert "precise vec3" in shader.to_glsl("Main") and "precise float3" in shader.to_hlsl("Main")
    assert "contract(off)" in shader.to_msl("Main") and "pragma" not in shader.to_msl("PostProcessVS")
    for target in [*targets.TARGETS, "opengl", "es"]:
        targets.check(shader, target)


def test_uniforms_have_reshades_layout():
    source = """float A; float3 B; bool C = true; float2 D; float E[2] = { 1, 2 }; float F; float3x2 G; int H = -1;
        float4 I < source = "date"; ui_items = "a\\0b\\0"; ui_min = float2(1, 2); hidden = true; > = 5; uint J;"""
    shader = gloam.parse(source, "fx")
    places = [(uniform.offset, uniform.size) for uniform in shader.uniforms]
    assert places == [(0, 4), (16, 12), (28, 4), (32, 8), (48, 32), (80, 4), (96, 48), (144, 4), (160, 16), (176, 4)]
    assert shader.uniforms[6].offsets == (96, 100, 112, 116, 128, 132)
    assert shader.uniforms[8].annotations == {"source": "date", "ui_items": "a\0b\0", "ui_min": (1, 2), "hidden": True}
    block = uniform_block(shader.effect, {"B": [7, 8], "E": [9]})
    assert len(block) == shader.bindings["uniforms"].size == 192
    assert struct.unpack_from("<3fI", block, 16) == (7, 8, 0, 1)
    assert struct.unpack_from("<f12xf", block, 48) + struct.unpack_from("<i12xf", block, 144) == (9, 2, -1, 0)


def test_textures_samplers_and_passes_are_described():
    source = """namespace N { texture T < pooled = true; > { Width = BUFFER_WIDTH / 2; Height = 4.5;
            MipLevels = 99; }; }
        texture2D U { Width = 32; Height = 4; Format = r16g16f; };
        sampler S { Texture = N::T; MagFilter = Point; AddressU = WRAP; AddressV = 4; MaxLOD = 2.5; SRGBTexture = 1; };
        storage W { Texture = N::T; MipLevel = 2; };
        void Main(out float4 a : SV_Target2, out float4 b : COLOR) { a = b = 0; }
        [numthreads(2, 3, 4)] void Fill() { tex2Dstore(W, 0, tex2Dfetch(S, 0)); }
        technique T < enabled = true; > {
            pass First {
                VertexShader = PostProcessVS; PixelShader = Main; RenderTarget = N::T; RenderTarget2 = U;
                SrcBlend0 = ZERO; BlendEnable = true; SrcBlend = SRCALPHA; SrcBlend2 = ONE; ColorWriteMask2 = 1 | 2;
                StencilEnable = true; StencilFunc = NEQUAL; StencilPass = INCR; StencilRef = 3;
                PrimitiveTopology = LINESTRIP; VertexCount = 6; ClearRenderTargets = true; GenerateMipMaps = false;
            }
            pass { ComputeShader = Fill; DispatchSizeX = 5; DispatchSizeY = 6; }
            pass { ComputeShader = Fill<8, 8>; DispatchSizeX = 1; DispatchSizeY = 1; DispatchSizeZ = 2; }
        }"""
    shader = gloam.parse(COVER + source, "fx", size=(64, 48))
    color, _, texture, other = shader.textures
    assert (color.name, color.semantic, other.format) == ("ReShade::BackBufferTex", "COLOR", "rg16float")
    assert (texture.name, texture.width, texture.height, texture.levels) == ("N::T", 32, 4, 6)
    sampler = shader.samplers[-1]
    assert (sampler.texture, sampler.min_filter, sampler.mag_filter) == (texture, "linear", "nearest")
    assert (sampler.address_mode_u, sampler.address_mode_v) == ("repeat", "clamp-to-border")
    assert (sampler.lod_max_clamp, sampler.srgb) == (2.5, True)
    first, second, third = shader.techniques[0].passes
    targets = [(each.location, each.texture, each.blend, each.color_source, each.write_mask) for each in first.targets]
    assert targets == [(0, texture, True, "src-alpha", 15), (2, other, True, "one", 3)]
    assert first.stencil == Stencil("not-equal", 3, pass_op="increment-wrap")
    assert (first.topology, first.vertex_count, first.clear, first.generate_mipmaps) == ("line-strip", 6, True, False)
    assert (second.compute.workgroup_size, second.dispatch, third.dispatch) == ((2, 3, 4), (5, 6, 1), (1, 1, 2))
    assert (second.compute.samplers, second.compute.storages[0].level) == ({0: sampler}, 2)
    assert [entry.name for entry in shader.entry_points] == ["PostProcessVS", "Main", "Fill", "Fill_8_8_1"]
    compile_checked(shader, target_env="vulkan1.3", debug=True)


def test_samplers_are_combined_and_numbered_for_each_entry_point():
    source = """texture T; sampler A { Texture = T; }; sampler B { Texture = T; }; sampler C { Texture = T; };
        float4 Lifted(uint id : SV_VertexID) : SV_Position { return tex2D(C, id); }
        float4 One() : SV_Target { return tex2D(B, 0); }
        float4 Two() : SV_Target { return tex2D(A, 0) + tex2D(C, 0); }"""
    shader = gloam.parse(COVER + source + draw("One") + draw("Two", "Lifted"), "fx")
    found = {entry.name: {n: each.name for n, each in entry.samplers.items()} for entry in shader.effect.entries}
    assert found == {"PostProcessVS": {}, "One": {0: "B"}, "Lifted": {0: "C"}, "Two": {0: "C", 1: "A"}}
    text = assembly(shader, "One", debug=True)
    assert "OpDecorate %B DescriptorSet 1" in text
    assert "OpDecorate %B Binding 0" in text
    assert "OpTypeSampler" not in text
    assert "ExplicitLod" in assembly(shader, "Lifted")


def test_stages_agree_on_their_varyings():
    source = """struct Out { float4 at : SV_Position; bool on : FLAG;
            float2x2 m : TEXCOORD1; noperspective float3 v : V; };
        Out Vertex(int id : SV_VertexID) { Out o = (Out)id; return o; }
        float Main(float x : SV_Position, float2 v : v0, float2 row : TEXCOORD2, bool on : FLAG) : COLOR {
            return x + v.y + row.x + on;
        }"""
    shader = gloam.parse(source + draw(vertex="Vertex", states="PrimitiveTopology = POINTLIST;"), "fx")
    vertex, pixel = (shader.lower(name).entry_points[0] for name in ("Vertex", "Main"))
    sent = [(each.builtin or each.location, each.type.name) for each in vertex.outputs]
    assert sent[1:] == [(0, "u32"), (1, "vec2<f32>"), (2, "vec2<f32>"), (3, "vec3<f32>"), ("point_size", "f32")]
    assert [(each.builtin or each.location, each.type.name) for each in pixel.inputs] == [sent[n] for n in (0, 4, 3, 1)]
    assert (vertex.outputs[4].interpolation, pixel.inputs[3].interpolation) == ("linear", "flat")
    compile_checked(shader)


def test_a_function_can_be_called_with_the_defaults_of_its_uniforms():
    shader = gloam.parse("uniform float Gain = 3; namespace N { float Lift(float x) { return x * Gain; } }", "fx")
    assert shader.call("N::Lift", 2.0) == 6


def test_attributes_become_controls():
    source = """uniform int N; float4 Main() : SV_Target { float4 c = 0;
        [unroll] for (int i = 0; i < 4; i++) [flatten] if (i > N) c++;
        [loop] while (c.x < N) [branch] if (c.y > 1) c *= 2; else c += 1;
        return c; }"""
    words = assembly(gloam.parse(COVER + source + draw(), "fx"), "Main").split()
    controls = [word for word in words if word.endswith(("Unroll", "Flatten"))]
    assert controls == ["Unroll", "Flatten", "DontUnroll", "DontFlatten"]


def test_performance_mode_makes_settings_constants():
    source = """uniform float2 Tint = float2(1, 2); uniform bool Deep; uniform float Time < source = "timer"; >;
        float4 Main() : SV_Target { if (Deep) return ReShade::GetLinearizedDepth(0); return Tint.y * Time; }"""
    shader = gloam.parse(COVER + source + draw(), "fx", performance_mode=True)
    assert [(each.constant_ids, each.offsets) for each in shader.uniforms] == [((0, 1), ()), ((2,), ()), ((), (0,))]
    assert "SpecId 2" in assembly(shader, "Main")
    frozen = assembly(shader, "Main", constants={"Tint[1]": 7}, freeze=True)
    assert ("Spec" in frozen, "Image" in frozen, "%float_7" in frozen) == (False, False, True)
    with pytest.raises(gloam.ShaderError, match="did you mean `Deep`"):
        shader.to_spirv("Main", {"Depe": 1})


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("Count", 1.5, "uint `Count` cannot be 1.5"),
        ("Count", "1", "cannot be '1'"),
        (0, 1, "no specialisation constant `0`"),
        ("Count", -1, "cannot be -1"),
        ("Tint[0]", 1e99, "cannot be 1e"),
        ("Tint[0]", float("nan"), "cannot be nan"),
        ("Tint", 1, "each component is one"),
    ],
)
def test_a_constant_takes_only_what_it_can_hold(name, value, said):
    source = "uniform float2 Tint; uniform uint Count; float4 Main() : SV_Target { return Tint.x * Count; }"
    shader = gloam.parse(COVER + source + draw(), "fx", performance_mode=True)
    with pytest.raises(gloam.ShaderError, match=said):
        shader.to_spirv("Main", {name: value})


def test_members_take_the_semantic_and_interpolation_of_their_struct():
    source = """struct In { float2 uv; }; struct Out { float4 a, b; };
        Out Main(float4 p : SV_Position, nointerpolation In i : TEXCOORD) : SV_Target1 { return (Out)i.uv.x; }"""
    shader = gloam.parse(COVER + source + draw(), "fx")
    compile_checked(shader, "Main")
    [entry] = shader.lower("Main").entry_points
    assert [each.location for each in entry.outputs] == [1, 2]
    assert [(each.location, each.interpolation) for each in entry.inputs] == [(0, "flat")]


def test_the_command_line(tmp_path):
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc" / "a.fxh").write_text("#if BUFFER_WIDTH != 640 || LEVEL != 3\n#error wrong\n#endif")
    (tmp_path / "a.fx").write_text('#include "a.fxh"\n' + EXAMPLE.read_text())
    options = ["a.fx", "-I", "inc", "-D", "LEVEL=3", "--size", "640x360", "--performance-mode"]
    environment = {**os.environ, "PYTHONPATH": str(Path(gloam.__file__).parent.parent)}

    def run(*words):
        command = [sys.executable, "-m", "gloam", *words]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    done = run("build", *options, "-o", "a.spv", "--depfile", "a.d")
    assert (done.returncode, "640x360" in done.stderr) == (0, True)
    validate((tmp_path / "a.spv").read_bytes())
    assert (tmp_path / "a.d").read_text().startswith(f"a.spv: a.fx {os.path.join('inc', 'a.fxh')} ")
    done = run("check", *options[:3], "--format", "json")
    assert (done.returncode, [each["code"] for each in json.loads(done.stdout)]) == (1, ["error-directive"])


@pytest.mark.corpus
def test_every_probe_compiles_to_valid_modules():
    for case in corpus("fx-probes.jsonl"):
        shader = gloam.parse(case["source"], path=f"{case['id']}.fx")
        for entry in shader.entry_points:
            assert spirv.validate(compile_checked(shader, entry.name), env="vulkan1.1") == [], case["id"]
