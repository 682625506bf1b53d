"""The cpu device beside Vulkan, where the conformance corpus is silent: textures, subgroups and drawing."""

import numpy as np
import pytest

import gloam
from gloam.devices.choice import choose_device
from gloam.devices.formats import FORMATS
from gloam.devices.protocol import Blend, ColorTarget, Draw, RenderState, Sampler, Stencil, TextureLayout, View

SHAPES = {
    "1d": (9,),
    "2d": (16, 8),
    "2d_array": (3, 8, 8),
    "3d": (4, 8, 8),
    "cube": (6, 8, 8),
    "cube_array": (12, 4, 4),
}
TRILINEAR = {"mag_filter": "linear", "min_filter": "linear", "mipmap_filter": "linear"}


@pytest.fixture
def both(vulkan):
    return [vulkan, choose_device("cpu")]


@pytest.mark.parametrize("mode", ["clamp-to-edge", "repeat", "mirror-repeat", "clamp-to-border"])
@pytest.mark.parametrize(
    "filters", [{}, TRILINEAR, {"min_filter": "linear", "lod_min_clamp": 0.0, "lod_max_clamp": 1.2}]
)
@pytest.mark.parametrize(
    "shape, call",
    [
        ("2d", "textureSampleLevel(t, s, p.xy, p.w, vec2(2, -3))"),
        ("2d", "textureSampleBaseClampToEdge(t, s, p.xy)"),
        ("2d", "textureGather(1, t, s, p.xy)"),
        ("2d_array", "textureSampleLevel(t, s, p.xy, i32(p.z * 3), p.w)"),
        ("2d_array", "textureLoad(t, vec2i(p.xy * 8), i32(p.z * 3), i32(p.w))"),
        ("3d", "textureSampleLevel(t, s, p.xyz, p.w)"),
        ("cube", "textureSampleLevel(t, s, p.xyz - 0.5, 0)"),
        ("cube_array", "textureSampleLevel(t, s, p.xyz - 0.5, u32(p.w), 0)"),
        ("2d", "textureSampleGrad(t, s, p.xy, vec2(exp2(round(p.w)) / 8, 0), vec2(0, 0.01))"),
    ],
)
def test_sampling(both, shape, call, filters, mode):
    shader = gloam.parse(f"""
    @group(0) @binding(0) var t: texture_{shape}<f32>;
    @group(0) @binding(1) var s: sampler;
    @group(0) @binding(2) var<storage, read_write> places: array<vec4f>;
    @compute @workgroup_size(50) fn main(@builtin(global_invocation_id) id: vec3u) {{
        let p = places[id.x];
        places[id.x] = {call};
    }}""")
    chance = np.random.default_rng(0)
    texture = gloam.Texture(chance.random((*SHAPES[shape], 4), np.float32), mipmaps=True)
    places = chance.uniform(-1.5, 2.5, (500, 4)).astype(np.float32)
    bindings = {"t": texture, "s": {**filters, **{f"address_mode_{axis}": mode for axis in "uvw"}}}
    expected, found = (
        shader.run("main", {**bindings, "places": places.copy()}, 10, device=each)["places"] for each in both
    )
    # A few places lie within rounding of a step between texels or levels, or at a cube's corner, where devices differ.
    assert (abs(found - expected).max(axis=1) < 0.01).mean() > (0.95 if "cube" in shape else 0.99)


