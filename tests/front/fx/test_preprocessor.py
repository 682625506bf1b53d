import os

import pytest

import gloam
from gloam.source import limits


def expanded(definitions, text, **options):
    source = (
        f"#define Q(...) #__VA_ARGS__\n#define SHOW(...) Q(__VA_ARGS__)\n{definitions}\nint U < t = SHOW({text}); >;"
    )
    return gloam.parse(source, "fx", "pack/Sky.fx", **options).uniforms[0].annotations["t"]


def names(path, **options):
    return [uniform.name for uniform in gloam.load(path, **options).uniforms]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / next(iter(files))


@pytest.mark.parametrize(
    ("definitions", "text", "expected"),
    [
        ("#define A A + B\n#define B A", "A", "A + A"),
        ("#define F(x) x + F(x)", "F(F(1))", "1 + F(1) + F(1 + F(1))"),
        ("#define F(x) [x]", "F F((1, 2)) F()", "F [(1, 2)] []"),
        ("#define F (x)", "F", "(x)"),
        ("#define F(x) <x>\n#define G F", "G(1)", "<1>"),
        (
            "#define J(a, b) a ## b\n#define N 2\n#define xN 7",
            "J(x, N) J(, N) J(N, ) J(1, .5) J(a, .b)",
            "7 2 2 1.5 a.b",
        ),
        ("#define V(a, ...) f(a, ##__VA_ARGS__)", "V(1) V(1, 2, 3)", "f(1) f(1,2, 3)"),
        ("#define L 1 \\\n + /* one\n two */ 2 // three", "L", "1 + 2"),
        ("#define A 1\n#undef A\n#define A 2", "A", "2"),
        ('#line 7 "a/Sea.fx"\n#line 100\n', "__LINE__ __FILE_STEM__", '101 "Sea"'),
        ("#define float half", "float", "half"),
        ("", '"a\\n" __LINE__ __FILE_NAME__ __FILE_STEM__', '"a\\n" 4 "Sky.fx" "Sky"'),
        ("", "BUFFER_RCP_WIDTH __RESHADE__ tex2Dgather(s, t, 2)", "(1.0 / 1920) 60703 tex2DgatherB(s, t)"),
    ],
)
def test_expansion(definitions, text, expected):
    assert expanded(definitions, text) == expected


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("1 + 2 * 3 == 7 && !(1 > 2) && -7 / 2 == -3 && (1 << 4 | 1) == 0x11", True),
        ("defined TWO && defined(TWO) && !defined THREE && defined __LINE__", True),
        ("TWO == 2 ? UNKNOWN : 1", False),
        ("0 && 1 / 0 || IS(TWO)", True),
        ('exists("ReShade.fxh") && !exists "absent.fxh"', True),
    ],
)
def test_conditions(condition, holds):
    definitions = f"#define TWO 2\n#define IS(x) (x != 0)\n#if {condition}\n#define R 1\n#else\n#define R 0\n#endif"
    assert expanded(definitions, "R") == str(int(holds))


def test_words_are_told_apart_wherever_they_differ():
    words = {"w" * length for length in range(1, 35)}
    words |= {word[:at] + "x" + word[at + 1 :] for word in words for at in range(len(word))}
    definitions = "".join(f"#define {word} {number}\n" for number, word in enumerate(sorted(words)))
    assert expanded(definitions, " ".join(sorted(words))).split() == [str(number) for number in range(len(words))]


def test_skipped_text_is_not_read():
    definitions = """
    #if 0
        it's "not code @ é
        /*
        #endif
        */
        #if garbage (
        #else
        #error never
        #endif
    #elif 1
        #define R first
    #elif 1 / 0
    #else
        #define R last
    #endif"""
    assert expanded(definitions, "R") == "first"


def test_definitions_from_the_caller():
    defines = {"A": 2.5, "B": None, "C": False, "F(x)": "-x", "D": "1\n#error escaped"}
    text = "A B C F(1) D BUFFER_HEIGHT __RESHADE_PERFORMANCE_MODE__"
    found = expanded("", text, defines=defines, size=(640, 360), performance_mode=True)
    assert found == "2.5 1 0 -1 1 #error escaped 360 1"


def test_the_last_line_of_a_file_can_end_in_a_backslash(tmp_path):
    assert names(write(tmp_path, {"Main.fx": '#include "a.fxh"\nA', "a.fxh": "#define A int U; \\"})) == ["U"]


def test_a_macro_can_be_part_of_a_number():
    assert gloam.parse("uniform float U = 1 / BUFFER_WIDTH.0;", "fx", size=(4, 4)).uniforms[0].default == (0.25,)


