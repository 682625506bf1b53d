import numpy as np
import pytest
from execution import require_device

from gloam.cli import main

HEADER = """#include "ReShade.fxh"
#define SHADER(name) float4 name(float4 position : SV_Position, float2 uv : TEXCOORD) : SV_Target
#define DRAW(name) VertexShader = PostProcessVS; PixelShader = name;
#define INPUT tex2D(ReShade::BackBuffer, uv)
"""


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GLOAM_DEVICE", "cpu")
    monkeypatch.delenv("GLOAM_FX_PATH", raising=False)


@pytest.fixture(params=["vulkan", "wgpu", "cpu"])
def device(request):
    return require_device(request.param)


@pytest.fixture
def write(tmp_path):
    """Saves text, with some short macros before it if it is an effect."""

    def save(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(HEADER + text if name.endswith(".fx") else text, encoding="utf-8")
        return path

    return save


@pytest.fixture
def effect(write):
    """Saves an effect of one pass, whose technique is named after its file."""

    def save(name, colour, declarations=""):
        technique = name.rpartition("/")[2].removesuffix(".fx")
        passes = f"technique {technique} {{ pass {{ DRAW(Main) }} }}"
        return write(name, f"{declarations}\nSHADER(Main) {{ return {colour}; }}\n{passes}")

    return save


@pytest.fixture
def invert(effect):
    return effect("Invert.fx", "1 - INPUT")


@pytest.fixture
def grey():
    return np.full((6, 8, 3), 100, np.uint8)


@pytest.fixture
def noise():
    return np.random.default_rng(0).integers(0, 256, (6, 8, 4), np.uint8)


@pytest.fixture
def fx(capsys):
    """Runs `gloam fx`, and gives its exit status and all that it printed."""

    def run(*words):
        status = main(["fx", *map(str, words)])
        return status, "".join(capsys.readouterr())

    return run
