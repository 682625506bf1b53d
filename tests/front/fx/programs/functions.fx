static int Global = 1;

bool Bump(inout int n) { n++; return true; }
void Twice(inout int n) { n += 10; Global += 100; n += Global; }
void Split(float x, out int whole, out float2 rest) { whole = x; rest = x - whole; x = 0; }
void Fill(out float list[3]) { for (int i = 0; i < 3; i++) list[i] = i + 1; }
float Sum(float list[3], float start = 0.5) { list[0] += start; return list[0] + list[1] + list[2]; }
int Kind(int x) { return 1; }
int Kind(uint x) { return 2; }
int Kind(float x) { return 3; }
int Kind(float3 x) { return 4; }
float min(float a, float b, float c) { return min(a, min(b, c)); }

namespace Outer
{
    static const int Value = 2;
    int Kind(int x) { return 5; }
    namespace Inner { static const int Value = 3; int All() { return Value * 100 + Outer::Value * 10 + ::Global; } }
    int Near() { return Kind(0) * 10 + Kind(0u); }
}

void Main()
{
    Show(int2(Outer::Inner::All(), Outer::Near())); // shows 321, 52
    int a = 0, b = 0, c = 0;
    bool both = K(false) && Bump(a);
    bool either = K(true) || Bump(b);
    int chosen = K(true) ? Bump(c) : Bump(c);
    Show(int3(a, b, c)); // shows 1, 1, 2

    Twice(Global);
    Show(Global); // shows 112

    float x = K(2.75), whole;
    float4 v = 9;
    Split(x, whole, v.wy);
    Show(float2(x, whole)); // shows 2.75, 2
    Show(v); // shows 9, 0.75, 9, 0.75

    float list[3];
    Fill(list);
    Show(float3(Sum(list), Sum(list, 4), list[0])); // shows 6.5, 10, 1
    Show(int4(Kind(K(1)), Kind(K(1u)), Kind(K(1.0)), Kind(float3(1, 2, 3)))); // shows 1, 2, 3, 4
    Show(min(K(3), 2, 5)); // shows 2

    int exponent;
    float fraction = frexp(K(12.0), exponent);
    Show(float2(fraction, exponent)); // shows 0.75, 4
    v.x = modf(K(-2.25), v.y);
    sincos(K(0.0), v.z, v.w);
    Show(v); // shows -0.25, -2, 0, 1
}
