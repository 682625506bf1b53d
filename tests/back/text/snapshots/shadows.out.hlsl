// Shader model 5.1

struct place_input {
    float3 corner : TEXCOORD0;
    uint instance : SV_InstanceID;
};

struct place_output {
    float4 position : SV_Position;
    float2 uv : TEXCOORD0;
    nointerpolation uint layer : TEXCOORD1;
};

struct shade_input {
    float4 position : SV_Position;
    float2 uv : TEXCOORD0;
    nointerpolation uint layer : TEXCOORD1;
};

struct shade_output {
    float4 result : SV_Target0;
};

cbuffer camera_block : register(b0, space0) {
    row_major float4x4 camera;
};

Texture2DArray<float4> colours : register(t0, space1);
SamplerState smoothly : register(s1, space1);
Texture2D<float> depths : register(t2, space1);
SamplerComparisonState nearer : register(s3, space1);

uint4 texture_extent(Texture2D<float> a, uint b) {
    uint4 extent = (uint4)0u;
    a.GetDimensions(b, extent.x, extent.y, extent.w);
    return extent;
}

place_output place(place_input input) {
    place_output output;
    output.position = mul(float4(input.corner, 1.0f), camera);
    output.uv = input.corner.xy;
    output.layer = input.instance;
    return output;
}

shade_output shade(shade_input input) {
    shade_output output;
    input.position.w = 1.0f / input.position.w;
    float4 colour = colours.Sample(smoothly, float3(input.uv, float(input.layer)));
    if (colour.w < 0.5f) {
        discard;
    }
    float lit_ = depths.SampleCmp(nearer, input.uv, input.position.z);
    output.result = colour * lit_ + depths.Load(int3(int2(min(uint2(clamp(input.position.xy, (float2)0.0f, (float2)4294967040.0f)), texture_extent(depths, 0u).xy - 1u)), 0)) * input.position.w;
    return output;
}
