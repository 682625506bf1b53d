#version 310 es

precision highp float;
precision highp int;

layout(binding = 0) uniform highp sampler2DArray colours;
layout(binding = 1) uniform highp sampler2DShadow depths;
layout(binding = 2) uniform highp sampler2D depths_texels;
bool discarded = false;
layout(location = 0) in vec2 in_uv;
layout(location = 1) flat in uint in_layer;
layout(location = 0) out vec4 out_result;

void main() {
    vec4 colour = texture(colours, vec3(in_uv, float(in_layer)));
    if (colour.w < 0.5) {
        discarded = true;
    }
    float lit = texture(depths, vec3(in_uv, gl_FragCoord.z));
    out_result = colour * lit + texelFetch(depths_texels, ivec2(min(uvec2(clamp(gl_FragCoord.xy, vec2(0.0), vec2(4294967040.0))), uvec2(textureSize(depths_texels, 0)) - 1u)), 0).x * gl_FragCoord.w;
    if (discarded) {
        discard;
    }
}
