"""What `Shader.run` takes for buffers, and what it refuses."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gloam
from gloam.devices.protocol import Buffer

SCALE = gloam.parse("""
override bias = 0.0;
@group(0) @binding(0) var<uniform> gain: f32;
@group(0) @binding(1) var<storage> given: array<f32>;
@group(2) @binding(7) var<storage, read_write> scaled: array<f32>;
@group(3) @binding(0) var<uniform> unused: mat4x4f;
@compute @workgroup_size(8) fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&scaled) { scaled[id.x] = given[id.x] * gain + bias; }
}""")
PARTICLES = gloam.parse("""
struct Particle { place: vec3f, hits: u32, velocity: vec3f }
struct Step { seconds: f32, turn: mat3x3f }
@group(0) @binding(0) var<uniform> step: Step;
@group(0) @binding(1) var<storage, read_write> particles: array<Particle>;
@compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {
    particles[id.x].place += step.turn * particles[id.x].velocity * step.seconds;
    particles[id.x].hits++;
}""")
STEP = {"seconds": 2, "turn": [[0, 1, 0], [0, 0, 1], [1, 0, 0]]}


def floats(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def kernel(type, body, prefix=""):
    declaration = f"@group(0) @binding(0) var<storage, read_write> data: {type};"
    return gloam.parse(f"{prefix} {declaration} @compute @workgroup_size(1) fn main() {{ {body} }}")


def test_bindings_go_by_name_or_number_and_unused_ones_are_optional(device):
    scaled = np.zeros(10, np.float32)
    results = SCALE.run("main", {"gain": 3, (0, 1): floats(10), (2, 7): scaled}, 2, {"bias": 1}, device)
    assert scaled.tolist() == (floats(10) * 3 + 1).tolist()
    assert list(results) == ["scaled"] and results["scaled"] is scaled
    SCALE.run(None, {"gain": 2, "given": floats(10), "scaled": scaled, "unused": 0}, 2, device=device)
    assert scaled.tolist() == (floats(10) * 2).tolist()


def test_results_of_plain_values_are_returned(device):
    results = SCALE.run("main", {"gain": 0.5, "given": [2, 4, 6], "scaled": [0, 0, 0]}, device=device)
    assert results["scaled"].tolist() == [1, 2, 3]


def test_launches_of_changing_sizes(device):
    for count in (8, 8, 3, 20, 8):
        scaled = np.zeros(count, np.float32)
        SCALE.run("main", {"gain": count, "given": floats(count), "scaled": scaled}, 3, device=device)
        assert scaled.tolist() == (floats(count) * count).tolist()


def test_no_workgroups_do_nothing(device):
    scaled = floats(4)
    SCALE.run("main", {"gain": 9, "given": floats(4), "scaled": scaled}, (1, 0), device=device)
    assert scaled.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("select", [np.transpose, np.flip, lambda whole: whole[::2, 1:3], lambda whole: whole[:, 0]])
def test_arrays_that_are_not_contiguous(device, select):
    given, whole, expected = select(floats(4, 6)), np.zeros((4, 6), np.float32), np.zeros((4, 6), np.float32)
    SCALE.run("main", {"gain": 2, "given": given, "scaled": select(whole)}, 3, device=device)
    select(expected)[...] = given * 2
    np.testing.assert_array_equal(whole, expected)


def test_one_array_can_be_both_read_and_written(device):
    both = floats(5)
    SCALE.run("main", {"gain": 2, "given": both[::-1], "scaled": both}, device=device)
    assert both.tolist() == [8, 6, 4, 2, 0]


OWN_DTYPE = np.dtype([("place", "f4", 3), ("hits", "u4"), ("velocity", "f4", 3), ("padding", "u4")])


@pytest.mark.parametrize("dtype", [PARTICLES.bindings["particles"].dtype, OWN_DTYPE])
def test_structs(device, dtype):
    particles = np.zeros(2, dtype)
    particles["velocity"] = floats(2, 3)
    PARTICLES.run("main", {"step": STEP, "particles": particles}, 2, device=device)
    assert particles["place"].tolist() == [[4, 0, 2], [10, 6, 8]]
    assert particles["hits"].tolist() == [1, 1]


@pytest.mark.parametrize("lanes", [3, 4])
def test_vec3_arrays_with_or_without_their_padding(device, lanes):
    data, expected = floats(4, lanes), floats(4, lanes)
    kernel("array<vec3f>", "data[3] = data[1].zyx * f32(arrayLength(&data));").run(
        "main", {"data": data}, device=device
    )
    expected[3, :3] = expected[1, 2::-1] * 4
    np.testing.assert_array_equal(data[:, :3], expected[:, :3])


def test_raw_bytes(device):
    data = bytearray(8)
    kernel("vec2u", "data.y = 0x04030201;").run("main", {"data": data}, device=device)
    assert data == b"\0\0\0\0\1\2\3\4"


def test_f16(device):
    data = np.array([1.5, 2, 0, 0], np.float16)
    kernel("array<f16>", "data[2] = data[0] * data[1];", "enable f16;").run("main", {"data": data}, device=device)
    assert data.tolist() == [1.5, 2, 3, 0]


def test_an_odd_number_of_f16_is_counted_exactly_or_refused(device):
    data, shader = np.zeros(3, np.float16), kernel("array<f16>", "data[2] = f16(arrayLength(&data));", "enable f16;")
    if device.name == "wgpu":
        with pytest.raises(gloam.ShaderError, match="multiple of 4"):
            shader.run("main", {"data": data}, device=device)
    else:
        assert shader.run("main", {"data": data}, device=device)["data"].tolist() == [0, 0, 3]


def test_workgroup_memory_starts_as_zero(device):
    shader = kernel("array<u32>", "data[0] |= shared_sum; shared_sum = ~data[1];", "var<workgroup> shared_sum: u32;")
    for _ in range(20):
        assert shader.run("main", {"data": [0, 0]}, device=device)["data"][0] == 0


def test_a_struct_is_placed_by_the_alignment_of_its_members(device):
    shader = kernel(
        "Outer", "data.inner.x = 7;", "struct Inner { @align(32) x: u32 } struct Outer { y: u32, inner: Inner }"
    )
    assert shader.run("main", {"data": np.zeros(16, np.uint32)}, device=device)["data"].nonzero()[0].tolist() == [8]


def test_immediates(device):
    shader = kernel("vec2i", "data += pushed;", "var<immediate> pushed: vec2i;")
    data = np.zeros(2, np.int32)
    for pushed in ([1, -2], [10, 20]):
        shader.run("main", {"data": data, "pushed": pushed}, device=device)
    assert data.tolist() == [11, 18]


def test_subgroups(device):
    shader = gloam.parse("""
    enable subgroups;
    @group(0) @binding(0) var<storage, read_write> data: array<array<u32, 9>>;
    @compute @workgroup_size(128) fn main(
        @builtin(local_invocation_index) i: u32, @builtin(subgroup_invocation_id) lane: u32,
        @builtin(subgroup_size) size: u32,
    ) {
        data[i] = array(size, lane, subgroupAdd(i), subgroupExclusiveAdd(i), subgroupMax(i), subgroupShuffleXor(i, 1),
                        subgroupBroadcastFirst(i), countOneBits(subgroupBallot(lane < 3).x), u32(subgroupElect()));
    }""")
    data = shader.run("main", {"data": np.zeros((128, 9), np.uint32)}, device=device)["data"]
    size = int(data[0, 0])
    i = np.arange(128).reshape(-1, size)
    expected = [size, i % size, i.sum(1)[:, None], i.cumsum(1) - i, i[:, -1:], i ^ 1, i[:, :1], 3, i % size == 0]
    np.testing.assert_array_equal(data, np.stack(np.broadcast_arrays(*expected), -1).reshape(128, 9))


def test_arrays_stay_on_the_device(device):
    one, other = gloam.to_device(floats(2, 4), device), gloam.to_device(np.zeros((2, 4), np.float32), device)
    for _ in range(3):
        SCALE.run("main", {"gain": 2, "given": one, "scaled": other})
        one, other = other, one
    assert one.device is device
    np.testing.assert_array_equal(one.numpy(), floats(2, 4) * 8)
    np.testing.assert_array_equal(other, floats(2, 4) * 4)


def test_an_array_follows_the_launch_to_another_device(device, vulkan):
    scaled = gloam.to_device(floats(4), vulkan)
    SCALE.run("main", {"gain": 1, "given": [7, 7, 7, 7], "scaled": scaled}, device=device)
    assert scaled.device is device and scaled.numpy().tolist() == [7, 7, 7, 7]


def test_threads_share_a_shader(device):
    def launch(gain):
        return SCALE.run("main", {"gain": gain, "given": [1], "scaled": [0]}, device=device)["scaled"][0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(launch, range(60))) == list(range(60))


def test_launches_leave_no_buffers_behind(device):
    def buffers_after(launches):
        for count in range(1, launches):
            SCALE.run("main", {"gain": 1, "given": floats(count), "scaled": floats(count)}, device=device)
        gc.collect()
        return sum(issubclass(type(each), Buffer) for each in gc.get_objects())

    assert buffers_after(5) == buffers_after(50)


READ_ONLY = np.broadcast_to(np.float32(0), 4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"given": None}, "`given` is not given: the entry point needs `array<f32>` at group 0, binding 1"),
        ({"given": np.zeros(4)}, "`given` needs an array of float32, not of float64"),
        ({"given": np.zeros(4, ">f4")}, "`given` needs an array of float32, not of >f4"),
        ({"given": floats(0)}, "`given` needs at least 4 bytes (1 of float32), but the array has 0"),
        ({"given": object()}, "`given` needs an array of float32, not of object"),
        ({"gain": "two"}, "`gain` cannot take this value"),
        ({"gain": floats(1 << 16)}, "`gain` has 262144 bytes, and the vulkan device takes at most"),
        ({"scaled": READ_ONLY}, "`scaled` is written by the shader, but the array is read-only"),
        ({"gian": 1}, "did you mean `gain`?"),
        ({(5, 5): 1}, "there is no binding (5, 5)"),
        ({(0, 0): 1}, "`gain` is given twice"),
        ({"workgroups": 1 << 40}, "too many workgroups: 1099511627776 along x"),
        ({"workgroups": (1, -1)}, "`workgroups` needs one to three whole numbers"),
        ({"workgroups": 1.5}, "`workgroups` needs one to three whole numbers"),
    ],
)
def test_refusals_leave_the_arrays_untouched(vulkan, change, message):
    scaled = floats(4)
    bindings = {"gain": 2, "given": floats(4), "scaled": scaled} | change
    with pytest.raises(gloam.ShaderError) as refusal:
        SCALE.run("main", bindings, bindings.pop("workgroups", 1), device=vulkan)
    assert message in str(refusal.value) and refusal.value.diagnostics[0].line > 0
    assert scaled.tolist() == [0, 1, 2, 3]


PACKED = np.dtype([("place", "f4", 3), ("hits", "u4"), ("velocity", "f4", 3)])
SWAPPED = np.dtype([("velocity", "f4", 3), ("hits", "u4"), ("place", "f4", 3), ("padding", "u4")])


@pytest.mark.parametrize("particles", [np.zeros(8, PACKED), np.zeros(8, SWAPPED), floats(8, 8)])
def test_structs_with_another_layout_are_refused(particles):
    with pytest.raises(gloam.ShaderError, match="`particles` needs an array laid out as `array<Particle>`"):
        PARTICLES.run("main", {"step": STEP, "particles": particles})


@pytest.mark.parametrize(
    ("type", "data", "message"),
    [
        ("array<f32, 8>", floats(7), "needs at least 32 bytes"),
        ("array<vec3f, 8>", floats(7, 3), "needs at least 8 elements"),
        ("array<vec4f>", floats(10), "elements of 16 bytes"),
        ("array<Pair>", floats(4, 6), r"give it the shape \(n, 8\)"),
    ],
)
def test_arrays_of_the_wrong_extent_are_refused(type, data, message):
    with pytest.raises(gloam.ShaderError, match=message):
        kernel(type, "data[0] = data[1];", "struct Pair { a: vec3f, b: vec3f }").run("main", {"data": data})


def test_two_results_cannot_share_memory():
    shader = kernel("f32", "data = 1; more = 2;", "@group(0) @binding(1) var<storage, read_write> more: f32;")
    both = floats(2)
    with pytest.raises(gloam.ShaderError, match="are given the same memory"):
        shader.run("main", {"data": both, "more": both[1:]})


def test_a_workgroup_that_is_too_large_is_refused(device):
    shader = kernel("f32", "data = huge[1].x;", "var<workgroup> huge: array<vec4f, 25000>;")
    with pytest.raises(gloam.ShaderError, match="400000 bytes of memory"):
        shader.run("main", {"data": 0}, device=device)


def test_only_compute_entry_points_run():
    shader = gloam.parse("@fragment fn main() {}")
    with pytest.raises(gloam.ShaderError, match="`main` is a fragment entry point"):
        shader.run("main")
    with pytest.raises(gloam.ShaderError, match="has no compute entry point"):
        shader.run()


def test_debugging_neither_moves_an_array_nor_leaves_half_a_result(device):
    data = gloam.to_device(floats(2), device)
    with pytest.raises(gloam.ShaderError, match="out of bounds"):
        kernel("array<f32>", "data[0] = 7; data[2] = 8;").run("main", {"data": data}, debug=True)
    assert (data.device, data.numpy().tolist()) == (device, [0, 1])
    shader = kernel("array<f32>", "bump();", "fn bump() { data[0] += 7; }")
    shader.run("main", {"data": data}, debug=True)
    shader.call("bump", bindings={"data": data})
    assert (data.device, data.numpy().tolist()) == (device, [14, 1])


def test_one_record_of_an_array_is_changed_in_place(device):
    shader = kernel("Pair", "data.b = 5;", "struct Pair { a: f32, b: u32 }")
    pairs = np.ones(2, shader.bindings["data"].dtype)
    shader.run("main", {"data": pairs[1]}, device=device)
    assert pairs.tolist() == [(1, 1), (1, 5)]


def test_a_broadcast_array_cannot_take_results():
    data, _ = np.broadcast_arrays(np.float32(3), floats(4))
    with pytest.raises(gloam.ShaderError, match="broadcast"):
        kernel("array<f32>", "data[0] = 1;").run("main", {"data": data}, device="cpu")


@pytest.mark.parametrize("arguments", [({"gain": 1},), ("main", [1, 2])])
def test_bindings_in_the_wrong_place_or_form(arguments):
    with pytest.raises(TypeError, match="a dict of bindings"):
        SCALE.run(*arguments)


def test_indices_and_shifts_stay_in_range(device):
    source = """struct S { items: array<i32, 2>, next: i32, index: i32 }
        @group(0) @binding(0) var<storage, read_write> s: S;
        @compute @workgroup_size(1) fn main() { var amount = 32u; s.items[s.index] = s.index << amount; }"""
    words = np.int32([0, 0, 0, 2])
    gloam.parse(source).run("main", {"s": words.view(np.uint8)}, device=device)
    assert words.tolist() == [0, 2, 0, 2]
