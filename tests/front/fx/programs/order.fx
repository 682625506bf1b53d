bool Find(out float at) { at = 5; return true; }
float Next(inout float seed) { return ++seed; }
int2 Pair(int a, int b) { return int2(a, b); }

void Main() {
    float at;
    Show(Find(at) ? at : -1.0); // shows 5
    int i = K(1);
    i = ++i > 2 ? 0 : i;
    Show(i); // shows 2
    Show(K(true) ? i++ : i++); // shows 2

    float seed = K(1.0);
    Show(seed * Next(seed)); // shows 4
    float2 seeds = K(1.0);
    Show(float2(seeds.x, Next(seeds.x))); // shows 2, 2
    i = K(1);
    Show(Pair(i, i++)); // shows 2, 1

    int items[3] = { 0, 0, 0 };
    i = K(0);
    items[i] = ++i;
    Show(int3(items[0], items[1], items[2])); // shows 0, 1, 0
    Show(items[i++] + i++); // shows 3

    float2 pairs[] = { 1, 2, K(3.0), 4 };
    Show(pairs[1]); // shows 3, 4
}
