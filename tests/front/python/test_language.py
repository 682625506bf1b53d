"""Functions that are Python and shaders at once are run as both. The rest are checked against known results."""

import enum
import functools
import math
from typing import Annotated

import numpy as np
import pytest
from front.python.kernels import check_on_all_targets, mapped
from spirv_checks import compile_checked

import gloam
from gloam import lang as gl

PRIMES = [2, 3, 5, 7]
OFFSETS = ((-1, 2), (3, 4))
TABLE = np.arange(12).reshape(3, 4)
SETTINGS = {"scale": 3, "mode": "double"}
BOTH = []


class Colour(enum.IntEnum):
    RED = 1
    BLUE = 4


def both(function):
    BOTH.append(function)
    return function


def twice(f, x):
    return f(f(x))


def scaled(x, by=2, *, plus=0):
    return x * by + plus


five_times = functools.partial(scaled, by=5)


def fill(items, value):
    for i in range(len(items)):
        items[i] = value + i


@gl.struct
class Pair:
    left: int
    right: int = 7

    UNIT = 100

    def swap(self):
        self.left, self.right = self.right, self.left

    def swap_twice_and_add(self, amount):
        self.swap()
        self.swap()
        self.left += amount

    @property
    def total(self):
        return self.left + self.right * self.UNIT

    @staticmethod
    def of(x):
        return Pair(x, right=-x)

    def __add__(self, other):
        return Pair(self.left + other.left, self.right + other.right)


@both
def assigned_in_both_arms(x):
    if x > 0:
        y = 1
    elif x < -3:
        y = x
    else:
        y = 2
    return y


@both
def variables_outlive_their_loop(x):
    for i in range(abs(x) + 1):
        last = i * x
    return last + i


@both
def loop_variable_can_be_changed(x):
    total = 0
    for i in range(4):
        i += x
        total += i
    return total


@both
def while_true_and_else(x):
    while True:
        x += 3
        if x > 4:
            break
    for k in range(2, x):
        if x % k == 0:
            break
    else:
        return -x
    return k


@both
def lists(x):
    items = [0] * 5
    fill(items, x)
    items[x % 5] *= 2
    other = [k * k for k in range(5)]
    items, other = other, items
    grid = [[1, 2], [3, x]]
    grid[x % 2][-1] += 10
    return sum(other) + items[-1] + other[x % 3 - 3] + max(other) + grid[1][1] + len(grid)


@both
def a_list_has_one_identity(x):
    items = [1, 2]
    same = items
    same[0] = x
    return items[0]


@both
def iteration(x):
    total = 0
    for index, prime in enumerate(PRIMES, start=1):
        total += index * prime * x
    for dx, dy in OFFSETS:
        total += dx * x + dy
    for a, b in zip(reversed(range(x)), [x, 2, 3], strict=False):
        total = total * 2 + a * b
    for k, item in enumerate(range(x, 9, 4)):
        total += k * item
    return total


@both
def constants(x):
    if SETTINGS["mode"] == "double":
        x *= 2
    return PRIMES[x % 4] + TABLE[x % 3][x % 4] + TABLE[-1, 1] + SETTINGS["scale"] + Colour.BLUE + len(PRIMES[1:])


@both
def functions_as_values(x):
    def shift(value, by=x):
        return value + by + later

    later = x * x
    nested = twice(lambda a: twice(lambda b: b - x, a), 1)
    return twice(scaled, x) + twice(shift, 1) + nested + five_times(x, plus=1)


@both
def tuples(x):
    pair = (x, (x + 1, 2))
    if x > 2:
        pair = (0, (x, x))
    a, (b, c) = pair
    q, r = divmod(a + b, -3) if x % 2 else (1, c)
    return q * 100 + r + scaled(*pair[1]) + ((a, b) == (0, 3))


@both
def structs(x):
    pair = Pair(x) + Pair.of(2)
    for _ in range(x % 3):
        pair.swap()
    pair.swap_twice_and_add(5)
    return pair.total


@both
def short_circuits(x):
    calls = [0]

    def count(result):
        calls[0] += 1
        return result

    if count(x > 0) and count(x > 2) or count(x == -1):
        calls[0] += 10
    return calls[0] + 100 * (count(-3) < count(x) < count(2)) + 1000 * calls[0]


