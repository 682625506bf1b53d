int Classify(int x)
{
    switch (x)
    {
    case 0:
    case 1: return 10;
    default: x += 100; break;
    case 5: if (K(true)) break; else return -1;
    }
    return x;
}

int FirstAbove(int limit)
{
    for (int i = 0;; i++)
        if (i * i > limit)
            return i;
}

void Main()
{
    Show(int4(Classify(K(1)), Classify(K(2)), Classify(K(5)), FirstAbove(K(20)))); // shows 10, 102, 5, 5

    int sum = 0;
    [unroll] for (int i = 0, j = 10; i < K(5); i++, j--)
    {
        if (i == 2)
            continue;
        sum += j;
    }
    Show(sum); // shows 32

    int n = 0, odd = 0;
    [loop] do
    {
        if (++n % 2 == 0)
            continue;
        odd += n;
    } while (n < K(6));
    Show(int2(n, odd)); // shows 6, 9
    do n++; while (K(false));
    while (K(false)) n = 0;
    while (n-- > 3) {}
    Show(n); // shows 2

    sum = 0;
    for (int i = 0; i < 4; i++)
    {
        switch (K(i))
        {
        case 1: continue;
        case 2: for (;;) { sum += 100; break; } break;
        }
        int fresh;
        sum += ++fresh;
    }
    Show(sum); // shows 103
    switch (K(2)) { case 1: sum = 1; break; case 2: sum = 2; break; default: sum = 3; break; }
    switch (K(9)) { case 1: sum = 1; break; }
    Show(sum); // shows 2

    for (int i = 0; i < 3; i++)
    {
        switch (K(i))
        {
        case 0: int common = 1; sum = common; break;
        case 1: for (int j = 0; j < 2; j++) common += 10; sum += common; break;
        default: float common = 100; sum += common; break;
        }
    }
    Show(sum); // shows 121

    float x = 1;
    [branch] if (K(0.5)) { float x = 5; x++; } else x = 7;
    [flatten] if (K(0)) x += 10; else if (K(1)) x += 20; else x += 30;
    Show(x); // shows 21
}
