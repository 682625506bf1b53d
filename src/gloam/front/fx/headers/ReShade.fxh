// Gloam's stand-in for ReShade's header of this name, which most effects include and few packs ship.
#pragma once

// How to read the depth buffer. Each of these can be defined beforehand.
#ifndef RESHADE_DEPTH_INPUT_IS_UPSIDE_DOWN
#define RESHADE_DEPTH_INPUT_IS_UPSIDE_DOWN 0
#endif
#ifndef RESHADE_DEPTH_INPUT_IS_REVERSED
#define RESHADE_DEPTH_INPUT_IS_REVERSED 1
#endif
#ifndef RESHADE_DEPTH_INPUT_IS_LOGARITHMIC
#define RESHADE_DEPTH_INPUT_IS_LOGARITHMIC 0
#endif
#ifndef RESHADE_DEPTH_MULTIPLIER
#define RESHADE_DEPTH_MULTIPLIER 1
#endif
#ifndef RESHADE_DEPTH_LINEARIZATION_FAR_PLANE
#define RESHADE_DEPTH_LINEARIZATION_FAR_PLANE 1000.0
#endif
#ifndef RESHADE_DEPTH_INPUT_X_SCALE
#define RESHADE_DEPTH_INPUT_X_SCALE 1
#endif
#ifndef RESHADE_DEPTH_INPUT_Y_SCALE
#define RESHADE_DEPTH_INPUT_Y_SCALE 1
#endif
#ifndef RESHADE_DEPTH_INPUT_X_OFFSET
#define RESHADE_DEPTH_INPUT_X_OFFSET 0
#endif
#ifndef RESHADE_DEPTH_INPUT_Y_OFFSET
#define RESHADE_DEPTH_INPUT_Y_OFFSET 0
#endif
#ifndef RESHADE_DEPTH_INPUT_X_PIXEL_OFFSET
#define RESHADE_DEPTH_INPUT_X_PIXEL_OFFSET 0
#endif
#ifndef RESHADE_DEPTH_INPUT_Y_PIXEL_OFFSET
#define RESHADE_DEPTH_INPUT_Y_PIXEL_OFFSET 0
#endif

#define BUFFER_SCREEN_SIZE float2(BUFFER_WIDTH, BUFFER_HEIGHT)
#define BUFFER_PIXEL_SIZE float2(BUFFER_RCP_WIDTH, BUFFER_RCP_HEIGHT)
#define BUFFER_ASPECT_RATIO (BUFFER_WIDTH * BUFFER_RCP_HEIGHT)

namespace ReShade
{
    static const float2 ScreenSize = BUFFER_SCREEN_SIZE;
    static const float2 PixelSize = BUFFER_PIXEL_SIZE;
    static const float AspectRatio = BUFFER_ASPECT_RATIO;

    texture BackBufferTex : COLOR;
    sampler BackBuffer { Texture = BackBufferTex; };
    texture DepthBufferTex : DEPTH;
    sampler DepthBuffer { Texture = DepthBufferTex; };

    // The distance of what is at `uv`, from 0 at the near plane to 1 at the far one.
    float GetLinearizedDepth(float2 uv)
    {
        const float2 scale = float2(RESHADE_DEPTH_INPUT_X_SCALE, RESHADE_DEPTH_INPUT_Y_SCALE);
        const float2 pixels = float2(RESHADE_DEPTH_INPUT_X_PIXEL_OFFSET, RESHADE_DEPTH_INPUT_Y_PIXEL_OFFSET);
        const float2 halves = float2(RESHADE_DEPTH_INPUT_X_OFFSET, RESHADE_DEPTH_INPUT_Y_OFFSET);
        const float2 shift = float2(-1, 1) * (pixels != 0 ? pixels * PixelSize : halves / 2);
        const float far = RESHADE_DEPTH_LINEARIZATION_FAR_PLANE;

        if (RESHADE_DEPTH_INPUT_IS_UPSIDE_DOWN)
            uv.y = 1 - uv.y;
        uv /= scale;
        if (any(shift))
            uv += shift;

        float z = RESHADE_DEPTH_MULTIPLIER * tex2Dlod(DepthBuffer, float4(uv, 0, 0)).r;
        if (RESHADE_DEPTH_INPUT_IS_LOGARITHMIC)
            z = 100 * (exp(z * log(1.01)) - 1);
        if (RESHADE_DEPTH_INPUT_IS_REVERSED)
            z = 1 - z;
        return z / (far - z * (far - 1));
    }
}

// One triangle that covers the picture, with `uv` from (0, 0) at the top left to (1, 1) at the bottom right.
void PostProcessVS(uint vertex : SV_VertexID, out float4 position : SV_Position, out float2 uv : TEXCOORD)
{
    uv = vertex == uint2(2, 1) ? float2(2, 2) : 0;
    position = float4(uv * float2(2, -2) + float2(-1, 1), 0, 1);
}
