"""Random programs are valid on every target, and give the same values folded, on the CPU and on Vulkan.

GLOAM_TEST_PROGRAMS sets how many there are, for a long run.
"""

import os

import numpy as np
import pytest
from back.text import targets
from execution import require_device
from programs import OUTPUTS, inputs_for, program_for
from spirv_checks import compile_checked

import gloam

SEEDS = range(int(os.environ.get("GLOAM_TEST_PROGRAMS", 12)))


def words(shader, seed, device):
    output = np.zeros(OUTPUTS, np.uint32)
    shader.run("main", {"input": np.array(inputs_for(seed), np.int32), "output": output.view(np.uint8)}, device=device)
    return output.tolist()


@pytest.mark.parametrize("seed", SEEDS)
def test_values_agree(seed):
    require_device("vulkan")
    plain, folded = gloam.parse(program_for(seed)), gloam.parse(program_for(seed, folded=True))
    expected = words(plain, seed, "cpu")
    assert words(plain, seed, "vulkan") == expected
    assert words(folded, seed, "cpu") == expected
    assert words(folded, seed, "vulkan") == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_spirv_is_valid(seed):
    compile_checked(gloam.parse(program_for(seed, folded=seed % 2)), debug=seed % 3 == 0)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("target", targets.TARGETS)
def test_text_is_accepted(target, seed):
    targets.check(gloam.parse(program_for(seed, folded=seed % 4 == 0)), target)


def test_the_programs_compute_something():
    assert len({tuple(words(gloam.parse(program_for(seed)), seed, "cpu")) for seed in range(6)}) == 6
