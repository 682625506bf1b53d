struct Surface {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat) layer: u32,
}

@group(0) @binding(0) var<uniform> camera: mat4x4f;
@group(1) @binding(0) var colours: texture_2d_array<f32>;
@group(1) @binding(1) var smoothly: sampler;
@group(1) @binding(2) var depths: texture_depth_2d;
@group(1) @binding(3) var nearer: sampler_comparison;

@vertex
fn place(@location(0) corner: vec3f, @builtin(instance_index) instance: u32) -> Surface {
    var surface: Surface;
    surface.position = camera * vec4(corner, 1);
    surface.uv = corner.xy;
    surface.layer = instance;
    return surface;
}

@fragment
fn shade(surface: Surface) -> @location(0) vec4f {
    let colour = textureSample(colours, smoothly, surface.uv, surface.layer);
    if colour.a < 0.5 {
        discard;
    }
    let lit = textureSampleCompare(depths, nearer, surface.uv, surface.position.z);
    return colour * lit + textureLoad(depths, vec2u(surface.position.xy), 0) * surface.position.w;
}
