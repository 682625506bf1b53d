"""The pictures that the effects of fx-probes must give."""

import numpy as np
import pytest
from execution import require_device
from outside import corpus

import gloam

COLUMNS, ROWS = np.meshgrid(np.arange(16), np.arange(16))
INPUT = np.dstack([16 * COLUMNS, 16 * ROWS, 0 * ROWS + 128, 0 * ROWS + 255]).astype(np.uint8)


def problem_of(probe, folder, device):
    path = folder / f"{probe['id']}.fx"
    path.write_text(probe["source"], encoding="utf-8")
    if probe.get("preset"):
        (path := path.with_suffix(".ini")).write_text(probe["preset"], encoding="utf-8")
    try:
        picture = gloam.fx.apply(path, INPUT, depth="none", frames=probe["frames"], device=device)
    except gloam.ShaderError as error:
        return str(error)
    for x, y, *colour in probe["pixels"]:
        if np.abs(picture[y, x, :3] - np.array(colour)).max() > 1:
            return f"({x}, {y}) is {picture[y, x, :3]}, not {colour}"


@pytest.mark.corpus
@pytest.mark.parametrize("name", ["vulkan", "wgpu", "cpu"])
def test_probes(name, tmp_path):
    device = require_device(name)
    problems = {probe["id"]: problem_of(probe, tmp_path, device) for probe in corpus("fx-probes.jsonl")}
    if name == "wgpu":  # WGSL has no atomics on textures.
        assert "atomic" in problems.pop("compute_texture_atomics")
    assert {id: problem for id, problem in problems.items() if problem} == {}
