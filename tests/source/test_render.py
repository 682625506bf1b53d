import pytest

import gloam
from gloam.source.render import render_github, render_text

TEXT = "// café\nfn f() {\n\tlet é = 朝;\n}\n"


@pytest.mark.parametrize(
    "saved",
    [
        TEXT,
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.encode().replace(b"f\xc3\xa9", b"f\xe9"),
    ],
)
def test_a_file_reads_the_same_however_it_is_saved(saved):
    [error] = gloam.check(saved)
    assert (error.line, error.column) == (3, 10)
    assert str(error).split("\n")[-2:] == [" 3 |     let é = 朝;", "   |             ^^"]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (TEXT.encode("utf-16"), "UTF-16"),
        ("\ufeff" + TEXT, "byte order mark"),
        (b"const caf\xe9 = 1;", "not UTF-8"),
        ("const\xa0a = 1;", "U+00A0"),
    ],
)
def test_what_cannot_be_read_is_named(saved, cause):
    assert [cause in each.message for each in gloam.check(saved)] == [True]


def test_source_cannot_steer_a_terminal_or_a_workflow():
    [error] = gloam.check("const a = b; // \x1b[2J\u202e", path="x\n::error::y,z.wgsl")
    assert all(line.isprintable() for line in render_text(error).split("\n"))
    assert (
        render_github(error)
        == "::error file=x\\n%3A%3Aerror%3A%3Ay%2Cz.wgsl,line=1,col=11,title=unknown-name::`b` is not declared"
    )


def test_colour_is_only_added():
    [error] = gloam.check("const a = b;")
    coloured = render_text(error, colour=True)
    assert "\x1b[" in coloured
    assert "".join(piece.partition("m")[2] for piece in coloured.split("\x1b")) == str(error)
