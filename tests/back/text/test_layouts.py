"""Random nested structs: a shader reads what `pack` wrote, and writes where the dtype says, on every target."""

import itertools
import random

import numpy as np
import pytest
from back.text import targets

import gloam

UNTOUCHED = 0xAB


class Layout:
    """`value` has a different number in each scalar, and `scalars` has the path to each and its number."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.scalar_types = ["f32", "u32", "i32", "f16"][: 3 + (seed % 3 == 0)]
        self.structs = []
        self.scalars = []
        self.numbers = itertools.count(1)
        name, make = self.struct(2)
        self.value = make("")
        writes = " ".join(f"written{path} = {number};" for path, number in self.scalars)
        self.text = f"""enable f16; {" ".join(self.structs)}
            @group(0) @binding(0) var<uniform> given: {name};
            @group(0) @binding(1) var<storage, read_write> copied: {name};
            @group(0) @binding(2) var<storage, read_write> written: {name};
            @compute @workgroup_size(1) fn main() {{ copied = given; {writes} }}"""

    def scalar(self, path):
        self.scalars.append((path, next(self.numbers)))
        return self.scalars[-1][1]

    def several(self, count, make):
        return lambda path: [make(f"{path}[{index}]") for index in range(count)]

    def type(self, depth):
        """Its name, and what makes a value of it."""
        kind, scalar = self.random.randrange(6 if depth else 4), self.random.choice(self.scalar_types)
        rows, count = self.random.randint(2, 4), self.random.randint(2, 4)
        if kind == 0:
            return scalar, self.scalar
        if kind <= 2:
            return f"vec{rows}<{scalar}>", self.several(rows, self.scalar)
        if kind == 3:
            return f"mat{count}x{rows}<{scalar if 'f' in scalar else 'f32'}>", self.several(
                count, self.several(rows, self.scalar)
            )
        if kind == 4:
            return self.struct(depth - 1)
        element, make = self.type(depth - 1)
        return f"array<{element}, {count - 1}>", self.several(count - 1, make)

    def struct(self, depth):
        members = {f"m{index}": self.type(depth) for index in range(self.random.randint(1, 4))}
        listed = []
        for member, (type, _) in members.items():
            sizes = ["@size(72)", "@size(132)"] * (not type.startswith(("S", "array")))
            listed.append(f"{self.random.choice(['', '', '', '', '@align(64)', *sizes])} {member}: {type}")
        self.structs.append(f"struct S{len(self.structs)} {{ {', '.join(listed)} }}")
        return f"S{len(self.structs) - 1}", lambda path: {
            name: make(f"{path}.{name}") for name, (_, make) in members.items()
        }


def buffers_of(shader, layout):
    given = np.frombuffer(shader.bindings["given"].pack(layout.value).tobytes(), np.uint8)
    room = -len(given) % 16
    blank = np.full(len(given) + room, UNTOUCHED, np.uint8)
    return {(0, 0): np.pad(given, (0, room)), (0, 1): blank.copy(), (0, 2): blank.copy()}


def check(shader, layout, buffers):
    dtype = shader.bindings["written"].dtype
    expected = np.full(len(buffers[0, 2]), UNTOUCHED, np.uint8)
    record = expected[: dtype.itemsize].view(dtype)
    for path, number in layout.scalars:
        *steps, last = [
            0,
            *(int(step) if step.isdigit() else step for step in path.replace("[", ".").replace("]", "").split(".")[1:]),
        ]
        place = record
        for step in steps:
            place = place[step]
        place[last] = number
    assert buffers[0, 2].tolist() == expected.tolist(), layout.text
    assert buffers[0, 1].tolist() == expected.tolist(), layout.text


def test_dtypes_agree_with_the_bytes_that_a_shader_writes():
    for layout in map(Layout, range(40)):
        shader = gloam.parse(layout.text)
        buffers = buffers_of(shader, layout)
        shader.run("main", buffers, device="cpu")
        check(shader, layout, buffers)


@pytest.mark.corpus
@pytest.mark.parametrize("target", targets.TARGETS)
def test_each_target_keeps_offsets_and_padding(target):
    layouts = [Layout(seed) for seed in range(40)]
    shaders = [gloam.parse(layout.text) for layout in layouts]
    buffers = list(map(buffers_of, shaders, layouts))
    targets.run(
        target, [(shader, "main", given, (1, 1, 1), {}) for shader, given in zip(shaders, buffers, strict=True)]
    )
    for case in zip(shaders, layouts, buffers, strict=True):
        check(*case)


@pytest.mark.parametrize("target", targets.TARGETS)
def test_many_zeros_are_not_spelled_out(target):
    source = """
        struct result { a: array<vec2u, COUNT>, b: array<array<u32, COUNT>, 2> }
        @group(0) @binding(0) var<storage, read_write> at: array<u32, 4>;
        var<private> kept: result;
        var<private> rows: array<result, 2>;
        @compute @workgroup_size(1) fn main() {
            var own: array<u32, COUNT>;
            own[at[0]] = 5;
            kept.b[1][at[1]] = 7;
            rows[1] = kept;
            at = array(own[1], own[at[3]], rows[1].b[1][2], rows[0].a[at[2]].y + kept.b[0][9]);
        }"""
    assert len(getattr(gloam.parse(source.replace("COUNT", "60000")), f"to_{target}")()) < 3000
    shader, numbers = gloam.parse(source.replace("COUNT", "260")), np.array([1, 2, 3, 4], np.uint32)
    targets.check(shader, "es")
    targets.run(target, [(shader, "main", {(0, 0): numbers.view(np.uint8)}, (1, 1, 1), {})])
    assert numbers.tolist() == [5, 0, 7, 0]


def test_vast_padding_is_made_by_a_loop_or_refused():
    source = """
        struct Wide { @size(1000000000) a: u32, b: u32 }
        @group(0) @binding(0) var<storage, read_write> wide: Wide;
        var<private> kept: Wide;
        @compute @workgroup_size(1) fn main() { kept = Wide(wide.b, 2); wide = kept; }"""
    assert (
        len(gloam.parse(source.replace("var<private> kept: Wide;", "").replace("{ kept", "{ var kept")).to_glsl())
        < 1000
    )
    with pytest.raises(gloam.ShaderError, match="spell out"):
        gloam.parse(source).to_glsl()


@pytest.mark.parametrize("count", ["", ", 6"])  # Slang compiles the first, and glslang the second.
def test_atomic_extremes_are_signed_in_a_byte_address_buffer(count):
    shader = gloam.parse(f"""
        @group(0) @binding(0) var<storage, read_write> value: array<atomic<i32>{count}>;
        @compute @workgroup_size(16) fn main(@builtin(local_invocation_index) lane: u32) {{
            atomicMin(&value[0], 4 - i32(lane));
            atomicMax(&value[1], i32(lane) - 9);
            if lane == 0 {{
                atomicStore(&value[4], atomicMax(&value[2], -5));
                atomicStore(&value[5], atomicMax(&value[3], 5));
            }}
        }}""")
    numbers = np.array([3, -20, 2, -7, 0, 0], np.int32)
    targets.run("hlsl", [(shader, "main", {(0, 0): numbers.view(np.uint8)}, (1, 1, 1), {})])
    assert numbers.tolist() == [-11, 6, 2, 5, 2, -7]
