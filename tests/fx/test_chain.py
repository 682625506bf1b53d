"""Techniques, textures, history, time and depth, through the library."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import gloam
from gloam.fx import Chain, apply

ADAPTATION = """
uniform float FrameTime < source = "frametime"; >;
texture NowTex { Format = R32F; }; texture LastTex { Format = R32F; };
sampler Now { Texture = NowTex; }; sampler Last { Texture = LastTex; };
SHADER(Adapt) { return lerp(tex2D(Last, uv).r, INPUT.r, RATE); }
SHADER(Show) { return tex2D(Now, uv).r; }
technique Eye {
    pass { DRAW(Adapt) RenderTarget = NowTex; } pass { DRAW(Show) RenderTarget = LastTex; } pass { DRAW(Show) }
}"""
SHARED = "texture Shared {{ Width = {0}; Height = {0}; }}; sampler Reader {{ Texture = Shared; }};"


def test_fx_is_reached_from_a_plain_import():
    code = "import sys, gloam; assert 'numpy' not in sys.modules; gloam.fx.apply; assert 'PIL' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("dtype, white", [("u1", 255), ("u2", 65535), ("f4", 1), ("f8", 1)])
def test_a_picture_keeps_its_dtype_and_alpha(invert, device, dtype, white):
    picture = (np.random.default_rng(0).random((5, 7, 4)) * white).astype(dtype)
    before, result = picture.copy(), apply(invert, picture, device=device)
    assert result.dtype == dtype and (picture == before).all()
    assert np.allclose(result[..., :3], white - picture[..., :3], rtol=0, atol=2e-5)
    assert (result[..., 3] == picture[..., 3]).all()


def test_grey_becomes_colour(effect):
    assert apply(effect("Red.fx", "INPUT * float4(1, 0, 0, 0)"), np.full((1, 1), 9, "u1")).tolist() == [[[9, 0, 0]]]


@pytest.mark.parametrize("picture", [np.zeros((4, 4, 5), "u1"), np.zeros((4, 4), int), np.full((4, 4), 255.0), []])
def test_what_is_no_picture_is_refused(invert, picture):
    with pytest.raises(ValueError, match="a picture"):
        apply(invert, picture)


def test_srgb_means_the_same_at_16_bits(write, noise, device):
    path = write(
        "Half.fx",
        """sampler Light { Texture = ReShade::BackBufferTex; SRGBTexture = true; };
        SHADER(Half) { return tex2D(Light, uv) / 2; }
        technique Half { pass { DRAW(Half) SRGBWriteEnable = true; } }""",
    )
    shallow, deep = apply(path, noise, device=device), apply(path, noise * np.uint16(257), device=device)
    assert np.abs(deep / 257 - shallow).max() < 1.1 and (deep % 257).any()


@pytest.mark.parametrize("rate", ["0.5", "0.02", "FrameTime / 1000"])
def test_a_still_settles(write, grey, rate):
    assert np.abs(apply(write("Eye.fx", ADAPTATION), grey, defines={"RATE": rate}) - 100.0).max() <= 1


def test_history_carries_between_steps_but_not_between_stills(write, grey, device):
    chain = Chain(write("Eye.fx", ADAPTATION), defines={"RATE": 0.5}, device=device)
    assert [chain.step(grey)[0, 0, 0] for _ in range(2)] == [50, 75]
    assert [chain.apply(grey, frames=2)[0, 0, 0] for _ in range(2)] == [75, 75]
    chain.reset()
    assert chain.step(grey)[0, 0, 0] == 50
    assert chain.step(grey[:3]).shape == (3, 8, 3)


def test_an_effect_without_history_runs_once(effect, grey):
    assert apply(effect("Count.fx", "Count / 255.0", 'uniform int Count < source = "framecount"; >;'), grey).max() == 0


def test_a_still_is_past_its_fade_in_unless_frames_are_counted(effect, grey):
    path = effect("Fade.fx", "INPUT * saturate(Timer / 5000)", 'uniform float Timer < source = "timer"; >;')
    assert (apply(path, grey)[0, 0, 0], apply(path, grey, frames=3)[0, 0, 0]) == (100, 1)


def test_hidden_techniques_run_until_their_timeout(write, grey):
    path = write(
        "Many.fx",
        SHARED.format(1)
        + """SHADER(Fill) { return 20 / 255.0; } SHADER(Add) { return INPUT + tex2D(Reader, uv); }
        SHADER(White) { return 1; }
        technique Setup < hidden = true; enabled = true; timeout = 1; > { pass { DRAW(Fill) RenderTarget = Shared; } }
        technique Unused < hidden = true; > { pass { DRAW(White) } }
        technique First { pass { DRAW(Add) } }
        technique Second { pass { DRAW(White) } }
        technique Banner < hidden = true; enabled = true; timeout = 40; > { pass { DRAW(White) } }""",
    )
    chain = Chain(path)
    assert [chain.step(grey)[0, 0, 0] for _ in range(4)] == [255, 255, 255, 120]
    assert chain.techniques == ["Setup@Many.fx", "First@Many.fx", "Banner@Many.fx"]
    assert chain.apply(grey)[0, 0, 0] == 120
    assert apply(path, grey, techniques=["First", "First"])[0, 0, 0] == 140


def test_sources_follow_the_frames_and_the_seed(effect, grey):
    uniforms = """uniform float Timer < source = "timer"; >;
        uniform int Dice < source = "random"; min = 5; max = 250; >;
        uniform float2 Swing < source = "pingpong"; min = 0; max = 10; step = 100; >;"""
    path = effect("Time.fx", "float4(Timer, Dice, Swing.x, 0) / 255", uniforms)

    def run(**options):
        chain = Chain(path, **options)
        return np.array([chain.step(grey, seconds=0.04)[0, 0] for _ in range(5)]).T.tolist()

    timer, dice, swing = run()
    assert (timer, swing) == ([40, 80, 120, 160, 200], [4, 8, 10, 6, 2])
    assert len(set(dice)) > 2 and run()[1] == dice != run(seed=1)[1]
    assert run(settings={"Timer": 7})[0] == [7] * 5


@pytest.mark.parametrize("size", [1, 4])
def test_effects_share_a_texture_by_name(write, effect, grey, size):
    write(
        "A.fx", SHARED.format(1) + "SHADER(F) { return 0.2; } technique A { pass { DRAW(F) RenderTarget = Shared; } }"
    )
    effect("B.fx", "tex2D(Reader, uv)", SHARED.format(size))
    assert apply(write("p.ini", "Techniques=A@A.fx,B@B.fx"), grey)[0, 0, 0] == 51
    assert apply(write("p.ini", "Techniques=B@B.fx,A@A.fx"), grey)[0, 0, 0] == 51  # From the frame before.


def test_one_name_can_stand_for_two_files(write, effect, grey):
    for name, shade in ("A", 10), ("B", 30):
        Image.new("L", (1, 1), shade).save(f"{name}.png")
        effect(
            f"{name}.fx", "INPUT + tex2D(S, uv)", f'texture T < source = "{name}.png"; >; sampler S {{ Texture = T; }};'
        )
    assert apply(write("p.ini", "Techniques=A@A.fx,B@B.fx"), grey)[0, 0, 0] == 140


def test_pooled_textures_are_shared_between_effects(write, effect, grey):
    pooled = "texture {0} < pooled = true; > {{ Width = 2; }}; sampler S {{ Texture = {0}; }};"
    write("A.fx", pooled.format("X") + "SHADER(F) { return 0.2; } technique A { pass { DRAW(F) RenderTarget = X; } }")
    effect("B.fx", "tex2D(S, uv)", pooled.format("Y"))
    assert apply(write("p.ini", "Techniques=A@A.fx,B@B.fx"), grey)[0, 0, 0] == 51


def test_a_texture_file_is_resized_and_has_mipmaps(effect, grey, device):
    Image.fromarray(np.uint8([[0, 200]]).repeat(4, axis=1)).save("ramp.png")
    texture = (
        'texture T < source = "RAMP.png"; > { Width = 4; Height = 4; MipLevels = 3; }; sampler S { Texture = T; };'
    )
    path = effect("Mean.fx", "tex2Dlod(S, float4(uv, 0, 2))", texture)
    assert abs(apply(path, grey, device=device)[0, 0, 0] - 100.0) < 4


def test_a_cube_table_fills_a_3d_texture(write, effect, noise, device):
    rows = [f"{blue} {green} {red}" for blue in (0, 1) for green in (0, 1) for red in (0, 1)]
    write("swap.cube", "\n".join(['TITLE "swap"', "# red and blue", "LUT_3D_SIZE 2", *rows]))
    texture = """texture3D T < source = "swap.cube"; > { Width = 2; Height = 2; Depth = 2; Format = RGBA32F; };
        sampler3D S { Texture = T; };"""
    path = effect("Lut.fx", "tex3D(S, INPUT.rgb / 2 + 0.25)", texture)
    assert np.abs(apply(path, noise, device=device)[..., :3] - noise[..., 2::-1].astype(int)).max() <= 1
    write("swap.cube", "\n".join(["LUT_3D_SIZE 2", *rows[1:]]))
    with pytest.raises(gloam.ShaderError, match="not a whole Cube table"):
        apply(path, noise)


def test_a_pass_without_a_pixel_shader_marks_the_stencil(write, grey, device):
    path = write(
        "Mask.fx",
        """float4 Left(uint id : SV_VertexID) : SV_Position { return float4(id == 2 ? -9 : 0, id == 1 ? -9 : 1, 0, 1); }
        SHADER(White) { return 1; }
        technique Mask {
            pass { VertexShader = Left; StencilEnable = true; StencilPassOp = REPLACE; StencilRef = 1; }
            pass { DRAW(White) StencilEnable = true; StencilFunc = NOTEQUAL; StencilRef = 1; }
        }""",
    )
    assert apply(path, grey, device=device)[3, :, 0].tolist() == [100] * 4 + [255] * 4


@pytest.mark.parametrize("definitions", ["", "RESHADE_DEPTH_INPUT_IS_REVERSED=0,RESHADE_DEPTH_INPUT_IS_UPSIDE_DOWN=1",
                                         "RESHADE_DEPTH_LINEARIZATION_FAR_PLANE=50"])  # fmt: skip
def test_linear_depth_comes_back_whatever_game_a_preset_was_for(write, effect, grey, noise, definitions):
    effect("Depth.fx", "ReShade::GetLinearizedDepth(uv)")
    preset, depth = write("p.ini", f"Techniques=Depth@Depth.fx\nPreprocessorDefinitions={definitions}"), noise[..., 0]
    assert (apply(preset, grey, depth=depth)[..., 0] == depth).all()
    assert (apply(preset, grey, depth=depth, depth_kind="inverse")[..., 0] == 255 - depth).all()
    assert (apply(preset, grey, depth="none") == 255).all()


def test_raw_depth_is_left_alone(effect, grey, noise):
    result = apply(effect("Raw.fx", "tex2D(ReShade::DepthBuffer, uv).r"), grey, depth=noise[::2, ::2], depth_kind="raw")
    assert (result[::2, ::2, 0] == noise[::2, ::2, 0]).all()


@pytest.mark.parametrize(
    "body",
    [
        "if (UseDepth) return Far(uv); return INPUT;",
        "if (!UseDepth) return INPUT; return Far(uv);",
        "float far = Far(uv); return UseDepth ? far : INPUT;",
        "switch (int(UseDepth)) { case 1: return Far(uv); default: return INPUT; }",
        "return UseDepth ? tex2D(Reader, uv) : INPUT;",
    ],
)
def test_depth_is_needed_only_if_the_settings_use_it(write, grey, body):
    path = write(
        "Fog.fx",
        SHARED.format(1)
        + f"""uniform bool UseDepth = false; float Far(float2 uv) {{ return ReShade::GetLinearizedDepth(uv); }}
        SHADER(Keep) {{ return Far(uv); }} SHADER(Main) {{ {body} }}
        technique Fog {{ pass {{ DRAW(Keep) RenderTarget = Shared; }} pass {{ DRAW(Main) }} }}""",
    )
    assert (apply(path, grey) == grey).all()
    with pytest.raises(gloam.ShaderError, match="--depth none"):
        apply(path, grey, settings={"UseDepth": True})


@pytest.mark.parametrize(
    "size, state", [(20000, ""), (1, "VertexCount = 2000000000;")], ids=["a huge texture", "too many vertices"]
)
def test_what_is_too_large_is_refused(write, grey, size, state):
    text = f"SHADER(F) {{ return 0; }} technique A {{ pass {{ DRAW(F) RenderTarget = Shared; {state} }} }}"
    with pytest.raises(gloam.ShaderError, match=r"error\[limit\]"):
        apply(write("Huge.fx", SHARED.format(size) + text), grey)


TRIANGLE = "float4 Corner(uint id) { return float4(id == 2 ? 3 : -1, id == 1 ? -3 : 1, 0, 1); }"
HELD = "texture Held {{ Width = 4; Height = 1; {0} }}; sampler Reader {{ Texture = Held; {1} }};"
THEN_SHOWN = "technique T { pass { DRAW(Fill) RenderTarget = Held; } pass { DRAW(Show) } }"
AS_IN_DIRECT3D = {
    "each pass links its own shaders": TRIANGLE
    + """
        float4 One(uint id : SV_VertexID, out float a : TEXCOORD0) : SV_Position { a = 0.2; return Corner(id); }
        float4 Two(uint id : SV_VertexID, out float a : TEXCOORD1, out float b : TEXCOORD0) : SV_Position {
            a = 0.6; b = 0.4; return Corner(id);
        }
        float4 Show(float a : TEXCOORD1) : SV_Target { return a; }
        technique T {
            pass { VertexShader = One; PixelShader = Show; } pass { VertexShader = Two; PixelShader = Show; }
        }""",
    "a position has w": TRIANGLE
    + """
        float4 Far(uint id : SV_VertexID) : SV_Position { return Corner(id) * 2; }
        float4 Show(float4 at : SV_Position) : SV_Target { return at.w * 0.3; }
        technique T { pass { VertexShader = Far; PixelShader = Show; } }""",
    "halves do not overflow": HELD.format("Format = R16F;", "")
    + "SHADER(Fill) { return 7e4; } SHADER(Show) { return tex2Dfetch(Reader, 0).r / 65504 * 0.6; }"
    + THEN_SHOWN,
    "a storage has no srgb view": HELD.format("", "SRGBTexture = true;")
    + "storage Unused { Texture = Held; }; SHADER(Fill) { return 0.6; } SHADER(Show) { return tex2D(Reader, uv); }"
    + THEN_SHOWN,
    "integers are fetched": HELD.format("Format = R32U;", "").replace("sampler", "sampler2D<uint>")
    + """uint Fill(float4 at : SV_Position) : SV_Target { return at.x + 1; }
        SHADER(Show) { return (tex2D(Reader, 0.3, int2(1, 0)) + tex2Dlod(Reader, float4(2, 0, 0, 0))) * 0.2; }"""
    + THEN_SHOWN,
    "discards gather": HELD.format("", "")
    + """uniform int Frame < source = "framecount"; >;
        SHADER(Fill) { if (Frame % 4 != int(uv.x * 4)) discard; return 0.6; }
        SHADER(Show) { return tex2D(Reader, uv); }"""
    + THEN_SHOWN,
}


@pytest.mark.parametrize("case", AS_IN_DIRECT3D)
def test_as_in_direct3d(case, write, device):
    assert (apply(write("Case.fx", AS_IN_DIRECT3D[case]), np.zeros((4, 4, 3), "u1"), device=device) == 153).all()


def test_a_preset_leaves_the_rest_of_an_array(write):
    source = """uniform float2 A[2] = { float2(1, 1), float2(0.4, 0.6) };
        SHADER(Show) { return float4(A[0], A[1].y, 1); } technique T { pass { DRAW(Show) } }"""
    write("Array.fx", source)
    preset = write("Array.ini", "Techniques=T@Array.fx\n[Array.fx]\nA=0.2")
    assert apply(preset, np.zeros((1, 1, 3), "u1")).tolist() == [[[51, 0, 153]]]


def test_a_resized_texture_takes_no_colour_from_what_is_clear(write, tmp_path):
    Image.fromarray(np.uint8([[[255, 0, 0, 255], [0, 255, 0, 0]]])).save(tmp_path / "half.png")
    source = """texture Dot < source = "half.png"; > { Width = 1; Height = 1; }; sampler Reader { Texture = Dot; };
        SHADER(Show) { return tex2D(Reader, uv); } technique T { pass { DRAW(Show) } }"""
    assert apply(write("Dot.fx", source), np.zeros((1, 1, 3), "u1")).tolist() == [[[255, 0, 0]]]


def test_what_never_runs_does_not_end_sharing(write):
    fill = "SHADER(Fill) { return 0.6; } technique Fill { pass { DRAW(Fill) RenderTarget = Held; } }"
    write("A.fx", HELD.format("Format = RGBA16F;", "") + fill)
    show = "SHADER(Show) { return tex2D(Reader, uv); } technique Show { pass { DRAW(Show) } }"
    write("B.fx", HELD.format("", "") + show + fill)
    assert (apply(write("Both.ini", "Techniques=Fill@A.fx,Show@B.fx"), np.zeros((1, 1, 3), "u1")) == 153).all()
