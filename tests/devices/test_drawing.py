"""Drawing, copying and clearing through the protocol. Every device must give the pictures worked out here."""

import numpy as np
import pytest

import gloam
from gloam.devices.formats import FORMATS
from gloam.devices.protocol import (
    Blend,
    Clear,
    ColorTarget,
    Copy,
    Draw,
    GenerateMipmaps,
    RenderState,
    Sampler,
    Stencil,
    TextureLayout,
    View,
)

MODULE = gloam.parse("""
struct Corner { @builtin(position) position: vec4f, @location(0) uv: vec2f }
struct Two { @location(0) first: vec4f, @location(1) second: vec4u }
@group(0) @binding(0) var<uniform> colour: vec4f;
@group(0) @binding(1) var<uniform> places: array<vec4f, 6>;
@group(1) @binding(0) var picture: texture_2d<f32>;
@group(1) @binding(1) var reader: sampler;

@vertex fn cover(@builtin(vertex_index) i: u32) -> Corner {
    let uv = vec2f(f32(i & 2), f32((i << 1) & 2));
    return Corner(vec4(uv * vec2(2, -2) + vec2(-1, 1), 0, 1), uv);
}
@vertex fn listed(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return vec4(places[i].xy * vec2(0.5, -0.5) + vec2(-1, 1), 0, 1);
}
@fragment fn plain() -> @location(0) vec4f { return colour; }
@fragment fn facing(@builtin(front_facing) is_front: bool) -> @location(0) vec4f { return vec4(f32(is_front)); }
@fragment fn two(corner: Corner) -> Two { return Two(vec4(corner.uv, dpdy(corner.uv)), vec4u(corner.position)); }
@fragment fn shrink(corner: Corner) -> @location(0) vec4f { return textureSample(picture, reader, corner.uv); }
@fragment fn left(corner: Corner) -> @location(0) vec4f {
    if corner.uv.x > 0.5 { discard; }
    return colour;
}""").lower(freeze=True)
ENTRIES = {entry.name: entry for entry in MODULE.entry_points}
VARIABLES = {variable.name: variable for variable in MODULE.globals}
RGBA8 = FORMATS["rgba8unorm"]


def texture(device, format="rgba8unorm", side=4, levels=1):
    return device.texture(TextureLayout(FORMATS[format], (side, side, 1), levels=levels))


def uniform(device, numbers):
    buffer = device.buffer(96)
    buffer.write(np.array(numbers, np.float32).reshape(-1).view(np.uint8))
    return buffer


def draw(stages, state, targets, count=3, stencil=None, **bindings):
    device = targets[0].texture.device
    pipeline = device.render_pipeline(MODULE, *(ENTRIES[name] for name in stages.split()), state)
    bound = {VARIABLES[name]: uniform(device, each) if type(each) is list else each for name, each in bindings.items()}
    return Draw(pipeline, bound, tuple(targets), count, stencil)


def after(target, *commands):
    target.device.record(commands).submit()
    return target.read()[0]


def test_several_targets_with_row_zero_on_top(device):
    first, second, third = texture(device, "rgba32float"), texture(device, "rg32uint"), texture(device)
    third.write(np.full((1, 4, 4, 4), 9, np.uint8))
    state = RenderState(tuple(ColorTarget(each.layout.format) for each in (first, second, third)))
    found = after(first, draw("cover two", state, [View(first), View(second), View(third)]))
    places = np.stack(np.meshgrid(range(4), range(4)), -1)
    np.testing.assert_allclose(found, np.dstack([(places + 0.5) / 4, np.full((4, 4, 2), [0, 0.25])]), atol=1e-6)
    np.testing.assert_array_equal(second.read()[0], places)
    assert (third.read() == 9).all()


