// Paints over the picture: hills, a low sun and a lake. It made lake.png.
#include "ReShade.fxh"

static const float SHORE = 0.66;

float Hash(float x) { return frac(sin(x * 12.9898) * 437.585); }
float Noise(float x) { return lerp(Hash(floor(x)), Hash(floor(x) + 1), smoothstep(0, 1, frac(x))); }
float Ridge(float x) { return 0.6 * Noise(x) + 0.25 * Noise(2.3 * x) + 0.1 * Noise(6.1 * x) + 0.04 * Noise(19 * x); }
float Inside(float distance) { return saturate(0.5 - distance * BUFFER_HEIGHT); }

float3 Land(float2 at)
{
    float3 color = lerp(float3(0.42, 0.50, 0.62), float3(0.80, 0.74, 0.66), smoothstep(0.0, 0.5, at.y));
    color = lerp(color, float3(1, 0.98, 0.9), Inside(length(at - float2(1.12, 0.27)) - 0.06));
    for (int hill = 0; hill < 4; hill++)
    {
        const float top = 0.50 + 0.05 * hill - (0.30 - 0.05 * hill) * Ridge(at.x * (2.5 + 0.5 * hill) + 7 * hill + 3);
        const float3 rock = lerp(float3(0.58, 0.59, 0.63), float3(0.20, 0.25, 0.27), hill / 3.0);
        color = lerp(color, rock + 0.4 * (at.y - top) * (3 - hill) / 3, Inside(top - at.y));
    }
    const float house = floor(at.x * 26);
    const float2 window = float2((house + 0.2 + 0.6 * Hash(house + 9)) / 26, SHORE - 0.008 - 0.025 * Hash(house + 4));
    return lerp(color, float3(1, 0.95, 0.75), Inside(length(at - window) - 0.005) * (Hash(house) > 0.55));
}

float4 Paint(float4 position : SV_Position, float2 uv : TEXCOORD) : SV_Target
{
    const float2 at = uv * float2(BUFFER_ASPECT_RATIO, 1);
    const float below = at.y - SHORE;
    const float ripple = (Noise(28 / (below + 0.25) + 2 * Noise(at.x * 4)) - 0.5) * below * 0.2;
    return float4(below < 0 ? Land(at) : 0.88 * Land(float2(at.x + ripple, SHORE - 1.5 * below)), 1);
}

technique Lake { pass { VertexShader = PostProcessVS; PixelShader = Paint; } }
