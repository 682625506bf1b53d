struct Inner { float2 at; bool on; };
struct Outer { Inner inner; int list[2]; };

static const float Weights[] = { 1, 2.5, 3u, };
static const Outer Fixed = { { float2(1, 2), true }, { 3, 4 } };
static const float2 Pairs[] = { { 1, 2 }, { 3, 4 } };
groupshared uint Tally[2];
groupshared float4 Shared;

void Main()
{
    Show(float3(Weights[K(1)], Fixed.inner.at.y + Fixed.list[K(1)], Pairs[K(1)].x)); // shows 2.5, 6, 3
    Outer flat = { K(5), 6, false, int2(7, 8) };
    Show(float4(flat.inner.at, flat.inner.on, flat.list[1])); // shows 5, 6, 0, 8
    Outer none = (Outer)0;
    Outer ones = (Outer)K(1);
    Outer picked = K(true) ? ones : none;
    Show(float4(none.inner.at.x, picked.inner.at.y, picked.inner.on, picked.list[1])); // shows 0, 1, 1, 1
    float2x2 rows = { float2(K(1), 2), { 3, 4 } };
    Show(float4(rows)); // shows 1, 2, 3, 4
    float2 spread[2] = { K(1), 2 };
    float3 v = { K(1), 2, 3 };
    Show(float4(spread[1], v.yz)); // shows 2, 2, 2, 3

    Tally[1] = 4;
    uint old = atomicAdd(Tally[K(1)], 3);
    atomicOr(Tally[0], 8);
    Shared.wy = float2(1, 2);
    barrier();
    uint copy[2] = Tally;
    Show(uint3(old, copy[0], copy[1])); // shows 4, 8, 7
    Show(Shared); // shows 0, 2, 0, 1
}
