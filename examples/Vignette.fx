// Darkens the corners of the picture, and can tint them.
#include "ReShade.fxh"
#include "ReShadeUI.fxh"

uniform float Strength < __UNIFORM_SLIDER_FLOAT1
    ui_min = 0.0; ui_max = 1.0;
    ui_tooltip = "How much of the corners the tint covers.";
> = 0.6;

uniform float3 Tint < __UNIFORM_COLOR_FLOAT3 > = float3(0.05, 0.02, 0.0);

float4 Shade(float4 position : SV_Position, float2 uv : TEXCOORD) : SV_Target
{
    float4 color = tex2D(ReShade::BackBuffer, uv);
    float2 fromCentre = (uv - 0.5) * float2(BUFFER_ASPECT_RATIO, 1);
    color.rgb = lerp(color.rgb, Tint, Strength * smoothstep(0.3, 1.0, length(fromCentre)));
    return color;
}

technique Vignette
{
    pass
    {
        VertexShader = PostProcessVS;
        PixelShader = Shade;
    }
}
