"""Known values, computed on a device. `K(x)` is x: once where the compiler can fold it, and once where it cannot."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from execution import require_device
from spirv_checks import compile_checked

import gloam

PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.fx"))
FOLDED = "#define K(x) (x)\n"
OPAQUE = "uniform bool Always = true;\n" + "".join(
    f"{type} K({type} x) {{ return Always ? x : ({type})0; }}\n" for type in ("bool", "int", "uint", "float")
)
HARNESS = """
texture ResultTexture { Width = 512; Height = 1; Format = RGBA32F; };
storage Results { Texture = ResultTexture; };
static int Count = 0;
void Show(float4 v) { tex2Dstore(Results, int2(Count++, 0), v); }
void Show(float3 v) { Show(float4(v, 0)); }
void Show(float2 v) { Show(float4(v, 0, 0)); }
void Show(float v) { Show(float4(v, 0, 0, 0)); }
"""
TECHNIQUE = "technique T { pass { ComputeShader = Main<1, 1>; DispatchSizeX = 1; DispatchSizeY = 1; } }"

EXPRESSIONS = {
    "operators": {
        "K(7) / 2": 3,
        "float2(normalize(K(-3.0)), reflect(K(1.0), 1.0))": (-1, -1),
        "K(-7) / 2": -3,
        "K(-7) % 3": -1,
        "K(7) / 2 * 1.0": 3,
        "K(7) / 2.0": 3.5,
        "K(-5.5) % 2": -1.5,
        "K(1) + 2 * 3 << 1": 14,
        "K(6) & 3 | 8 ^ 1": 11,
        "K(-8) >> 1": -4,
        "K(-8) >> 28u": 15,
        "K(1) << 33": 2,
        "~K(5)": -6,
        "-K(1u) >> 31": 1,
        "K(-1) < 1u": 0,
        "K(true) + true": 2,
        "-K(true)": -1,
        "K(true) > false": 1,
        "K(true) & false | true": 1,
        "K(true) ^ true": 0,
        "K(1) && 2": 1,
        "K(0.0) || 0.5": 1,
        "!float2(K(0.0), 3)": (1, 0),
        "K(0) ? 1 : K(0) ? 2 : 3": 3,
        "K(1) ? 1 : 2.5": 1,
        "bool2(K(true), false) ? float2(1, 2) : 7": (1, 7),
        "(K(1), 2)": 2,
        "K(2147483647) + 1 < 0": 1,
        "float3(K(1), 2, 3) + float2(10, 20)": (11, 22),
        "int2(K(1), 5) == 5": (0, 1),
    },
    "conversions": {
        "(bool)K(0.5)": 1,
        "(float)K(0xFFFFFFFFu)": 2.0**32,
        "(int)K(-1.9)": -1,
        "(uint)K(-1.0)": 0,
        "(int)K(0xFFFFFFFFu)": -1,
        "(float3)K(2)": (2, 2, 2),
        "(int2)float3(K(1.5), 2.5, 3.5)": (1, 2),
        "float4(K(1), int2(2, 3), true)": (1, 2, 3, 1),
        "float4(float2x2(K(1), 2, 3, 4))": (1, 2, 3, 4),
        "float2x2(K(1), float3(2, 3, 4))[1]": (3, 4),
        "((float2x2)float3x3(K(1), 2, 3, 4, 5, 6, 7, 8, 9))[1]": (4, 5),
        "((float2x2)K(3))[0]": (3, 3),
        "K(2.0).xxx": (2, 2, 2),
        "float4(K(1), 2, 3, 4).wzyx.gb": (3, 2),
        "float4(1, 2, 3, 4).zyx[K(2)]": 1,
        "K(010) + 0x10 + 1e1 + .5f + 2.": 36.5,
        "K(0.0) / K(0.0) != 1 || isnan(asfloat(K(0x7FC00000)))": 1,
        "vector<int, 2>(K(1.5), 2)": (1, 2),
    },
    "matrices": {
        "mul(float2x3(K(1), 2, 3, 4, 5, 6), float3(1, 0, 2))": (7, 16),
        "mul(float2x2(K(1), 2, 3, 4), float3(1, 10, 100))": (21, 43),
        "mul(float3(K(1), 10, 100), float2x2(1, 2, 3, 4))": (31, 42),
        "mul(float3(K(1), 2, 3), float2(10, 100))": (10, 20, 30),
        "mul(float2(K(1), 2), float2x3(1, 2, 3, 4, 5, 6))": (9, 12, 15),
        "float4(mul(float2x3(K(1), 2, 3, 4, 5, 6), float3x2(1, 2, 3, 4, 5, 6)))": (22, 28, 49, 64),
        "int4(mul(int2x3(K(1), 2, 3, 4, 5, 6), int3x2(1, 2, 3, 4, 5, 6)))": (22, 28, 49, 64),
        "mul(int2x2(K(1), 2, 3, 4), int2(1, 10))": (21, 43),
        "mul(int2(K(1), 10), int2x2(1, 2, 3, 4))": (31, 42),
        "float4(float2x2(K(1), 2, 3, 4) * float2x2(5, 6, 7, 8))": (5, 12, 21, 32),
        "float4(1 / float2x2(K(1), 2, 4, 8) - 1)": (0, -0.5, -0.75, -0.875),
        "int4(int2x2(K(7), 2, 3, 4) / 2)": (3, 1, 1, 2),
        "bool4(float2x2(K(1), 2, 3, 4) > 2)": (0, 0, 1, 1),
        "float4(K(false) ? float2x2(1, 2, 3, 4) : -float2x2(5, 6, 7, 8))": (-5, -6, -7, -8),
        "transpose(float2x3(K(1), 2, 3, 4, 5, 6))[2]": (3, 6),
        "transpose(int2x3(K(1), 2, 3, 4, 5, 6))[K(2)]": (3, 6),
        "determinant(float2x2(K(1), 2, 3, 4))": -2,
        "float2x3(K(1), 2, 3, 4, 5, 6)._m12_m00": (6, 1),
        "float2x3(K(1), 2, 3, 4, 5, 6)._13_21_22.zx": (5, 3),
        "float1x3(K(1), 2, 3)[0][2] + float1x3(4, 5, 6)._m01": 8,
        "mul(float1x2(K(1), 2), float2x1(3, 4))": 11,
        "mul(float2x1(K(1), 2), float1x2(3, 4))[1]": (6, 8),
        "matrix<float, 2, 2>(K(1), 2, 3, 4)[K(1)][K(0)]": 3,
    },
    "intrinsics": {
        "abs(K(-3)) / 2": 1,
        "max(K(3u), 2u) / 2": 1.5,
        "min(K(3), 2.5)": 2.5,
        "clamp(K(5u), 1u, 3u) / 2": 1,
        "sign(float2(K(-2.0), 0))": (-1, 0),
        "saturate(float3(K(-1.0), 0.25, 2))": (0, 0.25, 1),
        "lerp(K(10.0), float2(20, 30), 1.5)": (25, 40),
        "step(K(1.0), float3(0, 1, 2))": (0, 1, 1),
        "smoothstep(K(1.0), 0, 0.25)": 0.84375,
        "float4(floor(K(-1.5)), ceil(K(-1.5)), trunc(K(-1.5)), frac(K(-1.25)))": (-2, -1, -1, 0.75),
        "round(float3(K(0.5), 1.5, 2.5))": (0, 2, 2),
        "float4(sqrt(K(16)), rsqrt(K(16)), rcp(K(8)), pow(K(2), 5))": (4, 0.25, 0.125, 32),
        "float4(exp(K(1)), exp2(K(3)), log2(K(8)), log10(K(1000)))": (math.e, 8, 3, 3),
        "float4(sin(K(1)), cos(K(1)), tan(K(1)), log(K(2)))": (math.sin(1), math.cos(1), math.tan(1), math.log(2)),
        "float3(asin(K(1)), acos(K(0)), atan(K(1))) / radians(45)": (2, 2, 1),
        "degrees(atan2(K(1), -1))": 135,
        "float3(sinh(K(1)), cosh(K(1)), tanh(K(1)))": (math.sinh(1), math.cosh(1), math.tanh(1)),
        "float3(mad(K(2), 3, 4), ldexp(K(3), 4), fmod(K(-7), 4))": (10, 48, -3),
        "float3(dot(float2(K(1), 2), 3), length(float2(K(3), 4)), distance(K(1), 4))": (9, 5, 3),
        "cross(float3(K(1), 0, 0), float3(0, 1, 0))": (0, 0, 1),
        "normalize(float2(K(3), 4))": (0.6, 0.8),
        "reflect(float2(K(1), -1), float2(0, 1))": (1, 1),
        "refract(float2(K(0.6), -0.8), float2(0, 1), 0.5)": (0.3, -math.sqrt(0.91)),
        "float3(faceforward(float2(K(1), 2), 1, 1), faceforward(K(3), -1, 1))": (-1, -2, 3),
        "bool2(any(float2(K(0), 0.5)), all(int2(K(1), 0)))": (1, 0),
        "float2(asfloat(K(0x40400000)), asuint(K(1.0)) >> 23)": (3, 127),
        "bool3(isinf(asfloat(K(0x7F800000))), isnan(K(1.0)), isinf(K(1.0)))": (1, 0, 0),
        "f32tof16(float2(K(1), -2))": (0x3C00, 0xC000),
        "f16tof32(uint2(K(0x3C00), 0xC000))": (1, -2),
        "uint4(countbits(K(7)), reversebits(K(1)) >> 30, firstbitlow(K(12)), firstbithigh(K(12)))": (3, 2, 2, 3),
    },
}


def shown(source, prelude, count, bindings=None, device="vulkan", **options):
    shader = gloam.parse(prelude + HARNESS + source + TECHNIQUE, "fx", **options)
    compile_checked(shader, "Main")
    require_device(device)
    results = np.full((1, 512, 4), np.nan, np.float32)
    shader.run("Main", {"Results": results, **(bindings or {})}, device=device)
    assert np.isnan(results[0, count:]).all(), "more was shown than expected"
    return results[0, :count].tolist()


def padded(value):
    return pytest.approx([*np.atleast_1d(value), 0, 0, 0][:4], rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("prelude", [FOLDED, OPAQUE], ids=["folded", "run"])
@pytest.mark.parametrize("group", EXPRESSIONS)
@pytest.mark.parametrize("device", ["vulkan", "cpu"])
def test_expressions(group, prelude, device):
    cases = EXPRESSIONS[group]
    source = "void Main() {\n" + "".join(f"Show({text});\n" for text in cases) + "}\n"
    results = dict(zip(cases, shown(source, prelude, len(cases), device=device), strict=True))
    assert results == {text: padded(value) for text, value in cases.items()}


def test_constant_expressions_need_no_device():
    cases = {text: value for cases in EXPRESSIONS.values() for text, value in cases.items() if "isnan(as" not in text}
    source = "".join(f"uniform float U{index} < value = ({text}); >;\n" for index, text in enumerate(cases))
    found = [uniform.annotations["value"] for uniform in gloam.parse(FOLDED + source, "fx").uniforms]
    for text, value in zip(cases, found, strict=True):
        assert [*np.atleast_1d(value).astype(float), 0, 0, 0][:4] == padded(cases[text]), text


@pytest.mark.parametrize("prelude", [FOLDED, OPAQUE], ids=["folded", "run"])
@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
@pytest.mark.parametrize("device", ["vulkan", "cpu"])
def test_programs(path, prelude, device):
    """Each `// shows` in a program gives the next value that it shows."""
    source = path.read_text(encoding="utf-8")
    expected = [[float(each) for each in text.split(",")] for text in re.findall(r"// shows (.*)", source)]
    assert shown(source, prelude, len(expected), device=device) == [padded(each) for each in expected]


LOST_IN_A_SUM = {
    "local": "float Lost(float a, float b) { precise float lost = b - ((a + b) - a); return lost; }",
    "result": "precise float Lost(float a, float b) { return b - ((a + b) - a); }",
    "member": "struct S { precise float x; }; float Lost(float a, float b) { S s; s.x = b - (a + b - a); return s.x; }",
}


@pytest.mark.parametrize("kind", LOST_IN_A_SUM)
def test_precise_arithmetic_is_not_reordered(kind):
    source = LOST_IN_A_SUM[kind] + "uniform float A = 1e8, B = 1; void Main() { Show(Lost(A, B)); }"
    assert shown(source, "", 1) == [padded(1)]


@pytest.mark.parametrize("device", ["vulkan", "cpu"])
def test_folding_keeps_what_devices_make_of_nan(device):
    source = """uniform float U = -0.5, Zero = 0;
        void Main() { Show(float4(pow(U, 2), saturate(pow(U, 2.2)), saturate(Zero / Zero), min(Zero / Zero, 1))); }"""
    assert shown(source, "", 1, device=device, performance_mode=True) == [[0.25, 0, 0, 1]]


def test_performance_mode_gives_the_same_values():
    source = (PROGRAMS[0].parent / "uniforms.fx").read_text(encoding="utf-8")
    count = source.count("// shows")
    assert shown(source, OPAQUE, count, performance_mode=True) == shown(source, OPAQUE, count)


@pytest.mark.parametrize("device", ["vulkan", "cpu"])
def test_storage_atomics_and_fetches_out_of_bounds(device):
    source = """
    texture CountTexture { Width = 2; Height = 1; Format = R32I; };
    storage2D<int> Counts { Texture = CountTexture; };
    int Bump(storage2D<int> counts, int x) { return atomicAdd(counts, int2(x, 0), 5); }
    void Main() {
        Show(int3(Bump(Counts, 0), Bump(Counts, 0), Bump(Counts, 2)));
        Show(atomicCompareExchange(Counts, int2(1, 0), 20, -4));
        Show(atomicMax(Counts, int2(1, 0), -9));
        Show(int4(tex2Dfetch(Counts, int2(2, 0)), tex2Dfetch(Counts, int2(-1, 0)), tex2Dsize(Counts)));
    }"""
    counts = np.array([[10, 20]], np.int32)
    found = shown(source, FOLDED, 4, {"Counts": counts}, device)
    assert found == [[10, 15, 0, 0], [20, 0, 0, 0], [-4, 0, 0, 0], [0, 0, 2, 1]]
    assert counts.tolist() == [[20, -4]]


@pytest.mark.parametrize("prelude", [FOLDED, OPAQUE], ids=["folded", "run"])
@pytest.mark.parametrize("device", ["vulkan", "cpu"])
def test_sampling(prelude, device):
    source = """
    texture GridTexture { Width = 4; Height = 4; Format = R32F; };
    sampler Grid { Texture = GridTexture; };
    float Beside(sampler s, float2 at, int step) { return tex2D(s, at, int2(step, 0)).r; }
    void Main() {
        const float2 at = 1.5 / 4, corner = 2.0 / 4;
        Show(float3(tex2D(Grid, at).r, tex2Doffset(Grid, at, int2(K(1), 2)).r, Beside(Grid, at, -1)));
        Show(float2(tex2Dlod(Grid, float4(at, 0, K(0)), int2(0, K(1))).r, tex2Dgrad(Grid, at, 0, 0).r));
        Show(float4(tex2Dfetch(Grid, int2(3, K(2))).r, tex2Dfetch(Grid, int2(4, K(2))).r, tex2Dsize(Grid)));
        Show(tex2Dgather(Grid, corner, 0));
        Show(tex2DgatherR(Grid, corner, int2(K(-1), 0), int2(0, 0), int2(2, 0), int2(0, K(2))));
    }"""
    grid = np.array([[10 * y + x for x in range(4)] for y in range(4)], np.float32)
    found = shown(source, prelude, 5, {"Grid": grid}, device)
    assert found == [[11, 32, 10, 0], [21, 11, 0, 0], [23, 0, 4, 4], [21, 22, 12, 11], [10, 11, 13, 31]]
