"""What a host chooses and is told: slots, versions, overrides and refusals."""

import gc
import pickle
from pathlib import Path

import numpy as np
import pytest
from back.text import targets

import gloam

BODIES = gloam.load(Path(__file__).parent / "snapshots" / "bodies.wgsl")
SHADOWS = gloam.load(Path(__file__).parent / "snapshots" / "shadows.wgsl")


def places(text):
    return {name: (slot.kind, slot.group, slot.index) for name, slot in text.slots.items()}


def refusal(translate, *arguments, **options):
    with pytest.raises(gloam.ShaderError) as raised:
        translate(*arguments, **options)
    (diagnostic,) = raised.value.diagnostics
    return diagnostic


def test_metal_tells_its_slots_names_and_sizes():
    text = pickle.loads(pickle.dumps(BODIES.to_msl()))
    assert places(text) == {"bodies": ("buffer", 0, 0), "settings": ("buffer", 0, 1), "@buffer_sizes": ("buffer", 0, 2)}
    assert (text.entry_names, text.workgroup_sizes) == ({"main": "main_"}, {"main": (64, 1, 1)})
    assert (text.sized_buffers, text.overrides, text.version) == (["bodies"], {"gravity": 0}, "2.3")


def test_a_binding_map_moves_resources_and_the_rest_make_room():
    text = BODIES.to_msl(binding_map={"settings": 0, "@buffer_sizes": 30})
    assert {name: slot.index for name, slot in text.slots.items()} == {"bodies": 1, "settings": 0, "@buffer_sizes": 30}
    assert "constant Settings& settings [[buffer(0)]]" in text
    assert "register(u5, space2)" in BODIES.to_hlsl(binding_map={"0,0": [2, 5]})
    assert "@group(0) @binding(7) var<uniform> settings" in BODIES.to_wgsl(binding_map={(0, 1): 7})
    assert "set = 3, binding = 4" in BODIES.to_glsl(binding_map={"bodies": (3, 4)})


@pytest.mark.parametrize(
    ("binding_map", "message"),
    [
        ({"bodys": 1}, "did you mean `bodies`"),
        ({"@bufer_sizes": 1}, "no binding '@bufer_sizes'"),
        ({"bodies+settings": 1}, "not a texture and its sampler"),
        ({"9" * 5000 + ",0": 1}, "no binding"),
        ({"3,3": 1}, "no binding"),
        ({"bodies": -1}, "cannot be bound at -1"),
        ({"bodies": "1"}, "cannot be bound at"),
        ({"bodies": 1, "settings": 1}, "would both be bound at buffer 1"),
        ({"bodies": 31}, "only 31"),
    ],
)
def test_a_wrong_binding_map_is_refused(binding_map, message):
    assert message in refusal(BODIES.to_msl, binding_map=binding_map).message


def test_argument_buffers_are_one_for_each_group():
    slots = places(SHADOWS.to_msl(argument_buffers=True, binding_map={"@group1": 5}))
    assert (slots["nearer"], slots["@group0"], slots["@group1"]) == (
        ("argument", 1, 3),
        ("buffer", 0, 0),
        ("buffer", 0, 5),
    )


def test_opengl_stages_agree_on_their_units():
    shader = gloam.parse("""
        @group(0) @binding(3) var picture: texture_2d<f32>;
        @group(0) @binding(4) var sharply: sampler;
        @group(1) @binding(0) var smoothly: sampler;
        fn look(s: sampler) -> vec4f { return textureSampleLevel(picture, s, vec2f(), 0); }
        @vertex fn first() -> @builtin(position) vec4f { return look(smoothly); }
        @fragment fn second() -> @location(0) vec4f { return look(sharply) + look(smoothly); }""")
    first, second = (shader.to_glsl(entry, profile="opengl") for entry in ("first", "second"))
    assert places(first) == {"picture+smoothly": ("texture", 0, 1)}
    assert places(second) == {"picture": ("texture", 0, 0), "picture+smoothly": ("texture", 0, 1)}
    assert second.slots["picture"].sampler == "sharply"


def test_the_version_is_the_oldest_that_will_do_unless_chosen():
    shader = gloam.parse("""enable f16;
        @group(0) @binding(0) var<storage, read_write> x: f16;
        @compute @workgroup_size(1) fn main() { x *= 2; }""")
    assert (BODIES.to_hlsl().version, shader.to_hlsl().version) == ("5.1", "6.2")
    assert shader.to_hlsl(shader_model="6.6").version == "6.6"
    found = refusal(shader.to_hlsl, shader_model="5.1")
    assert (found.code, found.line) == ("unsupported", 3)
    assert "before shader model 6.2" in found.message
    assert refusal(shader.to_glsl, profile="es").line == 2
    with pytest.raises(ValueError, match="choose from"):
        shader.to_msl(version="1.0")


def test_overrides_stay_open_where_they_can():
    shader = gloam.parse("""
        @id(4) override width = 8u;
        override area = width * width;
        var<workgroup> tile: array<f32, area + 1>;
        @compute @workgroup_size(width) fn main() { tile[area] = 1; }""")
    text = shader.to_wgsl()
    assert "override area: u32 = width * width;" in text
    assert (text.overrides, text.workgroup_sizes) == ({"width": 4, "area": "area"}, {"main": ("width", 1, 1)})
    assert "local_size_x_id = 4" in shader.to_glsl()
    assert shader.to_hlsl().overrides == {"width": "GLOAM_width"}
    assert (refusal(shader.to_msl).code, refusal(shader.to_msl).line) == ("override", 4)
    assert "array<float, 5>" in shader.to_msl(constants={"width": 2}, freeze=True)


