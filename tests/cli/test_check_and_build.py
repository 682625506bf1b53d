import json
import os
import subprocess
import sys

import pytest
from spirv_checks import validate

from gloam.cli import main

GOOD = "override n = 1.0; @fragment fn main() -> @location(0) f32 { return n; }"
BAD = "fn f() {\n  let x: u32 = -1;\n}"
WARNED = "diagnostic(off, nothing);"


@pytest.fixture(autouse=True)
def shaders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old").mkdir()
    (tmp_path / "empty").mkdir()
    for name, text in {"good.wgsl": GOOD, "old/Bad.WGSL": BAD, "warned.wgsl": WARNED, "notes.txt": GOOD}.items():
        (tmp_path / name).write_text(text)


def gloam(line):
    try:
        return main(line.split())
    except SystemExit as exit:
        return exit.code


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("check good.wgsl", 0, ""),
        ("check .", 1, f"old{os.sep}Bad.WGSL:2:16"),
        ("check . --exclude old", 0, "0 errors and 1 warning in 2 files"),
        ("check . --exclude B*.WGSL --warnings-as-errors", 1, "warning[diagnostic-filter]"),
        ("check empty", 1, "found no shader"),
        ("check missing.wgsl good.wgsl", 1, "cannot read the file"),
        ("check notes.txt", 2, "--language"),
        ("check notes.txt --language wgsl", 0, ""),
        ("check good.wgsl --features f17", 2, "unknown feature"),
        ("check", 2, "at least one"),
        ("check --explain uniformty", 2, "did you mean `uniformity`?"),
        ("build good.wgsl -o out.txt", 2, "--to"),
        ("build good.wgsl -o good.wgsl --to spirv", 2, "would be overwritten"),
        ("build good.wgsl -o out.spv --entry mian", 1, "did you mean `main`?"),
        ("build good.wgsl -o out.spv --set m=1", 1, "no override `m`"),
        ("build good.wgsl -o out.spv --set n", 2, "NAME=NUMBER"),
        ("build good.wgsl -o nowhere/out.spv", 1, "cannot write the file"),
        ("build good.wgsl -o out.spv --depfile ./out.spv", 2, "-o and --depfile would both write"),
        ("build good.wgsl -o - --to msl --reflect -", 2, "-o and --reflect would both write"),
        ("build good.wgsl -o - --to msl --reflect nowhere/out.json", 1, "nowhere/out.json"),
        ("build warned.wgsl -o out.spv", 1, "no entry point"),
    ],
)
def test_status_and_message(line, status, said, capsys):
    assert gloam(line) == status
    out, err = capsys.readouterr()
    assert out == ""
    assert said in err if said else err == ""
    assert not os.path.exists("out.spv")


def test_reports_for_machines_go_to_standard_output(capsys):
    assert gloam("check old --format json") == 1
    [record] = json.loads(capsys.readouterr().out)
    assert (record["code"], record["line"], record["column"]) == ("unrepresentable", 2, 16)
    assert gloam("check old --format github") == 1
    assert capsys.readouterr().out.endswith("line=2,col=16,title=unrepresentable::-1 does not fit in u32\n")


def test_a_folder_that_cannot_be_listed_is_an_error(monkeypatch, capsys):
    def refuse_old(path, scan=os.scandir):
        if path.endswith("old"):
            raise PermissionError(13, "Permission denied", path)
        return scan(path)

    monkeypatch.setattr(os, "scandir", refuse_old)
    assert gloam("check .") == 1
    assert "--> old\n" in capsys.readouterr().err


def test_explain(capsys):
    assert gloam("check --explain aliasing") == 0
    assert "copy(&x, &x)" in capsys.readouterr().out


def test_a_failed_build_leaves_the_output_as_it_was(tmp_path):
    assert gloam("build good.wgsl -o out.spv --set n=2 -g --depfile out.d") == 0
    before = (tmp_path / "out.spv").read_bytes()
    validate(before)
    assert (tmp_path / "out.d").read_text() == "out.spv: good.wgsl\n"
    names = sorted(os.listdir())
    for rest in ("old/Bad.WGSL", "good.wgsl --depfile nowhere/out.d", "good.wgsl --depfile new.d --reflect empty"):
        assert gloam(f"build -o out.spv {rest}") == 1
        assert ((tmp_path / "out.spv").read_bytes(), sorted(os.listdir())) == (before, names)


def test_a_link_to_the_output_is_not_another_output():
    os.symlink("out.spv", "link.json")
    assert gloam("build good.wgsl -o out.spv --reflect link.json") == 2


def test_standard_streams():
    command = [sys.executable, "-m", "gloam", "build", "-", "-o", "-", "--to", "spirv"]
    validate(subprocess.run(command, input=GOOD.encode(), capture_output=True, check=True).stdout)


def test_version_says_whether_it_is_compiled(capsys):
    from gloam.front.wgsl import lexer

    assert gloam("--version") == 0
    assert ("(uncompiled)" in capsys.readouterr().out) == lexer.__file__.endswith(".py")


def test_a_large_folder_is_reported_in_order(tmp_path):
    for number in range(200):
        (tmp_path / "empty" / f"{number:03}.wgsl").write_text((BAD if number % 7 == 0 else GOOD) + " " * (number % 5))
    done = subprocess.run([sys.executable, "-m", "gloam", "check", "empty", "--format", "json"], capture_output=True)
    assert [int(each["path"][6:9]) for each in json.loads(done.stdout)] == list(range(0, 200, 7))
