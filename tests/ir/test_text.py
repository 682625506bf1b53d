"""The IR of one shader before and after legalising: SSA, folding, reuse, dead code, guards and specialisation."""

from pathlib import Path

import pytest

import gloam
from gloam.back.spirv.writer import VulkanTarget
from gloam.ir.text import module_text
from gloam.ir.verify import verify
from gloam.passes.legalise import legalise

HERE = Path(__file__).parent / "snapshots"


def test_snapshots(snapshot):
    module = gloam.load(HERE / "tally.wgsl").lower()
    snapshot(HERE / "tally.ir", module_text(module))
    snapshot(HERE / "tally.legal.ir", module_text(legalise(module, VulkanTarget("vulkan1.1", True))))


def test_the_verifier_sees_a_value_out_of_scope():
    module = gloam.load(HERE / "tally.wgsl").lower()
    verify(module)
    del module.functions[0].body.instructions[0]
    with pytest.raises(AssertionError, match="unseen"):
        verify(module)