def test_a_barrier_that_wgsl_cannot_prove_uniform_is_refused_at_its_line():
    effect = """groupshared int turn; void ownBarrier() { turn = 1; }
        void Wait(uint3 id : SV_DispatchThreadID) {
            ownBarrier();
            if (turn > 0)
                barrier();
            barrier();
        }
        technique T { pass { ComputeShader = Wait<8, 8>; DispatchSizeX = 1; DispatchSizeY = 1; } }"""
    found = refusal(gloam.parse(effect, "fx").to_wgsl)
    assert (found.code, found.line) == ("unsupported", 5)
    assert "threadgroup_barrier" in gloam.parse(effect, "fx").to_msl()


@pytest.mark.parametrize(
    "body", ["while true {}", "loop { continuing { loop { if false { break; } } break if x > 0; } }"]
)
def test_a_loop_that_never_ends_stays_valid_wgsl(body):
    assert gloam.check(gloam.parse(f"fn f(x: i32) -> i32 {{ {body} return x; }}").to_wgsl()) == []


def test_a_parameter_that_is_assigned_is_copied():
    effect = """float halved(float x) { while (x > 1) x /= 2; return x; }"""
    assert "float x_1 = x;" in gloam.parse(effect, "fx").to_hlsl()


def test_a_uniform_load_of_an_atomic_member_is_atomic():
    shader = gloam.parse("""
        struct Tally { count: atomic<u32> }
        var<workgroup> tally: Tally;
        @compute @workgroup_size(1) fn main() { atomicAdd(&tally.count, workgroupUniformLoad(&tally.count)); }""")
    assert "atomic_load_explicit(&tally.count" in shader.to_msl()


def test_glsl_holds_one_entry_point():
    assert refusal(SHADOWS.to_glsl).code == "entry-point"


def test_a_shader_without_entry_points_is_a_library():
    assert "float twice(float x)" in gloam.parse("fn twice(x: f32) -> f32 { return x * 2; }").to_msl()


def test_wgsl_keeps_what_it_would_refuse_as_a_constant_out_of_sight():
    shader = gloam.parse("""
        @group(0) @binding(0) var<storage, read_write> x: vec4u;
        @group(0) @binding(1) var<uniform> only_mentioned: u32;
        @compute @workgroup_size(1) fn main() {
            let zero = 0u; let far = 40u; let big = 3e38f;
            _ = only_mentioned;
            x = vec4(x.x / zero, x.y << far, clamp(x.z, far, 2) + extractBits(x.z, far, 3), u32(f32(x.w) < big * big));
        }""")
    again = gloam.parse(shader.to_wgsl())
    assert again.reflection.entry_points["main"].bindings == ["x", "only_mentioned"]
    assert again.run("main", {"x": np.uint32([5, 1, 9, 1]), "only_mentioned": 0}, device="cpu")["x"].tolist() == [
        5,
        256,
        2,
        1,
    ]


@pytest.mark.corpus
@pytest.mark.parametrize("target", targets.TARGETS)
def test_indices_stay_in_bounds_and_workgroup_memory_starts_as_zero(target):
    shader = gloam.parse("""
        struct List { far: u32, items: array<u32> }
        @group(0) @binding(0) var<storage, read_write> list: List;
        var<workgroup> tile: array<vec2u, 3>;
        @compute @workgroup_size(1) fn main() {
            list.items[list.far] = arrayLength(&list.items) + tile[list.far].y;
        }""")
    words = np.uint32([1000, 0, 0, 0, 77])
    targets.run(target, [(shader, "main", {(0, 0): words[:4].view(np.uint8)}, (1, 1, 1), {})])
    assert words.tolist() in [[1000, 0, 0, 3, 77]] + [[1000, 0, 0, 0, 77]] * (target == "wgsl")  # Dawn drops the write.


@pytest.mark.parametrize("target", targets.TARGETS)
def test_a_vector_that_is_stored_sees_the_buffer_as_it_was(target):
    shader = gloam.parse("""
        @group(0) @binding(0) var<storage, read_write> pairs: array<vec2u, 2>;
        @compute @workgroup_size(1) fn main() { pairs[0] = pairs[0].yx; }""")
    words = np.uint32([1, 2, 3, 4])
    targets.run(target, [(shader, "main", {(0, 0): words.view(np.uint8)}, (1, 1, 1), {})])
    assert words.tolist() == [2, 1, 3, 4]


@pytest.mark.parametrize("target", targets.TARGETS)
def test_a_translation_leaves_nothing_for_the_garbage_collector(target):
    translate = getattr(BODIES, f"to_{target}")
    translate()
    while gc.collect():  # What other tests left can take several rounds.
        pass
    gc.disable()
    try:
        translate()
        assert gc.collect() == 0
    finally:
        gc.enable()


@pytest.mark.parametrize(
    "body",
    [
        "let k = Zero; if k != 0 { out = i32(1 / k); }",
        "let k = Zero; if k > 0 { out = i32(log2(k) + smoothstep(0, k, f32(out))); }",
        "var i = 3; if i < Half { out = shared_items[i]; }",
        "var items = array(1, 2, 3); let i = Four; if i < 3 { out = items[i]; }",
        "let half = Half; let n = u32(half) - 2; out = (out << n) | (out >> (32 - n));",
    ],
)
def test_wgsl_does_not_check_an_override_that_the_source_had_copied(body):
    source = f"""override Zero = 0f; override Four = 4; override Half = 8 / Four;
        @group(0) @binding(0) var<storage, read_write> out: i32; var<workgroup> shared_items: array<i32, Half>;
        @compute @workgroup_size(1) fn main() {{ {body} }}"""
    buffers = {(0, 0): np.int32([7]).view(np.uint8)}
    targets.run("wgsl", [(gloam.parse(source), "main", buffers, (1, 1, 1), {})])
    assert buffers[0, 0].view(np.int32) == 7
