// Lets bright things bleed light into what is around them, and then warms the lights and cools the shadows.
#include "ReShade.fxh"

uniform float Threshold < ui_type = "slider"; ui_min = 0.0; ui_max = 1.0; ui_label = "Least light that glows"; > = 0.5;
uniform float Strength < ui_type = "slider"; ui_min = 0.0; ui_max = 4.0; ui_label = "Glow"; > = 1.0;
uniform float Contrast < ui_type = "slider"; ui_min = 0.5; ui_max = 2.0; > = 1.0;
uniform float3 Shadows < ui_type = "color"; > = float3(1, 1, 1);
uniform float3 Lights < ui_type = "color"; > = float3(1, 1, 1);

static const int LEVELS = 6;

sampler Picture { Texture = ReShade::BackBufferTex; SRGBTexture = true; };
texture BrightTex { Width = BUFFER_WIDTH / 2; Height = BUFFER_HEIGHT / 2; Format = RGBA16F; MipLevels = LEVELS; };
sampler Bright { Texture = BrightTex; };

float4 KeepBright(float4 position : SV_Position, float2 uv : TEXCOORD) : SV_Target
{
    return max(tex2D(Picture, uv) - Threshold, 0);
}

float4 AddGlow(float4 position : SV_Position, float2 uv : TEXCOORD) : SV_Target
{
    float3 glow = 0;
    for (int level = 1; level < LEVELS; level++)
    {
        for (int spoke = 0; spoke < 8; spoke++)
        {
            const float angle = (spoke + level * 0.4) * radians(45);
            const float2 reach = float2(cos(angle), sin(angle)) * exp2(level + 1) * BUFFER_PIXEL_SIZE;
            glow += tex2Dlod(Bright, float4(uv + reach, 0, level)).rgb / 8;
        }
    }
    const float3 light = 0.3 * pow(tex2D(Picture, uv).rgb / 0.3, Contrast) + Strength * glow;
    return float4(light * lerp(Shadows, Lights, saturate(2 * light.g)), 1);
}

technique Glow
{
    pass Bright { VertexShader = PostProcessVS; PixelShader = KeepBright; RenderTarget = BrightTex; }
    pass Add { VertexShader = PostProcessVS; PixelShader = AddGlow; SRGBWriteEnable = true; }
}
