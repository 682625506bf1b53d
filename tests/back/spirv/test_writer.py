import itertools
import subprocess
from pathlib import Path

import pytest
from outside import ROOT, program
from spirv_checks import compile_checked

import gloam
from gloam.back.spirv.writer import ENVIRONMENTS
from gloam.core.textures import TEXEL_FORMATS

STAGES = """
    enable f16, clip_distances, dual_source_blending, primitive_index, subgroups;
    struct Between {
        @builtin(position) @invariant position: vec4f,
        @location(0) @interpolate(linear, sample) a: vec2h,
        @location(1) @interpolate(flat, either) b: u32,
        @location(2) @interpolate(perspective, centroid) c: f32,
    }
    struct Clipped { @builtin(position) position: vec4f, @builtin(clip_distances) distances: array<f32, 2> }
    struct Blended {
        @location(0) @blend_src(0) first: vec4f,
        @location(0) @blend_src(1) second: vec4f,
        @builtin(frag_depth, greater) depth: f32,
        @builtin(sample_mask) mask: u32,
    }
    @group(0) @binding(0) var<storage, read_write> hits: array<atomic<u32>, 2>;
    @vertex fn pass_on(@builtin(instance_index) i: u32, @location(3) @interpolate(flat) p: vec4i) -> Between {
        return Between(vec4f(p), vec2h(), i, 1);
    }
    @vertex fn clip() -> Clipped { return Clipped(); }
    fn cut(x: f32) { if x < 0 { discard; } }
    @fragment fn shade(
        between: Between, @builtin(front_facing) front: bool, @builtin(sample_index) sample: u32,
        @builtin(sample_mask) mask: u32, @builtin(primitive_index) primitive: u32, @builtin(subgroup_size) size: u32,
    ) -> Blended {
        for (var i = 0; i < 2; cut(between.c)) { i++; }
        let count = atomicAdd(&hits[sample], primitive + size);
        return Blended(dpdxFine(between.position), vec4f(f32(front)), f32(between.a.x), mask + count);
    }
"""


def disassembly(binary):
    return subprocess.run(
        [program("spirv-dis"), "--no-header", "-"], input=binary, capture_output=True, check=True
    ).stdout.decode()


@pytest.mark.parametrize(("target_env", "debug"), list(itertools.product(ENVIRONMENTS, [False, True])))
def test_every_stage_value(target_env, debug):
    text = disassembly(compile_checked(gloam.parse(STAGES), target_env=target_env, debug=debug))
    for word in ["Invariant", "NoPerspective", "Centroid", "Index 1", "DepthGreater", "ClipDistance", "FragCoord"]:
        assert word in text
    assert ("OpDemoteToHelperInvocation" in text) == (target_env >= "vulkan1.3") != ("OpKill" in text)
    assert ("OpLine" in text) == ('"Between"' in text) == debug


def test_every_storage_format():
    for formats in [list(TEXEL_FORMATS), ["bgra8unorm"]]:
        declarations = [
            f"@group(0) @binding({n}) var t{n}: texture_storage_2d<{name}, read_write>;"
            for n, name in enumerate(formats)
        ]
        uses = [f"textureStore(t{n}, vec2(0), textureLoad(t{n}, vec2(1)));" for n in range(len(formats))]
        compile_checked(
            gloam.parse(f"{''.join(declarations)} @compute @workgroup_size(1) fn main() {{ {''.join(uses)} }}")
        )


def test_bounds_checks_can_be_dropped():
    shader = gloam.parse(
        "@group(0) @binding(0) var<storage, read_write> a: array<u32>; @fragment fn f() { a[a[1]] = 1; }"
    )
    assert "UMin" in disassembly(shader.to_spirv())
    assert "UMin" not in disassembly(shader.to_spirv(bounds="unchecked"))


def test_only_the_chosen_entry_point_is_written():
    text = disassembly(gloam.load(ROOT / "examples/triangle.wgsl").to_spirv(entry="shade"))
    assert text.count("OpEntryPoint") == text.count("OpFunctionEnd") == 1


def test_snapshot(snapshot):
    shader = gloam.parse((ROOT / "examples/triangle.wgsl").read_bytes(), path="triangle.wgsl")
    snapshot(Path(__file__).parent / "triangle.spvasm", disassembly(shader.to_spirv(debug=True)))


def test_equal_constants_are_declared_once_and_others_apart():
    numbers = [f"{n}.5" for n in range(600)] + ["0.0f", "-0.0f"]
    stores = "".join(f"out[i + {n}] = vec2({each}, 1.25);" for n, each in enumerate(numbers * 2))
    source = "@group(0) @binding(0) var<storage, read_write> out: array<vec2f>;"
    source += f"@compute @workgroup_size(1) fn f(@builtin(local_invocation_index) i: u32) {{ {stores} }}"
    text = gloam.spirv.disassemble(compile_checked(gloam.parse(source)))
    assert (text.count("OpConstant %float"), text.count("OpConstantComposite")) == (len(numbers) + 1, len(numbers))


def test_a_loop_keeps_only_the_values_that_matter():
    """`c` reaches the result only through `b` and `a`, on later passes; `dead` feeds nothing but itself."""
    source = """@fragment fn f(@location(0) x: f32) -> @location(0) f32 {
        var a = 0.0; var b = 0.0; var c = x; var dead = x;
        while a < 9 { a = b; if x > 1 { b = c; } c = sin(c); dead = cos(dead); }
        return a;
    }"""
    text = gloam.spirv.disassemble(compile_checked(gloam.parse(source)))
    assert (" Sin " in text, " Cos " in text) == (True, False)
