import json
import shutil

import pytest
from outside import ROOT

from gloam.cli import main


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    for name in ("triangle.wgsl", "histogram.wgsl", "Vignette.fx"):
        shutil.copy(ROOT / "examples" / name, tmp_path)
    monkeypatch.chdir(tmp_path)


def test_reflect_prints_json(capsys):
    assert main(["reflect", "histogram.wgsl", "--format", "json"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert document["schema_version"] == 1
    assert document["entry_points"][0]["bindings"] == ["values", "counts"]
    assert document["bindings"][1]["access"] == "read_write"


def test_reflect_lists_an_effect(capsys):
    assert main(["reflect", "Vignette.fx"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert any(row[:2] == ["Strength", "float"] and "to" in row for row in rows)
    assert ["1", "PostProcessVS", "Shade", "the", "back", "buffer"] in rows
    assert main(["reflect", "Vignette.fx", "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["techniques"][0]["passes"][0]["pixel"] == "Shade"


def test_build_takes_a_binding_map_and_reflects_its_output(tmp_path):
    (tmp_path / "map.json").write_text('{"counts": 9}', encoding="utf-8-sig")
    options = ["--freeze", "--binding-map", "map.json", "--reflect", "out.json", "--target-env", "metal3.0"]
    assert main(["build", "histogram.wgsl", "-o", "out.metal", *options]) == 0
    assert "counts [[buffer(9)]]" in (tmp_path / "out.metal").read_text()
    translation = json.loads((tmp_path / "out.json").read_text())["translation"]
    assert (translation["slots"]["counts"]["index"], translation["version"]) == (9, "3.0")


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("-o out.glsl", 1, "name one of corner, shade"),
        ("-o out.hlsl --target-env es", 2, "choose from sm5.1"),
        ("-o out.spv --binding-map map.json", 2, "keeps the source's bindings"),
        ("-o out.hlsl --binding-map histogram.wgsl", 1, "not JSON"),
        ("-o out.hlsl --reflect out.hlsl", 2, "would both write"),
    ],
)
def test_build_refuses(options, status, message, capsys, tmp_path):
    assert main(["build", "triangle.wgsl", *options.split()]) == status
    assert message in capsys.readouterr().err
    assert not list(tmp_path.glob("out.*"))