@pytest.mark.parametrize(
    "call, expected",
    [
        ("subgroupAdd(x)", lambda x, on, lane: x[on].sum()),
        ("subgroupInclusiveAdd(x)", lambda x, on, lane: x[: lane + 1][on[: lane + 1]].sum()),
        ("subgroupExclusiveMul(x)", lambda x, on, lane: x[:lane][on[:lane]].prod(dtype=np.uint32)),
        ("subgroupMin(vec2(x)).y", lambda x, on, lane: x[on].min()),
        ("u32(subgroupMax(-f32(x)) + 99)", lambda x, on, lane: 99 - x[on].min()),
        ("subgroupAnd(x | 8)", lambda x, on, lane: np.bitwise_and.reduce(x[on] | 8)),
        ("subgroupOr(x)", lambda x, on, lane: np.bitwise_or.reduce(x[on])),
        ("subgroupXor(x)", lambda x, on, lane: np.bitwise_xor.reduce(x[on])),
        ("u32(subgroupAll(x % 3 != 0)) + u32(subgroupAny(x == 7))", lambda x, on, lane: 1 + (7 in x)),
        ("subgroupBallot(x > 9).x", lambda x, on, lane: sum(1 << int(at) for at in np.flatnonzero(on & (x > 9)))),
        ("u32(subgroupElect())", lambda x, on, lane: lane == on.argmax()),
        ("subgroupBroadcastFirst(x)", lambda x, on, lane: x[on][0]),
        ("everywhere(subgroupBroadcast(x, 2))", lambda x, on, lane: x[2]),
        ("everywhere(subgroupShuffle(x, x % 4))", lambda x, on, lane: x[x[lane] % 4]),
        ("everywhere(select(subgroupShuffleUp(x, 1), 0, lane == 0))", lambda x, on, lane: lane and x[lane - 1]),
        ("everywhere(select(subgroupShuffleDown(x, 2), 0, lane > 1))", lambda x, on, lane: lane < 2 and x[lane + 2]),
        ("everywhere(quadBroadcast(x, 3))", lambda x, on, lane: x[lane | 3]),
        ("everywhere(quadSwapDiagonal(x))", lambda x, on, lane: x[lane ^ 3]),
    ],
)  # fmt: skip
def test_subgroups(device, call, expected):
    """Devices differ in the size of a subgroup, so each is checked against numpy. A third of the lanes sit out."""
    if device.name == "wgpu":  # naga has no subgroupElect.
        call = call.replace("subgroupElect()", "lane == subgroupBroadcastFirst(lane)")
    condition = "true" if call.startswith("everywhere") else "x % 3 != 0"
    shader = gloam.parse(f"""
    enable subgroups;
    diagnostic(off, subgroup_uniformity);
    @group(0) @binding(0) var<storage, read_write> data: array<vec2u>;
    @compute @workgroup_size(64) fn main(
        @builtin(global_invocation_id) id: vec3u, @builtin(subgroup_invocation_id) lane: u32,
        @builtin(subgroup_size) size: u32,
    ) {{
        let x = data[id.x].x;
        if {condition} {{ data[id.x] = vec2({call.removeprefix("everywhere")}, size); }}
    }}""")
    given = np.random.default_rng(0).integers(0, 20, (128, 2), np.uint32)
    data = shader.run("main", {"data": given.copy()}, 2, device=device)["data"]
    running = (given[:, 0] % 3 != 0) | (condition == "true")
    size = int(data[running][0, 1])
    for index in np.flatnonzero(running):
        group = slice(index // size * size, index // size * size + size)
        assert data[index, 0] == expected(given[group, 0], running[group], index % size)


SCENE = gloam.parse("""
struct Corner {
    @builtin(position) position: vec4f,
    @location(0) smooth_value: vec2f,
    @location(1) @interpolate(linear) linear_value: f32,
    @location(2) @interpolate(flat) number: u32,
}
@group(0) @binding(0) var<storage> places: array<vec4f>;
@group(0) @binding(1) var picture: texture_2d<f32>;
@group(0) @binding(2) var reader: sampler;

@vertex fn place(@builtin(vertex_index) i: u32) -> Corner {
    return Corner(places[i], vec2(f32(i % 2), f32(i % 3) / 2), f32(i % 3) / 2, i);
}
@fragment fn inputs(corner: Corner, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let depth = corner.position.z + corner.position.w;
    return vec4(corner.smooth_value.x + depth, corner.linear_value, f32(corner.number + 1), f32(is_front));
}
@fragment fn shades(corner: Corner) -> @location(0) vec4f {
    if corner.number % 5 == 0 && corner.position.x < 40 { discard; }
    return vec4(fract(f32(corner.number) * vec3(0.37, 0.11, 0.73)), 0.5) / 4;
}
@fragment fn textured(corner: Corner) -> @location(0) vec4f {
    let uv = corner.smooth_value * 3;
    return vec4(textureSampleBias(picture, reader, uv, 0.5).xy, dpdxFine(uv.x), fwidthFine(uv.y));
}""").lower(freeze=True)


def drawn(device, fragment, places, target, topology="triangle-list", stencil=None):
    entries = {entry.name: entry for entry in SCENE.entry_points}
    texture = device.texture(TextureLayout(target.format, (151, 101, 1)))
    buffer, picture = (
        device.buffer(places.size * 4),
        device.texture(TextureLayout(FORMATS["rg32float"], (32, 32, 1), levels=6)),
    )
    buffer.write(places.astype(np.float32).reshape(-1).view(np.uint8))
    for level in range(6):
        picture.write(np.full(picture.layout.shape_at(level), level / 8, np.float32), level)
    resources = {"places": buffer, "picture": View(picture), "reader": Sampler(**TRILINEAR)}
    pipeline = device.render_pipeline(
        SCENE, entries["place"], entries[fragment], RenderState((target,), topology, stencil)
    )
    marks = stencil and device.texture(TextureLayout(FORMATS["stencil8"], texture.layout.size))
    bindings = {variable: resources[variable.name] for variable in SCENE.globals}
    device.record([Draw(pipeline, bindings, (View(texture, srgb=target.srgb),), len(places), marks)]).submit()
    return texture.read()[0].astype(np.float32)


def scattered(count, reach, w=(0.5, 2), z=(0, 1)):
    """Vertices in threes, each within `reach` of the others."""
    chance = np.random.default_rng(0)
    xy = chance.uniform(-1, 1, (count // 3, 2)).repeat(3, 0) + chance.uniform(-reach, reach, (count, 2))
    w = chance.uniform(*w, (count, 1))
    return np.hstack([np.hstack([xy, chance.uniform(*z, (count, 1))]) * abs(w), w])


def share_alike(both, *arguments, tolerance=0.01, **options):
    """Of the pixels that either device drew."""
    expected, found = (drawn(device, *arguments, **options) for device in both)
    # Software Vulkan gives NaN for a linear input of some triangles that it has clipped.
    expected[..., 1] = np.where(np.isnan(expected[..., 1]), found[..., 1], expected[..., 1])
    touched = expected.any(axis=2) | found.any(axis=2)
    assert touched.sum() > 200
    return (abs(found - expected).max(axis=2) <= tolerance)[touched].mean()


FLOATS = ColorTarget(FORMATS["rgba32float"])


@pytest.mark.parametrize(
    "topology, places, share",
    [
        ("triangle-list", scattered(300, 0.1), 0.99),
        ("triangle-list", scattered(12, 2), 0.99),
        ("triangle-list", scattered(30, 1, z=(-0.5, 1.5)), 0.99),
        ("triangle-list", scattered(30, 1, w=(-1, 2)), 0.99),
        ("triangle-strip", scattered(12, 0.5), 0.99),
        # Vulkan may draw a line as a rectangle, which covers more pixels than one for each column or row.
        ("line-list", scattered(30, 0.5, w=(1, 1)), 0.8),
        ("line-strip", scattered(12, 0.5, w=(1, 1), z=(-0.5, 1)), 0.8),
    ],
)
def test_coverage_and_interpolation(both, topology, places, share):
    assert share_alike(both, "inputs", places, FLOATS, topology, tolerance=0.05) > share


def test_triangles_that_share_edges_cover_each_pixel_once():
    rim = np.array([(-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0)])
    fan = np.stack([rim * 0, rim, np.roll(rim, 1, 0)], axis=1).reshape(-1, 2)  # Its spokes meet pixels' centres.
    adding = ColorTarget(FLOATS.format, blend=(Blend(dst_factor="one"),) * 2)
    fronts = drawn(choose_device("cpu"), "inputs", np.hstack([fan, fan * 0 + (0, 1)]), adding)
    assert len(np.unique(fronts[..., 3])) == 1 and set(np.unique(fronts[..., 2])) == set(range(1, 24, 3))


@pytest.mark.parametrize("topology", ["triangle-strip", "triangle-list", "line-strip", "line-list"])
def test_long_draws_are_made_in_runs(monkeypatch, topology):
    arguments = choose_device("cpu"), "inputs", scattered(33, 0.3), FLOATS, topology
    at_once = drawn(*arguments)
    monkeypatch.setattr("gloam.devices.cpu.primitives.PRIMITIVES_AT_ONCE", 4)
    np.testing.assert_allclose(drawn(*arguments), at_once, atol=1e-5)


def test_derivatives_choose_levels(both):
    assert share_alike(both, "textured", scattered(30, 0.4), FLOATS, tolerance=0.06) > 0.95


@pytest.mark.parametrize("reach", [0.2, 1.5])
@pytest.mark.parametrize(
    "blend, srgb, stencil",
    [
        (Blend("add", "one", "one"), False, None),
        (Blend("add", "src-alpha", "one-minus-src-alpha"), False, None),
        (Blend("max"), False, None),
        (Blend("add", "one-minus-dst", "dst-alpha"), True, None),
        (None, False, Stencil("greater", "increment-clamp", "keep", reference=2)),
        (Blend("add", "one", "one"), False, Stencil("equal", "invert", "decrement-wrap", 1, 3)),
    ],
)
def test_overlapping_fragments_merge_in_order(both, reach, blend, srgb, stencil):
    target = ColorTarget(FORMATS["rgba8unorm"], srgb, blend and (blend, blend))
    assert (
        share_alike(both, "shades", scattered(600 if reach < 1 else 30, reach), target, stencil=stencil, tolerance=3)
        > 0.99
    )
