"""Names and strings from a shader stay text in JSON, in a workflow's log and on a terminal."""

import json
import os
import subprocess
import sys

import pytest
from PIL import Image

from gloam.cli import main

TEXT = r"\x1b[2J\n::error::forged\r" + "\x1b]0;title\x07\u009b1m\u202e"
EFFECT = f"""#include "ReShade.fxh"
#warning "{TEXT}"
uniform float Far < ui_label = "{TEXT}"; ui_max = 0.0 / 0.0; > = 1.0 / 0.0;
uniform int Mode < ui_items = "{TEXT}\\0"; >;
float4 Main() : SV_Target {{ return Far * Mode; }}
technique Only < ui_label = "{TEXT}"; > {{ pass {{ VertexShader = PostProcessVS; PixelShader = Main; }} }}
"""


@pytest.fixture
def gloam(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.fx").write_text(EFFECT, encoding="utf-8")
    Image.new("RGB", (2, 2)).save("a.png")

    def run(command):
        main(command.split())
        return capsys.readouterr()

    return run


@pytest.mark.parametrize("command", ["check a.fx", "reflect a.fx", "fx a.fx a.png -o b.png --set Mode=other"])
def test_text_steers_neither_a_terminal_nor_a_workflow(gloam, command):
    text = "".join(gloam(command))
    assert "forged" in text
    assert all(line.isprintable() and not line.lstrip().startswith("::") for line in text.split("\n"))


def test_an_annotation_is_one_line(gloam):
    line = gloam("check a.fx --format github").out.removesuffix("\n")
    assert line.startswith("::warning file=a.fx,") and "forged" in line and line.isprintable()


@pytest.mark.parametrize("command", ["check", "reflect", "reflect --performance-mode"])
def test_json_is_strict(gloam, command):
    text = gloam(f"{command} a.fx --format json").out
    assert json.loads(text, parse_constant=pytest.fail) and "forged" in text and text.isascii()


def test_a_name_that_the_output_cannot_encode_is_escaped():
    source = "@group(0) @binding(0) var<storage, read_write> λ: u32; @compute @workgroup_size(1) fn f() { λ = 7; }"
    command = [sys.executable, "-m", "gloam", "run", "-", "0,0=zeros", "--device", "cpu"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert subprocess.check_output(command, input=source.encode(), env=environment).strip() == rb"\u03bb = 7"
