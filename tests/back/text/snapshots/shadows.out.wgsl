diagnostic(off, derivative_uniformity);

struct place_output {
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
fn place(@location(0) corner: vec3f, @builtin(instance_index) instance: u32) -> place_output {
    var output: place_output;
    output.position = camera * vec4f(corner, 1.0);
    output.uv = corner.xy;
    output.layer = instance;
    return output;
}

@fragment
fn shade(
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat) layer: u32
) -> @location(0) vec4f {
    let colour = textureSample(colours, smoothly, uv, layer);
    if colour.w < 0.5 {
        discard;
    }
    let lit = textureSampleCompare(depths, nearer, uv, position.z);
    return colour * lit + textureLoad(depths, vec2u(position.xy), 0) * position.w;
}