@pytest.mark.parametrize(
    ("topology", "places", "rows"),
    [
        ("point-list", [(0.5, 0.5), (2.5, 1.5)], ["#...", "..#.", "....", "...."]),
        ("line-list", [(0, 0.5), (4, 0.5), (0, 2.5), (4, 2.5)], ["####", "....", "####", "...."]),
        ("line-strip", [(-1, 0.5), (5, 0.5), (5, 3.5), (-1, 3.5)], ["####", "....", "....", "####"]),
        ("triangle-list", [(0, 0), (3.2, 0), (0, 3.2)], ["###.", "##..", "#...", "...."]),
        ("triangle-strip", [(1, 1), (4, 1), (1, 3), (4, 3)], ["....", ".###", ".###", "...."]),
    ],
)
def test_topologies(device, topology, places, rows):
    target, state = texture(device), RenderState((ColorTarget(RGBA8),), topology)
    bindings = {"colour": [1] * 4, "places": [(*place, 0, 0) for place in places]}
    found = after(target, draw("listed plain", state, [View(target)], len(places), **bindings))
    assert ["".join(".#"[bool(texel[0])] for texel in row) for row in found] == rows


@pytest.mark.parametrize(("front_face", "expected"), [("ccw", 255), ("cw", 0)])
def test_front_face(device, front_face, expected):
    target, state = texture(device), RenderState((ColorTarget(RGBA8),), front_face=front_face)
    assert (after(target, draw("cover facing", state, [View(target)])) == expected).all()


OVER = Blend("add", "src-alpha", "one-minus-src-alpha")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"blend": (OVER, Blend("add", "zero", "one"))}, [162, 101, 120, 50]),
        ({"blend": (Blend("reverse-subtract", "dst", "one"), Blend("max"))}, [0, 60, 200, 102]),
        ({"blend": (Blend("min"), Blend("subtract", "one", "one-minus-src"))}, [100, 100, 0, 72]),
        ({"write_mask": 0b0101}, [255, 100, 0, 50]),
        ({"srgb": True}, [255, 170, 0, 102]),
    ],
)
def test_blending_masks_and_srgb(device, settings, expected):
    target = texture(device)
    target.write(np.broadcast_to(np.array([100, 100, 200, 50], np.uint8), (1, 4, 4, 4)))
    view, state = View(target, srgb=settings.get("srgb", False)), RenderState((ColorTarget(RGBA8, **settings),))
    np.testing.assert_allclose(
        after(target, draw("cover plain", state, [view], colour=[1, 0.4, 0, 0.4]))[1, 1], expected, atol=1
    )


def test_stencil(device):
    target, stencil = texture(device), texture(device, "stencil8")

    def tested(stages, test, colour):
        return draw(stages, RenderState((ColorTarget(RGBA8),), stencil=test), [View(target)], 3, stencil, colour=colour)

    mark = tested("cover left", Stencil(pass_op="replace", reference=0x17, write_mask=0x0F), [1, 0, 0, 0])
    fill = tested("cover plain", Stencil("greater", fail_op="increment-wrap", reference=3), [0, 1, 0, 0])
    assert after(target, mark, fill)[0, :, :2].tolist() == [[255, 0], [255, 0], [0, 255], [0, 255]]
    assert stencil.read()[0, 0, :, 0].tolist() == [8, 8, 0, 0]
    assert (after(target, Clear(stencil), fill)[..., 1] == 255).all()


def test_commands_see_the_results_of_those_before(device):
    large, copy, small = texture(device, side=8), texture(device, side=8, levels=4), texture(device, side=2)
    state = RenderState((ColorTarget(RGBA8),))
    shrink = draw("cover shrink", state, [View(small)], picture=View(copy), reader=Sampler())
    batch = device.record([Copy(large, copy), Clear(large), GenerateMipmaps(copy), shrink])
    for seed in range(2):
        texels = np.random.default_rng(seed).integers(0, 256, (1, 8, 8, 4), np.uint8)
        large.write(texels)
        batch.submit()
        np.testing.assert_allclose(small.read()[0], texels.reshape(2, 4, 2, 4, 4).mean((1, 3)), atol=1.5)
        assert not large.read().any()


def test_drawing_on_a_level(device):
    target = texture(device, "r16float", levels=3)
    state = RenderState((ColorTarget(target.layout.format),))
    assert not after(target, draw("cover plain", state, [View(target, 1)], colour=[-2.5, 0, 0, 0])).any()
    assert target.read(1).reshape(-1).tolist() == [-2.5] * 4
