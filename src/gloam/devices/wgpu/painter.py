"""Fills one level of a texture from another by drawing, which is the only way that WebGPU has to make mipmaps."""

from string import Template
from typing import Any

import numpy as np

from gloam.devices.formats import FORMATS

# It filters for itself, since not every format can be filtered by a sampler. The instance is the layer or the slice.
SHADER = Template("""
@group(0) @binding(0) var source: texture_$shape<$scalar>;
@group(0) @binding(1) var<uniform> scale: vec3f;

struct Place { @builtin(position) position: vec4f, @location(0) @interpolate(flat) slice: u32 }

@vertex fn cover(@builtin(vertex_index) i: u32, @builtin(instance_index) slice: u32) -> Place {
    return Place(vec4(f32(i & 1) * 4 - 1, f32(i & 2) * 2 - 1, 0, 1), slice);
}

fn texel(at: vec3u) -> vec4<$scalar> { return textureLoad(source, $coordinates, 0); }

fn nearest(at: vec3f) -> vec4<$scalar> { return texel(vec3u(at)); }

fn linear(at: vec3f) -> vec4f {
    var sum = vec4f();
    for (var i = 0u; i < 8; i++) {
        let side = vec3(i, i >> 1, i >> 2) & vec3(1);
        let weights = abs(vec3f(1 - side) - fract(at - 0.5));
        let weight = weights.x * weights.y * weights.z;
        if weight > 0 { sum += weight * vec4f(texel(vec3u(at - 0.5) + side)); }
    }
    return sum;
}

@fragment fn fill(place: Place) -> $output {
    return $filter(vec3(place.position.xy, f32(place.slice) + 0.5) * scale)$channels;
}
""")
SCALARS = {"uint": "u32", "sint": "i32"}


class Painter:
    def __init__(self, gpu: Any) -> None:
        self.gpu = gpu
        self.pipelines: dict[tuple[str, str], Any] = {}

    def resample(self, encoder: Any, source: Any, source_level: int, target: Any, level: int) -> None:
        """The textures are wgpu's own."""
        shape = "3d" if target.dimension == "3d" else "2d-array"
        width, height, depth = size = _size_at(target, level)
        scale = np.array([*np.divide(_size_at(source, source_level), size), 0], np.float32)
        entries = [
            {
                "binding": 0,
                "resource": source.create_view(dimension=shape, base_mip_level=source_level, mip_level_count=1),
            },
            {"binding": 1, "resource": {"buffer": self.gpu.create_buffer_with_data(data=scale, usage="UNIFORM")}},
        ]
        pipeline = self._pipeline(target.format, shape)
        group = self.gpu.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)

        def paint(canvas: Any, slice: int) -> None:
            drawing = encoder.begin_render_pass(**_attachments(canvas, target.format))
            drawing.set_pipeline(pipeline)
            drawing.set_bind_group(0, group)
            drawing.draw(3, 1, 0, slice)
            drawing.end()

        if shape == "3d":  # wgpu-py cannot draw on a slice, so each is drawn aside and copied in.
            aside = self.gpu.create_texture(
                size=(width, height, 1), format=target.format, usage="RENDER_ATTACHMENT|COPY_SRC"
            )
            for slice in range(depth):
                paint(aside.create_view(), slice)
                place = {"texture": target, "mip_level": level, "origin": (0, 0, slice)}
                encoder.copy_texture_to_texture({"texture": aside}, place, aside.size)
        else:
            for layer in range(depth):
                paint(target.create_view(base_mip_level=level, mip_level_count=1, base_array_layer=layer), layer)

    def _pipeline(self, name: str, shape: str) -> Any:
        if (name, shape) not in self.pipelines:
            self.pipelines[name, shape] = self._build(name, shape)
        return self.pipelines[name, shape]

    def _build(self, name: str, shape: str) -> Any:
        format = FORMATS[name]
        is_depth, scalar = format.aspect == "depth", SCALARS.get(format.encoding, "f32")
        code = SHADER.substitute(
            shape=shape.replace("-", "_"),
            scalar=scalar,
            coordinates="at" if shape == "3d" else "at.xy, at.z",
            filter="nearest" if format.is_integer or is_depth else "linear",
            output="@builtin(frag_depth) f32" if is_depth else f"@location(0) vec4<{scalar}>",
            channels=".x" if is_depth else "",
        )
        module = self.gpu.create_shader_module(code=code)
        texture = {
            "sample_type": format.encoding if format.is_integer else "unfilterable-float",
            "view_dimension": shape,
        }
        entries = [
            {"binding": 0, "visibility": "FRAGMENT", "texture": texture},
            {"binding": 1, "visibility": "FRAGMENT", "buffer": {"type": "uniform"}},
        ]
        return self.gpu.create_render_pipeline(
            layout=self.gpu.create_pipeline_layout(
                bind_group_layouts=[self.gpu.create_bind_group_layout(entries=entries)]
            ),
            vertex={"module": module},
            fragment={"module": module, "targets": [] if is_depth else [{"format": name}]},
            depth_stencil={"format": name, "depth_write_enabled": True, "depth_compare": "always"}
            if is_depth
            else None,
        )


def _size_at(texture: Any, level: int) -> list[int]:
    width, height, depth = texture.size
    return [max(side, 1) for side in (width >> level, height >> level, depth >> level * (texture.dimension == "3d"))]


def _attachments(canvas: Any, format: str) -> dict[str, Any]:
    if FORMATS[format].aspect == "depth":
        depth = {"view": canvas, "depth_load_op": "load", "depth_store_op": "store"}
        return {"color_attachments": [], "depth_stencil_attachment": depth}
    return {"color_attachments": [{"view": canvas, "load_op": "load", "store_op": "store"}]}
