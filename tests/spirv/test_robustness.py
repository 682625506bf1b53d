"""The validator on damaged and on huge modules."""

import random
import struct
import subprocess
import tracemalloc

import pytest
import spirv_scaled
from librt.vecs import vec
from mypy_extensions import i64
from outside import ROOT, program

import gloam
from gloam import spirv
from gloam.cli.spirv import LIMITS
from gloam.source.limits import MAX_SPIRV_INSTRUCTIONS
from gloam.spirv.validator.dominance import Dominators


@pytest.fixture(scope="module")
def binaries():
    return [gloam.load(path).to_spirv(debug=True) for path in sorted((ROOT / "examples").glob("*.wgsl"))]


def test_changed_words_get_the_verdict_of_spirv_val(binaries):
    rng, differing, trials = random.Random(1), [], 300
    for _ in range(trials):
        binary = spirv_scaled.with_one_word_changed(rng.choice(binaries), rng)
        ours = [str(each) for each in spirv.validate(binary, "vulkan1.1") if each.severity == "error"]
        theirs = subprocess.run(
            [program("spirv-val"), "--target-env", "vulkan1.1", "-"], input=binary, capture_output=True
        )
        if bool(ours) != bool(theirs.returncode):
            differing.append(ours or theirs.stderr)
    assert len(differing) <= trials // 100, differing


def test_truncated_and_random_bytes_get_an_error(binaries):
    rng, binary = random.Random(2), binaries[0]
    damaged = [binary[:size] for size in [*range(40), *rng.sample(range(len(binary)), 100)]]
    damaged += [binary[:keep] + rng.randbytes(4 * rng.randrange(1, 50)) for keep in [0, 4, 20, 200] * 50]
    for data in damaged:
        assert any(each.severity == "error" for each in spirv.validate(data)), data.hex()
        try:
            spirv.disassemble(data, handle_unknown_opcodes=True, nested_indent=True, comment=True)
        except gloam.ShaderError as error:
            assert error.diagnostics[0].code == "malformed-binary"


@pytest.mark.corpus
def test_too_many_instructions_are_refused():
    binary = spirv.assemble("OpNop") + struct.pack("<I", 1 << 16) * MAX_SPIRV_INSTRUCTIONS
    assert [each.code for each in spirv.validate(binary)] == ["limit"]


def test_a_huge_bound_or_id_costs_no_memory():
    text = spirv_scaled.module("%4000000000 = OpFAdd %float %one %one\n%sum = OpFAdd %float %4000000000 %one")
    binary = spirv.assemble(text, preserve_numeric_ids=True)
    assert struct.unpack_from("<I", binary, 12) == (4000000001,)
    assert [each.code for each in spirv.validate(binary)] == ["limit"]
    tracemalloc.start()
    found = spirv.validate(binary, max_id_bound=1 << 32)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == []
    assert peak < 1 << 20


@pytest.mark.parametrize("shape", spirv_scaled.SHAPES)
def test_nothing_recurses_over_the_input(shape):
    binary = spirv.assemble(spirv_scaled.SHAPES[shape][0](2000), "vulkan1.1")
    assert spirv.validate(binary, "vulkan1.1", max_struct_depth=2000, max_control_flow_nesting_depth=2000) == []


def test_limits_are_kept():
    assert [each.code for each in spirv.validate_text(spirv_scaled.struct_depth(300))] == ["type-declaration"]
    assert "--max-control-flow-nesting-depth" in str(spirv.validate_text(spirv_scaled.nesting(1100))[0])


def test_a_limit_may_be_any_size():
    limits = {f"max_{name.replace('-', '_')}": 1 << 70 for name in LIMITS}
    assert spirv.validate_text(spirv_scaled.cases(3), **limits) == []


def reached(successors, without):
    seen = [0] * (without != 0)
    for node in seen:
        seen += [each for each in dict.fromkeys(successors[node]) if each != without and each not in seen]
    return set(seen)


def test_dominators_match_their_definition():
    rng = random.Random(3)
    for _ in range(200):
        size = rng.randrange(2, 14)
        successors = [[rng.randrange(1, size) for _ in range(rng.randrange(4))] for _ in range(size)]
        tree, reachable = Dominators(vec[vec[i64]]([vec[i64](each) for each in successors])), reached(successors, None)
        for node in range(size):
            dominated = reachable - reached(successors, node)
            assert {each for each in reachable if tree.dominates(node, each)} == dominated
