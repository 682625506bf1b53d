// Stands in for the sRGB view that a back buffer of 16 bits a channel lacks.
#include "ReShade.fxh"

namespace Gloam
{
    texture Linear { Width = BUFFER_WIDTH; Height = BUFFER_HEIGHT; Format = RGBA32F; };
    sampler Light { Texture = Linear; MinFilter = POINT; MagFilter = POINT; MipFilter = POINT; };

    float4 Decode(float4 position : SV_Position) : SV_Target
    {
        const float4 shade = tex2Dfetch(ReShade::BackBuffer, int2(position.xy));
        return float4(shade.rgb <= 0.04045 ? shade.rgb / 12.92 : pow((shade.rgb + 0.055) / 1.055, 2.4), shade.a);
    }

    float4 Encode(float4 position : SV_Position) : SV_Target
    {
        const float4 light = saturate(tex2Dfetch(Light, int2(position.xy)));
        return float4(light.rgb <= 0.0031308 ? light.rgb * 12.92 : 1.055 * pow(light.rgb, 1 / 2.4) - 0.055, light.a);
    }

    technique Transfer
    {
        pass decode { VertexShader = PostProcessVS; PixelShader = Decode; RenderTarget = Linear; }
        pass encode { VertexShader = PostProcessVS; PixelShader = Encode; }
    }
}