def test_includes_resolve_as_on_windows(tmp_path):
    files = {
        "pack/Main.fx": '#include "LIB\\one.FXH"\n#include "absent/../lib/One.fxh"\n#define N "three.fxh"\n#include N',
        "pack/Lib/One.fxh": '#pragma once\n#include "two.fxh"\nint One;',
        "pack/Lib/Two.fxh": "int Two;",
        "other/Two.fxh": "int Shadowed;",
        "other/Three.fxh": "int Three;",
    }
    shader = gloam.load(write(tmp_path, files), include=[tmp_path / "other"])
    assert [uniform.name for uniform in shader.uniforms] == ["Two", "One", "Three"]
    assert [os.path.basename(path) for path in shader.program.paths] == ["Main.fx", "One.fxh", "Two.fxh", "Three.fxh"]


def test_our_headers_come_last(tmp_path):
    main = write(tmp_path, {"Main.fx": '#include "reshadeui.fxh"\nint U < __UNIFORM_SLIDER_INT1 >;'})
    assert gloam.load(main).uniforms[0].annotations == {"ui_type": "slider"}
    write(tmp_path, {"ReShadeUI.fxh": "#define __UNIFORM_SLIDER_INT1 own = 1;"})
    assert gloam.load(main).uniforms[0].annotations == {"own": 1}


def test_a_missing_include_names_the_folders_and_hides_what_follows_from_it(tmp_path):
    main = write(tmp_path, {"Main.fx": '#include "Comon.fxh"\nfloat A = FromThere;\nint B = "b";', "Common.fxh": ""})
    missing, other = gloam.check(main.read_text(), path=str(main), include=["extra"])
    assert (missing.code, missing.label, other.line) == ("missing-include", "did you mean `Common.fxh`?", 3)
    assert missing.notes[0].message.split("\n")[1:] == [str(tmp_path), "extra"]


def test_an_error_shows_the_macros_and_includes_that_led_to_it(tmp_path):
    files = {"Main.fx": '#define OUTER INNER\n#include "a.fxh"', "a.fxh": "#define INNER 1 + nothing\n\nint A = OUTER;"}
    with pytest.raises(gloam.ShaderError) as raised:
        gloam.load(write(tmp_path, files))
    [error] = raised.value.diagnostics
    places = [error.place] + [note.place for note in error.notes]
    found = [(os.path.basename(place.path), place.line, place.column) for place in places]
    assert found == [("a.fxh", 3, 9), ("a.fxh", 1, 19), ("Main.fx", 1, 15), ("Main.fx", 2, 2)]


def test_a_cycle_is_refused_unless_it_is_guarded(tmp_path):
    main = write(tmp_path, {"Main.fx": '#include "a.fxh"', "a.fxh": '#include "b.fxh"', "b.fxh": '#include "A.fxh"'})
    assert [each.code for each in gloam.check(main.read_text(), path=str(main))] == ["include-cycle"]
    write(tmp_path, {"a.fxh": '#ifndef A\n#define A\n#include "b.fxh"\nint Once;\n#endif'})
    assert names(main) == ["Once"]


@pytest.mark.parametrize(
    "source",
    [
        "#define A0 ;\n" + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(40)) + "A40",
        "#define D(x) x x\nint U < t = " + "D(" * 40 + '"a"' + ")" * 40 + "; >;",
        "#define J(x) x##x\n#define D(x) J(x)\nint " + "D(" * 60 + "a" + ")" * 60 + ";",
        "#define F(x) x\nint U = " + "F(" * 300 + "1" + ")" * 300 + ";",
    ],
    ids=["bodies", "arguments", "pasting", "nesting"],
)
@pytest.mark.corpus
def test_a_macro_that_explodes_is_refused(source):
    assert [each.code for each in gloam.check(source, "fx")] == ["limit"]


def test_includes_that_explode_are_refused(tmp_path):
    files = {f"{n}.fx": f'#include "{n + 1}.fx"\n' * 2 for n in range(40)} | {"40.fx": ""}
    main = write(tmp_path, files)
    [error] = gloam.check(main.read_text(), path=str(main))
    assert (error.code, f"{limits.MAX_INCLUDES:,}" in error.message) == ("limit", True)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("cp1252"),
        lambda text: text.encode("utf-16"),
    ],
    ids=["bom", "crlf", "cr", "cp1252", "utf16"],
)
def test_how_a_file_is_saved_changes_nothing(save):
    text = '#define A \\\n 2 // café ©\n/* naïve */ uniform int U < ui_label = "Dégradé \\\nà" "b"; > = A;\n'
    [uniform] = gloam.parse(save(text), "fx").uniforms
    assert (uniform.default, uniform.annotations) == ((2,), {"ui_label": "Dégradé àb"})
