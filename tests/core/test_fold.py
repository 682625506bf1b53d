import math
import random
import struct

import pytest

import gloam
from gloam.core import ops
from gloam.core.constants import filled, round_real
from gloam.core.fold import RUNTIME, STRICT, FoldError
from gloam.core.types import F16, F32, F64, I8, I32, U32, U64


@pytest.mark.parametrize(("type", "code", "bits"), [(F16, "e", "H"), (F32, "f", "I")])
def test_rounding_agrees_with_the_platform(type, code, bits):
    chance = random.Random(1)
    infinity = struct.unpack(bits, struct.pack(code, math.inf))[0]
    for pattern in [0, 1, infinity - 2] + [chance.randrange(infinity - 1) for _ in range(5000)]:
        low, high = struct.unpack(2 * code, struct.pack(2 * bits, pattern, pattern + 1))
        tie = (low + high) / 2
        for value in [low, tie, -tie, math.nextafter(tie, 0), math.nextafter(tie, math.inf), chance.uniform(low, high)]:
            assert struct.pack("d", round_real(type, value)) == struct.pack(
                "d", *struct.unpack(code, struct.pack(code, value))
            )


def test_literals_read_as_python_reads_them():
    chance = random.Random(2)
    texts = [
        f"{chance.randrange(10 ** chance.randrange(20))}.{chance.randrange(10**9):0{chance.randrange(25)}}"
        for _ in range(2000)
    ]
    assert gloam.check("".join(f"const_assert {text} == {float(text).hex()};" for text in texts)) == []


@pytest.mark.parametrize(
    ("op", "type", "operands", "expected"),
    [
        (ops.ADD, I8, [127, 1], -128),
        (ops.MULTIPLY, U64, [2**63 + 1, 2], 2),
        (ops.DIVIDE, I32, [-7, 2], -3),
        (ops.DIVIDE, I32, [7, 0], 7),
        (ops.DIVIDE, I32, [-(2**31), -1], -(2**31)),
        (ops.REMAINDER, I32, [-7, 2], -1),
        (ops.SHIFT_LEFT, U32, [3, 63], 2**31),
        (ops.COUNT_LEADING_ZEROS, U32, [0], 32),
        (ops.DIVIDE, F32, [-1, 0], -math.inf),
        (ops.MULTIPLY, F16, [300, 300], math.inf),
        (ops.ROUND, F64, [2.5], 2),
    ],
)
def test_run_time_arithmetic(op, type, operands, expected):
    assert RUNTIME.fold(op, type, [filled(type, each) for each in operands]).number == expected


def test_only_the_strict_policy_refuses_overflow():
    operands = [filled(F32, 1e30)] * 2
    assert RUNTIME.fold(ops.MULTIPLY, F32, operands).number == math.inf
    with pytest.raises(FoldError, match="does not fit in f32"):
        STRICT.fold(ops.MULTIPLY, F32, operands)
