"""Compiles generated source at a usual size and at 10 and 100 times that, and compares the time and the peak memory.

Memory is what Python allocates, as tracemalloc counts it.
"""

import argparse
import re
import tempfile
import tracemalloc
from itertools import pairwise
from pathlib import Path

from measuring import best_time, shaders_in

import gloam


def kernel(body, before=""):
    return f"""{before} @group(0) @binding(0) var<storage, read_write> out: array<i32>;
        @group(0) @binding(1) var<uniform> x: i32;
        @compute @workgroup_size(1) fn main() {{
            var sum = x; {body} if sum > 0 {{ workgroupBarrier(); }} out[0] = sum; }}"""


def repeat(count, text):
    return "".join(text.format(n=n, next=n + 1) for n in range(count))


def members(count):
    declarations = f"struct S {{ {repeat(count, 'm{n}: i32,')} }} @group(1) @binding(0) var<uniform> s: S;"
    return kernel("let copy = s;" + repeat(count, "sum += copy.m{n};"), declarations)


def includes(count, folder):
    for n in range(count):
        Path(folder, f"{count}_{n}.fxh").write_text(f"#pragma once\nfloat f{n}(float x) {{ return x * {n}.5; }}\n")
    lines = repeat(count, f'#include "{count}_{{n}}.fxh"\n')
    return f"""{lines} float4 V(uint id : SV_VertexID) : SV_Position {{
        float x = id; {repeat(count, "x = f{n}(x);")} return x; }}
        float4 P() : SV_Target {{ return 1; }} technique T {{ pass {{ VertexShader = V; PixelShader = P; }} }}"""


# The usual size of each, and the source for a size.
SHAPES = {
    "functions": (
        50,
        lambda n: kernel(repeat(n, "sum += f{n}(sum);"), repeat(n, "fn f{n}(a: i32) -> i32 {{ return a * {n} + x; }}")),
    ),
    "call depth": (
        50,
        lambda n: kernel(
            "f0(sum);",
            repeat(n, "fn f{n}(a: i32) {{ if a > {n} {{ f{next}(a); }} }}")
            + f"fn f{n}(a: i32) {{ workgroupBarrier(); }}",
        ),
    ),
    "statements": (100, lambda n: kernel(repeat(n, "let v{n} = sum * {n}; sum += v{n} / 3;"))),
    "branches": (50, lambda n: kernel(repeat(n, "var v{n} = {n}; if sum > {n} {{ v{n} = sum; }} sum ^= v{n};"))),
    "loops": (20, lambda n: kernel(repeat(n, "for (var i = 0; i < x; i++) {{ sum += i * {n}; }}"))),
    "members": (50, members),
    "nesting": (2, lambda n: kernel(repeat(20, repeat(n, "if sum > {n} {{{{ sum += x;") + "}}" * n))),
    "variables": (
        50,
        lambda n: kernel(repeat(n, "g{n} = sum; out[{n}] = g{n};"), repeat(n, "var<private> g{n}: i32;")),
    ),
    "entry points": (
        10,
        lambda n: kernel("", repeat(n, "@fragment fn e{n}() -> @location(0) i32 {{ return x + {n}; }}")),
    ),
}
# Checking alone, because in the IR each exit of a loop must pass on every variable that the loop changes.
CHECKED = {
    "loop exits": (
        20,
        lambda n: kernel(repeat(n, "var v{n} = 0;") + f"loop {{ {repeat(n, 'v{n} = sum; if x > {n} {{ break; }}')} }}"),
    )
}


def peak(action):
    tracemalloc.start()
    action()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def compare(name, usual, make, work):
    texts = [make(usual * factor) for factor in (1, 10, 100)]
    times = [best_time(lambda text=text: work(text), 7) for text in texts]
    peaks = [peak(lambda text=text: work(text)) for text in texts]
    steps = "".join(f"{later / earlier:8.1f}" for each in (times, peaks) for earlier, later in pairwise(each))
    print(f"{name:14}{usual:6}{times[0] * 1000:9.2f}{steps}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="its largest WGSL file is repeated to make a shader of 2 MB")
    largest = max(shaders_in(parser.parse_args().folder).values(), key=len)
    print(f"{'':14}{'usual':>6}{'ms':>9}{'time, by step':>16}{'memory, by step':>16}")
    for name, (usual, make) in SHAPES.items():
        compare(name, usual, make, lambda text: gloam.parse(text).to_spirv())
    for name, (usual, make) in CHECKED.items():
        compare(name, usual, make, gloam.parse)
    with tempfile.TemporaryDirectory() as folder:
        compare(
            "includes",
            5,
            lambda n: includes(n, folder),
            lambda text: gloam.parse(text, "fx", include=[folder]).to_spirv(),
        )
    names = re.findall(r"^(?:fn|struct|alias|const|override|(?:@.*)?var(?:<.*?>)?) +(\w+)", largest, re.M)
    declared = re.compile(rf"(?<![.@])\b({'|'.join(names)})\b")
    body = re.sub(r"^(diagnostic|enable|requires)\b.*", "", largest, flags=re.M)
    text = largest + "".join(declared.sub(rf"\1_copy{n}", body) for n in range(2_000_000 // len(largest)))
    most = peak(lambda: gloam.parse(text).to_spirv())
    print(f"peak memory on {len(text) / 1e6:.1f} MB: {most / len(text):.0f} times its size")


if __name__ == "__main__":
    main()