@both
def assignment_expressions(x):
    total = 0
    while (x := x - 2) > 0:
        total += x
    return total + (y := x * 2) + y


@both
def shifts_do_not_wrap(x):
    return (x >> 40) + (x >> (x + 40)) + (0 << (x + 40)) + (1 << abs(x))


@pytest.mark.parametrize("function", BOTH, ids=lambda function: function.__name__)
def test_as_in_python(function, device):
    assert mapped(function, range(-6, 9), device=device) == [function(x) for x in range(-6, 9)]


def test_float_functions_as_in_python(device):
    def function(x):
        powers = x**3 + (-2.0) ** math.floor(x) + abs(x) ** 0.5 + abs(x) ** 1.7 + 2**x + (x + 0.1) ** -2
        angles = math.atan2(x, 2) + math.hypot(x, 1) + math.log(abs(x) + 1, 3) + np.sin(x) + math.copysign(2, x)
        return powers + angles + math.pi * math.isfinite(x) + math.isnan(x) + min(x, math.inf)

    inputs = [-2.5, -1.0, 0.0, 0.25, 3.0]
    assert mapped(function, inputs, np.float32, device=device) == pytest.approx([function(x) for x in inputs], 1e-4)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.uint16, np.uint32, np.int64, np.uint64])
def test_integers_of_each_size(dtype, device):
    def function(x):
        return (x // 3 + x % 5 + (x >> 2) + min(x, 9) // 4 + (x > -1) + (x < 1 << 70)) ^ 1

    limits = np.iinfo(dtype)
    inputs = [limits.min, limits.min + 1, 0, 17, limits.max]
    assert mapped(function, inputs, dtype, device=device) == [function(x) for x in inputs]


def test_a_literal_takes_the_type_that_it_meets(device):
    def doubles(x):
        total, tenth = 0.0, 0.1
        for _ in range(3):
            total += scaled(x, 0.1) * tenth
        return total

    def hashed(x):
        state = 0
        for k in range(3):
            state = (state + x + k) * 0x9E3779B9
        return state

    assert mapped(doubles, [1 / 3], np.float64, device=device) == pytest.approx([doubles(1 / 3)], 1e-14)
    assert mapped(hashed, [4_000_000_000], np.uint32, device=device) == [hashed(4_000_000_000) % 2**32]
    assert mapped(lambda x: x * 0.5 + 1, [3], np.float16, device=device) == [2.5]
    assert mapped(lambda x: x < gl.u32(0xFFFFFFFF), [-1, 5], device=device) == [1, 1]


def test_types_as_arguments(device):
    def halved(kind, x):
        items = gl.local(kind, 2)
        items[1] = kind(x)
        return items[1] // 2 if isinstance(items[1], int) else type(items[1])(0.5) * items[1]

    assert mapped(lambda x: halved(gl.i32, x) + halved(gl.f32, x), [5], np.float32, device=device) == [4.5]


def test_vectors_and_matrices(device):
    turn = gl.mat2x2f(0, 1, -1, 0)

    @gl.compute
    def kernel(out: gl.Array[gl.vec4f], v: gl.vec3f, m: gl.mat3x3f):
        w = gl.vec4f(v.zy, 1, 2)
        w.xz = w.zx
        w.a += 1
        for i in range(2):
            w[i - 2] *= 2
        out[0] = w
        out[1] = gl.vec4f(m @ v, v @ v)
        out[2] = gl.vec4f((m.T @ m / 2)[1], gl.clamp(v, 0, 2).z)
        out[3].xy = turn @ v.xy
        out[3].zw = gl.vec2i(-7, 7) // gl.vec2i(v.yy) + gl.select(0, 10, v.xy > 1)
        out[4] = gl.vec4f(gl.mix(v, gl.vec3f(0), 0.5), any(v > 2) + gl.count_one_bits(gl.bitcast(gl.u32, v.x)))

    out, v, m = (
        np.zeros((5, 4), np.float32),
        np.array([1, 2, 3], np.float32),
        np.arange(9, dtype=np.float32).reshape(3, 3),
    )
    kernel.launch(out, v, m, threads=1, device=device)
    expected = [[1, 2, 6, 6], [*(v @ m), 14], [*(m @ m.T / 2)[1], 2], [-2, 1, -4, 13], [0.5, 1, 1.5, 8]]
    np.testing.assert_array_equal(out, expected)
    check_on_all_targets(kernel.shader)


def test_arrays_of_several_axes(device):
    def total(row: gl.Array[gl.i32]):
        result = 0
        for item in row:
            result += item
        return result

    @gl.compute(workgroup_size=(2, 2))
    def kernel(a: gl.Array[gl.i32, 3], out: gl.Array[gl.i32, 2]):
        i, j, _ = gl.global_id()
        out[i][j] = total(a[i, j]) + a[-1, j - 1, -2] + a.shape[2] * a.size + a.ndim + len(a[0])

    a, out = np.arange(60, dtype=np.int32).reshape(3, 5, 4), np.zeros((5, 3), np.int32).T
    kernel.launch(a, out, threads=out.shape, device=device)
    np.testing.assert_array_equal(out, a.sum(-1) + np.roll(a[-1, :, -2], 1) + 240 + 3 + 5)


def test_a_method_changes_an_element_in_place(device):
    @gl.compute
    def kernel(pairs: gl.Array[Pair], extra: Pair):
        i = gl.global_id().x
        pairs[i].swap()
        pairs[i].swap_twice_and_add(extra.total)

    pairs = np.array([(1, 2), (3, 4)], Pair.dtype)
    kernel.launch(pairs, Pair(5), threads=2, device=device)
    assert pairs.tolist() == [(707, 1), (709, 3)]
    check_on_all_targets(kernel.shader)


def test_atomics_and_workgroup_memory(device):
    seen = gl.shared(gl.u32, 4)

    def count(bins, value):
        gl.atomic_add(bins[value % 4], 1)

    @gl.compute(workgroup_size=32)
    def kernel(values: gl.Array[gl.i32], bins: gl.Array[gl.u32], most: gl.Array[gl.Atomic[gl.i32]]):
        value = values[gl.global_id().x]
        count(seen, value)
        gl.atomic_max(most, 0, value)
        old, exchanged = gl.atomic_compare_exchange_weak(most[1], 0, 5)
        gl.workgroup_barrier()
        if gl.local_index() < len(seen):
            gl.atomic_add(bins[gl.local_index()], seen[gl.local_index()])

    values, bins, most = np.arange(-30, 98, dtype=np.int32) ** 2, np.zeros(4, np.uint32), np.zeros(2, np.int32)
    kernel.launch(values, bins, most, threads=128, device=device, debug=device == "cpu")
    assert (bins.tolist(), most.tolist()) == ([64, 64, 0, 0], [97**2, 5])
    check_on_all_targets(kernel.shader)


def test_subgroups(device):
    @gl.compute(workgroup_size=64)
    def kernel(out: gl.Array[gl.i32]):
        lane = gl.subgroup_invocation_id()
        out[gl.global_id().x] = gl.subgroup_add(1) - gl.subgroup_size() + gl.subgroup_shuffle(lane, lane ^ 1) - lane

    out = np.zeros(64, np.int32)
    kernel.launch(out, workgroups=1, device=device)
    assert out.tolist() == [1, -1] * 32


def test_textures(device):
    @gl.compute(workgroup_size=(2, 2))
    def kernel(source: gl.Texture2D[gl.f32], sampler: gl.Sampler, target: gl.StorageTexture2D["rgba32float"]):  # noqa: F821
        pixel, size = gl.global_id().xy, gl.texture_dimensions(source)
        mirrored = gl.texture_load(source, (size.x - 1 - pixel.x, pixel.y), 0)
        gl.texture_store(target, pixel, mirrored + gl.texture_sample_level(source, sampler, (pixel + 0.5) / size, 0))

    source, target = np.arange(48, dtype=np.float32).reshape(3, 4, 4), np.zeros((3, 4, 4), np.float32)
    kernel.launch(source, gloam.Sampler(), target, threads=(4, 3), device=device)
    np.testing.assert_array_equal(target, source + source[:, ::-1])
    check_on_all_targets(kernel.shader)


def test_the_interface_of_a_vertex_and_a_fragment_shader():
    @gl.struct
    class Between:
        position: gl.vec4f
        uv: Annotated[gl.vec2f, gl.location(3)]
        layer: gl.i32
        tint: gl.Flat[gl.vec3f]

    @gl.struct
    class Pixel:
        colour: gl.vec4f
        frag_depth: gl.f32

    @gl.vertex
    def place(point: gl.vec3f, offsets: gl.Array[gl.vec2f], scale: gl.PushConstant[gl.f32]):
        return Between(gl.vec4f(point * scale, 1), offsets[gl.instance_index()], gl.vertex_index(), point)

    @gl.fragment
    def shade(
        given: Between, picture: Annotated[gl.Texture2DArray[gl.f32], gl.binding(2, 5)], sampler: gl.Sampler
    ) -> Pixel:
        colour = gl.texture_sample(picture, sampler, given.uv, given.layer) + gl.fwidth(gl.frag_coord())
        if colour.a < 0.5 or not gl.front_facing():
            gl.discard()
        return Pixel(colour * gl.vec4f(given.tint, 1), given.position.z)

    shader = gl.shader(place, shade)
    check_on_all_targets(shader)
    outputs = shader.lower().entry_points[0].outputs
    assert [(each.builtin or each.location, each.interpolation) for each in outputs[1:]] == [
        (3, "perspective"),
        (0, "flat"),
        (1, "flat"),
    ]
    slots = {
        name: (shader.bindings[name].group, shader.bindings[name].binding) for name in ("offsets", "picture", "sampler")
    }
    assert slots == {"offsets": (0, 0), "picture": (2, 5), "sampler": (1, 0)}


def test_calling_wgsl(device):
    library = gloam.parse("""
        struct Pair { left: i32, right: i32 }
        const WEIGHTS = array(1, 10, 100);
        var<private> calls = 0;
        fn weigh(x: i32) -> i32 { calls++; return x * WEIGHTS[x % 3]; }
        fn flip(pair: Pair) -> Pair { return Pair(weigh(pair.right), pair.left); }
        fn count(into: ptr<function, i32>) { *into += calls; }
        fn ends(items: array<i32, 3>) -> i32 { return items[0] + items[2]; }""")
    flip = gl.function(lambda pair: library.flip(pair))

    def function(x):
        total = library.call("weigh", x) + flip(Pair(1, x)).left + library["ends"]([x, 0, 5])
        library.count(total)
        return total

    assert mapped(function, [3, 4, 5], device=device) == [16, 91, 1012]


def test_every_built_in_has_a_name_that_editors_can_see():
    from gloam.front.python.builtin_calls import BUILTINS
    from gloam.front.python.library import INTRINSICS
    from gloam.front.python.stage_values import VALUES

    names = {*BUILTINS, *INTRINSICS, *(each.function for each in VALUES.values())}
    with open(gl.__file__, encoding="utf-8") as file:
        written = {line.partition(" = ")[0] for line in file}
    assert names <= written
    assert all(getattr(gl, name).name == name for name in names)


def test_a_typed_function_can_be_called_from_the_host():
    @gl.function
    def split(v: gl.vec2f, by: float = 2) -> tuple[float, int]:
        return gl.length(v) / by, int(v.x)

    assert split((3, 4)) == (2.5, 3)
    assert split(np.array([[3, 4], [6, 8]], np.float32), by=1)[0].tolist() == [5, 10]


def test_many_variables_that_need_hints():
    head = "from gloam import lang as gl\n@gl.compute\ndef k(a: gl.Array[gl.u32]):\n"
    step = "    t{n} = 0\n    for i in range(3):\n        t{n} += a[i]\n        last{n} = t{n}\n    a[3] += last{n}\n"
    shader, numbers = (
        gloam.parse(head + "".join(step.format(n=n) for n in range(300)), "python"),
        np.uint32([1, 2, 3, 0]),
    )
    shader.run("k", {"a": numbers}, device="cpu")
    assert numbers[3] == 1800


def test_a_long_expression_is_compiled_and_a_longer_one_refused():
    head = "from gloam import lang as gl\n@gl.compute\ndef k(a: gl.Array[int]):\n    a[0] = "
    for terms, codes in [(400, []), (700, ["limit"])]:
        text = head + " + ".join(["a[1]"] * terms)
        assert [each.code for each in gloam.check(text, "python")] == codes
    compile_checked(gloam.parse(text.replace(" + a[1]" * 300, "", 1), "python"))
