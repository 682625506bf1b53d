texture Small { Width = 4; Height = 4; Format = R32U; };
texture Large { Widht = 8; }; // error[unknown-member]: did you mean `Width`?
texture Odd { Format = RGBA9; }; // error[state]: did you mean `RGBA8`?
texture Picture : COLOR;
sampler Bare; // error[state]: needs a texture
sampler Wrong { Texture = Small; }; // error[type-mismatch]: sampler2D<uint>
sampler Lost { Texture = Smal; }; // error[unknown-name]: did you mean `Small`?
sampler Source { Texture = Large; };
storage Out { Texture = Large; };
uniform float Gain < ui_min = Nothing; ui_max = 1 ui_step = 2; > = 1; // error[unknown-name]: `Nothing` // error[syntax]: `;`
static float Later = Gain; // error[not-constant]: `static const`

float4 Vertex(uint id : SV_VertexID) : SV_Position { return id; }
float4 Pixel(float2 uv : TEXCOORD) : SV_Target { return tex2D(Source, uv); } // warning[semantic]: reads zero
float4 Nameless(float2 uv) : SV_Targte { return 0; } // error[semantic]: `SV_TARGET` // error[semantic]: have a semantic
void Writes() { tex2Dstore(Out, 0, 0); } // error[stage]: uses `Out`
void Drops() { discard; } // error[stage]: only for pixel shaders

technique T
{
    pass { VertexShader = Vertx; } // error[unknown-name]: did you mean `Vertex`?
    pass { PixelShader = Pixel; } // error[state]: needs a `VertexShader`
    pass { VertexShader = Vertex; PixelShader = Nameless; }
    pass { VertexShader = Vertex; PixelShader = Writes; }
    pass { ComputeShader = Drops<1, 1>; }
    pass { ComputeShader = Writes<1, 1>; } // error[state]: `DispatchSizeX`
    pass { VertexShader = Vertex; SrcBlend = ALPHA; } // error[state]: SRCALPHA
    pass { VertexShader = Vertex; RenderTarget = Picture; } // error[state]: cannot be a target
    pass { VertexShader = Vertex; RenderTarget0 = Small; RenderTarget1 = Large; } // error[state]: differ in size
    pass { VertexShader = Vertex; PixelShader = Pixel; RenderTarget = Large; } // warning[state]: while it draws
}
