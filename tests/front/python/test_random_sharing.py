"""Random uses of structs and lists, which Python shares and a shader copies, give CPython's result or an error."""

import os
import random
import re

import numpy as np
import pytest
from front.python.kernels import imported

import gloam

FUNCTIONS = 60
SEEDS = range(int(os.environ.get("GLOAM_TEST_SEEDS", 6)))
REFUSALS = {"changed-copy", "changing-type", "not-assignable", "unsupported"}
HEAD = """
from copy import copy, deepcopy
from gloam import lang as gl
@gl.struct
class P:
    x: int
    def step(self):
        self.x += 1
        return self.x
    def itself(self): return self
    def __iadd__(self, other):
        self.x += other.x
        return self
    def __add__(self, other): return P(self.x + other.x)
@gl.struct
class Two:
    p: P
    q: P
def change(p, other):
    p.x += 100
    return other.x
def reset(p): p.x = 77
def either(p, q, n): return p if n else q
def both(p, q): return q, p
def second(p, q): return q
def head(items): return items[0]
def put(two, p): two.p = p
def touch(items):
    items[0].x += 30
    return items[1].x
def exchange(items, n):
    items[n], items[0] = items[0], items[n]
    return 1
def spread(items): items[1] = items[0]
def renew(items, p):
    items[0] = P(55)
    return p.x
def twins():
    p = P(44)
    return p, p
def bump(items):
    items[1] += 200
    return items[0]
def refill(grid, n):
    grid[n] = [300, 400]
    return 2
def through(p):
    q = p
    q.x += 1
    return q.x
"""
# A capital and a dollar stand for a place, a value, a list or a statement. B is the start and Z the end.
STRUCTS = {
    "B": "a, b, two, ps, qs, s, one = P(1), P(2), Two(P(3), P(4)), [P(5), P(6)], [P(7), P(8)], 0, Two(P(9), P(10))",
    "A": "a; b; two.p; two.q; one.p; ps[0]; ps[1]; ps[n]; ps[1 - n]; qs[n]",
    "V": """$A; $A; $A; $A; $A; $A; $A; $A; P(1); P(s + 9); copy($V); $V.itself(); either($V, $V, n); head($L)
        ($V if n else $V); ($V + $V); both($V, $V)[0]; head(($V, $V)); Two($V, $V).q; $L[n]; P($V.step())
        (lambda: $A)(); second($V, $V); deepcopy($L)[0]; ps[exchange(ps, n)]""",
    "L": "ps; ps; ps; qs; qs; [$V, $V]; (ps if n else qs); list(ps); deepcopy(ps); ([$V] * 2); [p for p in ps]",
    "S": """$A = $V; $A = $V; $A = $A = $V; $A, $A = $V, $V; $A, $A = both($V, $V); $A, $A = $L; $A, $A = twins()
        $A.x += 3; $A.x = 20; $A.x += $V.step(); $A += $V; $A = $A + $V; s += $V.step(); s += $V.x; s += change($V, $V)
        reset($V); a = $A;a.x += 4;$A = a; b = $A;reset(b);$A = b
        put(two, $V); two = Two($V, $V); two = deepcopy(two); ps = $L; qs = ps = $L; a, b = qs = $L; n = 1 - n
        s += touch($L); exchange($L, n); spread($L); s += renew($L, $V); s += through($V); s += change(a := $V, $V)
        two = one; one = two; one, $A = two, $V; s += head(($V, $V)).x; b = copy(a); m = $A.step;$A = $V;s += m()
        f = lambda: $A.step();$A = $V;s += f() + $A.x; f = lambda: $V.x;s += sum([f() + a.x for a in $L])
        $A, $A.x = $V, 60; s += change(*both($V, $V)); $A.x += exchange(ps, n)""",
    "H": """if n:; for _ in range(2):; for a in $L:; for b in ($V, $V):; for i, b in enumerate($L):
        for a in reversed($L):; for a, b in zip($L, $L):""",
    "E": "e.x += 2; s += e.step(); s += e.x; $A = e; s += change(e, $V); e = $V; $S",
    "Z": "$A.x += 1000;return s + $A.x * 7 + $A.x",
}
NUMBERS = {
    "B": "xs, ys, g, h, s, x = [1, 2], [3, 4], [[5, 6], [7, 8]], [[9, 10], [11, 12]], 0, 13",
    "A": "xs; ys; g[0]; g[1]; g[n]; h[1 - n]",
    "V": """$A; $A; $A; $A; $A; $A; [s, 21]; [$N, $N]; list($V); ($V if n else $V); head($G); second($V, $V); $G[n]
        [$N + k for k in $V]; [k + $N for k in $I]; list(reversed($V)); deepcopy($G)[0]""",
    "G": "g; g; g; h; [$V, $V]; deepcopy(g); [list(r) for r in g]",
    "N": "x; 1; $A[n]; $A[1]; bump($V); refill($G, n); exchange($G, n); exchange($V, n); sum($V)",
    "I": "$V; $V; reversed($V)",
    "L": "$I",
    "S": """$A = $V; $A = $V; $A, $A = $V, $V; $A[n] += $N; $A[1] = $N; $A[0] += $N; s += $N; s += $N * 3 + $N; g = $G
        g, h = h, g; n = 1 - n; x, s = $V; $A[0], $A[1] = $I; spread($G); s += any($N + k > 9 for k in $I)
        it = zip($V, $V);$A = $V;s += sum(k * j for k, j in it); s += $N in $V; s += max($N, *$V, $N)
        f = lambda v=$V: v[1] + xs[0];$A = $V;s += f(); s += [$N, $N, $N][n]; s += $A[$N % 2]; s += $A[0] < $N < 99
        f = lambda: $N;s += sum(f() * x for x in $I)
        s += $A[(ys := $A)[0] % 2]; xs, g[0] = $A, (ys := $A); g[$N % 2] = $V; g = [$V, $V]""",
    "H": """if $N > 3:; for _ in range(2):; for x in $I:; for s, x in enumerate($I):; for x, s in zip($I, $I):
        for xs in $G:; for i, ys in enumerate($G):; for xs, x in zip($G, $I):""",
    "E": "s = s * 3 + e; $A[n] += e; $S;s += e; $S;s += e",
    "Z": "$A[1] += 1000;return s + x * 5 + $A[1] * 7 + $A[0] + $A[1]",
}
FORMS = {"structs": STRUCTS, "numbers": NUMBERS}


