"""`Shader.call`."""

import numpy as np
import pytest

import gloam

SHADER = gloam.parse("""
enable f16;
struct Ray { origin: vec3f, direction: vec3f }
struct Hit { found: bool, place: vec3f, rays: array<Ray, 2> }
override GAIN = 2.0;
var<private> calls = 10;
var<workgroup> tally: atomic<i32>;
@group(0) @binding(0) var<storage, read_write> table: array<f32>;

fn luminance(colour: vec3f) -> f32 { return dot(colour, vec3(0.25, 0.5, 0.25)); }
fn scale(v: vec2f, by: f32) -> vec2f { return v * by * GAIN; }
fn turn(m: mat3x2f, v: vec3f) -> vec2f { return m * v; }
fn flip(m: mat3x2f) -> mat2x3f { return transpose(m); }
fn halve(x: f16) -> f16 { return x / 2; }
fn wrap(x: u32) -> u32 { return x + 1; }
fn answer() -> i32 { return 42; }
fn count(by: i32) -> i32 { calls += by; atomicAdd(&tally, by); return calls + atomicLoad(&tally); }
fn trace(ray: Ray, t: f32) -> Hit { return Hit(t > 0, ray.origin + ray.direction * t, array(ray, Ray())); }
fn nearest(rays: array<Ray, 2>) -> f32 { return min(rays[0].origin.x, rays[1].origin.x); }
fn next(seed: ptr<function, vec2u>) -> u32 { (*seed).y += 1; return (*seed).x + (*seed).y; }
fn swap(i: u32, value: f32) -> f32 { let old = table[i]; table[i] = value; return old; }
fn total(values: ptr<storage, array<u32>>) -> u32 { return values[0] + arrayLength(values); }
fn look(picture: texture_2d<f32>, reader: sampler, u: f32) -> f32 {
    return textureSampleLevel(picture, reader, vec2(u, 0.5), 0).r;
}
fn ratio(a: i32, b: i32) -> i32 { return a / b; }
fn nothing(x: f32) {}
fn aim(ray: ptr<function, Ray>) { (*ray).direction.y = 0.5; }
fn add(a: ptr<function, f32>, b: ptr<function, f32>) -> f32 { return *a + *b; }
""")


def test_scalars_give_scalars():
    assert repr(SHADER.call("luminance", [4, 8, 12])) == "np.float32(8.0)"
    assert repr(SHADER.call("halve", 3)) == "np.float16(1.5)"
    assert SHADER.call("wrap", 0xFFFFFFFF) == 0
    assert SHADER.call("answer") == 42
    assert SHADER.call("nothing", 1.0) is None


def test_leading_axes_broadcast_across_waves():
    v, by = np.random.default_rng(0).random((300, 1, 2), np.float32), np.arange(250, dtype=np.float32)
    np.testing.assert_array_equal(SHADER.call("scale", v, by), v * by[:, None] * 2)
    assert SHADER.call("scale", [1, 2], [1, 2], constants={"GAIN": 3}).tolist() == [[3, 6], [6, 12]]
    assert SHADER.call("scale", np.zeros((0, 2)), 1).shape == (0, 2)


def test_matrices_are_columns():
    m = np.arange(6, dtype=np.float32).reshape(3, 2)
    np.testing.assert_array_equal(SHADER.call("turn", m, np.eye(3)), m)
    np.testing.assert_array_equal(SHADER.call("flip", [m, m + 1]), [m.T, m.T + 1])


def test_structs():
    ray = {"origin": [1, 2, 3], "direction": [0, 0, 1]}
    hits = SHADER.call("trace", ray, [-1, 2])
    assert hits["found"].tolist() == [False, True]
    assert hits["place"].tolist() == [[1, 2, 2], [1, 2, 5]]
    assert SHADER.call("nearest", hits["rays"]).tolist() == [0, 0]
    assert SHADER.call("nearest", [ray, ([7, 0, 0], [0, 0, 0])]) == 1
    assert SHADER.call("trace", [ray, ray], 1)["place"].shape == (2, 3)
    assert SHADER.call("trace", hits["rays"][0, 0], 1)["place"].tolist() == [1, 2, 4]


def test_each_call_has_its_own_variables():
    assert SHADER.call("count", [1, 2]).tolist() == [12, 14]


def test_pointers_change_their_arrays():
    seeds = np.array([[1, 10], [2, 20]], np.uint32)
    assert SHADER.call("next", seeds).tolist() == [12, 23]
    assert seeds.tolist() == [[1, 11], [2, 21]]
    assert SHADER.call("next", [1, 1]) == 3
    rays = np.zeros(2, [("origin", float, 3), ("direction", float, 3)])
    SHADER.call("aim", rays[1])
    assert rays["direction"][:, 1].tolist() == [0, 0.5]


def test_resources():
    table = np.arange(4, dtype=np.float32)
    assert SHADER.call("swap", [3, 1], [30, 10], bindings={"table": table}).tolist() == [3, 1]
    assert table.tolist() == [0, 10, 2, 30]
    assert SHADER.call("total", np.array([5, 6, 7], np.uint32)) == 8
    picture = np.array([[0, 8]], np.float32)
    assert SHADER.call("look", picture, "linear", [0.25, 0.375, 1]).tolist() == [0, 2, 8]


def test_debugging_names_the_element():
    assert SHADER.call("ratio", 7, [2, 0]).tolist() == [3, 7]
    with pytest.raises(gloam.ShaderError, match="division by zero, in element 1"):
        SHADER.call("ratio", 7, [2, 0], debug=True)


def test_fx_functions():
    source = "uniform float White = 1; float3 tint(float3 c, float t) { return lerp(c, White, saturate(t)); }"
    shader = gloam.parse(source + "int split(float x, out float rest) { rest = frac(x); return x; }", "fx")
    assert shader.call("split", 2.5).tolist() == (2, 0.5)
    assert shader.call("tint", [0, 0.5, 1], [0.5, 9]).tolist() == [[0.5, 0.75, 1], [1, 1, 1]]


@pytest.mark.parametrize(
    "call, message",
    [
        (("luminence", 1), "did you mean `luminance`?"),
        (("luminance",), "`luminance(colour: vec3<f32>)` takes 1 argument, not 0"),
        (("luminance", np.zeros((5, 4))), "takes the shape (..., 3), not (5, 4)"),
        (("luminance", 1), "takes the shape (..., 3), not ()"),
        (("luminance", [1, [2], 3]), "must all have one length"),
        (("luminance", "red"), "cannot hold 'red'"),
        (("wrap", -1), "cannot hold -1"),
        (("wrap", 1.5), "cannot hold 1.5"),
        (("halve", 1e6), "cannot hold 1000000.0"),
        (("scale", np.zeros((3, 2)), np.zeros(4)), "`v` (3,), `by` (4,)"),
        (("trace", {"origin": [0, 0, 0]}, 1), "a dict or a structured array of origin, direction"),
        (("next", np.broadcast_to(np.uint32(0), 2)), "must be writable"),
        (("next", np.zeros(2, np.uint8)), "one of uint8 does not"),
        (("aim", np.zeros(2, [("origin", float, 3), ("direction", int, 3)])), "must hold any `Ray`"),
        (("add", *[np.zeros(2)] * 2), "must not share memory"),
        (("swap", 0, 0), "`table` is not given"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(gloam.ShaderError) as caught:
        SHADER.call(*call)
    assert message in str(caught.value)
