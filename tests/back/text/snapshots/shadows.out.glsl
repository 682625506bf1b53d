#version 460

layout(std140, set = 0, binding = 0) uniform camera_block {
    mat4 camera;
};

layout(location = 0) in vec3 in_corner;
layout(location = 0) out vec2 out_uv;
layout(location = 1) flat out uint out_layer;

void main() {
    gl_Position = camera * vec4(in_corner, 1.0);
    out_uv = in_corner.xy;
    out_layer = uint(gl_InstanceIndex);
}

#version 460
#extension GL_EXT_samplerless_texture_functions : require

layout(set = 1, binding = 0) uniform texture2DArray colours;
layout(set = 1, binding = 1) uniform sampler smoothly;
layout(set = 1, binding = 2) uniform texture2D depths;
layout(set = 1, binding = 3) uniform samplerShadow nearer;
bool discarded = false;
layout(location = 0) in vec2 in_uv;
layout(location = 1) flat in uint in_layer;
layout(location = 0) out vec4 out_result;

void main() {
    vec4 colour = texture(sampler2DArray(colours, smoothly), vec3(in_uv, float(in_layer)));
    if (colour.w < 0.5) {
        discarded = true;
    }
    float lit = texture(sampler2DShadow(depths, nearer), vec3(in_uv, gl_FragCoord.z));
    out_result = colour * lit + texelFetch(depths, ivec2(min(uvec2(clamp(gl_FragCoord.xy, vec2(0.0), vec2(4294967040.0))), uvec2(textureSize(depths, 0)) - 1u)), 0).x * gl_FragCoord.w;
    if (discarded) {
        discard;
    }
}
