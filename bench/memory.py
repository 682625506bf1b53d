"""What many compiles leave behind: Python's live blocks and the resident memory, after 100 and after 10,000.

Each compile has names and numbers of its own, so that nothing can be shared between them. For Linux.
"""

import gc
import resource
import sys
from pathlib import Path

import gloam
from gloam import lang as gl
from gloam import spirv

EXAMPLES = Path(__file__).parent.parent / "examples"
WGSL, FX = ((EXAMPLES / name).read_text(encoding="utf-8") for name in ("blur.wgsl", "Glow.fx"))


def to_every_target(shader):
    entry = shader.entry_points[0].name
    for target in ("spirv", "wgsl", "glsl", "hlsl", "msl"):
        getattr(shader, f"to_{target}")(entry, freeze=True)


def wgsl(n):
    to_every_target(
        gloam.parse(f"{WGSL} struct S{n} {{ a: array<vec2f, {n + 1}> }} fn added{n}(p: ptr<function, S{n}>) {{}}")
    )


def fx(n):
    to_every_target(gloam.parse(f"{FX}\n#define M{n} {n + 1}\nstruct S{n} {{ float a[M{n}]; }};", "fx"))


def python(n):
    @gl.struct
    class Sample:
        weights: gl.FixedArray[gl.f32, n + 1]

    def ends(sample):
        return sample, sample.weights[n]

    @gl.compute
    def kernel(samples: gl.Array[Sample]):
        samples[1], samples[2].weights[0] = ends(samples[0])

    to_every_target(kernel.shader)


def errors(n):
    assert gloam.check(f"{WGSL} fn added{n}() {{ let x = missing{n}; }}") and gloam.check(f"{FX} int A = B{n};", "fx")


def spirv_tools(n):
    binary = gloam.parse(f"@fragment fn e{n}() -> @location(0) u32 {{ return {n}; }}").to_spirv(debug=True)
    assert not spirv.validate(spirv.assemble(spirv.disassemble(binary)))


def held():
    gc.collect()
    return sys.getallocatedblocks(), int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def main():
    print(f"{'':12}{'blocks gained':>15}{'MB gained':>11}")
    for work in (wgsl, fx, python, errors, spirv_tools):
        marks = []
        for numbers in (range(100), range(100, 10_000)):
            for n in numbers:
                work(n)
            marks.append(held())
        (blocks, resident), (more_blocks, more_resident) = marks
        print(f"{work.__name__:12}{more_blocks - blocks:15}{(more_resident - resident) / 1e6:11.2f}")


if __name__ == "__main__":
    main()
