"""Runs the examples in the docs: each ```python block, and each `$ gloam` line of a ```console block.

A command must succeed, unless the output shown under it has an error. That output, where there is any, must match;
`...` stands for any text. A block that opens with ```language file=NAME is saved under that name first.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from outside import ROOT

import gloam

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```", re.M | re.S)


def examples_in(page):
    return [
        block
        for block in BLOCK.findall(page.read_text(encoding="utf-8"))
        if block[0] in ("python", "console") or block[1]
    ]


def run_console(text):
    for command, shown in re.findall(r"^\$ gloam (.*)\n((?:(?!\$ ).*\n)*)", text.replace("\\\n", " "), re.M):
        arguments = [sys.executable, "-m", "gloam", *shlex.split(command, comments=True)]
        done = subprocess.run(
            arguments, capture_output=True, encoding="utf-8", errors="replace", stdin=subprocess.DEVNULL
        )
        output = done.stdout + done.stderr
        assert done.returncode == int("error[" in shown or "::error" in shown), f"gloam {command}\n{output}"
        for piece in shown.split("..."):
            assert " ".join(piece.split()) in " ".join(output.split()), f"gloam {command}\n{output}"


@pytest.mark.parametrize("page", [page for page in PAGES if examples_in(page)], ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.setenv("PYTHONPATH", str(Path(gloam.__file__).parent.parent))
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for number, (language, name, text) in enumerate(examples_in(page)):
        if language == "console":
            run_console(text)
            continue
        path = tmp_path / (name or f"example_{number}.py")  # A kernel's source must be in a file.
        path.write_text(text, encoding="utf-8")
        if language == "python":
            exec(compile(text, path, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+\.\w+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
