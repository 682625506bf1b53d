"""`debug=True`."""

import itertools
import random

import numpy as np
import pytest
from execution import require_device

import gloam
from gloam.devices.cpu import races

HEAD = """@group(0) @binding(0) var<storage, read_write> data: array<f32>;
@group(0) @binding(1) var picture: texture_storage_2d<r32float, read_write>;
struct Pair { a: u32, b: array<u32, 4> }
var<workgroup> pair: Pair;
var<workgroup> count: atomic<u32>;
@compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) i: u32) {
"""


def faults(body, workgroups=1, size=8, debug=True):
    bindings = {"data": np.arange(size, dtype=np.float32), "picture": np.zeros((2, 4), np.float32)}
    try:
        gloam.parse(f"{HEAD}{body}\n}}").run("main", bindings, workgroups, debug=debug)
    except gloam.ShaderError as error:
        return error.diagnostics
    return []


@pytest.mark.parametrize(
    "body, code, message",
    [
        ("data[i * 3] = 1;", "out-of-bounds", "for `data`, which has 8 elements, in invocation (3, 0, 0)"),
        ("_ = pair.b[i32(i) - 1];", "out-of-bounds", "index -1 is out of bounds for `pair.b`"),
        ("data[i] = vec2(1., 2.)[i];", "out-of-bounds", "index 2 is out of bounds for this `vec2<f32>`"),
        ("var own: array<f32, 3>; own[i] = 1;", "out-of-bounds", "for `own`, which has 3 elements"),
        ("textureStore(picture, vec2(0, i), vec4f());", "out-of-bounds", "texel (0, 2) of `picture` is out of bounds"),
        ("pair.b[i] = 6 / (i - 2);", "division-by-zero", "division by zero, in invocation (2, 0, 0)"),
        ("pair.b[i] = 6 % i;", "division-by-zero", "remainder of division by zero"),
        ("data[i] = 1 / data[i];", "division-by-zero", "in invocation (0, 0, 0)"),
        ("data[i] = 2 * sqrt(1 - data[i]) + log(-data[i]);", "nan", "comes from `sqrt(-1.0)`, in invocation (2, 0, 0)"),
        ("pair.a = i;", "data-race", "`pair.a` is written by invocation (0, 0, 0) and written by invocation (3, 0, 0)"),
        ("pair.b[i] = pair.b[i ^ 1];", "data-race", "(0, 0, 0) and read by invocation (1, 0, 0)"),
        ("data[i] = 1; workgroupBarrier(); _ = data[i ^ 1];", "data-race", "put a storage barrier between the two"),
        ("pair.b[i] = 1; storageBarrier(); _ = pair.b[0];", "data-race", "put a workgroup barrier between the two"),
        ("textureStore(picture, vec2(i / 2, 0), vec4f());", "data-race", "texel (0, 0) of `picture` is written"),
    ],
)
def test_a_fault_is_found_and_placed(body, code, message):
    (fault,) = faults(body)
    assert (fault.code, fault.line) == (code, 7)
    assert message in str(fault)


@pytest.mark.parametrize(
    "body",
    [
        "if i * 3 < 8 { data[i * 3] = 1; }",
        "if i > 0 { data[i] = sqrt(f32(i) - 1) / f32(i); }",
        "data[i] += data[7]; data[i] *= 2;",
        "pair.b[i] = i; workgroupBarrier(); data[i] = f32(pair.b[i ^ 1]);",
        "data[i] = 1; storageBarrier(); data[i ^ 1] = 2;",
        "atomicAdd(&count, atomicLoad(&count));",
        "if i == 0 { pair.a = 3; } data[i] = f32(workgroupUniformLoad(&pair.a)); if i == 1 { pair.a = 4; }",
        "textureStore(picture, vec2(i, 0), vec4f()); textureBarrier(); _ = textureLoad(picture, vec2(0, 0));",
    ],
)
def test_sound_code_has_no_faults(body):
    assert faults(body) == []


def test_no_barrier_orders_workgroups_even_in_different_waves():
    body = "if id.x == 5 { _ = data[0]; }\nstorageBarrier();\nif id.x == 70001 { data[0] = 1; }"
    (fault,) = faults(body, 20_000)
    assert "written by invocation (70001, 0, 0) and read by invocation (5, 0, 0)" in fault.message
    assert (fault.line, fault.notes[0].place.line) == (9, 7)
    assert "different workgroups" in str(fault)


def test_each_place_is_reported_once_with_a_count():
    first, second = faults("_ = data[id.x];\n_ = data[id.x + 1];", 3)
    assert "happened 4 times" in str(first) and "happened 5 times" in str(second)


def test_an_index_that_was_kept_in_bounds_makes_no_race():
    assert [fault.code for fault in faults("data[i] = 1;", size=3)] == ["out-of-bounds"]


def test_a_race_on_a_later_pass_of_a_loop():
    (fault,) = faults("for (var n = 0u; n < 4; n++) { pair.b[i ^ (n / 3)] += 1; }")[:1]
    assert fault.code == "data-race"


def test_an_endless_loop_is_stopped_and_located():
    body = "_ = data[i + 8];\nfor (var n = i; n != 6; n += 2) {\nfor (var k = 0; k < 2; k++) {}\n}"
    earlier, endless = faults(body, debug=gloam.Debug(loop_limit=400))
    assert (earlier.code, endless.code, endless.line) == ("out-of-bounds", "endless-loop", 8)
    assert "invocation (1, 0, 0) is still in it" in endless.message
    assert faults("for (var n = 0; n < 300; n++) {}" * 2, debug=gloam.Debug(loop_limit=400)) == []


def test_only_the_cpu_device_debugs():
    require_device("vulkan")
    with pytest.raises(gloam.ShaderError, match="only the cpu device"):
        gloam.parse(HEAD + "}").run(device="vulkan", debug=True)


@pytest.mark.parametrize("seed", range(4))
def test_two_visits_to_a_cell_stand_for_all(seed):
    """Against a list of every visit, with 2 workgroups of 3 invocations."""
    chance = random.Random(seed)
    for _ in range(100):
        history, past, barriers = races.History(2), [], [0, 0]
        for _ in range(6):
            barriers[chance.randrange(2)] += chance.random() < 0.7
            kind = chance.choice([races.READ, races.READ, races.WRITE, races.ATOMIC])
            lanes = sorted(chance.sample(range(chance.choice([3, 6])), chance.choice([1, 1, 3])))
            now = [(kind, chance.randrange(2), (lane + 1, lane // 3, barriers[lane // 3], 0)) for lane in lanes]
            past += now
            expected = any(
                other_kind in races.CONFLICTS[kind]
                and cell == other_cell
                and a[0] != b[0]
                and (a[1] != b[1] or a[2] == b[2])
                for (_, cell, a), (other_kind, other_cell, b) in itertools.product(now, past)
            )
            visits = np.array([visit for _, _, visit in now], races.VISIT)
            assert bool(history.visit(kind, np.array([cell for _, cell, _ in now]), visits)) == expected


def test_a_write_to_a_component_races_with_the_whole_vector():
    def run(body):
        head = "var<workgroup> v: array<vec4u, 4>; @compute @workgroup_size(4)"
        gloam.parse(f"{head} fn main(@builtin(local_invocation_index) i: u32) {{ {body} }}").run(debug=True)

    run("v[i].x = 1; v[i][i] = 2; workgroupBarrier(); _ = v[0][i];")
    for body in ["v[0][i] = 1;", "v[i].x = 1; _ = v[i ^ 1].y;"]:
        with pytest.raises(gloam.ShaderError, match="may write them all"):
            run(body)
