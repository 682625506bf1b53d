uniform float Unused = 99;
uniform float3 Tint = float3(1, 2, 3);
uniform bool2 Flags = bool2(true, false);
uniform float List[3] = { 4, 5, 6 };
uniform float3x2 Rows = float3x2(1, 2, 3, 4, 5, 6);
uniform int2x2 Whole[2] = { int2x2(1, 2, 3, 4), int2x2(-5, 6, 7, 8) };
uniform float Timer < source = "timer"; > = 7;
uint Implicit = 12;

float Last(float list[3]) { return list[2]; }

void Main()
{
    Show(float4(Tint, Implicit)); // shows 1, 2, 3, 12
    Show(float4(Flags, List[K(1)], Last(List))); // shows 1, 0, 5, 6
    Show(float4(Rows[K(2)], mul(Rows, float2(1, 10)).y, Timer)); // shows 5, 6, 43, 0
    Show(int4(Whole[K(1)])); // shows -5, 6, 7, 8
}
