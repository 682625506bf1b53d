"""Textures and samplers through `Shader.run`. Every device must give the values worked out here."""

from contextlib import nullcontext

import numpy as np
import pytest

import gloam
from gloam.core.textures import TEXEL_FORMATS
from gloam.devices.formats import FORMATS

RAMP = np.array([[0, 1, 2, 3], [4, 5, 6, 7]], np.float32)


def read(device, type, expressions, texture, sampler=None):
    """The values of expressions that read the texture `t` with the sampler `s`."""
    is_comparing = isinstance(sampler, gloam.Sampler) and sampler.compare
    shader = gloam.parse(f"""
    @group(0) @binding(0) var t: {type};
    @group(0) @binding(1) var s: {"sampler_comparison" if is_comparing else "sampler"};
    @group(1) @binding(0) var<storage, read_write> found: array<vec4f>;
    @compute @workgroup_size(1) fn main() {{
        {" ".join(f"found[{index}] = vec4f({each});" for index, each in enumerate(expressions))}
    }}""")
    found = np.zeros((len(expressions), 4), np.float32)
    return shader.run("main", {"t": texture, "s": sampler, "found": found}, device=device)["found"]


def sampled(device, texture, sampler, *places, level=0):
    expressions = [f"textureSampleLevel(t, s, vec2f{place}, {level})" for place in places]
    return read(device, "texture_2d<f32>", expressions, texture, sampler)[:, 0]


@pytest.mark.parametrize(("filter", "expected"), [("nearest", [0, 6, 7]), ("linear", [0, 4.75, 7])])
def test_filters(device, filter, expected):
    found = sampled(device, RAMP, filter, (0.125, 0.25), (0.5625, 0.625), (1, 1))
    np.testing.assert_allclose(found, expected, atol=0.02)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("clamp-to-edge", [4, 7]), ("repeat", [6, 5]), ("mirror-repeat", [5, 6]), ("clamp-to-border", [0, 0])],
)
def test_address_modes(device, mode, expected):
    assert sampled(device, RAMP, {"address_mode_u": mode}, (-0.375, 0.75), (1.375, 0.75)).tolist() == expected


def test_mipmaps_are_made_or_given(device):
    assert sampled(device, gloam.Texture(RAMP, mipmaps=True), "nearest", (0, 0), (1, 0), level=1).tolist() == [2.5, 4.5]
    assert sampled(device, gloam.Texture(RAMP, mipmaps=True), "nearest", (0, 0), level=9).tolist() == [3.5]
    given = gloam.Texture(RAMP, mipmaps=[np.full((1, 2), 10, np.float32)])
    np.testing.assert_allclose(sampled(device, given, "linear", (0, 0), level=0.5), [5], atol=0.05)


def test_mipmaps_of_layers_and_volumes(device):
    texels = gloam.Texture(np.arange(8, dtype=np.float32).reshape(2, 2, 2), mipmaps=True)
    assert read(device, "texture_2d_array<f32>", ["textureLoad(t, vec2(0), 1, 1)"], texels)[0, 0] == 5.5
    assert read(device, "texture_3d<f32>", ["textureLoad(t, vec3(0), 1)"], texels)[0, 0] == 3.5


def test_srgb_and_pictures_without_alpha(device):
    picture = np.array([[[0, 188, 255]]], np.uint8)
    load = ["textureLoad(t, vec2(0), 0)"]
    np.testing.assert_allclose(read(device, "texture_2d<f32>", load, picture), [[0, 188 / 255, 1, 1]], atol=1e-6)
    decoded = read(device, "texture_2d<f32>", load, gloam.Texture(picture, "rgba8unorm-srgb"))
    np.testing.assert_allclose(decoded, [[0, 0.503, 1, 1]], atol=0.002)


@pytest.mark.parametrize(
    ("type", "shape", "expression", "expected"),
    [
        ("texture_1d<f32>", (5,), "textureLoad(t, 3, 0).x, f32(textureDimensions(t)), 0, 0", [3, 5, 0, 0]),
        ("texture_2d<u32>", (2, 3, 2), "textureLoad(t, vec2(2, 1), 0)", [10, 11, 0, 1]),
        ("texture_2d<i32>", (2, 2), "textureGather(0, t, s, vec2(0.5))", [2, 3, 1, 0]),
        ("texture_2d_array<f32>", (3, 1, 2), "textureSampleLevel(t, s, vec2(0.9), 2, 0).x", [5] * 4),
        ("texture_3d<f32>", (2, 3, 4), "vec3f(textureDimensions(t)), textureLoad(t, vec3(1), 0).x", [4, 3, 2, 17]),
        ("texture_cube<f32>", (6, 1, 1), "textureSampleLevel(t, s, vec3(0, -1, 0.1), 0).x", [3] * 4),
        ("texture_cube_array<f32>", (12, 1, 1), "textureSampleLevel(t, s, vec3(0.1, 0, 1), 1, 0).x", [10] * 4),
    ],
)
def test_shapes(device, type, shape, expression, expected):
    dtype = np.uint16 if "u32" in type else np.int8 if "i32" in type else np.float32
    texels = np.arange(np.prod(shape), dtype=dtype).reshape(shape)
    assert read(device, type, [expression], texels, "nearest")[0].tolist() == expected


