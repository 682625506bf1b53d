struct Particle { float2 at, velocity; };
uniform float Gain;
static const int Fixed = 1;
namespace Tools { float Blur() { return 1; } }
void Set(out float x) { x = 1; }
int Both(int a, float b) { return 1; }
int Both(float a, int b) { return 2; }
int Again(int n) { return Again(n - 1); } // error[cycle]: calls itself

void Main(Particle p, float3 v, float list[2])
{
    float a = p.velocty.x; // error[unknown-member]: did you mean `velocity`?
    float b = Gian; // error[unknown-name]: did you mean `Gain`?
    flaot c = 1; // error[unknown-name]: did you mean `float`?
    c = c * Set + 2; // error[type-mismatch]: `Set` is not a value
    a = staurate(a); // error[unknown-name]: did you mean `saturate`?
    a = mix(a, b, 0.5); // error[unknown-name]: FX calls it `lerp`
    a = Blur(); // error[unknown-name]: did you mean `Tools::Blur`?
    a = Tolls::Blur(); // error[unknown-name]: did you mean `Tools`?
    a = v.w; // error[unknown-member]: the last here is `z`
    a = v.xg.x; // error[unknown-member]: of one naming
    a = list[2]; // error[out-of-range]: index 2
    a = v; // warning[truncation]: `float3` is cut down to `float`
    v = v.xy; // warning[widening]: last component is repeated
    float4 wide = v; // error[type-mismatch]: cannot convert `float3` to `float4`
    wide = float4(v); // error[type-mismatch]: has 4 components, but is given 3
    a = a & 1; // error[type-mismatch]: takes integers
    a = p + 1; // error[type-mismatch]: not `Particle`
    a = "text"; // error[type-mismatch]: `string`
    a = dot(v); // error[no-overload]: dot(floatV, floatV) -> float
    a = Both(1, 2); // error[ambiguous-call]: Both(int, float)
    Gain = 1; // error[not-assignable]: is declared `static`
    Fixed++; // error[not-assignable]: a constant
    v.xx = 1; // error[not-assignable]: repeats a component
    Set(a + 1); // error[not-assignable]: the result of an expression
    atomicAdd(a, 1); // error[type-mismatch]: `groupshared`
    if (v > 0) {} // error[type-mismatch]: `any` or `all`
    float sized[a]; // error[not-constant]: a length
    float few[3] = { 1, 2 }; // error[type-mismatch]: is given 2
}
