"""Presets, settings, and where effects and textures are found."""

import pytest
from PIL import Image

import gloam
from gloam.fx import apply

SETTINGS = """uniform float3 Tint = 1; uniform int Mode < ui_items = "Off\\0Warm\\0Cold\\0"; > = 0;
namespace Inner { uniform bool Lift = false; }"""
LOOKUP = 'texture T < source = "lut.png"; >; sampler S { Texture = T; };'


@pytest.fixture
def packs(effect):
    effect("Shaders/Maths/Add.fx", "INPUT + Amount / 255", "uniform float Amount = 10;")
    effect("Shaders/Scale.fx", "INPUT * Amount", "uniform float Amount = 2;")
    effect("Shaders/Tinted.fx", "float4(Tint + 10 * Mode + 100 * Inner::Lift, 0) / 255", SETTINGS)


def message_of(*arguments, **options):
    with pytest.raises(gloam.ShaderError) as caught:
        apply(*arguments, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Techniques=Add@Add.fx,Scale@Scale.fx", 220),
        ("Techniques=Add@Add.fx,Scale@Scale.fx\nTechniqueSorting=Gone@Gone.fx,Scale@Scale.fx,Add@Add.fx", 210),
        ("Techniques=Scale,Add", 210),
        ("Techniques=Add@ADD.FX,\n[add.fx]\nAmount=5.000000\nGone=1\nKeyAmount=0,0,0,0", 105),
        ("; saved by hand\n  Techniques = Add@Add.fx\n\n [Add.fx] \n// Amount=1\n  Amount = 7", 107),
    ],
)
def test_presets(packs, write, grey, text, expected):
    assert apply(write("Presets/p.ini", text), grey)[0, 0, 0] == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_presets_as_windows_saves_them(packs, tmp_path, grey, encoding):
    (tmp_path / "p.ini").write_bytes("Techniques=Add@Add.fx\r\n; café\r\n[Add.fx]\r\nAmount=3\r\n".encode(encoding))
    assert apply("p.ini", grey)[0, 0, 0] == 103


def test_definitions_of_a_section_beat_the_presets_which_beat_global_ones(effect, write, grey):
    effect("M.fx", "float4(A, B, C) / 255")
    text = "Techniques=M@M.fx\nPreprocessorDefinitions=B=2,C=2,,0\n[M.fx]\nPreprocessorDefinitions=C=3,,0"
    assert apply(write("p.ini", text), grey, defines={"A": 1, "B": 1})[0, 0].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "settings, expected",
    [
        ({}, [4, 5, 0]),
        ({"Tint": "1,2,3"}, [1, 2, 3]),
        ({"tinted.fx:Tint": 7, "Lift": "true"}, [107] * 3),
        ({"Tint": (1, 2, 3), "Mode": "cold", "Inner::Lift": False}, [21, 22, 23]),
    ],
)
def test_settings_beat_the_preset(packs, write, grey, settings, expected):
    preset = write("p.ini", "Techniques=Tinted@Tinted.fx\n[Tinted.fx]\nTint=4,5")
    assert apply(preset, grey, settings=settings)[0, 0].tolist() == expected


@pytest.mark.parametrize(
    "settings, expected",
    [
        ({"Tnit": 1}, "did you mean `Tint`?"),
        ({"Tint": "1,2"}, "cannot take 2 values"),
        ({"Tint": "nan"}, "cannot be `nan`"),
        ({"Mode": 1.5}, "its choices are off, warm, cold"),
        ({"Amount": 1}, "`Add.fx:Amount` or `Scale.fx:Amount`"),
        ({"Other.fx:Amount": 1}, "`Other.fx` is not among the effects"),
    ],
)
def test_wrong_settings(packs, write, grey, settings, expected):
    assert expected in message_of(write("p.ini", "Techniques=Add,Scale,Tinted"), grey, settings=settings)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Techniques=Add@Add.fx,Gone@Gone.fx", ["cannot find the effect `Gone.fx`", "p.ini:1:23", "Shaders and below"]),
        ("Techniques=Ad@Add.fx", ["Add.fx has no technique `Ad`", "did you mean `Add`?"]),
        ("Techniques=Gone", ["no effect has the technique `Gone`", "Shaders and below"]),
        ("Techniques=", ["enables no technique"]),
        ("[GENERAL]\nPresetPath=p.ini", ["this is not a preset"]),
        ("Techniques=Add\n[Add.fx]\nAmount=much", ["cannot be `much`", "p.ini:3:8"]),
        ("Techniques=Add\n[Add.fx]\nAmount=0,5", ["write decimals with a point"]),
    ],
)
def test_wrong_presets(packs, write, grey, text, expected):
    message = message_of(write("p.ini", text), grey)
    assert [each for each in expected if each not in message] == [], message


