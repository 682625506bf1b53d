uniform float Open < ui_min = 0; = 1; // error[syntax]: add `>`
uniform float Listed < ui_items = {1, 2 3}; > = 1; // error[syntax]: expected `,` or `}`
uniform float Quoted < ui_label = "Gain; > = 1; // error[syntax]: not closed on its line
uniform float Slider < __UNIFORM_SLIDER_FLOAT1 ui_min = 0; > = 1; // error[unknown-name]: `ReShadeUI.fxh`
texture2d Lower { Width = 1; }; // error[unknown-name]: did you mean `texture2D`?
texture Picture : COLOR;
sampler Old = sampler_state { Texture = <Picture>; }; // error[syntax]: in braces
typedef float4 Colour; // error[syntax]: expected a type
#define HALF = 0.5

float Unclosed(float x) { if (x > 0) { return 1; return 2; }
float Next(float x) { return Unclosed(x); } // error[syntax]: a `}` is missing
float UnclosedToo() { for (;;) { return 1; }
uniform float After; // error[syntax]: `UnclosedToo` has not ended

void Early(inout float x)
{
    if (x > 0) x = 1; }
    x += 1; // error[syntax]: a `}` too many
    if (x > 1) { x = 2; }
}

Colour Uses(float2 uv)
{
    float a = 1 +, hidden = 2; // error[syntax]: expected an expression
    float pasted = 1; // error[syntax]: U+00A0 no-break space
    a = HALF; // error[syntax]: from the macro `HALF`
    a = HALF;
    a = 1.#INF; // error[syntax]: found `#`
    a = Picture.Sample(Old, uv).r; // error[syntax]: no methods
    vec2 size = BUFFER_PIXEL_SIZE; // error[unknown-name]: `float2` // error[unknown-name]: `ReShade.fxh`
    return tex2D(Old, uv) * Next(hidden + pasted + Open + Listed + Quoted + Slider + After);
}

float Elsewhere() { return hidden; } // error[unknown-name]: `hidden`
Technique Capital { pass { } } // error[unknown-name]: did you mean `technique`?
technique Nine { pass { VertexShader = compile vs_3_0 Uses(); } } // error[syntax]: found `compile`
