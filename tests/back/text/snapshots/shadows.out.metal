// Metal 2.3
#include <metal_stdlib>
using namespace metal;

struct place_input {
    float3 corner [[attribute(0)]];
};

struct place_output {
    float4 position [[position]];
    float2 uv [[user(locn0)]];
    uint layer [[user(locn1)]];
};

struct shade_input {
    float2 uv [[user(locn0)]];
    uint layer [[user(locn1), flat]];
};

struct shade_output {
    float4 result [[color(0)]];
};

vertex place_output place(
    place_input input [[stage_in]],
    uint instance [[instance_id]],
    constant float4x4& camera [[buffer(0)]]
) {
    place_output output;
    output.position = camera * float4(input.corner, 1.0f);
    output.uv = input.corner.xy;
    output.layer = instance;
    return output;
}

fragment shade_output shade(
    shade_input input [[stage_in]],
    float4 position [[position]],
    texture2d_array<float> colours [[texture(0)]],
    sampler smoothly [[sampler(0)]],
    depth2d<float> depths [[texture(1)]],
    sampler nearer [[sampler(1)]]
) {
    shade_output output;
    float4 colour = colours.sample(smoothly, input.uv, input.layer);
    if (colour.w < 0.5f) {
        discard_fragment();
    }
    float lit = depths.sample_compare(nearer, input.uv, position.z);
    output.result = colour * lit + depths.read(min(uint2(clamp(position.xy, float2(0.0f), float2(4294967040.0f))), uint2(depths.get_width(0u), depths.get_height(0u)) - 1u), 0u) * position.w;
    return output;
}
