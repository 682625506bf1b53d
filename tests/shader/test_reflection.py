import subprocess
import sys

import numpy as np
import pytest

import gloam

SCENE = gloam.parse("""
struct Light { position: vec3f, power: f32, turn: mat3x3f, @align(32) on: u32 }
struct Scene { ambient: vec2f, lights: array<Light> }
struct Unused { a: f32, b: vec4f }
@group(0) @binding(1) var<storage, read_write> scene: Scene;
@group(0) @binding(0) var<uniform> light: Light;
@group(0) @binding(2) var<storage> points: array<vec3f>;
@group(0) @binding(3) var<storage, read_write> spare: array<atomic<i32>, 2>;
@group(2) @binding(0) var picture: texture_2d<f32>;
@group(2) @binding(1) var smoothly: sampler;
@group(2) @binding(2) var table: texture_2d_array<f32>;
@group(2) @binding(3) var canvas: texture_storage_2d<rgba8unorm, write>;
@id(7) override width = 8u;
override twice = width * 2;

fn look(t: texture_2d<f32>) -> vec4f { return textureSampleLevel(t, smoothly, vec2f(), 0); }
@compute @workgroup_size(width, 2) fn step(@builtin(global_invocation_id) id: vec3u) {
    scene.ambient = points[0].xy * light.power;
    textureStore(canvas, id.xy, textureLoad(table, id.xy, 0, 0));
}
@fragment fn shade(@location(1) @interpolate(flat) n: u32) -> @location(0) vec4f { return look(picture) * light.power; }
""")


def test_dtypes_have_the_offsets_and_padding():
    dtype = SCENE.bindings["light"].dtype
    assert {name: dtype.fields[name][1] for name in dtype.names} == {"position": 0, "power": 12, "turn": 16, "on": 64}
    assert dtype.itemsize == 96
    assert dtype["turn"].shape == (3, 4)
    assert np.zeros(5, SCENE.bindings["points"].dtype).shape == (5, 4)
    assert SCENE.bindings["scene"].zeros(3).nbytes == 32 + 3 * 96


def test_bindings_are_found_by_name_or_slot():
    assert list(SCENE.bindings)[:4] == ["light", "scene", "points", "spare"]
    assert SCENE.bindings[2, 3].kind == "storage_texture"
    with pytest.raises(KeyError, match="did you mean `light`"):
        SCENE.bindings["ligth"]
    with pytest.raises(TypeError, match="only a buffer"):
        SCENE.bindings["picture"].zeros()


def test_nested_values_are_packed():
    lights = [{"position": (1, 2, 3), "turn": np.eye(3)}, ((4, 5, 6), 7, range(9), True)]
    packed = SCENE.bindings["scene"].pack({"ambient": [8, 9], "lights": lights})
    words = np.frombuffer(packed.tobytes(), np.float32)
    assert words[:2].tolist() == [8, 9]
    assert words[8:24].tolist() == [1, 2, 3, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0]
    assert words[32:48].tolist() == [4, 5, 6, 7, 0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0]
    assert packed["lights"]["on"].tolist() == [0, 1]
    assert SCENE.bindings["points"].pack([(1, 2, 3)]).tolist() == [[1, 2, 3, 0]]
    assert SCENE.bindings["spare"].pack([-1, 2]).tolist() == [-1, 2]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("light", {"powr": 1}, "no member `powr`: did you mean `power`"),
        ("light", {"on": -1}, "light.on is u32, which cannot hold -1"),
        ("light", {"on": 0.5}, "cannot hold 0.5"),
        ("light", {"power": 1e99}, "cannot hold 1e"),
        ("light", {"power": "high"}, "cannot hold 'high'"),
        ("light", 3, "takes a dict"),
        ("scene", {"lights": [{}, {"position": (1, 2)}]}, r"scene.lights\[1\].position is vec3<f32>, so it takes"),
        ("points", [(1, 2, 3), (4, 5)], "one length"),
        ("points", 1, "takes a sequence"),
    ],
)
def test_a_wrong_value_is_named(name, value, message):
    with pytest.raises((ValueError, TypeError), match=message):
        SCENE.bindings[name].pack(value)


def test_entry_points_overrides_and_structs():
    reflection = SCENE.reflection
    step, shade = reflection.entry_points.values()
    assert step.workgroup_size == ("width", 2, 1)
    assert shade.bindings == ["light", "picture", "smoothly"]
    assert (shade.inputs[0].location, shade.inputs[0].interpolation) == (1, "flat")
    assert (reflection.overrides["width"].id, reflection.overrides["width"].default) == (7, 8)
    assert reflection.overrides["twice"].is_derived
    assert [member.padding for member in reflection.structs["Unused"].members] == [12, 0]


def test_bind_group_layouts():
    first, empty, third = SCENE.bind_group_layouts()
    assert [(entry["visibility"], entry["buffer"]["type"]) for entry in first] == [
        (6, "uniform"),
        (4, "storage"),
        (4, "read-only-storage"),
    ]
    assert empty == []
    assert third[0]["texture"]["sample_type"] == "float"
    assert third[2]["texture"] == {
        "sample_type": "unfilterable-float",
        "view_dimension": "2d-array",
        "multisampled": False,
    }
    assert len(SCENE.bind_group_layouts("shade")[0]) == 1


def test_one_binding_cannot_have_two_layouts():
    shader = gloam.parse("""
        @group(0) @binding(0) var<uniform> a: f32;
        @group(0) @binding(0) var<storage> b: f32;
        @compute @workgroup_size(1) fn f() { _ = a; }
        @compute @workgroup_size(1) fn g() { _ = b; }
    """)
    with pytest.raises(gloam.ShaderError, match="different layouts"):
        shader.bind_group_layouts()
    assert shader.bind_group_layouts("g")[0][0]["buffer"]["type"] == "read-only-storage"


def test_numpy_is_imported_only_for_dtypes():
    script = "import gloam, sys; gloam.parse('').bind_group_layouts(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_pack_takes_an_empty_list_and_an_array_of_its_own_dtype():
    bindings = gloam.parse("""
        struct Body { turn: mat3x3f, trail: array<vec3f, 2> }
        @group(0) @binding(0) var<storage> points: array<vec3f>;
        @group(0) @binding(1) var<storage> bodies: array<Body>;""").bindings
    assert bindings["points"].pack([]).shape == (0, 4)
    assert bindings["bodies"].pack([]).shape == bindings["bodies"].zeros(0).shape == (0,)
    packed = bindings["bodies"].pack([{"turn": np.eye(3), "trail": [[1, 2, 3], [4, 5, 6]]}])
    assert bindings["bodies"].pack(packed).tobytes() == packed.tobytes()


def test_a_binding_is_there_by_name_and_by_number():
    bindings = gloam.parse("@group(1) @binding(2) var<uniform> u: f32;").bindings
    assert [key in bindings for key in ["u", (1, 2), "v", (2, 1)]] == [True, True, False, False]