def test_an_effect_has_its_own_packs_textures_and_headers(effect, write, grey, tmp_path, monkeypatch):
    for pack, shade in ("one", 10), ("two", 20):
        write(f"packs/{pack}/Shaders/Own.fxh", f"#define OWN {shade}")
        effect(f"packs/{pack}/Shaders/a/b/{pack}.fx", "tex2D(S, uv) + OWN / 255.0", f'#include "Own.fxh"\n{LOOKUP}')
        (folder := tmp_path / "packs" / pack / "textures" / "deep").mkdir(parents=True)
        Image.new("L", (1, 1), shade).save(folder / "LUT.png")
    preset = write("mine/p.ini", "Techniques=two@two.fx")
    assert apply(preset, grey, shaders="packs")[0, 0, 0] == 40
    monkeypatch.setenv("GLOAM_FX_PATH", str(tmp_path / "packs"))
    assert apply(preset, grey)[0, 0, 0] == 40
    assert "could be any of 2 files" in message_of(effect("mine/Loose.fx", "tex2D(S, uv)", LOOKUP), grey)


def test_an_optional_header_that_does_not_fit_is_left_out(effect, write, grey):
    path = effect("pack/Extras/Old.fx", "SHADE", '#if exists "A.fxh"\n#include "A.fxh"\n#else\n#define SHADE 0\n#endif')
    write("pack/Shaders/A.fxh", "#define SHADE 1")
    assert apply(path, grey).min() == 255
    write("pack/Shaders/A.fxh", "#define RENAMED 1")
    assert apply(path, grey).max() == 0


def test_a_name_that_two_packs_share_lists_both(effect, write, grey):
    paths = [effect(f"game/reshade-shaders/Shaders/{pack}/Same.fx", "INPUT") for pack in ("one", "two")]
    message = message_of(write("game/p.ini", "Techniques=Same@Same.fx"), grey)
    assert "error[ambiguous-file]" in message and all(str(path) in message for path in paths)


def test_a_missing_texture_matters_only_if_it_is_read(effect, grey):
    path = effect("pack/Shaders/Lut.fx", "On ? tex2D(S, uv) : INPUT", f"uniform bool On = true; {LOOKUP}")
    message = message_of(path, grey)
    assert "cannot find the texture `lut.png`" in message and str(path.parent) in message
    assert (apply(path, grey, settings={"On": 0}) == grey).all()


def test_a_header_that_two_other_packs_share_lists_both(effect, write, grey):
    path = effect("mine/Mine.fx", "SHADE / 255.0", '#include "Shade.fxh"')
    one = write("packs/one/Shaders/Shade.fxh", "#define SHADE 1")
    write("packs/a/Shaders/private/Shade.fxh", "#define SHADE 3")
    write("packs/two/Shaders/shade.fxh", "#define SHADE 1")
    assert apply(path, grey, shaders="packs").max() == 1
    two = write("packs/two/Shaders/shade.fxh", "#define SHADE 2")
    assert apply(path, grey, shaders="packs", include=two.parent).max() == 2
    for text in "#define SHADE 1", "#define OTHER 1":
        one.write_text(text)
        message = message_of(path, grey, shaders="packs")
        assert "error[ambiguous-file]" in message and str(one) in message and str(two) in message


def test_installed_packs_keep_their_own_headers(effect, write, grey):
    for pack, shade in ("one", 1), ("two", 2):
        write(f"game/Shaders/{pack}/include/Shade.fxh", f"#define SHADE {shade}")
    assert apply(effect("game/Shaders/two/Two.fx", "SHADE / 255.0", '#include "Shade.fxh"'), grey).max() == 2


def test_another_effects_changed_standard_header_is_not_taken(effect, write, grey):
    write("pack/Shaders/Special/ReShade.fxh", '#define BackBuffer DepthBuffer\n#include "../../Real.fxh"')
    write("pack/Shaders/Special/Shade.fxh", "#define SHADE 1")
    chain = gloam.fx.Chain(effect("pack/Shaders/Plain.fx", "INPUT * SHADE", '#include "Shade.fxh"'))
    assert (chain.apply(grey) == grey).all()
