struct Box { float3 v; int counts[3]; };
static float4 Kept = float4(1, 2, 3, 4);

void Main()
{
    int i = K(20);
    i *= 1.5;
    Show(i); // shows 20
    int before = i++;
    Show(int3(before, ++i, i--)); // shows 20, 22, 22

    float4 v = float4(K(1), 2, 3, 4);
    v.xy = v.yx;
    Show(v); // shows 2, 1, 3, 4
    v.wzyx = v;
    Show(v); // shows 4, 3, 1, 2
    v.zx += float2(10, 20);
    v.yw.y = 7;
    v.wzy[K(2)] = 9;
    Show(v); // shows 24, 9, 11, 7
    v = float2(K(5), 6);
    Show(v); // shows 5, 6, 6, 6
    Kept.wx *= K(2);
    Show(Kept); // shows 2, 2, 3, 8

    float3x2 m = 0;
    m._m21_m00 = float2(K(1), 2);
    m[K(1)].yx = float2(3, 4);
    m._31++;
    Show(float4(m[0], m[1])); // shows 2, 0, 4, 3
    Show(m[2]); // shows 1, 1
    int2x2 whole = { 1, 2, 3, 4 };
    whole[K(1)][K(0)] <<= 2;
    whole %= 5;
    Show(int4(whole)); // shows 1, 2, 2, 4
    float1x3 row = float1x3(1, 2, 3);
    row[0][K(1)] = 8;
    row._m02 = 9;
    Show(row[0]); // shows 1, 8, 9

    Box boxes[2];
    int at = K(0);
    boxes[++at].counts[K(2)] += 5;
    boxes[at].v.zy = float2(1, 2);
    Box copy = boxes[1];
    boxes[1].v = 0;
    Show(float4(copy.v, copy.counts[2] + at)); // shows 0, 2, 1, 6

    bool flag = K(false);
    flag |= true;
    flag += true;
    float a, b;
    a = b = K(2.5);
    Show(float3(flag, a, b)); // shows 1, 2.5, 2.5
}
