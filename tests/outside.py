"""What some tests need from outside the project. Without it they are skipped, and in CI they fail."""

import json
import lzma
import os
import shutil
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"


def missing(reason):
    pytest.skip(reason)


def program(name):
    return shutil.which(name) or missing(f"{name} is not installed")


@cache
def corpus(name):
    """The cases of a corpus file, such as `wgsl-reports.jsonl`, or those that `--case` selects."""
    path = SHARED / "corpus" / name
    if not path.exists():
        missing(f"the corpus {name} is not in ../shared/corpus")
    with (lzma.open if name.endswith(".xz") else open)(path, "rt", encoding="utf-8") as lines:
        cases = [json.loads(line) for line in lines]
    return [case for case in cases if os.environ.get("GLOAM_TEST_CASE", "") in case.get("id", "")]