def random_body(forms, numbers):
    def filled(form, depth):
        def choose(match):
            choices = re.split(r"; |\n +", forms["A" if depth > 2 and match[1] == "V" else match[1]])
            return filled(numbers.choice(choices), depth + 1)

        return re.sub(r"\$(.)", choose, form)

    shapes = ["$S"] * 6 + ["$H\n        $S\n        $S", "for e in $L:\n        $E\n        $E"]
    return filled("\n    ".join(["$B", *numbers.choices(shapes, k=numbers.randint(1, 3)), "$Z"]), 0)


def outcomes(kind, seed, folder):
    """Each body, with its results in Python, and those of the shader or the codes of its errors."""
    numbers, path = random.Random(seed), folder / f"{kind}_{seed}.py"
    bodies = [random_body(FORMS[kind], numbers) for _ in range(FUNCTIONS)]
    kernel = "@gl.compute\ndef kernel{0}(out: gl.Array[int]): out[gl.global_id().x] = f{0}(gl.global_id().x)\n"
    path.write_text(HEAD + "".join(f"def f{at}(n):\n    {body}\n{kernel.format(at)}" for at, body in enumerate(bodies)))
    names = vars(imported(path))
    for at, body in enumerate(bodies):
        expected, out = [names[f"f{at}"](n) for n in range(2)], np.zeros(2, np.int32)
        try:
            names[f"kernel{at}"].launch(out, threads=2, device="cpu")
        except gloam.ShaderError as error:
            yield body, expected, {each.code for each in error.diagnostics}
        else:
            yield body, expected, out.tolist()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", FORMS)
def test_pythons_result_or_an_error(kind, seed, tmp_path):
    compared = 0
    for body, expected, found in outcomes(kind, seed, tmp_path):
        assert found <= REFUSALS if isinstance(found, set) else found == expected, body
        compared += found == expected
    assert compared > FUNCTIONS // 4
