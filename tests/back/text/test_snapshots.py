from pathlib import Path

import pytest
from back.text import targets
from outside import ROOT

import gloam

SNAPSHOTS = Path(__file__).parent / "snapshots"
SOURCES = [SNAPSHOTS / "bodies.wgsl", SNAPSHOTS / "shadows.wgsl"]
EXAMPLES = sorted(path for path in (ROOT / "examples").iterdir() if path.suffix in (".wgsl", ".fx"))


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_the_text_is_as_it_was(source, snapshot):
    shader = gloam.load(source)
    entries = [entry.name for entry in shader.entry_points]
    texts = {
        "wgsl": shader.to_wgsl(),
        "hlsl": shader.to_hlsl(),
        "metal": shader.to_msl(),
        "glsl": "\n".join(shader.to_glsl(entry) for entry in entries),
        "es.glsl": shader.to_glsl(entries[-1], profile="es"),
    }
    for suffix, text in texts.items():
        snapshot(SNAPSHOTS / f"{source.stem}.out.{suffix}", text)


@pytest.mark.corpus
@pytest.mark.parametrize("target", [*targets.TARGETS, "opengl", "es"])
def test_outside_compilers_accept_the_text(target):
    for source in SOURCES + EXAMPLES:
        targets.check(gloam.load(source), target, freeze=target == "msl")
    if target == "msl":
        targets.check(gloam.load(SOURCES[0]), target)
        targets.check(gloam.load(SOURCES[1]), target, argument_buffers=True)