def test_external_textures(device):
    lacks = pytest.raises(gloam.ShaderError, match="texture_external") if device.name == "wgpu" else nullcontext()
    with lacks:
        assert (
            read(device, "texture_external", ["textureSampleBaseClampToEdge(t, s, vec2(1.0))"], RAMP, "linear")[0, 0]
            == 7
        )


@pytest.mark.parametrize("depths", [np.array([[0.25, 0.75]], np.float32), np.array([[16384, 49152]], np.uint16)])
def test_depth_comparison(device, depths):
    expressions = [f"textureSampleCompareLevel(t, s, vec2({u}, 0.5), 0.5)" for u in (0.25, 0.75)]
    assert read(device, "texture_depth_2d", expressions, depths, gloam.Sampler(compare="less"))[:, 0].tolist() == [0, 1]


def copier(format):
    return gloam.parse(f"""
    @group(0) @binding(0) var given: texture_2d<{TEXEL_FORMATS[format]}>;
    @group(0) @binding(1) var copy: texture_storage_2d<{format}, write>;
    @compute @workgroup_size(3, 2) fn main(@builtin(global_invocation_id) id: vec3u) {{
        textureStore(copy, id.xy, textureLoad(given, vec2(2 - id.x, id.y), 0));
    }}""")


@pytest.mark.parametrize("name", TEXEL_FORMATS)
def test_every_storage_format(device, name):
    format = FORMATS[name]
    texels = (np.arange(6 * format.components).reshape(2, 3, -1) * 5 + 1).astype(format.dtype)
    if format.is_packed:
        texels += 0x55555500
    copy = np.zeros((3, 2, format.components), format.dtype).transpose(1, 0, 2)
    copier(name).run("main", {"given": gloam.Texture(texels, name), "copy": copy}, device=device)
    np.testing.assert_array_equal(copy, texels[:, ::-1])


def test_textures_stay_on_the_device(device):
    texels, shader = np.arange(6, dtype=np.float32).reshape(2, 3), copier("r32float")
    one, other, third = (gloam.to_device(each, device) for each in (texels, texels * 0, texels * 0))
    shader.run("main", {"given": one, "copy": other})
    shader.run("main", {"given": other, "copy": third})
    assert other.numpy().tolist() == texels[:, ::-1].tolist() and third.numpy().tolist() == texels.tolist()
    with pytest.raises(gloam.ShaderError, match="are given the same memory"):
        shader.run("main", {"given": one, "copy": one})


def test_reading_and_writing_one_texture(device):
    shader = gloam.parse("""
    @group(0) @binding(0) var t: texture_storage_2d<r32float, read_write>;
    @compute @workgroup_size(4, 2) fn main(@builtin(global_invocation_id) id: vec3u) {
        textureStore(t, id.xy, textureLoad(t, id.xy) * 2);
    }""")
    np.testing.assert_array_equal(shader.run("main", {"t": RAMP.copy()}, device=device)["t"], RAMP * 2)


@pytest.mark.parametrize(
    ("texture", "sampler", "message"),
    [
        (RAMP.astype(float), "linear", "`t` needs texels of .* float32, not of 1 of float64"),
        (RAMP[0], "linear", r"`t` needs an array of shape \(height, width, channels\)"),
        (RAMP[:0], "linear", "`t` needs an array of shape"),
        ([[1.0]], "linear", "`t` needs a numpy array, not list"),
        (np.zeros((1, 1 << 20), np.uint8), "linear", "`t` has the size"),
        (gloam.Texture(RAMP, "r32uint"), "linear", "`t` cannot be r32uint"),
        (gloam.Texture(RAMP, "r32float-srgb"), "linear", "have an sRGB form"),
        (gloam.Texture(RAMP, mipmaps=[RAMP]), "linear", "needs 2 by 1 texels"),
        (RAMP, "cubic", "`s` cannot have mag_filter='cubic'"),
        (RAMP, {"wrap": "repeat"}, "`s` has no setting `wrap`"),
        (RAMP, {"compare": "less"}, "`s` needs a sampler without `compare`"),
        (RAMP, 3, "`s` needs a `gloam.Sampler`"),
    ],
)
def test_refusals(vulkan, texture, sampler, message):
    with pytest.raises(gloam.ShaderError, match=message):
        sampled(vulkan, texture, sampler, (0, 0))


def test_mipmaps_of_an_srgb_texture_average_the_light(device):
    stripes = np.array([[[0, 255, 0, 0], [255, 255, 0, 255]]] * 2, np.uint8)
    for texels in (stripes, gloam.to_device(stripes, device)):
        texture = gloam.Texture(texels, "rgba8unorm-srgb", mipmaps=True)
        found = read(device, "texture_2d<f32>", ["textureLoad(t, vec2(0), 1)"], texture)
        np.testing.assert_allclose(found[0], [0.5, 1, 0, 0.5], atol=0.01)
